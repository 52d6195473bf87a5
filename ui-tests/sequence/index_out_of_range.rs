use seqpack::sequence;

sequence! {
    type At = [10, 20, 30].at(3);
    type Extracted = [10, 20, 30].reverse().extract([0, 5]).reverse();
    type Modified = [10, 20, 30].modify(-1, 0);
    type (Front, Back) = [10, 20, 30].split_at(4);
}

fn main() {}
