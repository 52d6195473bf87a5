//! The regions on one side of a batch: their addresses, and what they require of the buffers.

use super::arena::{SliceArena, SliceId};
use super::requirements::BufferRequirements;
use crate::buffer::ElementType;
use crate::layout::{DescriptorRef, MAX_RANK};
use crate::plan::InlineVec;

#[derive(Default)]
pub(super) struct Regions {
    pub list: Vec<Region>,
    pub axes: SliceArena<RegionAxis>,
    pub requirements: BufferRequirements,
}

/// A set of addresses that contains every in-bounds element of a region.
pub(super) struct Region {
    pub buffer: usize,
    /// The lowest address.
    pub start: usize,
    /// By ascending stride, and only those with several addresses.
    pub axes: SliceId,
    pub is_empty: bool,
    /// Whether the set contains nothing else.
    pub is_exact: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct RegionAxis {
    pub extent: usize,
    /// Positive.
    pub stride: usize,
}

impl Regions {
    pub fn len(&self) -> usize {
        self.list.len()
    }

    /// `element` must have passed [`BufferRequirements::check_element_type`].
    pub fn push(&mut self, buffer: usize, element: ElementType, view: DescriptorRef<'_>) {
        let (bounds, mut axes) = (view.bounding_view(), InlineVec::<_, MAX_RANK>::new(RegionAxis::default()));
        let all = bounds.extents().iter().zip(bounds.strides());
        for (&extent, stride) in all.filter(|&(&extent, &stride)| extent > 1 && stride != 0) {
            *axes.grow() = RegionAxis { extent, stride: stride.unsigned_abs() };
        }
        axes.as_mut_slice().sort_unstable_by_key(|axis| axis.stride);
        let (axes, is_empty, is_exact) = (self.axes.insert(&axes), bounds.size() == 0, view.is_bounding_view_exact());
        self.requirements.add(buffer, element, bounds.required_len(), self.list.len());
        self.list.push(Region { buffer, start: bounds.lowest_address(), axes, is_empty, is_exact });
    }
}
