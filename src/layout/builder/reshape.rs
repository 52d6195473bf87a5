//! The steps that keep the elements and their order, and give them other axes: split, merge and reshape.

use super::arithmetic::{DYNAMIC, check_min, mul, multiply_extents};
use super::{AffineExpr, Axis, LayoutBuilder};
use crate::error::LayoutError;
use crate::error::message::const_try;
use crate::layout::{MAX_PADS, MAX_RANK};
use crate::seq::algorithms::{const_for, copy};

impl LayoutBuilder {
    /// Replaces an axis by `parts`, outermost first. The extent at index `inferred` is computed from the others.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn split(&mut self, axis: Axis, parts: &[i64], inferred: Option<usize>) -> Result<(), LayoutError> {
        let extent = const_try!(self.extent(axis));
        let mut extents = [0; MAX_RANK];
        if let Some(product) = const_try!(infer_extent(extent, parts, inferred, &mut extents)) {
            return Err(LayoutError::Indivisible { axis: axis.label(), extent, product });
        }
        self.regroup(axis.number, 1, extents.split_at(parts.len()).0)
    }

    /// Replaces all the axes. The extent at index `inferred` is computed from the others.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn reshape(&mut self, shape: &[i64], inferred: Option<usize>) -> Result<(), LayoutError> {
        let size = const_try!(multiply_extents(self.extents.split_at(self.rank).0));
        let mut extents = [0; MAX_RANK];
        if let Some(product) = const_try!(infer_extent(size, shape, inferred, &mut extents)) {
            return Err(LayoutError::WrongSize { size, product });
        }
        self.regroup(0, self.rank, extents.split_at(shape.len()).0)
    }

    /// Replaces one or more neighbouring axes by one.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn merge(&mut self, axes: &[Axis]) -> Result<(), LayoutError> {
        const_try!(check_min(1, axes.len() as i64, "the number of axes to merge"));
        const_for!(0..axes.len(), |next| {
            const_try!(self.extent(axes[next]));
            if axes[next].number != axes[0].number + next {
                return Err(LayoutError::NotAdjacent { outer: axes[next - 1].label(), inner: axes[next].label() });
            }
        });
        let first = axes[0].number;
        let extent = const_try!(multiply_extents(self.extents.split_at(first).1.split_at(axes.len()).0));
        self.regroup(first, axes.len(), &[extent])
    }

    /// Replaces `count` axes, starting with `first`, by others of the same product.
    #[inline(always)]
    const fn regroup(&mut self, first: usize, count: usize, extents: &[i64]) -> Result<(), LayoutError> {
        let mut position_steps = None;
        if let Some(padding) = &self.padding {
            position_steps = Some([[0; MAX_RANK]; MAX_PADS]);
            let Some(position_steps) = &mut position_steps else { unreachable!() };
            const_for!(0..padding.count, |pad| {
                match self.compute_steps(&padding.positions[pad], first, count, extents, &mut position_steps[pad]) {
                    Err(LayoutError::NotMergeable { axis, .. }) => return Err(LayoutError::MergesPadding { axis }),
                    other => const_try!(other),
                }
            });
        }
        let mut strides = [0; MAX_RANK];
        const_try!(self.compute_steps(&self.address, first, count, extents, &mut strides));

        let added = extents.len();
        const_try!(self.splice(first, count, added));
        copy(extents, added, &mut self.extents, first);
        copy(&strides, added, &mut self.address.steps, first);
        if let (Some(padding), Some(position_steps)) = (&mut self.padding, &position_steps) {
            const_for!(0..padding.count, |pad| {
                copy(&position_steps[pad], added, &mut padding.positions[pad].steps, first);
            });
        }
        Ok(())
    }

    /// The steps that `function` has along the new axes.
    ///
    /// From the innermost axis, it splits each new axis off a run of evenly spaced elements. A run that is too short
    /// is extended by the next old axis, whose step must continue that spacing.
    #[inline(always)]
    const fn compute_steps(
        &self,
        function: &AffineExpr,
        first: usize,
        count: usize,
        extents: &[i64],
        steps: &mut [i64; MAX_RANK],
    ) -> Result<(), LayoutError> {
        let mut old = first + count;
        let (mut run, mut spacing) = (1, 0);
        let mut new = extents.len();
        while new > 0 {
            new -= 1;
            let extent = extents[new];
            while old > first && run == 1 {
                old -= 1;
                run = self.extents[old];
                // A dynamic extent may be 1, and then the run starts at an outer axis.
                spacing = if run == DYNAMIC && old > first { DYNAMIC } else { function.steps[old] };
            }
            while old > first && (new == 0 || run > 0 && extent > 0 && run % extent != 0) {
                old -= 1;
                let (stride, needed) = (function.steps[old], const_try!(mul(spacing, run, "a stride")));
                let is_static = stride != DYNAMIC && needed != DYNAMIC;
                if self.extents[old] > 1 && is_static && stride != needed && !self.is_empty() {
                    return Err(LayoutError::NotMergeable { axis: self.axis(old).label(), stride, needed });
                }
                run = const_try!(mul(run, self.extents[old], "the size"));
            }
            steps[new] = spacing;
            if new > 0 {
                spacing = const_try!(mul(spacing, extent, "a stride"));
                if old > first {
                    (run, spacing) = match (run, extent) {
                        (DYNAMIC, _) | (_, DYNAMIC) => (DYNAMIC, DYNAMIC),
                        (_, 0) => (0, spacing),
                        _ => (run / extent, spacing),
                    };
                }
            }
        }
        Ok(())
    }
}

/// Copies `parts` to `extents` and fills in the inferred one. Returns their product if it does not match `whole`.
#[inline(always)]
const fn infer_extent(
    whole: i64,
    parts: &[i64],
    inferred: Option<usize>,
    extents: &mut [i64; MAX_RANK],
) -> Result<Option<i64>, LayoutError> {
    if parts.len() > MAX_RANK {
        return Err(LayoutError::TooManyAxes { rank: parts.len() });
    }
    const_for!(0..parts.len(), |part| {
        const_try!(check_min(0, parts[part], "an extent"));
        extents[part] = if matches!(inferred, Some(inferred) if inferred == part) { 1 } else { parts[part] };
    });
    let product = const_try!(multiply_extents(extents.split_at(parts.len()).0));
    let is_static = whole != DYNAMIC && product != DYNAMIC;
    let fits = match inferred {
        Some(_) if product == 0 && is_static => false,
        Some(part) => {
            extents[part] = if is_static { whole / product } else { DYNAMIC };
            !is_static || whole % product == 0
        }
        None => !is_static || whole == product,
    };
    Ok(if fits { None } else { Some(product) })
}
