//! Writes one long run with non-temporal stores. The run is built in order, in a small buffer with the same alignment.

use core::mem::{DropGuard, MaybeUninit};
use core::ops::Range;

use super::nontemporal_runs::copy_line_nontemporal;
use crate::cpu::isa::VectorIsa;
use crate::cpu::schedule::limits::{FILL_PATTERN_BYTES, LINE_BYTES};

/// The most that is built at once, unless one row is larger. The stores of so little overlap with building the next.
const BATCH_BYTES: usize = 2 << 10;

/// The unflushed bytes, one more batch, and a line of padding for the last read.
#[repr(align(64))]
struct StagingBuffer([MaybeUninit<u8>; BATCH_BYTES + FILL_PATTERN_BYTES + LINE_BYTES]);

pub(in crate::cpu) struct NonTemporalWriter<I> {
    isa: I,
    row_bytes: usize,
    rows_per_batch: usize,
    staging: *mut u8,
    /// The unflushed bytes of `staging`. `start` is 0 except in the run's first line.
    start: usize,
    end: usize,
    /// The destination of the first line of `staging`.
    line: *mut u8,
}

impl<I: VectorIsa> NonTemporalWriter<I> {
    /// # Safety
    /// `row_bytes` is in `1..=FILL_PATTERN_BYTES`. `dst` is valid for writes of all the rows that `work` writes, and
    /// nothing else accesses them until this returns.
    #[inline(always)]
    pub unsafe fn scope(isa: I, dst: *mut u8, row_bytes: usize, work: impl FnOnce(&mut Self)) {
        let mut staging = StagingBuffer([MaybeUninit::uninit(); _]);
        let (staging, start, rows_per_batch) =
            (staging.0.as_mut_ptr().cast(), dst.addr() % LINE_BYTES, (BATCH_BYTES / row_bytes).max(1));
        let mut writer =
            Self { isa, row_bytes, rows_per_batch, staging, start, end: start, line: dst.wrapping_sub(start) };
        let _fence = DropGuard::new(isa, I::fence_nontemporal_stores);
        work(&mut writer);
        writer.store_partial_line(writer.end);
    }

    /// Appends `row_count` rows.
    ///
    /// # Safety
    /// `build` writes exactly the rows in its range, contiguously from the address that it is given.
    #[inline(always)]
    pub unsafe fn write(&mut self, row_count: usize, mut build: impl FnMut(Range<usize>, *mut u8)) {
        let mut first = 0;
        while first < row_count {
            let len = self.rows_per_batch.min(row_count - first);
            build(first..first + len, self.staging.wrapping_add(self.end));
            (first, self.end) = (first + len, self.end + len * self.row_bytes);
            if self.end < BATCH_BYTES / 2 {
                continue;
            }
            let (mut offset, whole_bytes) = (0, self.end / LINE_BYTES * LINE_BYTES);
            if self.start > 0 {
                self.store_partial_line(LINE_BYTES);
                offset = LINE_BYTES;
            }
            // SAFETY: the lines below `whole_bytes` were built, and their destinations are aligned, in the run, and
            // fenced by the scope's guard. The buffer has one more line after them, and `whole_bytes` is over a line.
            unsafe {
                while offset < whole_bytes {
                    copy_line_nontemporal(self.isa, self.staging.add(offset), self.line.wrapping_add(offset));
                    offset += LINE_BYTES;
                }
                self.staging.add(whole_bytes).copy_to_nonoverlapping(self.staging, LINE_BYTES);
            }
            (self.start, self.end, self.line) = (0, self.end - whole_bytes, self.line.wrapping_add(whole_bytes));
        }
    }

    /// Writes the unflushed bytes below `end` with ordinary stores.
    #[inline(always)]
    fn store_partial_line(&self, end: usize) {
        let Self { staging, start, line, .. } = *self;
        // SAFETY: the bytes from `start` to `self.end` were built, and `scope` requires their destination to be valid.
        unsafe { staging.add(start).copy_to_nonoverlapping(line.wrapping_add(start), end.min(self.end) - start) }
    }
}
