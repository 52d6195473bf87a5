//! Searches for the tile, and the way to run it, with the lowest estimated cost.

use super::builder::TileBuilder;
use super::candidates::{list_block_orders, list_tiles};
use super::cost::{Costs, Schedule};
use super::geometry::Geometry;
use super::prefetch::PrefetchPolicy;
use super::space::IterationSpace;
use super::staging::{SharedReads, Staging, min_bank_passes};
use super::stores::Chunking;
use super::traffic::Traffic;
use crate::cuda::schedule::input::{Gpu, MAX_RESIDENT_BLOCKS};
use crate::cuda::schedule::output::{Stores, Swizzle, Tile};
use crate::cuda::schedule::value::VECTOR;

/// Bounds the planning time. Later tiles are rarely the best.
const MAX_TILES_EXAMINED: usize = 64;

/// The cycles that narrow stores or large indices must save when the values are arguments. Each is one more kernel to
/// compile.
const EXTRA_KERNEL_CYCLES: f64 = 3000.0;

pub(super) fn find_best_tile(space: IterationSpace, gpu: Gpu) -> Option<Tile> {
    let spaces = space.with_chains();
    let tiles: Vec<_> = spaces.iter().map(list_tiles).collect();
    let mut best: Option<(f64, Tile)> = None;
    for (lowest, geometry) in rank_tiles(&tiles, gpu).iter().take(MAX_TILES_EXAMINED) {
        let best_cost = best.as_ref().map_or(f64::INFINITY, |best| best.0);
        if *lowest >= best_cost {
            break;
        }
        let with_time = |order: Vec<usize>| (Traffic::new(geometry, &order).time(PrefetchPolicy::NONE), order);
        let (_, order) = list_block_orders(geometry).into_iter().map(with_time).min_by(|a, b| a.0.total_cmp(&b.0))?;
        best = build_tile(geometry, &Chunking::all(geometry), &order, None, gpu, best_cost).or(best);
    }
    best.map(|(_, tile)| tile)
}

/// The tiles that fit, each with a lower bound on its cost, cheapest first.
pub(crate) fn rank_tiles<'a>(tiles: &'a [Vec<Geometry<'a>>], gpu: Gpu) -> Vec<(f64, &'a Geometry<'a>)> {
    let with_lower_bound = |geometry| {
        let (costs, staged) = (Costs::new(geometry, gpu), Staging::new(geometry, 0).bytes);
        let lowest = || costs.schedule(&Traffic::new(geometry, &[]), costs.estimate_loads(), staged).cost;
        (staged <= gpu.max_block_bytes()).then(|| (lowest(), geometry))
    };
    let mut tiles: Vec<_> = tiles.iter().flatten().filter_map(with_lower_bound).collect();
    tiles.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
    tiles
}

/// The cheapest of `chunkings` for a tile, with its cost, if that is below `best_cost`. Tests set `prefetching`.
pub(crate) fn build_tile(
    geometry: &Geometry,
    chunkings: &[Chunking],
    order: &[usize],
    prefetching: Option<PrefetchPolicy>,
    gpu: Gpu,
    mut best_cost: f64,
) -> Option<(f64, Tile)> {
    let (costs, traffic, nest) = (Costs::new(geometry, gpu), Traffic::new(geometry, order), geometry.space.nest);
    let builders = [0, VECTOR].map(|padding| TileBuilder::new(geometry, Staging::new(geometry, padding)));
    let extra_kernel_cost = EXTRA_KERNEL_CYCLES / gpu.cycles_to_copy(geometry.space.count as f64 * nest.word as f64);
    let mut best = None;
    for builder in builders.iter().filter(|builder| builder.staging.bytes <= gpu.max_block_bytes()) {
        for &chunking in chunkings {
            let variant_count = u8::from(chunking.count * nest.word < VECTOR)
                + u8::from(!builder.has_15_bit_indices() && !builder.is_general());
            let compile_penalty =
                if builder.is_static { 1.0 } else { 1.0 + extra_kernel_cost * f64::from(variant_count) };
            let cheapest = |is_swizzled, passes| {
                let schedule =
                    costs.schedule(&traffic, costs.estimate_work(chunking, is_swizzled, passes), builder.staging.bytes);
                Schedule { cost: schedule.cost * compile_penalty, ..schedule }
            };
            // Finding the bank conflicts takes longest, so first test the cost without any.
            if cheapest(false, min_bank_passes(nest.src_word)).cost >= best_cost {
                continue;
            }
            let stores = Stores::new(builder, chunking);
            let reads = SharedReads::sample(&stores, nest.src_word);
            let unswizzled = (reads.count_passes(Swizzle::NONE), Swizzle::NONE);
            let swizzles = Swizzle::all().filter(|_| unswizzled.0 > min_bank_passes(nest.src_word));
            let swizzled =
                swizzles.map(|swizzle| (reads.count_passes(swizzle), swizzle)).min_by(|a, b| a.0.total_cmp(&b.0));
            for (passes, swizzle) in [unswizzled].into_iter().chain(swizzled) {
                let schedule = cheapest(!swizzle.is_none(), passes);
                if schedule.cost < best_cost {
                    (best_cost, best) = (schedule.cost, Some((builder, stores.clone(), swizzle, schedule)));
                }
            }
        }
    }
    let (builder, stores, swizzle, schedule) = best?;
    let mut tile = builder.finish(stores, swizzle, order, prefetching.unwrap_or(schedule.prefetching), gpu);
    if schedule.resident_blocks < MAX_RESIDENT_BLOCKS {
        tile.reserved_bytes =
            gpu.shared_bytes_for(schedule.resident_blocks).clamp(tile.shared_bytes, gpu.max_block_bytes());
    }
    Some((best_cost, tile))
}
