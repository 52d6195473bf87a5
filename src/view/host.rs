//! Access to the elements of a view in host memory.

use core::ops::{Index, IndexMut};

use bytemuck::Pod;

use super::{Iter, IterMut, Storage, StorageMut, View};
use crate::{Descriptor, Error, Layout};

impl<T: Pod, B, L, P> View<B, L, P>
where
    B: Storage<Element = T, Memory = [T]>,
    L: Layout<Descriptor = Descriptor> + ?Sized,
{
    /// The element at `index`, or `None` if that is not an index of this view.
    #[inline(always)]
    pub fn get(&self, index: &[usize]) -> Option<&T> {
        let distance = self.distance_to(index)?;
        // SAFETY: the buffer holds each of the view's elements, and is borrowed.
        Some(unsafe { &*self.data_handle().offset(distance) })
    }

    /// [`View::get`], for writing.
    #[inline(always)]
    pub fn get_mut(&mut self, index: &[usize]) -> Option<&mut T>
    where
        B: StorageMut,
    {
        let distance = self.distance_to(index)?;
        // SAFETY: the buffer holds each of the view's elements, and is borrowed mutably.
        Some(unsafe { &mut *self.data_handle_mut().offset(distance) })
    }

    #[inline(always)]
    fn distance_to(&self, index: &[usize]) -> Option<isize> {
        let layout = self.descriptor();
        Some(layout.address(index)? as isize - layout.offset() as isize)
    }

    /// The elements, in packed order.
    #[inline]
    pub fn iter(&self) -> Iter<'_, T> {
        // SAFETY: the buffer holds each of the view's elements, and is borrowed.
        unsafe { Iter::new(self.data_handle(), self.descriptor()) }
    }

    /// [`View::iter`], for writing.
    ///
    /// # Errors
    /// If two of the view's indices share an address.
    #[inline]
    pub fn iter_mut(&mut self) -> Result<IterMut<'_, T>, Error>
    where
        B: StorageMut,
    {
        self.descriptor().check_unique()?;
        // SAFETY: the buffer holds each of the view's elements, which are distinct, and is borrowed mutably.
        Ok(unsafe { IterMut::new(self.data_handle_mut(), self.descriptor()) })
    }

    /// Stops the build if the rank is static and is not `N`.
    const fn check_rank<const N: usize>() {
        if let Some(rank) = Self::RANK
            && rank != N
        {
            const_panic::concat_panic!("the view has rank ", rank, ", but the number of indices is ", N);
        }
    }
}

#[cold]
#[track_caller]
fn out_of_bounds<const N: usize>(index: [usize; N], extents: &[usize]) -> ! {
    panic!("index {index:?} is out of bounds for a view of extents {extents:?}")
}

impl<T: Pod, B, L, P, const N: usize> Index<[usize; N]> for View<B, L, P>
where
    B: Storage<Element = T, Memory = [T]>,
    L: Layout<Descriptor = Descriptor> + ?Sized,
{
    type Output = T;

    #[inline(always)]
    #[track_caller]
    fn index(&self, index: [usize; N]) -> &T {
        const { Self::check_rank::<N>() };
        let Some(element) = self.get(&index) else { out_of_bounds(index, self.descriptor().extents()) };
        element
    }
}

impl<T: Pod, B, L, P, const N: usize> IndexMut<[usize; N]> for View<B, L, P>
where
    B: StorageMut<Element = T, Memory = [T]>,
    L: Layout<Descriptor = Descriptor> + ?Sized,
{
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: [usize; N]) -> &mut T {
        const { Self::check_rank::<N>() };
        let Some(distance) = self.distance_to(&index) else { out_of_bounds(index, self.descriptor().extents()) };
        // SAFETY: `distance` leads to one of the view's elements, which the buffer holds, and it is borrowed mutably.
        unsafe { &mut *self.data_handle_mut().offset(distance) }
    }
}

impl<'a, T: Pod, B, L, P> IntoIterator for &'a View<B, L, P>
where
    B: Storage<Element = T, Memory = [T]>,
    L: Layout<Descriptor = Descriptor> + ?Sized,
{
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    #[inline]
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}
