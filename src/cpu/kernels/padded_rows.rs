//! Writes rows that have their data between the same amounts of padding.

use core::ops::Range;

use super::chunks::{copy_chunk, copy_short_chunk};
use super::offsets::{PointerPair, StridedOffsets};
use crate::cpu::schedule::limits::{LANE_BYTES, LINE_BYTES};

const VECTOR_BYTES: usize = 2 * LANE_BYTES;
type Vector = [u64; VECTOR_BYTES / 8];

#[derive(Clone, Copy)]
pub(in crate::cpu) struct UniformRows {
    /// One whole row of fill values.
    pub fill: *const u8,
    pub leading_bytes: usize,
    pub data_bytes: usize,
    pub trailing_bytes: usize,
    pub rows: StridedOffsets,
    /// The first row's data in the source, and its start in the destination.
    pub origin: PointerPair,
}

impl UniformRows {
    #[inline(always)]
    pub fn slice(self, range: Range<usize>) -> Self {
        let origin = self.origin.offset(self.rows.get(range.start));
        Self { rows: StridedOffsets { len: range.len(), ..self.rows }, origin, ..self }
    }

    /// # Safety
    /// Each row's data is copyable, the rest of its destination is valid for writes, and `fill` is valid for reads of a
    /// row and overlaps no destination.
    #[inline(always)]
    pub unsafe fn write(self) {
        let Self { fill, leading_bytes, data_bytes, trailing_bytes, rows, mut origin } = self;
        // SAFETY: every copy lies within a row, its data, or `fill`. In the second form the data has at least a vector,
        // so the padding's two vectors lie within the row, and the data is stored after them.
        unsafe {
            if leading_bytes.max(trailing_bytes) > VECTOR_BYTES || data_bytes < VECTOR_BYTES {
                for _ in 0..rows.len {
                    copy_bytes(fill, origin.dst, leading_bytes);
                    copy_bytes(origin.src, origin.dst.add(leading_bytes), data_bytes);
                    copy_bytes(fill, origin.dst.add(leading_bytes + data_bytes), trailing_bytes);
                    origin = origin.offset(rows.step);
                }
                return;
            }
            let (last_offset, tail_offset) =
                (data_bytes - VECTOR_BYTES, leading_bytes + data_bytes + trailing_bytes - VECTOR_BYTES);
            let [head, tail] = [fill, fill.add(tail_offset)].map(|vector| vector.cast::<Vector>().read_unaligned());
            macro_rules! write_rows {
                ($vector_count:expr) => {
                    for _ in 0..rows.len {
                        let PointerPair { src, dst } = origin;
                        let copy = |offset: usize| {
                            src.add(offset).copy_to_nonoverlapping(dst.add(leading_bytes + offset), VECTOR_BYTES)
                        };
                        dst.cast::<Vector>().write_unaligned(head);
                        dst.add(tail_offset).cast::<Vector>().write_unaligned(tail);
                        for vector in 0..$vector_count {
                            copy(vector * VECTOR_BYTES);
                        }
                        copy(last_offset);
                        origin = origin.offset(rows.step);
                    }
                };
            }
            // A loop over so few vectors would cost more than their copies.
            match last_offset.div_ceil(VECTOR_BYTES) {
                1 => write_rows!(1),
                2 => write_rows!(2),
                3 => write_rows!(3),
                vector_count => write_rows!(vector_count),
            }
        }
    }
}

/// # Safety
/// `bytes` at `src` and `dst` are copyable.
#[inline(always)]
unsafe fn copy_bytes(src: *const u8, dst: *mut u8, bytes: usize) {
    // SAFETY: the bytes are copyable, and each arm's range is one that its function allows.
    unsafe {
        match bytes {
            0 => {}
            1..=LINE_BYTES => copy_short_chunk(src, dst, bytes),
            _ => copy_chunk::<0, false>(src, dst, bytes),
        }
    }
}
