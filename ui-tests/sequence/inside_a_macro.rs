macro_rules! reordered {
    ($name:ident, $values:expr, $map:expr) => {
        seqpack::sequence! { type $name = $values.reorder_new_to_old($map); }
    };
}

fn main() {
    reordered!(Wrong, [1, 2], [1, 1]);
}
