//! The device buffers that copies accept.
//!
//! cudarc's `DevicePtr` is a safe trait, so an outside implementation could return an invalid address. These traits are
//! therefore implemented type by type, and are not exported.

use std::marker::PhantomData;
use std::sync::Arc;

use cudarc::driver::{
    CudaSlice, CudaStream, CudaView, CudaViewMut, DevicePtr, DevicePtrMut, DeviceSlice, SyncOnDrop, UnifiedSlice,
    UnifiedView, UnifiedViewMut,
};

use crate::DeviceId;

/// An address, and cudarc's guard that records the buffer's event when it drops.
pub type GuardedAddress<'a> = (u64, SyncOnDrop<'a>);

pub trait DeviceBuffer {
    /// The stream on which the buffer is allocated and freed.
    fn owner_stream(&self) -> &Arc<CudaStream>;

    fn is_managed(&self) -> bool;

    /// Makes `stream` wait for the writes that cudarc knows of.
    fn read_on<'a>(&'a self, stream: &'a CudaStream) -> GuardedAddress<'a>;

    fn device_id(&self) -> DeviceId {
        get_device(self.owner_stream())
    }
}

pub trait DeviceBufferMut: DeviceBuffer {
    /// Makes `stream` wait for the reads and writes that cudarc knows of. Leaves `owner_stream` as it is.
    fn write_on<'a>(&'a mut self, stream: &'a CudaStream) -> GuardedAddress<'a>;
}

pub(crate) fn get_device(stream: &CudaStream) -> DeviceId {
    DeviceId::cuda(stream.context().ordinal() as u32)
}

macro_rules! impl_device_buffer {
    ($($buffer:ty: $is_managed:literal),*) => {$(
        impl<T> DeviceBuffer for $buffer {
            fn owner_stream(&self) -> &Arc<CudaStream> {
                DeviceSlice::stream(self)
            }

            fn is_managed(&self) -> bool {
                $is_managed
            }

            fn read_on<'a>(&'a self, stream: &'a CudaStream) -> GuardedAddress<'a> {
                self.device_ptr(stream)
            }
        }
    )*};
}
impl_device_buffer!(CudaSlice<T>: false, CudaView<'_, T>: false, CudaViewMut<'_, T>: false, RawBuffer<T>: false);
impl_device_buffer!(UnifiedSlice<T>: true, UnifiedView<'_, T>: true, UnifiedViewMut<'_, T>: true);

macro_rules! impl_device_buffer_mut {
    ($($buffer:ty),*) => {$(
        impl<T> DeviceBufferMut for $buffer {
            fn write_on<'a>(&'a mut self, stream: &'a CudaStream) -> GuardedAddress<'a> {
                self.device_ptr_mut(stream)
            }
        }
    )*};
}
impl_device_buffer_mut!(CudaSlice<T>, CudaViewMut<'_, T>, RawBuffer<T>, UnifiedSlice<T>, UnifiedViewMut<'_, T>);

/// Device memory that other code owns, such as a video decoder's surface. Dropping this frees nothing.
#[derive(Debug)]
pub struct RawBuffer<T> {
    address: u64,
    len: usize,
    stream: Arc<CudaStream>,
    element: PhantomData<fn() -> T>,
}

impl<T> RawBuffer<T> {
    /// Wraps `len` elements at `address`. Every copy that uses them is ordered with the work on `stream`.
    ///
    /// # Safety
    /// Kernels of `stream`'s context can read that memory, and write it if the buffer is ever a destination. That
    /// holds until `stream` has finished the copies that use the buffer. Any other use of the memory that conflicts
    /// with such a copy is ordered with `stream`, and no other buffer in the same call overlaps this one.
    pub unsafe fn new(address: u64, len: usize, stream: Arc<CudaStream>) -> Self {
        Self { address, len, stream, element: PhantomData }
    }
}

impl<T> DeviceSlice<T> for RawBuffer<T> {
    fn len(&self) -> usize {
        self.len
    }

    fn stream(&self) -> &Arc<CudaStream> {
        &self.stream
    }
}

impl<T> DevicePtr<T> for RawBuffer<T> {
    fn device_ptr<'a>(&'a self, _: &'a CudaStream) -> GuardedAddress<'a> {
        (self.address, SyncOnDrop::Record(None))
    }
}

impl<T> DevicePtrMut<T> for RawBuffer<T> {
    fn device_ptr_mut<'a>(&'a mut self, stream: &'a CudaStream) -> GuardedAddress<'a> {
        self.device_ptr(stream)
    }
}
