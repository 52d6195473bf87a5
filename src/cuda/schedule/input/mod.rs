//! The scheduler's input: a copy in units of words, and the properties of a GPU.

mod epilogue;
mod gpu;
mod nest;

pub(crate) use epilogue::{Epilogue, LoopPredicate, TableLayout, is_uniform};
pub(crate) use gpu::{DEFAULT_BLOCK_BYTES, Gpu, LARGE_BYTES, MAX_RESIDENT_BLOCKS};
pub(crate) use nest::{Alignments, VectorizedNest};
