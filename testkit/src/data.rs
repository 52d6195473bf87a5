//! The contents of the workloads' buffers.

use bytemuck::Pod;

/// Writes the workloads' pattern, in which nearby bytes differ.
pub fn fill(bytes: &mut [u8]) {
    for (i, byte) in bytes.iter_mut().enumerate() {
        let i = i as u32;
        *byte = ((i.wrapping_mul(0x9E37_79B1) >> 24) ^ (i >> 16)) as u8;
    }
}

/// `len` elements that hold the pattern of [`fill`].
pub fn filled<T: Pod>(len: usize) -> Vec<T> {
    let mut elements = bytemuck::zeroed_vec(len);
    fill(bytemuck::cast_slice_mut(&mut elements));
    elements
}

/// zlib's CRC-32 of the elements' bytes.
pub fn crc32<T: Pod>(elements: &[T]) -> u32 {
    crc32fast::hash(bytemuck::cast_slice(elements))
}
