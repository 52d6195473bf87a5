//! Single numbers as types, and the answers that are not sequences.

use core::marker::PhantomData;

use typenum::{Bit, NInt, NonZero, PInt, U1, UInt, UTerm, Unsigned, Z0};

use super::function::{Binary, Job, Predicate};
use super::length::{KnownLength, Length};
use crate::seq::__private::{Convert, Either, Loop};
use crate::seq::{Sequence, Values};

/// An integer that the compiler knows: [`Int`], [`Usize`], a typenum integer, or an answer such as [`At`].
///
/// ```
/// use seqpack::seq::{Back, Number, PushFront};
/// use seqpack::{Sequence, seq};
///
/// type S = seq![1, 2, 3];
/// assert_eq!(Back::<S>::VALUE, 3);
/// assert_eq!(PushFront::<S, Back<S>>::VALUES, [3, 1, 2, 3]);
/// ```
#[diagnostic::on_unimplemented(message = "`{Self}` is not a type-level number", note = "write one as `Int<3>`")]
pub trait Number: Operand + Measured<Count = U1> {
    /// The value.
    const VALUE: i64;
}

/// A [`Number`] or a [`Sequence`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a sequence nor a type-level number",
    note = "write one as `seq![1, 2, 3]` or `Int<3>`"
)]
pub trait Operand {
    #[doc(hidden)]
    const EITHER: Either;
}

#[diagnostic::do_not_recommend]
impl<S: Sequence> Operand for S {
    const EITHER: Either = Either::sequence(S::VALUES);
}

/// An [`Operand`] that brings a known count of values.
pub trait Measured {
    type Count: Length;
}

impl<S: KnownLength> Measured for S {
    type Count = S::Length;
}

macro_rules! number {
    ([$($generics:tt)*] $type:ty = $value:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Number for $type {
            const VALUE: i64 = $value;
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Operand for $type {
            const EITHER: Either = Either::number(<Self as Number>::VALUE);
        }

        impl<$($generics)*> Measured for $type {
            type Count = U1;
        }
    };
}

/// The number `V`.
pub struct Int<const V: i64>;
number!([const V: i64] Int<V> = V);

/// The number `V`, for generic code whose parameter is a `usize`.
pub struct Usize<const V: usize>;
number!([const V: usize] Usize<V> = Convert::to_i64(V as i128));

// typenum's own `I64` would wrap silently, so the bits are added up here.
number!([] UTerm = 0);
number!([] Z0 = 0);
number!([U: Number, B: Bit] UInt<U, B> = Convert::to_i64(U::VALUE as i128 * 2 + B::U8 as i128));
number!([U: Number + Unsigned + NonZero] PInt<U> = U::VALUE);
number!([U: Number + Unsigned + NonZero] NInt<U> = -U::VALUE);

/// The number of values in `S`.
pub struct Len<S>(PhantomData<S>);
number!([S: Sequence] Len<S> = S::LEN as i64);

/// The value at `INDEX`: [`Values::at`].
pub struct At<S, const INDEX: usize>(PhantomData<S>);
number!([S: Sequence, const INDEX: usize] At<S, INDEX> = S::VALUES.at(INDEX));

/// The first value: [`Values::front`].
pub struct Front<S>(PhantomData<S>);
number!([S: Sequence] Front<S> = S::VALUES.front());

/// The last value: [`Values::back`].
pub struct Back<S>(PhantomData<S>);
number!([S: Sequence] Back<S> = S::VALUES.back());

/// The sum of the values: [`Values::sum`].
pub struct Sum<S>(PhantomData<S>);
number!([S: Sequence] Sum<S> = S::VALUES.sum());

/// The product of the values: [`Values::product`].
pub struct Product<S>(PhantomData<S>);
number!([S: Sequence] Product<S> = S::VALUES.product());

/// The values combined by `F`, starting from the number `Init`: [`Values::fold`].
pub struct Fold<S, Init, F>(PhantomData<(S, Init, F)>);
number!([S: Sequence, Init: Number, F: Binary] Fold<S, Init, F> = F::Run::<Self>::LOOP.total());

impl<S: Sequence, Init: Number, F> Job for Fold<S, Init, F> {
    const LOOP: Loop = Loop::fold(S::VALUES, Init::VALUE);
}

/// The value at `INDEX`, if there is one: [`Values::get`].
pub struct Get<S, const INDEX: usize>(PhantomData<S>);

impl<S: Sequence, const INDEX: usize> Get<S, INDEX> {
    /// The answer.
    pub const VALUE: Option<i64> = Values::get(&S::VALUES, INDEX);
}

/// Whether `S` is a permutation: [`Values::is_permutation`].
pub struct IsPermutation<S>(PhantomData<S>);

impl<S: Sequence> IsPermutation<S> {
    /// The answer.
    pub const VALUE: bool = S::VALUES.is_permutation();
}

/// Whether two sequences hold the same values: [`Values::equals`].
pub struct Equals<S, T>(PhantomData<(S, T)>);

impl<S: Sequence, T: Sequence> Equals<S, T> {
    /// The answer.
    pub const VALUE: bool = S::VALUES.equals(T::VALUES);
}

macro_rules! searches {
    ($($(#[$doc:meta])* $name:ident: $answer:ty = $start:ident, $finish:ident;)*) => {$(
        $(#[$doc])*
        pub struct $name<S, P>(PhantomData<(S, P)>);

        impl<S: Sequence, P: Predicate> $name<S, P> {
            /// The answer.
            pub const VALUE: $answer = P::Run::<Self>::LOOP.$finish();
        }

        impl<S: Sequence, P> Job for $name<S, P> {
            const LOOP: Loop = Loop::$start(S::VALUES);
        }
    )*};
}

searches! {
    /// The index of the first value that passes `P`: [`Values::position`].
    Position: Option<usize> = position, index;
    /// Whether some value passes `P`: [`Values::any`].
    Any: bool = any, verdict;
    /// Whether every value passes `P`: [`Values::all`].
    All: bool = all, verdict;
}
