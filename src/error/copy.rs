//! Reasons to reject a copy.

use super::LayoutError;
use super::message::{Message, message};

/// One operand of a copy.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    /// The operand that is read.
    Src,
    /// The operand that is written.
    Dst,
}

impl Side {
    const fn name(self) -> &'static str {
        match self {
            Self::Src => "source",
            Self::Dst => "destination",
        }
    }
}

/// Why a copy was rejected. Nothing has been written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text explains its fields")]
pub enum CopyError {
    /// The destination's elements overlap each other or the source's, or cannot be proven not to.
    #[error(transparent)]
    Overlap(LayoutError),
    /// The two layouts have different numbers of axes.
    #[error("{}", self.message().to_str())]
    RanksDiffer { src: usize, dst: usize },
    /// The two layouts have different extents along `axis`.
    #[error("{}", self.message().to_str())]
    ExtentsDiffer { axis: usize, src: usize, dst: usize },
    /// A view needs a buffer of `needed` elements, and got one of `len`.
    #[error("the {} view needs a buffer of {needed} elements, but it has {len}", side.name())]
    BufferTooShort { side: Side, needed: usize, len: usize },
    /// A [`View`](crate::View) needs a buffer of `needed` elements, and got one of `len`.
    #[error("the view needs a buffer of {needed} elements, but it has {len}")]
    ViewOutOfBounds { needed: usize, len: usize },
    /// A packed copy of `elements` of `element_bytes` each could not be allocated.
    #[error("there is no memory for a packed copy of {elements} elements of {element_bytes} bytes")]
    OutOfMemory { elements: usize, element_bytes: usize },
    /// A packed buffer must have exactly `size` elements, and has `len`.
    #[error("the packed {} must have exactly {size} elements, but it has {len}", side.name())]
    PackedLength { side: Side, size: usize, len: usize },
    /// No buffer can hold `elements` of `element_bytes` each.
    #[error("{}", self.message().to_str())]
    TooLarge { elements: usize, element_bytes: usize },
    /// A plan was given one layout where it was made from two, or the reverse.
    #[error("this plan {}", if *planned == 1 { "packs or unpacks one layout: use `with`" }
        else { "copies between two layouts: use `with_both`" })]
    LayoutCount { planned: usize },
    /// A batch uses `needed` buffers on one side, and got `given`.
    #[error("the batch uses {needed} buffers, but got {given}")]
    BufferCount { needed: usize, given: usize },
    /// A batch's regions in `buffer` have `expected` elements, and the buffer or a new region has `found` ones.
    #[error("the batch has elements of type {expected} in buffer {buffer}, not {found}")]
    ElementType { buffer: usize, expected: &'static str, found: &'static str },
    /// A batch's message must have exactly `bytes` bytes, and has `given`.
    #[error("the batch's message must have exactly {bytes} bytes, but it has {given}")]
    MessageLength { bytes: usize, given: usize },
    /// A batch's region needs `needed` elements in `buffer`, which has `len`.
    #[error("region {region} needs {needed} elements in buffer {buffer}, which has {len}")]
    RegionOutOfBounds { region: usize, buffer: usize, needed: usize, len: usize },
    /// A batch's region `written` may share an element with region `other`, which is also written or is read.
    #[error("the destination of region {written} {} region {other}",
        if *proven { "overlaps" } else { "could not be proven disjoint from" })]
    RegionsOverlap { written: usize, other: usize, proven: bool },
    /// A scale and bias were to follow `axis` of a layout with only `rank` axes.
    #[error("cannot normalize along axis {axis} of a layout of rank {rank}")]
    NoChannelAxis { axis: usize, rank: usize },
    /// A scale and bias were to follow an axis with this `name`, and there is none.
    #[error(
        "cannot normalize along `{name}`: the layout has no axis of that name (a descriptor's axes have only numbers)"
    )]
    NoChannelName { name: &'static str },
    /// An axis of `extent` indices got `scale` and `bias` values.
    #[error("the scale and the bias need {extent} values each, or one each, but have {scale} and {bias}")]
    ChannelCount { extent: usize, scale: usize, bias: usize },
    /// A scale and bias have more `channels` than the `limit`.
    #[error("a scale and bias are limited to {limit} channels, but these have {channels}")]
    TooManyChannels { channels: usize, limit: usize },
    /// A batch packs `region` from `src` to `dst` elements, and no conversion unpacks it.
    #[error("cannot unpack region {region}: there is no conversion from {dst} to {src}")]
    IrreversibleConversion { region: usize, src: &'static str, dst: &'static str },
    /// A grid of `rank` axes was `given` another number of ghost widths.
    #[error("a grid of rank {rank} needs as many ghost widths, but got {given}")]
    GhostWidthCount { rank: usize, given: usize },
    /// A grid's `axis` has fewer interior cells than the `width` that it must send.
    #[error("axis {axis} has {extent} cells, but a ghost width of {width} needs at least three times that")]
    GhostsTooWide { axis: usize, extent: usize, width: usize },
    /// Edges and corners were asked of more `axes` than the `limit`.
    #[error("edges and corners are limited to {limit} axes with ghosts, but this grid has {axes}")]
    TooManyNeighbors { axes: usize, limit: usize },
}

impl CopyError {
    /// The text of the errors that the compiler can find in static layouts.
    const fn message(&self) -> Message {
        match *self {
            Self::Overlap(ref error) => error.message(),
            Self::RanksDiffer { src, dst } => {
                message!("cannot copy from a layout of rank ", src, " to one of rank ", dst)
            }
            Self::ExtentsDiffer { axis, src, dst } => message! {
                "cannot copy between different extents: axis ", axis, " is ", src, " in the source and ", dst,
                " in the destination"
            },
            Self::TooLarge { elements, element_bytes } => message! {
                elements, " elements of ", element_bytes, " bytes overflow the limit of ", isize::MAX, " bytes"
            },
            _ => unreachable!(),
        }
    }

    #[track_caller]
    pub(crate) const fn raise(&self) -> ! {
        panic!("{}", self.message().to_str())
    }
}
