//! Whether two indices share an address, within one view or between two.
//!
//! Both reduce to whether `Σ stride[k] · x[k] = target` has a solution with each `x[k]` in `0..=last[k]`.
//! That is NP-hard, so the search has an iteration limit. A slice of a dense array needs a few iterations per axis.

use crate::error::LayoutError;
use crate::layout::{Descriptor, MAX_RANK};
use crate::limits::MAX_SEARCH_ITERATIONS;
use crate::seq::algorithms::{const_for, insert_sorted};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::layout) enum Overlap {
    None,
    Found,
    Unproven,
}

impl Overlap {
    #[inline]
    pub const fn check_unique(self) -> Result<(), LayoutError> {
        match self {
            Self::None => Ok(()),
            Self::Found => Err(LayoutError::NotUnique),
            Self::Unproven => Err(LayoutError::UniquenessUnproven),
        }
    }
}

/// Whether two indices of a non-empty view share an address. Its `size` and its `span` must fit an `isize`.
#[inline(always)]
pub(in crate::layout) const fn find_self_overlap(
    extents: &[usize],
    strides: &[isize],
    size: usize,
    span: usize,
) -> Overlap {
    // Most broadcasts and windows have more indices than their span has addresses.
    if size > span {
        return Overlap::Found;
    }
    // Nearly every view is nested: each stride exceeds the maximum offset along the axes of smaller stride.
    let rank = extents.len();
    const_for!(0..rank, |axis| if extents[axis] > 1 {
        let (stride, mut max_offset) = (if strides[axis] < 0 { -strides[axis] } else { strides[axis] }, 0);
        const_for!(0..rank, |other| {
            let step = strides[other];
            if step <= stride && step >= -stride {
                max_offset += (extents[other] - 1) as isize * if step < 0 { -step } else { step };
            }
        });
        if stride <= max_offset - (extents[axis] - 1) as isize * stride {
            return search_interleaved(extents, strides);
        }
    });
    Overlap::None
}

/// Tries each axis as the one of largest stride on which two indices differ: by at least 1 on that axis, and by any
/// amount on those of smaller stride.
#[cold]
const fn search_interleaved(extents: &[usize], strides: &[isize]) -> Overlap {
    let mut axes = Sum::EMPTY;
    axes.add_axes(extents, strides);
    if axes.len > 0 && axes.terms[0].0 == 0 {
        return Overlap::Found;
    }
    let (mut budget, mut inner, mut inner_max) = (MAX_SEARCH_ITERATIONS, Sum::EMPTY, 0);
    const_for!(0..axes.len, |axis| {
        let (stride, last) = axes.terms[axis];
        if stride <= inner_max {
            let mut sum = inner;
            sum.add_term(stride, last - 1);
            match sum.solve(inner_max - stride, &mut budget) {
                Overlap::None => {}
                found_or_unproven => return found_or_unproven,
            }
        }
        inner.add_term(stride, 2 * last);
        inner_max += stride * last;
    });
    Overlap::None
}

/// Whether two views whose bounds intersect share an address. Offsets are measured up from the lowest address of `a`,
/// and down from the highest of `b`.
pub(in crate::layout) const fn find_overlap(a: &Descriptor, b: &Descriptor) -> Overlap {
    let mut sum = Sum::EMPTY;
    sum.add_axes(a.extents(), a.strides());
    sum.add_axes(b.extents(), b.strides());
    sum.solve((b.required_len() - 1 - a.lowest_address()) as u64, &mut { MAX_SEARCH_ITERATIONS })
}

/// `(stride, last)`: the multiples of `stride` from 0 to `stride · last`.
type Term = (u64, u64);

/// Terms in ascending order of stride. Their maximum sum is at most two spans, which fits a `u64`.
#[derive(Clone, Copy)]
struct Sum {
    len: usize,
    terms: [Term; 2 * MAX_RANK],
}

impl Sum {
    const EMPTY: Self = Self { len: 0, terms: [(0, 0); _] };

    const fn add_axes(&mut self, extents: &[usize], strides: &[isize]) {
        const_for!(0..extents.len(), |k| self.add_term(strides[k].unsigned_abs() as u64, extents[k] as u64 - 1));
    }

