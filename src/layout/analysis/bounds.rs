//! Bounds on the addresses of a padded view's in-bounds elements, computed from its affine functions alone.
//!
//! Copies rely on the result for memory safety, so it must not depend on the steps that built the view: safe code can
//! apply those in any order, with any arguments, and ignore their errors.

use core::ops::Range;

use super::overlap::{Overlap, find_self_overlap};
use crate::error::LayoutError;
use crate::error::message::const_try;
use crate::layout::builder::narrow;
use crate::layout::shape::compute_size;
use crate::layout::{BoundsPredicate, Descriptor, Interval, MAX_PADS, MAX_RANK};
use crate::seq::algorithms::const_for;

/// `slopes[pad][function]` is the step that the address (function 0), or the predicate of an earlier pad, had along the
/// axis that was then padded. Wrong slopes can only enlarge a [`BoundingView`].
pub(in crate::layout) type Slopes = [[i64; MAX_PADS]; MAX_PADS];

/// The indices of a box that satisfy every predicate, and their addresses.
#[derive(Clone, Copy)]
pub(in crate::layout) struct Region {
    pub rank: usize,
    /// Those beyond the rank are 1.
    pub extents: [usize; MAX_RANK],
    pub predicate_count: usize,
    /// The address, whose limit is unused, and then the predicates. Each has passed [`Self::check_interval`].
    pub functions: [BoundsPredicate; 1 + MAX_PADS],
}

/// A superset of a region's addresses.
#[derive(Clone, Copy)]
pub(in crate::layout) struct BoundingView {
    /// A view that contains all of them.
    pub view: Descriptor,
    /// Whether it is proven to contain no others.
    #[cfg_attr(not(feature = "std"), expect(dead_code, reason = "only batches read it"))]
    pub is_exact: bool,
    /// Whether two indices of the region share an address.
    pub overlap: Overlap,
}

impl BoundingView {
    pub const EMPTY: Self =
        Self { view: Descriptor::packed_with_size(&[0], 0), is_exact: true, overlap: Overlap::None };
}

impl Region {
    #[inline]
    pub const fn extents(&self) -> &[usize] {
        self.extents.split_at(self.rank).0
    }

    /// The range of a function, or an error if its values, or the distance between two of them, overflow an `isize`.
    pub const fn check_interval(&self, function: usize) -> Result<Interval, LayoutError> {
        let BoundsPredicate { start, steps, .. } = &self.functions[function];
        let interval = const_try!(Interval::try_new(*start, steps, self.extents()));
        match interval.max.checked_sub(interval.min) {
            Some(_) => Ok(interval),
            None => Err(LayoutError::Overflow { what: "the padded span" }),
        }
    }

    /// The bounding view of a region whose box is not empty.
    ///
    /// It undoes the pads, last first. Where trimming the box does not eliminate a predicate, as after a split or a
    /// window, the predicate's function becomes an axis again.
    pub const fn compute_bounding_view(&self, slopes: &Slopes) -> Result<BoundingView, LayoutError> {
        let mut region = *self;
        let (mut is_exact, mut is_injective) = (true, true);
        while region.predicate_count > 0 {
            let Some(interval) = region.trim_box() else { return Ok(BoundingView::EMPTY) };
            if !interval.is_always_below(region.get_last_predicate().limit) {
                let Some(positions) = region.find_positions(interval) else { return Ok(BoundingView::EMPTY) };
                is_injective &= const_try!(region.restore_axis(positions, &slopes[region.predicate_count - 1]));
                is_exact = false;
            }
            region.predicate_count -= 1;
        }
        let view = const_try!(region.build_box());
        let overlap = if is_exact || is_injective && view.is_unique() { view.overlap() } else { Overlap::Unproven };
        Ok(BoundingView { view, is_exact, overlap })
    }

    /// The whole box, ignoring the predicates.
    #[inline(always)]
    const fn build_box(&self) -> Result<Descriptor, LayoutError> {
        let BoundsPredicate { start, steps, .. } = &self.functions[0];
        if *start < 0 {
            return Err(LayoutError::BelowZero { lowest: *start });
        }
        Descriptor::new(self.extents(), steps.split_at(self.rank).0, *start as usize)
    }

    const fn get_last_predicate(&self) -> &BoundsPredicate {
        &self.functions[self.predicate_count]
    }

    const fn compute_last_interval(&self) -> Interval {
        let predicate = self.get_last_predicate();
        Interval::new(predicate.start, &predicate.steps, self.extents())
    }

    /// Whether the last predicate depends on `axis`.
    const fn varies_along(&self, axis: usize) -> bool {
        self.extents[axis] > 1 && self.functions[self.predicate_count].steps[axis] != 0
    }

    /// [`Interval::indices_below`] for the last predicate, along an axis that it depends on.
    const fn solve_indices(&self, interval: Interval, axis: usize) -> [Range<usize>; 2] {
        let predicate = self.get_last_predicate();
        interval.indices_below(predicate.limit, predicate.steps[axis], self.extents[axis])
    }

    /// Restricts `axis` to `indices`, which must not be empty.
    const fn restrict_axis(&mut self, axis: usize, indices: Range<usize>) {
        self.extents[axis] = indices.end - indices.start;
        const_for!(0..1 + self.predicate_count, |function| {
            self.functions[function].start += indices.start as isize * self.functions[function].steps[axis];
        });
    }

