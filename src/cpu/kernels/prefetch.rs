//! Prefetches the next tile during the copy of the current one.
//!
//! The hardware cannot predict short runs on many pages, and a burst of prefetches stalls the core as the loads would
//! have. So the kernels report their progress, and the prefetches are spread over it.

use core::mem::MaybeUninit;

use super::offsets::{PointerPair, SliceVec};
use crate::cpu::isa::prefetch;
use crate::cpu::schedule::limits::{LINE_BYTES, MAX_PREFETCHED_LINES};

const BATCH_LEN: usize = 8;

/// Memory for the offsets of one operand's lines.
pub(in crate::cpu) type LineTable = [MaybeUninit<isize>; MAX_PREFETCHED_LINES];

/// A callback for a kernel's progress.
pub(in crate::cpu) trait PrefetchHook {
    fn advance(&mut self, bytes: usize);
}

impl PrefetchHook for () {
    #[inline(always)]
    fn advance(&mut self, _: usize) {}
}

/// Lists one offset in each cache line of a box. `axes` are extents and byte strides, by increasing stride.
pub(in crate::cpu) fn list_lines(
    table: &mut LineTable,
    chunk_bytes: usize,
    axes: impl Iterator<Item = (usize, isize)>,
) -> &[[isize; BATCH_LEN]] {
    let mut axes = axes.filter(|&(extent, stride)| extent > 1 && stride != 0).peekable();
    let (mut start, mut run_bytes) = (0, chunk_bytes);
    while let Some((extent, stride)) = axes.next_if(|&(_, stride)| stride.unsigned_abs() < run_bytes + LINE_BYTES) {
        start += (extent as isize - 1) * stride.min(0);
        run_bytes += (extent - 1) * stride.unsigned_abs();
    }
    let mut lines = SliceVec::new(table);
    // A run that starts within a line may end in one more.
    let last_byte = (run_bytes > LINE_BYTES / 4).then_some(run_bytes - 1);
    lines.extend((0..run_bytes).step_by(LINE_BYTES).chain(last_byte).map(|offset| start + offset as isize));
    for (extent, stride) in axes {
        lines.repeat(extent, |line, index| line + index * stride);
    }
    // The first chunk's line pads the last batch.
    lines.extend([0; BATCH_LEN - 1]);
    lines.finish().0.as_chunks().0
}

/// Prefetches the lines of both operands, one batch at a time, spread evenly over a tile's work.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Prefetcher<'a> {
    batches: [&'a [[isize; BATCH_LEN]]; 2],
    origins: [*const u8; 2],
    next_batch: usize,
    interval_bytes: isize,
    bytes_until_next_batch: isize,
}

impl<'a> Prefetcher<'a> {
    /// For tiles with these lines in the source and the destination, for which the kernels report `work_bytes`.
    pub fn new(batches: [&'a [[isize; BATCH_LEN]]; 2], work_bytes: usize) -> Self {
        let interval_bytes = (work_bytes / batches[0].len().max(batches[1].len()).max(1)).max(1) as isize;
        let origins = [core::ptr::null(); 2];
        Self { batches, origins, next_batch: 0, interval_bytes, bytes_until_next_batch: isize::MAX }
    }

    /// Starts to prefetch the tile whose first chunks are at `origin`.
    pub fn start_tile(&mut self, origin: PointerPair) {
        // A partial tile reports too little work to have prefetched all of its successor.
        if let Some(remaining) = self.batches[0].len().max(self.batches[1].len()).checked_sub(self.next_batch) {
            self.advance(remaining * self.interval_bytes as usize);
        }
        (self.origins, self.next_batch, self.bytes_until_next_batch) = ([origin.src, origin.dst], 0, 0);
    }
}

impl PrefetchHook for Prefetcher<'_> {
    #[inline(always)]
    fn advance(&mut self, bytes: usize) {
        self.bytes_until_next_batch -= bytes as isize;
        while self.bytes_until_next_batch < 0 {
            for operand in 0..2 {
                if let Some(batch) = self.batches[operand].get(self.next_batch) {
                    for &line in batch {
                        prefetch(self.origins[operand].wrapping_offset(line));
                    }
                }
            }
            self.next_batch += 1;
            self.bytes_until_next_batch += self.interval_bytes;
        }
    }
}
