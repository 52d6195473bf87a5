//! Lowers a `KernelPlan` to a `KernelSpec` and its `KernelArguments`, and provides the machine code for a spec.

pub(super) mod batch;
pub(super) mod lower;
pub(super) mod nvrtc;
pub(super) mod source;
pub(super) mod spec;
