//! The lives of requests and scopes.

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::Arc;

use seqpack::error::MpiError;
use seqpack::mpi::rsmpi::traits::*;
use seqpack::mpi::{Channel, DerivedDatatype, HaloExchange, HaloField, Request};
use seqpack::{Neighbors, View};

use crate::messages::{line, pair};
use seqpack_testkit::TestDevice;

/// Too many elements for MPI to buffer: a send lasts until it is received.
const LONG: usize = 1 << 18;

pub fn constant<P: TestDevice>(device: &P, value: i32) -> View<P::Buffer<i32>> {
    View::new(&line(LONG, 1), device.upload(vec![value; LONG])).unwrap()
}

#[track_caller]
pub fn assert_all<P: TestDevice>(device: &P, view: &View<P::Buffer<i32>>, value: i32) {
    assert_eq!(device.download(view.buffer()).into_iter().find(|&found| found != value), None, "expected {value}");
}

pub fn blocking_send_matches_earlier_receives(channel: &Channel, device: &impl TestDevice) {
    let rank = channel.communicator().rank();
    let other = Channel::new(channel.communicator().duplicate()).unwrap();
    let (left, right) = ((rank + 3) % 4, (rank + 1) % 4);
    let (own, mut first, mut second) = (constant(device, rank), constant(device, -1), constant(device, -1));
    let requests = [channel.start_receive(&mut first, left, 0), other.start_receive(&mut second, rank, 0)];
    channel.send(&own, right, 0).unwrap();
    other.send(&own, rank, 0).unwrap();
    requests.into_iter().for_each(|request| request.unwrap().wait().unwrap());
    assert_all(device, &first, left);
    assert_all(device, &second, rank);

    let body = channel.scope(|scope| {
        scope.receive(&mut first, right, 1)?;
        scope.send(&own, left, 1)?;
        while !scope.is_ready() {}
        Ok("done")
    });
    assert_eq!(body, Ok("done"));
    assert_all(device, &first, right);
}

pub fn receives_match_in_the_order_started(channel: &Channel, device: &impl TestDevice) {
    let (partner, is_sender) = pair(channel);
    let cell = |value| View::new(&line(1, 1), device.upload(vec![value])).unwrap();
    if is_sender {
        channel.communicator().barrier();
        return (0..200).for_each(|value| channel.send(&cell(value), partner, value % 2).unwrap());
    }
    let mut views: Vec<_> = (0..200).map(|_| cell(-1)).collect();
    let start = |(value, view)| channel.start_receive(view, partner, value % 2).unwrap();
    let requests: Vec<_> = (0..).zip(&mut views).map(start).collect();
    assert!(!requests[0].is_ready());
    channel.communicator().barrier();
    requests.into_iter().rev().for_each(|request| request.wait().unwrap());
    assert!(views.iter().flat_map(|view| device.download(view.buffer())).eq(0..200));
}