    const fn add_term(&mut self, stride: u64, last: u64) {
        if last > 0 {
            insert_sorted(&mut self.terms, self.len, (stride, last));
            self.len += 1;
        }
    }

    /// Whether the terms can add up to `target`.
    const fn solve(&mut self, target: u64, budget: &mut u32) -> Overlap {
        // Drop zero strides, and merge adjacent terms whose sums are all the multiples of the smaller stride.
        let mut kept = 0;
        const_for!(0..self.len, |next| {
            let (stride, last) = self.terms[next];
            if kept > 0
                && let (inner_stride, inner_last) = self.terms[kept - 1]
                && stride - inner_stride <= inner_stride * inner_last
                && stride.is_multiple_of(inner_stride)
            {
                self.terms[kept - 1].1 += stride / inner_stride * last;
            } else if stride > 0 {
                self.terms[kept] = (stride, last);
                kept += 1;
            }
        });
        self.len = kept;
        search(self.terms.split_at(kept).0, None, target, budget)
    }
}

/// A term, with what the search needs to know of all smaller ones. The linked list is on the call stack.
struct Level<'a> {
    term: Term,
    inner: Option<&'a Level<'a>>,
    /// The maximum sum of the smaller terms.
    inner_max: u64,
    /// The greatest common divisor of this stride and the smaller ones.
    divisor: u64,
    /// The counts of this term that leave a multiple of the smaller terms' divisor are this far apart.
    period: u64,
    /// The inverse of `stride / divisor` modulo `period`.
    inverse: u64,
}

/// Links `terms` onto `inner`, then searches from the largest.
const fn search(terms: &[Term], inner: Option<&Level<'_>>, target: u64, budget: &mut u32) -> Overlap {
    match (terms, inner) {
        ([], None) if target == 0 => Overlap::Found,
        ([], Some(top)) if target.is_multiple_of(top.divisor) => top.solve(target, budget),
        ([], _) => Overlap::None,
        ([term, outer @ ..], _) => search(outer, Some(&Level::new(*term, inner)), target, budget),
    }
}

impl<'a> Level<'a> {
    const fn new(term @ (stride, _): Term, inner: Option<&'a Level<'a>>) -> Self {
        let Some(below) = inner else {
            return Self { term, inner, inner_max: 0, divisor: stride, period: 1, inverse: 0 };
        };
        // Euclid's algorithm, keeping `factor · stride ≡ divisor` modulo the smaller terms' divisor.
        let (mut divisor, mut rest) = (below.divisor, stride % below.divisor);
        let (mut factor, mut next_factor) = (0i64, 1i64);
        while rest != 0 {
            (factor, next_factor) = (next_factor, factor - (divisor / rest) as i64 * next_factor);
            (divisor, rest) = (rest, divisor % rest);
        }
        let period = if factor == 0 { 1 } else { below.divisor / divisor };
        let inverse = if factor < 0 { period - factor.unsigned_abs() } else { factor as u64 };
        let inner_max = below.inner_max + below.term.0 * below.term.1;
        Self { term, inner, inner_max, divisor, period, inverse }
    }

    /// `target` is a multiple of `self.divisor`.
    const fn solve(&self, target: u64, budget: &mut u32) -> Overlap {
        let (stride, last) = self.term;
        let Some(inner) = self.inner else {
            return if target <= stride * last { Overlap::Found } else { Overlap::None };
        };
        let max_count = if target >= stride * last { last } else { target / stride };
        let mut count = if target > self.inner_max { (target - self.inner_max - 1) / stride + 1 } else { 0 };
        if self.period > 1 && count <= max_count {
            let residue = ((target / self.divisor) as u128 * self.inverse as u128 % self.period as u128) as u64;
            count += (residue + self.period - count % self.period) % self.period;
        }
        while count <= max_count {
            if *budget == 0 {
                return Overlap::Unproven;
            }
            *budget -= 1;
            match inner.solve(target - count * stride, budget) {
                Overlap::None => count += self.period,
                found_or_unproven => return found_or_unproven,
            }
        }
        Overlap::None
    }
}
