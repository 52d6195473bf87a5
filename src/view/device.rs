//! Views of CUDA memory.

use std::sync::Arc;

use bytemuck::Pod;
use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DeviceSlice, UnifiedSlice, UnifiedView, UnifiedViewMut,
};

use super::Packed;
use super::owned::{OwnedBuffer, out_of_memory};
use super::storage::{Access, Sealed, Storage, StorageMut};
use crate::Error;
use crate::api::Operand;
use crate::buffer::{Memory, MemoryMut, Readable};
use crate::cuda::{DeviceBuffer, GuardedAddress, RawBuffer};

impl<T: Pod> OwnedBuffer for CudaSlice<T> {
    fn allocate_zeroed(source: Memory<'_>, len: usize) -> Result<Self, Error> {
        // SAFETY: `is_zeroed` is true, so every element is initialised.
        unsafe { allocate(source.cuda().owner_stream(), len, true) }
    }

    unsafe fn allocate_with(
        source: Memory<'_>,
        len: usize,
        initialize: impl FnOnce(Operand<MemoryMut<'_>>) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        // SAFETY: `initialize` reads no element. It writes all of them, or fails and the buffer is dropped unread.
        let mut buffer = unsafe { allocate::<T>(source.cuda().owner_stream(), len, false) }?;
        initialize(Operand::destination(&mut buffer))?;
        Ok(buffer)
    }
}

/// # Safety
/// Unless `is_zeroed`, every element is written before it is read.
unsafe fn allocate<T: Pod>(stream: &Arc<CudaStream>, len: usize, is_zeroed: bool) -> Result<CudaSlice<T>, Error> {
    // Some drivers reject an allocation of 0 bytes.
    let bytes = len.checked_mul(size_of::<T>()).ok_or_else(|| out_of_memory::<T>(len))?.max(1);
    // Allocated as bytes, since `T` need not implement cudarc's traits.
    // SAFETY: no byte is read uninitialised: it is zeroed below, or its element is written first.
    let mut memory = unsafe { stream.alloc::<u8>(bytes) }?;
    if is_zeroed {
        stream.memset_zeros(&mut memory)?;
    }
    // SAFETY: the allocation holds `len` elements of plain data, and has no other owner.
    Ok(unsafe { stream.upgrade_device_ptr(memory.leak(), len) })
}

macro_rules! device {
    (ref $($buffer:ty),*) => {$(
        impl<T> Sealed for $buffer {}

        impl<T: Pod> Storage for $buffer {
            type Element = T;
            type Memory = Self;
            type Owned = CudaSlice<T>;

            #[inline(always)]
            fn access(&self) -> Access<&Self, *const T> {
                Access::Buffer(self)
            }
        }
    )*};
    (mut $($buffer:ty),*) => {$(
        device!(ref $buffer);

        impl<T: Pod> StorageMut for $buffer {
            #[inline(always)]
            fn access_mut(&mut self) -> Access<&mut Self, *mut T> {
                Access::Buffer(self)
            }
        }
    )*};
}
device!(ref CudaView<'_, T>, UnifiedView<'_, T>);
device!(mut CudaSlice<T>, CudaViewMut<'_, T>, UnifiedSlice<T>, UnifiedViewMut<'_, T>, RawBuffer<T>);

/// A device buffer from some byte on.
pub(super) struct Window<'a> {
    pub buffer: &'a dyn DeviceBuffer,
    pub start_bytes: usize,
}

impl DeviceBuffer for Window<'_> {
    fn owner_stream(&self) -> &Arc<CudaStream> {
        self.buffer.owner_stream()
    }

    fn is_managed(&self) -> bool {
        self.buffer.is_managed()
    }

    fn read_on<'a>(&'a self, stream: &'a CudaStream) -> GuardedAddress<'a> {
        let (address, guard) = self.buffer.read_on(stream);
        (address + self.start_bytes as u64, guard)
    }
}

impl<T: Pod> DeviceSlice<T> for Packed<'_, CudaSlice<T>> {
    fn len(&self) -> usize {
        self.element_count()
    }

    fn stream(&self) -> &Arc<CudaStream> {
        self.memory().cuda().owner_stream()
    }
}

impl<T: Pod> DevicePtr<T> for Packed<'_, CudaSlice<T>> {
    fn device_ptr<'a>(&'a self, stream: &'a CudaStream) -> GuardedAddress<'a> {
        self.memory().cuda().read_on(stream)
    }
}
