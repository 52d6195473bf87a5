//! Checks of padding and conversion that run alike on every device.

mod end_to_end;
mod layouts;
mod numbers;
mod random;
pub mod workloads;

use bytemuck::Pod;
pub use end_to_end::{check_halo, check_letterbox};
use half::{bf16, f16};
pub use layouts::padded_pair;
pub use numbers::{check_doubles, check_every_16_bit_value, check_every_byte};
pub use random::check_random;

/// A type that takes part in conversions, with a reference for them that uses no special instruction.
pub trait Number: Pod + std::fmt::Debug {
    /// Its exact value.
    fn widened(self) -> f64;
    /// The nearest to `value`, which for a 16-bit type must be an `f32`.
    fn nearest(value: f64) -> Self;

    /// Whether the bits are the same, or both are NaN.
    fn agrees(self, other: Self) -> bool {
        bytemuck::bytes_of(&self) == bytemuck::bytes_of(&other) || self.widened().is_nan() && other.widened().is_nan()
    }
}

macro_rules! numbers {
    ($($number:ty: $widen:expr, $narrow:expr;)*) => {$(
        impl Number for $number {
            fn widened(self) -> f64 {
                $widen(self)
            }

            fn nearest(value: f64) -> Self {
                $narrow(value)
            }
        }
    )*};
}
numbers! {
    u8: f64::from, |value| value as u8;
    f16: f16::to_f64_const, |value| f16::from_f32_const(value as f32);
    bf16: bf16::to_f64_const, |value| bf16::from_f32_const(value as f32);
    f32: f64::from, |value| value as f32;
    f64: f64::from, f64::from;
}

/// Panics at the first element that differs.
#[track_caller]
fn assert_agree<T: Copy + std::fmt::Debug>(found: &[T], expected: &[T], agree: impl Fn(T, T) -> bool, what: &str) {
    assert_eq!(found.len(), expected.len());
    if let Some(at) = found.iter().zip(expected).position(|(&found, &expected)| !agree(found, expected)) {
        panic!("element {at} is {:?} and should be {:?}: {what}", found[at], expected[at]);
    }
}
