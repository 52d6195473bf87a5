#![doc = include_str!("../../docs/mpi.md")]

mod buffer_pool;
mod channel;
mod datatype;
mod environment;
mod error_handler;
mod halo;
mod halo_plan;
mod operation;
#[cfg(feature = "cuda")]
mod pinned;
mod queue;
mod receive;
mod request;
mod send;
mod staging;

pub use ::mpi as rsmpi;
pub use channel::{Channel, Scope};
pub use datatype::{DerivedDatatype, datatype};
pub use halo::HaloExchange;
pub use halo_plan::HaloField;
pub use request::Request;
