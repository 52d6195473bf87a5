//! Selects the microkernel of a tiling, by an estimate of the cycles that each would take.

use super::types::{
    BLOCK_OVERHEAD_CYCLES, Candidate, DST_RUN_BYTES, Microkernel, PASS_BYTES, Role, Tiling, split_extent,
};
use crate::cpu::schedule::limits::{CpuCapabilities, LANE_BYTES, LINE_BYTES, MAX_TABLE_LEN, max, min};
use crate::cpu::schedule::loops::LoopKernel;
use crate::seq::algorithms::const_for;

impl Tiling {
    /// Sets the microkernel, and adds the axes that it iterates over to the micro-tile.
    pub(super) const fn select_microkernel(&mut self, loop_kernel: LoopKernel, cpu: &CpuCapabilities) {
        match loop_kernel {
            LoopKernel::Interleave => self.add_channels(Microkernel::Interleave, 0, Role::Pattern, 1),
            LoopKernel::Deinterleave(axis) => self.add_channels(Microkernel::Deinterleave { axis }, axis, Role::Row, 0),
            _ if self.is_auto_vectorized() => self.add_columns(),
            _ => self.select_cheapest_microkernel(cpu),
        }
    }

    /// Whether axis 0 is a long reversed run, or every second chunk of a run, which compilers vectorise.
    const fn is_auto_vectorized(&self) -> bool {
        let (first, chunk_bytes) = (&self.axes[0], self.chunk_bytes as isize);
        matches!(chunk_bytes, 1 | 2 | 4 | 8)
            && first.dst == chunk_bytes
            && (first.src == -chunk_bytes || first.src == 2 * chunk_bytes)
            && first.extent * self.chunk_bytes >= DST_RUN_BYTES
    }

    const fn add_channels(&mut self, kernel: Microkernel, channel_axis: usize, role: Role, pixel_axis: usize) {
        let channels = &mut self.axes[channel_axis];
        (self.kernel, channels.micro_tile, channels.role) = (kernel, channels.extent, role);
        let target_len = PASS_BYTES / self.chunk_bytes / channels.extent;
        let pixels = &mut self.axes[pixel_axis];
        pixels.micro_tile = split_extent(pixels.extent, target_len, 2 * target_len, LINE_BYTES / self.chunk_bytes);
        pixels.role = Role::Pattern;
    }

    const fn select_cheapest_microkernel(&mut self, cpu: &CpuCapabilities) {
        let cycles_per_pair = if self.chunk_bytes.is_power_of_two() { 2 } else { 3 };
        let mut best = Candidate::new(Microkernel::Chunks, cycles_per_pair, 2 * self.chunk_bytes);
        if self.chunk_bytes < LANE_BYTES && cpu.has_vectors {
            best = best.min(self.find_cheapest_shuffle());
        }
        if matches!(self.chunk_bytes, 1 | 2 | 4 | 8 | 16) || self.chunk_bytes < 8 && cpu.has_vectors {
            best = best.min(self.add_rows_and_columns());
        }
        self.kernel = best.kernel;
        if matches!(self.kernel, Microkernel::Transpose) {
            return;
        }
        const_for!(0..self.rank, |i| (self.axes[i].micro_tile, self.axes[i].role) = (1, Role::Layer));
        match self.kernel {
            Microkernel::Shuffle { axis, repeats } => self.add_shuffle_pattern(axis, repeats),
            _ => self.add_columns(),
        }
    }

    /// Adds the innermost axes as columns, until they form a long enough loop.
    const fn add_columns(&mut self) {
        let target_len = max(DST_RUN_BYTES / self.chunk_bytes, 8);
        let has_few_channels = self.rank > 1 && self.chunk_bytes < LANE_BYTES && self.axes[0].extent <= 4;
        if has_few_channels && self.axes[1].extent >= target_len {
            // One long loop for each channel needs no offset table.
            self.extend_micro_tile(0, Role::Layer, self.axes[0].extent, 1);
            self.extend_micro_tile(1, Role::Column, target_len, 1);
            return;
        }
        let mut i = 0;
        while i < self.rank
            && self.count_indices(Role::Column) * 2 <= target_len
            && self.extend_micro_tile(i, Role::Column, target_len.div_ceil(self.count_indices(Role::Column)), 1)
        {
            i += 1;
        }
    }

