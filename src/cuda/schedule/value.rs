//! Integers that record whether a kernel may have them as literals, and the constants that all kernels share.

use std::ops::{Add, Mul, Sub};

/// The threads of a block, in every kernel, so that any kernels can share a launch. 128 and 512 were no faster.
pub(crate) const THREADS: i64 = 256;

/// The bytes of the widest access that a thread can make.
pub(crate) const VECTOR: i64 = 16;

/// The bytes of the smallest memory transaction.
pub(crate) const SECTOR: i64 = 32;

/// An element of several words adds a loop.
pub(crate) const MAX_LOOPS: usize = crate::layout::MAX_RANK + 1;

/// A literal if everything that it was computed from is the same on every call, and otherwise a kernel argument.
///
/// Arithmetic wraps, as in the kernels: only final offsets are meaningful, and those always fit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct KernelValue {
    pub value: i64,
    pub is_static: bool,
}

pub(crate) const fn literal(value: i64) -> KernelValue {
    KernelValue { value, is_static: true }
}

impl KernelValue {
    pub fn map(self, transform: impl FnOnce(i64) -> i64) -> Self {
        Self { value: transform(self.value), ..self }
    }

    pub fn div_ceil(self, divisor: i64) -> Self {
        self.map(|value| div_ceil(value, divisor))
    }
}

pub(crate) fn div_ceil(dividend: i64, divisor: i64) -> i64 {
    (dividend as u64).div_ceil(divisor as u64) as i64
}

/// The largest power of two that divides every value, or `limit` if that is smaller.
pub(crate) fn common_alignment(limit: i64, values: impl IntoIterator<Item = i64>) -> i64 {
    1 << values.into_iter().fold(limit, |bits, value| bits | value).trailing_zeros()
}

/// Whether offsets up to `max_offset` need 64 bits. The margin covers the chunks that overhang a run.
pub(crate) fn needs_64_bits(max_offset: i64) -> bool {
    max_offset > i64::from(i32::MAX) - 4 * SECTOR
}

macro_rules! impl_operators {
    ($($operator:ident $method:ident $wrapping:ident),*) => {$(
        impl $operator for KernelValue {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self { value: self.value.$wrapping(other.value), is_static: self.is_static && other.is_static }
            }
        }
    )*};
}
impl_operators!(Add add wrapping_add, Sub sub wrapping_sub, Mul mul wrapping_mul);
