use seqpack::sequence;

sequence! {
    type A = [1, 2].revers();
    type B = [1, 2].ReorderGivenNew2Old([1, 0]).reverse();
    type C = [1, 2].map(|x| x + 1);
    const D: usize = [1, 2].size();
}

fn main() {}
