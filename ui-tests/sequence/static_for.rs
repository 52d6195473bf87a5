use seqpack::static_for;

fn main() {
    static_for!((I, const V) in [1, 2].pop_back().pop_back().pop_back().dedup() { println!("{I} {V}"); });
}
