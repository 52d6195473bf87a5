//! What each block of a tile kernel prefetches into the L2 cache for a later block.

use super::builder::TileBuilder;
use super::geometry::{BURST, Geometry, Run};
use super::space::Side;
use crate::cuda::schedule::index_map::{IndexMap, OffsetPair};
use crate::cuda::schedule::input::{Gpu, LARGE_BYTES};
use crate::cuda::schedule::output::{DstRuns, Prefetch};
use crate::cuda::schedule::value::{KernelValue, SECTOR, literal};

/// The prefetch distance, in cycles of copying: about 2 µs. Twice that, about 8 MB, is slower than no prefetch.
const CYCLES_AHEAD: f64 = 4400.0;

/// A source whose own runs are shorter would have too much of its gaps read with the bursts.
const MIN_BYTES_FOR_BURSTS: i64 = 8 * BURST;

/// Which of the destination's sectors are prefetched.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum DstSectors {
    None,
    /// Those at the ends of each contiguous run.
    Ends,
    All,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct PrefetchPolicy {
    pub src: bool,
    pub dst: DstSectors,
}

impl PrefetchPolicy {
    pub const NONE: Self = Self { src: false, dst: DstSectors::None };

    /// Every choice that suits the tile.
    pub fn all(geometry: &Geometry, gpu: Gpu) -> impl Iterator<Item = Self> + use<> {
        // Prefetching the gaps of a copy that fits the cache was no faster.
        let bytes = geometry.space.count.saturating_mul(geometry.space.nest.word);
        let is_large = bytes >= LARGE_BYTES * i64::from(gpu.multiprocessors);
        let is_useful =
            gpu.can_prefetch && is_large && geometry.tile_count > compute_distance(geometry, DstSectors::None, gpu);
        // Where a padded destination skips words, its addresses lie outside the buffer.
        let is_dst_padded = geometry.space.nest.epilogue.as_ref().is_some_and(|epilogue| epilogue.dst_count > 0);
        let has_ends =
            is_useful && geometry.space.unaligned_run_bytes.is_some() && geometry.overlap.is_none() && !is_dst_padded;
        let has_gaps = has_ends && geometry.dst.bytes > geometry.contiguous.bytes;
        let sectors = [DstSectors::None, DstSectors::Ends, DstSectors::All].into_iter();
        let sectors = sectors.take(1 + usize::from(has_ends) + usize::from(has_gaps));
        let src_gains = is_useful && src_can_gain(geometry);
        sectors.flat_map(move |dst| {
            [false, true].into_iter().take(1 + usize::from(src_gains)).map(move |src| Self { src, dst })
        })
    }
}

/// Prefetching a source whose runs are whole bursts was no faster, unless the block prefetches the destination anyway.
fn src_can_gain(geometry: &Geometry) -> bool {
    let space = geometry.space;
    space.dense_src_bytes >= MIN_BYTES_FOR_BURSTS
        && (space.unaligned_run_bytes.is_some() || !geometry.src.is_in_bursts())
}

/// The prefetch distance in blocks.
fn compute_distance(geometry: &Geometry, sectors: DstSectors, gpu: Gpu) -> i64 {
    let touched = |run: Run| (geometry.run_count(run) * run.bytes.max(SECTOR)) as f64;
    let moved = touched(geometry.src) + touched(geometry.dst) * if sectors == DstSectors::All { 2.0 } else { 1.0 };
    (CYCLES_AHEAD / gpu.cycles_to_copy(moved / 2.0)) as i64 + 1
}

impl Prefetch {
    pub fn new(builder: &TileBuilder, prefetching: PrefetchPolicy, tiles: KernelValue, gpu: Gpu) -> Self {
        let (geometry, sectors) = (builder.geometry, prefetching.dst);
        let distance = compute_distance(geometry, sectors, gpu);
        // Prefetching takes a fifth of the compile time. A kernel keeps it unused only if larger copies share it.
        let is_shared = gpu.can_prefetch && (src_can_gain(geometry) || geometry.space.nest.src_word < 4);
        let run = if sectors == DstSectors::All { geometry.dst } else { geometry.contiguous };
        Self {
            distance: builder.value(distance),
            blocks: match prefetching == PrefetchPolicy::NONE {
                true => KernelValue { value: 0, is_static: builder.is_static || !is_shared },
                false => tiles - literal(distance),
            },
            src_runs: builder.value(if prefetching.src { geometry.run_count(geometry.src) } else { 0 }),
            dst: (sectors != DstSectors::None).then(|| {
                let stride = |index: usize| builder.offsets(0, geometry.space.stride(Side::Dst, index));
                let outside = geometry.mapped_loops(Side::Dst).filter(|&index| !run.contains(index));
                let loops = outside.flat_map(|index| builder.expand_loop(Side::Src, index, stride));
                DstRuns {
                    count: builder.value(geometry.run_count(run)),
                    bytes: builder.value(run.bytes),
                    is_whole: builder.value((sectors == DstSectors::All).into()),
                    slide: builder.slide(Side::Src, geometry.run_count(run)),
                    map: IndexMap::new(OffsetPair::ZERO, loops, builder.is_static),
                }
            }),
        }
    }
}
