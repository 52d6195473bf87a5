//! Threading levels, and the application's error handlers at each.

use std::cell::RefCell;
use std::ffi::c_int;
use std::sync::atomic::{AtomicBool, Ordering};

use seqpack::mpi::Channel;
use seqpack::mpi::rsmpi::ffi;
use seqpack::mpi::rsmpi::topology::SimpleCommunicator;
use seqpack::mpi::rsmpi::traits::*;
use seqpack::{Descriptor, Error, View};

use crate::messages::{line, pair};
use seqpack_testkit::TestDevice;

thread_local! {
    /// The communicator of each call of `record_error` on this thread.
    static HANDLER_CALLS: RefCell<Vec<ffi::MPI_Comm>> = const { RefCell::new(Vec::new()) };
}

unsafe extern "C" fn record_error(communicator: *mut ffi::MPI_Comm, _: *mut c_int, _: ...) {
    // SAFETY: MPI passes a pointer to a communicator handle.
    HANDLER_CALLS.with_borrow_mut(|calls| calls.push(unsafe { *communicator }));
}

fn set_recording_handler(communicator: &SimpleCommunicator) {
    // SAFETY: the communicator is valid, `record_error` has a handler's signature, and the handle is freed once.
    unsafe {
        let mut handler = ffi::RSMPI_ERRORS_RETURN;
        ffi::MPI_Comm_create_errhandler(Some(record_error), &mut handler);
        ffi::MPI_Comm_set_errhandler(communicator.as_raw(), handler);
        ffi::MPI_Errhandler_free(&mut handler);
    }
}

/// Makes an erroneous call, as the application, and returns its error code.
fn send_to_invalid_rank(communicator: &SimpleCommunicator) -> c_int {
    // SAFETY: the communicator is valid, the message is empty, and MPI validates the rank.
    unsafe { ffi::MPI_Send([0u8].as_ptr().cast(), 0, ffi::RSMPI_UINT8_T, 99, 0, communicator.as_raw()) }
}

/// Asserts that an erroneous call runs `record_error` once, with its own communicator.
fn assert_handler_runs(communicator: &SimpleCommunicator) {
    send_to_invalid_rank(communicator);
    assert_eq!(HANDLER_CALLS.take(), [communicator.as_raw()]);
}

/// Both ranks of a pair receive a message that is too long.
fn truncate_message(channel: &Channel, device: &impl TestDevice) {
    let (partner, _) = pair(channel);
    let mut view = View::new(&line(4, 1), device.upload(vec![7u8; 4])).unwrap();
    let request = channel.start_receive(&mut view, partner, 0).unwrap();
    channel.communicator().process_at_rank(partner).send_with_tag(&vec![1u8; 100_000], 0);
    let error = request.wait().unwrap_err();
    let message = error.to_string();
    assert!(matches!(error, Error::Mpi(_)) && (message.contains("100000") || message.contains("more")), "{message}");
    assert_eq!(device.download(view.buffer()), [7; 4]);
}

pub fn application_keeps_its_error_handler(channel: &Channel, device: &impl TestDevice) {
    let communicator = channel.communicator();
    truncate_message(channel, device);
    set_recording_handler(communicator);
    truncate_message(channel, device);
    assert_handler_runs(communicator);
    assert_handler_runs(&communicator.duplicate());

    // SAFETY: the communicator is valid, and the handler is predefined.
    unsafe { ffi::MPI_Comm_set_errhandler(communicator.as_raw(), ffi::RSMPI_ERRORS_RETURN) };
    truncate_message(channel, device);
    assert_ne!(send_to_invalid_rank(communicator), ffi::MPI_SUCCESS as c_int);
    assert_eq!(HANDLER_CALLS.take(), []);
}

pub fn single_starts_no_threads(channel: &Channel, _: &impl TestDevice) {
    let count_threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
    let (thread_count, rank) = (count_threads(), channel.communicator().rank());
    let layout = Descriptor::column_major(&[1024, 1024]).unwrap();
    let source = View::new(&layout, (0..1u64 << 20).collect::<Vec<_>>()).unwrap();
    let mut destination = View::new(&layout, vec![0u64; 1 << 20]).unwrap();
    channel.scope(|scope| scope.receive(&mut destination, rank, 0).and(scope.send(&source, rank, 0))).unwrap();
    assert!(destination.buffer() == source.buffer());
    assert_eq!(count_threads(), thread_count);
}

/// Open MPI creates one communicator at a time, so a receive that created one would wait for the other thread. This
/// case is the first of its job, since only a process's first receive initialises the error handlers.
pub fn multiple_receives_during_a_pending_duplicate(channel: &Channel, device: &impl TestDevice) {
    let (partner, is_sender) = pair(channel);
    let duplicate_world = || drop(SimpleCommunicator::world().duplicate());
    if is_sender {
        channel.communicator().process_at_rank(partner).synchronous_send_with_tag(&5u8, 0);
        return duplicate_world();
    }
    let mut view = View::new(&line(1, 1), device.upload(vec![0u8])).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(duplicate_world);
        std::thread::sleep(std::time::Duration::from_millis(200));
        channel.start_receive(&mut view, partner, 0).unwrap().wait().unwrap();
    });
    assert_eq!(device.download(view.buffer()), [5]);
}

pub fn multiple_keeps_the_handler_of_other_threads(channel: &Channel, device: &impl TestDevice) {
    application_keeps_its_error_handler(channel, device);

    // Only the world communicator can be shared between threads without unsafe code.
    let world = Channel::new(SimpleCommunicator::world()).unwrap();
    set_recording_handler(world.communicator());
    let (partner, is_done) = (pair(channel).0, AtomicBool::new(false));
    let mut view = View::new(&line(4, 1), device.upload(vec![7u8; 4])).unwrap();
    let request = world.start_receive(&mut view, partner, 0).unwrap();
    std::thread::scope(|scope| {
        scope.spawn(|| {
            (0..20_000).for_each(|_| _ = send_to_invalid_rank(&SimpleCommunicator::world()));
            is_done.store(true, Ordering::Relaxed);
            assert_eq!(HANDLER_CALLS.take().len(), 20_000);
        });
        while !is_done.load(Ordering::Relaxed) {
            assert!(!request.is_ready());
        }
    });
    world.communicator().barrier();
    world.communicator().process_at_rank(partner).send_with_tag(&vec![1u8; 100_000], 0);
    assert!(matches!(request.wait(), Err(Error::Mpi(_))));
    assert_handler_runs(world.communicator());
}

pub fn multiple_keeps_application_errors_fatal(channel: &Channel, device: &impl TestDevice) {
    truncate_message(channel, device);
    channel.communicator().barrier();
    if channel.communicator().rank() == 0 {
        println!("The next MPI error is expected, and must abort the job.");
        let marker_path = std::env::args().next_back().unwrap();
        std::fs::write(&marker_path, "").unwrap();
        send_to_invalid_rank(channel.communicator());
        std::fs::remove_file(marker_path).unwrap();
    }
}
