//! Fills, checks and times buffers on a GPU. Driver errors panic.

mod cupti;

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bytemuck::Pod;
use cudarc::driver::{
    CudaContext, CudaModule, CudaSlice, CudaStream, CudaView, CudaViewMut, LaunchConfig, PushKernelArg,
};

use crate::{TestDevice, View, median};

/// Over twice the L2 cache of an H200.
const EVICTION_BYTES: usize = 160 << 20;

/// After memory is freed, every kernel is up to 15% slower for about 1.3 ms a gigabyte.
const SETTLING: Duration = Duration::from_millis(10);

/// The timed runs of each variant.
const REPEATS: usize = 9;

/// A buffer of bytes as one of `T`.
pub fn typed<T: Pod>(bytes: &CudaSlice<u8>) -> CudaView<'_, T> {
    // SAFETY: any bytes are valid plain data.
    unsafe { bytes.transmute(bytes.len() / size_of::<T>()) }.unwrap()
}

/// The same, for writing.
pub fn typed_mut<T: Pod>(bytes: &mut CudaSlice<u8>) -> CudaViewMut<'_, T> {
    // SAFETY: any bytes are valid plain data, and the reverse.
    unsafe { bytes.transmute_mut(bytes.len() / size_of::<T>()) }.unwrap()
}

fn as_bytes<T: Pod>(buffer: &CudaSlice<T>) -> CudaView<'_, u8> {
    // SAFETY: any plain data is bytes, and the reverse.
    unsafe { buffer.transmute(buffer.num_bytes()) }.unwrap()
}

/// A device, and kernels that share no code with the library.
pub struct GpuFixture {
    /// The stream that everything runs on.
    pub stream: Arc<CudaStream>,
    module: Arc<CudaModule>,
    zeros: CudaSlice<u8>,
    upload_streams: Vec<Arc<CudaStream>>,
    upload_count: AtomicUsize,
}

impl GpuFixture {
    /// Uses the context's default stream.
    pub fn new(context: &Arc<CudaContext>) -> Self {
        let module = context.load_module(cudarc::nvrtc::compile_ptx(include_str!("fixture.cu")).unwrap()).unwrap();
        let stream = context.default_stream();
        let (zeros, upload_streams) = (stream.alloc_zeros(EVICTION_BYTES).unwrap(), vec![stream.clone()]);
        Self { stream, module, zeros, upload_streams, upload_count: AtomicUsize::new(0) }
    }

    /// Makes uploads rotate among the default stream and two others, which tests the ordering between streams.
    pub fn with_several_streams(mut self) -> Self {
        self.upload_streams.extend([(); 2].map(|()| self.stream.context().new_stream().unwrap()));
        self
    }

    /// Launches one of `fixture.cu`'s kernels on `threads` threads.
    fn launch(&self, name: &str, threads: usize, buffers: &[CudaView<u8>], numbers: &[u64]) {
        let function = self.module.load_function(name).unwrap();
        let mut launch = self.stream.launch_builder(&function);
        for buffer in buffers {
            launch.arg(buffer);
        }
        for number in numbers {
            launch.arg(number);
        }
        let grid_dim = (threads.div_ceil(256).max(1) as u32, 1, 1);
        // SAFETY: each caller passes its kernel's buffers and numbers, having checked the buffers' lengths, and
        // borrows mutably whichever is written.
        unsafe { launch.launch(LaunchConfig { grid_dim, block_dim: (256, 1, 1), shared_mem_bytes: 0 }) }.unwrap();
    }

    /// A buffer that holds the pattern of [`fill`](crate::fill), each byte xor `salt`.
    pub fn allocate_filled_bytes(&self, len: usize, salt: u8) -> CudaSlice<u8> {
        let mut bytes = self.stream.alloc_zeros(len).unwrap();
        self.fill(&mut bytes, salt);
        bytes
    }

    /// Writes that pattern again.
    pub fn fill<T: Pod>(&self, buffer: &mut CudaSlice<T>, salt: u8) {
        self.launch("fill", 1 << 20, &[as_bytes(buffer)], &[buffer.num_bytes() as u64, salt.into()]);
    }

    /// [`reference_copy`](crate::reference_copy), on the device.
    pub fn reference_copy_bytes<T: Pod>(
        &self,
        element_bytes: usize,
        from: &View,
        src: &CudaSlice<T>,
        to: &View,
        dst: &mut CudaSlice<T>,
    ) {
        assert_eq!(from.extents, to.extents);
        assert!(from.bounds().unwrap().end * element_bytes <= src.num_bytes());
        assert!(to.bounds().unwrap().end * element_bytes <= dst.num_bytes());
        let axes =
            from.axes().rev().zip(to.axes().rev()).flat_map(|((extent, from), (_, to))| [extent as isize, from, to]);
        let views: Vec<_> = [from.offset as isize, to.offset as isize].into_iter().chain(axes).collect();
        let views = self.stream.clone_htod(bytemuck::cast_slice::<_, u8>(&views)).unwrap();
        let numbers = [from.extents.len(), from.size(), element_bytes].map(|number| number as u64);
        self.launch("naive_copy", 1 << 20, &[as_bytes(src), as_bytes(dst), as_bytes(&views)], &numbers);
    }

