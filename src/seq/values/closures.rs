//! The operations that take a closure.
//!
//! A constant cannot call a closure, so each operation is a [`Loop`] that yields arguments and receives results.
//! The methods here drive it with a closure, and `sequence!` drives it with the closure's body.

use seqpack_macros::panicking_variant;

use super::argument::{Argument, list};
use super::{Values, check_len};
use crate::error::message::{const_try, const_unwrap};
use crate::error::sequence::SequenceError;
use crate::seq::algorithms::{Scan, scan_index};

#[derive(Clone, Copy)]
enum Operation {
    /// `output` holds each second argument until the result replaces it.
    Map,
    InclusiveScan,
    /// It never combines the last value that it visits, so that value cannot make it overflow.
    ExclusiveScan,
    /// It stops at the first result that equals `expected`.
    Search {
        expected: bool,
        found: Option<usize>,
    },
}

/// An operation that is suspended at each call of its function.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Loop {
    operation: Operation,
    input: Values,
    output: Values,
    scan: Scan<i64>,
}

impl Loop {
    const fn new(input: Values, operation: Operation, is_reverse: bool, init: i64) -> Self {
        let (scan, mut output) = (Scan { total: init, count: 0, len: input.len, is_reverse }, input);
        if matches!(operation, Operation::ExclusiveScan) && input.len > 0 {
            output.items[scan_index!(scan)] = init;
        }
        Self { operation, input, output, scan }
    }

    pub const fn transform(input: Values) -> Self {
        Self::new(input, Operation::Map, false, 0)
    }

    #[track_caller]
    pub const fn generate(len: usize) -> Self {
        const_unwrap!(Self::try_generate(len))
    }

    const fn try_generate(len: usize) -> Result<Self, SequenceError> {
        Ok(Self::transform(const_try!(Values::range_to(0, len as i128, 1))))
    }

    #[track_caller]
    pub const fn zip<const N: usize>(input: Values, other: impl Argument<N>) -> Self {
        const_unwrap!(Self::try_zip(input, list(&other)))
    }

    const fn try_zip(input: Values, other: &[i64]) -> Result<Self, SequenceError> {
        const_try!(check_len(input.len, other));
        Ok(Self { output: Values::new(other), ..Self::transform(input) })
    }

    pub const fn inclusive_scan(input: Values, init: i64) -> Self {
        Self::new(input, Operation::InclusiveScan, false, init)
    }

    pub const fn exclusive_scan(input: Values, init: i64) -> Self {
        Self::new(input, Operation::ExclusiveScan, false, init)
    }

    pub const fn reverse_inclusive_scan(input: Values, init: i64) -> Self {
        Self::new(input, Operation::InclusiveScan, true, init)
    }

    pub const fn reverse_exclusive_scan(input: Values, init: i64) -> Self {
        Self::new(input, Operation::ExclusiveScan, true, init)
    }

    pub const fn fold(input: Values, init: i64) -> Self {
        Self::inclusive_scan(input, init)
    }

    pub const fn position(input: Values) -> Self {
        Self::new(input, Operation::Search { expected: true, found: None }, false, 0)
    }

    pub const fn any(input: Values) -> Self {
        Self::position(input)
    }

    pub const fn all(input: Values) -> Self {
        Self::new(input, Operation::Search { expected: false, found: None }, false, 0)
    }

    /// The arguments of the next call. A function of one value ignores the second.
    #[inline]
    pub const fn arguments(&self) -> Option<(i64, i64)> {
        let Scan { total, count, len, .. } = self.scan;
        let index = if count < len { scan_index!(self.scan) } else { 0 };
        match (self.operation, len - count) {
            (_, 0) | (Operation::ExclusiveScan, 1) | (Operation::Search { found: Some(_), .. }, _) => None,
            (Operation::InclusiveScan | Operation::ExclusiveScan, _) => Some((total, self.input.items[index])),
            _ => Some((self.input.items[index], self.output.items[index])),
        }
    }

    /// Receives the call's result. A predicate's is 0 or 1.
    #[inline]
    pub const fn put(&mut self, result: i64) {
        let index = scan_index!(self.scan);
        (self.scan.total, self.scan.count) = (result, self.scan.count + 1);
        match &mut self.operation {
            Operation::Map | Operation::InclusiveScan => self.output.items[index] = result,
            Operation::ExclusiveScan => self.output.items[scan_index!(self.scan)] = result,
            Operation::Search { expected, found } if (result != 0) == *expected => *found = Some(index),
            Operation::Search { .. } => {}
        }
    }

