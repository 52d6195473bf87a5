//! Everything that can go wrong.

mod any;
mod copy;
#[cfg(feature = "cuda")]
mod cuda;
mod device;
mod layout;
#[cfg(feature = "cuda")]
mod managed;
pub(crate) mod message;
#[cfg(feature = "mpi")]
mod mpi;
#[cfg(feature = "std")]
mod open;
pub(crate) mod sequence;

pub use any::Error;
pub use copy::{CopyError, Side};
#[cfg(feature = "cuda")]
pub use cuda::{CudaError, CudaVersion};
pub use device::ParseDeviceError;
pub use layout::{Label, LayoutError};
#[cfg(feature = "cuda")]
pub use managed::ManagedError;
#[cfg(feature = "mpi")]
pub use mpi::MpiError;
#[cfg(feature = "std")]
pub use open::OpenDeviceError;
#[cfg(feature = "std")]
pub(crate) use open::OpenFailure;
pub use sequence::SequenceError;
