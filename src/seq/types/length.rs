//! The typenum bridge.

use typenum::*;

use super::number::Number;
use crate::seq::{Sequence, Values};

/// A sequence whose length is a typenum number, so that a bound can demand it.
///
/// Every operation has it where its operands' lengths settle the result's: all but `Select`, `Dedup` and `Range`.
///
/// ```
/// use seqpack::seq;
/// use seqpack::seq::{KnownLength, Mul, Number, PopFront, Sum};
///
/// const fn dot<A: KnownLength, B: KnownLength<Length = A::Length>>() -> i64 {
///     Sum::<Mul<A, B>>::VALUE
/// }
/// assert_eq!(dot::<seq![1, 2], PopFront<seq![9, 3, 4]>>(), 11);
/// ```
#[diagnostic::on_unimplemented(
    message = "the length of `{Self}` is not known as a type",
    note = "a concrete definition in `sequence!` gives a plain type, whose length is always known"
)]
pub trait KnownLength: Sequence {
    /// [`LEN`](Sequence::LEN) as a type.
    type Length: Length;
}

/// `U0` to `U64`, with arithmetic that needs no where-clauses.
///
/// It saturates at both ends. A sequence that gets there has no `VALUES`: reading them is a compile error.
pub trait Length: Unsigned {
    /// One more.
    type Succ: Length;
    /// One fewer.
    type Pred: Length;
    /// `Self + R`.
    type Plus<R: Length>: Length;
    /// `L - Self`.
    type TakenFrom<L: Length>: Length;
}

impl Length for U0 {
    type Succ = U1;
    type Pred = U0;
    type Plus<R: Length> = R;
    type TakenFrom<L: Length> = L;
}

macro_rules! lengths {
    ($pred:ident $this:ident) => {};
    ($pred:ident $this:ident $succ:ident $($rest:ident)*) => {
        impl Length for $this {
            type Succ = $succ;
            type Pred = $pred;
            type Plus<R: Length> = <$pred as Length>::Plus<R::Succ>;
            type TakenFrom<L: Length> = <$pred as Length>::TakenFrom<L::Pred>;
        }
        lengths!($this $succ $($rest)*);
    };
}

lengths! {
    U0 U1 U2 U3 U4 U5 U6 U7 U8 U9 U10 U11 U12 U13 U14 U15 U16 U17 U18 U19 U20 U21 U22 U23 U24 U25 U26 U27 U28 U29
    U30 U31 U32 U33 U34 U35 U36 U37 U38 U39 U40 U41 U42 U43 U44 U45 U46 U47 U48 U49 U50 U51 U52 U53 U54 U55 U56 U57
    U58 U59 U60 U61 U62 U63 U64 U64
}

#[diagnostic::do_not_recommend]
impl Sequence for ATerm {
    const VALUES: Values = Values::EMPTY;
}

#[diagnostic::do_not_recommend]
impl KnownLength for ATerm {
    type Length = U0;
}

#[diagnostic::do_not_recommend]
impl<Head: Number, Tail: Sequence> Sequence for TArr<Head, Tail> {
    const VALUES: Values = Tail::VALUES.push_front(Head::VALUE);
}

#[diagnostic::do_not_recommend]
impl<Head: Number, Tail: KnownLength> KnownLength for TArr<Head, Tail> {
    type Length = <Tail::Length as Length>::Succ;
}
