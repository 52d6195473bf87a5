//! Transposes blocks of chunks in vector registers.
//!
//! A lane holds `N` chunks, so a vector transposes two `N` by `N` blocks at once: side by side if there are enough
//! columns, and otherwise one below the other.

use core::ops::Range;

use super::chunks::{copy_chunk, copy_short_chunk};
use super::offsets::{Offsets, PointerPair};
use super::prefetch::PrefetchHook;
use super::transpose::{GAP, Transpose, block_starts};
use crate::cpu::isa::{Lane, VectorIsa};
use crate::cpu::schedule::limits::LANE_BYTES;

/// The kernel variant for a full transpose.
const FULL: u8 = 0;
/// For gaps among the rows, or less than a lane of rows or columns. It loads whole lanes, whatever they contain.
const PARTIAL: u8 = 1;
/// The same, for chunks that are expanded to the next power of two after loading, and compacted before storing.
const EXPANDED: u8 = 2;

/// The number of columns of 8 or 16 bytes that are read at once.
const GROUP_LEN: usize = 8;

macro_rules! select_chunk {
    ($transpose:ident, $isa:ident, $src_end:expr, $hook:ident; $($bytes:pat => $unit:literal $variant:ident,)*) => {
        match $transpose.chunk_bytes {
            $($bytes if $transpose.columns.len() >= 2 * LANE_BYTES / $unit => $isa.call(
                #[inline(always)]
                move || $transpose.run_blocks::<_, $unit, { LANE_BYTES / $unit }, true, $variant>($isa, $src_end, $hook),
            ),
            $bytes => $isa.call(
                #[inline(always)]
                move || $transpose.run_blocks::<_, $unit, { LANE_BYTES / $unit }, false, $variant>($isa, $src_end, $hook),
            ),)*
            bytes => unreachable!("the scheduler does not transpose chunks of {bytes} bytes"),
        }
    };
}

impl<L: Offsets, O: Offsets> Transpose<L, O> {
    /// # Safety
    /// The transpose is full, and its chunks are copyable.
    #[inline(always)]
    pub unsafe fn run_full(self, isa: impl VectorIsa, hook: &mut impl PrefetchHook) {
        // SAFETY: the transpose is full and copyable, each unit equals its chunk, and the macro checks `WIDE`.
        unsafe {
            select_chunk! { self, isa, None, hook; 1 => 1 FULL, 2 => 2 FULL, 4 => 4 FULL, 8 => 8 FULL, 16 => 16 FULL, }
        }
    }

    /// Runs any transpose with chunks of up to 8 bytes.
    ///
    /// # Safety
    /// Its chunks are copyable. Every byte from the first row of any column is mapped: up to `src_end` if there is one,
    /// and otherwise up to a lane past the last row.
    #[inline(always)]
    pub unsafe fn run_partial(self, isa: impl VectorIsa, src_end: Option<*const u8>, hook: &mut impl PrefetchHook) {
        // SAFETY: the chunks are copyable and the source is mapped, each unit is its chunk's next power of two, and the
        // macro checks `WIDE`.
        unsafe {
            select_chunk! {
                self, isa, src_end, hook;
                1 => 1 PARTIAL, 2 => 2 PARTIAL, 4 => 4 PARTIAL, 8 => 8 PARTIAL, 3 => 4 EXPANDED, 5..8 => 8 EXPANDED,
            }
        }
    }

