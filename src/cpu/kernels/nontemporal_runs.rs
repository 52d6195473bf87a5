//! Writes many runs with non-temporal stores.
//!
//! Those are fast only for whole cache lines, and runs seldom start or end at one. So the last bytes of each run stay
//! in a slot until the run that continues them arrives, usually with the next tile. Other bytes get ordinary stores.

use core::mem::{DropGuard, MaybeUninit};

use super::chunks::copy_short_chunk;
use super::offsets::{OffsetPair, PointerPair};
use super::prefetch::{PrefetchHook, Prefetcher};
use crate::cpu::isa::{VectorIsa, prefetch};
use crate::cpu::schedule::limits::{LINE_BYTES, MAX_OPEN_RUNS};

/// The line at offset `LINE_BYTES - n` is the mask of a line's bytes from index `n`.
static SUFFIX_MASKS: [[u8; LINE_BYTES]; 2] = [[0; LINE_BYTES], [0xFF; LINE_BYTES]];

/// An ordinary store that misses the cache delays all later stores, so this many are queued behind their prefetches.
const QUEUE_LEN: usize = 32;

/// A store of `bytes[start..][..len]` to `dst`, which is valid for it.
#[derive(Clone, Copy)]
struct PartialStore {
    bytes: [u8; LINE_BYTES],
    start: usize,
    len: usize,
    dst: *mut u8,
}

#[repr(C, align(64))]
pub(in crate::cpu) struct NonTemporalRuns<I> {
    /// The last line's worth of each slot's run. The extra line lets a load start anywhere in the last slot.
    tails: [[u8; LINE_BYTES]; MAX_OPEN_RUNS + 1],
    /// The end of each slot's run, or null. The bytes from the start of that line to there are not yet written.
    ends: [*mut u8; MAX_OPEN_RUNS],
    queue: [PartialStore; QUEUE_LEN],
    queue_head: usize,
    /// The first slot of the current micro-tile, and the one after its last.
    slots: (usize, usize),
    /// A micro-tile that follows another along an axis below this one continues its runs.
    continued_run_rank: usize,
    /// The lowest source address that may be loaded.
    src_start: *const u8,
    isa: I,
}

impl<I: VectorIsa> NonTemporalRuns<I> {
    /// Calls `work` with a writer in `memory`, and then completes its writes.
    #[inline(never)]
    pub fn scope(
        isa: I,
        memory: &mut MaybeUninit<Self>,
        continued_run_rank: usize,
        src_start: *const u8,
        work: impl FnOnce(&mut Self),
    ) {
        const { assert!(size_of::<I>() == 0) };
        // SAFETY: `isa` shows that `I` is inhabited, and it has no bytes. The other fields are integers and raw
        // pointers, for which zero is valid. Building the value first would put it on the stack.
        let writer = unsafe {
            memory.as_mut_ptr().write_bytes(0, 1);
            memory.assume_init_mut()
        };
        (writer.continued_run_rank, writer.src_start) = (continued_run_rank, src_start);
        let _fence = DropGuard::new(isa, I::fence_nontemporal_stores);
        work(writer);
        (0..MAX_OPEN_RUNS).for_each(|slot| writer.close_slot(slot));
        (0..QUEUE_LEN)
            .for_each(|_| writer.enqueue(PartialStore { bytes: [0; _], start: 0, len: 0, dst: core::ptr::null_mut() }));
    }

    /// Copies `run_bytes` at every sum of one offset from each table. `advanced_axis` is the axis along which this
    /// micro-tile follows the previous one.
    ///
    /// # Safety
    /// Those runs are copyable, and their destinations stay so and are not otherwise accessed until the scope ends.
    /// Every byte from `src_start` to any of their sources is mapped.
    #[inline(always)]
    pub unsafe fn write(
        &mut self,
        advanced_axis: Option<usize>,
        [outer, middle, inner]: [&[OffsetPair]; 3],
        run_bytes: usize,
        origin: PointerPair,
        hook: &mut Prefetcher,
    ) {
        let first_slot =
            advanced_axis.map_or(0, |axis| if axis < self.continued_run_rank { self.slots.0 } else { self.slots.1 });
        // Runs that continue each other share a slot.
        let (mut slot, step) =
            (first_slot, usize::from(inner.get(1).is_none_or(|second| second.dst != run_bytes as isize)));
        for &outer in outer {
            for &middle in middle {
                let (writer, hook, origin) = (&mut *self, &mut *hook, origin.offset(outer).offset(middle));
                writer.isa.call(
                    #[inline(always)]
                    // SAFETY: these are some of the runs, so they are copyable until the scope ends, and mapped.
                    move || unsafe { writer.write_runs(slot, step, inner, run_bytes, origin, hook) },
                );
                slot += step * (inner.len() - 1) + 1;
            }
        }
        self.slots = (first_slot, slot);
    }

