//! Properties of a view that are computed from its extents and strides alone.

pub(super) mod bounds;
pub(super) mod overlap;
