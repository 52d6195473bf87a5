//! Estimates the time of a tiled copy, relative to the memcpy baseline.
//!
//! There are four limits: memory (`traffic.rs`), instruction issue, the shared-memory banks, and the latency of one
//! block at low occupancy. The weights were fitted to the `sweep` test's timings on an H100 and an H200, mainly to
//! minimise the time of the selected tile: the workloads, 100 random layouts and 150 permutations, from 1 MB up.

use super::geometry::{Geometry, Run};
use super::prefetch::{DstSectors, PrefetchPolicy};
use super::space::Side;
use super::stores::{Chunking, StoreKind, segment_words};
use super::traffic::Traffic;
use crate::cuda::schedule::index_map::{round_depth, round_tiling_depth};
use crate::cuda::schedule::input::{Gpu, MAX_RESIDENT_BLOCKS};
use crate::cuda::schedule::value::{SECTOR, THREADS, VECTOR};

/// The memory traffic for each multiprocessor's cycle, in bytes, that the weights are scaled to: an H200's.
const REFERENCE_BYTES_PER_CYCLE: f64 = 18.4;

/// Instruction counts.
mod per {
    pub const THREAD: f64 = 49.0;
    pub const THREAD_PER_CUT: f64 = 5.7;
    pub const LOAD: f64 = 38.0;
    pub const LOAD_IF_UNALIGNED: f64 = 17.0;
    pub const CARRY: f64 = 2.2;
    pub const PREFETCHED_RUN: f64 = 52.0;
    pub const PREFETCHED_ENDS: f64 = 9.4;
    pub const READ: f64 = 0.83;
    pub const READ_IF_SWIZZLED: f64 = 1.0;
    pub const READ_IF_TRANSPOSED: f64 = 2.0;
    pub const CROSSING: f64 = 0.8;
    pub const SEGMENT: f64 = 3.9;
    pub const ALIGNED_CHUNK: f64 = 6.5;
    pub const UNALIGNED_CHUNK: f64 = 26.0;
    pub const UNALIGNED_END: f64 = 39.0;
}

/// What a multiprocessor can do for a thread in the time that memory takes to read and write its vector.
const INSTRUCTIONS_PER_VECTOR: f64 = 120.0;
const BANK_PASSES_PER_VECTOR: f64 = 46.0;

/// The share of the banks' time that is lost even when they are not the limit.
const BUSY_BANKS: f64 = 0.03;

/// The share of a bank pass that a global access's pass takes, and the passes that each run adds.
const GLOBAL_PASS: f64 = 0.39;
const RUN_PASSES: f64 = 12.0;

/// The cost of transposed stores that write one sector of each cache line at a time.
const STRIDED_TRANSPOSED_STORES: f64 = 0.062;
const LINE: i64 = 128;

/// A block's lifetime, in the same unit of time: the wait for the source, and what each instruction and pass adds.
const LIFETIME: f64 = 1400.0;
const LIFETIME_IF_PREFETCHED: f64 = 600.0;
const LIFETIME_PER_INSTRUCTION: f64 = 0.016;
const LIFETIME_PER_PASS: f64 = 0.013;

/// What each instruction and pass of the last block adds to the end of the copy, where nothing hides it.
const TAIL_PER_INSTRUCTION: f64 = 0.002;
const TAIL_PER_PASS: f64 = 0.0038;

/// The work that one block does, summed over its threads, and what the way that it stores adds to the memory's time.
pub(super) struct Work {
    pub instructions: f64,
    pub passes: f64,
    pub memory: f64,
}

/// A copy's time, and the settings that reach it.
pub(super) struct Schedule {
    pub cost: f64,
    pub prefetching: PrefetchPolicy,
    pub resident_blocks: i64,
}

/// The estimates for one tile.
pub(super) struct Costs<'a> {
    geometry: &'a Geometry<'a>,
    gpu: Gpu,
    words: f64,
    /// Turns a block's work into time.
    per_vector: f64,
    /// The device's bandwidth for each multiprocessor, relative to the reference.
    pressure: f64,
    /// The tiles that one multiprocessor gets, on average.
    tiles_per_sm: f64,
    /// The instructions that turn an index within the tile into addresses.
    decoding: f64,
}

