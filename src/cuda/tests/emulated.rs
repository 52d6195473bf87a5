//! Runs the kernels on the host over seeded random layouts, against a naive index loop.

use std::collections::BTreeSet;

use fastrand::Rng;
use seqpack_testkit::{View, random::Pair, setting};

use super::emulator::{EmulatorCase, check_cases};
use super::fixtures::{TestCopy, build_plan, create_rng, generate_permutation};
use crate::cuda::codegen::{batch::lower_batch, spec::Signature};
use crate::cuda::schedule::input::{Alignments, Gpu, VectorizedNest};
use crate::cuda::schedule::output::{Direct, KernelPlan, KernelVariant, Shifted, Stores, Tile};
use crate::cuda::schedule::search::space::{IterationSpace, Side};
use crate::cuda::schedule::search::{candidates, model, schedule_kernel};
use crate::cuda::schedule::search::{geometry::Geometry, prefetch::PrefetchPolicy, stores::Chunking};
use crate::element::{DType, ElementOp};
use crate::plan::{BatchEntry, BufferLocation, StaticMask};

/// So small that small layouts get the kernels of large ones.
const TINY_GPU: Gpu = Gpu { multiprocessors: 0, ..Gpu::TYPICAL };

/// Checks the cases, and for the default seed that each of the `|`-separated `patterns` is in one's source.
fn check_with_coverage(cases: &[EmulatorCase], patterns: &str) {
    let is_missing = |pattern: &&str| !cases.iter().any(|case| case.description.contains(pattern));
    let missing = patterns.split('|').find(is_missing).filter(|_| setting("SEED").is_none());
    assert_eq!(missing, None, "no case has this kernel");
    check_cases(cases);
}

/// A kernel that the scheduler could select, half of the time with 64-bit offsets.
fn sample_kernel(rng: &mut Rng, nest: &VectorizedNest) -> Option<KernelPlan> {
    if rng.u8(..5) == 0 {
        let is_wide = rng.bool();
        let shifted = Shifted::new(nest).map(|shifted| KernelVariant::Shifted(Shifted { is_wide, ..shifted }));
        let variant = shifted.unwrap_or_else(|| KernelVariant::Direct(Direct { is_wide, ..Direct::new(nest, 3) }));
        return Some(KernelPlan { word: nest.word, variant });
    }
    let space = Some(IterationSpace::new(nest)).filter(IterationSpace::can_be_tiled)?;
    let tiles = candidates::list_tiles(&space);
    let overlapping = Vec::from_iter(tiles.iter().filter(|geometry| geometry.overlap.is_some()));
    let geometry = rng.choice(overlapping).filter(|_| rng.bool()).or(rng.choice(&tiles))?;
    sample_tile(rng, geometry)
}

fn sample_tile(rng: &mut Rng, geometry: &Geometry) -> Option<KernelPlan> {
    let (mut order, chunking) =
        (candidates::list_block_orders(geometry).remove(0), rng.choice(Chunking::all(geometry))?);
    rng.shuffle(&mut order);
    let policy = rng.choice(Vec::from_iter(PrefetchPolicy::all(geometry, TINY_GPU)));
    let (_, tile) = model::build_tile(geometry, &[chunking], &order, policy, TINY_GPU, f64::INFINITY)?;
    let variant = KernelVariant::Tile(Tile { is_wide: rng.bool(), is_tiling_wide: rng.bool(), ..tile });
    Some(KernelPlan { word: geometry.space.nest.word, variant })
}

/// Up to `count` random copies. The fraction `selected` runs the scheduler's kernel, and the rest other candidates.
pub fn generate_cases(seed: u64, count: usize, has_epilogue: bool, selected: f32) -> Vec<EmulatorCase> {
    let rng = &mut create_rng(seed);
    Vec::from_iter((0..count).filter_map(|_| {
        let copy = TestCopy::generate(rng, has_epilogue);
        let nest = copy.vectorize();
        let kernel = if rng.f32() < selected { schedule_kernel(&nest, TINY_GPU) } else { sample_kernel(rng, &nest)? };
        Some(EmulatorCase::new(copy, &kernel))
    }))
}

#[test]
fn selected_kernels_match_naive_loop() {
    let patterns =
        "Direct<IdentityEpilogue<1>|Direct<IdentityEpilogue<16>|Shifted<1,|>, true, u32|>, false, u32|Unaligned";
    check_with_coverage(&generate_cases(1, 250, false, 1.0), patterns);
}

#[test]
fn candidate_kernels_match_naive_loop() {
    let patterns = "Shifted<1, u64|Shifted<2,|UnalignedStores<16, 4|UnalignedStores<8, 2|UnalignedStores<2,|\
        , true, true, u|, false, false, u|>, true, u64|>, false, u64|\
        Prefetch<true, true, u32|Prefetch<true, true, u64| AlignedStores<3,";
    check_with_coverage(&generate_cases(2, 400, false, 0.0), patterns);
}

#[test]
fn padding_and_conversion_match_naive_loop() {
    let patterns = "Direct<Predicated|Tile<PredicatedEpilogue<Identity<1, true|\
        Tile<PredicatedEpilogue<Convert<dtype_u8|dtype_bf16|dtype_f16|dtype_f64|Unaligned";
    check_with_coverage(&generate_cases(6, 200, true, 0.5), patterns);
}

