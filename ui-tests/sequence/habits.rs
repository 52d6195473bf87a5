//! What people bring from arrays and iterators.

use seqpack::{seq, sequence};

type Shape = seq![2, 3, 4];
type Counting = seq![0..4];

sequence! {
    type First = Shape[0];
    type Longest = Shape.max();
    type Backwards = Shape.iter().rev();
}

fn main() {}