impl<'a> Costs<'a> {
    pub fn new(geometry: &'a Geometry<'a>, gpu: Gpu) -> Self {
        let (words, tiles) = (geometry.count as f64, geometry.tile_count as f64);
        let moved = |run: Run| (run.bytes + (SECTOR - run.alignment).max(0)) as f64 * words / run.words as f64;
        let pressure = gpu.bytes_per_cycle / REFERENCE_BYTES_PER_CYCLE;
        let vectors = (moved(geometry.src) + moved(geometry.dst)) / (2 * VECTOR) as f64;
        let per_vector = pressure * geometry.redundancy() / vectors;
        let tiles_per_sm = tiles / gpu.available_sms().max(1) as f64;
        let decoding = per::CARRY * round_depth(geometry.mapped_rank().saturating_sub(1)) as f64;
        Self { geometry, gpu, words, per_vector, pressure, tiles_per_sm, decoding }
    }

    /// The best way to prefetch, and the best number of blocks for a multiprocessor. Reserving more shared memory than
    /// a block needs lowers that number.
    pub fn schedule(&self, traffic: &Traffic, work: Work, staged_bytes: i64) -> Schedule {
        let max_blocks = self.gpu.resident_blocks(staged_bytes).min(MAX_RESIDENT_BLOCKS);
        let min_blocks = self.gpu.resident_blocks(self.gpu.max_block_bytes()).min(max_blocks);
        let mut contention = [0.0; MAX_RESIDENT_BLOCKS as usize + 1];
        for blocks in min_blocks..=max_blocks {
            contention[blocks as usize] =
                traffic.estimate_contention(blocks, self.tiles_per_sm, staged_bytes, self.pressure);
        }
        // The multiprocessor with the most tiles finishes last.
        let per_vector = self.per_vector * self.tiles_per_sm.ceil() / self.tiles_per_sm;
        let banks = per_vector * work.passes / BANK_PASSES_PER_VECTOR;

        let mut best = Schedule { cost: f64::INFINITY, prefetching: PrefetchPolicy::NONE, resident_blocks: max_blocks };
        for prefetching in PrefetchPolicy::all(self.geometry, self.gpu) {
            let memory = traffic.time(prefetching) + work.memory + BUSY_BANKS * banks;
            let instructions = work.instructions + self.estimate_prefetch(prefetching);
            let issue = per_vector * instructions / INSTRUCTIONS_PER_VECTOR;
            let wait = if prefetching.src { LIFETIME_IF_PREFETCHED } else { LIFETIME };
            let lifetime = wait + LIFETIME_PER_INSTRUCTION * instructions + LIFETIME_PER_PASS * work.passes;
            let tail = TAIL_PER_INSTRUCTION * instructions + TAIL_PER_PASS * work.passes;
            let (mut lowest, mut resident_blocks) = (f64::INFINITY, max_blocks);
            for blocks in min_blocks..=max_blocks {
                // In this 8-norm the worst limit dominates, but the others still count.
                let latency = self.per_vector * lifetime / blocks as f64;
                let limits = [memory + contention[blocks as usize], issue, banks, latency];
                let sum = limits.iter().map(|limit| limit.powi(8)).sum();
                if sum < lowest {
                    (lowest, resident_blocks) = (sum, blocks);
                }
            }
            let cost = lowest.sqrt().sqrt().sqrt() + self.per_vector * tail / self.tiles_per_sm;
            if cost < best.cost {
                best = Schedule { cost, prefetching, resident_blocks };
            }
        }
        best
    }

