use seqpack::{Cast, Descriptor, Fill, Normalize, Plan, pack, pack_with};

fn main() {
    let line = Descriptor::row_major(&[2]).unwrap();
    let _ = pack(&line, &[0f64; 2], &mut [0f32; 2]);
    let _ = Plan::pack(&line).unwrap().run(&[0f64; 2], &mut [0f32; 2]);
    let _ = pack_with(&line, &[0f64; 2], &mut [0f32; 2], Fill(0f32));
    let _ = pack_with(&line, &[0f32; 2], &mut [0u8; 2], Cast);
    let _ = pack_with(&line, &[0f64; 2], &mut [0f32; 2], Normalize::along(0, &[1.0], &[0.0]));
}
