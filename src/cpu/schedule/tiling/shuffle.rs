//! Finds a short pattern of chunks that byte shuffles can gather, and that repeats along one axis.

use super::types::{BLOCK_OVERHEAD_CYCLES, Candidate, Microkernel, PASS_BYTES, Role, Tiling, split_extent};
use crate::cpu::schedule::limits::{LANE_BYTES, max, min};
use crate::seq::algorithms::const_for;

/// The maximum number of lanes that one step writes.
pub(crate) const MAX_STEP_LANES: usize = 8;
pub(crate) const MAX_STEP_BYTES: usize = MAX_STEP_LANES * LANE_BYTES;
/// The maximum number of source lanes that one output lane is gathered from.
pub(crate) const MAX_WINDOWS: usize = 8;

impl Tiling {
    /// The cheapest pattern that consists of whole innermost axes.
    pub(super) const fn find_cheapest_shuffle(&self) -> Candidate {
        let (mut best, mut axis, mut pattern_bytes) = (Candidate::NONE, 0, self.chunk_bytes);
        while axis < self.rank && pattern_bytes <= MAX_STEP_BYTES && self.axes[axis].dst == pattern_bytes as isize {
            let (extent, per_lane) = (self.axes[axis].extent, LANE_BYTES / pattern_bytes);
            // As many repeats as fill a lane; one fewer, which may save a window; or a lane for each chunk.
            let repeat_counts = [per_lane, per_lane.saturating_sub(1), LANE_BYTES / self.chunk_bytes];
            const_for!(0..repeat_counts.len(), |i| {
                let repeats = min(max(repeat_counts[i], 1), min(extent, MAX_STEP_BYTES / pattern_bytes));
                let windows = self.count_windows(axis, repeats);
                if windows <= MAX_WINDOWS {
                    let pass_len = min(extent, PASS_BYTES / pattern_bytes);
                    let cycles_per_lane = pass_len.div_ceil(2 * repeats) * (windows + 2) + BLOCK_OVERHEAD_CYCLES;
                    let cycles = cycles_per_lane * (repeats * pattern_bytes).div_ceil(LANE_BYTES);
                    let kernel = Microkernel::Shuffle { axis, repeats };
                    best = best.min(Candidate::new(kernel, cycles, pass_len * pattern_bytes));
                }
            });
            pattern_bytes *= extent;
            axis += 1;
        }
        best
    }

    /// An upper bound on the source lanes that cover the axes below `axis` and `repeats` indices of it.
    const fn count_windows(&self, axis: usize, repeats: usize) -> usize {
        let mut group_count = self.axes[axis].dst as usize / self.chunk_bytes * repeats;
        let (mut fewest, mut group_span) = (group_count, self.chunk_bytes);
        // Each prefix of the axes in the source's order is one way to group the chunks.
        const_for!(0..self.rank, |position| if let next = self.src_order[position] as usize
            && next <= axis
        {
            let extent = if next == axis { repeats } else { self.axes[next].extent };
            group_span += (extent - 1) * self.axes[next].src.unsigned_abs();
            group_count /= extent;
            fewest = min(fewest, group_count.saturating_mul(group_span.div_ceil(LANE_BYTES)));
        });
        fewest
    }

    /// Adds the pattern, and one pass along `axis`, to the micro-tile.
    pub(super) const fn add_shuffle_pattern(&mut self, axis: usize, repeats: usize) {
        const_for!(0..axis + 1, |i| (self.axes[i].role, self.axes[i].micro_tile) =
            (Role::Pattern, self.axes[i].extent));
        let target_len = PASS_BYTES / self.axes[axis].dst as usize;
        self.axes[axis].micro_tile = split_extent(self.axes[axis].extent, target_len, 2 * target_len, 2 * repeats);
    }
}
