//! Loads kernels, caches their launches, and queues those in order with other work on the same buffers.

pub(super) mod batch;
pub(super) mod buffer;
mod cache;
pub(super) mod copy;
pub(super) mod device;
pub(super) mod launch;
mod module;
pub(super) mod queue;
mod upload;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No critical section in this module leaves its data inconsistent if it panics.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
