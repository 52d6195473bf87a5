//! The byte offsets of a kernel's indices in both operands: strided, or listed in a table.

use core::mem::MaybeUninit;

use crate::plan::{Axis, LoopNest};

/// Byte offsets in the source and in the destination.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::cpu) struct OffsetPair {
    pub src: isize,
    pub dst: isize,
}

impl OffsetPair {
    #[inline(always)]
    pub fn add_scaled(self, step: Self, count: isize) -> Self {
        Self { src: self.src + count * step.src, dst: self.dst + count * step.dst }
    }
}

/// Addresses in the source and in the destination.
#[derive(Clone, Copy)]
pub(crate) struct PointerPair {
    pub src: *const u8,
    pub dst: *mut u8,
}

// SAFETY: sharing the addresses accesses no memory. Every dereference has its own proof, which covers other threads.
unsafe impl Sync for PointerPair {}

impl PointerPair {
    #[inline(always)]
    pub fn add_bytes(self, [src, dst]: [usize; 2]) -> Self {
        Self { src: self.src.wrapping_add(src), dst: self.dst.wrapping_add(dst) }
    }

    #[inline(always)]
    pub(in crate::cpu) fn offset(self, offsets: OffsetPair) -> Self {
        Self { src: self.src.wrapping_offset(offsets.src), dst: self.dst.wrapping_offset(offsets.dst) }
    }

    /// Advances from the operands' lowest addresses to the first element of `nest`.
    #[inline(always)]
    pub(in crate::cpu) fn locate_origin<A>(self, nest: &LoopNest<A>, element_bytes: [usize; 2]) -> Self {
        self.offset_elements([nest.src_start, nest.dst_start], element_bytes)
    }

    /// Advances by `elements` of `element_bytes`, each given for the source and for the destination.
    #[inline(always)]
    pub(in crate::cpu) fn offset_elements(self, elements: [isize; 2], element_bytes: [usize; 2]) -> Self {
        let bytes = |i: usize| elements[i].wrapping_mul(element_bytes[i] as isize);
        self.offset(OffsetPair { src: bytes(0), dst: bytes(1) })
    }
}

pub(in crate::cpu) trait Offsets: Copy {
    fn len(self) -> usize;

    /// The distance between consecutive indices, if it is known to be constant.
    #[inline(always)]
    fn step(self) -> Option<OffsetPair> {
        None
    }

    /// # Safety
    /// `index` is below [`Self::len`].
    unsafe fn at(self, index: usize) -> OffsetPair;
}

#[derive(Clone, Copy)]
pub(in crate::cpu) struct StridedOffsets {
    pub len: usize,
    pub step: OffsetPair,
}

impl StridedOffsets {
    pub const UNIT: Self = Self { len: 1, step: OffsetPair { src: 0, dst: 0 } };

    #[inline(always)]
    pub fn from_axis(axis: &Axis, element_bytes: usize) -> Self {
        let bytes = element_bytes as isize;
        Self { len: axis.extent, step: OffsetPair { src: axis.src * bytes, dst: axis.dst * bytes } }
    }

    #[inline(always)]
    pub fn get(self, index: usize) -> OffsetPair {
        OffsetPair::default().add_scaled(self.step, index as isize)
    }

    /// The offsets of the index with the lowest source address, and the same indices in ascending order from there.
    #[inline(always)]
    pub fn sort_by_src(self) -> (OffsetPair, Self) {
        match self.step.src {
            0.. => (OffsetPair::default(), self),
            _ => {
                (self.get(self.len - 1), Self { step: OffsetPair { src: -self.step.src, dst: -self.step.dst }, ..self })
            }
        }
    }
}

impl Offsets for StridedOffsets {
    #[inline(always)]
    fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    fn step(self) -> Option<OffsetPair> {
        Some(self.step)
    }

    #[inline(always)]
    unsafe fn at(self, index: usize) -> OffsetPair {
        self.get(index)
    }
}

impl Offsets for &[OffsetPair] {
    #[inline(always)]
    fn len(self) -> usize {
        <[OffsetPair]>::len(self)
    }

    #[inline(always)]
    unsafe fn at(self, index: usize) -> OffsetPair {
        // SAFETY: `index` is below `len`, which is the slice's length.
        unsafe { *self.get_unchecked(index) }
    }
}

/// A vector in borrowed memory, which stays uninitialised because clearing it would cost more than a small copy.
pub(in crate::cpu) struct SliceVec<'a, T> {
    /// The first `len` are initialised.
    items: &'a mut [MaybeUninit<T>],
    len: usize,
}

impl<'a, T: Copy> SliceVec<'a, T> {
    pub fn new(items: &'a mut [MaybeUninit<T>]) -> Self {
        Self { items, len: 0 }
    }

    /// Appends as many of `items` as fit.
    #[inline]
    pub fn extend(&mut self, items: impl IntoIterator<Item = T>) {
        self.len += self.items[self.len..].iter_mut().zip(items).map(|(slot, item)| slot.write(item)).count();
    }

    /// Appends `count - 1` copies of the vector, as far as they fit. `advance` maps an item to the given copy.
    #[inline]
    pub fn repeat(&mut self, count: usize, advance: impl Fn(T, isize) -> T) {
        let (first, rest) = self.items.split_at_mut(self.len);
        // SAFETY: the first `len` items are initialised.
        let first = unsafe { first.assume_init_ref() };
        let added = (first.len() * (count - 1)).min(rest.len());
        if let [only] = *first {
            rest[..added].iter_mut().zip(1..).for_each(|(slot, index)| _ = slot.write(advance(only, index)));
        } else {
            for (slots, index) in rest[..added].chunks_mut(first.len()).zip(1..) {
                slots.iter_mut().zip(first).for_each(|(slot, &item)| _ = slot.write(advance(item, index)));
            }
        }
        self.len += added;
    }

    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    /// The items, and the unused memory.
    pub fn finish(self) -> (&'a mut [T], &'a mut [MaybeUninit<T>]) {
        let (items, rest) = self.items.split_at_mut(self.len);
        // SAFETY: the first `len` items are initialised.
        (unsafe { items.assume_init_mut() }, rest)
    }
}
