use seqpack::Layout;

#[derive(Layout)]
#[layout(shape(4, 3), strides(-1, 4), offset = 2)]
struct BelowZero;

#[derive(Layout)]
#[layout(shape(4), offset = -1)]
struct NegativeOffset;

#[derive(Layout)]
#[layout(shape(4, -3))]
struct NegativeExtent;

#[derive(Layout)]
#[layout(shape(1 << 32, 1 << 32))]
struct Size;

#[derive(Layout)]
#[layout(shape(3), strides(1 << 62))]
struct Address;

#[derive(Layout)]
#[layout(shape(usize::MAX))]
struct Extent;

#[derive(Layout)]
#[layout(shape(4, 3), strides(1))]
struct Strides;

#[derive(Layout)]
#[layout(shape = seqpack::seq![1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1])]
struct Rank;

fn main() {}
