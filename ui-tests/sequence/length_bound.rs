use seqpack::seq;
use seqpack::seq::{Dedup, KnownLength};

fn same_length<A: KnownLength, B: KnownLength<Length = A::Length>>() {}

fn main() {
    same_length::<seq![1, 2], seq![1]>();
    same_length::<seq![1], Dedup<seq![1, 1]>>();
}
