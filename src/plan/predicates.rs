//! The affine functions of the index that a plan evaluates besides its addresses.

use super::inline_vec::InlineVec;
use super::spec::CopySpec;
use crate::element::{AxisId, ElementArguments};
use crate::error::CopyError;
use crate::layout::{BoundsPredicate, Interval, MAX_PADS, MAX_RANK};

/// The maximum length of a scale or a bias.
const MAX_CHANNELS: usize = 2048;

/// The predicates of both operands, and the channel index.
pub(super) const MAX_PREDICATES: usize = 2 * MAX_PADS + 1;

/// The predicates of a plan, over the axes of its nest. `P` stores them. Each bounds predicate fails at some index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PredicateSet<P> {
    /// The destination's predicates, then the source's, then the channel index if the operation has one.
    pub list: P,
    pub dst_count: u8,
    pub src_count: u8,
    /// The span of the source's in-bounds elements: 0 if it is all padding. It is set only if `list` is not empty.
    pub src_span: usize,
}

impl<P> PredicateSet<P> {
    /// A set with no predicates, stored in the empty `list`.
    pub const fn empty(list: P) -> Self {
        Self { list, dst_count: 0, src_count: 0, src_span: 0 }
    }

    /// The same set with other storage.
    #[inline(always)]
    pub const fn with_list<Q>(&self, list: Q) -> PredicateSet<Q> {
        PredicateSet { list, dst_count: self.dst_count, src_count: self.src_count, src_span: self.src_span }
    }
}

impl<'a> PredicateSet<&'a [BoundsPredicate]> {
    /// The destination's predicates, then the source's.
    #[inline]
    pub fn bounds(&self) -> &'a [BoundsPredicate] {
        &self.list[..usize::from(self.dst_count + self.src_count)]
    }

    /// Where one of these fails, nothing is written.
    #[inline]
    pub fn dst(&self) -> &'a [BoundsPredicate] {
        &self.list[..self.dst_count.into()]
    }

    /// Where one of these fails, the fill value is written.
    #[inline]
    pub fn src(&self) -> &'a [BoundsPredicate] {
        &self.bounds()[self.dst_count.into()..]
    }

    /// The index into the scale and the bias. It is always below its limit, which is their length.
    #[inline]
    pub fn channel(&self) -> Option<&'a BoundsPredicate> {
        self.list.get(usize::from(self.dst_count + self.src_count))
    }
}

impl<const CAPACITY: usize> PredicateSet<InlineVec<BoundsPredicate, CAPACITY>> {
    /// Appends `predicate`, with index zero moved to `origin`.
    pub(super) fn push(&mut self, predicate: &BoundsPredicate, origin: &[usize]) {
        let new = self.list.grow();
        (new.start, new.limit) = (predicate.at(origin), predicate.limit);
        new.steps[..origin.len()].copy_from_slice(&predicate.steps[..origin.len()]);
    }
}

/// The range of a predicate's value over a box of indices.
pub(super) fn compute_interval(predicate: &BoundsPredicate, origin: &[usize], extents: &[usize]) -> Interval {
    Interval::new(predicate.at(origin), &predicate.steps, extents)
}

/// The origin and the extents of a box that contains every index at which all of `predicates` hold. `None` if one of
/// them holds nowhere.
pub(super) fn find_bounding_box(shape: &[usize], predicates: &[BoundsPredicate]) -> Option<[[usize; MAX_RANK]; 2]> {
    let (mut origin, mut extents, rank) = ([0; MAX_RANK], [1; MAX_RANK], shape.len());
    extents[..rank].copy_from_slice(shape);
    for predicate in predicates {
        for axis in (0..rank).filter(|&axis| predicate.steps[axis] != 0) {
            let interval = compute_interval(predicate, &origin[..rank], &extents[..rank]);
            let [possible, _] = interval.indices_below(predicate.limit, predicate.steps[axis], extents[axis]);
            if possible.is_empty() {
                return None;
            }
            (origin[axis], extents[axis]) = (origin[axis] + possible.start, possible.len());
        }
    }
    Some([origin, extents])
}

/// Validates the scale and the bias of `spec`, and returns the index into them.
pub(super) fn build_channel_index(spec: &CopySpec<'_>) -> Result<BoundsPredicate, CopyError> {
    let (shape, &ElementArguments { channel_axis, scale, bias, .. }) =
        (spec.operands.first().extents(), spec.arguments);
    let axis = match channel_axis {
        AxisId::Index(axis) if axis < shape.len() => axis,
        AxisId::Index(axis) => return Err(CopyError::NoChannelAxis { axis, rank: shape.len() }),
        AxisId::Name(name) => {
            let axis = spec.static_info.outlines.to_array().iter().flatten().find_map(|outline| outline.axis(name));
            // The outline of a manual `Layout` implementation may name more axes than its descriptor has.
            axis.filter(|&axis| axis < shape.len()).ok_or(CopyError::NoChannelName { name })?
        }
    };
    let (extent, channels) = (shape[axis], scale.len());
    if channels != bias.len() || (channels != extent && channels != 1) {
        return Err(CopyError::ChannelCount { extent, scale: channels, bias: bias.len() });
    }
    (channels <= MAX_CHANNELS).ok_or(CopyError::TooManyChannels { channels, limit: MAX_CHANNELS })?;
    let mut index = BoundsPredicate { limit: channels as isize, ..BoundsPredicate::ALWAYS_FALSE };
    index.steps[axis] = isize::from(channels > 1);
    Ok(index)
}
