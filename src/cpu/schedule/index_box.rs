//! Boxes of a nest's indices: splitting them where predicates change, and dividing them into cache-sized blocks.

use core::ops::Range;

use crate::layout::{BoundsPredicate, Interval, MAX_RANK};
use crate::plan::{Axis, PlanRef};

/// A non-empty box within the indices of `axes`.
#[derive(Clone)]
pub(crate) struct IndexBox<'a> {
    pub axes: &'a [Axis],
    origin: [usize; MAX_RANK],
    extents: [usize; MAX_RANK],
}

/// The bounds predicates that may fail somewhere in a box.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct UnresolvedPredicates {
    /// One bit for each predicate of the plan, the destination's first.
    mask: u32,
    /// Whether a source predicate fails in the whole box.
    pub is_padding: bool,
}

impl UnresolvedPredicates {
    pub(super) fn all(plan: &PlanRef<'_>) -> Self {
        Self { mask: (1 << plan.predicates.bounds().len()) - 1, is_padding: false }
    }

    pub fn is_empty(self) -> bool {
        self.mask == 0
    }

    /// Whether some elements of the box may be left unwritten.
    pub fn includes_dst(self, plan: &PlanRef<'_>) -> bool {
        self.mask.trailing_zeros() < plan.predicates.dst_count.into()
    }

    fn iter<'a>(self, plan: &PlanRef<'a>) -> impl Iterator<Item = (usize, &'a BoundsPredicate)> + use<'a> {
        plan.predicates.bounds().iter().enumerate().filter(move |(bit, _)| self.mask >> bit & 1 == 1)
    }
}

/// A division of a box along `axis`, such that each part resolves a predicate or has extent 1 there.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Split {
    pub(super) axis: usize,
    /// The indices at which the predicate may hold.
    possible: Range<usize>,
    /// Those among them at which it always holds.
    pub(super) certain: Range<usize>,
}

impl<'a> IndexBox<'a> {
    #[inline]
    pub fn whole(axes: &'a [Axis]) -> Self {
        let mut whole = Self { axes, origin: [0; _], extents: [0; _] };
        whole.extents.iter_mut().zip(axes).for_each(|(extent, axis)| *extent = axis.extent);
        whole
    }

    pub fn extents(&self) -> &[usize] {
        &self.extents[..self.axes.len()]
    }

    pub fn size(&self) -> usize {
        self.extents().iter().product()
    }

    /// The offsets of the box's first element from the nest's, in the source and in the destination.
    pub fn origin_offsets(&self) -> [isize; 2] {
        let steps = self.axes.iter().zip(&self.origin);
        steps.fold([0; 2], |[src, dst], (axis, &index)| {
            [src + index as isize * axis.src, dst + index as isize * axis.dst]
        })
    }

    /// The value of `predicate` at the box's first element.
    pub fn evaluate(&self, predicate: &BoundsPredicate) -> isize {
        predicate.at(&self.origin[..self.axes.len()])
    }

    fn compute_interval(&self, predicate: &BoundsPredicate) -> Interval {
        Interval::new(self.evaluate(predicate), &predicate.steps, self.extents())
    }

    /// Removes the predicates that are constant in this box. `None` if nothing in it is written.
    pub fn resolve_predicates(
        &self,
        plan: &PlanRef<'_>,
        mut unresolved: UnresolvedPredicates,
    ) -> Option<UnresolvedPredicates> {
        let dst_count = usize::from(plan.predicates.dst_count);
        for (bit, predicate) in unresolved.iter(plan) {
            let interval = self.compute_interval(predicate);
            if interval.is_never_below(predicate.limit) {
                let mask = unresolved.mask & ((1 << dst_count) - 1);
                return (bit >= dst_count).then_some(UnresolvedPredicates { mask, is_padding: true });
            }
            unresolved.mask &= !(u32::from(interval.is_always_below(predicate.limit)) << bit);
        }
        Some(unresolved)
    }

    /// The split that keeps the destination's runs longest, given the result of [`Self::resolve_predicates`]. `None`
    /// if no predicate is unresolved.
    pub fn find_split(&self, plan: &PlanRef<'_>, unresolved: UnresolvedPredicates) -> Option<Split> {
        let splits = unresolved.iter(plan).map(|(_, predicate)| {
            let axis = (0..self.axes.len()).rfind(|&i| predicate.steps[i] != 0 && self.extents[i] > 1);
            (axis.expect("an unresolved predicate varies within the box"), predicate)
        });
        let (axis, predicate) = splits.max_by_key(|&(axis, _)| axis)?;
        let [possible, certain] =
            self.compute_interval(predicate).indices_below(predicate.limit, predicate.steps[axis], self.extents[axis]);
        let certain = if certain.is_empty() { possible.end..possible.end } else { certain };
        Some(Split { axis, possible, certain })
    }

