use seqpack::Layout;

#[derive(Layout)]
#[layout(shape(n = 8, c = 136, h = 4, w = 6))]
struct Image;

#[derive(Layout)]
#[layout(of = Image, split(c = (block, c = 64)))]
struct Indivisible;

#[derive(Layout)]
#[layout(of = Image, slice(w = 1..), merge(h, w))]
struct Gaps;

#[derive(Layout)]
#[layout(of = Image, merge(c, w))]
struct Apart;

#[derive(Layout)]
#[layout(of = Image, reshape(8, 136, 25))]
struct WrongSize;

#[derive(Layout)]
#[layout(of = Image, pad(w = 1), merge(h, w))]
struct Padded;

#[derive(Layout)]
#[layout(of = Image, rearrange("n c (h p) (w q) -> n (h w) (c p q)", p = 2, q = 4))]
struct Patches;

#[derive(Layout)]
#[layout(of = Image, rearrange("n c h w -> n h w"))]
struct Dropped;

#[derive(Layout)]
#[layout(of = Image, rearrange("n h w c -> n c h w"))]
struct Contradicted;

fn main() {}
