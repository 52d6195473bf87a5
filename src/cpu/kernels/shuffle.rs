//! Gathers a short repeating pattern with byte shuffles: interleaving, de-interleaving, mirroring and subsampling.
//!
//! A **step** writes a few repeats of the pattern, as one or more output lanes. Each is the union of a few shuffled
//! **windows**, which are lanes of the source. The two lanes of a vector compute two steps at once.

use super::chunks::copy_short_chunk;
use super::offsets::{OffsetPair, PointerPair};
use super::prefetch::{PrefetchHook, Prefetcher};
use crate::cpu::isa::{Lane, VectorIsa};
use crate::cpu::schedule::limits::LANE_BYTES;
use crate::cpu::schedule::tiling::{MAX_STEP_BYTES, MAX_STEP_LANES, MAX_WINDOWS, Microkernel, Tiling};

/// The shuffle index of a byte that a window does not supply.
const ZERO_INDEX: u8 = 0x80;

#[derive(Clone, Copy)]
struct OutputLane {
    /// Its offset within the step.
    dst_offset: usize,
    /// Ascending. Unused windows repeat the last start.
    window_starts: [isize; MAX_WINDOWS],
    indices: [Lane; MAX_WINDOWS],
}

impl OutputLane {
    /// Finds the fewest windows that contain the source bytes at `offsets`, and returns their number.
    fn select_windows(&mut self, offsets: &[isize]) -> usize {
        let (mut count, mut end) = (0, isize::MIN);
        while let Some(start) = offsets.iter().copied().filter(|&offset| offset >= end).min() {
            end = start + LANE_BYTES as isize;
            self.window_starts[count..].fill(start);
            for (index, &offset) in self.indices[count].iter_mut().zip(offsets) {
                *index = if (start..end).contains(&offset) { (offset - start) as u8 } else { ZERO_INDEX };
            }
            count += 1;
        }
        count
    }
}

pub(in crate::cpu) struct ShuffleKernel {
    /// The source offset of each byte of a step.
    src_offsets: [isize; MAX_STEP_BYTES],
    lanes: [OutputLane; MAX_STEP_LANES],
    /// The maximum over the lanes.
    window_count: usize,
    /// The end of a step's highest window.
    window_end: isize,
    repeats: usize,
    pattern_bytes: usize,
    /// The source's stride from one repeat to the next.
    stride: isize,
}

impl ShuffleKernel {
    /// `None` unless the tiling's microkernel is a shuffle.
    #[inline(always)]
    pub fn new(tiling: &Tiling) -> Option<Self> {
        let Microkernel::Shuffle { axis, repeats } = tiling.kernel else { return None };
        let (mut src_offsets, mut bytes, stride) = ([0; MAX_STEP_BYTES], 1, tiling.axes()[axis].src);
        let pattern = tiling.axes()[..axis].iter().map(|axis| (axis.extent, axis.src));
        for (extent, stride) in [(tiling.chunk_bytes, 1)].into_iter().chain(pattern).chain([(repeats, stride)]) {
            for i in bytes..bytes * extent {
                src_offsets[i] = src_offsets[i - bytes] + stride;
            }
            bytes *= extent;
        }

        let unused = OutputLane { dst_offset: 0, window_starts: [0; _], indices: [[ZERO_INDEX; _]; _] };
        let (mut lanes, mut window_count, mut window_end) = ([unused; MAX_STEP_LANES], 0, isize::MIN);
        for (index, lane) in lanes[..bytes.div_ceil(LANE_BYTES)].iter_mut().enumerate() {
            let start = (index * LANE_BYTES).min(bytes.saturating_sub(LANE_BYTES));
            lane.dst_offset = start;
            window_count = window_count.max(lane.select_windows(&src_offsets[start..bytes.min(start + LANE_BYTES)]));
            window_end = window_end.max(lane.window_starts[MAX_WINDOWS - 1] + LANE_BYTES as isize);
        }
        Some(Self { src_offsets, lanes, window_count, window_end, repeats, pattern_bytes: bytes / repeats, stride })
    }

    /// Copies `len` repeats of the pattern in each of `layers`.
    ///
    /// # Safety
    /// Those chunks are copyable, and every byte from any source chunk up to `src_end` is mapped.
    pub unsafe fn run(
        &self,
        isa: impl VectorIsa,
        layers: &[OffsetPair],
        len: usize,
        origin: PointerPair,
        src_end: *const u8,
        hook: &mut Prefetcher,
    ) {
        macro_rules! select_window_count {
            ($($used:pat => $count:literal,)*) => {
                match self.window_count {
                    $($used => isa.call(
                        #[inline(always)]
                        move || for &layer in layers {
                            hook.advance(len * self.pattern_bytes);
                            self.run_layer::<$count>(isa, len, origin.offset(layer), src_end)
                        },
                    ),)*
                }
            };
        }
        // SAFETY: each layer's chunks are copyable and mapped up to `src_end`, and no arm has too few windows.
        unsafe {
            select_window_count! { 1 => 1, 2 => 2, 3 => 3, 4 => 4, 5 | 6 => 6, _ => 8, }
        }
    }

