//! Sequences, through their public interface.

mod laws;
mod lengths;
mod macros;
mod operations;
mod refusals;
mod unrolling;
