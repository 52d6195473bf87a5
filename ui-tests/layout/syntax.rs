use seqpack::Layout;

#[derive(Layout)]
#[layout(shape(n = 8, c = 136, h = 4, w = 6))]
struct Image;

#[derive(Layout)]
#[layout(of = Image, permut(n, h, w, c))]
struct Misspelt;

#[derive(Layout)]
#[layout(flip(0))]
struct NoStart;

#[derive(Layout)]
#[layout(shape(2, 3), flip(0), column_major)]
struct LateSetting;

#[derive(Layout)]
#[layout(of = Image, slice(h = 2))]
struct NotARange;

#[derive(Layout)]
#[layout(of = Image, split(c = (block, lane)))]
struct TwoInferred;

#[derive(Layout)]
#[layout(shape(2.5))]
struct NotAnInteger;

#[derive(Layout)]
#[layout(shape(WIDTH))]
struct UnknownConstant;

fn main() {}
