//! x86-64 with AVX2, FMA and F16C.

use core::arch::asm;
use core::arch::x86_64::*;

use super::traits::{Isa, Lane, VectorIsa};
use crate::element::{DType, Numeric};

/// Only [`Avx2::detect`] constructs it.
#[derive(Clone, Copy, Debug)]
pub(in crate::cpu) struct Avx2(());

impl Avx2 {
    #[inline(always)]
    pub(super) fn detect() -> Option<Self> {
        let has_features =
            is_x86_feature_detected!("avx2") && is_x86_feature_detected!("fma") && is_x86_feature_detected!("f16c");
        has_features.then_some(Self(()))
    }
}

/// Defines methods whose bodies only call intrinsics on registers.
macro_rules! register_operations {
    ($(fn $name:ident $(<const $unit:ident>)? ($($argument:ident: $type:ty),*) -> $output:ty $body:block)*) => {$(
        #[inline(always)]
        fn $name $(<const $unit: usize>)? (self, $($argument: $type),*) -> $output {
            // SAFETY: `self` proves that the CPU has the intrinsics' features, and they access no memory.
            unsafe { $body }
        }
    )*};
}

impl Isa for Avx2 {
    const FLOAT_COUNT: usize = 8;
    type Floats = __m256;

    fn name(self) -> &'static str {
        "32-byte vectors with AVX2"
    }

    #[inline(always)]
    fn call<R>(self, kernel: impl FnOnce() -> R) -> R {
        #[inline(never)]
        #[target_feature(enable = "avx2,fma,f16c")]
        fn call_with_features<R>(kernel: impl FnOnce() -> R) -> R {
            kernel()
        }
        // SAFETY: `self` proves that the CPU has these three features.
        unsafe { call_with_features(kernel) }
    }

    register_operations! {
        fn splat_float(value: f32) -> __m256 { _mm256_set1_ps(value) }
        fn mul_add(values: __m256, scale: __m256, bias: __m256) -> __m256 { _mm256_fmadd_ps(values, scale, bias) }
    }

    #[inline(always)]
    unsafe fn load_floats<T: Numeric>(self, src: *const T) -> __m256 {
        // SAFETY: `self` proves the features. Each arm reads, unaligned, the eight elements that `src` is valid for.
        unsafe {
            match T::DTYPE {
                DType::U8 => _mm256_cvtepi32_ps(_mm256_cvtepu8_epi32(_mm_loadu_si64(src.cast()))),
                DType::F16 => _mm256_cvtph_ps(_mm_loadu_si128(src.cast())),
                DType::Bf16 => {
                    _mm256_castsi256_ps(_mm256_slli_epi32::<16>(_mm256_cvtepu16_epi32(_mm_loadu_si128(src.cast()))))
                }
                DType::F64 => {
                    let (low, high) = (_mm256_loadu_pd(src.cast()), _mm256_loadu_pd(src.add(4).cast()));
                    _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low))
                }
                _ => bytemuck::cast(src.cast::<[T; 8]>().read_unaligned().map(T::to_f32)),
            }
        }
    }

    #[inline(always)]
    unsafe fn store_floats<T: Numeric>(self, values: __m256, dst: *mut T) {
        // SAFETY: `self` proves the features. Each arm writes, unaligned, the eight elements that `dst` is valid for.
        unsafe {
            match T::DTYPE {
                DType::F16 => _mm_storeu_si128(dst.cast(), _mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(values)),
                DType::Bf16 => {
                    let bits = _mm256_castps_si256(values);
                    let is_odd = _mm256_and_si256(_mm256_srli_epi32::<16>(bits), _mm256_set1_epi32(1));
                    let rounded = _mm256_add_epi32(_mm256_add_epi32(bits, _mm256_set1_epi32(0x7fff)), is_odd);
                    // Rounding could turn a NaN into a number, so a NaN is made quiet instead.
                    let is_nan = _mm256_castps_si256(_mm256_cmp_ps::<_CMP_UNORD_Q>(values, values));
                    let quiet = _mm256_or_si256(bits, _mm256_set1_epi32(0x40_0000));
                    let upper = _mm256_srli_epi32::<16>(_mm256_blendv_epi8(rounded, quiet, is_nan));
                    let packed = _mm_packus_epi32(_mm256_castsi256_si128(upper), _mm256_extracti128_si256::<1>(upper));
                    _mm_storeu_si128(dst.cast(), packed)
                }
                DType::F32 => _mm256_storeu_ps(dst.cast(), values),
                DType::F64 => {
                    _mm256_storeu_pd(dst.cast(), _mm256_cvtps_pd(_mm256_castps256_ps128(values)));
                    _mm256_storeu_pd(dst.add(4).cast(), _mm256_cvtps_pd(_mm256_extractf128_ps::<1>(values)))
                }
                _ => dst.cast::<[T; 8]>().write_unaligned(bytemuck::cast::<_, [f32; 8]>(values).map(T::from_f32)),
            }
        }
    }
}

