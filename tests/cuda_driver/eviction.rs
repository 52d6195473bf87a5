//! Unloading modules. The mock aborts on a launch in the wrong context, on the unloading of a queued or captured
//! kernel, and on a call that would invalidate a capture.

use std::ops::Range;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaStream, result};
use seqpack::cuda::Queue;
use seqpack::{Batch, Descriptor, Layout, Plan, pack};

use crate::mock::*;

/// The capacity of the process's cache, and the modules that are being unloaded.
const MAX_CACHED_MODULES: u64 = 256 + 8;

/// A plan whose kernel differs for each `index`.
fn create_plan(index: usize) -> Plan<u8> {
    Plan::pack(&Descriptor::new(&[3], &[2 + index as isize], 0).unwrap()).unwrap().baked()
}

fn run_plan(plan: &Plan<u8>, stream: &Arc<CudaStream>) {
    plan.run(&create_buffer::<u8>(stream, 1 << 20), &mut create_buffer::<u8>(stream, 3)).unwrap();
}

fn run_new_kernels(indices: Range<usize>, stream: &Arc<CudaStream>) {
    indices.for_each(|index| run_plan(&create_plan(index), stream));
}

#[test]
fn eviction_keeps_current_context_and_never_synchronizes() {
    run_with_settings(&[""], || {
        let streams = [0, 1].map(|index| open_context(index).default_stream());
        for index in 0..1200 {
            let stream = &streams[index / 300 % 2];
            run_plan(&create_plan(index), stream);
            assert_eq!(result::ctx::get_current().unwrap(), Some(stream.context().cu_ctx()));
            assert!(count_loaded_modules() <= 2 * MAX_CACHED_MODULES);
        }
        assert_eq!((count_calls(c"cuModuleLoadData"), count_calls(c"cuCtxSynchronize")), (1200, 0));
    });
}

#[derive(Layout)]
#[layout(shape(x = 5))]
struct Row;

#[test]
fn dropping_plan_batch_or_thread_cache_calls_no_driver_function() {
    run_with_settings(&[""], || {
        // Each of these handles is dropped early, so that only modules refer to its context.
        let open_stream = || open_context(0).default_stream();
        let (plan, mut batch) = (create_plan(0), Batch::new());
        run_plan(&plan, &open_stream());
        batch.push::<u8>(0, &Row).unwrap();
        batch.pack(&[create_buffer::<u8>(&open_stream(), 5)], &mut create_buffer::<u8>(&open_stream(), 5)).unwrap();
        let other_gpu = open_context(1).default_stream();
        let evict_all = move || {
            pack(&Row, &create_buffer::<u8>(&open_stream(), 5), &mut create_buffer::<u8>(&open_stream(), 5)).unwrap();
            run_new_kernels(1..300, &other_gpu);
            (count_calls(c"cu"), other_gpu)
        };
        let (call_count, _other_gpu) = std::thread::spawn(evict_all).join().unwrap();
        drop((plan, batch));
        assert_eq!(count_calls(c"cu"), call_count);

        let unload_count = count_calls(c"cuModuleUnload");
        run_new_kernels(300..301, &open_stream());
        assert_eq!(count_calls(c"cuModuleUnload"), unload_count + 3);
    });
}

#[test]
fn queued_kernels_stay_loaded_until_they_complete() {
    type CreateStream = fn(&Arc<CudaContext>) -> Arc<CudaStream>;
    let owners: [CreateStream; _] =
        [CudaContext::default_stream, CudaContext::per_thread_stream, |context| context.new_stream().unwrap()];
    run_cases(
        &owners,
        |_| "",
        |create_owner| {
            let context = open_context(0);
            let (owner, foreign) = (&create_owner(&context), context.new_stream().unwrap());
            // The queued launch is a kernel's first or its second, and is on another stream than the buffers'.
            let plans = Vec::from_iter((0..300).map(create_plan));
            plans[..150].iter().for_each(|plan| run_plan(plan, owner));
            block_stream(&foreign);
            for plan in plans {
                plan.run_on(&foreign, &create_buffer::<u8>(owner, 1 << 20), &mut create_buffer::<u8>(owner, 3))
                    .unwrap();
            }
            run_new_kernels(300..600, owner);
            assert_eq!(count_loaded_modules(), 600);
            unblock_streams();
            run_new_kernels(600..601, owner);
            assert!(count_loaded_modules() <= MAX_CACHED_MODULES);
        },
    );
}

#[test]
fn eviction_is_allowed_during_capture_and_keeps_captured_kernel() {
    run_with_settings(&[""], || {
        let context = open_context(0);
        let [captured, other] = [(); 2].map(|()| context.new_stream().unwrap());
        run_new_kernels(0..20, &captured);
        capture_stream(&captured, || {
            // SAFETY: the graph is never run.
            let queue = unsafe { Queue::capturing(&captured) };
            create_plan(20)
                .run_on(queue, &create_buffer::<u8>(&captured, 100), &mut create_buffer::<u8>(&captured, 3))
                .unwrap();
            std::thread::scope(|scope| drop(scope.spawn(|| run_new_kernels(21..400, &other))));
            run_new_kernels(400..500, &other);
        });
        assert!(count_calls(c"cuModuleUnload") >= 200);
        run_new_kernels(500..502, &captured);
        assert!(count_loaded_modules() <= MAX_CACHED_MODULES);
    });
}

#[test]
fn modules_stay_bounded_when_every_stream_is_destroyed() {
    run_with_settings(&[""], || {
        let context = open_context(0);
        let _first = context.new_stream().unwrap();
        for index in 0..3000 {
            let (plan, stream) = (create_plan(index), context.new_stream().unwrap());
            run_plan(&plan, &stream);
            block_stream(&stream);
            run_plan(&plan, &stream);
            if index % 8 == 0 {
                unblock_streams();
            }
        }
        // The cached ones, 256 that lack an event, and those that were cached when that limit was reached.
        assert!(count_loaded_modules() <= 3 * MAX_CACHED_MODULES, "{}", count_loaded_modules());
    });
}

#[test]
fn cached_launch_makes_three_driver_calls() {
    run_with_settings(&[""], || {
        let context = open_context(0);
        let (streams, plan) = ([context.new_stream().unwrap(), context.default_stream()], create_plan(1000));
        run_new_kernels(0..600, &streams[0]);
        streams.iter().for_each(|stream| run_plan(&plan, stream));
        let call_count = count_calls(c"cu");
        streams.iter().cycle().take(100).for_each(|stream| run_plan(&plan, stream));
        // cuCtxGetCurrent, cuStreamIsCapturing and cuLaunchKernel.
        assert_eq!(count_calls(c"cu") - call_count, 300);
    });
}
