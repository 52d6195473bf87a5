//! Runs a range of a copy's tiles on one thread.

use core::ops::Range;

use super::scratch::{StagingBuffer, with_buffers, with_scratch};
use super::tile_cursor::TileCursor;
use super::tile_tables::{OffsetTable, TableMemory, TileTables};
use crate::cpu::isa::{IsaLevel, with_isa, with_vector_isa};
use crate::cpu::kernels::channels::Channels;
use crate::cpu::kernels::chunks::copy_chunks;
use crate::cpu::kernels::nontemporal_runs::NonTemporalRuns;
use crate::cpu::kernels::offsets::{OffsetPair, PointerPair, StridedOffsets};
use crate::cpu::kernels::prefetch::{LineTable, Prefetcher, list_lines};
use crate::cpu::kernels::shuffle::ShuffleKernel;
use crate::cpu::kernels::transpose::Transpose;
use crate::cpu::schedule::limits::{LANE_BYTES, LINE_BYTES, MICRO_TILE_STAGING_BYTES};
use crate::cpu::schedule::tiling::{Microkernel, Role, StoreMode, TiledAxis, Tiling};

/// The staging buffer has one line before the micro-tile, which non-temporal stores may overread.
type Buffers = ((TableMemory, StagingBuffer<{ LINE_BYTES + MICRO_TILE_STAGING_BYTES }>), (LineTable, LineTable));

/// # Safety
/// `tiling` was made for `level`, and its first chunks are at `origin`. The chunks of `tiles`, which lie within its
/// tiles, are copyable and have distinct destinations. The source's span is mapped.
#[inline(never)]
pub(super) unsafe fn execute(level: IsaLevel, tiling: &Tiling, tiles: Range<usize>, origin: PointerPair) {
    with_buffers::<Buffers>(|((table_memory, staging), (src_table, dst_table))| {
        let (axes, staging) = (tiling.axes(), staging.as_mut_ptr().wrapping_add(LINE_BYTES));
        let (mut src_lines, mut dst_lines) = (&[][..], &[][..]);
        if tiling.prefetches_src {
            src_lines =
                list_lines(src_table, tiling.chunk_bytes, tiling.src_order().map(|i| (axes[i].tile, axes[i].src)));
        }
        if tiling.prefetches_dst {
            dst_lines = list_lines(dst_table, tiling.chunk_bytes, axes.iter().map(|axis| (axis.tile, axis.dst)));
        }
        let is_staged = tiling.store_mode != StoreMode::Direct && tiling.kernel != Microkernel::Runs;
        let tile_bytes = axes.iter().map(|axis| axis.tile).product::<usize>() * tiling.chunk_bytes;
        let prefetcher = Prefetcher::new([src_lines, dst_lines], if is_staged { 2 * tile_bytes } else { tile_bytes });

        let executor = TileExecutor {
            level,
            tiling,
            tables: TileTables::new(tiling, table_memory),
            shuffle: ShuffleKernel::new(tiling),
            has_one_column_axis: axes.iter().filter(|axis| axis.role == Role::Column).count() == 1,
            last_chunk_offset: axes.iter().map(|axis| (axis.micro_tile - 1) * axis.src.max(0) as usize).sum(),
            origin,
        };
        let last_run_axis = tiling.store_run_rank().checked_sub(1);
        let get_run_bytes =
            |tile: &MicroTile| last_run_axis.map_or(tiling.chunk_bytes, |i| axes[i].dst as usize * tile.extent(i));
        // SAFETY: `for_each_micro_tile` visits each micro-tile of `tiles` once, so its chunks are copyable, and the
        // output is the one that the tables were built for. The scheduler limits a micro-tile to the staging buffer,
        // which the microkernel writes before the run tables read it. Non-temporal stores overread only from the start
        // of that buffer or of the source's span.
        unsafe {
            match tiling.store_mode {
                StoreMode::Direct => executor.for_each_micro_tile(tiles, prefetcher, |tile, hook| {
                    executor.run_microkernel(tile, tile.origin.dst, hook)
                }),
                StoreMode::Staged => executor.for_each_micro_tile(tiles, prefetcher, |tile, hook| {
                    executor.run_microkernel(tile, staging, hook);
                    let [outer, middle, inner] = tile.truncate(&executor.tables.runs);
                    for &start in outer {
                        let origin = PointerPair { src: staging, ..tile.origin }.offset(start);
                        with_isa!(level, |isa| copy_chunks(isa, get_run_bytes(tile), middle, inner, origin, hook));
                    }
                }),
                StoreMode::NonTemporal => with_vector_isa!(level, |isa| with_scratch(|memory| {
                    let src_start =
                        if is_staged { staging.sub(LINE_BYTES) } else { origin.src.offset(tiling.src_bounds.0) };
                    NonTemporalRuns::scope(isa, memory, tiling.continued_run_rank(), src_start, |writer| {
                        executor.for_each_micro_tile(tiles, prefetcher, |tile, hook| {
                            let mut origin = tile.origin;
                            if is_staged {
                                executor.run_microkernel(tile, staging, hook);
                                origin.src = staging;
                            }
                            let runs = tile.truncate(&executor.tables.runs);
                            writer.write(tile.advanced_axis, runs, get_run_bytes(tile), origin, hook);
                        })
                    })
                })),
            }
        }
    })
}

struct TileExecutor<'a> {
    level: IsaLevel,
    tiling: &'a Tiling,
    tables: TileTables<'a>,
    shuffle: Option<ShuffleKernel>,
    has_one_column_axis: bool,
    /// The source offset from a whole micro-tile's first chunk to its highest.
    last_chunk_offset: usize,
    origin: PointerPair,
}

