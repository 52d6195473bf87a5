//! A strided view and the naive copy between two, sharing no code with the library they check.

/// A strided view of a buffer. All numbers count elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct View {
    /// The length of each axis.
    pub extents: Vec<usize>,
    /// The step of each axis.
    pub strides: Vec<isize>,
    /// Where index zero lies.
    pub offset: usize,
}

impl View {
    /// The row-major view of a whole buffer.
    pub fn packed(extents: &[usize]) -> Self {
        let strides = (1..=extents.len()).map(|next| extents[next..].iter().product::<usize>() as isize).collect();
        Self { extents: extents.to_vec(), strides, offset: 0 }
    }

    /// The view that the library describes so.
    pub fn of(layout: &seqpack::Descriptor) -> Self {
        Self { extents: layout.extents().to_vec(), strides: layout.strides().to_vec(), offset: layout.offset() }
    }

    /// The same view as the library describes it.
    pub fn descriptor(&self) -> seqpack::Descriptor {
        seqpack::Descriptor::new(&self.extents, &self.strides, self.offset).unwrap_or_else(|error| panic!("{error}"))
    }

    /// The number of elements.
    pub fn size(&self) -> usize {
        self.extents.iter().product()
    }

    /// Each axis's extent and stride, outermost first.
    pub fn axes(&self) -> impl DoubleEndedIterator<Item = (usize, isize)> {
        self.extents.iter().copied().zip(self.strides.iter().copied())
    }

    /// From the lowest offset to just past the highest, or `None` if that leaves `usize`.
    pub fn bounds(&self) -> Option<std::ops::Range<usize>> {
        let (mut low, mut high) = (self.offset, self.offset);
        for (extent, stride) in self.axes() {
            let Some(last) = extent.checked_sub(1) else { return Some(0..0) };
            let reach = last.checked_mul(stride.unsigned_abs())?;
            if stride < 0 { low = low.checked_sub(reach)? } else { high = high.checked_add(reach)? }
        }
        Some(low..high.checked_add(1)?)
    }

    /// The offset of every element, in packed order.
    pub fn offsets(&self) -> impl Iterator<Item = usize> {
        let mut index = vec![0; self.extents.len()];
        let mut next = self.offset as isize;
        (0..self.size()).map(move |_| {
            let offset = next as usize;
            for axis in (0..index.len()).rev() {
                if index[axis] + 1 < self.extents[axis] {
                    index[axis] += 1;
                    next += self.strides[axis];
                    break;
                }
                next -= self.strides[axis] * std::mem::take(&mut index[axis]) as isize;
            }
            offset
        })
    }
}

/// Copies one element at a time between two views of the same extents.
pub fn reference_copy(element_bytes: usize, from: &View, src: &[u8], to: &View, dst: &mut [u8]) {
    assert_eq!(from.extents, to.extents);
    for (from, to) in from.offsets().zip(to.offsets()) {
        dst[to * element_bytes..][..element_bytes].copy_from_slice(&src[from * element_bytes..][..element_bytes]);
    }
}
