use seqpack::sequence;

sequence! {
    type Reordered = [1, 2, 3].reorder_new_to_old([1, 0]);
    type Added = [1, 2, 3] + [1, 2];
    type Zipped = [1, 2, 3].zip([1], |a, b| a * b);
}

fn main() {}
