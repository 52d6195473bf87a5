//! The steps as methods of the two descriptors, for layouts that are only known at run time.

use core::ops::Range;

use super::{Descriptor, PaddedDescriptor};
use crate::error::LayoutError;
use crate::error::message::const_try;
use crate::layout::MAX_RANK;
use crate::layout::builder::{Axis, LayoutBuilder, Pattern, Position, Stop, narrow};
use crate::seq::algorithms::const_for;

/// Converts an argument to the `i64` that a builder takes.
macro_rules! number {
    ($value:expr) => {
        const_try!(narrow($value as i128, concat!("`", stringify!($value), "`")))
    };
}

/// Converts a list of at most [`MAX_RANK`] arguments into `numbers`.
const fn convert_list<'a>(list: &[usize], numbers: &'a mut [i64; MAX_RANK]) -> Result<&'a [i64], LayoutError> {
    if list.len() > MAX_RANK {
        return Err(LayoutError::TooManyAxes { rank: list.len() });
    }
    const_for!(0..list.len(), |axis| numbers[axis] = const_try!(narrow(list[axis] as i128, "a number in the list")));
    Ok(numbers.split_at(list.len()).0)
}

impl Descriptor {
    /// A whole buffer of this shape, with the first axis fastest, as in Fortran.
    ///
    /// # Errors
    /// As [`Self::row_major`].
    pub const fn column_major(extents: &[usize]) -> Result<Self, LayoutError> {
        let mut builder = LayoutBuilder::new();
        const_try!(builder.shape(const_try!(convert_list(extents, &mut [0; MAX_RANK]))));
        const_try!(builder.dense(true));
        builder.build()
    }

    /// Row-major, but with the stride of `axis` rounded up to a multiple, as in an image whose rows are aligned.
    ///
    /// # Errors
    /// As [`Self::row_major`], and if there is no such axis or `multiple` is 0.
    pub const fn pitched(extents: &[usize], axis: usize, multiple: usize) -> Result<Self, LayoutError> {
        let mut builder = LayoutBuilder::new();
        const_try!(builder.shape(const_try!(convert_list(extents, &mut [0; MAX_RANK]))));
        const_try!(builder.pitch_to(Axis::numbered(axis), number!(multiple)));
        const_try!(builder.dense(false));
        builder.build()
    }
}

impl LayoutBuilder {
    const fn merge_range(&mut self, range: Range<usize>) -> Result<(), LayoutError> {
        if range.end <= range.start {
            return self.merge(&[]);
        }
        const_try!(self.extent(Axis::numbered(range.end - 1)));
        let mut axes = [Axis::numbered(0); MAX_RANK];
        const_for!(0..range.end, |axis| axes[axis].number = axis);
        self.merge(axes.split_at(range.end).0.split_at(range.start).1)
    }

    const fn rearrange_text(&mut self, text: &str, sizes: &[(&str, usize)]) -> Result<(), LayoutError> {
        if sizes.len() > MAX_RANK {
            return Err(LayoutError::TooManyAxes { rank: sizes.len() });
        }
        let (mut names, mut extents) = ([""; MAX_RANK], [0; MAX_RANK]);
        const_for!(0..sizes.len(), |given| {
            let (name, size) = sizes[given];
            (names[given], extents[given]) = (name, number!(size));
        });
        let pattern = const_try!(Pattern::new(text, names.split_at(sizes.len()).0, self.rank));
        self.rearrange(&pattern, &extents)
    }
}

