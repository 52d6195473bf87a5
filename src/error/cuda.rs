//! The errors of the CUDA back end.

use core::fmt;

use cudarc::driver::DriverError;

use super::Error;

/// A version of CUDA, such as 12.4.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CudaVersion {
    /// 12 in 12.4.
    pub major: i32,
    /// 4 in 12.4.
    pub minor: i32,
}

impl CudaVersion {
    /// Decodes CUDA's own format: 12040 for 12.4.
    pub(crate) const fn from_code(code: i32) -> Self {
        Self { major: code / 1000, minor: code / 10 % 100 }
    }
}

impl fmt::Display for CudaVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.major, self.minor)
    }
}

/// Why a CUDA device could not be opened, or could not run a copy.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CudaError {
    /// The driver's library is not installed.
    #[error(
        "the CUDA driver (libcuda) was not found: install NVIDIA's driver, or in a container pass the GPU in with \
         `--gpus all`"
    )]
    NoDriver,
    /// The driver supports only this version of CUDA, which is older than 12.0.
    #[error("the driver supports CUDA {0}, but 12.0 or later is required: install NVIDIA's driver 525 or later")]
    OldDriver(CudaVersion),
    /// The driver reports only `count` devices.
    #[error("there is no cuda:{index}: the driver sees {count} devices; check `nvidia-smi` and CUDA_VISIBLE_DEVICES")]
    NoDevice {
        /// The requested device.
        index: u32,
        /// The number of devices.
        count: u32,
    },
    /// NVRTC, which compiles the kernels, is not installed.
    #[error(
        "NVRTC (libnvrtc), which compiles the kernels, was not found: run `pip install \"{requirement}\"`, and add \
         its lib directory to LD_LIBRARY_PATH"
    )]
    NoNvrtc {
        /// The pip requirement for an NVRTC that suits the driver and the device.
        requirement: Box<str>,
    },
    /// NVRTC is older than 12.0, is too new for the driver, or no longer supports the device.
    #[error(
        "NVRTC {nvrtc} cannot compile kernels for an sm_{architecture} device with a driver for CUDA {driver}: run \
         `pip install \"{requirement}\"`, and replace this NVRTC's directory in LD_LIBRARY_PATH with its lib directory"
    )]
    IncompatibleNvrtc {
        /// The version of the NVRTC that was loaded.
        nvrtc: CudaVersion,
        /// The newest version that the driver supports.
        driver: CudaVersion,
        /// The device's compute capability: 90 for sm_90.
        architecture: i32,
        /// The pip requirement for an NVRTC that suits the driver and the device.
        requirement: Box<str>,
    },
    /// NVRTC could not compile a kernel; this is its log.
    #[error("NVRTC could not compile a kernel: {0}")]
    Compile(String),
    /// The buffers or the stream are on one device, but in different contexts.
    #[error("a copy's buffers and stream must belong to one CUDA context")]
    DifferentContexts,
    /// A stream is being captured into a graph.
    #[error("the stream is being captured, and a graph would not keep the buffers alive: use `Queue::capturing`")]
    Capturing,
    /// A conversion's buffer, such as a message of bytes, is not aligned to the elements that it holds.
    #[error("{operand} address {address:#x} is not aligned to the {alignment}-byte size of {dtype}")]
    Misaligned {
        /// `"src"` or `"dst"`.
        operand: &'static str,
        /// The operand's lowest address.
        address: u64,
        /// The size of an element in bytes.
        alignment: u8,
        /// The name of the element type.
        dtype: &'static str,
    },
    /// A copy needs more blocks than a grid can hold.
    #[error("the copy needs more than the limit of {} blocks", i32::MAX)]
    GridTooLarge,
    /// The driver returned an error.
    #[error("the CUDA driver returned {0}")]
    Driver(DriverError),
}

impl From<CudaError> for Error {
    fn from(error: CudaError) -> Self {
        Self::Cuda(error)
    }
}

impl From<DriverError> for Error {
    fn from(error: DriverError) -> Self {
        Self::Cuda(CudaError::Driver(error))
    }
}
