use seqpack::{Sequence, seq, sequence};

sequence! {
    type Wrong = [1, 2].dedup().extract([2]).dedup();
    type Later = Wrong.reverse();
    type Misspelt = [1, 2].sorted();
    type AlsoLater = Misspelt.reverse();
    type Generic<S> = S.revers();
    type (Front, Back) = [1, 2].reverse();
}

fn main() {
    let _ = (Generic::<seq![1]>::VALUES, Front::VALUES, Back::default());
    let _: seq![2, 1] = Later::default();
    let _: seq![2, 1] = AlsoLater::default();
    println!("{} {} {}", Wrong::VALUES, Later::LEN, Misspelt::VALUES);
}
