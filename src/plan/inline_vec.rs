//! A fixed-capacity vector that `const fn` can build.

use core::ops::Deref;

/// Its unused capacity is initialised too, so a small `CAPACITY` is much faster to construct.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct InlineVec<T, const CAPACITY: usize> {
    len: usize,
    items: [T; CAPACITY],
}

impl<T: Copy, const CAPACITY: usize> InlineVec<T, CAPACITY> {
    /// An empty vector whose unused capacity holds `placeholder`.
    #[inline(always)]
    pub const fn new(placeholder: T) -> Self {
        Self { len: 0, items: [placeholder; CAPACITY] }
    }

    #[inline(always)]
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Appends the placeholder, and returns it for initialisation in place.
    #[inline(always)]
    pub const fn grow(&mut self) -> &mut T {
        self.len += 1;
        &mut self.items[self.len - 1]
    }

    #[inline(always)]
    pub const fn as_slice(&self) -> &[T] {
        self.items.split_at(self.len).0
    }

    #[inline(always)]
    pub const fn as_mut_slice(&mut self) -> &mut [T] {
        self.items.split_at_mut(self.len).0
    }
}

impl<T: Copy, const CAPACITY: usize> Deref for InlineVec<T, CAPACITY> {
    type Target = [T];

    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}
