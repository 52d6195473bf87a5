//! The canonical loop nest of a copy, from which both back ends schedule.

use super::inline_vec::InlineVec;
use super::spec::StaticMask;
use crate::layout::{BoundsPredicate, MAX_RANK};
use crate::seq::algorithms::const_for;

/// One loop of a copy. The strides `src` and `dst` count elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Axis {
    pub extent: usize,
    pub src: isize,
    pub dst: isize,
}

impl Axis {
    /// A loop that runs once.
    pub const UNIT: Self = Self { extent: 1, src: 0, dst: 0 };
}

/// A copy as loops, **innermost first**, in the destination's memory order. `A` stores the axes.
///
/// No axis has extent 1, no destination stride is negative, and no two adjacent axes can be fused. A nest of rank 0
/// copies one element. A nest with predicates also iterates over padding, where addresses may be out of bounds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LoopNest<A> {
    pub axes: A,
    /// The offset of the first element from the source's lowest address, in elements.
    pub src_start: isize,
    /// The same for the destination.
    pub dst_start: isize,
    /// Its bits refer to `axes`.
    pub static_mask: StaticMask,
}

impl<A> LoopNest<A> {
    /// The same nest with other storage for its axes.
    #[inline(always)]
    pub const fn with_axes<B>(&self, axes: B) -> LoopNest<B> {
        LoopNest { axes, src_start: self.src_start, dst_start: self.dst_start, static_mask: self.static_mask }
    }
}

pub(crate) type InlineNest<const CAPACITY: usize = MAX_RANK> = LoopNest<InlineVec<Axis, CAPACITY>>;

impl<const CAPACITY: usize> InlineNest<CAPACITY> {
    /// The nest of rank 0.
    pub const SCALAR: Self = Self {
        axes: InlineVec::new(Axis { extent: 0, src: 0, dst: 0 }),
        src_start: 0,
        dst_start: 0,
        static_mask: StaticMask::NONE,
    };

    /// Sorts and fuses the axes of two non-empty views into a nest of rank 0, whose starts are those of index zero.
    /// It rewrites `predicates` from the views' axes to the nest's.
    ///
    /// It works in place, because moving a nest that was just written stalls store forwarding.
    #[inline(always)]
    pub const fn add_axes(
        &mut self,
        extents: &[usize],
        [src, dst]: [&[isize]; 2],
        mask: StaticMask,
        predicates: &mut [BoundsPredicate],
    ) {
        // Starting from the last axis makes this insertion sort linear for a packed destination.
        let (mut order, mut count, mut index) = ([0u8; CAPACITY], 0, extents.len());
        while index > 0 {
            index -= 1;
            if extents[index] > 1 {
                let mut slot = count;
                while slot > 0 && dst[order[slot - 1] as usize].abs() > dst[index].abs() {
                    order[slot] = order[slot - 1];
                    slot -= 1;
                }
                order[slot] = index as u8;
                count += 1;
            }
        }

        const_for!(0..count, |slot| {
            let (index, rank) = (order[slot] as usize, self.axes.len());
            let mut axis = Axis { extent: extents[index], src: src[index], dst: dst[index] };
            if axis.dst < 0 {
                self.reverse_axis(&mut axis, predicates, index);
            }
            // `order[..rank]` now holds the innermost view axis of each nest axis.
            if let [.., inner] = self.axes.as_mut_slice()
                && can_fuse(inner, &axis, predicates, [order[rank - 1] as usize, index])
            {
                inner.extent *= axis.extent;
                self.static_mask.extents &= !((!mask.has_extent(index) as u32) << (rank - 1));
            } else {
                (*self.axes.grow(), order[rank]) = (axis, index as u8);
                self.static_mask.extents |= (mask.has_extent(index) as u32) << rank;
                self.static_mask.strides |= (mask.has_stride(index) as u32) << rank;
            }
        });
        self.static_mask.predicates = mask.predicates;
        reorder_steps(predicates, order.split_at(self.axes.len()).0);
    }

    /// Iterates over `axis`, which is axis `index` of the predicates, from its last index to its first.
    #[inline(always)]
    const fn reverse_axis(&mut self, axis: &mut Axis, mut predicates: &mut [BoundsPredicate], index: usize) {
        let last = axis.extent as isize - 1;
        self.src_start += last * axis.src;
        self.dst_start += last * axis.dst;
        (axis.src, axis.dst) = (-axis.src, -axis.dst);
        while let [predicate, rest @ ..] = predicates {
            predicate.start += last * predicate.steps[index];
            predicate.steps[index] *= -1;
            predicates = rest;
        }
    }
}

/// Whether one step of `outer` equals a full pass of `inner`, in both operands and in every predicate. `indices` are
/// those of the two axes in the predicates.
#[inline(always)]
const fn can_fuse(inner: &Axis, outer: &Axis, mut predicates: &[BoundsPredicate], indices: [usize; 2]) -> bool {
    let extent = inner.extent as i128;
    while let [BoundsPredicate { steps, .. }, rest @ ..] = predicates {
        if steps[indices[0]] as i128 * extent != steps[indices[1]] as i128 {
            return false;
        }
        predicates = rest;
    }
    inner.src as i128 * extent == outer.src as i128 && inner.dst as i128 * extent == outer.dst as i128
}

#[inline(always)]
const fn reorder_steps(mut predicates: &mut [BoundsPredicate], new_to_old: &[u8]) {
    while let [predicate, rest @ ..] = predicates {
        let old_steps = core::mem::replace(&mut predicate.steps, [0; MAX_RANK]);
        const_for!(0..new_to_old.len(), |axis| predicate.steps[axis] = old_steps[new_to_old[axis] as usize]);
        predicates = rest;
    }
}
