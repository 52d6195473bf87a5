//! A case in the form that suits the peers best: neighbouring axes fused, and in the destination's order.

use seqpack_testkit::host::Direction;
use seqpack_testkit::{Case, View};

/// Two views with the same extents, of rank 1 or more. The destination's strides are positive and falling.
#[derive(Clone)]
pub struct Problem {
    pub src: View,
    pub dst: View,
    element_bytes: usize,
}

impl Problem {
    pub fn new(case: &Case, direction: Direction) -> Self {
        let (strided, packed) = (case.view.clone(), View::packed(&case.view.extents));
        let (mut src, mut dst) = if direction == Direction::Pack { (strided, packed) } else { (packed, strided) };
        let mut axes: Vec<_> = src.axes().zip(&dst.strides).map(|((n, from), &to)| (n as isize, from, to)).collect();
        axes.retain(|&(extent, ..)| extent > 1);
        axes.sort_by_key(|&(.., to)| -to.abs());
        for (extent, from, to) in axes.iter_mut().filter(|axis| axis.2 < 0) {
            src.offset = src.offset.strict_add_signed((*extent - 1) * *from);
            dst.offset = dst.offset.strict_add_signed((*extent - 1) * *to);
            (*from, *to) = (-*from, -*to);
        }
        axes.dedup_by(|&mut (extent, from, to), outer| {
            let continued = (outer.1, outer.2) == (extent * from, extent * to);
            if continued {
                *outer = (outer.0 * extent, from, to);
            }
            continued
        });
        if axes.is_empty() {
            axes.push((1, 1, 1));
        }
        (src.extents, src.strides, dst.strides) = axes.iter().map(|&(n, from, to)| (n as usize, from, to)).collect();
        dst.extents = src.extents.clone();
        Self { src, dst, element_bytes: case.element_bytes }
    }

    pub fn dst_is_packed(&self) -> bool {
        self.dst.strides == View::packed(&self.dst.extents).strides
    }

    /// The elements that are contiguous on both sides.
    pub fn run(&self) -> usize {
        match (self.src.axes().next_back(), self.dst.strides.last()) {
            (Some((extent, 1)), Some(1)) => extent,
            _ => 1,
        }
    }

    /// Whether the source's fastest axis moves, or the runs are under 64 bytes.
    pub fn has_short_runs(&self) -> bool {
        self.run() * self.element_bytes < 64
    }
}
