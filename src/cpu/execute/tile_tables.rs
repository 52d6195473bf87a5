//! The offsets of a micro-tile's chunks. They are the same for every micro-tile, except that a short one uses fewer.

use core::mem::{MaybeUninit, take};

use crate::cpu::kernels::offsets::{OffsetPair, SliceVec};
use crate::cpu::kernels::transpose::GAP;
use crate::cpu::schedule::limits::MAX_TABLE_LEN;
use crate::cpu::schedule::tiling::{MAX_AXES, Microkernel, Role, StoreMode, Tiling};

/// Two tables for each of three roles.
pub(super) type TableMemory = [MaybeUninit<OffsetPair>; 6 * MAX_TABLE_LEN];

/// The offsets of every index of some axes, with the split axis outermost.
#[derive(Clone, Copy)]
pub(super) struct OffsetTable<'a> {
    offsets: &'a [OffsetPair],
    /// The split axis, and the entries for each of its indices: negative if the indices count from the end.
    split: Option<(usize, isize)>,
}

impl<'a> OffsetTable<'a> {
    /// The entries of a micro-tile that lacks `count_missing(axis)` indices of each axis.
    #[inline(always)]
    pub fn truncate(&self, count_missing: impl Fn(usize) -> usize) -> &'a [OffsetPair] {
        let Some((axis, entries_per_index)) = self.split else { return self.offsets };
        let missing = count_missing(axis) * entries_per_index.unsigned_abs();
        if entries_per_index < 0 { &self.offsets[missing..] } else { &self.offsets[..self.offsets.len() - missing] }
    }
}

pub(super) struct TileTables<'a> {
    /// From the source to the microkernel's output: layers, rows (by ascending source position) and columns.
    pub chunks: [OffsetTable<'a>; 3],
    pub rows_have_gaps: bool,
    /// From the staging buffer to the destination: each sum of one offset from each table starts a run. The longest
    /// table is last.
    pub runs: [OffsetTable<'a>; 3],
}

impl<'a> TileTables<'a> {
    pub fn new(tiling: &Tiling, memory: &'a mut TableMemory) -> Self {
        let (axes, mut output_strides, mut dense_stride) = (tiling.axes(), [0; MAX_AXES], tiling.chunk_bytes as isize);
        for (stride, axis) in output_strides.iter_mut().zip(axes) {
            *stride = match (tiling.store_mode, tiling.kernel) {
                (StoreMode::Direct, _) => axis.dst,
                (_, Microkernel::Runs) => axis.src,
                _ => dense_stride,
            };
            dense_stride *= axis.micro_tile as isize;
        }
        let mut builder = TableBuilder { tiling, memory };
        let kernel_step = |i: usize| OffsetPair { src: axes[i].src, dst: output_strides[i] };
        let [layers, columns] = [Role::Layer, Role::Column].map(|role| builder.build(role, 0, kernel_step));
        let (rows, rows_have_gaps) = builder.build_rows(kernel_step);
        let first_axis = if tiling.store_mode == StoreMode::Direct { axes.len() } else { tiling.store_run_rank() };
        let store_step = |i: usize| OffsetPair { src: output_strides[i], dst: axes[i].dst };
        let mut runs = [Role::Layer, Role::Row, Role::Column].map(|role| builder.build(role, first_axis, store_step));
        runs.sort_unstable_by_key(|table| table.offsets.len());
        Self { chunks: [layers, rows, columns], rows_have_gaps, runs }
    }
}

struct TableBuilder<'a, 'b> {
    tiling: &'b Tiling,
    memory: &'a mut [MaybeUninit<OffsetPair>],
}

impl<'a> TableBuilder<'a, '_> {
    /// The table of the axes from `first_axis` that have `role`.
    fn build(&mut self, role: Role, first_axis: usize, get_step: impl Fn(usize) -> OffsetPair) -> OffsetTable<'a> {
        let (axes, mut list) = (self.tiling.axes(), SliceVec::new(take(&mut self.memory)));
        list.extend([OffsetPair::default()]);
        let mut add_axis = |i: usize| {
            let step = get_step(i);
            list.repeat(axes[i].micro_tile, |offsets, index| offsets.add_scaled(step, index))
        };
        let (mut split_axis, mut entries_per_index) = (None, 1);
        for i in (first_axis..axes.len()).filter(|&i| axes[i].role == role && axes[i].micro_tile > 1) {
            if axes[i].is_split() {
                split_axis = Some(i);
            } else {
                entries_per_index *= axes[i].micro_tile as isize;
                add_axis(i);
            }
        }
        split_axis.map(add_axis);
        let offsets;
        (offsets, self.memory) = list.finish();
        OffsetTable { offsets, split: split_axis.map(|i| (i, entries_per_index)) }
    }

    /// The table of every source position from the lowest row to the highest, and whether any of them is a gap.
    fn build_rows(&mut self, get_step: impl Fn(usize) -> OffsetPair) -> (OffsetTable<'a>, bool) {
        let (axes, chunk_bytes) = (self.tiling.axes(), self.tiling.chunk_bytes as isize);
        let (row_axes, mut list) =
            (self.tiling.src_order().filter(|&i| axes[i].role == Role::Row), SliceVec::new(take(&mut self.memory)));
        let reversed = row_axes.clone().filter(|&i| axes[i].src < 0);
        list.extend([reversed
            .fold(OffsetPair::default(), |lowest, i| lowest.add_scaled(get_step(i), axes[i].micro_tile as isize - 1))]);
        let (mut split, mut has_gaps, mut position_count) = (None, false, 1);
        for i in row_axes {
            let step = OffsetPair::default().add_scaled(get_step(i), axes[i].src.signum());
            let pitch = (step.src / chunk_bytes) as usize;
            let gap_count = pitch - position_count;
            has_gaps |= gap_count > 0;
            list.extend(core::iter::repeat_n(OffsetPair { src: 0, dst: GAP }, gap_count));
            let advance =
                |offsets: OffsetPair, index| if offsets.dst == GAP { offsets } else { offsets.add_scaled(step, index) };
            list.repeat(axes[i].micro_tile, advance);
            position_count = pitch * axes[i].micro_tile - gap_count;
            list.truncate(position_count);
            if axes[i].is_split() {
                split = Some((i, axes[i].src / chunk_bytes));
            }
        }
        let offsets;
        (offsets, self.memory) = list.finish();
        (OffsetTable { offsets, split }, has_gaps)
    }
}