struct MicroTile<'a> {
    axes: &'a [TiledAxis],
    tile: &'a TileCursor,
    within_tile: &'a TileCursor,
    /// The axis along which it follows the previous micro-tile, unless it is the first of its tile.
    advanced_axis: Option<usize>,
    origin: PointerPair,
}

impl MicroTile<'_> {
    /// The number of indices of axis `i` that lie past its end.
    #[inline(always)]
    fn count_missing(&self, i: usize) -> usize {
        (self.tile.index[i] + self.within_tile.index[i] + self.axes[i].micro_tile).saturating_sub(self.axes[i].extent)
    }

    #[inline(always)]
    fn extent(&self, i: usize) -> usize {
        self.axes[i].micro_tile - self.count_missing(i)
    }

    #[inline(always)]
    fn truncate<'a>(&self, tables: &[OffsetTable<'a>; 3]) -> [&'a [OffsetPair]; 3] {
        let count_missing = |i| self.count_missing(i);
        [tables[0].truncate(count_missing), tables[1].truncate(count_missing), tables[2].truncate(count_missing)]
    }
}

impl TileExecutor<'_> {
    #[inline(always)]
    fn for_each_micro_tile(
        &self,
        tiles: Range<usize>,
        mut prefetcher: Prefetcher,
        mut visit: impl FnMut(&MicroTile, &mut Prefetcher),
    ) {
        let axes = self.tiling.axes();
        let mut tile = TileCursor::at_tile(axes, tiles.start);
        let (mut next_tile, mut within_tile) = (tile.clone(), TileCursor::at_first_micro_tile(axes));
        for _ in tiles {
            if self.tiling.prefetches_src || self.tiling.prefetches_dst {
                next_tile.advance_tile(axes);
                prefetcher.start_tile(self.origin.offset(next_tile.offsets));
            }
            let mut advanced_axis = None;
            loop {
                let origin = self.origin.offset(tile.offsets).offset(within_tile.offsets);
                let micro_tile = MicroTile { axes, tile: &tile, within_tile: &within_tile, advanced_axis, origin };
                visit(&micro_tile, &mut prefetcher);
                advanced_axis = within_tile.advance_micro_tile(axes, &tile);
                if advanced_axis.is_none() {
                    break;
                }
            }
            tile.advance_tile(axes);
        }
    }

    /// # Safety
    /// `output` is the micro-tile's position in the output that the tables were built for, and its chunks are copyable
    /// to there. The source's span is mapped.
    #[inline(never)]
    unsafe fn run_microkernel(&self, tile: &MicroTile, output: *mut u8, hook: &mut Prefetcher) {
        let (level, chunk_bytes, origin) =
            (self.level, self.tiling.chunk_bytes, PointerPair { dst: output, ..tile.origin });
        let ([layers, rows, columns], src_end) =
            (tile.truncate(&self.tables.chunks), self.origin.src.wrapping_offset(self.tiling.src_bounds.1));
        // SAFETY: the truncated tables and extents list exactly the micro-tile's chunks, which are copyable and
        // distinct. `src_end` ends the mapped span, and is omitted only if a lane past the highest chunk precedes it.
        unsafe {
            match self.tiling.kernel {
                Microkernel::Runs => {
                    with_isa!(level, |isa| copy_chunks(isa, tile.extent(0), layers, StridedOffsets::UNIT, origin, hook))
                }
                // Columns of a single axis are strided.
                Microkernel::Chunks if let ([_, step, ..], true) = (columns, self.has_one_column_axis) => {
                    let columns = StridedOffsets { len: columns.len(), step: *step };
                    with_isa!(level, |isa| copy_chunks(isa, chunk_bytes, layers, columns, origin, hook))
                }
                Microkernel::Chunks => {
                    with_isa!(level, |isa| copy_chunks(isa, chunk_bytes, layers, columns, origin, hook))
                }
                Microkernel::Interleave => {
                    let TiledAxis { extent: channel_count, src: plane_pitch, .. } = tile.axes[0];
                    let channels = Channels { chunk_bytes, channel_count, pixel_count: tile.extent(1), plane_pitch };
                    with_isa!(level, |isa| channels.copy::<true>(isa, layers, origin, hook))
                }
                Microkernel::Deinterleave { axis } => {
                    let (channel_count, plane_pitch) = (tile.axes[axis].extent, rows[1].dst - rows[0].dst);
                    let channels = Channels { chunk_bytes, channel_count, pixel_count: tile.extent(0), plane_pitch };
                    with_isa!(level, |isa| channels.copy::<false>(isa, layers, origin.offset(rows[0]), hook))
                }
                Microkernel::Transpose => {
                    let origin = origin.offset(OffsetPair { dst: 0, ..rows[0] });
                    let transpose = Transpose { chunk_bytes, layers, rows, columns, origin };
                    let fills_lanes = rows.len().min(columns.len()) * chunk_bytes >= LANE_BYTES;
                    if fills_lanes && chunk_bytes.is_power_of_two() && !self.tables.rows_have_gaps {
                        return with_vector_isa!(
                            level,
                            |isa| transpose.run_full(isa, hook),
                            transpose.run_full_portable(hook)
                        );
                    }
                    let src_end = Some(src_end)
                        .filter(|&end| tile.origin.src.wrapping_add(self.last_chunk_offset + LANE_BYTES) > end);
                    with_vector_isa!(
                        level,
                        |isa| transpose.run_partial(isa, src_end, hook),
                        transpose.run_portable(hook)
                    )
                }
                Microkernel::Shuffle { axis, .. } => {
                    let shuffle = self.shuffle.as_ref().expect("a shuffling tiling has a shuffle kernel");
                    with_vector_isa!(level, |isa| shuffle.run(isa, layers, tile.extent(axis), origin, src_end, hook))
                }
            }
        }
    }
}
