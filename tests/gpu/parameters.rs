//! Copies whose arguments exceed the parameter limit, against the CPU. With NVRTC 12.0 that limit is 4,096 bytes.

use bytemuck::{Pod, cast_slice, zeroed_vec};
use cudarc::driver::sys::{CUgraphInstantiate_flags, CUstreamCaptureMode};
use seqpack::cuda::Queue;
use seqpack::{Batch, Conversion, Descriptor, Fill, Normalize, PaddedDescriptor, Plan, pack_with};
use seqpack_testkit::gpu::{typed, typed_mut};

use crate::context;

/// Packs through a function call, a plan on another stream, a batch and a graph.
fn check_pack<S: Pod, D: Pod>(layout: &PaddedDescriptor, src_len: usize, conversion: impl Conversion<S, D> + Copy) {
    let mut host_src = zeroed_vec::<S>(src_len);
    fastrand::Rng::with_seed(1).fill(bytemuck::cast_slice_mut(&mut host_src));
    let mut expected = zeroed_vec::<D>(layout.size());
    pack_with(layout, &host_src, &mut expected, conversion).unwrap();
    let expected: &[u8] = cast_slice(&expected);

    let context = context();
    let [stream, other] = [(); 2].map(|()| context.new_stream().unwrap());
    let src = stream.clone_htod(cast_slice::<S, u8>(&host_src)).unwrap();
    let mut outputs = [(); 4].map(|()| stream.alloc_zeros::<u8>(expected.len()).unwrap());
    let [from_call, from_plan, from_batch, from_graph] = &mut outputs;
    let (src, plan) = (typed::<S>(&src), Plan::pack_with(layout, conversion).unwrap());
    pack_with(layout, &src, &mut typed_mut::<D>(from_call), conversion).unwrap();
    plan.run_on(&other, &src, &mut typed_mut::<D>(from_plan)).unwrap();
    let mut batch = Batch::new();
    batch.push_with::<S, D>(0, layout, conversion).unwrap();
    batch.pack(&[&src], from_batch).unwrap();

    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    // SAFETY: the buffers outlive the graph, which runs only on their own stream.
    plan.run_on(unsafe { Queue::capturing(&stream) }, &src, &mut typed_mut::<D>(from_graph)).unwrap();
    let graph = stream.end_capture(CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH);
    drop((plan, batch));
    let graph = graph.unwrap().unwrap();
    (0..2).for_each(|_| graph.launch().unwrap());
    for (output, name) in outputs.iter().zip(["call", "plan", "batch", "graph"]) {
        assert!(stream.clone_dtoh(output).unwrap() == expected, "the {name} differs from the CPU for {layout:?}");
    }
}

#[test]
#[ignore = "needs a CUDA device"]
fn normalize_supports_2048_channels() {
    let [scale, bias] = [0.25, -0.5].map(|step| Vec::from_iter((0..2048).map(|channel| channel as f32 * step)));
    for rows in [3, 700] {
        let layout = Descriptor::row_major(&[rows, 2048]).unwrap().permute(&[1, 0]).unwrap();
        check_pack::<u8, f32>(&layout.into(), rows * 2048, Normalize::along(0, &scale, &bias));
    }
}

#[test]
#[ignore = "needs a CUDA device"]
fn fill_supports_large_elements() {
    fn check_fill<const WORDS: usize>() {
        let fill: [u32; WORDS] = std::array::from_fn(|index| index as u32 + 1);
        check_pack(&Descriptor::row_major(&[3]).unwrap().pad(0, 1, 2).unwrap(), 3, Fill(fill));
    }
    // A debug build copies the 1 MiB element on the stack many times.
    let thread = std::thread::Builder::new().stack_size(256 << 20);
    thread.spawn(|| (check_fill::<{ 8 << 10 }>(), check_fill::<{ 256 << 10 }>())).unwrap().join().unwrap();
}
