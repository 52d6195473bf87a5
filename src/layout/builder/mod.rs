//! A layout under construction. The derive and the descriptors' methods all apply their steps to one.
//!
//! Every step works in place and is always inlined, so that a partly static layout folds down to the few operations
//! that need its run-time values. A debug build folds nothing, so there the steps stay calls.
//!
//! A builder has no invariant that a descriptor relies on: a step that fails may leave it partly modified.

mod arithmetic;
mod const_builder;
mod conversion;
mod pattern;
mod reshape;
mod steps;
#[cfg(test)]
mod tests;

pub use self::arithmetic::{DYNAMIC, narrow};
use self::arithmetic::{add, check_min, div_ceil, mul};
pub use self::const_builder::ConstLayoutBuilder;
pub(super) use self::pattern::Pattern;
pub use self::steps::{Position, Stop};
use super::analysis::bounds::Slopes;
use super::{MAX_PADS, MAX_RANK};
use crate::error::message::const_try;
use crate::error::{Label, LayoutError};
use crate::seq::algorithms::{const_for, contains, copy, scan_products, splice};

/// An axis that a step names.
#[derive(Clone, Copy, Debug)]
pub struct Axis {
    /// Its index among the axes.
    pub number: usize,
    /// For errors only; empty if it has none.
    pub name: &'static str,
}

impl Axis {
    #[inline(always)]
    pub(super) const fn numbered(number: usize) -> Self {
        Self { number, name: "" }
    }

    #[inline(always)]
    pub(super) const fn label(self) -> Label {
        Label::axis(self.number, self.name)
    }
}

/// The function `start + Σ index[k] · steps[k]`: the address, or the position along an axis that was padded.
#[derive(Clone, Copy, Debug)]
pub(super) struct AffineExpr {
    pub start: i64,
    pub steps: [i64; MAX_RANK],
}

impl AffineExpr {
    const ZERO: Self = Self { start: 0, steps: [0; MAX_RANK] };
}

/// The state that the first `pad` adds to a builder.
#[derive(Clone, Copy, Debug)]
pub(super) struct Padding {
    pub count: usize,
    /// An element is in bounds if each position is in `0..limit`.
    pub positions: [AffineExpr; MAX_PADS],
    pub limits: [i64; MAX_PADS],
    pub slopes: Slopes,
}

impl Padding {
    pub const NONE: Self = Self { count: 0, positions: [AffineExpr::ZERO; _], limits: [0; _], slopes: [[0; _]; _] };
}

/// Runs `$body` on the address and on each padded position: a step transforms all of them in the same way.
macro_rules! for_each_function {
    ($builder:expr, |$function:ident| $body:expr) => {{
        let $function = &mut $builder.address;
        $body;
        if let Some(padding) = &mut $builder.padding {
            const_for!(0..padding.count, |pad| {
                let $function = &mut padding.positions[pad];
                $body;
            });
        }
    }};
}
use for_each_function;

/// An unvalidated layout, whose numbers may be [`DYNAMIC`].
#[derive(Clone, Copy, Debug)]
pub struct LayoutBuilder {
    pub(super) rank: usize,
    pub(super) extents: [i64; MAX_RANK],
    pub(super) address: AffineExpr,
    /// Bit `i` is set if `rearrange` put axis `i` in one output group with the axis before it.
    pub(super) grouped: u32,
    /// `None` except in a [`ConstLayoutBuilder`].
    pub(super) names: Option<[&'static str; MAX_RANK]>,
    pub(super) padding: Option<Padding>,
}

impl LayoutBuilder {
    /// A builder of rank 0.
    #[inline(always)]
    #[allow(clippy::new_without_default, reason = "only expansions call it")]
    pub const fn new() -> Self {
        let address = AffineExpr { start: 0, steps: [0; MAX_RANK] };
        Self { rank: 0, extents: [0; MAX_RANK], address, grouped: 0, names: None, padding: None }
    }

    /// Sets the extents. [`Self::dense`] or [`Self::strides`] must follow.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn shape(&mut self, extents: &[i64]) -> Result<(), LayoutError> {
        let rank = extents.len();
        if rank > MAX_RANK {
            return Err(LayoutError::TooManyAxes { rank });
        }
        self.rank = rank;
        const_for!(0..rank, |axis| {
            const_try!(check_min(0, extents[axis], "an extent"));
            self.extents[axis] = extents[axis];
            self.address.steps[axis] = 1;
        });
        Ok(())
    }

