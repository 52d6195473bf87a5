use seqpack::Layout;

#[derive(Layout)]
#[layout(shape(4, 3), pad(1 = 1))]
struct Padded;

fn main() {
    Padded.descriptor().unwrap().strides();
}
