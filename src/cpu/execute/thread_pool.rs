//! Shares a large copy between its calling thread and the current rayon pool.
//!
//! The caller claims tasks from a shared counter, and the pool's threads claim some too if they arrive in time. The
//! caller waits only for tasks that are claimed, and runs no other job meanwhile. So a copy completes even if the pool
//! is busy or its threads do not exist, and it never re-enters the caller's code.

use std::any::Any;
use std::error::Error;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

/// More tasks than threads, so that a slow or late thread does not delay the others.
const TASKS_PER_THREAD: usize = 4;
/// The number of threads that a copy's tasks are sized for before the global pool is known to work.
const ASSUMED_THREAD_COUNT: usize = 16;

/// The processes that last probed the global pool, and last saw it run a job. A forked child differs from both.
static PROBED_PROCESS: AtomicU32 = AtomicU32::new(0);
static VERIFIED_PROCESS: AtomicU32 = AtomicU32::new(0);
/// Rayon reports a failed start once, and panics on every later use, in a forked child too.
static HAS_POOL_FAILED: AtomicBool = AtomicBool::new(false);

pub(super) fn try_share(max_threads: usize, item_count: usize, work: &(dyn Fn(Range<usize>) + Sync)) -> bool {
    let process = if cfg!(unix) { std::process::id() } else { 1 };
    let is_verified = VERIFIED_PROCESS.load(Relaxed) == process || rayon::current_thread_index().is_some();
    let thread_count = max_threads.min(if is_verified { rayon::current_num_threads() } else { ASSUMED_THREAD_COUNT });
    let may_probe = || !HAS_POOL_FAILED.load(Relaxed) && PROBED_PROCESS.swap(process, Relaxed) != process;
    if thread_count == 1 || !is_verified && !may_probe() {
        return false;
    }

    // SAFETY: only the lifetime changes. `Job::run_tasks` dereferences the pointer only during a claimed task, and
    // this function returns or unwinds only after every task has been claimed and has finished.
    let work = unsafe { std::mem::transmute::<&(dyn Fn(Range<usize>) + Sync), Work>(work) };
    let task_count = item_count.min(thread_count * TASKS_PER_THREAD);
    let job = Arc::new(Job { work, item_count, task_count, state: Mutex::default(), has_finished: Condvar::new() });
    if is_verified {
        job.clone().spawn_helpers(thread_count - 1);
    } else {
        // Using the global pool panics if it cannot spawn its threads, and in a forked child it can block on a lock
        // that one of them held. So a temporary thread submits its first job in each process.
        let job = job.clone();
        let probe = move || match rayon::ThreadPoolBuilder::new().build_global() {
            // An error without a source means that the pool has been started already.
            Err(error) if error.source().is_some() => HAS_POOL_FAILED.store(true, Relaxed),
            _ => {
                rayon::spawn(move || VERIFIED_PROCESS.store(process, Relaxed));
                job.spawn_helpers(max_threads.min(rayon::current_num_threads()) - 1);
            }
        };
        if std::thread::Builder::new().spawn(probe).is_err() {
            return false;
        }
    }
    let state = job.has_finished.wait_while(job.run_tasks(), |state| state.running_count > 0);
    if let Some(payload) = state.unwrap_or_else(PoisonError::into_inner).panic.take() {
        resume_unwind(payload)
    }
    true
}

type Work = *const (dyn Fn(Range<usize>) + Sync);

struct Job {
    work: Work,
    item_count: usize,
    task_count: usize,
    state: Mutex<State>,
    has_finished: Condvar,
}

#[derive(Default)]
struct State {
    next_task: usize,
    running_count: usize,
    panic: Option<Box<dyn Any + Send>>,
}

// SAFETY: `work` points to a `Sync` closure, which is only called by reference. The other fields are `Send + Sync`.
unsafe impl Send for Job {}
// SAFETY: `work` points to a `Sync` closure, which is only called by reference. The other fields are `Send + Sync`.
unsafe impl Sync for Job {}

impl Job {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Queues one helper, which queues the others if it arrives in time. A busy pool thus holds one job per copy.
    fn spawn_helpers(self: Arc<Self>, count: usize) {
        let Some(other_count) = count.checked_sub(1) else { return };
        rayon::spawn(move || {
            if self.lock().next_task < self.task_count {
                self.clone().spawn_helpers(other_count / 2);
                self.clone().spawn_helpers(other_count.div_ceil(2));
                drop(self.run_tasks());
                self.has_finished.notify_one();
            }
        });
    }

    /// Runs tasks until all are claimed, and returns the locked state.
    fn run_tasks(&self) -> MutexGuard<'_, State> {
        let get_start =
            |task: usize| task * (self.item_count / self.task_count) + task.min(self.item_count % self.task_count);
        let mut state = self.lock();
        while let task = state.next_task
            && task < self.task_count
        {
            (state.next_task, state.running_count) = (task + 1, state.running_count + 1);
            drop(state);
            // SAFETY: `running_count` includes this task, so `try_share` has not returned and `work` is borrowed.
            let result =
                catch_unwind(AssertUnwindSafe(|| unsafe { (*self.work)(get_start(task)..get_start(task + 1)) }));
            state = self.lock();
            state.running_count -= 1;
            state.panic = state.panic.take().or(result.err());
        }
        state
    }
}
