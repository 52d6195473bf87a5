//! Tests of the kernels and of their scheduler. `tests/gpu` and `tests/cuda_driver` use the public interface.

mod compilation;
mod emulated;
mod emulator;
mod fixtures;
mod sweep;
