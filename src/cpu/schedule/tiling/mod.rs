//! Divides an unconverted copy into tiles, and each tile into micro-tiles.
//!
//! A **micro-tile** is what one microkernel call copies: a few KiB that read whole cache lines and write runs of
//! several. A **tile** is a group of micro-tiles that together read long runs; it is prefetched during the previous
//! tile. Both are boxes of indices, visited in the destination's order. An axis of which a micro-tile has several
//! indices but not all is **split**, and its last micro-tile may be shorter.

mod memory_access;
mod microkernel;
mod shuffle;
mod types;

pub(crate) use shuffle::{MAX_STEP_BYTES, MAX_STEP_LANES, MAX_WINDOWS};
use types::{DST_RUN_BYTES, split_extent};
pub(crate) use types::{MAX_AXES, Microkernel, Role, StoreMode, TiledAxis, Tiling};

use super::limits::{CpuCapabilities, LINE_BYTES, MAX_OPEN_RUNS, max, min};
use super::loops::{ChunkLoops, LoopKernel};
use crate::seq::algorithms::const_for;

const MICRO_TILE_BYTES: usize = 4 << 10;
const SRC_RUN_BYTES: usize = 1024;
const MIN_TILE_BYTES: usize = 16 << 10;
const MAX_TILE_BYTES: usize = 96 << 10;

impl Tiling {
    /// `None` if untiled loops around `loop_kernel` are as fast, or if no buffer can hold the operands.
    pub(super) const fn new(loops: &ChunkLoops<'_>, loop_kernel: LoopKernel, cpu: &CpuCapabilities) -> Option<Self> {
        let (mut src_span, mut dst_span) = (1usize, 1usize);
        const_for!(0..loops.axes.len(), |i| {
            let axis = loops.axes[i];
            src_span = src_span.saturating_add((axis.extent - 1).saturating_mul(axis.src.unsigned_abs()));
            dst_span = dst_span.saturating_add((axis.extent - 1).saturating_mul(axis.dst.unsigned_abs()));
        });
        // With this margin, none of the tiling's arithmetic overflows.
        let largest_bytes = max(max(src_span, dst_span).saturating_mul(loops.element_bytes), loops.total_bytes());
        if loops.total_bytes() == 0 || largest_bytes > isize::MAX as usize / 8 {
            return None;
        }

        let mut tiling = Self::with_unit_tiles(loops);
        if !matches!(tiling.kernel, Microkernel::Runs) {
            tiling.select_microkernel(loop_kernel, cpu);
        }
        let is_chunk_loop = matches!(tiling.kernel, Microkernel::Chunks);
        let has_long_loop = tiling.rank > 0 && tiling.axes[0].extent >= 8 && tiling.src_order[0] == 0;
        let is_sequential = (is_chunk_loop || matches!(tiling.kernel, Microkernel::Runs))
            && (has_long_loop || tiling.chunk_bytes >= LINE_BYTES);
        if tiling.traffic_bytes <= cpu.private_cache_bytes
            && (is_sequential || is_chunk_loop && loops.reuses_source_lines())
        {
            return None;
        }
        tiling.grow_micro_tile();
        tiling.grow_tile();
        tiling.select_memory_access(loops.total_bytes(), is_sequential, cpu);
        let prefetches = tiling.prefetches_src || tiling.prefetches_dst;
        if is_sequential && !prefetches && matches!(tiling.store_mode, StoreMode::Direct) {
            tiling.single_thread_kernel = Some(loop_kernel);
        }
        Some(tiling)
    }

