//! Copies on CUDA devices, through [`cudarc`].
//!
//! [`pack`](crate::pack) and the other copies take cudarc's buffers as they are, and return once the work is queued.

mod codegen;
pub(crate) mod managed;
mod runtime;
mod schedule;
#[cfg(test)]
mod tests;

pub use codegen::nvrtc::kernels_compiled;
pub use cudarc;
pub(crate) use runtime::batch::{BatchLaunchCache, launch_batch};
pub use runtime::buffer::RawBuffer;
pub(crate) use runtime::buffer::{DeviceBuffer, DeviceBufferMut, GuardedAddress};
pub(crate) use runtime::copy::{CopyLaunchCache, explain_kernel, launch_copy};
pub(crate) use runtime::device::{device_count, open};
pub use runtime::queue::Queue;