    /// # Safety
    /// The `runs` from `origin` satisfy the preconditions of [`Self::write`].
    #[inline(always)]
    unsafe fn write_runs(
        &mut self,
        first_slot: usize,
        step: usize,
        runs: &[OffsetPair],
        bytes: usize,
        origin: PointerPair,
        hook: &mut Prefetcher,
    ) {
        let isa = self.isa;
        for (index, &run) in runs.iter().enumerate() {
            let (slot, PointerPair { src, dst }) = ((first_slot + index * step) % MAX_OPEN_RUNS, origin.offset(run));
            let lead_bytes = dst.addr() % LINE_BYTES;
            let (mut line_src, mut line_dst) = (src.wrapping_sub(lead_bytes), dst.wrapping_sub(lead_bytes));
            // SAFETY: each non-temporal store is aligned to a vector, and the scope's guard fences it. It lies within
            // the run, except in the first line, whose `lead_bytes` are the unwritten end of the slot's previous run.
            // Loads lie within the run, `tails` or `SUFFIX_MASKS`, or overread the mapped bytes from `src_start`. A
            // slot is opened only by a run of at least a line, so its tail and its queued bytes lie within that run.
            unsafe {
                if bytes < LINE_BYTES {
                    src.copy_to_nonoverlapping(dst, bytes);
                    continue;
                } else if self.ends[slot] == dst && line_src >= self.src_start {
                    let tail = self.tails.as_ptr().add(slot + 1).cast::<u8>().sub(lead_bytes);
                    let mask = SUFFIX_MASKS.as_ptr().add(1).cast::<u8>().sub(lead_bytes);
                    for half in [0, LINE_BYTES / 2] {
                        let (old, new) =
                            (isa.load(tail.add(half)), isa.load_with_overread(line_src.wrapping_add(half)));
                        isa.store_nontemporal(isa.blend(old, new, isa.load(mask.add(half))), line_dst.add(half));
                    }
                } else {
                    let (writer, len) = (&mut *self, LINE_BYTES - lead_bytes);
                    isa.call(
                        #[inline(always)]
                        move || {
                            writer.close_slot(slot);
                            if len < LINE_BYTES {
                                writer.enqueue(PartialStore { bytes: *src.cast(), start: 0, len, dst });
                            }
                        },
                    );
                    if lead_bytes == 0 {
                        (line_src, line_dst) = (src.wrapping_sub(LINE_BYTES), dst.wrapping_sub(LINE_BYTES));
                    }
                }
                let last_line = dst.add(bytes - LINE_BYTES);
                loop {
                    hook.advance(LINE_BYTES);
                    (line_src, line_dst) = (line_src.wrapping_add(LINE_BYTES), line_dst.wrapping_add(LINE_BYTES));
                    if line_dst > last_line {
                        break;
                    }
                    copy_line_nontemporal(isa, line_src, line_dst);
                }
                (self.tails[slot], self.ends[slot]) = (*src.add(bytes - LINE_BYTES).cast(), dst.add(bytes));
            }
        }
    }

    /// Queues the unwritten end of a slot's run.
    #[inline(always)]
    fn close_slot(&mut self, slot: usize) {
        let end = core::mem::take(&mut self.ends[slot]);
        if let len @ 1.. = end.addr() % LINE_BYTES {
            let (bytes, dst) = (self.tails[slot], end.wrapping_sub(len));
            self.enqueue(PartialStore { bytes, start: LINE_BYTES - len, len, dst });
        }
    }

    /// Prefetches the line of `store`, and performs the oldest queued store, whose line has arrived.
    #[inline(always)]
    fn enqueue(&mut self, store: PartialStore) {
        prefetch(store.dst);
        self.queue_head = (self.queue_head + 1) % QUEUE_LEN;
        let PartialStore { bytes, start, len, dst } = &self.queue[self.queue_head];
        if *len > 0 {
            // SAFETY: `start + len` is at most a line, and `dst` is in a run that `write` requires to stay copyable.
            unsafe { copy_short_chunk(bytes.as_ptr().add(*start), *dst, *len) };
        }
        self.queue[self.queue_head] = store;
    }
}

/// # Safety
/// A line at `src` and `dst` is copyable, `dst` is aligned to a line, and this thread fences the stores before any
/// other access to it.
#[inline(always)]
pub(super) unsafe fn copy_line_nontemporal(isa: impl VectorIsa, src: *const u8, dst: *mut u8) {
    // SAFETY: each half of the line is one vector, so it is copyable and aligned, and it is fenced with the line.
    unsafe {
        isa.store_nontemporal(isa.load(src), dst);
        isa.store_nontemporal(isa.load(src.add(LINE_BYTES / 2)), dst.add(LINE_BYTES / 2));
    }
}
