//! Builds each block in a staging buffer, and writes it with non-temporal stores while the next block is prefetched.

use core::mem::MaybeUninit;
use core::ops::Range;

use super::context::BoxContext;
use super::fill::FillPattern;
use super::split::write_box;
use crate::cpu::execute::scratch::{StagingBuffer, with_buffers, with_scratch};
use crate::cpu::isa::VectorIsa;
use crate::cpu::kernels::nontemporal_runs::NonTemporalRuns;
use crate::cpu::kernels::offsets::{OffsetPair, PointerPair, SliceVec};
use crate::cpu::kernels::prefetch::{LineTable, Prefetcher, list_lines};
use crate::cpu::schedule::limits::{BLOCK_STAGING_BYTES, LINE_BYTES, MAX_OPEN_RUNS};
use crate::cpu::schedule::{BlockGrid, UnresolvedPredicates, find_dense_run, get_dense_stride};
use crate::layout::MAX_RANK;
use crate::plan::Axis;

/// Shorter runs get ordinary stores.
const MIN_RUN_BYTES: usize = 2 * LINE_BYTES;

/// The staging buffer has one line before the block, which the writer may overread.
type Buffers =
    (StagingBuffer<{ LINE_BYTES + BLOCK_STAGING_BYTES }>, (LineTable, [MaybeUninit<OffsetPair>; MAX_OPEN_RUNS]));

/// # Safety
/// The blocks `range` of `grid` are accessible from `context`, and have at most [`BLOCK_STAGING_BYTES`] in the
/// destination. `unresolved` includes every predicate that fails somewhere in them.
#[inline(never)]
pub(super) unsafe fn write_blocks(
    isa: impl VectorIsa,
    context: &BoxContext<'_>,
    grid: &BlockGrid<'_>,
    range: Range<usize>,
    unresolved: UnresolvedPredicates,
    pattern: &mut FillPattern<'_>,
) {
    with_buffers::<Buffers>(|(staging, (line_table, run_table))| {
        let ([src_bytes, dst_bytes], first, staging) =
            (context.element_bytes(), grid.get_block(0), staging.as_mut_ptr());
        let src_axes = grid.src_order().map(|i| (first.extents()[i], first.axes[i].src * src_bytes as isize));
        let mut prefetcher =
            Prefetcher::new([list_lines(line_table, src_bytes, src_axes), &[]], first.size() * dst_bytes);

        let mut write_block = |writer: &mut NonTemporalRuns<_>, index| {
            let mut block = grid.get_block(index);
            let Some(unresolved) = block.resolve_predicates(context.plan, unresolved) else { return };
            let (axes, extents) = (block.axes, block.extents());
            let (run_rank, run_len) = find_dense_run(extents, |i, stride| axes[i].dst == stride);
            if unresolved.includes_dst(context.plan)
                || run_len * dst_bytes < MIN_RUN_BYTES
                || block.size() / run_len > MAX_OPEN_RUNS
            {
                // SAFETY: the block is accessible, and `unresolved` was resolved for it.
                return unsafe { write_box(context, &mut block, unresolved, pattern) };
            }

            let (mut staged_axes, mut staged_block) = ([Axis::UNIT; MAX_RANK], block.clone());
            (0..axes.len()).for_each(|i| staged_axes[i] = Axis { dst: get_dense_stride(extents, i), ..axes[i] });
            staged_block.axes = &staged_axes[..axes.len()];
            let staging = staging.wrapping_add(LINE_BYTES);
            let origin = PointerPair { dst: staging, ..context.origin }
                .offset_elements([0, -staged_block.origin_offsets()[1]], [0, dst_bytes]);

            let mut runs = SliceVec::new(run_table);
            runs.extend([OffsetPair::default()]);
            for i in run_rank..axes.len() {
                let step =
                    OffsetPair { src: staged_axes[i].dst * dst_bytes as isize, dst: axes[i].dst * dst_bytes as isize };
                runs.repeat(extents[i], |run, index| run.add_scaled(step, index));
            }
            let runs = [&[OffsetPair::default()][..], &[OffsetPair::default()], runs.finish().0];
            prefetcher.start_tile(context.locate(&grid.get_block(index + 1)));
            // SAFETY: from `origin`, the staged block is dense at `staging` and fits there. It has no destination
            // predicate, so all of it is written. The table has room for every run, and each is in an accessible block
            // that nothing else in this scope writes.
            unsafe {
                write_box(&BoxContext { origin, ..*context }, &mut staged_block, unresolved, pattern);
                let origin = PointerPair { src: staging, ..context.locate(&block) };
                writer.write(None, runs, run_len * dst_bytes, origin, &mut prefetcher);
            }
        };
        with_scratch(|memory| {
            NonTemporalRuns::scope(isa, memory, 0, staging, |writer| range.for_each(|index| write_block(writer, index)))
        })
    })
}
