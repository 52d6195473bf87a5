use seqpack::sequence;

sequence! {
    type Popped = [7].pop_back().pop_front();
    const LAST: i64 = [].back();
}

fn main() {}
