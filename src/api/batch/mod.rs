//! Many regions in one call: one kernel launch on a GPU.

mod arena;
mod copies;
mod disjoint;
mod halo;
mod message;
mod plan;
mod regions;
mod requirements;

pub use copies::CopyBatch;
pub use halo::{HaloRegion, Neighbors, halo_regions};
pub use message::Batch;
pub(super) use plan::BatchPlan;
pub(super) use requirements::BufferRequirements;
