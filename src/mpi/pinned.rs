//! Device memory for messages, with a mirror in pinned host memory for an MPI that cannot reach the GPU.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::{CudaEvent, CudaStream, result, sys};

use crate::Error;
use crate::cuda::RawBuffer;
use crate::error::MpiError;

/// Whether MPI takes device pointers: as the user says, or else as MPI does. MPI must be running.
fn is_cuda_aware() -> Result<bool, MpiError> {
    match std::env::var_os("SEQPACK_CUDA_AWARE_MPI").unwrap_or_default().to_string_lossy().trim() {
        "" => Ok(query_cuda_support()),
        "0" => Ok(false),
        "1" => Ok(true),
        _ => Err(MpiError::CudaAwareSetting),
    }
}

/// The extensions are looked up at run time, since the MPI that runs may not be the one that was built against.
#[cfg(target_os = "linux")]
fn query_cuda_support() -> bool {
    use std::ffi::{CStr, c_char, c_int};
    use std::mem::transmute;

    unsafe extern "C" {
        fn dlsym(handle: *mut c_void, name: *const c_char) -> *mut c_void;
    }
    // SAFETY: the null handle is `RTLD_DEFAULT`, and each name is NUL-terminated. Each symbol is null, which is `None`,
    // or has the type given here, as declared by MPICH or Open MPI. `is_supported` is a live integer.
    unsafe {
        let find_symbol = |name: &CStr| dlsym(std::ptr::null_mut(), name.as_ptr());
        // MPICH's `MPIX_Query_cuda_support` wraps this function, and in version 3.4 asserts that it fails.
        type GpuQuery = extern "C" fn(gpu_type: c_int, is_supported: *mut c_int) -> c_int;
        if let Some(query) = transmute::<*mut c_void, Option<GpuQuery>>(find_symbol(c"MPIX_GPU_query_support")) {
            const MPIX_GPU_SUPPORT_CUDA: c_int = 0;
            let mut is_supported = 0;
            return query(MPIX_GPU_SUPPORT_CUDA, &mut is_supported) == 0 && is_supported != 0;
        }
        let query = transmute::<*mut c_void, Option<extern "C" fn() -> c_int>>(find_symbol(c"MPIX_Query_cuda_support"));
        // Open MPI 4 reports how it was built, even if the support is disabled, as it is in conda-forge's build.
        let is_enabled = find_symbol(c"opal_cuda_support").cast::<u8>();
        query.is_some_and(|query| query() == 1) && (is_enabled.is_null() || *is_enabled != 0)
    }
}

#[cfg(not(target_os = "linux"))]
fn query_cuda_support() -> bool {
    false
}

/// All of its use by the GPU is in the order of one stream.
pub struct DeviceBlock {
    stream: Arc<CudaStream>,
    /// From `cuMemAlloc`, since a CUDA-aware MPI may be unable to share a pool's memory between processes.
    device: u64,
    host: Option<*mut u8>,
    capacity: usize,
    released: CudaEvent,
}

impl DeviceBlock {
    pub fn new(stream: &Arc<CudaStream>, capacity: usize) -> Result<Self, Error> {
        let released = stream.context().new_event(None)?;
        // SAFETY: making the event made the context current. Only bytes that a copy or MPI has written are used.
        let device = unsafe { result::malloc_sync(capacity) }?;
        let mut block = Self { stream: stream.clone(), device, host: None, capacity, released };
        if !is_cuda_aware()? {
            // With no flags it is not write-combined, which would be slow for MPI to read.
            // SAFETY: the context is still current, and only bytes that a copy or MPI has written are read.
            block.host = Some(unsafe { result::malloc_host(capacity, 0) }?.cast());
        }
        Ok(block)
    }

    pub fn get_mpi_address(&self) -> *mut u8 {
        self.host.unwrap_or(self.device as *mut u8)
    }

    /// # Safety
    /// The `len` elements from index `start` lie in the block, and MPI is not using them.
    pub unsafe fn device_slice<T>(&self, start: usize, len: usize) -> RawBuffer<T> {
        // SAFETY: the range is within `device`, which `drop` frees and `download` passes to MPI only after the stream
        // has been synchronised.
        unsafe { RawBuffer::new(self.device + (start * size_of::<T>()) as u64, len, self.stream.clone()) }
    }

    /// Copies `bytes` to the mirror, if any, and waits for the stream.
    pub fn download(&self, bytes: Range<usize>) -> Result<(), Error> {
        if let Some((host, device)) = self.get_copy_addresses(&bytes)? {
            // SAFETY: `bytes` is within both allocations, the context is current, and `drop` waits for the copy.
            unsafe { sys::cuMemcpyDtoHAsync_v2(host, device, bytes.len(), self.stream.cu_stream()) }.result()?;
        }
        Ok(self.stream.synchronize()?)
    }

    /// Queues a copy of `bytes` from the mirror, if any.
    pub fn upload(&self, bytes: Range<usize>) -> Result<(), Error> {
        if let Some((host, device)) = self.get_copy_addresses(&bytes)? {
            // SAFETY: `bytes` is within both allocations, the context is current, and `drop` waits for the copy.
            unsafe { sys::cuMemcpyHtoDAsync_v2(device, host, bytes.len(), self.stream.cu_stream()) }.result()?;
        }
        Ok(())
    }

    /// Where `bytes` start on each side, if they need copying.
    fn get_copy_addresses(&self, bytes: &Range<usize>) -> Result<Option<(*mut c_void, u64)>, Error> {
        assert!(bytes.end <= self.capacity);
        self.stream.context().bind_to_thread()?;
        let host = self.host.filter(|_| !bytes.is_empty());
        Ok(host.map(|host| (host.wrapping_add(bytes.start).cast(), self.device + bytes.start as u64)))
    }

    /// Marks the end of one user's work on the stream.
    pub fn release(&self) -> Result<(), Error> {
        Ok(self.released.record(&self.stream)?)
    }

    /// Waits for the previous user's work, and not for what was queued since.
    pub fn wait_for_release(&self) -> Result<(), Error> {
        Ok(self.released.synchronize()?)
    }
}

impl Drop for DeviceBlock {
    fn drop(&mut self) {
        // A stream that cannot be waited for may still use the memory, so that is left to the context's end.
        if self.stream.synchronize().is_ok() {
            let context = self.stream.context();
            // SAFETY: the allocations are this block's own, nothing uses them, and their context is current.
            unsafe {
                context.record_err(result::free_sync(self.device));
                context.record_err(self.host.map_or(Ok(()), |host| result::free_host(host.cast())));
            }
        }
    }
}
