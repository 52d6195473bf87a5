//! Streams, threads and graphs.

use std::sync::Arc;

use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaSlice, CudaStream};
use seqpack::cuda::Queue;
use seqpack::error::CudaError;
use seqpack::{Batch, Descriptor, Plan, pack};
use seqpack_testkit::allocations::{Counter, allocations_in};

use crate::context;

#[global_allocator]
static ALLOCATOR: Counter = Counter;

const SIDE: usize = 2048;

fn transposed(side: usize) -> Descriptor {
    Descriptor::new(&[side, side], &[1, side as isize], 0).unwrap()
}

fn counting(side: usize, first: u32) -> Vec<u32> {
    (first..).take(side * side).collect()
}

fn is_transposed(values: &[u32], side: usize, first: u32) -> bool {
    values.iter().enumerate().all(|(i, &value)| value == first + (i % side * side + i / side) as u32)
}

/// Keeps a stream busy for milliseconds, so that work that should wait for it would otherwise run first.
fn delay(stream: &Arc<CudaStream>) {
    let mut ballast = stream.alloc_zeros::<u8>(1 << 30).unwrap();
    (0..8).for_each(|_| stream.memset_zeros(&mut ballast).unwrap());
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_foreign_stream_is_ordered_with_the_buffers_own() {
    // Two handles of one device do not share their event tracking, so nothing but seqpack orders these streams.
    let (home, foreign) = (context().default_stream(), context().new_stream().unwrap());
    let plan = Plan::<u32>::pack(&transposed(SIDE)).unwrap();
    let values = home.clone_htod(&counting(SIDE, 1)).unwrap();
    let [mut src, mut dst] = [(); 2].map(|()| home.alloc_zeros::<u32>(SIDE * SIDE).unwrap());
    plan.run_on(&foreign, &src, &mut dst).unwrap();

    delay(&home);
    home.memcpy_dtod(&values, &mut src).unwrap();
    plan.run_on(&foreign, &src, &mut dst).unwrap();
    assert!(is_transposed(&home.clone_dtoh(&dst).unwrap(), SIDE, 1), "the copy ran before its source was written");

    home.memset_zeros(&mut dst).unwrap();
    delay(&foreign);
    plan.run_on(&foreign, &src, &mut dst).unwrap();
    home.memset_zeros(&mut src).unwrap();
    drop(src);
    assert!(is_transposed(&home.clone_dtoh(&dst).unwrap(), SIDE, 1), "the source was reused before the copy ran");
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_per_thread_buffer_can_move_to_another_thread() {
    let stream = context().per_thread_stream();
    let src = stream.clone_htod(&counting(SIDE, 1)).unwrap();
    let mut dst = stream.alloc_zeros::<u32>(SIDE * SIDE).unwrap();
    pack(&transposed(SIDE), &src, &mut dst).unwrap();
    stream.memset_zeros(&mut dst).unwrap();
    delay(&stream);
    pack(&transposed(SIDE), &src, &mut dst).unwrap();
    let read = std::thread::spawn(move || dst.stream().clone_dtoh(&dst).unwrap());
    assert!(is_transposed(&read.join().unwrap(), SIDE, 1));
}

#[test]
#[ignore = "needs a CUDA device"]
fn threads_share_plans_without_allocating() {
    let context = &context();
    let plan = &Plan::<u32>::pack(&transposed(32)).unwrap();
    let mut batch = Batch::new();
    (0..40).for_each(|buffer| _ = batch.push::<u32>(buffer, &transposed(32)).unwrap());
    let batch = &batch;
    std::thread::scope(|scope| {
        for first in 0..16 {
            scope.spawn(move || {
                let stream = if first % 4 == 0 { context.per_thread_stream() } else { context.new_stream().unwrap() };
                let src: Vec<CudaSlice<u32>> =
                    (0..40).map(|_| stream.clone_htod(&counting(32, first)).unwrap()).collect();
                let [mut one, mut all] = [1, 40].map(|count| stream.alloc_zeros::<u32>(count * 1024).unwrap());
                let mut calls = |count| {
                    batch.pack(&src, &mut all).unwrap();
                    for _ in 0..count {
                        plan.run(&src[0], &mut one).unwrap();
                        pack(&transposed(32), &src[1], &mut one).unwrap();
                    }
                };
                calls(1);
                assert_eq!(allocations_in(|| calls(3125)), 0);
                assert!(is_transposed(&stream.clone_dtoh(&one).unwrap(), 32, first));
                assert!(stream.clone_dtoh(&all).unwrap().chunks(1024).all(|region| is_transposed(region, 32, first)));
            });
        }
    });
}

#[test]
#[ignore = "needs a CUDA device, and no other test running"]
fn capture_is_refused_unless_asked_for_and_its_kernel_outlives_the_cache() {
    const SIDE: usize = 333;
    let stream = context().new_stream().unwrap();
    let mut src = stream.clone_htod(&counting(SIDE, 0)).unwrap();
    let mut dst = stream.alloc_zeros::<u32>(SIDE * SIDE).unwrap();
    let plan = Plan::<u32>::pack(&transposed(SIDE)).unwrap().baked();
    let (mut batch, mut message) = (Batch::new(), stream.alloc_zeros::<u32>(SIDE * SIDE).unwrap());
    batch.push::<u32>(0, &transposed(SIDE)).unwrap();

    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_THREAD_LOCAL).unwrap();
    assert_eq!(plan.run(&src, &mut dst), Err(CudaError::Capturing.into()));
    // SAFETY: the buffers outlive the graph, which runs only on their own stream.
    let queue = unsafe { Queue::capturing(&stream) };
    plan.run_on(queue, &src, &mut dst).unwrap();
    assert_eq!(batch.pack(&[&src], &mut message), Err(CudaError::Capturing.into()));
    batch.pack_on(queue, &[&src], &mut message).unwrap();
    let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
    let graph = stream.end_capture(flags).unwrap().unwrap();
    assert!(stream.clone_dtoh(&dst).unwrap().iter().all(|&value| value == 0), "capture ran the copy");

    drop((plan, batch));
    std::thread::scope(|scope| {
        for thread in 0..16 {
            let (stream, src) = (&stream, &src);
            scope.spawn(move || {
                for side in (2..300).skip(thread).step_by(16) {
                    let mut dst = stream.alloc_zeros::<u32>(side * side).unwrap();
                    Plan::pack(&transposed(side)).unwrap().baked().run(src, &mut dst).unwrap();
                }
            });
        }
    });
    for first in [5, 6] {
        stream.memcpy_htod(&counting(SIDE, first), &mut src).unwrap();
        graph.launch().unwrap();
        assert!(is_transposed(&stream.clone_dtoh(&message).unwrap(), SIDE, first));
        assert!(is_transposed(&stream.clone_dtoh(&dst).unwrap(), SIDE, first));
    }
}