    /// Adds rows in the source's order and columns in the destination's, always to whichever has fewer, so that an
    /// axis that suits both goes to that one. Returns the cost of transposing them.
    const fn add_rows_and_columns(&mut self) -> Candidate {
        let (chunk_bytes, lane_len) = (self.chunk_bytes, LANE_BYTES / self.chunk_bytes.next_power_of_two());
        let (target_rows, target_columns) = (min(2 * LINE_BYTES / chunk_bytes, 64), DST_RUN_BYTES / chunk_bytes);
        // `row_span` counts the source positions from the first row to the last, gaps included.
        let (mut next_row, mut next_column, mut rows, mut columns, mut row_span) = (0, 0, 1, 1, 1);
        while next_row < self.rank || next_column < self.rank {
            // Columns that do not fill a lane are slow to store, whereas gaps among the rows only waste some work.
            let prefers_columns = columns <= rows || rows > 1 && columns < lane_len;
            if next_row == self.rank || next_column < self.rank && prefers_columns {
                let (i, multiple) = (next_column, count_steps_per_block(2 * lane_len, columns));
                let is_whole = self.axes[i].micro_tile == 1
                    && self.extend_micro_tile(i, Role::Column, target_columns.div_ceil(columns), multiple);
                columns = self.count_indices(Role::Column);
                next_column = if is_whole && columns * 3 < target_columns * 2 { i + 1 } else { self.rank };
                continue;
            }
            let i = self.src_order[next_row] as usize;
            let stride = self.axes[i].src.unsigned_abs();
            next_row += 1;
            if stride == 0 || self.axes[i].micro_tile > 1 {
                continue;
            }
            let (step, mut is_whole) = (stride / chunk_bytes, false);
            let is_adjacent = stride.is_multiple_of(chunk_bytes)
                && step >= row_span
                && (step == row_span || step + 1 < row_span + lane_len);
            if is_adjacent && step * 2 * target_rows.div_ceil(step) <= MAX_TABLE_LEN {
                let multiple = count_steps_per_block(lane_len, step);
                is_whole = self.extend_micro_tile(i, Role::Row, target_rows.div_ceil(step), multiple);
                row_span += (self.axes[i].micro_tile - 1) * step;
                rows *= self.axes[i].micro_tile;
            }
            if !is_whole || row_span * 3 >= target_rows * 2 {
                next_row = self.rank;
            }
        }
        if rows == 1 || columns == 1 {
            return Candidate::NONE;
        }

        let (down, across) = (row_span.div_ceil(lane_len), columns.div_ceil(lane_len));
        let blocks = if columns >= 2 * lane_len { down * across.div_ceil(2) } else { down.div_ceil(2) * across };
        let mut cycles = blocks * lane_len * (lane_len.ilog2() as usize + 4) / 4 + BLOCK_OVERHEAD_CYCLES;
        if columns < lane_len {
            cycles += 3 * rows;
        } else if !chunk_bytes.is_power_of_two() {
            cycles += rows * across;
        }
        // Columns with gaps between them in the destination are scattered afterwards, run by run.
        let run_len = self.dst_run_bytes() / chunk_bytes;
        if run_len < columns {
            cycles += 2 * rows * columns / run_len;
        }
        Candidate::new(Microkernel::Transpose, cycles, rows * columns * chunk_bytes)
    }
}

/// The fewest steps of `step` that add up to whole blocks of `block_len`, which is a power of two.
const fn count_steps_per_block(block_len: usize, step: usize) -> usize {
    block_len >> min(step.trailing_zeros() as usize, block_len.trailing_zeros() as usize)
}
