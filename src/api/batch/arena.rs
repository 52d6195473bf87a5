//! Stores many short slices in one allocation.

use std::ops::Index;

pub(super) struct SliceArena<T>(Vec<T>);

/// A start above 8 bits of length.
#[derive(Clone, Copy)]
pub(super) struct SliceId(u64);

impl<T> Default for SliceArena<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T: Copy + PartialEq> SliceArena<T> {
    /// Stores up to 255 `items`, unless they are the last ones stored.
    pub fn insert(&mut self, items: &[T]) -> SliceId {
        if !self.0.ends_with(items) {
            reserve_gradually(&mut self.0, items.len());
            self.0.extend(items);
        }
        let len = u8::try_from(items.len()).expect("a slice has at most one item for each axis");
        SliceId(((self.0.len() - items.len()) as u64) << 8 | u64::from(len))
    }
}

impl<T> Index<SliceId> for SliceArena<T> {
    type Output = [T];

    #[inline]
    fn index(&self, SliceId(id): SliceId) -> &[T] {
        &self.0[(id >> 8) as usize..][..usize::from(id as u8)]
    }
}

/// Makes room for `count` more items. Growing by an eighth, not doubling, keeps a large batch's peak memory low.
pub(super) fn reserve_gradually<T>(items: &mut Vec<T>, count: usize) {
    if items.capacity() - items.len() < count {
        items.reserve_exact(count + items.len() / 8);
    }
}
