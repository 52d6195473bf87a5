use seqpack::{seq, static_for};

type S = seq![2, 3, 4];

fn main() {
    static_for!(a in S { static_for!(b in S { static_for!(c in S { static_for!(d in S { dbg!(a, b, c, d); }); }); }); });
    static_for!(a in 0..64 { static_for!(b in 0..64 { static_for!(c in 0..64 { dbg!(a, b, c); }); }); });

    // A renamed import hides the inner loops from the outer one, as another macro does.
    use seqpack::static_for as unroll;
    static_for!(a in S { unroll!(b in S { unroll!(c in S { dbg!(a, b, c); }); }); });
}
