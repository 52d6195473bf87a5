//! Pairs of functions, with seqpack and by hand, whose machine code `assembly.rs` compares.

use seqpack::{Descriptor, Layout, LayoutError, StaticLayout, View, copy, pack, unpack};

#[derive(Layout)]
#[layout(shape(z = 20, y = 30, x = 50), slice(z = 2..-2, x = 3..;2), select(y = 7), permute(x, z))]
struct Face;

#[unsafe(no_mangle)]
pub fn address_derived(x: usize, z: usize) -> Option<usize> {
    Face::DESCRIPTOR.address(&[x, z])
}

#[unsafe(no_mangle)]
pub fn address_by_hand(x: usize, z: usize) -> Option<usize> {
    if x < 24 && z < 16 { Some(3353 + x * 2 + z * 1500) } else { None }
}

#[unsafe(no_mangle)]
pub fn index_derived(a: &[f32; 30_000], x: usize, z: usize) -> f32 {
    View::new(&Face, a).unwrap()[[x & 15, z & 7]]
}

#[unsafe(no_mangle)]
pub fn index_by_hand(a: &[f32; 30_000], x: usize, z: usize) -> f32 {
    a[3353 + (x & 15) * 2 + (z & 7) * 1500]
}

#[derive(Layout)]
#[layout(shape(6, 10), slice(0 = 1..4, 1 = 2..6), flip(0))]
struct Block;

#[unsafe(no_mangle)]
pub fn pack_derived(a: &[u32; 60], packed: &mut [u32; 12]) {
    pack(&Block, a, packed).unwrap();
}

#[unsafe(no_mangle)]
pub fn pack_by_hand(a: &[u32; 60], packed: &mut [u32; 12]) {
    packed[..4].copy_from_slice(&a[32..36]);
    packed[4..8].copy_from_slice(&a[22..26]);
    packed[8..].copy_from_slice(&a[12..16]);
}

#[derive(Layout)]
#[layout(shape(4, 4), permute(1, 0))]
struct Transposed;

#[unsafe(no_mangle)]
pub fn transpose_derived(a: &[u32; 16], packed: &mut [u32; 16]) {
    pack(&Transposed, a, packed).unwrap();
}

#[unsafe(no_mangle)]
pub fn transpose_by_hand(a: &[u32; 16], packed: &mut [u32; 16]) {
    *packed = [0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15].map(|address| a[address]);
}

#[derive(Layout)]
#[layout(shape(5, 7), select(1 = -2))]
struct Column;

#[unsafe(no_mangle)]
pub fn unpack_derived(packed: &[u64; 5], a: &mut [u64; 35]) {
    unpack(&Column, packed, a).unwrap();
}

#[unsafe(no_mangle)]
pub fn unpack_by_hand(packed: &[u64; 5], a: &mut [u64; 35]) {
    [a[5], a[12], a[19], a[26], a[33]] = *packed;
}

#[derive(Layout)]
#[layout(shape(5), flip(0))]
struct Reversed;

#[unsafe(no_mangle)]
pub fn copy_derived(a: &[u64; 5], b: &mut [u64; 35]) {
    copy(&Reversed, a, &Column, b).unwrap();
}

#[unsafe(no_mangle)]
pub fn copy_by_hand(a: &[u64; 5], b: &mut [u64; 35]) {
    [b[33], b[26], b[19], b[12], b[5]] = *a;
}

#[unsafe(no_mangle)]
pub fn view_derived(a: &[u32; 60], packed: &mut [u32; 12]) {
    View::new(&Block, a).unwrap().pack_into(packed).unwrap();
}

#[unsafe(no_mangle)]
pub fn view_by_hand(a: &[u32; 60], packed: &mut [u32; 12]) {
    pack_by_hand(a, packed);
}

#[derive(Layout)]
#[layout(shape(slot = 64, head = 32, t = 4096, d = 128), select(slot = self.0), slice(t = self.1..+16))]
pub struct Recent(usize, usize);

#[unsafe(no_mangle)]
pub fn describe_partly_static(recent: &Recent) -> Result<Descriptor, LayoutError> {
    recent.descriptor()
}

#[derive(Layout)]
#[layout(shape(n = self.0, h = 1080, w = 1920, c = 3))]
pub struct Video(usize);

#[derive(Layout)]
#[layout(of = Video, slice(h = 28..-28), permute(n, c, h, w))]
pub struct Child(Video);

/// A second caller, since the compiler inlines a function that has only one whatever its size.
#[unsafe(no_mangle)]
pub fn describe_parent(parent: &Video) -> Result<Descriptor, LayoutError> {
    parent.descriptor()
}

#[unsafe(no_mangle)]
pub fn describe_child(child: &Child) -> Result<Descriptor, LayoutError> {
    child.descriptor()
}
