//! Checked arithmetic on numbers that may be dynamic.
//!
//! [`DYNAMIC`] propagates like a NaN, and a check that needs a dynamic number passes: it is repeated at run time.
//! Sums are widened instead of calling `checked_add`, because each call is slow in const evaluation.

use crate::error::LayoutError;
use crate::seq::algorithms::{contains, product};

/// The placeholder for a run-time value during const evaluation of a layout's steps.
pub const DYNAMIC: i64 = i64::MIN;

const LIMIT: i128 = isize::MAX as i128;

/// A static number, if it fits an `isize` with either sign.
#[inline(always)]
pub const fn narrow(value: i128, what: &'static str) -> Result<i64, LayoutError> {
    if value < -LIMIT || value > LIMIT { Err(LayoutError::Overflow { what }) } else { Ok(value as i64) }
}

#[inline(always)]
pub(super) const fn add(a: i64, b: i64, what: &'static str) -> Result<i64, LayoutError> {
    if a == DYNAMIC || b == DYNAMIC { Ok(DYNAMIC) } else { narrow(a as i128 + b as i128, what) }
}

#[inline(always)]
pub(super) const fn mul(a: i64, b: i64, what: &'static str) -> Result<i64, LayoutError> {
    if a == DYNAMIC || b == DYNAMIC { Ok(DYNAMIC) } else { narrow(a as i128 * b as i128, what) }
}

/// `a - b`, where neither is negative.
#[inline(always)]
pub(super) const fn sub(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { a - b }
}

/// `a / b` rounded up, where `a` is not negative and `b` is positive.
#[inline(always)]
pub(super) const fn div_ceil(a: i64, b: i64) -> i64 {
    if a == DYNAMIC || b == DYNAMIC { DYNAMIC } else { (a as u64).div_ceil(b as u64) as i64 }
}

/// Whether both are static and `a > b`.
#[inline(always)]
pub(super) const fn exceeds(a: i64, b: i64) -> bool {
    b != DYNAMIC && a > b
}

#[inline(always)]
pub(super) const fn check_min(least: i64, value: i64, what: &'static str) -> Result<(), LayoutError> {
    if value < least && value != DYNAMIC { Err(LayoutError::TooSmall { what, value, least }) } else { Ok(()) }
}

/// The product of `extents`.
#[inline(always)]
pub(super) const fn multiply_extents(extents: &[i64]) -> Result<i64, LayoutError> {
    if contains(extents, DYNAMIC) { Ok(DYNAMIC) } else { narrow(product(extents), "the size") }
}
