//! The operations that give a sequence, as types.

use core::marker::PhantomData;

use super::acts_as_values;
use super::function::{Binary, Job, Unary};
use super::length::{KnownLength, Length};
use super::number::{Int, Measured, Number, Operand};
use super::plain::{Count, Counted};
use crate::seq::__private::{Either, Loop, Operator};
use crate::seq::{Sequence, Values};

/// Defines each type from its values and, after `where`, from the bounds under which its length is known.
macro_rules! operations {
    ($(
        $(#[$doc:meta])*
        $name:ident[$($type:ident: $bound:ident),* $(; $($constant:ident: $integer:ty $(= $default:literal)?),*)?]
        = $values:expr $(, where [$($known:tt)*] $length:ty)?;
    )*) => {$(
        $(#[$doc])*
        pub struct $name<$($type,)* $($(const $constant: $integer $(= $default)?),*)?>(PhantomData<($($type,)*)>);

        operation! {
            [$($type: $bound,)* $($(const $constant: $integer,)*)?] $name<$($type,)* $($($constant),*)?>
            = $values $(, where [$($known)*] $length)?
        }
    )*};
}

macro_rules! operation {
    ([$($generics:tt)*] $type:ty = $values:expr) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Sequence for $type {
            const VALUES: Values = $values;
        }

        acts_as_values!([$($generics)*] $type = Self(PhantomData));
    };
    ([$($generics:tt)*] $type:ty = $values:expr, where [$($known:tt)*] $length:ty) => {
        operation!([$($generics)*] $type = $values);

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> KnownLength for $type where $($known)* {
            type Length = $length;
        }
    };
}

type Both<A, B> = <A as Length>::Plus<B>;
type Typenum<const LEN: usize> = <Count<LEN> as Counted>::Length;

operations! {
    /// From `START` towards `END`: [`Values::range`].
    Range[; START: i64, END: i64, STEP: i64 = 1] = Values::range(START, END, STEP);
    /// The number `V`, `LEN` times: [`Values::repeat`].
    Repeat[V: Number; LEN: usize] = Values::repeat(V::VALUE, LEN), where [Count<LEN>: Counted] Typenum<LEN>;
    /// `0..S::LEN`: [`Values::indices`].
    Indices[S: Sequence] = S::VALUES.indices(), where [S: KnownLength] S::Length;

    /// `S`, then `T`: [`Values::concat`].
    Concat[S: Sequence, T: Sequence] = S::VALUES.concat(T::VALUES),
        where [S: KnownLength, T: KnownLength] Both<T::Length, S::Length>;
    /// `T`, then `S`: [`Values::prepend`].
    Prepend[S: Sequence, T: Sequence] = S::VALUES.prepend(T::VALUES),
        where [S: KnownLength, T: KnownLength] Both<T::Length, S::Length>;
    /// A number, or a sequence of several, added at the front: [`Values::push_front`].
    PushFront[S: Sequence, V: Operand] = S::VALUES.push_front(V::EITHER),
        where [S: KnownLength, V: Measured] Both<V::Count, S::Length>;
    /// A number, or a sequence of several, added at the back: [`Values::push_back`].
    PushBack[S: Sequence, V: Operand] = S::VALUES.push_back(V::EITHER),
        where [S: KnownLength, V: Measured] Both<V::Count, S::Length>;
    /// All but the first value: [`Values::pop_front`].
    PopFront[S: Sequence] = S::VALUES.pop_front(), where [S: KnownLength] <S::Length as Length>::Pred;
    /// All but the last value: [`Values::pop_back`].
    PopBack[S: Sequence] = S::VALUES.pop_back(), where [S: KnownLength] <S::Length as Length>::Pred;
    /// The first `COUNT` values: [`Values::take`].
    Take[S: Sequence; COUNT: usize] = S::VALUES.take(COUNT), where [Count<COUNT>: Counted] Typenum<COUNT>;
    /// All but the first `COUNT` values: [`Values::skip`].
    Skip[S: Sequence; COUNT: usize] = S::VALUES.skip(COUNT),
        where [S: KnownLength, Count<COUNT>: Counted] <Typenum<COUNT> as Length>::TakenFrom<S::Length>;
    /// The values at the indices `I`: [`Values::extract`].
    Extract[S: Sequence, I: Sequence] = S::VALUES.extract(I::VALUES), where [I: KnownLength] I::Length;
    /// The values at which `Mask` is 1: [`Values::select`].
    Select[S: Sequence, Mask: Sequence] = S::VALUES.select(Mask::VALUES);
    /// The first of each run of equal values: [`Values::dedup`].
    Dedup[S: Sequence] = S::VALUES.dedup();
    /// The values at the indices `I` replaced by those of `V`: [`Values::scatter`].
    Scatter[S: Sequence, I: Sequence, V: Sequence] = S::VALUES.scatter(I::VALUES, V::VALUES),
        where [S: KnownLength] S::Length;

    /// The values, last first: [`Values::reverse`].
    Reverse[S: Sequence] = S::VALUES.reverse(), where [S: KnownLength] S::Length;
    /// `new[i] = old[Map[i]]`: [`Values::reorder_new_to_old`].
    ReorderNewToOld[S: Sequence, Map: Sequence] = S::VALUES.reorder_new_to_old(Map::VALUES),
        where [S: KnownLength] S::Length;
    /// `new[Map[i]] = old[i]`: [`Values::reorder_old_to_new`].
    ReorderOldToNew[S: Sequence, Map: Sequence] = S::VALUES.reorder_old_to_new(Map::VALUES),
        where [S: KnownLength] S::Length;
    /// The permutation that undoes `S`: [`Values::inverse`].
    Inverse[S: Sequence] = S::VALUES.inverse(), where [S: KnownLength] S::Length;
    /// Smallest first: [`Values::sort`].
    Sort[S: Sequence] = S::VALUES.sort(), where [S: KnownLength] S::Length;
    /// Largest first: [`Values::sort_descending`].
    SortDescending[S: Sequence] = S::VALUES.sort_descending(), where [S: KnownLength] S::Length;
    /// The stable map that sorts `S`: [`Values::argsort`].
    Argsort[S: Sequence] = S::VALUES.argsort(), where [S: KnownLength] S::Length;
    /// The stable map that sorts `S`, largest first: [`Values::argsort_descending`].
    ArgsortDescending[S: Sequence] = S::VALUES.argsort_descending(), where [S: KnownLength] S::Length;

    /// `F` applied to each value: [`Values::transform`].
    Transform[S: Sequence, F: Unary] = F::Run::<Self>::LOOP.values(), where [S: KnownLength] S::Length;
    /// `S` and `T` combined by `F`, elementwise: [`Values::zip`].
    Zip[S: Sequence, T: Sequence, F: Binary] = F::Run::<Self>::LOOP.values(), where [S: KnownLength] S::Length;
}

impl<S: Sequence, F> Job for Transform<S, F> {
    const LOOP: Loop = Loop::transform(S::VALUES);
}

impl<S: Sequence, T: Sequence, F> Job for Zip<S, T, F> {
    const LOOP: Loop = Loop::zip(S::VALUES, T::VALUES);
}

/// The value at `INDEX` replaced by the number `V`: [`Values::modify`].
pub struct Modify<S, const INDEX: usize, V>(PhantomData<(S, V)>);
operation! {
    [S: Sequence, const INDEX: usize, V: Number,] Modify<S, INDEX, V> = S::VALUES.modify(INDEX, V::VALUE),
    where [S: KnownLength] S::Length
}

/// `F` applied to each of `0..LEN`: [`Values::generate`].
pub struct Generate<const LEN: usize, F>(PhantomData<F>);
operation! {
    [const LEN: usize, F: Unary,] Generate<LEN, F> = F::Run::<Self>::LOOP.values(),
    where [Count<LEN>: Counted] Typenum<LEN>
}

impl<const LEN: usize, F> Job for Generate<LEN, F> {
    const LOOP: Loop = Loop::generate(LEN);
}

/// The pair of the values before `AT` and the rest: [`Values::split_at`].
pub type SplitAt<S, const AT: usize> = (Take<S, AT>, Skip<S, AT>);

macro_rules! scans {
    ($($name:ident $method:ident)*) => {$(
        operations! {
            #[doc = concat!("Running totals by `F`, from the number `Init`: [`Values::", stringify!($method), "`].")]
            $name[S: Sequence, Init: Number, F: Binary] = F::Run::<Self>::LOOP.values(),
                where [S: KnownLength] S::Length;
        }

        impl<S: Sequence, Init: Number, F> Job for $name<S, Init, F> {
            const LOOP: Loop = Loop::$method(S::VALUES, Init::VALUE);
        }
    )*};
}

scans! {
    InclusiveScan inclusive_scan
    ExclusiveScan exclusive_scan
    ReverseInclusiveScan reverse_inclusive_scan
    ReverseExclusiveScan reverse_exclusive_scan
}

macro_rules! arithmetic {
    ($($name:ident $method:ident $symbol:literal)*) => {$(
        operations! {
            #[doc = concat!("`L ", $symbol, " R`, where either may be a number: [`Values::", stringify!($method), "`].")]
            $name[L: Operand, R: Operand] = Either::into_values(Operator::$name.apply(L::EITHER, R::EITHER)),
                where [L: KnownLength] L::Length;
        }

        #[diagnostic::do_not_recommend]
        impl<const L: i64, R: KnownLength> KnownLength for $name<Int<L>, R> {
            type Length = R::Length;
        }
    )*};
}

arithmetic!(Add add "+" Sub sub "-" Mul mul "*" Div div "/" Rem rem "%");
