//! The innermost loops, each written once for every instruction set.
//!
//! In the safety contracts here, some bytes are **copyable** if they are valid for reads in the source and for writes
//! in the destination, no source byte is a destination byte, and no other thread accesses the destination bytes or
//! writes the source bytes. Kernels may store the same value to a byte more than once.

pub(super) mod channels;
pub(super) mod chunks;
pub(super) mod convert;
pub(super) mod nontemporal_runs;
pub(super) mod nontemporal_writer;
pub(super) mod offsets;
pub(super) mod padded_rows;
pub(super) mod prefetch;
pub(super) mod scalar;
pub(super) mod shuffle;
pub(super) mod transpose;
pub(super) mod vector_transpose;
