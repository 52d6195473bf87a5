//! Selects the kernel for a copy, and computes every value that it needs. Nothing here calls CUDA.
//!
//! `search` turns the types of `input` into those of `output`, and neither of them imports it.

#![forbid(unsafe_code)]

pub(super) mod index_map;
pub(super) mod input;
pub(super) mod output;
pub(super) mod search;
pub(super) mod value;
