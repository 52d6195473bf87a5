use seqpack::Layout;

#[derive(Layout)]
#[layout(shape(n = 8, c = 136, h = 4, w = 6))]
struct Image;

#[derive(Layout)]
#[layout(of = Image, slice(h = 1..3, w = 2..7))]
struct PastTheEnd;

#[derive(Layout)]
#[layout(of = Image, slice(w = -7..))]
struct BeforeTheStart;

#[derive(Layout)]
#[layout(of = Image, slice(h = 3..-2))]
struct Backwards;

#[derive(Layout)]
#[layout(of = Image, slice(h = ..;0))]
struct ZeroStep;

#[derive(Layout)]
#[layout(of = Image, select(n = 8))]
struct Index;

#[derive(Layout)]
#[layout(of = Image, window(h = (k = 3, dilation = 2)))]
struct Window;

#[derive(Layout)]
#[layout(of = Image, broadcast(n = 16))]
struct NotUnit;

fn main() {}
