//! A non-blocking receive matches and makes progress as `MPI_Irecv` does, beside plain MPI calls.

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering};

use seqpack::View;
use seqpack::mpi::Channel;
use seqpack::mpi::rsmpi::ffi::{self, MPI_Comm, MPI_Message, MPI_Request, MPI_Status};
use seqpack::mpi::rsmpi::traits::*;

use crate::messages::{line, pair};
use seqpack_testkit::TestDevice;

fn create_view<P: TestDevice>(device: &P, len: usize) -> View<P::Buffer<i32>> {
    View::new(&line(len, 1), device.upload(vec![-1; len])).unwrap()
}

pub fn posted_receive_precedes_a_plain_receive(channel: &Channel, device: &impl TestDevice) {
    let (partner, is_sender) = pair(channel);
    let (communicator, mut view) = (channel.communicator(), create_view(device, 1));
    let process = communicator.process_at_rank(partner);
    if is_sender {
        communicator.barrier();
        return [10i32, 20].iter().for_each(|value| process.send_with_tag(value, 0));
    }
    let request = channel.start_receive(&mut view, partner, 0).unwrap();
    communicator.barrier();
    let (second, _) = process.receive_with_tag::<i32>(0);
    request.wait().unwrap();
    assert_eq!((device.download(view.buffer())[0], second), (10, 20));
}

pub fn plain_send_matches_a_posted_receive(channel: &Channel, device: &impl TestDevice) {
    let (partner, _) = pair(channel);
    let (communicator, mut view) = (channel.communicator(), create_view(device, 1 << 18));
    let request = channel.start_receive(&mut view, partner, 0).unwrap();
    communicator.process_at_rank(partner).send_with_tag(&vec![communicator.rank(); 1 << 18], 0);
    request.wait().unwrap();
    assert!(device.download(view.buffer()) == vec![partner; 1 << 18]);
}

pub fn posted_receive_progresses_in_a_barrier(channel: &Channel, device: &impl TestDevice) {
    let ((partner, is_sender), communicator) = (pair(channel), channel.communicator());
    for len in [1 << 10, 1 << 18] {
        if is_sender {
            communicator.barrier();
            communicator.process_at_rank(partner).send_with_tag(&vec![5i32; len], 0);
            communicator.barrier();
            continue;
        }
        let mut view = create_view(device, len);
        let request = channel.start_receive(&mut view, partner, 0).unwrap();
        (0..2).for_each(|_| communicator.barrier());
        request.wait().unwrap();
        assert!(device.download(view.buffer()) == vec![5; len]);
    }
}

pub fn probe_skips_the_message_of_a_posted_receive(channel: &Channel, device: &impl TestDevice) {
    let (partner, is_sender) = pair(channel);
    let communicator = channel.communicator();
    if is_sender {
        communicator.barrier();
        return [1, 2].into_iter().for_each(|tag| communicator.process_at_rank(partner).send_with_tag(&tag, tag));
    }
    let (mut first, mut second) = (create_view(device, 1), create_view(device, 1));
    let request = channel.start_receive(&mut first, partner, 1).unwrap();
    communicator.barrier();
    let status = communicator.any_process().probe();
    assert_eq!(status.tag(), 2);
    channel.receive(&mut second, status.source_rank(), status.tag()).and(request.wait()).unwrap();
    assert_eq!([first, second].map(|view| device.download(view.buffer())[0]), [1, 2]);
}

/// The calls of the next two functions, which replace the library's through MPI's profiling interface.
static POLL_COUNT: AtomicUsize = AtomicUsize::new(0);

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Test(request: *mut MPI_Request, flag: *mut c_int, status: *mut MPI_Status) -> c_int {
    POLL_COUNT.fetch_add(1, Ordering::Relaxed);
    // SAFETY: `PMPI_Test` has the preconditions of `MPI_Test`, and gets the same arguments.
    unsafe { ffi::PMPI_Test(request, flag, status) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn MPI_Improbe(
    source: c_int,
    tag: c_int,
    communicator: MPI_Comm,
    flag: *mut c_int,
    message: *mut MPI_Message,
    status: *mut MPI_Status,
) -> c_int {
    POLL_COUNT.fetch_add(1, Ordering::Relaxed);
    // SAFETY: `PMPI_Improbe` has the preconditions of `MPI_Improbe`, and gets the same arguments.
    unsafe { ffi::PMPI_Improbe(source, tag, communicator, flag, message, status) }
}

pub fn pending_receives_take_a_linear_number_of_calls(channel: &Channel, device: &impl TestDevice) {
    const COUNT: i32 = 1600;
    let (partner, is_sender) = pair(channel);
    let communicator = channel.communicator();
    let process = communicator.process_at_rank(partner);
    if is_sender {
        communicator.barrier();
        return (0..=COUNT).for_each(|tag| process.send_with_tag(&tag, tag));
    }
    let mut views: Vec<_> = (0..COUNT).map(|_| create_view(device, 1)).collect();
    POLL_COUNT.store(0, Ordering::Relaxed);
    let start_receive = |(tag, view)| channel.start_receive(view, partner, tag).unwrap();
    let requests: Vec<_> = (0..).zip(&mut views).map(start_receive).collect();
    communicator.barrier();
    // The last message follows the others, so no wait has to spin.
    process.receive_with_tag::<i32>(COUNT);
    requests.into_iter().for_each(|request| request.wait().unwrap());
    let poll_count = POLL_COUNT.load(Ordering::Relaxed) as i32;
    assert!((COUNT..=5 * COUNT).contains(&poll_count), "{poll_count} tests and probes");
    assert!(views.iter().flat_map(|view| device.download(view.buffer())).eq(0..COUNT));
}