    /// How many bytes differ.
    pub fn count_differences<T: Pod>(&self, one: &CudaSlice<T>, other: &CudaSlice<T>) -> u64 {
        assert_eq!(one.len(), other.len());
        let count = self.stream.alloc_zeros::<u8>(8).unwrap();
        self.launch(
            "count_differences",
            1 << 20,
            &[as_bytes(one), as_bytes(other), as_bytes(&count)],
            &[one.num_bytes() as u64],
        );
        bytemuck::pod_read_unaligned(&self.stream.clone_dtoh(&count).unwrap())
    }

    /// The median device time, in seconds, of each of `variants` calls of `run`, with a cold L2 cache. Each call
    /// must queue one kernel or copy. The variants take turns.
    pub fn time(&self, variants: usize, mut run: impl FnMut(usize)) -> Result<Vec<f64>, String> {
        (0..variants).for_each(&mut run);
        self.stream.synchronize().unwrap();
        std::thread::sleep(SETTLING);
        let times = cupti::trace(|| {
            for variant in (0..REPEATS).flat_map(|_| 0..variants) {
                self.launch("evict", 1 << 20, &[as_bytes(&self.zeros)], &[EVICTION_BYTES as u64 / 16]);
                // Otherwise the kernel's time would start while the one before still drains.
                self.stream.synchronize().unwrap();
                run(variant);
            }
            self.stream.synchronize().unwrap();
        })?;
        if times.len() != 2 * REPEATS * variants {
            return Err(format!("expected {} kernels, but CUPTI saw {}", 2 * REPEATS * variants, times.len()));
        }
        let runs_of = |variant: usize| times.iter().skip(2 * variant + 1).step_by(2 * variants).copied().collect();
        Ok((0..variants).map(runs_of).map(median).collect())
    }

    /// The time of the faster of the driver's copy and a plain 16-byte vector kernel.
    pub fn time_baseline(&self, bytes: usize) -> Result<f64, String> {
        let vectors = bytes.div_ceil(16).max(1);
        let (src, mut dst) = (self.allocate_filled_bytes(16 * vectors, 0), self.allocate_filled_bytes(16 * vectors, 1));
        let times = self.time(2, |variant| match variant {
            0 => self.stream.memcpy_dtod(&src, &mut dst).unwrap(),
            _ => self.launch("plain_copy", vectors, &[as_bytes(&src), as_bytes(&dst)], &[vectors as u64]),
        })?;
        Ok(times[0].min(times[1]))
    }
}

impl TestDevice for GpuFixture {
    type Buffer<T: Pod> = CudaSlice<T>;
    type Slice<'a, T: Pod> = CudaViewMut<'a, T>;
    const COMPILES_KERNELS: bool = true;

    fn allocate_zeros<T: Pod>(&self, len: usize) -> CudaSlice<T> {
        cast_buffer(self.stream.alloc_zeros(len * size_of::<T>()).unwrap(), len)
    }

    fn upload<T: Pod>(&self, values: Vec<T>) -> CudaSlice<T> {
        let stream = &self.upload_streams[self.upload_count.fetch_add(1, Relaxed) % self.upload_streams.len()];
        let bytes = stream.clone_htod(bytemuck::cast_slice::<T, u8>(&values)).unwrap();
        stream.synchronize().unwrap();
        cast_buffer(bytes, values.len())
    }

    fn download<T: Pod>(&self, buffer: &CudaSlice<T>) -> Vec<T> {
        let mut values = bytemuck::zeroed_vec(buffer.len());
        buffer.stream().memcpy_dtoh(&as_bytes(buffer), bytemuck::cast_slice_mut::<T, u8>(&mut values)).unwrap();
        buffer.stream().synchronize().unwrap();
        values
    }

    fn slice_mut<T: Pod>(buffer: &mut CudaSlice<T>, range: Range<usize>) -> CudaViewMut<'_, T> {
        buffer.slice_mut(range)
    }

    fn fill<T: Pod>(&self, buffer: &mut CudaSlice<T>, salt: u8) {
        GpuFixture::fill(self, buffer, salt);
    }

    fn reference_copy<T: Pod>(&self, from: &View, src: &CudaSlice<T>, to: &View, dst: &mut CudaSlice<T>) {
        self.reference_copy_bytes(size_of::<T>(), from, src, to, dst);
    }

    fn are_equal<T: Pod>(&self, one: &CudaSlice<T>, other: &CudaSlice<T>) -> bool {
        self.count_differences(one, other) == 0
    }

    fn synchronize(&self) {
        self.stream.synchronize().unwrap();
    }
}

/// Elements are allocated as bytes, because cudarc requires traits of its own from an element type.
fn cast_buffer<T: Pod>(bytes: CudaSlice<u8>, len: usize) -> CudaSlice<T> {
    assert_eq!(bytes.len(), len * size_of::<T>());
    let stream = bytes.stream().clone();
    // SAFETY: the allocation is the stream's and has `len` elements, any bytes are a valid `T`, and `leak` gives up
    // its only other owner.
    unsafe { stream.upgrade_device_ptr(bytes.leak(), len) }
}
