use seqpack::{seq, sequence};

type Shape = seq![8, 3, 224];

sequence! {
    type Repeated = Shape.reorder_new_to_old([0, 0, 1]).pop_back();
    type Stray = Shape.reorder_old_to_new([0, 1, 3]);
    type Inverted = [1, 1, 0].inverse();
}

fn main() {}