    fn run(mut self, mut function: impl FnMut(i64, i64) -> i64) -> Self {
        while let Some((first, second)) = self.arguments() {
            self.put(function(first, second));
        }
        self
    }

    /// The result of a map or a scan.
    pub const fn values(self) -> Values {
        self.output
    }

    /// The result of `fold`.
    pub const fn total(self) -> i64 {
        self.scan.total
    }

    /// The result of `position`.
    pub const fn index(self) -> Option<usize> {
        if let Operation::Search { found, .. } = self.operation { found } else { None }
    }

    /// The result of `any` or `all`.
    pub const fn verdict(self) -> bool {
        matches!(self.operation, Operation::Search { expected, found } if expected == found.is_some())
    }
}

/// These take a closure, so they run at run time. In a constant, call them through [`sequence!`](crate::sequence!).
impl Values {
    /// `function(i)` for each `i` in `0..len`.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::generate(4, |i| i * i), [0, 1, 4, 9]);
    /// ```
    #[panicking_variant("if the result is too long")]
    pub fn try_generate(len: usize, mut function: impl FnMut(i64) -> i64) -> Result<Self, SequenceError> {
        Ok(Loop::try_generate(len)?.run(|i, _| function(i)).values())
    }

    /// Applies `function` to each value.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2]).transform(|x| x * 10), [10, 20]);
    /// ```
    pub fn transform(self, mut function: impl FnMut(i64) -> i64) -> Self {
        Loop::transform(self).run(|value, _| function(value)).values()
    }

    /// Combines two sequences elementwise.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 5]).zip([4, 2], i64::max), [4, 5]);
    /// ```
    #[panicking_variant("if the lengths differ")]
    pub fn try_zip<const N: usize>(
        self,
        other: impl Argument<N>,
        function: impl FnMut(i64, i64) -> i64,
    ) -> Result<Self, SequenceError> {
        Ok(Loop::try_zip(self, list(&other))?.run(function).values())
    }

    /// Combines the values from the front, as `function(total, value)`.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 2, 3]).fold(0, |total, x| total * 10 + x), 123);
    /// ```
    pub fn fold(self, init: i64, function: impl FnMut(i64, i64) -> i64) -> i64 {
        Loop::fold(self, init).run(function).total()
    }

    /// Running totals from the front, each including its own value.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[2, 3, 4]).inclusive_scan(1, |total, x| total * x), [2, 6, 24]);
    /// ```
    pub fn inclusive_scan(self, init: i64, function: impl FnMut(i64, i64) -> i64) -> Self {
        Loop::inclusive_scan(self, init).run(function).values()
    }

    /// Running totals from the front, each of the values before it.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[2, 3, 4]).exclusive_scan(1, |total, x| total * x), [1, 2, 6]);
    /// ```
    pub fn exclusive_scan(self, init: i64, function: impl FnMut(i64, i64) -> i64) -> Self {
        Loop::exclusive_scan(self, init).run(function).values()
    }

    /// Running totals from the back, each including its own value.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[2, 3, 4]).reverse_inclusive_scan(1, |total, x| total * x), [24, 12, 4]);
    /// ```
    pub fn reverse_inclusive_scan(self, init: i64, function: impl FnMut(i64, i64) -> i64) -> Self {
        Loop::reverse_inclusive_scan(self, init).run(function).values()
    }

    /// Running totals from the back, each of the values after it: the strides of a row-major shape.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[2, 3, 4]).reverse_exclusive_scan(1, |total, x| total * x), [12, 4, 1]);
    /// ```
    pub fn reverse_exclusive_scan(self, init: i64, function: impl FnMut(i64, i64) -> i64) -> Self {
        Loop::reverse_exclusive_scan(self, init).run(function).values()
    }

    /// The index of the first value that satisfies `predicate`.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[1, 4, 6]).position(|x| x % 2 == 0), Some(1));
    /// ```
    pub fn position(self, mut predicate: impl FnMut(i64) -> bool) -> Option<usize> {
        Loop::position(self).run(|value, _| predicate(value).into()).index()
    }

    /// Whether some value satisfies `predicate`.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert!(Values::new(&[1, -1]).any(|x| x < 0));
    /// ```
    pub fn any(self, mut predicate: impl FnMut(i64) -> bool) -> bool {
        Loop::any(self).run(|value, _| predicate(value).into()).verdict()
    }

    /// Whether every value satisfies `predicate`.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert!(!Values::new(&[1, -1]).all(|x| x < 0));
    /// ```
    pub fn all(self, mut predicate: impl FnMut(i64) -> bool) -> bool {
        Loop::all(self).run(|value, _| predicate(value).into()).verdict()
    }
}
