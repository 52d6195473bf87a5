//! The one error that every call that moves data returns.

use super::{CopyError, LayoutError};
use crate::DeviceId;

/// Anything that can go wrong in a call that moves data.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A layout is invalid.
    #[error(transparent)]
    Layout(#[from] LayoutError),
    /// The layouts and buffers do not make a valid copy.
    #[error(transparent)]
    Copy(#[from] CopyError),
    /// Two buffers, or a buffer and a stream, are on different devices.
    #[error("a copy's buffers and stream must be on one device, but these are on {0} and {1}")]
    DifferentDevices(DeviceId, DeviceId),
    /// A device cannot be opened.
    #[cfg(feature = "std")]
    #[error(transparent)]
    OpenDevice(Box<super::OpenDeviceError>),
    /// CUDA is missing, or returned an error.
    #[cfg(feature = "cuda")]
    #[error(transparent)]
    Cuda(super::CudaError),
    /// Memory could not be queried, advised or prefetched.
    #[cfg(feature = "cuda")]
    #[error(transparent)]
    Managed(super::ManagedError),
    /// A message or a halo exchange failed.
    #[cfg(feature = "mpi")]
    #[error(transparent)]
    Mpi(super::MpiError),
}
