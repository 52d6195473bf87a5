use seqpack::sequence;

sequence! {
    type Count = [1, 2].extract(1, 0);
    type NotAList = [1, 2].concat(3);
    type NotANumber = [1, 2].modify(0, [3]);
    type NotAnInteger = [1, 2.5];
    type Arity = [1, 2].zip([3, 4], |x| x);
    type NotAType = [1, 2].is_permutation();
    type Unfinished = [1, 2].;
    type NotAMask = [1, 2].select([1, 2]);
}

fn main() {}
