//! Lets one test or benchmark run on host buffers and on a GPU's.

use std::ops::Range;

use bytemuck::Pod;
use seqpack::view::StorageMut;
use seqpack::{BufferMut, Error};

use crate::{View, reference_copy};

/// Allocates, fills and compares the buffers of one device. No method uses the library's copies.
pub trait TestDevice {
    /// An owned buffer.
    type Buffer<T: Pod>: StorageMut<Element = T> + BufferMut<Element = T> + 'static;
    /// A range of a [`Self::Buffer`].
    type Slice<'a, T: Pod>: BufferMut<Element = T>;

    /// Whether each new layout costs a compilation, so that tests should use fewer.
    const COMPILES_KERNELS: bool;

    /// A buffer of `len` zeros.
    fn allocate_zeros<T: Pod>(&self, len: usize) -> Self::Buffer<T>;

    /// A buffer that holds `values`.
    fn upload<T: Pod>(&self, values: Vec<T>) -> Self::Buffer<T>;

    /// The values of `buffer`, after the work that is queued on it.
    fn download<T: Pod>(&self, buffer: &Self::Buffer<T>) -> Vec<T>;

    /// Borrows a range of `buffer`.
    fn slice_mut<T: Pod>(buffer: &mut Self::Buffer<T>, range: Range<usize>) -> Self::Slice<'_, T>;

    /// Writes the pattern of [`fill`](crate::fill), each byte xor `salt`.
    fn fill<T: Pod>(&self, buffer: &mut Self::Buffer<T>, salt: u8);

    /// [`reference_copy`].
    fn reference_copy<T: Pod>(&self, from: &View, src: &Self::Buffer<T>, to: &View, dst: &mut Self::Buffer<T>);

    /// Whether the buffers hold the same bytes.
    fn are_equal<T: Pod>(&self, one: &Self::Buffer<T>, other: &Self::Buffer<T>) -> bool;

    /// Waits for all queued work.
    fn synchronize(&self);

    /// A new buffer, after [`Self::fill`].
    fn allocate_filled<T: Pod>(&self, len: usize, salt: u8) -> Self::Buffer<T> {
        let mut buffer = self.allocate_zeros(len);
        self.fill(&mut buffer, salt);
        buffer
    }

    /// Uploads both operands, passes the given range of each to `copy`, and downloads the whole destination.
    fn run_copy_on_ranges<S: Pod, D: Pod>(
        &self,
        (src, src_range): (&[S], Range<usize>),
        (dst, dst_range): (Vec<D>, Range<usize>),
        copy: impl FnOnce(&Self::Slice<'_, S>, &mut Self::Slice<'_, D>) -> Result<(), Error>,
    ) -> Result<Vec<D>, Error> {
        // The source's allocation ends with its range, so a memory checker detects any read beyond it.
        let (mut src, mut dst) = (self.upload(src[..src_range.end].to_vec()), self.upload(dst));
        copy(&Self::slice_mut(&mut src, src_range), &mut Self::slice_mut(&mut dst, dst_range))?;
        Ok(self.download(&dst))
    }

    /// The same for whole operands. Panics if `copy` fails.
    #[track_caller]
    fn run_copy<S: Pod, D: Pod>(
        &self,
        src: &[S],
        dst: Vec<D>,
        copy: impl FnOnce(&Self::Slice<'_, S>, &mut Self::Slice<'_, D>) -> Result<(), Error>,
    ) -> Vec<D> {
        let dst_range = 0..dst.len();
        self.run_copy_on_ranges((src, 0..src.len()), (dst, dst_range), copy).unwrap()
    }
}

/// Host memory.
pub struct Host;

impl TestDevice for Host {
    type Buffer<T: Pod> = Vec<T>;
    type Slice<'a, T: Pod> = &'a mut [T];
    const COMPILES_KERNELS: bool = false;

    fn allocate_zeros<T: Pod>(&self, len: usize) -> Vec<T> {
        bytemuck::zeroed_vec(len)
    }

    fn upload<T: Pod>(&self, values: Vec<T>) -> Vec<T> {
        values
    }

    fn download<T: Pod>(&self, buffer: &Vec<T>) -> Vec<T> {
        buffer.clone()
    }

    fn slice_mut<T: Pod>(buffer: &mut Vec<T>, range: Range<usize>) -> &mut [T] {
        &mut buffer[range]
    }

    fn fill<T: Pod>(&self, buffer: &mut Vec<T>, salt: u8) {
        let bytes = bytemuck::cast_slice_mut(buffer);
        crate::fill(bytes);
        if salt != 0 {
            bytes.iter_mut().for_each(|byte| *byte ^= salt);
        }
    }

    fn reference_copy<T: Pod>(&self, from: &View, src: &Vec<T>, to: &View, dst: &mut Vec<T>) {
        reference_copy(size_of::<T>(), from, bytemuck::cast_slice(src), to, bytemuck::cast_slice_mut(dst));
    }

    fn are_equal<T: Pod>(&self, one: &Vec<T>, other: &Vec<T>) -> bool {
        bytemuck::cast_slice::<T, u8>(one) == bytemuck::cast_slice::<T, u8>(other)
    }

    fn synchronize(&self) {}
}
