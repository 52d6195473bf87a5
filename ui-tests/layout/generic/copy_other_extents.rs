use seqpack::{Layout, copy};

#[derive(Layout)]
#[layout(shape(2, 3))]
struct Wide;

#[derive(Layout)]
#[layout(shape(3, 2))]
struct Tall;

fn main() {
    copy(&Wide, &[0u8; 6], &Tall, &mut [0u8; 6]).unwrap();
}
