//! Selects what a tiled copy prefetches, and how it stores.

use super::types::{DST_RUN_BYTES, Microkernel, Role, StoreMode, Tiling};
use crate::cpu::schedule::limits::{CpuCapabilities, LINE_BYTES};
use crate::seq::algorithms::const_for;

/// Within this many bytes, the order of accesses does not disturb the hardware prefetcher.
const REORDER_WINDOW_BYTES: usize = 512;
/// The hardware prefetches most of a run of this size, and `memcpy` writes it without reading the destination.
const LONG_RUN_BYTES: usize = 16 << 10;
/// The number of runs that every hardware prefetcher tracks at once.
const MAX_TRACKED_RUNS: usize = 4;

impl Tiling {
    /// A copy `is_sequential` if its microkernel accesses memory in the same order as untiled loops.
    pub(super) const fn select_memory_access(
        &mut self,
        total_bytes: usize,
        is_sequential: bool,
        cpu: &CpuCapabilities,
    ) {
        let (src_runs, dst_runs) = (self.count_long_runs(true), self.count_long_runs(false));
        // With one long run in each operand, a staging buffer only adds work.
        let is_single_run = match self.kernel {
            Microkernel::Runs => self.axes[0].extent >= LONG_RUN_BYTES,
            _ => matches!((src_runs, dst_runs), (Some(1), Some(1))),
        };
        self.store_mode = self.select_store_mode(cpu.allows_nontemporal_stores(total_bytes) && !is_single_run);
        // A software prefetch of what the hardware would fetch anyway is slower than none.
        if self.traffic_bytes >= cpu.nontemporal_threshold_bytes * if is_sequential { 2 } else { 1 } {
            self.prefetches_src = src_runs.is_none();
            self.prefetches_dst = dst_runs.is_none() && !matches!(self.store_mode, StoreMode::NonTemporal);
        }
    }

    /// The number of runs in one operand, if the tiles advance along a few long ones.
    const fn count_long_runs(&self, is_src: bool) -> Option<usize> {
        let (mut run_bytes, mut run_count, mut has_run_ended) = (self.chunk_bytes, 1, false);
        const_for!(0..self.rank, |i| {
            let axis = &self.axes[i];
            let stride = if is_src { axis.src } else { axis.dst };
            let extended_bytes = run_bytes + (axis.extent - 1) * stride.unsigned_abs();
            // A few channels may revisit the run so far.
            let min_stride = if axis.extent <= MAX_TRACKED_RUNS { 1 } else { run_bytes };
            let continues_run = stride >= min_stride as isize && (stride as usize) < run_bytes + LINE_BYTES;
            if !has_run_ended && (extended_bytes <= REORDER_WINDOW_BYTES || continues_run) {
                run_bytes = extended_bytes;
            } else {
                run_count *= axis.tile;
                has_run_ended |= axis.tile < axis.extent;
            }
        });
        if run_bytes >= LONG_RUN_BYTES && run_count <= MAX_TRACKED_RUNS { Some(run_count) } else { None }
    }

    const fn select_store_mode(&self, allows_nontemporal_stores: bool) -> StoreMode {
        let (mut contiguous_bytes, mut i) = (self.chunk_bytes, 0);
        while i < self.rank && self.axes[i].dst == contiguous_bytes as isize {
            contiguous_bytes *= self.axes[i].extent;
            i += 1;
        }
        let run_bytes = self.dst_run_bytes();
        if allows_nontemporal_stores && contiguous_bytes >= 2 * DST_RUN_BYTES && run_bytes >= LINE_BYTES {
            StoreMode::NonTemporal
        } else if matches!(self.kernel, Microkernel::Transpose)
            && (self.has_set_conflicts() || run_bytes < self.count_indices(Role::Column) * self.chunk_bytes)
        {
            StoreMode::Staged
        } else {
            StoreMode::Direct
        }
    }

    /// Whether the rows' destination addresses map to so few sets of the level-1 cache that they evict each other.
    const fn has_set_conflicts(&self) -> bool {
        const_for!(0..self.rank, |i| {
            let axis = &self.axes[i];
            if let (Role::Row, 16.., 11..) | (Role::Row, 33.., 10..) =
                (axis.role, axis.micro_tile, axis.dst.trailing_zeros())
            {
                return true;
            }
        });
        false
    }
}
