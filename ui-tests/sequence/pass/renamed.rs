//! The macros need no imports, and no crate called `seqpack`.
#![no_implicit_prelude]
#![deny(warnings)]

extern crate seqpack as renamed;
extern crate core as seqpack;

const N: usize = 2;

renamed::sequence! {
    type Double = |x| x * 2;
    type Reversed<S> = S.reverse();
    type Made = Reversed<renamed::seq![1, N]>.transform(Double).transform(|x| x + 1) * N;
}

fn main() {
    let mut sum = 0;
    renamed::static_for!((I, value) in Made { sum += value << I; });
    seqpack::assert_eq!(sum, 22);
}
