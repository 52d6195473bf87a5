//! The static part of a layout.

use core::fmt;

use super::builder::{Axis, DYNAMIC, LayoutBuilder};
use super::scanner::find_name;
use super::{Descriptor, MAX_RANK, PaddedDescriptor};
use crate::seq::algorithms::const_for;

/// How many times the steps of one layout can refer to an axis.
pub(super) const MAX_TRACE: usize = 256;

/// The static part of a layout: its axes' names, and those of its numbers that are compile-time constants.
///
/// ```
/// use seqpack::Layout;
///
/// #[derive(Layout)]
/// #[layout(shape(n = self.0, c = 3))]
/// struct Pixels(usize);
///
/// assert_eq!(Pixels::OUTLINE.axis("c"), Some(1));
/// assert_eq!((Pixels::OUTLINE.extent(0), Pixels::OUTLINE.extent(1)), (None, Some(3)));
/// ```
#[derive(Clone, Copy)]
pub struct Outline {
    /// `None` if even the rank is dynamic.
    pub(super) builder: Option<LayoutBuilder>,
    /// The axis number that each name in the steps resolved to, so that run-time code does no lookup.
    pub(super) trace: [u8; MAX_TRACE],
    pub(super) descriptor: Option<Descriptor>,
    pub(super) padded: Option<PaddedDescriptor>,
}

impl Outline {
    pub(super) const DYNAMIC: Self = Self { builder: None, trace: [0; MAX_TRACE], descriptor: None, padded: None };

    /// The descriptor, if the layout is static and has no padding.
    #[inline]
    pub(crate) const fn descriptor(&self) -> Option<&Descriptor> {
        self.descriptor.as_ref()
    }

    /// The descriptor, if the layout is static and has padding.
    #[inline]
    pub(crate) const fn padded_descriptor(&self) -> Option<&PaddedDescriptor> {
        self.padded.as_ref()
    }

    /// The number of axes, if it is static.
    #[inline]
    pub const fn rank(&self) -> Option<usize> {
        match &self.builder {
            Some(builder) => Some(builder.rank),
            None => None,
        }
    }

    /// The extent of `axis`, if there is such an axis and its extent is static.
    #[inline]
    pub const fn extent(&self, axis: usize) -> Option<usize> {
        match &self.builder {
            Some(builder) if axis < builder.rank && builder.extents[axis] != DYNAMIC => {
                Some(builder.extents[axis] as usize)
            }
            _ => None,
        }
    }

    /// The number of the axis that has this name.
    #[inline]
    pub const fn axis(&self, name: &str) -> Option<usize> {
        match &self.builder {
            Some(LayoutBuilder { names: Some(names), rank, .. }) => find_name(name, names, *rank),
            _ => None,
        }
    }

    /// The name of `axis`, if it has one.
    #[inline]
    pub const fn name(&self, axis: usize) -> Option<&'static str> {
        match &self.builder {
            Some(LayoutBuilder { names: Some(names), rank, .. }) if axis < *rank && !names[axis].is_empty() => {
                Some(names[axis])
            }
            _ => None,
        }
    }

    /// Bit `i` is set if the extent of axis `i` is static.
    #[doc(hidden)]
    #[inline]
    pub const fn known_extents(&self) -> u32 {
        match &self.builder {
            Some(builder) => compute_static_mask(&builder.extents, builder.rank),
            None => 0,
        }
    }

    /// Bit `i` is set if the stride of axis `i` is static, and so is its step in every bounds predicate.
    #[doc(hidden)]
    #[inline]
    pub const fn known_strides(&self) -> u32 {
        let Some(builder) = &self.builder else { return 0 };
        let mut mask = compute_static_mask(&builder.address.steps, builder.rank);
        if let Some(padding) = &builder.padding {
            const_for!(0..padding.count, |pad| mask &=
                compute_static_mask(&padding.positions[pad].steps, builder.rank));
        }
        mask
    }

    /// The `nth` axis that the layout's steps refer to.
    #[doc(hidden)]
    #[inline(always)]
    pub const fn traced(&self, nth: usize, name: &'static str) -> Axis {
        Axis { number: self.trace[nth] as usize, name }
    }
}

#[inline]
const fn compute_static_mask(numbers: &[i64; MAX_RANK], rank: usize) -> u32 {
    let mut mask = 0;
    const_for!(0..rank, |axis| mask |= ((numbers[axis] != DYNAMIC) as u32) << axis);
    mask
}

impl fmt::Debug for Outline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let axes = (0..self.rank().unwrap_or(0)).map(|axis| (self.name(axis), self.extent(axis)));
        f.write_str("Outline ")?;
        f.debug_list().entries(axes).finish()
    }
}
