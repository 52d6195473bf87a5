//! The typenum bridge.

use generic_array::{ArrayLength, GenericArray};
use seqpack::seq::*;
use seqpack::{Sequence, seq, sequence};
use typenum::{N3, P2, U0, U1, U2, U3, U64, U1024, Unsigned, Z0, tarr};

type Three = seq![2, 0, 1];

#[test]
fn a_typenum_array_is_a_sequence() {
    assert_eq!(<tarr![U1024, P2, N3, Z0, U0, Back<Three>]>::VALUES, [1024, 2, -3, 0, 0, 1]);
    assert_eq!(Reverse::<tarr![]>::LEN, 0);
    assert_eq!(Mul::<Three, U3>::VALUES, [6, 0, 3]);
    sequence! { type Plain = tarr![U1, U2].reverse(); }
    let _: seq![2, 1] = Plain::default();
}

#[test]
fn each_typenum_length_is_the_real_length() {
    sequence! { type Same = |x| x; }
    type Full = Repeat<U1, 64>;
    macro_rules! check {
        ($($type:ty),*) => { $(assert_eq!(<$type as KnownLength>::Length::USIZE, <$type>::LEN, stringify!($type));)* };
    }
    check!(seq![], Three, tarr![], tarr![U1, U2], Full, Generate<5, Same>, Indices<Three>);
    check!(Concat<Three, seq![1]>, Prepend<Three, seq![1]>, Concat<seq![], Full>, Concat<Full, seq![]>);
    check!(PushFront<Three, Int<1>>, PushBack<Three, Three>, PushBack<Three, Sum<Three>>, PopFront<Three>, PopBack<Full>);
    check!(Take<Three, 2>, Skip<Three, 2>, Skip<Full, 64>, Extract<Dedup<Three>, seq![0]>, Modify<Three, 0, U1>);
    check!(Scatter<Three, seq![0], seq![1]>, Reverse<Three>, Inverse<Three>, Sort<Three>, SortDescending<Three>);
    check!(ReorderNewToOld<Three, Three>, ReorderOldToNew<Three, Three>, Argsort<Three>, ArgsortDescending<Three>);
    check!(Transform<Three, Same>, Zip<Three, Three, Max>, ExclusiveScan<Three, U0, Plus>);
    check!(Add<Three, U1>, Sub<Int<1>, Three>, Mul<Three, Three>);
    assert_eq!(<Full as KnownLength>::Length::USIZE, U64::USIZE);
}

#[test]
fn generic_code_demands_equal_lengths() {
    fn dot<A: KnownLength, B: KnownLength<Length = A::Length>>() -> i64 {
        Sum::<Mul<A, B>>::VALUE
    }
    fn mirrored<S: KnownLength>() -> i64 {
        dot::<S, Reverse<S>>()
    }
    fn grown<S: KnownLength, N: Number>() -> usize {
        <Concat<PushBack<S, N>, PopFront<S>> as KnownLength>::Length::USIZE
    }
    assert_eq!((mirrored::<Three>(), grown::<Three, U1>()), (4, 6));
}

#[test]
fn a_length_sizes_a_generic_array() {
    fn array<S: KnownLength<Length: ArrayLength>>() -> GenericArray<i64, S::Length> {
        S::VALUES.into_iter().collect()
    }
    assert_eq!(array::<PushBack<Three, Int<7>>>().into_array(), [2, 0, 1, 7]);
}
