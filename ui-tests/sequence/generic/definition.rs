use seqpack::{Sequence, seq, sequence};

sequence! {
    type Inner<S> = S.pop_front().pop_back();
}

fn len<S: Sequence>() -> usize {
    Inner::<S>::LEN
}

fn main() {
    len::<seq![1]>();
}
