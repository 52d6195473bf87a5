//! The size, the indices and the row-major strides of a shape.

use super::MAX_RANK;
use crate::error::LayoutError;
use crate::seq::algorithms::{const_for, scan_products};

/// Writes the row-major strides of a shape. They wrap only if it is empty, and then no stride is used.
#[inline(always)]
pub(crate) const fn packed_strides(extents: &[usize], strides: &mut [isize]) {
    let rank = extents.len();
    scan_products!(isize, extents, rank, true, |axis, stride| strides[axis] = stride, |a, b| a.wrapping_mul(b));
}

/// Whether the addresses of a non-empty view are consecutive in row-major order.
#[inline(always)]
pub(super) const fn is_row_major(extents: &[usize], strides: &[isize]) -> bool {
    scan_products!(usize, extents, extents.len(), true, |axis, stride| {
        if extents[axis] > 1 && strides[axis] != stride as isize {
            return false;
        }
    });
    true
}

/// The product of `extents`. It and each of them must fit an `isize`.
#[inline(always)]
pub(super) const fn compute_size(extents: &[usize]) -> Result<usize, LayoutError> {
    let rank = extents.len();
    if rank > MAX_RANK {
        return Err(LayoutError::TooManyAxes { rank });
    }
    let size = scan_products!(usize, extents, rank, false, |axis, outer_size| {});
    // No extent exceeds a size that is not 0.
    if size == 0 || size > isize::MAX as usize {
        const_for!(0..rank, |axis| if extents[axis] > isize::MAX as usize {
            return Err(LayoutError::Overflow { what: "an extent" });
        });
    }
    if size > isize::MAX as usize { Err(LayoutError::Overflow { what: "the size" }) } else { Ok(size) }
}

#[inline(always)]
pub(super) const fn is_index(index: &[usize], extents: &[usize]) -> bool {
    if index.len() != extents.len() {
        return false;
    }
    const_for!(0..index.len(), |axis| if index[axis] >= extents[axis] {
        return false;
    });
    true
}