#[test]
fn chained_tiles_match_naive_loop() {
    let (rng, mut classes) = (&mut create_rng(5), BTreeSet::new());
    let cases = Vec::from_iter((0..500).filter_map(|index| {
        let mut copy = TestCopy::generate(rng, false);
        if index % 2 == 0 {
            let pair = generate_permutation(rng, copy.plan.op.src_bytes(), &[3, 4, 5, 7, 12, 16, 16]);
            let permutation = TestCopy::new(rng, &pair, copy.plan.op, copy.plan.nest.static_mask, [0; 2]);
            copy = TestCopy { misalignments: copy.misalignments, ..permutation };
        }
        let nest = copy.vectorize();
        let spaces = IterationSpace::new(&nest).with_chains();
        let tiles = candidates::list_tiles(rng.choice(&spaces[1..])?);
        let geometry = rng.choice(&tiles)?;
        let kernel = sample_tile(rng, geometry)?;
        let is_aligned = matches!(kernel.variant, KernelVariant::Tile(Tile { stores: Stores::Aligned { .. }, .. }));
        let has_chains = [Side::Src, Side::Dst].map(|side| geometry.space.chain_head(side).is_some());
        classes.insert((has_chains, geometry.has_uneven_rows(), is_aligned));
        Some(EmulatorCase::new(copy, &kernel))
    }));
    // Each chain and both, with either kind of store; and uneven rows, which only unaligned stores can gather.
    assert!(classes.len() == 8 || setting("SEED").is_some(), "{classes:?}");
    check_with_coverage(&cases, "Prefetch<true, true");
}

/// Copies whose arguments exceed 4,096 bytes: many channels, a large fill value, and many predicates on many axes.
pub fn generate_oversized_copies() -> [TestCopy; 3] {
    let normalize = ElementOp::Normalize { src: DType::U8, dst: DType::F32 };
    let [large, small] = [32 << 10, 4].map(|element_bytes| ElementOp::Identity { element_bytes });
    let cases = [(&[2048; 1][..], normalize, [0, 1]), (&[7], large, [0, 1]), (&[2; 14], small, [8, 8])];
    cases.map(|(extents, op, counts)| {
        let mut pair = Pair { src: View::packed(extents), dst: View::packed(extents) };
        pair.src.strides.reverse();
        TestCopy::new(&mut Rng::with_seed(3), &pair, op, StaticMask::NONE, counts)
    })
}

/// A batch of `copies` within a single pair of buffers.
pub fn build_batch(copies: &[TestCopy], parameter_limit: usize) -> EmulatorCase {
    let mut buffers = [const { Vec::new() }; 3];
    let regions = Vec::from_iter(copies.iter().map(|copy| {
        let offsets = [0, 1, 1].map(|side| buffers[side].len().next_multiple_of(16) + copy.misalignments[side]);
        (0..3).for_each(|i| buffers[i].resize(offsets[i], 7));
        buffers.iter_mut().zip(&copy.buffers).for_each(|(all, part)| all.extend(part));
        [offsets[0], offsets[1]]
    }));
    let entries = copies.iter().zip(&regions).map(|(copy, offsets)| {
        let [src, dst] = offsets.map(|byte_offset| BufferLocation { buffer: 0, byte_offset });
        BatchEntry { plan: copy.plan.as_ref(), arguments: &copy.arguments, src, dst }
    });
    let launches = lower_batch(entries, Alignments::of(0, 0), TINY_GPU, parameter_limit).unwrap();
    let description = format!("a batch of {}", copies.len());
    EmulatorCase { description, launches, regions, misalignments: [0; 2], buffers }
}

#[test]
fn batches_match_naive_loop() {
    let rng = &mut create_rng(3);
    let cases = [(1, 32764), (8, 32764), (9, 32764), (70, 32764), (30, 4096)].map(|(count, parameter_limit)| {
        let batch =
            build_batch(&Vec::from_iter((0..count).map(|_| TestCopy::generate(rng, count == 9))), parameter_limit);
        assert_eq!(batch.launches.len() > 1, parameter_limit == 4096);
        batch
    });
    check_cases(&cases);
}

#[test]
fn arguments_beyond_parameter_limit_match_naive_loop() {
    let mut cases = vec![build_batch(&generate_oversized_copies(), 4096)];
    for copy in generate_oversized_copies() {
        let kernel = schedule_kernel(&copy.vectorize(), TINY_GPU);
        cases.push(EmulatorCase::new(copy, &kernel));
    }
    assert!(cases.iter().flat_map(|case| &case.launches).all(|launch| launch.0.signature == Signature::IndirectCopy));
    check_cases(&cases);
}

#[test]
fn direct_kernel_uses_64_bits_for_many_items_with_small_offsets() {
    let view = |strides: [isize; 4]| View { extents: vec![2, 1 << 15, 2, 1 << 15], strides: strides.into(), offset: 0 };
    let pair = Pair { src: view([0; 4]), dst: view([1 << 16, 2, 1 << 15, 1]) };
    let plan = build_plan(&pair, ElementOp::identity::<u128>(), StaticMask::NONE);
    let kernel = schedule_kernel(&VectorizedNest::new(&plan.as_ref(), true, Alignments::of(0, 0)), TINY_GPU);
    std::assert_matches!(kernel.variant, KernelVariant::Direct(Direct { is_wide: true, .. }));
}
