//! Estimates the memory time of a tiled copy, relative to the memcpy baseline.
//!
//! The weights here and in `cost.rs` describe the hardware, and no particular layout.

use super::geometry::{Geometry, Run};
use super::prefetch::{DstSectors, PrefetchPolicy};
use super::space::Side;
use crate::cuda::schedule::value::SECTOR;

/// What a side's runs cost where they start and end.
struct RunCosts {
    /// Starting a run costs as much as this many bytes of it.
    start_bytes: f64,
    /// For each unit of transfer, the cost of the part that belongs to another tile.
    overhangs: &'static [(i64, f64)],
    /// How much of that is saved if the other tile follows at once, and after how many blocks half as much is.
    neighbor: (f64, f64),
}

const READS: RunCosts =
    RunCosts { start_bytes: 0.22, overhangs: &[(64, 0.21), (128, 0.063), (256, 0.031)], neighbor: (0.7, 560.0) };
const WRITES: RunCosts = RunCosts {
    start_bytes: 0.64,
    overhangs: &[(32, 0.88), (64, 0.046), (128, 0.013), (256, 0.031)],
    neighbor: (0.78, 7.5),
};

/// The memory is fastest when the blocks that run at one time, which move about `WAVE_BYTES`, cover one long range.
/// A side in short ranges costs `SCATTER`, and half that where they are `HALF_SCATTER_BYTES` long.
const WAVE_BYTES: i64 = 4 << 20;
const SCATTER: f64 = 0.022;
const HALF_SCATTER_BYTES: f64 = 390_000.0;

/// The cost of moving a byte again where tiles overlap, which the cache partly absorbs.
const REPEATED_BYTE: f64 = 0.23;

/// The cost of not prefetching a source whose runs are not whole bursts.
const UNPREFETCHED_SRC: f64 = 0.014;

/// The cost of sectors that hold a gap in the destination, if they are not prefetched, if those at the runs' ends are,
/// and if all are. Then the cost of prefetching the ends, and of each sector that was not needed.
const GAPS: [f64; 3] = [0.31, 0.22, 0.14];
const PREFETCHED_ENDS: f64 = 0.014;
const UNUSED_SECTOR: f64 = 0.13;
/// By what share that cost rises if tiles cut the runs between the gaps, and if a wave's ranges are short.
const GAPS_IF_CUT: f64 = 1.4;
const GAPS_IF_SCATTERED: (f64, f64) = (0.49, 30_000.0);

/// The bytes in flight on a multiprocessor beyond which accesses scatter, and the cost of each doubling. It is higher
/// for sectors that are written in part, which wait in the cache for the rest. On an H100 the effect starts at about
/// 50 KB, so a block may reserve more shared memory than it uses, to lower the occupancy.
const WINDOW_BYTES: f64 = 69.0 * 1024.0;
const WINDOW_DOUBLING: f64 = 0.014;
const WINDOW_DOUBLING_IF_PARTIAL: f64 = 0.1;
/// A copy of this many waves of blocks pays half of that.
const HALF_CONTENTION_WAVES: f64 = 2.0;

/// The estimate for one tile and one order of its blocks.
#[derive(Clone, Copy)]
pub(super) struct Traffic {
    time: f64,
    /// What the destination's gaps cost, for each unit of `GAPS`.
    gaps: f64,
    unprefetched_src: f64,
    partial_share: f64,
    /// The bytes that one block has in flight.
    written_bytes: f64,
}

impl Traffic {
    /// An empty order gives a lower bound for all orders.
    pub fn new(geometry: &Geometry, order: &[usize]) -> Self {
        let ends = |side, run: Run, costs: RunCosts| {
            // Overlapping tiles meet at a sector's start.
            let is_trimmed = side == Side::Dst && geometry.overlap.is_some();
            let overhang =
                |unit| if is_trimmed { (unit - SECTOR) as f64 / run.bytes as f64 } else { run.overhang(unit) };
            let overhangs: f64 = costs.overhangs.iter().map(|&(unit, cost)| cost * overhang(unit)).sum();
            let proximity = find_neighbor_distance(geometry, side, run, order)
                .map_or(0.0, |blocks| decay(blocks, costs.neighbor.1));
            costs.start_bytes / run.bytes as f64 + overhangs * (1.0 - costs.neighbor.0 * proximity)
        };
        let range_bytes = if order.is_empty() { [0, i64::MAX] } else { compute_ranges(geometry, order) };
        let scatter: f64 = range_bytes.iter().map(|&bytes| SCATTER * decay(bytes, HALF_SCATTER_BYTES)).sum();
        let time = 1.0 + ends(Side::Src, geometry.src, READS) + ends(Side::Dst, geometry.dst, WRITES) + scatter;

        let gaps = geometry.space.unaligned_run_bytes.map_or(0.0, |bytes| {
            let cut = if geometry.contiguous.bytes < bytes { GAPS_IF_CUT } else { 0.0 };
            let scattered = GAPS_IF_SCATTERED.0 * decay(range_bytes[1], GAPS_IF_SCATTERED.1);
            (SECTOR as f64 / bytes as f64).min(1.0).sqrt() * (1.0 + cut) * (1.0 + scattered)
        });
        Self {
            time: time + REPEATED_BYTE * (geometry.redundancy() - 1.0),
            gaps,
            unprefetched_src: if geometry.src.is_in_bursts() { 0.0 } else { UNPREFETCHED_SRC },
            partial_share: geometry.partial_share(),
            written_bytes: (geometry.run_count(geometry.dst) * geometry.dst.bytes) as f64,
        }
    }

