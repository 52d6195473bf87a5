//! The limits of a layout, which both its code and its errors state.

/// The most axes that a layout can have.
pub const MAX_RANK: usize = 32;

/// The most axes of one layout that can be padded.
pub const MAX_PADS: usize = 8;

/// The most iterations of one overlap search. It is quick at run time, and within the limit of const evaluation.
pub const MAX_SEARCH_ITERATIONS: u32 = 1 << 16;
