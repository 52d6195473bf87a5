use seqpack::{Sequence, seq, static_for};

fn print<S: Sequence>() {
    static_for!(value in S.pop_back() { println!("{value}"); });
}

fn main() {
    print::<seq![]>();
}