    pub fn time(&self, prefetching: PrefetchPolicy) -> f64 {
        let overhead = match prefetching.dst {
            DstSectors::None => 0.0,
            DstSectors::Ends => PREFETCHED_ENDS,
            DstSectors::All => UNUSED_SECTOR * (1.0 - self.partial_share),
        };
        let src = if prefetching.src { 0.0 } else { self.unprefetched_src };
        self.time + self.gaps * GAPS[prefetching.dst as usize] + overhead + src
    }

    /// The cost of `blocks` resident blocks on a multiprocessor. `pressure` is the relative bandwidth.
    pub fn estimate_contention(&self, blocks: i64, tiles_per_sm: f64, staged_bytes: i64, pressure: f64) -> f64 {
        let windows = blocks as f64 * self.written_bytes.max(staged_bytes as f64) / (WINDOW_BYTES * pressure);
        if windows <= 1.0 {
            return 0.0;
        }
        let waves = tiles_per_sm / blocks as f64;
        let doublings = windows.log2() * waves / (waves + HALF_CONTENTION_WAVES);
        doublings * (WINDOW_DOUBLING + WINDOW_DOUBLING_IF_PARTIAL * self.partial_share.sqrt())
    }
}

/// 1 at zero, a half at `half`, and towards 0 beyond.
fn decay(value: i64, half: f64) -> f64 {
    1.0 / (1.0 + value as f64 / half)
}

/// After how many blocks the tile that continues a run follows, if any does.
fn find_neighbor_distance(geometry: &Geometry, side: Side, run: Run, order: &[usize]) -> Option<i64> {
    let space = geometry.space;
    let blocks_to =
        |next| order.iter().take_while(|&&index| index != next).map(|&index| geometry.tiles(index)).product();
    let next = space.order(side).find(|&index| geometry.is_cut(index) || space.is_in_chain(side.other(), index))?;
    let is_adjacent = |steps| space.stride(side, next) * steps < run.bytes + SECTOR;
    if let Some(head) = space.chain_head(side.other()).filter(|_| space.is_in_chain(side.other(), next)) {
        let inner = space.chain_loops(side.other()).take_while(|&link| link != next);
        let steps: i64 = inner.map(|link| space.nest.loops[link].extent.value).product();
        return is_adjacent(1).then(|| steps / geometry.extent(head) * blocks_to(head));
    }
    let continues = is_adjacent(geometry.extent(next)) && (run.contains(next) || geometry.extent(next) == 1);
    continues.then(|| blocks_to(next))
}

/// The length of the ranges that one wave of blocks covers on each side, if narrow gaps are ignored.
fn compute_ranges(geometry: &Geometry, order: &[usize]) -> [i64; 2] {
    let space = geometry.space;
    let mut covered = geometry.extents.map(i64::from);
    let mut blocks = (WAVE_BYTES / (geometry.count * space.nest.word)).max(1);
    for &index in order {
        let tiles = geometry.tiles(index).min(blocks);
        covered[index] *= tiles;
        blocks /= tiles;
    }
    for side in [Side::Src, Side::Dst] {
        let mut steps = space.chain_head(side).map_or(1, |head| covered[head]);
        for link in space.chain_loops(side) {
            covered[link] = steps;
            steps = (steps / space.nest.loops[link].extent.value).max(1);
        }
    }

    [Side::Src, Side::Dst].map(|side| {
        let mut bytes = space.word(side);
        for index in space.order(side) {
            let (extent, stride) = (space.nest.loops[index].extent.value, space.stride(side, index));
            if stride / 4 > bytes + SECTOR / 4 {
                break;
            }
            bytes += (covered[index].min(extent) - 1) * stride;
            if covered[index] < extent {
                break;
            }
        }
        bytes
    })
}
