//! The instruction set of every CPU. The kernels use only the vectors that the compiler finds by itself.

use super::traits::Isa;
use crate::element::Numeric;

#[derive(Clone, Copy, Debug)]
pub(in crate::cpu) struct Portable;

impl Isa for Portable {
    const FLOAT_COUNT: usize = 1;
    type Floats = f32;

    fn name(self) -> &'static str {
        "portable kernels"
    }

    #[inline(never)]
    fn call<R>(self, kernel: impl FnOnce() -> R) -> R {
        kernel()
    }

    #[inline(always)]
    fn splat_float(self, value: f32) -> f32 {
        value
    }

    #[inline(always)]
    fn mul_add(self, value: f32, scale: f32, bias: f32) -> f32 {
        cfg_select! {
            feature = "std" => value.mul_add(scale, bias),
            _ => unreachable!("`Normalize` requires the `std` feature"),
        }
    }

    #[inline(always)]
    unsafe fn load_floats<T: Numeric>(self, src: *const T) -> f32 {
        // SAFETY: `src` is valid for reads of `FLOAT_COUNT` elements, which is one.
        unsafe { src.read_unaligned() }.to_f32()
    }

    #[inline(always)]
    unsafe fn store_floats<T: Numeric>(self, value: f32, dst: *mut T) {
        // SAFETY: `dst` is valid for writes of `FLOAT_COUNT` elements, which is one.
        unsafe { dst.write_unaligned(T::from_f32(value)) }
    }
}
