use seqpack::seq::{Add, At, Div, Int, Mul, Number, PopBack, Repeat, ReorderNewToOld, Concat};
use seqpack::{Sequence, seq};

fn index<S: Sequence>() -> i64 {
    At::<S, 3>::VALUE
}

fn len<S: Sequence>() -> usize {
    S::LEN
}

fn main() {
    index::<seq![10, 20, 30]>();
    len::<ReorderNewToOld<seq![10, 20, 30], seq![0, 0, 1]>>();
    len::<Add<seq![1, 2], seq![1]>>();
    len::<PopBack<seq![]>>();
    len::<Mul<seq![2], Int<{ i64::MAX }>>>();
    len::<Div<seq![2], Int<0>>>();
    len::<Concat<Repeat<Int<0>, 64>, seq![1]>>();
}