    /// Narrows the box to each part of `split` in turn, and then restores it.
    #[inline]
    pub fn for_each_part(&mut self, Split { axis, possible, certain }: &Split, visit: impl FnMut(&mut Self)) {
        self.for_each_slice(*axis, (possible.start..=certain.start).chain(certain.end..=possible.end), visit);
    }

    /// The same, for the parts that begin at index 0 of `axis` and at each of the increasing `starts`.
    #[inline]
    pub fn for_each_slice(
        &mut self,
        axis: usize,
        starts: impl Iterator<Item = usize>,
        mut visit: impl FnMut(&mut Self),
    ) {
        let (origin, extent, mut start) = (self.origin[axis], self.extents[axis], 0);
        for end in starts.chain([extent]) {
            if end > start {
                (self.origin[axis], self.extents[axis]) = (origin + start, end - start);
                visit(self);
                start = end;
            }
        }
        (self.origin[axis], self.extents[axis]) = (origin, extent);
    }
}

/// The stride of `axis` in a dense buffer with these `extents`, innermost first.
#[inline]
pub(crate) fn get_dense_stride(extents: &[usize], axis: usize) -> isize {
    extents[..axis].iter().product::<usize>() as isize
}

/// The number of innermost axes for which `has_stride(axis, dense_stride)` holds, and their number of elements.
#[inline(always)]
pub(crate) fn find_dense_run(extents: &[usize], has_stride: impl Fn(usize, isize) -> bool) -> (usize, usize) {
    let (mut rank, mut len) = (0, 1);
    while rank < extents.len() && (extents[rank] == 1 || has_stride(rank, len as isize)) {
        len *= extents[rank];
        rank += 1;
    }
    (rank, len)
}

/// A box, divided into equal blocks that are numbered in the destination's order.
pub(crate) struct BlockGrid<'a> {
    whole: &'a IndexBox<'a>,
    block_extents: [usize; MAX_RANK],
    src_order: [usize; MAX_RANK],
}

impl<'a> BlockGrid<'a> {
    /// Blocks of at most `capacity` elements, whose runs are as long as they can be in both operands.
    pub fn new(whole: &'a IndexBox<'a>, capacity: usize) -> Self {
        let (rank, mut src_order) = (whole.axes.len(), core::array::from_fn::<_, MAX_RANK, _>(|i| i));
        // A broadcast axis adds nothing to a source run, so it comes last.
        src_order[..rank].sort_unstable_by_key(|&i| (whole.axes[i].src.unsigned_abs().wrapping_sub(1), i));
        let mut grid = Self { whole, block_extents: [1; _], src_order };
        for run_len in (1..=capacity.ilog2()).map(|power| 1 << power) {
            grid.extend_run(0..rank, run_len, capacity);
            grid.extend_run(grid.src_order(), run_len, capacity);
        }
        grid
    }

    /// The indices of the axes, by increasing magnitude of their source stride.
    pub fn src_order(&self) -> impl Iterator<Item = usize> + use<> {
        self.src_order.into_iter().take(self.whole.axes.len())
    }

    /// Extends the block along `axes` to a run of `target_len` elements, as far as `capacity` allows.
    fn extend_run(&mut self, axes: impl Iterator<Item = usize>, mut target_len: usize, capacity: usize) {
        let mut size: usize = self.block_extents[..self.whole.axes.len()].iter().product();
        for i in axes {
            let extent = self.whole.extents[i];
            // Taking a slightly longer axis whole avoids a short last block.
            let len =
                if extent <= target_len + target_len / 2 { extent } else { target_len.next_power_of_two().min(extent) };
            if len > self.block_extents[i] {
                size = size / self.block_extents[i] * len;
                if size > capacity {
                    return;
                }
                self.block_extents[i] = len;
            }
            if len < extent {
                return;
            }
            target_len = target_len.div_ceil(extent);
        }
    }

    pub fn block_count(&self) -> usize {
        self.whole.extents().iter().zip(&self.block_extents).map(|(extent, &len)| extent.div_ceil(len)).product()
    }

    /// `index` is taken modulo the number of blocks.
    pub fn get_block(&self, mut index: usize) -> IndexBox<'a> {
        let mut block = self.whole.clone();
        for (i, (&extent, &len)) in self.whole.extents().iter().zip(&self.block_extents).enumerate() {
            let count = extent.div_ceil(len);
            let start = index % count * len;
            (block.origin[i], block.extents[i]) = (block.origin[i] + start, len.min(extent - start));
            index /= count;
        }
        block
    }
}
