//! Tests of the calls that seqpack makes to CUDA, against the mock driver and NVRTC of `mock.cpp`. They need no GPU.

#![cfg(all(feature = "cuda", target_os = "linux"))]

mod eviction;
mod failures;
mod installation;
mod managed;
mod mock;
mod parameters;
mod streams;
