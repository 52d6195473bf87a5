use seqpack::{Sequence, seq, static_for};

fn print_pairs<Rows: Sequence, Columns: Sequence>() {
    static_for!(row in Rows { static_for!(column in Columns { println!("{row} {column}"); }); });
}

fn main() {
    print_pairs::<seq::Range<0, 9>, seq![1, 2]>();
}
