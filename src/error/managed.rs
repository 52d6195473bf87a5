//! The errors of calls on managed memory.

use super::{CudaVersion, Error};
use crate::DeviceId;

/// Why a range of memory could not be queried, advised or prefetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ManagedError {
    /// Some of the range is not managed memory.
    #[error("the range is not managed memory: allocate it with `alloc_unified`")]
    NotManaged,
    /// A range of no bytes has no pages to query.
    #[error("an empty range of managed memory has no attributes")]
    EmptyRange,
    /// The device is neither the host nor a CUDA device that is present.
    #[error("managed memory can reside on cpu:0 or a CUDA device that is present, but not on {0}")]
    NoSuchLocation(DeviceId),
    /// The GPU cannot share managed memory with the host page by page.
    #[error("the GPU lacks concurrent managed access, as under Windows, so pages cannot be advised or prefetched")]
    NoConcurrentAccess,
    /// The driver is too old. Versions are written as CUDA does: 12020 for 12.2.
    #[error(
        "this call on managed memory needs a driver for CUDA {}, but this one is for {}",
        CudaVersion::from_code(*needed),
        CudaVersion::from_code(*found)
    )]
    OldDriver {
        /// The first version that can do this.
        needed: i32,
        /// The driver's version.
        found: i32,
    },
}

impl From<ManagedError> for Error {
    fn from(error: ManagedError) -> Self {
        Self::Managed(error)
    }
}
