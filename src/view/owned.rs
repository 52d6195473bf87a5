//! Allocates the buffers that hold packed copies.

use bytemuck::Pod;

use crate::api::Operand;
use crate::buffer::{BufferMut, Memory, MemoryMut};
use crate::error::{CopyError, Error};

/// A buffer that is allocated on the device of a `source` buffer, and on a GPU on its stream.
pub trait OwnedBuffer: BufferMut + Sized {
    fn allocate_zeroed(source: Memory<'_>, len: usize) -> Result<Self, Error>;

    /// # Safety
    /// `initialize` reads no element of its operand, and writes all `len` unless it returns an error.
    unsafe fn allocate_with(
        source: Memory<'_>,
        len: usize,
        initialize: impl FnOnce(Operand<MemoryMut<'_>>) -> Result<(), Error>,
    ) -> Result<Self, Error>;
}

pub(super) fn out_of_memory<T>(elements: usize) -> Error {
    CopyError::OutOfMemory { elements, element_bytes: size_of::<T>() }.into()
}

impl<T: Pod> OwnedBuffer for Vec<T> {
    fn allocate_zeroed(_: Memory<'_>, len: usize) -> Result<Self, Error> {
        bytemuck::allocation::try_zeroed_vec(len).map_err(|()| out_of_memory::<T>(len))
    }

    #[inline]
    unsafe fn allocate_with(
        _: Memory<'_>,
        len: usize,
        initialize: impl FnOnce(Operand<MemoryMut<'_>>) -> Result<(), Error>,
    ) -> Result<Self, Error> {
        let mut buffer = Self::new();
        buffer.try_reserve_exact(len).map_err(|_| out_of_memory::<T>(len))?;
        initialize(Operand::host_destination(buffer.as_mut_ptr(), len))?;
        // SAFETY: the capacity is at least `len`, and `initialize` succeeded, so it wrote those elements.
        unsafe { buffer.set_len(len) };
        Ok(buffer)
    }
}