pub fn a_send_keeps_what_it_needs(channel: &Channel, device: &impl TestDevice) {
    let (partner, is_sender) = pair(channel);
    if !is_sender {
        channel.communicator().barrier();
        for value in 0..5 {
            let mut view = constant(device, -1);
            channel.receive(&mut view, partner, 0).unwrap();
            assert_all(device, &view, value);
        }
        return channel.send(&constant(device, 0), partner, 0).unwrap();
    }
    let endings: [fn(Request<'static>); 2] = [drop, std::mem::forget];
    let mut holders = Vec::new();
    for (value, end) in [0, 2].into_iter().zip(endings) {
        let mut owned = constant(device, value);
        end(channel.start_send(&owned, partner, 0).unwrap());
        owned.copy_from(&constant(device, -1)).unwrap();

        let shared = Arc::new(vec![value + 1; 2 * LONG]);
        holders.push(Arc::downgrade(&shared));
        let view = View::new(&line(LONG, 2), shared).unwrap().with_packer::<DerivedDatatype>();
        end(channel.start_send(&view, partner, 0).unwrap());
    }
    let last =
        channel.start_send(&View::new(&line(LONG, 1), Arc::new(device.upload(vec![4; LONG]))).unwrap(), partner, 0);
    assert!(holders.iter().all(|holder| holder.strong_count() == 1), "a shared buffer is kept, and not copied");
    channel.communicator().barrier();
    channel.receive(&mut constant(device, -1), partner, 0).unwrap();
    // MPI completes transfers in any order, so an abandoned send may need more progress than the later ones did.
    let last = last.unwrap();
    let are_let_go = (0..100_000).any(|_| last.is_ready() && holders.iter().all(|holder| holder.strong_count() == 0));
    assert!(are_let_go, "a shared buffer is let go once it is sent");
    last.wait().unwrap();
}

pub fn dropped_and_forgotten_receives_take_their_messages(channel: &Channel, device: &impl TestDevice) {
    let (partner, is_sender) = pair(channel);
    let brief = Channel::new(channel.communicator().duplicate()).unwrap();
    if is_sender {
        brief.send(&constant(device, 0), partner, 0).unwrap();
        return (1..=3).for_each(|value| channel.send(&constant(device, value), partner, 0).unwrap());
    }
    let (mut abandoned, mut kept) = (constant(device, -1), constant(device, -1));
    std::mem::forget(brief.start_receive(&mut abandoned, partner, 0).unwrap());
    drop(brief);
    drop(channel.start_receive(&mut abandoned, partner, 0).unwrap());
    std::mem::forget(channel.start_receive(&mut abandoned, partner, 0).unwrap());
    channel.receive(&mut kept, partner, 0).unwrap();
    assert_all(device, &kept, 3);
    assert_all(device, &abandoned, -1);
}

pub fn failed_scope_releases_its_borrows(channel: &Channel, device: &impl TestDevice) {
    let (partner, is_sender) = pair(channel);
    let bad_rank = MpiError::NoSuchRank { rank: 9, size: 4 };
    if is_sender {
        channel.communicator().barrier();
        let mut view = constant(device, 1);
        let failed = channel.scope(|scope| scope.send(&view, partner, 1).and(scope.send(&view, 9, 0)));
        assert_eq!(failed, Err(bad_rank.into()));
        view.copy_from(&constant(device, 2)).unwrap();
        return (0..4).for_each(|_| channel.send(&view, partner, 0).unwrap());
    }
    let (mut abandoned, mut kept) = (constant(device, -1), constant(device, -1));
    let failed = channel.scope(|scope| scope.receive(&mut abandoned, partner, 0).and(scope.receive(&mut kept, 9, 0)));
    assert_eq!(failed, Err(bad_rank.into()));
    let panicked = catch_unwind(AssertUnwindSafe(|| {
        channel.scope::<()>(|scope| {
            scope.receive(&mut abandoned, partner, 0)?;
            resume_unwind(Box::new(()))
        })
    }));
    assert!(panicked.is_err());
    let mut in_place = constant(device, -1).with_packer::<DerivedDatatype>();
    let failed = channel.scope(|scope| scope.receive(&mut in_place, partner, 0).and(scope.receive(&mut kept, 9, 0)));
    assert_eq!(failed, Err(bad_rank.into()));
    channel.communicator().barrier();
    std::thread::sleep(std::time::Duration::from_millis(50));
    for (tag, value) in [(1, 1), (0, 2)] {
        channel.receive(&mut kept, partner, tag).unwrap();
        assert_all(device, &kept, value);
    }
    assert_all(device, &abandoned, -1);
    assert_all(device, &in_place.with_packer(), -1);
}

/// The odd ranks go on to `MPI_Finalize` before the even ranks send. A send that never completes fails by timeout.
pub fn abandon_receives_before_finalization(channel: &Channel, device: &impl TestDevice) {
    let (partner, is_sender) = pair(channel);
    let (mut view, mut cells) = (constant(device, 0), device.upload(vec![0i32; 3 * LONG]));
    let ranks = channel.communicator().create_cartesian_communicator(&[4], &[true], false).unwrap();
    let field = HaloField::new::<i32>(&line(3 * LONG, 1), &[LONG]);
    let mut halo = HaloExchange::new(&ranks, &[field], Neighbors::Faces).unwrap();
    if is_sender {
        std::thread::sleep(std::time::Duration::from_millis(300));
        (0..2).for_each(|_| channel.send(&view, partner, 0).unwrap());
        std::thread::sleep(std::time::Duration::from_millis(300));
        return halo.begin(&[&cells]).and_then(|()| halo.finish(&mut [&mut cells])).unwrap();
    }
    drop(channel.start_receive(&mut view, partner, 0).unwrap());
    std::mem::forget(channel.start_receive(&mut view, partner, 0).unwrap());
    halo.begin(&[&cells]).unwrap();
    std::mem::forget(halo);
}
