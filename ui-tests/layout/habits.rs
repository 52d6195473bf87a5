//! What people bring from NumPy and PyTorch.

use seqpack::Layout;

const WIDTH: usize = 8;

#[derive(Layout)]
#[layout(shape(h = 4, w = 6))]
struct Image;

#[derive(Layout)]
#[layout(shape = [4, 6])]
struct ListForAType;

#[derive(Layout)]
#[layout(shape(h: 4, w: 6))]
struct Colons;

#[derive(Layout)]
#[layout(of = Image, transpose(1, 0))]
struct OtherWord;

#[derive(Layout)]
#[layout(of = Image, sum(w))]
struct NoSuchWord;

#[derive(Layout)]
#[layout(of = Image, reshape(-1, 2))]
struct MinusOne;

#[derive(Layout)]
#[layout(of = Image, reshape(WIDTH, 2))]
struct ConstantOrName;

#[derive(Layout)]
#[layout(of = Image, split(w = 2))]
struct OnePart;

#[derive(Layout)]
#[layout(of = Image, slice(w = ::2))]
struct PythonSlice;

#[derive(Layout)]
#[layout(of = Image, slice(w = 5..2;-1))]
struct FallingRange;

fn main() {}
