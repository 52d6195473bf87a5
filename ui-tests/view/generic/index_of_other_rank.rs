use seqpack::{Layout, View};

#[derive(Layout)]
#[layout(shape(2, 3))]
struct Matrix;

fn main() {
    let view = View::new(&Matrix, [0; 6]).unwrap();
    println!("{}", view[[0, 1, 2]]);
}
