//! The buffers in which messages are packed.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;
use std::slice;

use bytemuck::Pod;

use super::buffer_pool::BufferPool;
use super::datatype::{BasicType, MessageBuffer};
use crate::buffer::{ElementType, Memory, MemoryMut, Readable, Typed, Writable};
use crate::error::CopyError;
use crate::view::Storage;
use crate::{Buffer, Descriptor, Error, Layout, View};
#[cfg(feature = "cuda")]
use {super::pinned::DeviceBlock, crate::cuda::RawBuffer, cudarc::driver::CudaStream, std::sync::Arc};

const ALIGNMENT: usize = 4096;

/// Where a message's source or destination is.
#[derive(Clone, PartialEq)]
pub enum MemorySpace {
    Host,
    #[cfg(feature = "cuda")]
    Cuda(Arc<CudaStream>),
}

impl MemorySpace {
    pub fn of(memory: Memory<'_>) -> Self {
        match memory {
            Memory::Host(_) => Self::Host,
            #[cfg(feature = "cuda")]
            Memory::Cuda(buffer) => Self::Cuda(buffer.owner_stream().clone()),
        }
    }

    #[cfg_attr(not(feature = "cuda"), expect(unused_variables))]
    pub fn of_view<B: Storage, L: Layout<Descriptor = Descriptor> + ?Sized>(view: &View<B, L>) -> Self {
        #[cfg(feature = "cuda")]
        if let Some(buffer) = view.device_buffer() {
            return Self::of(Memory::Cuda(buffer));
        }
        Self::Host
    }
}

enum Block {
    /// It has `ALIGNMENT` extra bytes. MPI and slices write it through a shared reference.
    Host(Vec<Cell<u8>>),
    #[cfg(feature = "cuda")]
    Cuda(DeviceBlock),
}

impl Block {
    fn new(space: &MemorySpace, capacity: usize) -> Result<Self, Error> {
        match space {
            MemorySpace::Host => bytemuck::allocation::try_zeroed_vec(capacity.saturating_add(ALIGNMENT))
                .map(Self::Host)
                .map_err(|()| CopyError::OutOfMemory { elements: capacity, element_bytes: 1 }.into()),
            #[cfg(feature = "cuda")]
            MemorySpace::Cuda(stream) => DeviceBlock::new(stream, capacity).map(Self::Cuda),
        }
    }
}

thread_local! {
    static POOL: RefCell<BufferPool<MemorySpace, Block>> = const { RefCell::new(BufferPool::new()) };
}

/// `None` while the thread's destructors run, since the pool may have been dropped.
fn with_pool<R>(work: impl FnOnce(&mut BufferPool<MemorySpace, Block>) -> R) -> Option<R> {
    POOL.try_with(|pool| work(&mut pool.borrow_mut())).ok()
}

/// Frees the blocks that this thread's pool keeps because of its peak usage.
pub fn shrink_pool() {
    with_pool(BufferPool::reset_peak);
}

/// Memory that both a copy and MPI can use. It must not be dropped while MPI uses it.
pub struct Staging {
    pub space: MemorySpace,
    block: Block,
    capacity: usize,
    bytes: usize,
}

impl Staging {
    pub fn new(space: MemorySpace, bytes: usize) -> Result<Rc<Self>, Error> {
        // Few sizes, so that messages of about one size share a block.
        let capacity = match bytes <= 1 << 20 {
            true => bytes.max(ALIGNMENT).next_power_of_two(),
            false => bytes.div_ceil(1 << 20).saturating_mul(1 << 20),
        };
        let pooled = with_pool(|pool| pool.take(&space, capacity));
        let block = pooled.flatten().map_or_else(|| Block::new(&space, capacity), Ok)?;
        #[cfg(feature = "cuda")]
        if let Block::Cuda(block) = &block {
            block.wait_for_release()?;
        }
        with_pool(|pool| pool.record_use(capacity));
        Ok(Rc::new(Self { space, block, capacity, bytes }))
    }

