//! Functions as types. A constant cannot call a trait's method, so a function type instead finishes a whole [`Loop`].

use crate::seq::__private::Loop;

/// A [`Loop`] as a type.
#[doc(hidden)]
pub trait Job {
    const LOOP: Loop;
}

/// A type that stands for a function of one value. [`sequence!`](crate::sequence!) defines one.
///
/// ```
/// use seqpack::seq::Transform;
/// use seqpack::{Sequence, seq, sequence};
///
/// sequence! { type Scale<const K: i64> = |x| x * K; }
/// assert_eq!(Transform::<seq![1, 2], Scale<10>>::VALUES, [10, 20]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function type of one value",
    note = "define one as `sequence! {{ type Double = |x| x * 2; }}`"
)]
pub trait Unary {
    #[doc(hidden)]
    type Run<J: Job>: Job;
}

/// A type that stands for a function of two values, such as `sequence! { type Gap = |a, b| (a - b).abs(); }`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a function type of two values",
    note = "define one as `sequence! {{ type Gap = |a, b| (a - b).abs(); }}`"
)]
pub trait Binary {
    #[doc(hidden)]
    type Run<J: Job>: Job;
}

/// A type that stands for a test of one value, such as `sequence! { type IsEven = |x| x % 2 == 0; }`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a predicate type",
    note = "define one as `sequence! {{ type IsEven = |x| -> bool {{ x % 2 == 0 }}; }}`"
)]
pub trait Predicate {
    #[doc(hidden)]
    type Run<J: Job>: Job;
}

seqpack_macros::sequence! {
    crate
    /// The [`Binary`] function `a + b`.
    pub type Plus = |a, b| a + b;
    /// The [`Binary`] function `a * b`.
    pub type Times = |a, b| a * b;
    /// The [`Binary`] function that gives the smaller value.
    pub type Min = |a, b| if b < a { b } else { a };
    /// The [`Binary`] function that gives the larger value.
    pub type Max = |a, b| if b > a { b } else { a };
}
