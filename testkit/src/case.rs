//! One workload.

use crate::{Sectors, View, crc32, reference_copy};

/// A view of an allocation that holds the pattern of [`fill`](crate::fill).
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Case {
    /// The row's name.
    pub name: String,
    /// The kind of workload.
    pub family: String,
    /// The size of an element.
    pub element_bytes: usize,
    /// The elements in the allocation.
    pub allocation: usize,
    /// What is packed.
    pub view: View,
    /// The CRC of the packed bytes, where the file gives one.
    pub crc32: Option<u32>,
}

/// What the benchmarks ask of an element type.
pub trait Element: bytemuck::Pod + Default + PartialEq + Send + Sync + std::fmt::Debug {}

impl<T: bytemuck::Pod + Default + PartialEq + Send + Sync + std::fmt::Debug> Element for T {}

/// Work that is generic over a case's element type.
pub trait ElementVisitor {
    /// Does the work, with `T` of `case.element_bytes` bytes.
    fn visit<T: Element>(&mut self, case: &Case);
}

impl Case {
    /// The size of the packed buffer.
    pub fn packed_bytes(&self) -> usize {
        self.view.size() * self.element_bytes
    }

    /// Whether it packs over 20 MB.
    pub fn is_large(&self) -> bool {
        self.packed_bytes() > 20_000_000
    }

    /// The sizes of the plain copies that move as much memory as a pack and as an unpack must.
    ///
    /// An unpack also has to read the sectors that it writes only in part.
    pub fn baseline_bytes(&self) -> (usize, usize) {
        let sectors = Sectors::of(&self.view, self.element_bytes);
        let moved = sectors.touched_bytes + self.packed_bytes();
        (moved / 2, (moved + sectors.partial_bytes) / 2)
    }

    /// The file's CRC, or else that of a naive pack of `allocation`.
    pub fn expected_crc32(&self, allocation: &[u8]) -> u32 {
        self.crc32.unwrap_or_else(|| {
            let mut packed = vec![0; self.packed_bytes()];
            reference_copy(self.element_bytes, &self.view, allocation, &View::packed(&self.view.extents), &mut packed);
            crc32(&packed)
        })
    }

    /// Calls the visitor with an element type of the right size. An unusual size becomes one more axis, of bytes.
    pub fn visit_element(&self, visitor: &mut impl ElementVisitor) {
        match self.element_bytes {
            1 => visitor.visit::<u8>(self),
            2 => visitor.visit::<u16>(self),
            3 => visitor.visit::<[u8; 3]>(self),
            4 => visitor.visit::<u32>(self),
            6 => visitor.visit::<[u16; 3]>(self),
            8 => visitor.visit::<u64>(self),
            12 => visitor.visit::<[u32; 3]>(self),
            16 => visitor.visit::<[u64; 2]>(self),
            _ => visitor.visit::<u8>(&self.in_bytes()),
        }
    }

    fn in_bytes(&self) -> Self {
        let bytes = self.element_bytes;
        let scaled = self.view.axes().map(|(extent, stride)| (extent, stride * bytes as isize));
        let (extents, strides) = scaled.chain([(bytes, 1)]).unzip();
        let view = View { extents, strides, offset: self.view.offset * bytes };
        Self { element_bytes: 1, allocation: self.allocation * bytes, view, ..self.clone() }
    }
}
