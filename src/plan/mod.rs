//! Validates a [`CopySpec`] and reduces it to a device-independent [`CopyPlan`]. Nothing here accesses a buffer.

mod copy_plan;
mod inline_vec;
mod loop_nest;
mod predicates;
mod spec;
mod validate;

#[cfg(feature = "std")]
pub(crate) use copy_plan::{BatchEntry, BufferLocation};
pub(crate) use copy_plan::{CopyPlan, InlinePlan, PlanRef};
pub(crate) use inline_vec::InlineVec;
pub(crate) use loop_nest::{Axis, InlineNest, LoopNest};
pub(crate) use spec::{AddressMap, CopyOperands, CopySpec, StaticInfo, StaticMask};
pub(crate) use validate::CopyBounds;
