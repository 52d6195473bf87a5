//! A sequence as a value. The sequence types and the macros compute through it.

pub(super) mod argument;
pub(super) mod arithmetic;
mod arrange;
pub(super) mod closures;
mod order;

use core::{fmt, hash, ops};

use seqpack_macros::panicking_variant;

use self::argument::{Argument, list};
use super::MAX_LEN;
use super::algorithms::{const_for, copy};
use crate::error::message::const_try;
use crate::error::sequence::{Excerpt, Fault, SequenceError};

/// Up to [`MAX_LEN`] integers, held inline. It dereferences to `[i64]`.
///
/// Every method without a closure is a `const fn`. A method that can fail panics at the caller's line, which in a
/// constant is a compile error. Its `try_` variant returns the error instead.
///
/// ```
/// # use seqpack::seq::Values;
/// const NHWC: Values = Values::new(&[8, 3, 224, 224]).reorder_new_to_old([0, 2, 3, 1]);
/// assert_eq!(NHWC[3], 3);
/// assert_eq!(NHWC.to_string(), "[8, 224, 224, 3]");
/// assert_eq!(NHWC.try_at(4).unwrap_err().to_string(), "index 4 is out of range for [8, 224, 224, 3], whose length is 4");
/// ```
#[derive(Clone, Copy)]
#[must_use]
pub struct Values {
    pub(super) len: usize,
    /// Items from index `len` on are unspecified.
    pub(super) items: [i64; MAX_LEN],
}

impl Values {
    /// No values.
    pub const EMPTY: Self = Self { len: 0, items: [0; MAX_LEN] };

    /// Copies a slice.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2]), [1, 2]);
    /// ```
    #[panicking_variant("if there are more than [`MAX_LEN`] values")]
    pub const fn try_new(values: &[i64]) -> Result<Self, SequenceError> {
        let mut new = const_try!(Self::EMPTY.resize(values.len() as u128));
        copy(values, new.len, &mut new.items, 0);
        Ok(new)
    }

    /// From `start` up to, or down to, but not including `end`.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::range(0, 5, 2), [0, 2, 4]);
    /// assert_eq!(Values::range(3, 0, -1), [3, 2, 1]);
    /// ```
    #[panicking_variant("if the step is 0 or the result too long")]
    pub const fn try_range(start: i64, end: i64, step: i64) -> Result<Self, SequenceError> {
        Self::range_to(start, end as i128, step)
    }

    /// The end is wide so that a closed range can reach the last `i64`.
    pub(super) const fn range_to(start: i64, end: i128, step: i64) -> Result<Self, SequenceError> {
        if step == 0 {
            return Err(Fault::ZeroStep.error());
        }
        let distance = if (end > start as i128) == (step > 0) { end.abs_diff(start as i128) } else { 0 };
        let mut range = const_try!(Self::EMPTY.resize(distance.div_ceil(step.unsigned_abs() as u128)));
        const_for!(0..range.len, |i| range.items[i] = (start as i128 + i as i128 * step as i128) as i64);
        Ok(range)
    }

    /// `value`, `len` times.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::repeat(7, 3), [7, 7, 7]);
    /// ```
    #[panicking_variant("if the result is too long")]
    pub const fn try_repeat(value: i64, len: usize) -> Result<Self, SequenceError> {
        Self { len: 0, items: [value; MAX_LEN] }.resize(len as u128)
    }

    /// The number of values.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[10, 20]).len(), 2);
    /// ```
    #[inline]
    pub const fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no values.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert!(Values::EMPTY.is_empty());
    /// ```
    #[inline]
    pub const fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The values. A constant needs this where run-time code would dereference.
    #[inline]
    pub const fn as_slice(&self) -> &[i64] {
        self.items.split_at(self.len).0
    }

    /// The value at `index`.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[10, 20]).at(1), 20);
    /// ```
    #[panicking_variant("if the index is out of range")]
    #[inline]
    pub const fn try_at(&self, index: usize) -> Result<i64, SequenceError> {
        if index < self.len { Ok(self.items[index]) } else { Err(self.make_index_error(index as i128)) }
    }

    /// The value at `index`, if there is one.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[10, 20]).get(2), None);
    /// ```
    #[inline]
    pub const fn get(&self, index: usize) -> Option<i64> {
        if index < self.len { Some(self.items[index]) } else { None }
    }

    /// The first value.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[10, 20]).front(), 10);
    /// ```
    #[panicking_variant("if the sequence is empty")]
    #[inline]
    pub const fn try_front(&self) -> Result<i64, SequenceError> {
        const_try!(self.check_not_empty("take the front"));
        Ok(self.items[0])
    }

    /// The last value.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[10, 20]).back(), 20);
    /// ```
    #[panicking_variant("if the sequence is empty")]
    #[inline]
    pub const fn try_back(&self) -> Result<i64, SequenceError> {
        const_try!(self.check_not_empty("take the back"));
        Ok(self.items[self.len - 1])
    }

    /// `==`, for constants.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// const { assert!(Values::range(0, 2, 1).equals([0, 1])) };
    /// ```
    pub const fn equals<const N: usize>(&self, other: impl Argument<N>) -> bool {
        let other = list(&other);
        let mut i = 0;
        while i < self.len && i < other.len() && self.items[i] == other[i] {
            i += 1;
        }
        i == self.len && i == other.len()
    }

    /// Sets the length. Every operation that grows a sequence checks [`MAX_LEN`] here.
    const fn resize(mut self, len: u128) -> Result<Self, SequenceError> {
        if len > MAX_LEN as u128 {
            return Err(Fault::TooLong { len, limit: MAX_LEN }.error());
        }
        self.len = len as usize;
        Ok(self)
    }

    const fn check_not_empty(&self, action: &'static str) -> Result<(), SequenceError> {
        if self.len == 0 { Err(Fault::Empty { action }.error()) } else { Ok(()) }
    }

    #[cold]
    const fn make_index_error(&self, index: i128) -> SequenceError {
        Fault::Index { index, list: Excerpt::of(self.as_slice()) }.error()
    }
}

/// Checks that `other` has `len` values.
#[inline]
const fn check_len(len: usize, other: &[i64]) -> Result<(), SequenceError> {
    if other.len() == len { Ok(()) } else { Err(Fault::Lengths { left: len, right: Excerpt::of(other) }.error()) }
}

impl Default for Values {
    fn default() -> Self {
        Self::EMPTY
    }
}

impl ops::Deref for Values {
    type Target = [i64];

    #[inline]
    fn deref(&self) -> &[i64] {
        self.as_slice()
    }
}

impl AsRef<[i64]> for Values {
    fn as_ref(&self) -> &[i64] {
        self
    }
}

impl IntoIterator for Values {
    type Item = i64;
    type IntoIter = core::iter::Take<core::array::IntoIter<i64, MAX_LEN>>;

    fn into_iter(self) -> Self::IntoIter {
        self.items.into_iter().take(self.len)
    }
}

impl<'a> IntoIterator for &'a Values {
    type Item = &'a i64;
    type IntoIter = core::slice::Iter<'a, i64>;

    fn into_iter(self) -> Self::IntoIter {
        self.iter()
    }
}

impl<T: AsRef<[i64]> + ?Sized> PartialEq<T> for Values {
    fn eq(&self, other: &T) -> bool {
        self.as_slice() == other.as_ref()
    }
}

impl Eq for Values {}

impl hash::Hash for Values {
    fn hash<H: hash::Hasher>(&self, state: &mut H) {
        self.as_slice().hash(state);
    }
}

impl fmt::Debug for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_slice().fmt(f)
    }
}

impl fmt::Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
