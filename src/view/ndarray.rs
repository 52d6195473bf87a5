//! ndarray's arrays as views.

use bytemuck::Pod;
use ndarray::{ArrayBase, ArrayRef, Data, DataMut, Dimension};

use super::bound::ResolvedLayout;
use super::storage::{Access, Sealed};
use super::{AsView, AsViewMut, DeepCopy, Storage, StorageMut, View};
use crate::{Descriptor, Error};

/// How far index zero lies above the array's lowest element, which is address zero.
#[inline]
fn offset_of<T, D: Dimension>(array: &ArrayRef<T, D>) -> usize {
    let reversed_span = |(extent, stride): (&usize, &isize)| extent.saturating_sub(1) * stride.min(&0).unsigned_abs();
    if array.is_empty() { 0 } else { array.shape().iter().zip(array.strides()).map(reversed_span).sum() }
}

#[inline(always)]
fn layout_of<T, D: Dimension>(array: &ArrayRef<T, D>) -> Result<ResolvedLayout<Descriptor>, Error> {
    Ok(Descriptor::new(array.shape(), array.strides(), offset_of(array))?.into())
}

impl<T, D> Sealed for ArrayRef<T, D> {}

/// An array's gaps are not its own, so it is not a [`Buffer`](crate::Buffer), and takes no layout but its own:
///
/// ```compile_fail,E0277
/// let array: &ndarray::ArrayRef1<u8> = &ndarray::aview1(&[1, 2]);
/// seqpack::View::new(&seqpack::Descriptor::row_major(&[2]).unwrap(), array);
/// ```
impl<T: Pod, D: Dimension> Storage for ArrayRef<T, D> {
    type Element = T;
    type Memory = [T];
    type Owned = Vec<T>;

    #[inline]
    fn access(&self) -> Access<&[T], *const T> {
        Access::Pointer(self.as_ptr().wrapping_sub(offset_of(self)))
    }
}

impl<T: Pod, D: Dimension> StorageMut for ArrayRef<T, D> {
    #[inline]
    fn access_mut(&mut self) -> Access<&mut [T], *mut T> {
        Access::Pointer(self.as_mut_ptr().wrapping_sub(offset_of(self)))
    }
}

macro_rules! arrays {
    ($($array:ty $(where $storage:ident: $read:ident, $write:ident)?;)*) => {$(
        impl<T: Pod, D: Dimension $(, $storage: $read<Elem = T>)?> AsView for $array {
            type Buffer = ArrayRef<T, D>;
            type Layout = Descriptor;
            type Packer = DeepCopy;

            const RANK: Option<usize> = D::NDIM;

            #[inline(always)]
            fn as_view(&self) -> Result<View<&ArrayRef<T, D>>, Error> {
                let array: &ArrayRef<T, D> = self;
                // SAFETY: the layout has the array's own extents and strides, which cannot change while it is borrowed.
                Ok(unsafe { View::from_parts(layout_of(array)?, array) })
            }
        }

        impl<T: Pod, D: Dimension $(, $storage: $write<Elem = T>)?> AsViewMut for $array {
            #[inline(always)]
            fn as_view_mut(&mut self) -> Result<View<&mut ArrayRef<T, D>>, Error> {
                // This unshares a copy-on-write array, which may change its strides.
                let array: &mut ArrayRef<T, D> = self;
                // SAFETY: the layout has the array's own extents and strides, which cannot change while it is borrowed.
                Ok(unsafe { View::from_parts(layout_of(array)?, array) })
            }
        }
    )*};
}
arrays! {
    ArrayRef<T, D>;
    ArrayBase<S, D> where S: Data, DataMut;
}
