//! Element types, and the operations that a copy applies to each element.

mod conversion;
mod dtype;
mod op;

#[cfg(feature = "std")]
pub use conversion::Normalize;
pub(crate) use conversion::ZeroFill;
pub use conversion::{Cast, Conversion, Fill, Filled};
pub(crate) use dtype::{DType, Numeric, with_conversion_pairs, with_element_types};
pub(crate) use op::{AxisId, ElementArguments, ElementOp, OwnedArguments};

#[cfg(all(doctest, feature = "std"))]
#[doc = include_str!("../../docs/pad-and-convert.md")]
struct Manual;
