//! The public calls. Each builds a `CopySpec`, and runs it through `execute`.

#[cfg(feature = "std")]
mod batch;
mod execute;
mod functions;
mod operands;
mod plan;
mod retargeted;
mod stored_plan;

#[cfg(feature = "std")]
pub use batch::{Batch, CopyBatch, HaloRegion, Neighbors, halo_regions};
pub(crate) use execute::Operand;
pub(crate) use functions::copy_once;
pub use functions::{copy, copy_with, copy_within, pack, pack_with, unpack, unpack_with};
pub(crate) use operands::read_descriptor;
pub use plan::Plan;
pub use retargeted::Retargeted;
pub(crate) use stored_plan::StaticPlan;