    /// The address of byte `offset`, for MPI.
    pub fn get_address(&self, offset: usize) -> *mut u8 {
        let start = match &self.block {
            Block::Host(bytes) => bytes.as_ptr().map_addr(|address| address.next_multiple_of(ALIGNMENT)) as *mut u8,
            #[cfg(feature = "cuda")]
            Block::Cuda(block) => block.get_mpi_address(),
        };
        start.wrapping_add(offset)
    }

    pub fn message_buffer(&self, bytes: Range<usize>, basic_type: BasicType) -> MessageBuffer {
        assert!(bytes.start <= bytes.end && bytes.end <= self.bytes);
        MessageBuffer::contiguous(self.get_address(bytes.start), bytes.len(), basic_type)
    }

    /// The `len` elements from index `start`, for a copy.
    ///
    /// # Safety
    /// While the slice lives, neither MPI nor another slice uses these elements.
    pub unsafe fn slice<T: Pod>(&self, start: usize, len: usize) -> StagingSlice<'_, T> {
        const { assert!(align_of::<T>() <= ALIGNMENT, "a message's elements can be aligned to 4096 bytes at most") };
        assert!((start + len) * size_of::<T>() <= self.bytes);
        #[cfg(feature = "cuda")]
        if let Block::Cuda(block) = &self.block {
            // SAFETY: the assertion keeps the elements within the block, which the result borrows, and MPI is not
            // using them.
            return StagingSlice::Cuda(unsafe { block.device_slice(start, len) });
        }
        // SAFETY: the assertions keep the elements aligned and within the block, which is initialised, mutable through
        // its `Cell`s and borrowed by the result. Any bytes are a `T`, and access is exclusive.
        StagingSlice::Host(unsafe { slice::from_raw_parts_mut(self.get_address(0).cast::<T>().add(start), len) })
    }

    /// Waits for the copies so far. MPI may then read these bytes, and write any.
    #[cfg_attr(not(feature = "cuda"), expect(unused_variables))]
    pub fn sync_for_mpi(&self, bytes: Range<usize>) -> Result<(), Error> {
        #[cfg(feature = "cuda")]
        if let Block::Cuda(block) = &self.block {
            return block.download(bytes);
        }
        Ok(())
    }

    /// Lets later copies read these bytes, which MPI has written.
    #[cfg_attr(not(feature = "cuda"), expect(unused_variables))]
    pub fn sync_from_mpi(&self, bytes: Range<usize>) -> Result<(), Error> {
        #[cfg(feature = "cuda")]
        if let Block::Cuda(block) = &self.block {
            return block.upload(bytes);
        }
        Ok(())
    }
}

impl Drop for Staging {
    fn drop(&mut self) {
        let block = Some(std::mem::replace(&mut self.block, Block::Host(Vec::new())));
        #[cfg(feature = "cuda")]
        let block = block.filter(|block| !matches!(block, Block::Cuda(block) if block.release().is_err()));
        with_pool(|pool| pool.release(&self.space, block, self.capacity));
    }
}

/// Part of a [`Staging`], as a buffer.
pub enum StagingSlice<'a, T> {
    Host(&'a mut [T]),
    #[cfg(feature = "cuda")]
    Cuda(RawBuffer<T>),
}

macro_rules! forward {
    ($elements:ident.$method:ident()) => {
        match $elements {
            Self::Host(buffer) => buffer.$method(),
            #[cfg(feature = "cuda")]
            Self::Cuda(buffer) => buffer.$method(),
        }
    };
}

impl<T: Pod> Typed for StagingSlice<'_, T> {}

impl<T: Pod> Buffer for StagingSlice<'_, T> {
    type Element = T;
}

impl<T: Pod> Readable for StagingSlice<'_, T> {
    fn element_count(&self) -> usize {
        forward!(self.element_count())
    }

    fn element_type(&self) -> ElementType {
        ElementType::of::<T>()
    }

    fn memory(&self) -> Memory<'_> {
        forward!(self.memory())
    }
}

impl<T: Pod> Writable for StagingSlice<'_, T> {
    fn memory_mut(&mut self) -> MemoryMut<'_> {
        forward!(self.memory_mut())
    }
}
