//! Lets one `const fn` take a number, an array or a sequence. It cannot call a trait's methods, so it matches on a
//! constant that proves which type it was given.

use typewit::TypeEq;

use super::Values;
use crate::error::sequence::{Excerpt, Fault};

/// What a method of [`Values`] takes as a list: an `i64`, an `[i64; N]` or a `Values`. `N` is always inferred.
#[diagnostic::on_unimplemented(
    message = "expected an `i64`, an array of them or a `Values`, found `{Self}`",
    note = "pass a slice as `Values::new(slice)`, and a sequence type as `S::VALUES`"
)]
pub trait Argument<const N: usize>: Copy {
    #[doc(hidden)]
    const FORM: Form<Self, N>;
}

pub enum Form<T, const N: usize> {
    Number(TypeEq<T, i64>),
    Array(TypeEq<T, [i64; N]>),
    Values(TypeEq<T, Values>),
    Either(TypeEq<T, Either>),
}

/// A number or a sequence, where only the value tells which.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Either {
    pub(in crate::seq) values: Values,
    pub(in crate::seq) is_number: bool,
}

impl Either {
    pub const fn number(value: i64) -> Self {
        Self { values: Values::repeat(value, 1), is_number: true }
    }

    pub const fn sequence(values: Values) -> Self {
        Self { values, is_number: false }
    }

    #[track_caller]
    pub const fn into_values(self) -> Values {
        if self.is_number {
            Fault::NotASequence { value: self.values.items[0] }.error().raise()
        }
        self.values
    }

    #[track_caller]
    pub const fn into_number(self) -> i64 {
        if !self.is_number {
            Fault::NotANumber { list: Excerpt::of(self.values.as_slice()) }.error().raise()
        }
        self.values.items[0]
    }
}

impl Argument<0> for i64 {
    const FORM: Form<Self, 0> = Form::Number(TypeEq::NEW);
}

impl<const N: usize> Argument<N> for [i64; N] {
    const FORM: Form<Self, N> = Form::Array(TypeEq::NEW);
}

impl Argument<0> for Values {
    const FORM: Form<Self, 0> = Form::Values(TypeEq::NEW);
}

#[doc(hidden)]
#[diagnostic::do_not_recommend]
impl Argument<0> for Either {
    const FORM: Form<Self, 0> = Form::Either(TypeEq::NEW);
}

pub(in crate::seq) const fn list<T: Argument<N>, const N: usize>(argument: &T) -> &[i64] {
    match T::FORM {
        Form::Number(same) => core::slice::from_ref(same.in_ref().to_right(argument)),
        Form::Array(same) => same.in_ref().to_right(argument),
        Form::Values(same) => same.in_ref().to_right(argument).as_slice(),
        Form::Either(same) => same.in_ref().to_right(argument).values.as_slice(),
    }
}

pub(super) const fn is_number<T: Argument<N>, const N: usize>(argument: &T) -> bool {
    match T::FORM {
        Form::Number(_) => true,
        Form::Array(_) | Form::Values(_) => false,
        Form::Either(same) => same.in_ref().to_right(argument).is_number,
    }
}
