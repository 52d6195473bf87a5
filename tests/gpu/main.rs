//! Tests that need a CUDA device. Run them with `cargo test --test gpu -- --ignored`.

#![cfg(feature = "cuda")]

mod batches;
mod conversions;
mod copies;
mod eviction;
mod managed;
mod own_kernels;
mod parameters;
mod streams;
mod views;

use std::sync::Arc;

use cudarc::driver::CudaContext;
use seqpack::{Device, DeviceId};

fn context() -> Arc<CudaContext> {
    let Device::Cuda(context) = Device::open(DeviceId::cuda(0)).unwrap() else { unreachable!() };
    context
}
