//! Selects the kernel variant for a copy.

use super::model::find_best_tile;
use super::space::{IterationSpace, Side};
use crate::cuda::schedule::input::{Gpu, LARGE_BYTES, MAX_RESIDENT_BLOCKS, VectorizedNest};
use crate::cuda::schedule::output::{Direct, KernelPlan, KernelVariant, Shifted};
use crate::cuda::schedule::value::{SECTOR, THREADS, VECTOR};

/// From this many bytes per multiprocessor, the order of the accesses matters more than the cost of a barrier.
const HUGE_BYTES: i64 = 512 << 10;

/// From these lengths, runs fill a warp's accesses; their partial sectors cost little; and their order does not matter.
const WARP_RUN_BYTES: i64 = 256;
const UNALIGNED_RUN_BYTES: i64 = 1280;
const LONG_RUN_BYTES: i64 = 8 << 10;

pub(crate) fn schedule_kernel(nest: &VectorizedNest, gpu: Gpu) -> KernelPlan {
    KernelPlan { word: nest.word, variant: select_variant(nest, gpu) }
}

fn select_variant(nest: &VectorizedNest, gpu: Gpu) -> KernelVariant {
    let space = IterationSpace::new(nest);
    let same_order = space.order(Side::Src).eq(space.order(Side::Dst));
    // A copy that cannot fill the device is bound by latency, and a barrier only adds to that.
    let threads = gpu.available_sms() * MAX_RESIDENT_BLOCKS * THREADS;
    if nest.loops.is_empty() || space.count <= threads / if same_order { 1 } else { 2 } {
        return KernelVariant::Direct(Direct::new(nest, 1));
    }
    let bytes_per_sm = (space.count / gpu.available_sms().max(1)).saturating_mul(nest.word);
    let (is_large, has_warp_runs) = (bytes_per_sm >= LARGE_BYTES, nest.run_bytes() >= WARP_RUN_BYTES);
    // Only a tile prefetches the sectors of close gaps, and keeps both sides in long ranges.
    let has_close_gaps = space.unaligned_run_bytes.is_some_and(|bytes| {
        bytes < UNALIGNED_RUN_BYTES
            && nest.loops.iter().any(|each| (bytes + 1..=8 * bytes).contains(&each.stride.to.value))
    });
    let is_scattered = !same_order && nest.word >= 8 && nest.run_bytes() < LONG_RUN_BYTES;
    let needs_tile = (is_large && has_close_gaps && gpu.can_prefetch) || (bytes_per_sm >= HUGE_BYTES && is_scattered);
    let is_shifted = !needs_tile && has_warp_runs && (nest.word < 8 || is_large);
    if let Some(shifted) = Shifted::new(nest).filter(|_| is_shifted) {
        return KernelVariant::Shifted(shifted);
    }
    let is_sparse = space.order(Side::Src).next().is_some_and(|i| space.stride(Side::Src, i) >= nest.src_word + SECTOR);
    let is_dst_dense = nest.loops[0].stride.to.value == nest.word;
    let has_wide_words = nest.word == VECTOR || (nest.word >= 4 && nest.word == nest.src_word && is_dst_dense);
    let is_wide = nest.word >= 8 || (nest.src_word >= 8 && !is_large);
    let has_wide_runs = (is_wide && has_warp_runs) || (nest.word == VECTOR && nest.run_bytes() >= 3 * SECTOR);
    let is_coalesced = has_wide_runs || (same_order && (has_wide_words || is_sparse));
    if (needs_tile || !is_coalesced)
        && space.can_be_tiled()
        && let Some(tile) = find_best_tile(space, gpu)
    {
        return KernelVariant::Tile(tile);
    }
    // One vector in flight for each thread keeps the memory busy, and more only scatter its accesses.
    KernelVariant::Direct(Direct::new(nest, if nest.word == VECTOR { 1 } else { 4 }))
}
