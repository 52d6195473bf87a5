//! Copies one chunk at a time, each with a fixed number of loads and stores.

use super::offsets::{OffsetPair, Offsets, PointerPair, StridedOffsets};
use super::prefetch::PrefetchHook;
use crate::cpu::isa::Isa;

/// From this size, `memcpy` amortises its call.
const MEMCPY_THRESHOLD_BYTES: usize = 1024;

/// # Safety
/// `bytes` at `src` and `dst` are copyable. `bytes` is `WIDTH` if `EXACT`, at least 32 if `WIDTH` is 0, and otherwise
/// in `WIDTH..=2 * WIDTH`. `WIDTH` is 64 or at most 32.
#[inline(always)]
pub(super) unsafe fn copy_chunk<const WIDTH: usize, const EXACT: bool>(src: *const u8, dst: *mut u8, bytes: usize) {
    // SAFETY: `bytes` is at least the width of each copy, and each starts at or before `bytes - width`, so all of them
    // lie within the copyable bytes.
    unsafe {
        let copy_32 = |offset: usize| src.add(offset).copy_to_nonoverlapping(dst.add(offset), 32);
        let copy_ascending = |offset: usize, width: usize| {
            src.add(offset).copy_to_nonoverlapping(dst.add(offset), width.min(32));
            if width > 32 {
                // Stores in ascending order are faster.
                core::sync::atomic::compiler_fence(core::sync::atomic::Ordering::SeqCst);
                copy_32(offset + 32);
            }
        };
        if WIDTH > 0 {
            copy_ascending(0, WIDTH);
            if !EXACT {
                copy_ascending(bytes - WIDTH, WIDTH);
            }
        } else if bytes >= MEMCPY_THRESHOLD_BYTES {
            src.copy_to_nonoverlapping(dst, bytes);
        } else {
            // Between the two ends, no store crosses a cache line.
            copy_32(0);
            let mut offset = 32 - dst.addr() % 32;
            while offset + 64 < bytes {
                copy_ascending(offset, 64);
                offset += 64;
            }
            copy_32(offset.min(bytes - 32));
            copy_32(bytes - 32);
        }
    }
}

/// # Safety
/// `bytes` at `src` and `dst` are copyable, and `bytes` is in `1..=64`.
#[inline(always)]
pub(super) unsafe fn copy_short_chunk(src: *const u8, dst: *mut u8, bytes: usize) {
    // SAFETY: the bytes are copyable, and each arm's range lies in `WIDTH..=2 * WIDTH`.
    unsafe {
        match bytes {
            33.. => copy_chunk::<32, false>(src, dst, bytes),
            17.. => copy_chunk::<16, false>(src, dst, bytes),
            8.. => copy_chunk::<8, false>(src, dst, bytes),
            4.. => copy_chunk::<4, false>(src, dst, bytes),
            2.. => copy_chunk::<2, false>(src, dst, bytes),
            _ => copy_chunk::<1, true>(src, dst, bytes),
        }
    }
}

/// Copies the chunk of `bytes` at every sum of an `outer` and an `inner` offset from `origin`.
///
/// # Safety
/// Those chunks are copyable, and `bytes` is not 0.
#[inline(always)]
pub(in crate::cpu) unsafe fn copy_chunks(
    isa: impl Isa,
    bytes: usize,
    outer: impl Offsets,
    inner: impl Offsets,
    origin: PointerPair,
    hook: &mut impl PrefetchHook,
) {
    macro_rules! select_width {
        ($($bytes:pat => $width:literal $exact:literal,)*) => {
            match bytes {
                $($bytes => isa.call(
                    #[inline(always)]
                    move || select_step::<$width, $exact>(bytes, outer, inner, origin, hook),
                ),)*
            }
        };
    }
    // SAFETY: the chunks are copyable, and each arm's range of sizes is one that `copy_chunk` allows for its width.
    unsafe {
        select_width! {
            1 => 1 true, 2 => 2 true, 4 => 4 true, 8 => 8 true, 16 => 16 true, 32 => 32 true,
            3 => 2 false, 5..8 => 4 false, 9..16 => 8 false, 17..32 => 16 false, 33..=64 => 32 false,
            65..=128 => 64 false,
            _ => 0 false,
        }
    }
}

