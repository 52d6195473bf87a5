use seqpack::sequence;

const SCALE: f32 = 1.5;

sequence! {
    type Missing = Nowhere.reverse();
    type MissingOperand = [1, 2].add(NOWHERE);
    type NotAnInteger = [1, SCALE];
    type NotAFunction = [1, 2].transform(String);
}

fn main() {}
