//! Iterators over a host view's elements, in packed order.

use core::fmt;
use core::iter::FusedIterator;
use core::marker::PhantomData;

use crate::Descriptor;
use crate::layout::MAX_RANK;

/// Each element's distance from index zero. The innermost axes that fuse make one row.
#[derive(Clone)]
struct Distances<'a> {
    /// Of the axes outside a row.
    extents: &'a [usize],
    strides: &'a [isize],
    index: [usize; MAX_RANK],
    row_len: usize,
    step: isize,
    row_start: isize,
    column: usize,
    /// The elements after the current row.
    later: usize,
}

impl<'a> Distances<'a> {
    #[inline]
    fn new(layout: &'a Descriptor) -> Self {
        let (mut extents, mut strides) = (layout.extents(), layout.strides());
        let (mut row_len, mut step) = (layout.size().min(1), 1isize);
        while let ([outer_extents @ .., extent], [outer_strides @ .., stride]) = (extents, strides) {
            if row_len == 1 {
                step = *stride;
            } else if *extent != 1 && step.checked_mul(row_len as isize) != Some(*stride) {
                break;
            }
            (row_len, extents, strides) = (row_len * extent, outer_extents, outer_strides);
        }
        let later = layout.size() - row_len;
        Self { extents, strides, index: [0; MAX_RANK], row_len, step, row_start: 0, column: 0, later }
    }

    #[inline]
    fn next_row(&mut self) -> Option<()> {
        if self.later == 0 {
            return None;
        }
        (self.later, self.column) = (self.later - self.row_len, 0);
        for ((index, &extent), &stride) in self.index.iter_mut().zip(self.extents).zip(self.strides).rev() {
            if *index + 1 < extent {
                *index += 1;
                self.row_start += stride;
                break;
            }
            self.row_start -= core::mem::take(index) as isize * stride;
        }
        Some(())
    }

    #[inline]
    fn next(&mut self) -> Option<isize> {
        if self.column == self.row_len {
            self.next_row()?;
        }
        let distance = self.row_start + self.column as isize * self.step;
        self.column += 1;
        Some(distance)
    }

    #[inline]
    fn len(&self) -> usize {
        self.row_len - self.column + self.later
    }

    #[inline]
    fn fold<A>(mut self, mut total: A, mut visit: impl FnMut(A, isize) -> A) -> A {
        loop {
            let (start, step) = (self.row_start, self.step);
            let columns = self.column as isize..self.row_len as isize;
            // A step that the compiler can see lets it vectorize.
            total = match step {
                1 => columns.fold(total, |total, column| visit(total, start + column)),
                _ => columns.fold(total, |total, column| visit(total, start + column * step)),
            };
            if self.next_row().is_none() {
                return total;
            }
        }
    }
}

macro_rules! iterator {
    ($(#[$attribute:meta])* $name:ident, $pointer:ty, $($mut:ident)?) => {
        $(#[$attribute])*
        pub struct $name<'a, T> {
            origin: $pointer,
            distances: Distances<'a>,
            element: PhantomData<&'a $($mut)? T>,
        }

        impl<'a, T> $name<'a, T> {
            /// # Safety
            /// With `origin` as index zero, an item may refer to each of the layout's elements, all at once, for `'a`.
            #[inline]
            pub(super) unsafe fn new(origin: $pointer, layout: &'a Descriptor) -> Self {
                Self { origin, distances: Distances::new(layout), element: PhantomData }
            }
        }

        impl<'a, T> Iterator for $name<'a, T> {
            type Item = &'a $($mut)? T;

            #[inline]
            fn next(&mut self) -> Option<Self::Item> {
                let distance = self.distances.next()?;
                // SAFETY: `distance` leads from `origin` to an element that is borrowed for `'a`, and each index is
                // visited once, so mutable items do not alias.
                Some(unsafe { &$($mut)? *self.origin.offset(distance) })
            }

            #[inline]
            fn size_hint(&self) -> (usize, Option<usize>) {
                (self.distances.len(), Some(self.distances.len()))
            }

            #[inline]
            fn fold<A, F: FnMut(A, Self::Item) -> A>(self, init: A, mut visit: F) -> A {
                let origin = self.origin;
                // SAFETY: each distance leads from `origin` to an element that is borrowed for `'a`, and each remaining
                // index is visited once, so mutable items do not alias.
                self.distances.fold(init, |total, distance| visit(total, unsafe { &$($mut)? *origin.offset(distance) }))
            }
        }

        impl<T> ExactSizeIterator for $name<'_, T> {}

        impl<T> FusedIterator for $name<'_, T> {}

        // SAFETY: `origin` is only used to create the items, which are `Send`.
        unsafe impl<'a, T> Send for $name<'a, T> where &'a $($mut)? T: Send {}

        // SAFETY: `&Self` gives access to no element but through `&T`, which is `Send` since `T: Sync`.
        unsafe impl<T: Sync> Sync for $name<'_, T> {}

        impl<T> fmt::Debug for $name<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).field("len", &self.len()).finish()
            }
        }
    };
}
iterator!(
    /// A view's elements, from [`View::iter`](crate::View::iter).
    #[derive(Clone)]
    Iter,
    *const T,
);
iterator!(
    /// A view's elements, from [`View::iter_mut`](crate::View::iter_mut).
    IterMut,
    *mut T,
    mut
);
