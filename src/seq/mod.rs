//! Integer sequences, as values and as types.
//!
//! Each operation is a method of [`Values`], a type here with the same name in CamelCase, and a method in
//! [`sequence!`](crate::sequence!).

#[doc(hidden)]
pub mod __private;
pub(crate) mod algorithms;
mod macros;
mod types;
mod values;

pub use self::types::function::{Binary, Max, Min, Plus, Predicate, Times, Unary};
pub use self::types::length::{KnownLength, Length};
pub use self::types::number::{
    All, Any, At, Back, Equals, Fold, Front, Get, Int, IsPermutation, Len, Number, Operand, Position, Product, Sum,
    Usize,
};
pub use self::types::operations::*;
#[doc(hidden)]
pub use self::types::plain;
pub use self::values::Values;
pub use self::values::argument::Argument;

#[cfg(doctest)]
#[doc = include_str!("../../docs/sequences.md")]
struct Manual;

/// The most values that a sequence holds.
pub const MAX_LEN: usize = 64;

/// A list of integers that the compiler knows.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a sequence",
    note = "write one as `seq![1, 2, 3]`, or bound a type parameter by `Sequence`"
)]
pub trait Sequence {
    /// The values.
    const VALUES: Values;
    /// How many there are.
    const LEN: usize = Self::VALUES.len();
}