    /// Makes [`Self::dense`] round the stride of `axis` up to `multiple`, which is stored as that stride until then.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn pitch_to(&mut self, axis: Axis, multiple: i64) -> Result<(), LayoutError> {
        const_try!(self.extent(axis));
        self.address.steps[axis.number] = multiple;
        check_min(1, multiple, "the multiple")
    }

    /// Makes each stride the product of the faster axes' extents, rounded up as [`Self::pitch_to`] requested.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn dense(&mut self, column_major: bool) -> Result<(), LayoutError> {
        scan_products!(
            i64,
            self.extents,
            self.rank,
            !column_major,
            |axis, stride| {
                let multiple = self.address.steps[axis];
                if multiple != 1 {
                    const_try!(check_min(1, multiple, "the multiple"));
                    stride = const_try!(mul(div_ceil(stride, multiple), multiple, "a stride"));
                }
                self.address.steps[axis] = stride;
            },
            |stride, extent| const_try!(mul(stride, extent, "the size"))
        );
        Ok(())
    }

    /// Sets the strides.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn strides(&mut self, strides: &[i64]) -> Result<(), LayoutError> {
        const_try!(self.check_axis_count(strides.len(), "strides"));
        copy(strides, self.rank, &mut self.address.steps, 0);
        Ok(())
    }

    /// Sets the address of index zero.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn offset(&mut self, offset: i64) -> Result<(), LayoutError> {
        self.address.start = offset;
        check_min(0, offset, "the offset")
    }

    /// Clears the names, before `count` new ones are given.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn rename(&mut self, count: usize) -> Result<(), LayoutError> {
        if let Some(names) = &mut self.names {
            *names = [""; MAX_RANK];
        }
        self.check_axis_count(count, "names")
    }

    #[inline(always)]
    const fn is_empty(&self) -> bool {
        contains(self.extents.split_at(self.rank).0, 0)
    }

    /// The extent of `axis`, or an error if there is no such axis.
    #[inline(always)]
    pub(super) const fn extent(&self, axis: Axis) -> Result<i64, LayoutError> {
        if axis.number < self.rank {
            Ok(self.extents[axis.number])
        } else {
            Err(LayoutError::NoSuchAxis { axis: axis.number as i64, rank: self.rank })
        }
    }

    /// The axis at a position below the rank, with its name if names are kept.
    #[inline(always)]
    pub(super) const fn axis(&self, number: usize) -> Axis {
        match &self.names {
            Some(names) => Axis { number, name: names[number] },
            None => Axis::numbered(number),
        }
    }

    #[inline(always)]
    pub(super) const fn check_axis_count(&self, len: usize, what: &'static str) -> Result<(), LayoutError> {
        if len == self.rank { Ok(()) } else { Err(LayoutError::WrongCount { what, len, rank: self.rank }) }
    }

    /// Moves index zero by `count` steps along an axis.
    #[inline(always)]
    pub(super) const fn shift(&mut self, axis: usize, count: i64) -> Result<(), LayoutError> {
        if count != 0 {
            for_each_function!(self, |function| {
                let distance = const_try!(mul(function.steps[axis], count, "an address"));
                function.start = const_try!(add(function.start, distance, "an address"));
            });
        }
        Ok(())
    }

    /// Sets the stride of axis `to` to `factor` times that of axis `from`.
    #[inline(always)]
    pub(super) const fn scale(&mut self, from: usize, factor: i64, to: usize) -> Result<(), LayoutError> {
        for_each_function!(self, |function| {
            function.steps[to] = const_try!(mul(function.steps[from], factor, "a stride"));
        });
        Ok(())
    }

    /// Replaces `removed` axes, starting with `at`, by `added` unnamed ones of extent 1 and stride 0.
    #[inline(always)]
    pub(super) const fn splice(&mut self, at: usize, removed: usize, added: usize) -> Result<(), LayoutError> {
        let rank = self.rank - removed + added;
        if rank > MAX_RANK {
            return Err(LayoutError::TooManyAxes { rank });
        }
        splice(&mut self.extents, self.rank, [at, removed, added], 1);
        for_each_function!(self, |function| splice(&mut function.steps, self.rank, [at, removed, added], 0));
        if let Some(names) = &mut self.names {
            splice(names, self.rank, [at, removed, added], "");
        }
        (self.rank, self.grouped) = (rank, 0);
        Ok(())
    }
}