    /// # Safety
    /// `len` repeats from `origin` are copyable, every byte from any of their source chunks up to `src_end` is mapped,
    /// and `WINDOWS` is at least `window_count`.
    #[inline(always)]
    unsafe fn run_layer<const WINDOWS: usize>(
        &self,
        isa: impl VectorIsa,
        mut len: usize,
        mut origin: PointerPair,
        src_end: *const u8,
    ) {
        let Self { repeats, pattern_bytes, stride, .. } = *self;
        let step = OffsetPair { src: stride, dst: pattern_bytes as isize };
        let get_windows_end = |len: usize| ((len - repeats) as isize * stride).max(0) + self.window_end;
        // SAFETY: the loop copies and removes the repeat with the highest source address, until either none is left or
        // there is a whole step and all windows end by `src_end`. Each window starts at a source chunk.
        unsafe {
            while len > 0 && (len < repeats || origin.src.wrapping_offset(get_windows_end(len)) > src_end) {
                len -= 1;
                if stride < 0 {
                    self.copy_repeat(origin);
                    origin = origin.offset(step);
                } else {
                    self.copy_repeat(origin.offset(OffsetPair::default().add_scaled(step, len as isize)));
                }
            }
            if len > 0 {
                for lane in &self.lanes[..(repeats * pattern_bytes).div_ceil(LANE_BYTES)] {
                    self.write_lane::<_, WINDOWS>(isa, lane, len, origin.src, origin.dst.add(lane.dst_offset));
                }
            }
        }
    }

    /// Writes `lane` of every step of `len` repeats.
    ///
    /// # Safety
    /// `len` is at least `repeats`, those repeats are copyable, and the windows of every step within them are mapped.
    /// `dst` includes the lane's offset, and `WINDOWS` is at least `window_count`.
    #[inline(always)]
    unsafe fn write_lane<I: VectorIsa, const WINDOWS: usize>(
        &self,
        isa: I,
        lane: &OutputLane,
        len: usize,
        src: *const u8,
        dst: *mut u8,
    ) {
        let Self { repeats, pattern_bytes, stride, .. } = *self;
        let (src_step, dst_step) = (repeats as isize * stride, repeats * pattern_bytes);
        let (last_src, last_dst) = ((len - repeats) as isize * stride, (len - repeats) * pattern_bytes);
        let mut windows = [(0, isa.splat_lane(&[0; _])); WINDOWS];
        for (i, window) in windows.iter_mut().enumerate() {
            *window = (lane.window_starts[i], isa.splat_lane(&lane.indices[i]));
        }
        macro_rules! gather {
            ($low:expr, $high:expr) => {{
                let (mut union, low, high) = (isa.splat_lane(&[0; _]), src.offset($low), src.offset($high));
                for &(start, indices) in &windows {
                    union =
                        isa.or(union, isa.shuffle(isa.load_lanes_with_overread((low, start), (high, start)), indices));
                }
                isa.split_lanes(union)
            }};
        }
        let (mut src_offset, mut dst_offset, excess_bytes) = (0, 0, LANE_BYTES.saturating_sub(dst_step));
        // SAFETY: no step starts after the last one, so its windows are mapped. The first loop stores `excess_bytes`
        // past a short step only where later repeats exist, and those are written afterwards; the second stores none.
        unsafe {
            while dst_offset + dst_step + excess_bytes <= last_dst {
                let [low, high] = gather!(src_offset, src_offset + src_step);
                *dst.add(dst_offset).cast() = low;
                *dst.add(dst_offset + dst_step).cast() = high;
                (src_offset, dst_offset) = (src_offset + 2 * src_step, dst_offset + 2 * dst_step);
            }
            while dst_offset < last_dst + dst_step {
                let clamp = |src, dst| if dst < last_dst { (src, dst) } else { (last_src, last_dst) };
                let (low, high) = (clamp(src_offset, dst_offset), clamp(src_offset + src_step, dst_offset + dst_step));
                let lanes = gather!(low.0, high.0);
                copy_short_chunk(lanes[0].as_ptr(), dst.add(low.1), LANE_BYTES - excess_bytes);
                copy_short_chunk(lanes[1].as_ptr(), dst.add(high.1), LANE_BYTES - excess_bytes);
                (src_offset, dst_offset) = (src_offset + 2 * src_step, dst_offset + 2 * dst_step);
            }
        }
    }

    /// # Safety
    /// One repeat of the pattern at `origin` is copyable.
    #[cold]
    unsafe fn copy_repeat(&self, origin: PointerPair) {
        for (byte, &offset) in self.src_offsets[..self.pattern_bytes].iter().enumerate() {
            // SAFETY: `byte` is below `pattern_bytes`, and `offset` is its source, so both lie in the copyable repeat.
            unsafe { *origin.dst.add(byte) = *origin.src.offset(offset) }
        }
    }
}
