//! Descriptors of strided views, and the traits of types that stand for one.

mod affine;
mod analysis;
mod builder;
mod descriptors;
mod format;
mod outline;
mod scanner;
mod shape;
mod statics;
mod traits;

pub use crate::limits::{MAX_PADS, MAX_RANK};
pub(crate) use affine::{BoundsPredicate, Interval, evaluate};
pub use descriptors::{AnyDescriptor, Descriptor, PaddedDescriptor};
pub(crate) use descriptors::{DescriptorRef, SealedDescriptor};
pub use outline::Outline;
pub(crate) use shape::packed_strides;
pub use statics::{StaticLayout, StaticPaddedLayout};
pub use traits::Layout;

/// What the derive's expansion uses.
#[doc(hidden)]
pub mod __private {
    pub use super::builder::{ConstLayoutBuilder, DYNAMIC, LayoutBuilder, Position, Stop, narrow};
    pub use super::descriptors::{DescriptorTag, SelectDescriptor, is_padded};
    pub use super::statics::Static;
}

#[cfg(doctest)]
#[doc = include_str!("../../docs/layouts.md")]
struct Manual;
