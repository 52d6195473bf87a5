use seqpack::Layout;

#[derive(Layout)]
#[layout(shape(n = 8, c = 136, h = 4, w = 6))]
struct Image;

#[derive(Layout)]
#[layout(of = Image, permute(n, k, h, w))]
struct Unknown;

#[derive(Layout)]
#[layout(of = Image, permute(n, h, h, w))]
struct Repeated;

#[derive(Layout)]
#[layout(of = Image, permute(n, 2, h, w))]
struct RepeatedByNumber;

#[derive(Layout)]
#[layout(of = Image, permute(n, h, w))]
struct Missing;

#[derive(Layout)]
#[layout(shape(n = 2, n = 3))]
struct NamedTwice;

#[derive(Layout)]
#[layout(of = Image, split(c = (h, k = 8)))]
struct Taken;

#[derive(Layout)]
#[layout(shape(2, 3), flip(x))]
struct Unnamed;

#[derive(Layout)]
#[layout(of = Image, flip(4))]
struct BeyondTheRank;

#[derive(Layout)]
#[layout(of = Image, select(n = 0), flip(n))]
struct Gone;

fn main() {}
