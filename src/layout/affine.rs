//! Affine functions of a view's index, `start + Σ index[k] · steps[k]`, and their ranges.

use core::ops::Range;

use super::MAX_RANK;
use crate::error::LayoutError;
use crate::seq::algorithms::const_for;

/// The function's value at `index`.
#[inline(always)]
pub(crate) const fn evaluate(mut start: isize, steps: &[isize], index: &[usize]) -> isize {
    const_for!(0..index.len(), |axis| start += index[axis] as isize * steps[axis]);
    start
}

/// The test that an affine function is in `0..limit`. An element of a padded view is in bounds if it passes all tests.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BoundsPredicate {
    pub start: isize,
    pub steps: [isize; MAX_RANK],
    pub limit: isize,
}

impl BoundsPredicate {
    pub const ALWAYS_FALSE: Self = Self { start: 0, steps: [0; MAX_RANK], limit: 0 };

    /// The function's value at `index`.
    #[inline]
    pub const fn at(&self, index: &[usize]) -> isize {
        evaluate(self.start, &self.steps, index)
    }
}

/// The minimum and the maximum of an affine function over a box of indices.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Interval {
    pub min: isize,
    pub max: isize,
}

impl Interval {
    /// The box must not be empty, and the function must not overflow on it.
    #[inline]
    pub const fn new(start: isize, steps: &[isize], extents: &[usize]) -> Self {
        let mut interval = Self { min: start, max: start };
        let (mut steps, mut extents) = (steps, extents);
        while let ([step, other_steps @ ..], [extent, other_extents @ ..]) = (steps, extents) {
            let (min, max) = bound_term(*step, *extent);
            (interval.min, interval.max) = (interval.min + min, interval.max + max);
            (steps, extents) = (other_steps, other_extents);
        }
        interval
    }

    /// [`Self::new`], or an error on overflow. The box must not be empty, and its size must fit an `isize`.
    #[inline(always)]
    pub const fn try_new(start: isize, steps: &[isize], extents: &[usize]) -> Result<Self, LayoutError> {
        // The sum of `extent - 1` over all axes is less than the size, so these sums cannot overflow an `i128`.
        let (mut min, mut max) = (start as i128, start as i128);
        const_for!(0..extents.len(), |axis| {
            let term = (extents[axis] - 1) as isize as i128 * steps[axis] as i128;
            if steps[axis] < 0 { min += term } else { max += term }
        });
        if min < -(isize::MAX as i128) || max > isize::MAX as i128 {
            return Err(LayoutError::Overflow { what: "an address" });
        }
        Ok(Self { min: min as isize, max: max as isize })
    }

    #[inline]
    pub const fn is_always_below(self, limit: isize) -> bool {
        self.min >= 0 && self.max < limit
    }

    #[inline]
    pub const fn is_never_below(self, limit: isize) -> bool {
        self.max < 0 || self.min >= limit || limit == 0
    }

    /// For one axis of the box, whose step is not zero: the indices at which the function may be in `0..limit`, and
    /// those among them at which it always is. Either range may be empty.
    #[inline]
    pub const fn indices_below(self, limit: isize, step: isize, extent: usize) -> [Range<usize>; 2] {
        let (min, max) = bound_term(step, extent);
        let (other_min, other_max) = (self.min - min, self.max - max);
        [
            solve(-other_max, (limit - 1).saturating_sub(other_min), step, extent),
            solve(-other_min, (limit - 1).saturating_sub(other_max), step, extent),
        ]
    }
}

/// The minimum and the maximum of `index * step` for `index` in `0..extent`.
#[inline(always)]
const fn bound_term(step: isize, extent: usize) -> (isize, isize) {
    let term = (extent - 1) as isize * step;
    if term < 0 { (term, 0) } else { (0, term) }
}

/// The indices below `extent` for which `index * step` lies in `low..=high`.
#[inline(always)]
const fn solve(low: isize, high: isize, step: isize, extent: usize) -> Range<usize> {
    let (low, high) = if step < 0 { (-high, -low) } else { (low, high) };
    let first = clamp(-(-low).div_euclid(step.abs()), 0, extent);
    first..clamp(high.div_euclid(step.abs()).saturating_add(1), first, extent)
}

#[inline(always)]
const fn clamp(index: isize, min: usize, max: usize) -> usize {
    let index = if index < min as isize { min } else { index as usize };
    if index < max { index } else { max }
}
