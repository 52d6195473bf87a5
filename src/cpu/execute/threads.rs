//! Decides whether a copy is shared among threads.

use core::ops::Range;
use core::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// The least memory traffic that amortises waking a thread.
const MIN_BYTES_PER_THREAD: usize = 2 << 20;

static ARE_WORKERS_DISABLED: AtomicBool = AtomicBool::new(false);

/// Makes every later copy in this process run on its calling thread only.
#[cfg(feature = "mpi")]
pub(crate) fn disable_worker_threads() {
    ARE_WORKERS_DISABLED.store(true, Relaxed);
}

/// Calls `work` on disjoint ranges that cover `0..item_count`, on several threads if `traffic_bytes` justifies that.
#[inline(always)]
pub(crate) fn share_among_threads(traffic_bytes: usize, item_count: usize, work: impl Fn(Range<usize>) + Sync) {
    if !try_share(traffic_bytes, item_count, &work) {
        work(0..item_count)
    }
}

/// The same, but returns false without calling `work` if there is only one thread to use.
#[inline(always)]
pub(super) fn try_share(traffic_bytes: usize, item_count: usize, work: &(dyn Fn(Range<usize>) + Sync)) -> bool {
    let max_threads = item_count.min(traffic_bytes / MIN_BYTES_PER_THREAD);
    let is_allowed = max_threads > 1 && !ARE_WORKERS_DISABLED.load(Relaxed);
    cfg_select! {
        feature = "parallel" => is_allowed && super::thread_pool::try_share(max_threads, item_count, work),
        _ => { _ = (is_allowed, work); false }
    }
}
