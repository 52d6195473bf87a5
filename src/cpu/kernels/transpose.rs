//! The arguments of every transposing kernel, and the kernels that need no vector instructions.

use core::mem::MaybeUninit;

use super::offsets::{Offsets, PointerPair};
use super::prefetch::PrefetchHook;

/// The destination offset of a source position that is not in the view.
pub(in crate::cpu) const GAP: isize = isize::MIN;

/// Layers of rows, which are consecutive in the source, and columns, which are consecutive in the destination.
///
/// Within a layer, chunk `(row, column)` goes from `columns[column].src + row * chunk_bytes` to
/// `rows[row].dst + column * chunk_bytes`. A row whose `dst` is [`GAP`] has no chunks. The transpose is **full** if it
/// has no such row, at least a lane of rows and of columns, and chunks of 1, 2, 4, 8 or 16 bytes.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Transpose<L, O> {
    pub chunk_bytes: usize,
    pub layers: L,
    pub rows: O,
    pub columns: O,
    pub origin: PointerPair,
}

/// The starts of the fewest blocks of `block_len` that cover `next..len`. The last block is moved back to end at
/// `len`, unless that is shorter than a block, so it may overlap the previous one.
#[inline(always)]
pub(super) fn block_starts(mut next: usize, len: usize, block_len: usize) -> impl Iterator<Item = usize> {
    let last = len.saturating_sub(block_len);
    core::iter::from_fn(move || {
        let start = (next < len).then_some(next.min(last));
        next += block_len;
        start
    })
}

impl<L: Offsets, O: Offsets> Transpose<L, O> {
    /// # Safety
    /// The transpose is full, and its chunks are copyable.
    #[inline(always)]
    pub unsafe fn run_full_portable(self, hook: &mut impl PrefetchHook) {
        // SAFETY: the transpose is full and copyable, and a word holds 8 chunks of 1 byte or 4 of 2 bytes.
        unsafe {
            match self.chunk_bytes {
                1 => self.run_in_words::<8>(hook),
                2 => self.run_in_words::<4>(hook),
                _ => self.run_portable(hook),
            }
        }
    }

    /// Runs any transpose with chunks of 1, 2, 4, 8 or 16 bytes.
    ///
    /// # Safety
    /// Its chunks are copyable.
    #[inline(never)]
    pub unsafe fn run_portable(self, hook: &mut impl PrefetchHook) {
        macro_rules! select_chunk {
            ($($chunk:ty: $columns:literal),*) => {
                $(if self.chunk_bytes == size_of::<$chunk>() {
                    return match self.columns.len() {
                        $columns.. => self.gather::<$chunk, $columns>(hook),
                        _ => self.gather::<$chunk, 1>(hook),
                    };
                })*
            };
        }
        // SAFETY: the chunks are copyable, and each arm checks the size of its type and its number of columns.
        unsafe {
            select_chunk!(u8: 8, u16: 8, u32: 8, u64: 4, u128: 4);
        }
        unreachable!("the scheduler transposes other chunk sizes only with a vector ISA")
    }

    /// Reads `N` columns at once, so that compilers can assemble each row's chunks into vectors.
    ///
    /// # Safety
    /// The chunks are copyable and have the size of `T`, and there are at least `N` columns.
    #[inline(always)]
    unsafe fn gather<T, const N: usize>(self, hook: &mut impl PrefetchHook) {
        let Self { layers, rows, columns, origin, .. } = self;
        for layer in 0..layers.len() {
            for column in block_starts(0, columns.len(), N) {
                hook.advance(N * size_of::<T>() * rows.len());
                // SAFETY: `column + N` is at most the column count, the other indices are below their lengths, and
                // gaps are skipped, so every access is to a copyable chunk.
                unsafe {
                    let PointerPair { src, dst } = origin.offset(layers.at(layer));
                    let dst = dst.wrapping_add(column * size_of::<T>());
                    let sources: [*const MaybeUninit<T>; N] =
                        core::array::from_fn(|k| src.wrapping_offset(columns.at(column + k).src).cast());
                    for row in (0..rows.len()).filter(|&row| rows.at(row).dst != GAP) {
                        let chunks: [_; N] = core::array::from_fn(|k| sources[k].add(row).read_unaligned());
                        dst.wrapping_offset(rows.at(row).dst).cast::<[_; N]>().write_unaligned(chunks);
                    }
                }
            }
        }
    }

    /// Transposes within 64-bit words.
    ///
    /// # Safety
    /// The transpose is full, its chunks are copyable, and a word holds `N` of them.
    #[inline(never)]
    unsafe fn run_in_words<const N: usize>(self, hook: &mut impl PrefetchHook) {
        let (Self { layers, rows, columns, origin, .. }, chunk_bytes) = (self, size_of::<u64>() / N);
        for layer in 0..layers.len() {
            for column in block_starts(0, columns.len(), 2 * N) {
                hook.advance(2 * N * chunk_bytes * rows.len());
                // SAFETY: a full transpose has at least `2 * N` rows and columns, so each block is within both. A load
                // covers `N` rows of one column, and a store `2 * N` columns of one row, both with alignment 1.
                unsafe {
                    let PointerPair { src, dst } = origin.offset(layers.at(layer));
                    let dst = dst.wrapping_add(column * chunk_bytes);
                    let sources: [[_; 2]; N] = core::array::from_fn(|k| [k, N + k].map(|k| columns.at(column + k).src));
                    for row in block_starts(0, rows.len(), N) {
                        let load = |offset| {
                            u64::from_le_bytes(*src.wrapping_offset(offset).wrapping_add(row * chunk_bytes).cast())
                        };
                        let mut words = [[0; 2]; N];
                        for (pair, offsets) in words.iter_mut().zip(&sources) {
                            *pair = [load(offsets[0]), load(offsets[1])];
                        }
                        swap_quadrants::<N, 4>(&mut words);
                        swap_quadrants::<N, 2>(&mut words);
                        swap_quadrants::<N, 1>(&mut words);
                        for (k, pair) in words.iter().enumerate() {
                            *dst.wrapping_offset(rows.at(row + k).dst).cast() = pair.map(u64::to_le_bytes);
                        }
                    }
                }
            }
        }
    }
}

/// In two matrices of `N` words, swaps the off-diagonal quadrants of every square whose side is `2 * HALF` chunks.
#[inline(always)]
fn swap_quadrants<const N: usize, const HALF: usize>(words: &mut [[u64; 2]; N]) {
    if HALF < N {
        let bits = HALF * 64 / N;
        let lower_halves = u64::MAX / ((1 << bits) + 1);
        for upper in (0..N / 2).map(|pair| pair / HALF * 2 * HALF + pair % HALF) {
            let (a, b) = (words[upper], words[upper + HALF]);
            let differences = [0, 1].map(|matrix| (a[matrix] >> bits ^ b[matrix]) & lower_halves);
            words[upper] = [0, 1].map(|matrix| a[matrix] ^ differences[matrix] << bits);
            words[upper + HALF] = [0, 1].map(|matrix| b[matrix] ^ differences[matrix]);
        }
    }
}