/// Makes a dense destination step a constant, and also the two source steps that the compiler can then vectorise:
/// backwards, and every second chunk.
///
/// # Safety
/// The chunks of [`copy_chunks`] are copyable, and [`copy_chunk`] allows `bytes` for `WIDTH` and `EXACT`.
#[inline(always)]
unsafe fn select_step<const WIDTH: usize, const EXACT: bool>(
    bytes: usize,
    outer: impl Offsets,
    inner: impl Offsets,
    origin: PointerPair,
    hook: &mut impl PrefetchHook,
) {
    let width = WIDTH as isize;
    let with_src_step = |src| StridedOffsets { len: inner.len(), step: OffsetPair { src, dst: width } };
    // SAFETY: each arm passes offsets that equal `inner`, so the chunks and their size are unchanged.
    unsafe {
        if const { EXACT && WIDTH <= 8 }
            && let Some(step) = inner.step().filter(|step| step.dst == width)
        {
            return match step.src {
                src if src == -width => {
                    copy_rows::<WIDTH, EXACT, true>(bytes, outer, with_src_step(-width), origin, hook)
                }
                src if src == 2 * width => {
                    copy_rows::<WIDTH, EXACT, true>(bytes, outer, with_src_step(2 * width), origin, hook)
                }
                src => copy_rows::<WIDTH, EXACT, false>(bytes, outer, with_src_step(src), origin, hook),
            };
        }
        copy_rows::<WIDTH, EXACT, false>(bytes, outer, inner, origin, hook)
    }
}

/// # Safety
/// The chunks of [`copy_chunks`] are copyable, and [`copy_chunk`] allows `bytes` for `WIDTH` and `EXACT`.
#[inline(always)]
unsafe fn copy_rows<const WIDTH: usize, const EXACT: bool, const VECTORIZED: bool>(
    bytes: usize,
    outer: impl Offsets,
    inner: impl Offsets,
    origin: PointerPair,
    hook: &mut impl PrefetchHook,
) {
    for i in 0..outer.len() {
        hook.advance(inner.len() * bytes);
        // SAFETY: every index is below its `len`, so every chunk is one of the copyable ones. A copy of `2 * WIDTH`
        // bytes also covers part of the adjacent chunk of each operand, which exists because the ends are excluded,
        // and whose destination is overwritten next.
        unsafe {
            // The vectorised loop checks that the operands are disjoint. Hoisted, that check fails on a negative step.
            let start = if VECTORIZED { core::hint::black_box(outer.at(i)) } else { outer.at(i) };
            let PointerPair { src, dst } = origin.offset(start);
            if const { !EXACT && 0 < WIDTH && WIDTH <= 16 }
                && let (Some(step), len @ 3..) = (inner.step(), inner.len())
                && step.dst == bytes as isize
                && (step.src == -step.dst || i + 1 < outer.len() && outer.at(i + 1).src - start.src == step.dst)
            {
                // One wider copy replaces two overlapping ones.
                copy_chunk::<WIDTH, EXACT>(src, dst, bytes);
                for chunk in (1..len - 1).map(|j| inner.at(j)) {
                    src.offset(chunk.src).copy_to_nonoverlapping(dst.offset(chunk.dst), 2 * WIDTH);
                }
                let last = inner.at(len - 1);
                copy_chunk::<WIDTH, EXACT>(src.offset(last.src), dst.offset(last.dst), bytes);
                continue;
            }
            for j in 0..inner.len() {
                let chunk = inner.at(j);
                copy_chunk::<WIDTH, EXACT>(src.offset(chunk.src), dst.offset(chunk.dst), bytes);
            }
        }
    }
}
