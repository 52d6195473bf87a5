//! Lists the devices present, and opens one.

#[cfg(feature = "cuda")]
use std::sync::Arc;

#[cfg(feature = "cuda")]
use cudarc::driver::CudaContext;

use crate::error::{OpenDeviceError, OpenFailure};
use crate::{DeviceId, DeviceType, Error};

/// A device that copies can run on.
///
/// ```
/// use seqpack::{Device, DeviceId};
///
/// assert_eq!(Device::list()[0], DeviceId::CPU);
/// assert_eq!(Device::open("cpu".parse()?)?.id(), DeviceId::CPU);
/// let error = Device::open("metal".parse()?).unwrap_err();
/// assert!(error.to_string().starts_with("cannot open metal:0"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Device {
    /// The host.
    Cpu,
    /// A GPU's primary context, whose streams allocate buffers.
    #[cfg(feature = "cuda")]
    Cuda(Arc<CudaContext>),
}

impl Device {
    /// The devices present, in order: `cpu:0`, and each GPU that CUDA's driver sees, if there is a driver.
    pub fn list() -> Vec<DeviceId> {
        #[cfg(feature = "cuda")]
        let gpus = crate::cuda::device_count().unwrap_or(0);
        #[cfg(not(feature = "cuda"))]
        let gpus = 0;
        [DeviceId::CPU].into_iter().chain((0..gpus).map(DeviceId::cuda)).collect()
    }

    /// Opens a device.
    ///
    /// # Errors
    /// If it is absent, of a type that copies do not run on, or lacks a library. The message says which, and lists the
    /// devices present.
    pub fn open(id: DeviceId) -> Result<Self, Error> {
        let opened = match id.device_type() {
            DeviceType::Cpu if id == DeviceId::CPU => Ok(Self::Cpu),
            DeviceType::Cpu => Err(OpenFailure::HostIndex),
            #[cfg(feature = "cuda")]
            DeviceType::Cuda => crate::cuda::open(id.index()).map(Self::Cuda).map_err(OpenFailure::Cuda),
            #[cfg(not(feature = "cuda"))]
            DeviceType::Cuda => Err(OpenFailure::CudaFeature),
            DeviceType::Metal | DeviceType::Rocm => Err(OpenFailure::NoBackEnd),
        };
        opened.map_err(|cause| Error::OpenDevice(Box::new(OpenDeviceError { id, cause, present: Self::list() })))
    }

    /// The id that opens this device.
    pub fn id(&self) -> DeviceId {
        match self {
            Self::Cpu => DeviceId::CPU,
            #[cfg(feature = "cuda")]
            Self::Cuda(context) => DeviceId::cuda(context.ordinal() as u32),
        }
    }
}
