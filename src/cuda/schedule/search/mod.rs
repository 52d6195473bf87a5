//! Selects one of the three kernel variants by rule, and a tile by its estimated cost. Nothing is timed at run time.
//!
//! Every candidate must give the right result, so the cost model affects only speed.

mod builder;
pub(crate) mod candidates;
mod choice;
mod cost;
mod direct;
pub(crate) mod geometry;
pub(crate) mod model;
pub(crate) mod prefetch;
pub(crate) mod space;
mod staging;
pub(crate) mod stores;
mod tile;
mod traffic;

pub(crate) use choice::schedule_kernel;
