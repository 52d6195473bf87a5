//! Makes one MPI call return its error, while the application's calls on the communicator keep their error behaviour.
//!
//! Below threading level `Multiple`, the handler is `MPI_ERRORS_RETURN` for the duration of the call. At `Multiple`
//! that would affect other threads, so it is a wrapper that tells their errors from this thread's.

use std::cell::Cell;
use std::ffi::c_int;
use std::sync::{LazyLock, Mutex};

use ::mpi::environment::threading_support;
use ::mpi::{Threading, ffi};

use super::environment::abort_on_error;

struct SharedHandle<T>(T);

// SAFETY: the handles are opaque, are never freed, and are used only at level `Multiple`, where any thread may.
unsafe impl<T> Send for SharedHandle<T> {}
// SAFETY: the handles are never modified, and MPI synchronises their use at level `Multiple`.
unsafe impl<T> Sync for SharedHandle<T> {}

/// Replaces `MPI_ERRORS_ARE_FATAL` permanently, since restoring it could undo another thread's `set_errhandler`.
static FATAL_WRAPPER: LazyLock<SharedHandle<ffi::MPI_Errhandler>> = LazyLock::new(create_wrapper::<true>);
/// Replaces a custom handler during a call.
static CUSTOM_WRAPPER: LazyLock<SharedHandle<ffi::MPI_Errhandler>> = LazyLock::new(create_wrapper::<false>);

/// Holds the custom handler that was replaced last. MPI calls a handler only through a communicator, and MPICH keeps
/// the one with the error locked while the wrapper runs.
// SAFETY: `catch_error` initialises this while MPI is running, and `proxy` is live.
static PROXY: LazyLock<SharedHandle<ffi::MPI_Comm>> = LazyLock::new(|| unsafe {
    let mut proxy = ffi::RSMPI_COMM_NULL;
    abort_on_error(ffi::MPI_Comm_dup(ffi::RSMPI_COMM_SELF, &mut proxy));
    SharedHandle(proxy)
});

fn create_wrapper<const IS_FATAL: bool>() -> SharedHandle<ffi::MPI_Errhandler> {
    // SAFETY: this runs within `catch_error`, so MPI is running. `handle_error` has the signature of an error handler.
    unsafe {
        let mut wrapper = ffi::RSMPI_ERRORS_RETURN;
        abort_on_error(ffi::MPI_Comm_create_errhandler(Some(handle_error::<IS_FATAL>), &mut wrapper));
        SharedHandle(wrapper)
    }
}

thread_local! {
    /// `Some` during [`catch_error`]. MPICH 5 returns success after a custom handler, so the wrapper stores the code.
    static CAUGHT_CODE: Cell<Option<c_int>> = const { Cell::new(None) };
}

unsafe extern "C" fn handle_error<const IS_FATAL: bool>(_: *mut ffi::MPI_Comm, code: *mut c_int, _: ...) {
    // SAFETY: MPI passes a pointer to the error code.
    let code = unsafe { *code };
    match CAUGHT_CODE.get() {
        Some(_) => CAUGHT_CODE.set(Some(code)),
        None if IS_FATAL => abort_on_error(code),
        // SAFETY: MPI is running on this thread, and `PROXY` is never freed.
        None => _ = unsafe { ffi::MPI_Comm_call_errhandler(PROXY.0, code) },
    }
}

/// Runs `call`, one non-blocking MPI call that raises its errors on `communicator`, and returns its error code.
///
/// # Safety
/// MPI is running, this thread may call it, and `communicator` is not freed.
pub unsafe fn catch_error(communicator: ffi::MPI_Comm, call: impl FnOnce() -> c_int) -> c_int {
    // Keeps one thread from restoring a handler during another thread's call.
    static HANDLER_LOCK: Mutex<()> = Mutex::new(());
    let _guard = HANDLER_LOCK.lock();
    // SAFETY: `communicator` is valid on this thread. The wrappers and `PROXY` are never freed, and the reference from
    // `get_errhandler` keeps `current` valid until it is freed here, once.
    unsafe {
        let mut current = ffi::RSMPI_ERRORS_RETURN;
        abort_on_error(ffi::MPI_Comm_get_errhandler(communicator, &mut current));
        let (replacement, is_temporary) = if current == ffi::RSMPI_ERRORS_RETURN {
            (current, false)
        } else if threading_support() != Threading::Multiple {
            (ffi::RSMPI_ERRORS_RETURN, true)
        } else if current == ffi::RSMPI_ERRORS_ARE_FATAL {
            (FATAL_WRAPPER.0, false)
        } else if current == FATAL_WRAPPER.0 || current == CUSTOM_WRAPPER.0 {
            (current, false)
        } else {
            abort_on_error(ffi::MPI_Comm_set_errhandler(PROXY.0, current));
            (CUSTOM_WRAPPER.0, true)
        };
        if replacement != current {
            abort_on_error(ffi::MPI_Comm_set_errhandler(communicator, replacement));
        }
        CAUGHT_CODE.set(Some(ffi::MPI_SUCCESS as c_int));
        let code = call();
        let code = CAUGHT_CODE.take().filter(|&caught| caught != ffi::MPI_SUCCESS as c_int).unwrap_or(code);
        if is_temporary {
            abort_on_error(ffi::MPI_Comm_set_errhandler(communicator, current));
        }
        abort_on_error(ffi::MPI_Errhandler_free(&mut current));
        code
    }
}
