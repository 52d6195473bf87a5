use seqpack::Layout;

#[derive(Layout)]
#[layout(shape(c = N), split(c = (block, c = 64)))]
struct Blocks<const N: usize>;

fn main() {
    Blocks::<128>.descriptor().unwrap();
    Blocks::<136>.descriptor().unwrap();
}
