//! Reasons that a device cannot be opened.

use crate::DeviceId;

/// Why [`Device::open`](crate::Device::open) failed, and which devices are present.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("cannot open {id}: {cause} (devices present: {})", present.iter().map(DeviceId::to_string).collect::<Vec<_>>().join(", "))]
pub struct OpenDeviceError {
    /// The device that was requested.
    pub id: DeviceId,
    /// The devices present.
    pub present: Vec<DeviceId>,
    pub(crate) cause: OpenFailure,
}

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum OpenFailure {
    #[error("the host is one device, whatever its number of cores")]
    HostIndex,
    #[error("seqpack runs on cpu and cuda devices only")]
    NoBackEnd,
    #[cfg(feature = "cuda")]
    #[error(transparent)]
    Cuda(super::Error),
    #[cfg(not(feature = "cuda"))]
    #[error("seqpack was built without its `cuda` feature")]
    CudaFeature,
}
