//! The steps that select, reorder, repeat or pad a builder's elements.

use super::arithmetic::{DYNAMIC, add, check_min, div_ceil, exceeds, mul, sub};
use super::{Axis, LayoutBuilder, Padding, for_each_function};
use crate::error::LayoutError;
use crate::error::message::const_try;
use crate::layout::MAX_PADS;
use crate::seq::algorithms::{PermutationError, check_permutation, const_for, gather};

/// A position on an axis.
#[derive(Clone, Copy, Debug)]
pub enum Position {
    /// This far from the start.
    Start(i64),
    /// This far back from the end.
    End(i64),
}

/// Where a slice stops.
#[derive(Clone, Copy, Debug)]
pub enum Stop {
    /// Just before this element.
    Before(Position),
    /// Just after this element.
    After(Position),
    /// This far from where it starts.
    Length(i64),
}

impl Position {
    /// The distance from the start. Unless `is_element`, the position may equal `extent`.
    #[inline(always)]
    const fn resolve(self, axis: Axis, extent: i64, is_element: bool, what: &'static str) -> Result<i64, LayoutError> {
        let (Self::Start(distance) | Self::End(distance)) = self;
        const_try!(check_min(0, distance, what));
        let (value, index) = match self {
            Self::Start(_) => (distance, distance),
            Self::End(_) => (sub(0, distance), sub(extent, distance)),
        };
        if exceeds(distance, extent) || is_element && index != DYNAMIC && index == extent {
            return Err(LayoutError::OutOfRange { what, value, axis: axis.label(), extent });
        }
        Ok(index)
    }
}

