//! The errors of layouts.

use core::fmt;

use super::message::{Message, decode_first_character, message, raise_error};
use crate::limits::{MAX_PADS, MAX_RANK, MAX_SEARCH_ITERATIONS};

/// Why a layout was rejected. A derived layout reports the same text at compile time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message().to_str())]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant's line explains its fields")]
pub enum LayoutError {
    /// There would be `rank` axes, which is more than [`MAX_RANK`].
    TooManyAxes { rank: usize },
    /// There would be more than [`MAX_PADS`] padded axes.
    TooManyPads,
    /// A list that needs one entry per axis has `len` of `what`.
    WrongCount { what: &'static str, len: usize, rank: usize },
    /// `what` does not fit in an `isize`.
    Overflow { what: &'static str },
    /// `what` is `value`, but must be `least` or more.
    TooSmall { what: &'static str, value: i64, least: i64 },
    /// The view reaches an address below zero.
    BelowZero { lowest: isize },
    /// The axis number is not below the rank.
    NoSuchAxis { axis: i64, rank: usize },
    /// A step lists one axis twice.
    RepeatedAxis { axis: Label },
    /// A position or length does not fit its axis. A negative `value` counts from the end.
    OutOfRange { what: &'static str, value: i64, axis: Label, extent: i64 },
    /// A slice ends before it starts.
    Backwards { axis: Label, start: i64, end: i64 },
    /// A slice has a step of zero.
    ZeroStep { axis: Label },
    /// Only an axis of extent 1 can be broadcast or squeezed.
    NotUnit { step: &'static str, axis: Label, extent: i64 },
    /// The parts given to a split multiply to `product`, which does not match the axis.
    Indivisible { axis: Label, extent: i64, product: i64 },
    /// The extents given to a reshape multiply to `product`, which does not match the size.
    WrongSize { size: i64, product: i64 },
    /// Axes to be merged are not neighbours in this order.
    NotAdjacent { outer: Label, inner: Label },
    /// The axis has `stride`, but would have to have `needed` to be merged with those after it.
    NotMergeable { axis: Label, stride: i64, needed: i64 },
    /// Padding lies between the axis and those that it would be merged with.
    MergesPadding { axis: Label },
    /// Text has `found` at byte `at`, instead of what was `expected`.
    Syntax { expected: &'static str, found: Label, at: usize },
    /// A name in a `rearrange` pattern has a problem.
    Pattern { name: Label, problem: &'static str },
    /// A drawing of `size` elements was asked for, and the most is `limit`.
    TooLargeToDraw { size: usize, limit: usize },
    /// Two indices share an address.
    NotUnique,
    /// The search for two indices that share an address exceeded its iteration limit.
    UniquenessUnproven,
    /// Two views share an address.
    NotDisjoint,
    /// The search for an address in two views exceeded its iteration limit.
    DisjointnessUnproven,
}

impl LayoutError {
    pub(crate) const fn message(&self) -> Message {
        match *self {
            Self::TooManyAxes { rank } => {
                message!("a layout can have at most ", MAX_RANK, " axes, but this one reaches ", rank)
            }
            Self::TooManyPads => message!("a layout can have at most ", MAX_PADS, " padded axes"),
            Self::WrongCount { what, len, rank } => {
                message!("the layout has rank ", rank, ", but the number of ", what, " is ", len)
            }
            Self::Overflow { what } => message!("overflow: ", what, " is beyond the limit of ", isize::MAX),
            Self::TooSmall { what, value, least } => message!(what, " must be at least ", least, ", not ", value),
            Self::BelowZero { lowest } => {
                let deficit = lowest.unsigned_abs();
                message!("the view reaches address ", lowest, ", below zero: increase its offset by ", deficit)
            }
            Self::NoSuchAxis { axis, rank } => message!("there is no axis ", axis, " in a layout of rank ", rank),
            Self::RepeatedAxis { axis } => message!("axis ", axis.as_str(), " appears twice"),
            Self::OutOfRange { what, value, axis, extent } => {
                message!(what, " ", value, " is out of range for axis ", axis.as_str(), " of extent ", extent)
            }
            Self::Backwards { axis, start, end } => {
                let advice = ": start must not exceed end, even with a negative step";
                message!("the slice of axis ", axis.as_str(), " starts at ", start, ", after its end at ", end, advice)
            }
            Self::ZeroStep { axis } => message!("the slice of axis ", axis.as_str(), " cannot have a step of 0"),
            Self::NotUnit { step, axis, extent } => {
                message!("cannot ", step, " axis ", axis.as_str(), ": its extent is ", extent, ", not 1")
            }
            Self::Indivisible { axis, extent, product } => {
                let reason = describe_mismatch(extent, product);
                message!("cannot split axis ", axis.as_str(), " of extent ", extent, ": ", reason.to_str())
            }
            Self::WrongSize { size, product } => {
                let reason = describe_mismatch(size, product);
                message!("cannot reshape a layout of size ", size, ": ", reason.to_str())
            }
            Self::NotAdjacent { outer, inner } => {
                let (outer, inner) = (outer.as_str(), inner.as_str());
                message!("cannot merge: axis ", inner, " does not come just after axis ", outer, "; permute first")
            }
            Self::NotMergeable { axis, stride, needed } => {
                let axis = axis.as_str();
                message!("cannot merge axis ", axis, " with the next: its stride is ", stride, ", not ", needed)
            }
            Self::MergesPadding { axis } => {
                message!("cannot merge axis ", axis.as_str(), " with the next: one of them is padded")
            }
            Self::Syntax { expected, found, at } => {
                message!("expected ", expected, " at byte ", at, ", but found ", found.as_str())
            }
            Self::Pattern { name, problem } => message!("in the pattern, ", name.as_str(), " ", problem),
            Self::TooLargeToDraw { size, limit } => {
                message!("a drawing can have at most ", limit, " elements, not ", size, ": slice the layout first")
            }
            Self::NotUnique => message!("the layout overlaps itself: two of its indices share an address"),
            Self::UniquenessUnproven => describe_search_limit("the layout has no overlapping addresses"),
            Self::NotDisjoint => message!("the two views overlap: they share an address"),
            Self::DisjointnessUnproven => describe_search_limit("the two views share no address"),
        }
    }

    #[cold]
    #[track_caller]
    pub(crate) const fn raise(&self) -> ! {
        raise_error(self.message())
    }
}

const fn describe_search_limit(property: &str) -> Message {
    message!("cannot verify that ", property, ": the search exceeded ", MAX_SEARCH_ITERATIONS, " iterations")
}

const fn describe_mismatch(whole: i64, product: i64) -> Message {
    if product == 0 && whole == 0 {
        message!("the other extents multiply to 0, so the last cannot be inferred")
    } else if product != 0 && whole % product != 0 {
        message!(whole, " is not a multiple of ", product)
    } else {
        message!("the new extents multiply to ", product)
    }
}

/// An axis, or a piece of the user's text, as a [`LayoutError`] shows it. A long one is truncated.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Label {
    len: u8,
    bytes: [u8; Self::CAPACITY],
}

impl Label {
    const CAPACITY: usize = 31;

    const fn new(text: &str) -> Self {
        let mut bytes = [0; Self::CAPACITY];
        bytes.split_at_mut(text.len()).0.copy_from_slice(text.as_bytes());
        Self { len: text.len() as u8, bytes }
    }

    #[cold]
    pub(crate) const fn quoted(text: &str) -> Self {
        let shown = text.split_at(text.floor_char_boundary(Self::CAPACITY - "`..`".len())).0;
        Self::new(message!("`", shown, if shown.len() < text.len() { "..`" } else { "`" }).to_str())
    }

    /// An axis by its name, or by its number if the name is empty.
    #[cold]
    pub(crate) const fn axis(number: usize, name: &str) -> Self {
        if name.is_empty() { Self::new(message!(number).to_str()) } else { Self::quoted(name) }
    }

    /// The first character of `rest`. One that may be invisible, or may resemble ASCII, is shown as its code point.
    #[cold]
    pub(crate) const fn first_character(rest: &str) -> Self {
        let code = match rest.as_bytes() {
            [] => return Self::new("the end"),
            [b'!'..=b'~', ..] => return Self::quoted(rest.split_at(1).0),
            _ => decode_first_character(rest) as u32,
        };
        let zeros = "000".split_at(3usize.saturating_sub((code | 1).ilog2() as usize / 4)).0;
        let hex = const_panic::PanicVal::from_u32(code, const_panic::FmtArg::HEX);
        Self::new(message!("U+", zeros, hex).to_str())
    }

    pub(crate) const fn as_str(&self) -> &str {
        match str::from_utf8(self.bytes.split_at(self.len as usize).0) {
            Ok(text) => text,
            Err(_) => unreachable!(),
        }
    }
}

impl fmt::Display for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Label {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
