//! The state and the properties of the MPI library.

use std::ffi::c_int;
use std::sync::LazyLock;

use ::mpi::environment::{library_version, threading_support};
use ::mpi::topology::{Communicator, SimpleCommunicator};
use ::mpi::{Tag, Threading, ffi};

use crate::error::MpiError;

/// Whether the library is Open MPI or a vendor's build of it, such as Spectrum MPI.
pub static IS_OPEN_MPI: LazyLock<bool> =
    LazyLock::new(|| library_version().is_ok_and(|text| text.contains("Open MPI")));

/// Whether the library is MPICH with its `ch3` device, which hangs when it truncates into a strided datatype.
pub static IS_MPICH_CH3: LazyLock<bool> = LazyLock::new(|| library_version().is_ok_and(|text| text.contains("ch3:")));

/// Aborts the job unless `code` is success, as MPI's default error handler does. After an error, it is unknown whether
/// MPI still uses a buffer.
pub fn abort_on_error(code: c_int) {
    if code != ffi::MPI_SUCCESS as c_int {
        let (mut text, mut len) = ([0u8; ffi::MPI_MAX_ERROR_STRING as usize], 0);
        // SAFETY: `text` has the length that `MPI_Error_string` requires, and `len` is a live integer.
        unsafe { ffi::MPI_Error_string(code, text.as_mut_ptr().cast(), &mut len) };
        eprintln!("an MPI call failed with error code {code}: {}", String::from_utf8_lossy(&text[..len as usize]));
        SimpleCommunicator::world().abort(code);
    }
}

pub fn require_running() -> Result<(), MpiError> {
    (::mpi::is_initialized() && !::mpi::is_finalized()).ok_or(MpiError::NotRunning)
}

/// Checks that this thread may call MPI. Channels and exchanges are not `Send`, so that stays true for them.
///
/// At level `Single`, this also disables worker threads, since the process may then have only one thread.
pub fn require_mpi_thread() -> Result<(), MpiError> {
    require_running()?;
    let (level, mut is_main) = (threading_support(), 0);
    if level == Threading::Single {
        crate::cpu::disable_worker_threads();
    }
    // SAFETY: MPI is running, any thread may make this call, and `is_main` is a live integer.
    abort_on_error(unsafe { ffi::MPI_Is_thread_main(&mut is_main) });
    // At `Serialized`, nothing would keep two threads' channels from calling MPI at once.
    (is_main != 0 || level == Threading::Multiple).ok_or(MpiError::WrongThread)
}

/// The largest tag. MPI must be running.
pub fn get_max_tag() -> Tag {
    let (mut max_tag, mut found) = (std::ptr::null::<Tag>(), 0);
    // SAFETY: both outputs are live, and the value of `MPI_TAG_UB` points to an integer that lives as long as MPI.
    unsafe {
        let key = ffi::MPI_TAG_UB as c_int;
        abort_on_error(ffi::MPI_Comm_get_attr(ffi::RSMPI_COMM_WORLD, key, (&raw mut max_tag).cast(), &mut found));
        // 32767 is the minimum that the standard requires.
        if found != 0 { *max_tag } else { 32767 }
    }
}
