//! Owns this thread's operations until they are complete.
//!
//! A request is only a second reference, so dropping or forgetting one is sound. MPI makes progress without the queue,
//! which only frees memory.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::ffi::{c_int, c_void};
use std::mem::ManuallyDrop;
use std::ptr;
use std::rc::Rc;
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use ::mpi::ffi;
use ::mpi::topology::SimpleCommunicator;
use ::mpi::traits::{Communicator, Source};

use super::environment::{IS_OPEN_MPI, abort_on_error};
use super::operation::Operation;

/// How long `MPI_Finalize` waits for pending operations. It cannot wait indefinitely: a message may never be sent.
const FINALIZE_TIMEOUT: Duration = Duration::from_secs(10);

/// The number of incomplete operations on all threads, whether or not they are queued.
pub static PENDING_COUNT: AtomicUsize = AtomicUsize::new(0);

thread_local! {
    /// Leaked when the thread ends, since MPI may still use the memory.
    static QUEUE: ManuallyDrop<RefCell<VecDeque<Rc<Operation>>>> = ManuallyDrop::default();
}

pub fn enqueue(operation: impl Into<Rc<Operation>>) -> Rc<Operation> {
    let operation = operation.into();
    QUEUE.with(|queue| queue.borrow_mut().push_back(operation.clone()));
    operation
}

/// Tests the next two queued operations. A start calls this and adds one, so the queue is cleared in amortised O(1).
pub fn poll_queue() {
    for _ in 0..2 {
        let Some(operation) = QUEUE.with(|queue| queue.borrow_mut().pop_front()) else { return };
        if !matches!(operation.test(), Ok(Some(_))) {
            enqueue(operation);
        }
    }
}

/// Open MPI makes progress in `MPI_Finalize`. MPICH does not, so the sender of a large message would block for ever on
/// a dropped receive. `MPI_Finalize` starts by deleting the attributes of `MPI_COMM_SELF`, which runs this callback.
pub fn register_finalize_callback() {
    extern "C" fn wait_for_pending(_: ffi::MPI_Comm, _: c_int, _: *mut c_void, _: *mut c_void) -> c_int {
        let start = Instant::now();
        while PENDING_COUNT.load(Ordering::Relaxed) > 0 && start.elapsed() < FINALIZE_TIMEOUT {
            poll_queue();
            // This makes progress on the operations that are not in this thread's queue. The tag is arbitrary.
            SimpleCommunicator::world().any_process().immediate_probe_with_tag(32767);
        }
        ffi::MPI_SUCCESS as c_int
    }
    static REGISTERED: Once = Once::new();
    if !*IS_OPEN_MPI {
        // SAFETY: an operation has just started, so MPI is running. `key` is live. Outside Open MPI,
        // `MPI_COMM_NULL_COPY_FN` is the null pointer. The callback reads neither of its pointers.
        REGISTERED.call_once(|| unsafe {
            let mut key = 0;
            abort_on_error(ffi::MPI_Comm_create_keyval(None, Some(wait_for_pending), &mut key, ptr::null_mut()));
            abort_on_error(ffi::MPI_Comm_set_attr(ffi::RSMPI_COMM_SELF, key, ptr::null_mut()));
        });
    }
}
