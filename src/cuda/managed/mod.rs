//! Advice, prefetches and queries for managed memory.

pub(crate) mod driver;
pub(crate) mod query;
