use seqpack::{Layout, unpack};

#[derive(Layout)]
#[layout(shape(8), window(0 = 2))]
struct Pairs;

fn main() {
    unpack(&Pairs, &[0u8; 14], &mut [0u8; 8]).unwrap();
}
