//! The layout of a tile in shared memory, and the bank conflicts of the gather from it.

use super::geometry::Geometry;
use super::space::Side;
use crate::cuda::schedule::output::{Stores, Swizzle};
use crate::cuda::schedule::value::{MAX_LOOPS, VECTOR, div_ceil, literal};

const WARP: i64 = 32;

/// The bytes that the banks serve at once.
const BANK_ROW: i64 = 128;

/// The source's dense runs lie in shared memory as they do in the source, one after another.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Staging {
    /// In bytes, for each loop within the tile. Each equals the source's stride modulo 16.
    pub strides: [i64; MAX_LOOPS],
    pub bytes: i64,
}

impl Staging {
    /// Leaves at least `padding` bytes between runs.
    pub fn new(geometry: &Geometry, mut padding: i64) -> Self {
        let run = geometry.src;
        // Runs are loaded in whole vectors, so no vector may hold parts of two.
        let clearance = if run.alignment >= VECTOR { 0 } else { VECTOR - 1 };
        let (mut strides, mut end) = ([0; MAX_LOOPS], run.bytes);
        let (space, head) = (geometry.space, geometry.space.chain_head(Side::Dst));
        for index in geometry.inner_loops(Side::Dst).filter(|&index| Some(index) != head).chain(head) {
            let src = space.nest.loops[index].stride.from.value;
            strides[index] = src;
            if !run.contains(index) {
                let lowest = end + clearance + std::mem::take(&mut padding);
                strides[index] = lowest + (src - lowest).rem_euclid(VECTOR);
                end += (geometry.extent(index) - 1) * strides[index];
            }
        }

        // The chain lies as if all of it were staged, and a tile is a window on that.
        let links = space.chain_loops(Side::Dst).zip(space.chain_loops(Side::Dst).skip(1));
        for ((inner, outer), (period, jump)) in links.zip(space.row_jumps()) {
            strides[outer] = strides[inner] * space.nest.loops[inner].extent.value + jump;
            end += jump * head.map_or(0, |head| div_ceil(geometry.extent(head) - 1, period));
        }
        for (inner, outer) in space.chain_loops(Side::Src).zip(space.chain_loops(Side::Src).skip(1)) {
            strides[outer] = strides[inner] * space.nest.loops[inner].extent.value;
        }
        Self { strides, bytes: (end + clearance + BANK_ROW - 1) / BANK_ROW * BANK_ROW }
    }
}

impl Swizzle {
    pub const NONE: Self = Self { shift: literal(0), mask: literal(0) };

    /// Every swizzle that permutes the vectors within a bank row by three higher address bits.
    pub fn all() -> impl Iterator<Item = Self> {
        (3..=9).map(|shift| Self { shift: literal(shift), mask: literal(BANK_ROW - VECTOR) })
    }

    pub fn is_none(&self) -> bool {
        self.mask.value == 0
    }
}

/// The passes through the banks that a warp's read of such words takes if none conflict.
pub(super) fn min_bank_passes(word: i64) -> f64 {
    (word * WARP / BANK_ROW).max(1) as f64
}

/// A sample of the shared reads that a tile's first warps make.
pub(crate) struct SharedReads {
    addresses: [[i64; WARP as usize]; 4],
    bytes: i64,
}

impl SharedReads {
    pub fn sample(stores: &Stores, src_word: i64) -> Self {
        let count = stores.chunk_words();
        let address = |thread: i64, nth: i64| match stores {
            Stores::Aligned { items, map, .. } => map.read_offset(thread % items.value * count + nth),
            Stores::Unaligned { along_run, runs, .. } => {
                let (run, chunk) = (thread / runs.chunks.value % runs.count.value, thread % runs.chunks.value);
                runs.map.read_offset(run) + along_run.read_offset((chunk * count + nth).min(along_run.items.value - 1))
            }
        };
        let addresses = [(0, 0), (1, count - 1), (2, count / 2), (5, 0)]
            .map(|(warp, nth)| std::array::from_fn(|lane| address(warp * WARP + lane as i64, nth)));
        Self { addresses, bytes: stores.shared_read_bytes(src_word) }
    }

    /// The mean number of passes through the banks that one read of a warp takes.
    pub fn count_passes(&self, swizzle: Swizzle) -> f64 {
        let unit = self.bytes.max(4);
        let lanes_at_once = (BANK_ROW / unit) as usize;
        let groups = self.addresses.iter().flat_map(|warp| warp.chunks(lanes_at_once));
        let passes = groups.map(|lanes| {
            // For each bank, the rows read from it, hashed into the bits of one word.
            let mut rows = [0u64; WARP as usize];
            for address in lanes {
                let address = (address ^ (address >> swizzle.shift.value & swizzle.mask.value)) as u32;
                let (row, column) = (address / BANK_ROW as u32, address % BANK_ROW as u32);
                rows[(column >> unit.ilog2()) as usize] |= 1 << (row % 61);
            }
            rows[..lanes_at_once].iter().map(|rows| rows.count_ones()).max().unwrap_or(1)
        });
        f64::from(passes.sum::<u32>()) / self.addresses.len() as f64
    }
}
