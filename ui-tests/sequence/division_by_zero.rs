use seqpack::sequence;

sequence! {
    type Divided = [6, 8].div([2, 0]);
    type Left = [6, 8] % 0;
    type Inverted = [2, 0].transform(|x| 100 / x);
    type Stuck = range(0, 4, 0);
}

fn main() {}