    /// The instructions that prefetch a later tile.
    fn estimate_prefetch(&self, prefetching: PrefetchPolicy) -> f64 {
        let runs = |run: Run| round_to_warps(self.words / run.words as f64);
        let src = if prefetching.src { per::PREFETCHED_RUN * runs(self.geometry.src) } else { 0.0 };
        src + match prefetching.dst {
            DstSectors::None => 0.0,
            DstSectors::Ends => per::PREFETCHED_ENDS * runs(self.geometry.contiguous),
            DstSectors::All => per::PREFETCHED_RUN * runs(self.geometry.dst),
        }
    }

    /// The work of staging a tile.
    pub fn estimate_loads(&self) -> Work {
        let geometry = self.geometry;
        let loads = self.words / geometry.src.words as f64 * geometry.src.vectors() as f64;
        let unaligned = if geometry.has_aligned_loads() { 0.0 } else { per::LOAD_IF_UNALIGNED };
        let per_load = per::LOAD + unaligned + self.decoding;
        let cuts = geometry.space.order(Side::Dst).filter(|&index| geometry.is_cut(index)).count();
        let per_thread = per::THREAD + per::THREAD_PER_CUT * round_tiling_depth(cuts.saturating_sub(1)) as f64;
        let runs = self.words / geometry.src.words as f64 + self.words / geometry.dst.words as f64;
        Work {
            instructions: round_to_warps(loads) * per_load + THREADS as f64 * per_thread,
            passes: GLOBAL_PASS * 4.0 * loads + RUN_PASSES * runs,
            memory: 0.0,
        }
    }

    /// The work of staging a tile and storing it, if a warp's shared read takes this many passes through the banks.
    pub fn estimate_work(&self, chunking: Chunking, is_swizzled: bool, passes: f64) -> Work {
        let (geometry, nest, run) = (self.geometry, self.geometry.space.nest, self.geometry.contiguous);
        let (reads, count) = (self.words / chunking.words_per_read(geometry) as f64, chunking.count as f64);
        let predicates = nest.epilogue.as_ref().map_or(0.0, |epilogue| 1.0 + epilogue.predicates.len() as f64);
        let mut per_read = per::READ + if is_swizzled { per::READ_IF_SWIZZLED } else { 0.0 } + 2.0 * predicates;
        let (per_chunk, mut setup, mut memory) = (self.decoding * (1.0 + predicates), 0.0, 0.0);

        let per_chunk = match chunking.kind {
            StoreKind::Aligned { crossed, transposed, .. } => {
                if crossed > 0 {
                    setup = THREADS as f64 * count * (per::CROSSING + self.decoding) * (1.0 + predicates);
                }
                if let Some(step) = transposed.map(|index| geometry.space.stride(Side::Dst, index)) {
                    per_read += per::READ_IF_TRANSPOSED;
                    let share = if step >= LINE { 0.0 } else { (SECTOR as f64 / step as f64).min(1.0) };
                    memory = STRIDED_TRANSPOSED_STORES * share;
                }
                per::ALIGNED_CHUNK + per_chunk
            }
            StoreKind::Unaligned => {
                let (first_extent, crossings) = geometry.crossings_in_run();
                if crossings > 0 {
                    let segment = count.min(segment_words(first_extent) as f64);
                    per_read += per::CROSSING + (per::SEGMENT + 2.0 * round_depth(crossings) as f64) / segment;
                }
                if geometry.overlap.is_none() && count > 1.0 {
                    setup = round_to_warps(self.words / run.words as f64 * count) * per::UNALIGNED_END;
                }
                per_read += predicates * self.decoding;
                per::UNALIGNED_CHUNK + self.decoding
            }
        };
        let store_passes = self.words * (nest.word as f64 / 4.0).max(1.0 / count);
        let loading = self.estimate_loads();
        Work {
            instructions: loading.instructions + setup + reads * per_read + round_to_warps(reads / count) * per_chunk,
            passes: loading.passes + reads * passes + GLOBAL_PASS * store_passes,
            memory,
        }
    }
}

/// A warp takes as long with one thread as with all.
fn round_to_warps(threads: f64) -> f64 {
    (threads as u64).next_multiple_of(32) as f64
}