    /// Removes the ends of each axis where the last predicate is always false. `None` if no index remains.
    const fn trim_box(&mut self) -> Option<Interval> {
        let (mut interval, mut axis) = (self.compute_last_interval(), 0);
        let limit = self.get_last_predicate().limit;
        while !interval.is_never_below(limit) {
            if axis == self.rank {
                return Some(interval);
            }
            // On most axes the predicate can hold at both ends, which is tested here without a division.
            let step = self.functions[self.predicate_count].steps[axis];
            let distance = (self.extents[axis] - 1) as isize * if step < 0 { -step } else { step };
            if interval.max < distance || interval.min + distance >= limit {
                let [possible, _] = self.solve_indices(interval, axis);
                if possible.start == possible.end {
                    break;
                }
                self.restrict_axis(axis, possible);
                interval = self.compute_last_interval();
            }
            axis += 1;
        }
        None
    }

    /// The values in range that the last predicate's function may take, if any. `interval` is partly in range.
    const fn find_positions(&self, interval: Interval) -> Option<Positions> {
        let (predicate, mut spacing) = (self.get_last_predicate(), 0);
        const_for!(0..self.rank, |axis| {
            // Euclid's algorithm.
            let mut rest = if self.varies_along(axis) { predicate.steps[axis].abs() } else { 0 };
            while rest != 0 {
                (spacing, rest) = (rest, spacing % rest);
            }
        });
        let first = if interval.min < 0 { interval.min.rem_euclid(spacing) } else { interval.min };
        let last = if interval.max < predicate.limit { interval.max } else { predicate.limit - 1 };
        if first > last {
            return None;
        }
        Some(Positions { first, spacing, count: ((last - first) / spacing) as usize + 1 })
    }

    /// Adds an axis over `positions`, and subtracts from each other function the multiple of the last predicate's that
    /// the new axis now supplies. That is valid for any slopes. With the correct ones, no function then depends on the
    /// axes that the padded axis was split into, and they are dropped.
    ///
    /// Returns whether it is proven that the position is injective on the dropped axes.
    const fn restore_axis(&mut self, positions: Positions, slopes: &[i64; MAX_PADS]) -> Result<bool, LayoutError> {
        let predicate = *self.get_last_predicate();
        let (mut dropped, mut dropped_steps, mut count) = ([0; MAX_RANK], [0; MAX_RANK], 0);
        const_for!(0..self.rank, |axis| {
            if self.varies_along(axis) {
                let mut is_unused = true;
                const_for!(0..self.predicate_count, |function| {
                    let step = &mut self.functions[function].steps[axis];
                    *step = const_try!(add_multiple(*step, slopes[function], -predicate.steps[axis]));
                    is_unused &= *step == 0;
                });
                if is_unused {
                    (dropped[count], dropped_steps[count]) = (self.extents[axis], predicate.steps[axis]);
                    (self.extents[axis], count) = (1, count + 1);
                }
            }
        });

        let mut new = 0;
        while new < MAX_RANK && self.extents[new] > 1 {
            new += 1;
        }
        if new == MAX_RANK {
            return Err(LayoutError::TooManyAxes { rank: MAX_RANK + 1 });
        }
        (self.extents[new], self.rank) = (positions.count, self.rank + (new == self.rank) as usize);
        const_try!(compute_size(self.extents()));
        let spacing = if positions.count > 1 { positions.spacing } else { 0 };
        const_for!(0..self.predicate_count, |function| {
            let BoundsPredicate { start, steps, .. } = &mut self.functions[function];
            *start = const_try!(add_multiple(*start, slopes[function], positions.first - predicate.start));
            steps[new] = const_try!(add_multiple(0, slopes[function], spacing));
            const_try!(self.check_interval(function));
        });
        let dropped = dropped.split_at(count).0;
        let Interval { min, max } = Interval::new(0, &dropped_steps, dropped);
        let (size, span) = (const_try!(compute_size(dropped)), max.abs_diff(min) + 1);
        Ok(matches!(find_self_overlap(dropped, &dropped_steps, size, span), Overlap::None))
    }

    /// Whether a greedy search finds a box of in-bounds elements in which two share an address.
    #[cold]
    pub const fn has_overlap_in_bounds(&self) -> bool {
        let (mut inside, mut axis) = (*self, 0);
        while inside.predicate_count > 0 {
            let interval = inside.compute_last_interval();
            if interval.is_always_below(inside.get_last_predicate().limit) {
                (inside.predicate_count, axis) = (inside.predicate_count - 1, 0);
            } else if axis == inside.rank {
                return false;
            } else {
                if inside.varies_along(axis)
                    && let [_, certain] = inside.solve_indices(interval, axis)
                    && certain.start < certain.end
                {
                    inside.restrict_axis(axis, certain);
                }
                axis += 1;
            }
        }
        matches!(inside.build_box(), Ok(view) if matches!(view.overlap(), Overlap::Found))
    }
}

/// `first`, `first + spacing` and so on, `count` in all.
#[derive(Clone, Copy)]
struct Positions {
    first: isize,
    spacing: isize,
    count: usize,
}

/// `value + slope · distance`.
#[inline(always)]
const fn add_multiple(value: isize, slope: i64, distance: isize) -> Result<isize, LayoutError> {
    Ok(const_try!(narrow(value as i128 + slope as i128 * distance as i128, "the padded span")) as isize)
}