    /// # Safety
    /// The preconditions of [`Self::run_full`] hold if `VARIANT` is [`FULL`], and otherwise those of
    /// [`Self::run_partial`]. `UNIT` is the chunk size rounded up to a power of two, and a lane holds `N` units. If
    /// `WIDE`, there are at least `2 * N` columns.
    #[inline(always)]
    unsafe fn run_blocks<I: VectorIsa, const UNIT: usize, const N: usize, const WIDE: bool, const VARIANT: u8>(
        self,
        isa: I,
        src_end: Option<*const u8>,
        hook: &mut impl PrefetchHook,
    ) {
        let Self { rows, columns, .. } = self;
        let chunk_bytes = if VARIANT == EXPANDED { self.chunk_bytes } else { UNIT };
        let width = if WIDE || VARIANT == FULL { N } else { N.min(columns.len()) };
        let height = if VARIANT == FULL { N } else { N.min(rows.len()) };
        // The position of the second lane's block relative to the first's, in rows and columns.
        let (down, across) = match rows.len().saturating_sub(N) {
            _ if WIDE => (0, N),
            0 if VARIANT != FULL => (0, columns.len() - width),
            rows_below => (rows_below.min(N), 0),
        };
        // Narrow rows that are contiguous in the destination may store whole lanes, except for the last few.
        let row_bytes = width * chunk_bytes;
        // SAFETY: `row` is in `1..rows.len()`.
        let is_contiguous = |row| unsafe { rows.at(row).dst == rows.at(row - 1).dst.wrapping_add_unsigned(row_bytes) };
        let overwritable_rows =
            match VARIANT != FULL && !WIDE && width == columns.len() && (1..rows.len()).all(is_contiguous) {
                true => rows.len().saturating_sub(LANE_BYTES / row_bytes),
                false => 0,
            };
        // A partial block of columns is expensive to set up, so it is then transposed in all layers at once.
        let layers_at_once = if VARIANT == FULL { 1 } else { self.layers.len() };
        for first_layer in block_starts(0, self.layers.len(), layers_at_once) {
            let first_column = match const { VARIANT == FULL && WIDE && UNIT >= 8 } {
                // SAFETY: the transpose is full and copyable, its chunk is `UNIT`, and the layer is below `len`.
                true => unsafe { self.run_column_groups::<I, UNIT, N>(isa, first_layer, hook) },
                false => 0,
            };
            for column in block_starts(first_column, columns.len(), N + across) {
                // SAFETY: `width + across` and `height + down` are at most the column and row counts, and
                // `block_starts` ends each block within them, so every index is in range. A full lane covers `N` rows
                // of one column. Any other lane starts at a row, and is loaded only if it ends by `src_end`. A store
                // covers `width` columns of a row that is no gap, and otherwise only later columns or later
                // contiguous rows, which are stored afterwards.
                unsafe {
                    let get_lane_offsets = |k: usize| {
                        let k = column + k.min(width - 1);
                        [columns.at(k).src, columns.at(k + across).src + (down * chunk_bytes) as isize]
                    };
                    // The offsets of up to four columns stay in registers.
                    let first_offsets =
                        [get_lane_offsets(0), get_lane_offsets(1), get_lane_offsets(2), get_lane_offsets(3)];
                    let last_safe_src = src_end.map(|end| {
                        let highest = (0..N).flat_map(get_lane_offsets).max().unwrap_or(0);
                        end.wrapping_offset(-highest).wrapping_sub(LANE_BYTES)
                    });
                    let has_whole_lanes =
                        VARIANT == FULL || (columns.len() - column - across) * chunk_bytes >= LANE_BYTES;

                    for layer in first_layer..first_layer + layers_at_once {
                        hook.advance((width + across) * chunk_bytes * rows.len());
                        let PointerPair { src, dst } = self.origin.offset(self.layers.at(layer));
                        let dst = dst.wrapping_add(column * chunk_bytes);
                        for row in block_starts(0, rows.len(), N + down) {
                            let src = src.wrapping_add(row * chunk_bytes);
                            if VARIANT != FULL
                                && last_safe_src.is_some_and(|last| src.addr().wrapping_sub(last.addr()) as isize > 0)
                            {
                                let (rows, columns) = (row..row + height + down, column..column + width + across);
                                self.run_scalar_block(src, dst, rows, columns);
                                continue;
                            }
                            let mut vectors = [isa.splat_lane(&[0; _]); N];
                            for (k, vector) in vectors.iter_mut().enumerate() {
                                let [low, high] = if N <= 4 { first_offsets[k] } else { get_lane_offsets(k) };
                                *vector = match VARIANT {
                                    FULL => isa.load_lanes(src.wrapping_offset(low), src.wrapping_offset(high)),
                                    _ => isa.load_lanes_with_overread((src, low), (src, high)),
                                };
                                if VARIANT == EXPANDED {
                                    *vector = isa.shuffle(*vector, isa.splat_lane(&EXPANSIONS[chunk_bytes].0));
                                }
                            }
                            let mut vectors = transpose_lanes::<I, UNIT, N>(isa, vectors);
                            for vector in vectors.iter_mut().filter(|_| VARIANT == EXPANDED) {
                                *vector = isa.shuffle(*vector, isa.splat_lane(&EXPANSIONS[chunk_bytes].1));
                            }

                            let across_bytes = across * chunk_bytes;
                            let output = BlockOutput { isa, rows, row, height, down, dst, across_bytes, row_bytes };
                            match row_bytes {
                                _ if WIDE && VARIANT != EXPANDED => output.store_vectors::<N, VARIANT>(vectors),
                                _ if has_whole_lanes || row + down + N <= overwritable_rows => {
                                    output.store_lanes::<N, VARIANT, LANE_BYTES>(vectors)
                                }
                                8.. => output.store_lanes::<N, VARIANT, 8>(vectors),
                                4.. => output.store_lanes::<N, VARIANT, 4>(vectors),
                                2.. => output.store_lanes::<N, VARIANT, 2>(vectors),
                                _ => output.store_lanes::<N, VARIANT, 1>(vectors),
                            }
                        }
                    }
                }
            }
        }
    }

