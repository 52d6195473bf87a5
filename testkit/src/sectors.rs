//! How much memory a view makes the hardware move.

use crate::View;

const SECTOR: usize = 32;

/// The 32-byte sectors under a view of a sector-aligned buffer, in bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Sectors {
    /// All sectors that hold any byte of the view.
    pub touched_bytes: usize,
    /// Those among them that also hold other bytes.
    pub partial_bytes: usize,
}

impl Sectors {
    /// Counts exactly, in time proportional to the view's contiguous runs.
    pub fn of(view: &View, element_bytes: usize) -> Self {
        let bounds = view.bounds().expect("the view is valid");
        if bounds.is_empty() {
            return Self::default();
        }
        // Order and direction do not change which bytes are covered, so take the axes in memory order.
        let moving = view.axes().filter(|&(extent, stride)| extent > 1 && stride != 0);
        let mut axes: Vec<_> = moving.map(|(extent, stride)| (extent, stride.abs())).collect();
        axes.sort_by_key(|&(_, stride)| -stride);
        let mut run = 1;
        while let Some((extent, stride)) = axes.pop_if(|&mut (_, stride)| stride as usize <= run) {
            run += (extent - 1) * stride as usize;
        }
        let (extents, strides) = axes.into_iter().unzip();
        let runs = View { extents, strides, offset: bounds.start };

        let mut covered = vec![0u32; (bounds.end * element_bytes).div_ceil(SECTOR)];
        let (mut touched, mut full) = (0, 0);
        for offset in runs.offsets() {
            let (mut at, end) = (offset * element_bytes, (offset + run) * element_bytes);
            while at < end {
                let count = (end - at).min(SECTOR - at % SECTOR);
                let mask = &mut covered[at / SECTOR];
                let before = *mask;
                *mask |= u32::MAX >> (SECTOR - count) << (at % SECTOR);
                touched += usize::from(before == 0);
                full += usize::from(before != u32::MAX && *mask == u32::MAX);
                at += count;
            }
        }
        Self { touched_bytes: touched * SECTOR, partial_bytes: (touched - full) * SECTOR }
    }
}