impl LayoutBuilder {
    /// New axis `i` is old axis `order[i]`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn permute(&mut self, order: &[i64]) -> Result<(), LayoutError> {
        const_try!(self.check_axis_count(order.len(), "axes in the permutation"));
        match check_permutation(order) {
            Ok(()) => {}
            Err(PermutationError::OutOfRange(axis)) => return Err(LayoutError::NoSuchAxis { axis, rank: self.rank }),
            Err(PermutationError::Repeated(axis)) => {
                return Err(LayoutError::RepeatedAxis { axis: self.axis(axis as usize).label() });
            }
        }
        gather(&{ self.extents }, order, &mut self.extents);
        for_each_function!(self, |function| gather(&{ function.steps }, order, &mut function.steps));
        if let Some(names) = &mut self.names {
            gather(&{ *names }, order, names);
        }
        self.grouped = 0;
        Ok(())
    }

    /// Keeps every `step`th element of a range. A negative step starts from the range's last element.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn slice(&mut self, axis: Axis, start: Position, stop: Stop, step: i64) -> Result<(), LayoutError> {
        let extent = const_try!(self.extent(axis));
        let first = const_try!(start.resolve(axis, extent, false, "the slice's start"));
        let len = match stop {
            Stop::Before(end) | Stop::After(end) => {
                let is_inclusive = matches!(stop, Stop::After(_));
                let last = const_try!(end.resolve(axis, extent, is_inclusive, "the slice's end"));
                // Two distances from the end give a static length, even on an axis of run-time extent.
                let (from, to) = match (start, end) {
                    (Position::End(from), Position::End(to)) if extent == DYNAMIC => (sub(0, from), sub(0, to)),
                    _ => (first, last),
                };
                let len = if from == DYNAMIC || to == DYNAMIC { DYNAMIC } else { to - from };
                let len = const_try!(add(len, is_inclusive as i64, "the slice's end"));
                if exceeds(0, len) {
                    return Err(LayoutError::Backwards { axis: axis.label(), start: from, end: to });
                }
                len
            }
            Stop::Length(len) => {
                const_try!(check_min(0, len, "the slice's length"));
                let end = const_try!(add(first, len, "the slice's end"));
                const_try!(Position::Start(len).resolve(axis, extent, false, "the slice's length"));
                const_try!(Position::Start(end).resolve(axis, extent, false, "the slice's end"));
                len
            }
        };
        if step == 0 {
            return Err(LayoutError::ZeroStep { axis: axis.label() });
        }
        // An empty slice keeps the offset: its start may be outside the buffer.
        if len != 0 {
            let origin = match step {
                1.. => first,
                DYNAMIC => DYNAMIC,
                _ => const_try!(add(first, sub(len, 1), "the slice's end")),
            };
            const_try!(self.shift(axis.number, origin));
        }
        if step == 1 {
            self.extents[axis.number] = len;
            return Ok(());
        }
        self.extents[axis.number] = div_ceil(len, if step < 0 { sub(0, step) } else { step });
        self.scale(axis.number, step, axis.number)
    }

    /// Reverses an axis.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn flip(&mut self, axis: Axis) -> Result<(), LayoutError> {
        self.slice(axis, Position::Start(0), Stop::Before(Position::End(0)), -1)
    }

    /// Fixes an axis at one index, and removes it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn select(&mut self, axis: Axis, index: Position) -> Result<(), LayoutError> {
        let index = const_try!(index.resolve(axis, const_try!(self.extent(axis)), true, "the index"));
        const_try!(self.shift(axis.number, index));
        self.splice(axis.number, 1, 0)
    }

    /// Adds an axis of extent 1, which becomes axis `position`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn insert(&mut self, position: i64) -> Result<(), LayoutError> {
        if position as u64 > self.rank as u64 {
            return Err(LayoutError::NoSuchAxis { axis: position, rank: self.rank + 1 });
        }
        self.splice(position as usize, 0, 1)
    }

    /// Removes an axis of extent 1.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn squeeze(&mut self, axis: Axis) -> Result<(), LayoutError> {
        const_try!(self.check_unit(axis, "squeeze"));
        self.splice(axis.number, 1, 0)
    }

    /// Repeats an axis of extent 1.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn broadcast(&mut self, axis: Axis, extent: i64) -> Result<(), LayoutError> {
        const_try!(self.check_unit(axis, "broadcast"));
        const_try!(check_min(0, extent, "an extent"));
        self.extents[axis.number] = extent;
        for_each_function!(self, |function| function.steps[axis.number] = 0);
        Ok(())
    }

    #[inline(always)]
    const fn check_unit(&self, axis: Axis, step: &'static str) -> Result<(), LayoutError> {
        match const_try!(self.extent(axis)) {
            1 | DYNAMIC => Ok(()),
            extent => Err(LayoutError::NotUnit { step, axis: axis.label(), extent }),
        }
    }

    /// Makes `axis` index the positions of a sliding window, and appends an axis that indexes within it.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn window(&mut self, axis: Axis, size: i64, step: i64, dilation: i64) -> Result<(), LayoutError> {
        let extent = const_try!(self.extent(axis));
        const_try!(check_min(1, size, "a window's size"));
        const_try!(check_min(1, step, "a window's step"));
        const_try!(check_min(1, dilation, "a window's dilation"));
        let what = "the window's width";
        let last_offset = const_try!(mul(sub(size, 1), dilation, what));
        const_try!(Position::Start(const_try!(add(last_offset, 1, what))).resolve(axis, extent, false, what));
        let window_count = div_ceil(sub(extent, last_offset), step);

        let within = self.rank;
        const_try!(self.splice(within, 0, 1));
        (self.extents[axis.number], self.extents[within]) = (window_count, size);
        const_try!(self.scale(axis.number, dilation, within));
        self.scale(axis.number, step, axis.number)
    }

    /// Replaces two axes by a last one that indexes both, with the smaller of their extents.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn diagonal(&mut self, a: Axis, b: Axis) -> Result<(), LayoutError> {
        let (extent_a, extent_b) = (const_try!(self.extent(a)), const_try!(self.extent(b)));
        if a.number == b.number {
            return Err(LayoutError::RepeatedAxis { axis: a.label() });
        }
        let (low, high) = if a.number < b.number { (a.number, b.number) } else { (b.number, a.number) };
        for_each_function!(self, |function| {
            function.steps[low] = const_try!(add(function.steps[low], function.steps[high], "a stride"));
        });
        const_try!(self.splice(high, 1, 0));
        let last = self.rank;
        const_try!(self.splice(last, 0, 1));
        // `DYNAMIC` is `i64::MIN`, so the minimum propagates it.
        self.extents[last] = if extent_a < extent_b { extent_a } else { extent_b };
        const_try!(self.scale(low, 1, last));
        self.splice(low, 1, 0)
    }

    /// Adds elements that are not in the buffer before and after an axis.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn pad(&mut self, axis: Axis, before: i64, after: i64) -> Result<(), LayoutError> {
        let extent = const_try!(self.extent(axis));
        const_try!(check_min(0, before, "the padding"));
        const_try!(check_min(0, after, "the padding"));
        if before == 0 && after == 0 {
            return Ok(());
        }
        if self.padding.is_none() {
            self.padding = Some(Padding::NONE);
        }
        let Some(padding) = &mut self.padding else { unreachable!() };
        if padding.count == MAX_PADS {
            return Err(LayoutError::TooManyPads);
        }
        padding.slopes[padding.count][0] = self.address.steps[axis.number];
        const_for!(0..padding.count, |earlier| padding.slopes[padding.count][1 + earlier] =
            padding.positions[earlier].steps[axis.number]);
        padding.positions[padding.count].steps[axis.number] = 1;
        padding.limits[padding.count] = extent;
        padding.count += 1;
        self.extents[axis.number] = const_try!(add(const_try!(add(before, extent, "an extent")), after, "an extent"));
        self.shift(axis.number, sub(0, before))
    }

    /// Pads the end of an axis up to a multiple.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn pad_to(&mut self, axis: Axis, multiple: i64) -> Result<(), LayoutError> {
        let extent = const_try!(self.extent(axis));
        const_try!(check_min(1, multiple, "the multiple"));
        let padded = const_try!(mul(div_ceil(extent, multiple), multiple, "an extent"));
        self.pad(axis, 0, sub(padded, extent))
    }
}
