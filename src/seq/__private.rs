//! What the macros' expansions call.

use core::marker::PhantomData;

pub use seqpack_macros::{seq, sequence, static_for, write_const_parameters_in_braces};
use typewit::TypeEq;

use super::algorithms::const_for;
pub use super::types::acts_as_values;
pub use super::types::function::Job;
pub use super::types::plain::Slots;
pub use super::values::argument::Either;
pub use super::values::arithmetic::Operator;
pub use super::values::closures::Loop;
use super::{Operand, Values};
use crate::error::message::{const_unwrap, message, raise_error};
use crate::error::sequence::Fault;

/// The types whose constants may stand in a sequence.
#[diagnostic::on_unimplemented(
    message = "expected an integer of at most 64 bits, found `{Self}`",
    label = "not an integer"
)]
pub trait Integer: Copy {
    const WIDTH: Width<Self>;
}

/// Conversions that reject what `as` would silently change.
pub struct Convert;

impl Convert {
    /// Keeps floats, `bool` and `char` away from the cast that follows.
    #[inline(always)]
    pub const fn integer<T: Integer>(value: T) -> T {
        value
    }

    #[inline(always)]
    #[track_caller]
    pub const fn to_i64(value: i128) -> i64 {
        if value as i64 as i128 != value {
            Fault::DoesNotFit { value, target: "an i64" }.error().raise()
        }
        value as i64
    }

    #[track_caller]
    pub const fn to_usize(value: i64) -> usize {
        if value as usize as i128 != value as i128 {
            Fault::DoesNotFit { value: value as i128, target: "an index or a length" }.error().raise()
        }
        value as usize
    }

    /// Takes the array by value: a borrow would be a second constant for the compiler to build.
    #[track_caller]
    pub const fn to_values<const N: usize>(array: [i64; N]) -> Values {
        Values::new(&array)
    }

    /// `start..=end`.
    #[track_caller]
    pub const fn closed_range(start: i64, end: i64, step: i64) -> Values {
        const_unwrap!(Values::range_to(start, end as i128 + step.signum() as i128, step))
    }

    /// Returns `values` if a nested `static_for!` with `capacity` copies covers them all.
    #[track_caller]
    pub const fn check_nested_length(values: Values, capacity: usize) -> Values {
        if values.len > capacity {
            let advice = message!("write the length of each loop in the syntax, as in `S.take(", values.len, ")`");
            let cause = message!("this nested `static_for!` has ", values.len, " values, but the limit is ", capacity);
            raise_error(message!(cause, ": ", advice, ", or move the inner loop into a generic function"))
        }
        values
    }

    /// The index and the value for a copy in `static_for!`. The copies past the end repeat the last.
    pub const fn clamp(values: &Values, index: usize) -> (usize, i64) {
        let index = if index < values.len { index } else { values.len.saturating_sub(1) };
        (index, values.items[index])
    }
}

/// What a name means as a value. A macro cannot tell whether `N` names a constant or a type, so it imports both
/// meanings over a stand-in, and `or` takes the one that is real.
pub struct Meaning<T>(pub T);

/// The stand-in: both a value and a type.
pub struct Absent;

#[diagnostic::do_not_recommend]
impl Operand for Absent {
    const EITHER: Either = Either::sequence(Values::EMPTY);
}

/// What a refused definition stands for. `ERROR` is the error, and a type that holds one raises no more.
pub struct Refused<const ERROR: i64, Parameters>(PhantomData<Parameters>);

impl<S: Operand> Meaning<S> {
    pub const fn or<T: Operand>(&self) -> Either {
        T::EITHER
    }
}

impl Meaning<Values> {
    pub const fn or<T>(&self) -> Either {
        Either::sequence(self.0)
    }
}

impl<I: Integer, const N: usize> Meaning<[I; N]> {
    #[track_caller]
    pub const fn or<T>(&self) -> Either {
        let mut values = [0; N];
        const_for!(0..N, |i| values[i] = Convert::to_i64(widen(self.0[i])));
        Either::sequence(Values::new(&values))
    }
}

macro_rules! integers {
    ($($variant:ident $integer:ty),*) => {
        /// Proves which integer `T` is: a `const fn` cannot convert one through a trait's method.
        pub enum Width<T> {
            $($variant(TypeEq<T, $integer>)),*
        }

        const fn widen<T: Integer>(value: T) -> i128 {
            match T::WIDTH {
                $(Width::$variant(same) => same.to_right(value) as i128),*
            }
        }

        $(
            #[diagnostic::do_not_recommend]
            impl Integer for $integer {
                const WIDTH: Width<Self> = Width::$variant(TypeEq::NEW);
            }

            impl Meaning<$integer> {
                #[track_caller]
                pub const fn or<T>(&self) -> Either {
                    Either::number(Convert::to_i64(self.0 as i128))
                }
            }
        )*
    };
}
integers!(I8 i8, I16 i16, I32 i32, I64 i64, Isize isize, U8 u8, U16 u16, U32 u32, U64 u64, Usize usize);
