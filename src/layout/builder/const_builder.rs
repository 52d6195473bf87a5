//! Applies a derived layout's steps in const evaluation: keeps axis names, and reports errors at the user's tokens.

use super::{Axis, DYNAMIC, LayoutBuilder, Pattern};
use crate::error::LayoutError;
use crate::error::message::{Message, const_unwrap, message, raise_error};
use crate::layout::MAX_RANK;
use crate::layout::outline::{MAX_TRACE, Outline};
use crate::layout::scanner::find_name;
use crate::seq::algorithms::const_for;

/// A [`LayoutBuilder`] with axis names.
pub struct ConstLayoutBuilder {
    /// The builder that steps are applied to.
    pub builder: LayoutBuilder,
    trace: [u8; MAX_TRACE],
    traced: usize,
    /// Whether the layout that this one starts from is static, and whether it is padded.
    is_static: bool,
    is_padded: bool,
}

impl ConstLayoutBuilder {
    /// Starts at rank 0.
    #[allow(clippy::new_without_default, reason = "only expansions call it")]
    pub const fn new() -> Self {
        let mut builder = LayoutBuilder::new();
        builder.names = Some([""; MAX_RANK]);
        Self { builder, trace: [0; MAX_TRACE], traced: 0, is_static: true, is_padded: false }
    }

    /// Raises a compile error if a step failed.
    #[track_caller]
    pub const fn step(result: Result<(), LayoutError>) {
        const_unwrap!(result);
    }

    /// Starts from another layout, called `name`. `has_field` says that a field supplies its run-time values, and
    /// `names` is the length of the `names(..)` that follows, if one does.
    #[track_caller]
    pub const fn of(&mut self, outline: &Outline, name: &str, has_field: bool, names: Option<usize>) {
        self.is_padded = outline.padded.is_some();
        self.is_static = self.is_padded || outline.descriptor.is_some();
        if !self.is_static && !has_field {
            raise_error(message!("`", name, "` has run-time values, so this struct needs a field of that type"));
        }
        match (&outline.builder, names) {
            (Some(builder), _) => self.builder = *builder,
            (None, Some(rank)) if rank <= MAX_RANK => {
                (self.builder.rank, self.builder.extents) = (rank, [DYNAMIC; MAX_RANK]);
                (self.builder.address.start, self.builder.address.steps) = (DYNAMIC, [DYNAMIC; MAX_RANK]);
            }
            (None, Some(rank)) => LayoutError::TooManyAxes { rank }.raise(),
            (None, None) => {
                raise_error(message!("the rank of `", name, "` is not static: list its axes next, with `names(..)`"))
            }
        }
    }

    /// Names an axis.
    #[track_caller]
    pub const fn name(&mut self, axis: usize, name: &'static str) {
        let Some(names) = &mut self.builder.names else { unreachable!() };
        if find_name(name, names, self.builder.rank).is_some() {
            raise_error(message!("there is already an axis `", name, "`; ", self.describe_axes().to_str()));
        }
        names[axis] = name;
    }

    /// Names the axis that a step has just appended.
    #[track_caller]
    pub const fn name_last(&mut self, name: &'static str) {
        self.name(self.builder.rank - 1, name);
    }

    /// Finds an axis by its name.
    #[track_caller]
    pub const fn named(&mut self, name: &'static str) -> Axis {
        match self.find_axis(name) {
            Some(number) => self.record_axis(Axis { number, name }),
            None => raise_error(message!("there is no axis `", name, "`; ", self.describe_axes().to_str())),
        }
    }

    /// Finds an axis by its number.
    #[track_caller]
    pub const fn numbered(&mut self, number: i64) -> Axis {
        if number as u64 >= self.builder.rank as u64 {
            LayoutError::NoSuchAxis { axis: number, rank: self.builder.rank }.raise()
        }
        self.record_axis(self.builder.axis(number as usize))
    }

    const fn find_axis(&self, name: &str) -> Option<usize> {
        let Some(names) = &self.builder.names else { unreachable!() };
        find_name(name, names, self.builder.rank)
    }

    #[track_caller]
    const fn record_axis(&mut self, axis: Axis) -> Axis {
        if self.traced == MAX_TRACE {
            let advice = "split it with `of`";
            raise_error(message!("one layout's steps can refer to axes at most ", MAX_TRACE, " times: ", advice));
        }
        self.trace[self.traced] = axis.number as u8;
        self.traced += 1;
        axis
    }

    const fn describe_axes(&self) -> Message {
        let (mut list, mut has_names) = (message!(""), false);
        const_for!(0..self.builder.rank, |axis| {
            let name = self.builder.axis(axis).name;
            has_names |= !name.is_empty();
            list = message!(list.to_str(), if axis > 0 { ", " } else { "" }, if name.is_empty() { "_" } else { name });
        });
        if has_names {
            message!("the axes are (", list.to_str(), ")")
        } else {
            message!("the axes have no names: use their numbers, or name them with `names(..)`")
        }
    }

    /// Applies a `rearrange` step, and gives the axes the pattern's names.
    #[track_caller]
    pub const fn rearrange(&mut self, text: &'static str, sized: &[&str], sizes: &[i64]) {
        let rank = self.record_axis(Axis::numbered(self.builder.rank)).number;
        let pattern = const_unwrap!(Pattern::new(text, sized, rank));

        // A pattern binds names by position. One that contradicts the layout's own names is an error.
        let mut part = 0;
        const_for!(0..rank, |axis| {
            if pattern.splits[axis] == 1
                && let Some(other) = self.find_axis(pattern.names[part])
                && other != axis
            {
                let (name, axes) = (pattern.names[part], self.describe_axes());
                raise_error(message!("the pattern calls axis ", axis, " `", name, "`, but ", axes.to_str()));
            }
            part += pattern.splits[axis] as usize;
        });

        const_unwrap!(self.builder.rearrange(&pattern, sizes));
        let Some(old_names) = self.builder.names.replace([""; MAX_RANK]) else { unreachable!() };
        const_for!(0..self.builder.rank, |axis| {
            let name = pattern.names[pattern.order[axis] as usize];
            self.name(axis, if name.is_empty() { old_names[axis] } else { name });
        });
    }

    /// The pattern of a `rearrange` step that has been traced as the `nth` axis, for run-time code.
    pub const fn pattern(outline: &Outline, nth: usize, text: &'static str, sized: &[&str]) -> Pattern<'static> {
        const_unwrap!(Pattern::new(text, sized, outline.trace[nth] as usize))
    }

    /// Validates the result. `is_static` and `is_padded` describe the layout's own steps.
    #[track_caller]
    pub const fn finish(&self, is_static: bool, is_padded: bool) -> Outline {
        let mut outline = Outline { builder: Some(self.builder), trace: self.trace, descriptor: None, padded: None };
        if !(is_static && self.is_static) {
            const_unwrap!(self.builder.check());
        } else if is_padded || self.is_padded {
            outline.padded = Some(const_unwrap!(self.builder.build_padded()));
        } else {
            outline.descriptor = Some(const_unwrap!(self.builder.build()));
        }
        outline
    }
}
