use seqpack::{Descriptor, Layout};

#[derive(Layout)]
#[layout(shape(n = self.0, t = 64))]
struct Batch(usize);

#[derive(Layout)]
#[layout(of = Batch, split(t = (block, t = 48)))]
struct StaticPartIsChecked(Batch);

#[derive(Layout)]
#[layout(shape(t = 64), slice(t = self.0..+65))]
struct TooLongWhereverItStarts(usize);

#[derive(Layout)]
#[layout(shape(N, 6), slice(1 = ..7))]
struct WrongForEveryParameter<const N: usize>;

#[derive(Layout)]
#[layout(of = Batch, flip(t))]
struct NoField;

#[derive(Layout)]
#[layout(of = Descriptor, flip(0))]
struct NoRank(Descriptor);

fn main() {}