impl VectorIsa for Avx2 {
    type Vector = __m256i;

    register_operations! {
        fn splat_lane(lane: &Lane) -> __m256i { _mm256_broadcastsi128_si256(bytemuck::cast(*lane)) }
        fn split_lanes(vector: __m256i) -> [Lane; 2] {
            bytemuck::cast([_mm256_castsi256_si128(vector), _mm256_extracti128_si256::<1>(vector)])
        }
        fn zip<const UNIT>(a: __m256i, b: __m256i) -> (__m256i, __m256i) {
            match UNIT {
                1 => (_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)),
                2 => (_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)),
                4 => (_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)),
                _ => (_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)),
            }
        }
        fn shuffle(vector: __m256i, indices: __m256i) -> __m256i { _mm256_shuffle_epi8(vector, indices) }
        fn or(a: __m256i, b: __m256i) -> __m256i { _mm256_or_si256(a, b) }
        fn blend(a: __m256i, b: __m256i, mask: __m256i) -> __m256i { _mm256_blendv_epi8(a, b, mask) }
        fn fence_nontemporal_stores() -> () { _mm_sfence() }
    }

    #[inline(always)]
    unsafe fn load(self, src: *const u8) -> __m256i {
        // SAFETY: `self` proves AVX2, and `src` is valid for the 32 bytes that this reads unaligned.
        unsafe { _mm256_loadu_si256(src.cast()) }
    }

    #[inline(always)]
    unsafe fn load_lanes(self, low: *const u8, high: *const u8) -> __m256i {
        // SAFETY: `self` proves AVX2, and each pointer is valid for the 16 bytes that this reads unaligned.
        unsafe { _mm256_loadu2_m128i(high.cast(), low.cast()) }
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn load_with_overread(self, src: *const u8) -> __m256i {
        let vector;
        // SAFETY: the 32 bytes are mapped, and the instruction only reads them.
        unsafe {
            asm!("vmovdqu {}, [{}]", lateout(ymm_reg) vector, in(reg) src, options(pure, readonly, nostack, preserves_flags))
        };
        vector
    }

    #[inline]
    #[target_feature(enable = "avx2")]
    unsafe fn load_lanes_with_overread(self, low: (*const u8, isize), high: (*const u8, isize)) -> __m256i {
        let vector;
        // SAFETY: both lanes are mapped, and the instructions only read them.
        unsafe {
            asm!(
                "vmovdqu {0:x}, [{1} + {2}]",
                "vinserti128 {0}, {0}, [{3} + {4}], 1",
                lateout(ymm_reg) vector, in(reg) low.0, in(reg) low.1, in(reg) high.0, in(reg) high.1,
                options(pure, readonly, nostack, preserves_flags),
            )
        };
        vector
    }

    #[inline(always)]
    unsafe fn store(self, vector: __m256i, dst: *mut u8) {
        // SAFETY: `self` proves AVX2, and `dst` is valid for the 32 bytes that this writes unaligned.
        unsafe { _mm256_storeu_si256(dst.cast(), vector) }
    }

    #[inline(always)]
    unsafe fn store_nontemporal(self, vector: __m256i, dst: *mut u8) {
        // SAFETY: `self` proves AVX2, `dst` is valid for 32 bytes and aligned to them, and the caller issues the fence.
        unsafe { _mm256_stream_si256(dst.cast(), vector) }
    }
}