/// Each method loads a builder with `$load`, applies a step, and validates the result with `$finish`.
macro_rules! methods {
    ($load:ident $finish:ident $output:ty:
        $($(#[$doc:meta])* $name:ident($($input:tt)*) |$builder:ident| $step:expr;)*) => {$(
        $(#[$doc])*
        pub const fn $name(&self, $($input)*) -> Result<$output, LayoutError> {
            let mut $builder = LayoutBuilder::new();
            $builder.$load(self);
            const_try!($step);
            $builder.$finish()
        }
    )*};
}

/// The steps, for a descriptor that a builder reads with `$load` and writes with `$finish`.
macro_rules! steps {
    ($load:ident $finish:ident) => {
        methods! { $load $finish Self:
            /// Reorders the axes: new axis `i` is old axis `order[i]`, as in NumPy's `transpose`.
            permute(order: &[usize]) |builder| builder.permute(const_try!(convert_list(order, &mut [0; _])));
            /// Keeps every `step`th index of `range`. A negative step iterates backwards from the range's last index.
            slice(axis: usize, range: Range<usize>, step: isize) |builder| {
                let (start, end) = (Position::Start(number!(range.start)), Position::Start(number!(range.end)));
                builder.slice(Axis::numbered(axis), start, Stop::Before(end), number!(step))
            };
            /// Fixes `axis` at `index`, and removes it.
            select(axis: usize, index: usize) |builder| {
                builder.select(Axis::numbered(axis), Position::Start(number!(index)))
            };
            /// Reverses `axis`.
            flip(axis: usize) |builder| builder.flip(Axis::numbered(axis));
            /// Splits `axis` in two, of which the second has the extent `inner`.
            split(axis: usize, inner: usize) |builder| {
                builder.split(Axis::numbered(axis), &[0, number!(inner)], Some(0))
            };
            /// Makes one axis of a range of them, if their strides allow it.
            merge(axes: Range<usize>) |builder| builder.merge_range(axes);
            /// Gives the same elements, in the same order, other extents, if the strides allow it.
            reshape(extents: &[usize]) |builder| builder.reshape(const_try!(convert_list(extents, &mut [0; _])), None);
            /// Repeats an axis of extent 1 `extent` times.
            broadcast(axis: usize, extent: usize) |builder| builder.broadcast(Axis::numbered(axis), number!(extent));
            /// Adds an axis of extent 1, which becomes axis number `axis`.
            insert(axis: usize) |builder| builder.insert(number!(axis));
            /// Removes an axis of extent 1.
            squeeze(axis: usize) |builder| builder.squeeze(Axis::numbered(axis));
            /// Slides a window of `size` elements, `dilation` apart, along `axis` by `step`. That axis then indexes
            /// the window's positions, and a new last axis indexes within it.
            window(axis: usize, size: usize, step: usize, dilation: usize) |builder| {
                builder.window(Axis::numbered(axis), number!(size), number!(step), number!(dilation))
            };
            /// Replaces two axes by a new last one that indexes both, with the smaller of their extents.
            diagonal(a: usize, b: usize) |builder| builder.diagonal(Axis::numbered(a), Axis::numbered(b));
            /// Splits and permutes by an einops pattern such as `"(h p) w -> h (w p)"`, with sizes such as
            /// `&[("p", 2)]`. The result keeps the axes of the right side ungrouped.
            rearrange(pattern: &str, sizes: &[(&str, usize)]) |builder| builder.rearrange_text(pattern, sizes);
        }
        methods! { $load build_packed_shape Descriptor:
            /// The packed copy of [`Self::rearrange`]'s result, with each group of the right side as one axis.
            rearranged_shape(pattern: &str, sizes: &[(&str, usize)]) |builder| builder.rearrange_text(pattern, sizes);
        }
        methods! { $load build_padded PaddedDescriptor:
            /// Adds padding before and after `axis`.
            pad(axis: usize, before: usize, after: usize) |builder| {
                builder.pad(Axis::numbered(axis), number!(before), number!(after))
            };
            /// Pads the end of `axis` until its extent is a multiple of `multiple`.
            pad_to(axis: usize, multiple: usize) |builder| builder.pad_to(Axis::numbered(axis), number!(multiple));
        }
    };
}

/// Steps. Each gives a new view, or an error that names the axis and the invalid values.
impl Descriptor {
    steps!(load build);
}

/// Steps, as on [`Descriptor`].
impl PaddedDescriptor {
    steps!(load_padded build_padded);
}
