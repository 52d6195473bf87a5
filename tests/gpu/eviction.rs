//! Kernels are evicted while their launches are queued, and while another thread captures a graph.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use cudarc::driver::{CudaSlice, CudaStream};
use seqpack::cuda::{Queue, kernels_compiled};
use seqpack::{Descriptor, Plan};

use crate::context;

const SRC_LEN: u32 = 1 << 16;

/// More than the process caches.
const KERNEL_COUNT: usize = 300;

/// Returns a stride, and a plan that gathers three elements with it in a kernel that no other plan has.
fn create_unique_plan() -> (u32, Plan<u32>) {
    static NEXT_STRIDE: AtomicUsize = AtomicUsize::new(1001);
    let stride = NEXT_STRIDE.fetch_add(1, Ordering::Relaxed);
    (stride as u32, Plan::pack(&Descriptor::new(&[3], &[stride as isize], 0).unwrap()).unwrap().baked())
}

/// A source with `src[i] = i`, and zeroed destinations.
fn allocate_buffers(stream: &Arc<CudaStream>, count: usize) -> (CudaSlice<u32>, Vec<CudaSlice<u32>>) {
    let src = stream.clone_htod(&Vec::from_iter(0..SRC_LEN)).unwrap();
    (src, Vec::from_iter((0..count).map(|_| stream.alloc_zeros(3).unwrap())))
}

/// Launches a new kernel for each destination, from several threads, and returns the strides.
fn run_unique_plans(src: &CudaSlice<u32>, destinations: &mut [CudaSlice<u32>]) -> Vec<u32> {
    let mut strides = vec![0; destinations.len()];
    std::thread::scope(|scope| {
        for (destinations, strides) in destinations.chunks_mut(32).zip(strides.chunks_mut(32)) {
            scope.spawn(move || {
                for (dst, stride) in destinations.iter_mut().zip(strides) {
                    let plan;
                    (*stride, plan) = create_unique_plan();
                    plan.run(src, dst).unwrap();
                }
            });
        }
    });
    strides
}

fn assert_gathered(destinations: &[CudaSlice<u32>], strides: &[u32]) {
    for (dst, &stride) in destinations.iter().zip(strides) {
        assert_eq!(dst.stream().clone_dtoh(dst).unwrap(), [0, stride, 2 * stride]);
    }
}

#[test]
#[ignore = "needs a CUDA device, and no other test running"]
fn eviction_does_not_invalidate_capture_in_another_thread() {
    use CUstreamCaptureMode::*;
    let context = context();
    // SAFETY: each buffer is used only on the stream that allocates it. Without events, the other threads make no
    // driver calls apart from seqpack's.
    unsafe { context.disable_event_tracking() };
    let [captured, other] = [(); 2].map(|()| context.new_stream().unwrap());
    for mode in [CU_STREAM_CAPTURE_MODE_GLOBAL, CU_STREAM_CAPTURE_MODE_THREAD_LOCAL, CU_STREAM_CAPTURE_MODE_RELAXED] {
        let (graph_src, mut graph_dst) = allocate_buffers(&captured, 1);
        let (src, mut destinations) = allocate_buffers(&other, KERNEL_COUNT);
        let (graph_stride, plan) = create_unique_plan();
        context.synchronize().unwrap();

        captured.begin_capture(mode).unwrap();
        // SAFETY: the buffers outlive the graph, which runs only on their own stream.
        plan.run_on(unsafe { Queue::capturing(&captured) }, &graph_src, &mut graph_dst[0]).unwrap();
        drop(plan);
        let compile_count = kernels_compiled();
        let strides = run_unique_plans(&src, &mut destinations);
        assert!(kernels_compiled() - compile_count >= KERNEL_COUNT as u64);
        let flags = CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH;
        let graph = captured.end_capture(flags).unwrap_or_else(|error| panic!("{mode:?}: {error}")).unwrap();

        graph.launch().unwrap();
        assert_gathered(&graph_dst, &[graph_stride]);
        assert_gathered(&destinations, &strides);
    }
}

#[test]
#[ignore = "needs a CUDA device"]
fn evicted_kernels_complete_their_queued_launches() {
    let stream = context().new_stream().unwrap();
    let (src, mut destinations) = allocate_buffers(&stream, KERNEL_COUNT);
    let (strides, plans): (Vec<_>, Vec<_>) = (0..KERNEL_COUNT).map(|_| create_unique_plan()).unzip();
    let (last_stride, last_plan) = create_unique_plan();
    plans.iter().zip(&mut destinations).for_each(|(plan, dst)| plan.run(&src, dst).unwrap());
    // The last kernel is loaded now, because a load may wait for the device. Its first launch on `stream` comes later.
    let (other_src, mut other_dst) = allocate_buffers(&stream.context().new_stream().unwrap(), 1);
    last_plan.run(&other_src, &mut other_dst[0]).unwrap();
    let mut last_dst = [stream.alloc_zeros::<u32>(3).unwrap()];
    destinations.iter_mut().for_each(|dst| stream.memset_zeros(dst).unwrap());

    // About 0.2 s of work on an H100 keeps the launches queued while their plans are dropped.
    let mut scratch = stream.alloc_zeros::<u8>(4 << 30).unwrap();
    (0..128).for_each(|_| stream.memset_zeros(&mut scratch).unwrap());
    plans.into_iter().zip(&mut destinations).for_each(|(plan, dst)| plan.run(&src, dst).unwrap());
    last_plan.run(&src, &mut last_dst[0]).unwrap();
    assert_gathered(&destinations, &strides);
    assert_gathered(&last_dst, &[last_stride]);

    // These launches unload the completed kernels.
    let strides = run_unique_plans(&src, &mut destinations[..2]);
    assert_gathered(&destinations, &strides);
}