    /// Transposes a layer's columns in whole groups of [`GROUP_LEN`], and returns how many columns that is. A vector
    /// holds so few large chunks that, block by block, each destination line would be fetched several times.
    ///
    /// # Safety
    /// The transpose is full, its chunks are copyable and have `UNIT` bytes, a lane holds `N`, and `layer` is in range.
    #[inline(always)]
    unsafe fn run_column_groups<I: VectorIsa, const UNIT: usize, const N: usize>(
        self,
        isa: I,
        layer: usize,
        hook: &mut impl PrefetchHook,
    ) -> usize {
        let Self { rows, columns, .. } = self;
        let column_count = columns.len() / GROUP_LEN * GROUP_LEN;
        // SAFETY: every column is below `column_count`, and `block_starts` keeps `N` rows in range. A loaded lane is
        // `N` rows of one column, and a stored vector `2 * N` columns of one row.
        unsafe {
            let PointerPair { src, dst } = self.origin.offset(self.layers.at(layer));
            for column in (0..column_count).step_by(GROUP_LEN) {
                hook.advance(GROUP_LEN * UNIT * rows.len());
                let sources: [_; GROUP_LEN] = core::array::from_fn(|k| columns.at(column + k).src);
                for row in block_starts(0, rows.len(), N) {
                    let src = src.wrapping_add(row * UNIT);
                    let outputs: [_; N] =
                        core::array::from_fn(|k| dst.wrapping_offset(rows.at(row + k).dst).wrapping_add(column * UNIT));
                    for first in (0..GROUP_LEN / (2 * N)).map(|block| 2 * N * block) {
                        let mut vectors = [isa.splat_lane(&[0; _]); N];
                        for (k, vector) in vectors.iter_mut().enumerate() {
                            let (low, high) = (sources[first + k], sources[first + N + k]);
                            *vector = isa.load_lanes(src.wrapping_offset(low), src.wrapping_offset(high));
                        }
                        for (&vector, output) in transpose_lanes::<I, UNIT, N>(isa, vectors).iter().zip(outputs) {
                            isa.store(vector, output.add(first * UNIT));
                        }
                    }
                }
            }
        }
        column_count
    }

    /// # Safety
    /// `rows` and `columns` are in range, and their chunks are copyable. `src` is the layer's source plus the first
    /// row's offset, and `dst` the layer's destination plus the first column's.
    #[cold]
    unsafe fn run_scalar_block(self, src: *const u8, dst: *mut u8, rows: Range<usize>, columns: Range<usize>) {
        for (i, row) in rows.enumerate() {
            // SAFETY: the indices are in range, gaps are skipped, and a chunk has at most 8 bytes.
            unsafe {
                let row_offset = self.rows.at(row).dst;
                for (j, column) in columns.clone().enumerate().take_while(|_| row_offset != GAP) {
                    let src = src.wrapping_offset(self.columns.at(column).src).wrapping_add(i * self.chunk_bytes);
                    let dst = dst.wrapping_offset(row_offset).wrapping_add(j * self.chunk_bytes);
                    copy_short_chunk(src, dst, self.chunk_bytes);
                }
            }
        }
    }
}

