//! Checked arithmetic.

use core::ops;

use seqpack_macros::panicking_variant;

use super::argument::{Argument, Either, is_number, list};
use super::{Values, check_len};
use crate::error::message::{const_try, const_unwrap};
use crate::error::sequence::{Excerpt, Fault, SequenceError};
use crate::seq::algorithms::{const_for, product};

#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
}

impl Operator {
    const fn apply_to_numbers(self, left: i64, right: i64) -> Result<i64, SequenceError> {
        let (result, operator) = match self {
            Self::Add => (left.checked_add(right), "+"),
            Self::Sub => (left.checked_sub(right), "-"),
            Self::Mul => (left.checked_mul(right), "*"),
            Self::Div => (left.checked_div(right), "/"),
            // `checked_rem` rejects `i64::MIN % -1`, although the result, 0, fits.
            Self::Rem => (if right == -1 { Some(0) } else { left.checked_rem(right) }, "%"),
        };
        match result {
            Some(result) => Ok(result),
            None if right == 0 => Err(Fault::DivisionByZero { left, operator }.error()),
            None => Err(Fault::Overflow { left, operator, right }.error()),
        }
    }

    /// A number on either side is broadcast to the length of the other.
    const fn apply_to_lists<const N: usize, const M: usize>(
        self,
        left: impl Argument<N>,
        right: impl Argument<M>,
    ) -> Result<Values, SequenceError> {
        let (is_left_list, is_right_list) = (!is_number(&left), !is_number(&right));
        let (left, right) = (list(&left), list(&right));
        if is_left_list && is_right_list {
            const_try!(check_len(left.len(), right));
        }
        let mut result = const_try!(Values::try_new(if is_left_list { left } else { right }));
        const_for!(0..result.len, |i| result.items[i] =
            const_try!(self.apply_to_numbers(left[i * is_left_list as usize], right[i * is_right_list as usize])));
        Ok(result)
    }

    #[track_caller]
    pub const fn apply<const N: usize, const M: usize>(
        self,
        left: impl Argument<N>,
        right: impl Argument<M>,
    ) -> Either {
        let is_number = is_number(&left) && is_number(&right);
        Either { values: const_unwrap!(self.apply_to_lists(left, right)), is_number }
    }
}

impl Values {
    /// Adds a number to each value, or two sequences elementwise.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[7, 9]).add(1).add([10, 20]), [18, 30]);
    /// ```
    #[panicking_variant("on overflow or if the lengths differ")]
    pub const fn try_add<const N: usize>(self, other: impl Argument<N>) -> Result<Self, SequenceError> {
        Operator::Add.apply_to_lists(self, other)
    }

    /// Subtracts a number from each value, or a sequence elementwise.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[7, 9]).sub(1).sub([1, 2]), [5, 6]);
    /// ```
    #[panicking_variant("on overflow or if the lengths differ")]
    pub const fn try_sub<const N: usize>(self, other: impl Argument<N>) -> Result<Self, SequenceError> {
        Operator::Sub.apply_to_lists(self, other)
    }

    /// Multiplies each value by a number, or two sequences elementwise.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[7, 9]).mul(2).mul([1, -1]), [14, -18]);
    /// ```
    #[panicking_variant("on overflow or if the lengths differ")]
    pub const fn try_mul<const N: usize>(self, other: impl Argument<N>) -> Result<Self, SequenceError> {
        Operator::Mul.apply_to_lists(self, other)
    }

    /// Divides by a number, or by a sequence elementwise, rounding towards zero.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[7, 9]).div(2).div([1, -3]), [3, -1]);
    /// ```
    #[panicking_variant("on division by zero, on overflow or if the lengths differ")]
    pub const fn try_div<const N: usize>(self, other: impl Argument<N>) -> Result<Self, SequenceError> {
        Operator::Div.apply_to_lists(self, other)
    }

    /// The remainders of [`div`](Self::div).
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[7, 9]).rem(5).rem([2, 3]), [0, 1]);
    /// ```
    #[panicking_variant("on division by zero or if the lengths differ")]
    pub const fn try_rem<const N: usize>(self, other: impl Argument<N>) -> Result<Self, SequenceError> {
        Operator::Rem.apply_to_lists(self, other)
    }

    /// The sum of the values, which is 0 for none.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[2, 3, 4]).sum(), 9);
    /// ```
    #[panicking_variant("if it does not fit")]
    pub const fn try_sum(&self) -> Result<i64, SequenceError> {
        let mut sum = 0;
        const_for!(0..self.len, |i| sum += self.items[i] as i128);
        self.narrow("sum", sum)
    }

    /// The product of the values, which is 1 for none.
    ///
    /// ```
    /// # use seqpack::seq::Values;
    /// assert_eq!(Values::new(&[2, 3, 4]).product(), 24);
    /// ```
    #[panicking_variant("if it does not fit")]
    pub const fn try_product(&self) -> Result<i64, SequenceError> {
        self.narrow("product", product(self.as_slice()))
    }

    const fn narrow(&self, name: &'static str, total: i128) -> Result<i64, SequenceError> {
        if total as i64 as i128 != total {
            return Err(Fault::Total { name, list: Excerpt::of(self.as_slice()) }.error());
        }
        Ok(total as i64)
    }
}

macro_rules! operators {
    ($($name:ident $method:ident)*) => {$(
        operators!($name $method: [] Values, Values);
        operators!($name $method: [] Values, i64);
        operators!($name $method: [] i64, Values);
        operators!($name $method: [const N: usize] Values, [i64; N]);
    )*};
    ($name:ident $method:ident: [$($generics:tt)*] $left:ty, $right:ty) => {
        impl<$($generics)*> ops::$name<$right> for $left {
            type Output = Values;

            #[track_caller]
            fn $method(self, right: $right) -> Values {
                Operator::$name.apply(self, right).values
            }
        }
    };
}
operators!(Add add Sub sub Mul mul Div div Rem rem);
