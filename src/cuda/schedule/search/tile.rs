//! Assembles the schedule of a tile kernel.

use super::builder::TileBuilder;
use super::prefetch::PrefetchPolicy;
use super::space::Side;
use crate::cuda::schedule::index_map::{
    IndexMap, Loop, OffsetPair, Runs, add_backward_span, equalize_depths, round_tiling_depth,
};
use crate::cuda::schedule::input::{Gpu, LoopPredicate};
use crate::cuda::schedule::output::{Cut, Predicate, Prefetch, Stores, Swizzle, Tile, Tiling};
use crate::cuda::schedule::value::{KernelValue, needs_64_bits};

impl TileBuilder<'_> {
    /// `order` lists the loops from the one along which consecutive blocks advance.
    pub fn finish(
        &self,
        mut stores: Stores,
        mut swizzle: Swizzle,
        order: &[usize],
        prefetching: PrefetchPolicy,
        gpu: Gpu,
    ) -> Tile {
        let (geometry, nest) = (self.geometry, self.geometry.space.nest);
        let run = geometry.src;
        let stride = |index: usize| self.offsets(nest.loops[index].stride.from.value, self.staging.strides[index]);
        let rows = geometry.mapped_loops(Side::Src).filter(|&index| !run.contains(index));
        let rows = rows.flat_map(|index| self.expand_loop(Side::Dst, index, stride));
        let mut loads = Runs {
            count: self.value(geometry.run_count(run)),
            bytes: self.value(run.bytes),
            chunks: self.value(run.vectors()),
            map: IndexMap::new(OffsetPair::ZERO, rows, self.is_static),
        };

        // Runs are loaded from their lowest address up. On a chain's other side, it is the maps that move along it.
        let start = OffsetPair { from: nest.start.from - self.run_lead(), ..nest.start };
        let mut tiling = self.build_tiling(order, start, |index| {
            let (OffsetPair { from, to }, zero) = (nest.loops[index].stride, self.value(0));
            let unless_chained = |side, stride| if geometry.space.is_in_chain(side, index) { zero } else { stride };
            OffsetPair { from: unless_chained(Side::Dst, from), to: unless_chained(Side::Src, to) }
        });
        let mut prefetch = Prefetch::new(self, prefetching, tiling.map.items, gpu);
        if !self.is_static {
            tiling.map.pad(round_tiling_depth(tiling.map.carries.len()), false);
            let dst_map = prefetch.dst.as_mut().map(|runs| &mut runs.map);
            let read_bytes = stores.shared_read_bytes(nest.src_word);
            let (is_linear, store_map) = match &mut stores {
                Stores::Aligned { is_linear, map, .. } => (*is_linear, map),
                Stores::Unaligned { along_run, runs, .. } => (along_run.carries.is_empty(), &mut runs.map),
            };
            equalize_depths([&mut loads.map, store_map].into_iter().chain(dst_map), false);
            // An unused swizzle would double the instructions of a linear gather of narrow words.
            let is_static = swizzle.is_none() && is_linear && read_bytes < 4;
            (swizzle.shift.is_static, swizzle.mask.is_static) = (is_static, is_static);
        }

        let epilogue = nest.epilogue.as_ref();
        let is_tiling_wide = needs_64_bits(nest.max_offset());
        Tile {
            extents: geometry.extents[..nest.loops.len()].to_vec(),
            is_src_aligned: geometry.has_aligned_loads(),
            has_chain: geometry.space.has_chain(),
            has_15_bit_indices: self.has_15_bit_indices(),
            is_wide: needs_64_bits(geometry.max_offset()) || (is_tiling_wide && epilogue.is_some()),
            is_tiling_wide,
            src_span: nest.src_span,
            swizzle,
            tiling,
            prefetch,
            slide: self.slide(Side::Dst, loads.count.value),
            shared_steps: self.shared_steps(),
            loads,
            stores,
            epilogue: epilogue
                .map(|epilogue| epilogue.flatten(self.is_static, |predicate| self.build_predicate(order, predicate))),
            shared_bytes: self.staging.bytes,
            reserved_bytes: self.staging.bytes,
        }
    }

    /// The loads' map slides along the destination's chain, and the stores' along the source's. These values bring the
    /// two to the same shared addresses. Only uneven rows make the stores slide along the first too.
    fn shared_steps(&self) -> [KernelValue; 2] {
        let stride = |side| self.geometry.space.chain_head(side).map(|head| self.staging.strides[head]);
        let steps =
            [stride(Side::Dst).filter(|_| !self.geometry.has_uneven_rows()), stride(Side::Src).map(|stride| -stride)];
        steps.map(|step| self.chain_value(step))
    }

    fn build_tiling(&self, order: &[usize], start: OffsetPair, stride: impl Fn(usize) -> OffsetPair) -> Tiling {
        let geometry = self.geometry;
        let (mut loops, mut cuts, mut blocks) = (Vec::new(), Vec::new(), self.value(1));
        for &index in order.iter().filter(|&&index| geometry.is_cut(index)) {
            let tiles = self.value(geometry.tiles(index));
            loops.push(Loop { extent: tiles, stride: stride(index).scale(self.value(geometry.step(index))) });
            if geometry.extent(index) > 1 {
                let back = geometry.last_start(index) - (tiles.value - 1) * geometry.step(index);
                let last_tile_shift = stride(index).scale(self.value(back));
                let [is_src, is_dst] = [Side::Src, Side::Dst].map(|side| geometry.space.is_in_chain(side, index));
                let slide = [geometry.step(index), geometry.last_start(index)];
                let slide = slide.map(|steps| self.chain_value((is_src || is_dst).then_some(steps)));
                let is_first = is_dst || geometry.overlap.is_some_and(|overlap| overlap.0 == index);
                let rank = if is_first { 0 } else { 1 + usize::from(is_src) };
                cuts.push((rank, Cut { blocks_per_step: blocks, tiles, last_tile_shift, slide }));
            }
            blocks = blocks * tiles;
        }
        assert!(cuts.len() <= 2, "a tile cuts at most two loops");
        let (one, slide) = (self.value(1), [self.chain_value(None); 2]);
        cuts.resize(2, (1, Cut { blocks_per_step: one, tiles: one, last_tile_shift: self.offsets(0, 0), slide }));
        cuts.sort_by_key(|cut| cut.0);
        Tiling { map: IndexMap::new(start, loops, self.is_static), cuts: [cuts[0].1, cuts[1].1] }
    }

    fn build_predicate(&self, order: &[usize], predicate: &LoopPredicate) -> Predicate {
        let step = |index: usize| OffsetPair::read_only(predicate.steps[index] * self.value(1));
        let loops = || self.geometry.inner_loops(Side::Dst).map(|index| self.inner_loop(index, step(index)));
        let lowest = self.value(0) - add_backward_span(self.value(0), loops());
        let highest = loops().fold(lowest, |highest, each| highest + each.read_span());
        let tiling = self.build_tiling(order, OffsetPair::read_only(predicate.start), step);
        let words = IndexMap::new(OffsetPair::ZERO, loops(), self.is_static);
        Predicate { limit: predicate.limit, words, tiles: Some((tiling, [lowest, highest])) }
    }
}
