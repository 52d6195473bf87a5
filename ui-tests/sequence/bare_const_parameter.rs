use seqpack::seq;

type Row<const N: i64> = seq![1, N];

fn main() {}
