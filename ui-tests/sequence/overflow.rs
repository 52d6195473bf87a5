use seqpack::sequence;

const HUGE: u64 = u64::MAX;

sequence! {
    type Scaled = [1, 1 << 62].mul(2);
    const SIZE: i64 = [1 << 32, 1 << 32].product();
    type Squared = [1 << 32].transform(|x| x * x);
    type Converted = [1, HUGE];
}

fn main() {}