/// Transposes `N` by `N` units within each lane.
#[inline(always)]
fn transpose_lanes<I: VectorIsa, const UNIT: usize, const N: usize>(isa: I, vectors: [I::Vector; N]) -> [I::Vector; N] {
    #[inline(always)]
    fn zip_halves<I: VectorIsa, const UNIT: usize, const N: usize>(isa: I, old: [I::Vector; N]) -> [I::Vector; N] {
        let mut new = old;
        for k in 0..N / 2 {
            (new[2 * k], new[2 * k + 1]) = isa.zip::<UNIT>(old[k], old[k + N / 2]);
        }
        new
    }
    // The rounds are written out, because a loop is not always unrolled.
    let vectors = zip_halves::<I, UNIT, N>(isa, vectors);
    let vectors = if N > 2 { zip_halves::<I, UNIT, N>(isa, vectors) } else { vectors };
    let vectors = if N > 4 { zip_halves::<I, UNIT, N>(isa, vectors) } else { vectors };
    if N > 8 { zip_halves::<I, UNIT, N>(isa, vectors) } else { vectors }
}

/// The destination of one pair of transposed blocks.
#[derive(Clone, Copy)]
struct BlockOutput<I, O> {
    isa: I,
    rows: O,
    row: usize,
    height: usize,
    /// The first column of the first block.
    dst: *mut u8,
    /// The position of the second block relative to the first.
    down: usize,
    across_bytes: usize,
    /// The bytes of a lane that hold chunks.
    row_bytes: usize,
}

impl<I: VectorIsa, O: Offsets> BlockOutput<I, O> {
    /// # Safety
    /// The `height` rows are in range, and each that is no gap is valid for writes of a vector at `dst`.
    #[inline(always)]
    unsafe fn store_vectors<const N: usize, const VARIANT: u8>(self, vectors: [I::Vector; N]) {
        for (k, &vector) in vectors.iter().enumerate() {
            // SAFETY: `k` is below `height`, so the row is in range, and gaps are skipped, so it is valid for writes.
            unsafe {
                if k < self.height
                    && let offset = self.rows.at(self.row + k).dst
                    && (VARIANT == FULL || offset != GAP)
                {
                    self.isa.store(vector, self.dst.wrapping_offset(offset));
                }
            }
        }
    }

    /// Stores whole lanes if `WIDTH` is a lane, and otherwise `row_bytes` of each, in the destination's order.
    ///
    /// # Safety
    /// The `height` rows of both blocks are in range, and each that is no gap is valid for writes of those bytes.
    /// Unless `WIDTH` is a lane, `row_bytes` is in `WIDTH..=2 * WIDTH`.
    #[inline(always)]
    unsafe fn store_lanes<const N: usize, const VARIANT: u8, const WIDTH: usize>(self, vectors: [I::Vector; N]) {
        macro_rules! store_block {
            ($block:literal) => {
                for (k, &vector) in vectors.iter().enumerate() {
                    if k < self.height {
                        let (lane, offset) =
                            (self.isa.split_lanes(vector)[$block], self.rows.at(self.row + $block * self.down + k).dst);
                        let dst = self.dst.wrapping_offset(offset).wrapping_add($block * self.across_bytes);
                        match WIDTH {
                            _ if VARIANT != FULL && offset == GAP => {}
                            LANE_BYTES => *dst.cast() = lane,
                            _ => copy_chunk::<WIDTH, false>(lane.as_ptr(), dst, self.row_bytes),
                        }
                    }
                }
            };
        }
        // SAFETY: `k` is below `height`, so the row is in range, and gaps are skipped, so it is valid for writes. The
        // source is a local lane of at least `row_bytes`.
        unsafe {
            store_block!(0);
            store_block!(1);
        }
    }
}

/// For each chunk size, the shuffle that expands a lane's chunks to the next power of two, and its inverse.
static EXPANSIONS: [(Lane, Lane); 9] = {
    let (mut shuffles, mut bytes) = ([([0; LANE_BYTES], [0; LANE_BYTES]); 9], 1);
    while bytes < shuffles.len() {
        let (unit, mut i) = (bytes.next_power_of_two(), 0);
        while i < LANE_BYTES {
            shuffles[bytes].0[i] = (i / unit * bytes + i % unit) as u8;
            shuffles[bytes].1[i] = (i / bytes * unit + i % bytes) as u8;
            i += 1;
        }
        bytes += 1;
    }
    shuffles
};
