//! Interleaves and de-interleaves two to four channels, in loops that compilers vectorise on every CPU.

use core::slice;

use super::offsets::{Offsets, PointerPair};
use super::prefetch::PrefetchHook;
use crate::cpu::isa::Isa;

/// One operand has `channel_count` planes of `pixel_count` chunks, `plane_pitch` bytes apart. The other has contiguous
/// pixels of `channel_count` chunks.
#[derive(Clone, Copy)]
pub(in crate::cpu) struct Channels {
    pub chunk_bytes: usize,
    pub channel_count: usize,
    pub pixel_count: usize,
    pub plane_pitch: isize,
}

impl Channels {
    /// Copies each of `layers` from planes to pixels if `INTERLEAVE`, and otherwise from pixels to planes.
    ///
    /// # Safety
    /// Every chunk of every layer from `origin` is copyable, and no two have the same destination.
    #[inline(always)]
    pub unsafe fn copy<const INTERLEAVE: bool>(
        self,
        isa: impl Isa,
        layers: impl Offsets,
        origin: PointerPair,
        hook: &mut impl PrefetchHook,
    ) {
        macro_rules! select_shape {
            ($($chunk:ty: $($count:literal)*;)*) => {
                $($(if (self.chunk_bytes, self.channel_count) == (size_of::<$chunk>(), $count) {
                    return isa.call(
                        #[inline(always)]
                        move || for layer in 0..layers.len() {
                            hook.advance(self.pixel_count * self.channel_count * self.chunk_bytes);
                            let PointerPair { src, dst } = origin.offset(layers.at(layer));
                            self.copy_layer::<$chunk, $count, INTERLEAVE>(src.cast(), dst.cast());
                        },
                    );
                })*)*
            };
        }
        // SAFETY: `layer` is below `len`, so its chunks are copyable, and each arm checks its type and its count.
        unsafe {
            select_shape! { u8: 2 3 4; u16: 2 3 4; u32: 2 3; u64: 3; }
        }
        unreachable!("the scheduler selects a transpose for other channels")
    }

    /// # Safety
    /// The layer's chunks are copyable and have distinct destinations. `T` is a chunk, and `COUNT` the channel count.
    #[inline(always)]
    unsafe fn copy_layer<T: Copy, const COUNT: usize, const INTERLEAVE: bool>(
        self,
        src: *const Unaligned<T>,
        dst: *mut Unaligned<T>,
    ) {
        let Self { pixel_count, plane_pitch, .. } = self;
        // SAFETY: each slice has alignment 1 and covers only chunks of the layer. The mutable ones overlap no other,
        // because destinations are distinct and disjoint from the source.
        unsafe {
            if INTERLEAVE {
                let planes = core::array::from_fn(|c| {
                    slice::from_raw_parts(src.byte_offset(c as isize * plane_pitch), pixel_count)
                });
                interleave::<_, COUNT>(planes, slice::from_raw_parts_mut(dst.cast(), pixel_count));
            } else {
                let plane = |c: usize| match c < COUNT {
                    true => slice::from_raw_parts_mut(dst.byte_offset(c as isize * plane_pitch), pixel_count),
                    false => &mut [],
                };
                let pixels = slice::from_raw_parts(src.cast(), pixel_count);
                deinterleave::<_, COUNT>(pixels, plane(0), plane(1), plane(2), plane(3));
            }
        }
    }
}

#[derive(Clone, Copy)]
#[repr(C, packed)]
struct Unaligned<T: Copy>(T);

// Each output is a separate reference parameter, so the compiler needs no run-time check that they are disjoint.

#[inline]
fn interleave<T: Copy, const COUNT: usize>(planes: [&[T]; COUNT], pixels: &mut [[T; COUNT]]) {
    for i in 0..pixels.len() {
        for c in 0..COUNT {
            pixels[i][c] = planes[c][i];
        }
    }
}

#[inline]
fn deinterleave<T: Copy, const COUNT: usize>(
    pixels: &[[T; COUNT]],
    a: &mut [T],
    b: &mut [T],
    c: &mut [T],
    d: &mut [T],
) {
    for (i, pixel) in pixels.iter().enumerate() {
        (a[i], b[i]) = (pixel[0], pixel[1]);
        if COUNT > 2 {
            c[i] = pixel[2];
        }
        if COUNT > 3 {
            d[i] = pixel[3];
        }
    }
}
