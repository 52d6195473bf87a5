//! The parameter limit. The mock aborts on a launch that exceeds it, or whose arguments are not ordered before it.

use seqpack::cuda::{Queue, kernels_compiled};
use seqpack::{Batch, Descriptor, Fill, Normalize, Plan, pack_with};

use crate::mock::*;

fn assert_last_arguments_contain(expected: &[u32]) {
    assert!(get_last_arguments().windows(expected.len()).any(|window| window == expected));
}

#[test]
fn normalize_passes_2048_channels_under_any_limit() {
    run_with_settings(&["", CUDA_12_0, "NVRTC_VERSION=12000 MEMORY_POOLS=0"], || {
        let stream = open_context(0).default_stream();
        let layout = Descriptor::row_major(&[2, 2048]).unwrap();
        let (src, mut dst) = (create_buffer::<u8>(&stream, 4096), create_buffer::<f32>(&stream, 4096));
        for first in [1, 5000] {
            let scale = Vec::from_iter((first..first + 2048).map(|value| value as f32));
            let expected = Vec::from_iter(scale.iter().flat_map(|scale| [scale.to_bits(), 0.5f32.to_bits()]));
            let normalize = Normalize::along(1, &scale, &[0.5; 2048]);
            pack_with(&layout, &src, &mut dst, normalize).unwrap();
            assert_last_arguments_contain(&expected);

            let mut batch = Batch::new();
            batch.push_with::<u8, f32>(0, &layout, normalize).unwrap();
            batch.pack(&[&src], &mut dst).unwrap();
            assert_last_arguments_contain(&expected);
        }
        assert_eq!(count_calls(c"cuMemAlloc"), count_calls(c"cuMemFree"));
    });
}

#[test]
fn cached_launch_uses_fill_of_each_call() {
    run_with_settings(&[""], || {
        let stream = open_context(0).default_stream();
        let layout = Descriptor::row_major(&[2]).unwrap().pad(0, 1, 0).unwrap();
        let [src, mut dst] = [2, 3].map(|len| create_buffer::<[u32; 3]>(&stream, len));
        for fill in [[0x0707_0707; 3], [11, 12, 13], [0x0909_0909; 3], [21, 22, 23]] {
            pack_with(&layout, &src, &mut dst, Fill(fill)).unwrap();
            // A uniform fill is passed as one word.
            assert_last_arguments_contain(if fill[0] == fill[1] { &fill[..1] } else { &fill });
        }
    });
}

#[test]
fn each_oversized_region_gets_its_own_arguments() {
    run_with_settings(&[CUDA_12_0], || {
        let (stream, mut batch) = (open_context(0).default_stream(), Batch::new());
        let layout = Descriptor::row_major(&[2, 2048]).unwrap();
        for scale in [2.0, 3.0, 4.0] {
            batch.push_with::<u8, f32>(0, &layout, Normalize::along(1, &[scale; 2048], &[0.5; 2048])).unwrap();
        }
        batch.pack(&[create_buffer::<u8>(&stream, 4096)], &mut create_buffer::<f32>(&stream, 3 * 4096)).unwrap();
        let arguments = get_last_arguments();
        let count_scales = |scale: f32| arguments.iter().filter(|&&value| value == scale.to_bits()).count();
        assert_eq!([2.0, 3.0, 4.0].map(count_scales), [0, 0, 2048]);
    });
}

#[test]
fn captured_launches_share_one_permanent_copy_of_large_fill() {
    run_with_settings(&[""], || {
        let stream = open_context(0).new_stream().unwrap();
        let fill: [u32; 8192] = std::array::from_fn(|index| index as u32);
        let plan = Plan::pack_with(&Descriptor::row_major(&[2]).unwrap().pad(0, 1, 0).unwrap(), Fill(fill)).unwrap();
        let [src, mut dst] = [2, 3].map(|len| create_buffer::<[u32; 8192]>(&stream, len));
        for _ in 0..3 {
            // SAFETY: the graph is never run.
            capture_stream(&stream, || plan.run_on(unsafe { Queue::capturing(&stream) }, &src, &mut dst).unwrap());
            assert_last_arguments_contain(&fill);
        }
        assert_eq!((count_calls(c"cuMemAlloc"), count_calls(c"cuMemFree")), (1, 0));
    });
}

/// Packs `count` regions, and returns the number of launches.
fn count_launches(count: usize, is_baked: bool, get_region: impl Fn(usize) -> Descriptor) -> u64 {
    let (stream, mut batch) = (open_context(0).default_stream(), Batch::new());
    (0..count).for_each(|index| _ = batch.push::<f32>(0, &get_region(index)).unwrap());
    let (batch, launch_count) = (if is_baked { batch.baked() } else { batch }, count_calls(c"cuLaunchKernel"));
    batch
        .pack(&[create_buffer::<f32>(&stream, 1 << 30)], &mut create_buffer::<u8>(&stream, batch.message_bytes()))
        .unwrap();
    count_calls(c"cuLaunchKernel") - launch_count
}

/// A transposed region of rank 2, whose strides differ for each `index`.
fn create_region(index: usize) -> Descriptor {
    Descriptor::new(&[4, 3], &[1, 16 + index as isize], 0).unwrap()
}

/// These are the numbers in the manual.
#[test]
fn one_launch_holds_documented_region_count() {
    run_cases(
        &[("", 1344, 448), (CUDA_12_0, 128, 53)],
        |case| case.0,
        |&(_, equal, distinct)| {
            assert_eq!([equal, equal + 1].map(|count| count_launches(count, false, |_| create_region(0))), [1, 2]);
            assert_eq!([distinct, distinct + 1].map(|count| count_launches(count, false, create_region)), [1, 2]);
        },
    );
}

#[test]
fn launches_of_large_batch_share_kernels() {
    run_with_settings(&["", CUDA_12_0], || {
        for (shape_count, is_baked) in [(1, false), (20_000, false), (20_000, true)] {
            let compile_count = kernels_compiled();
            assert!(count_launches(20_000, is_baked, |index| create_region(index % shape_count)) >= 15);
            assert!(kernels_compiled() - compile_count <= 3);
        }
    });
}