    /// Micro-tiles and tiles of one chunk, or of a part of a long chunk.
    const fn with_unit_tiles(loops: &ChunkLoops<'_>) -> Self {
        let is_long = loops.chunk_bytes >= DST_RUN_BYTES;
        let mut tiling = Self::scalar(if is_long { 1 } else { loops.chunk_bytes });
        if is_long {
            tiling.push_axis(loops.chunk_bytes, 1, 1);
            (tiling.kernel, tiling.axes[0].role) = (Microkernel::Runs, Role::Pattern);
            tiling.axes[0].micro_tile =
                split_extent(loops.chunk_bytes, MICRO_TILE_BYTES, 2 * MICRO_TILE_BYTES, LINE_BYTES);
        }
        const_for!(0..loops.axes.len(), |i| {
            let (axis, element_bytes) = (loops.axes[i], loops.element_bytes as isize);
            tiling.push_axis(axis.extent, axis.src * element_bytes, axis.dst * element_bytes);
        });
        let line_bytes = loops.chunk_count.saturating_mul(max(loops.chunk_bytes, LINE_BYTES));
        let src_span = (tiling.src_bounds.1 - tiling.src_bounds.0) as usize;
        tiling.traffic_bytes = min(line_bytes, src_span) + min(line_bytes, tiling.dst_span);
        tiling
    }

    /// Adds layers until the micro-tile uses whole source lines, writes long runs, and amortises its set-up.
    const fn grow_micro_tile(&mut self) {
        const_for!(0..self.rank, |position| {
            let i = self.src_order[position] as usize;
            if let stride @ 1.. = self.axes[i].src.unsigned_abs()
                && !matches!(self.kernel, Microkernel::Transpose)
            {
                self.extend_micro_tile(i, Role::Layer, max(LINE_BYTES, 4 * self.chunk_bytes).div_ceil(stride), 1);
            }
        });
        let (mut run_bytes, mut i) = (self.chunk_bytes, 0);
        while i < self.rank {
            let len = self.axes[i].micro_tile;
            let factor = max(DST_RUN_BYTES.div_ceil(run_bytes * len), MICRO_TILE_BYTES / self.micro_tile_bytes());
            if !self.extend_micro_tile(i, Role::Layer, len * max(factor, 1), len) {
                break;
            }
            run_bytes *= self.axes[i].extent;
            i += 1;
        }
    }

    /// Adds micro-tiles until the tile reads long runs, and lasts long enough to hide the next tile's prefetches.
    const fn grow_tile(&mut self) {
        const_for!(0..self.rank, |i| self.axes[i].tile = self.axes[i].micro_tile);
        let mut bytes = self.micro_tile_bytes();
        // The gaps between source chunks occupy the cache too.
        let min_stride = if self.rank > 0 { self.axes[self.src_order[0] as usize].src.unsigned_abs() } else { 0 };
        let sparsity = max(min(min_stride, LINE_BYTES) / self.chunk_bytes, 1);
        let max_bytes = min(MAX_TILE_BYTES / sparsity, MAX_OPEN_RUNS * max(self.dst_run_bytes(), LINE_BYTES));
        const_for!(0..self.rank, |position| {
            let i = self.src_order[position] as usize;
            if let Some(target_len) = SRC_RUN_BYTES.checked_div(self.axes[i].src.unsigned_abs()) {
                bytes = self.extend_tile(i, target_len, bytes, max_bytes);
            }
        });
        const_for!(0..self.rank, |i| {
            bytes = self.extend_tile(i, self.axes[i].tile * (MIN_TILE_BYTES / bytes), bytes, max_bytes);
        });
    }

    /// Extends a tile of `bytes` to about `target_len` indices of axis `i`, and returns its new size.
    const fn extend_tile(&mut self, i: usize, target_len: usize, bytes: usize, max_bytes: usize) -> usize {
        let TiledAxis { extent, micro_tile, tile, .. } = self.axes[i];
        let bytes_per_index = bytes / tile;
        if tile < min(target_len, extent) {
            let max_count = max_bytes / bytes_per_index / micro_tile;
            let count = split_extent(extent.div_ceil(micro_tile), target_len.div_ceil(micro_tile), max_count, 1);
            self.axes[i].tile = max(tile, min(count * micro_tile, extent));
        }
        bytes_per_index * self.axes[i].tile
    }
}
