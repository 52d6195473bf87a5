//! An unconverted copy as untiled loops over its chunks.

use super::limits::{CpuCapabilities, LANE_BYTES, LINE_BYTES, max, min};
use crate::plan::Axis;
use crate::seq::algorithms::const_for;

/// The smallest common size of a level-1 data cache.
const L1_CACHE_BYTES: usize = 32 << 10;

/// The kernel inside untiled loops. It takes axis 0 of a [`ChunkLoops`], and the axis that its variant names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum LoopKernel {
    /// Copies one chunk at a time, with this axis as the innermost loop.
    Chunks(usize),
    /// Axis 0 is contiguous in the destination, and this axis in the source, in either direction. Both fill a lane,
    /// and a chunk has 1, 2, 4, 8 or 16 bytes.
    Transpose(usize),
    /// Axis 0 has two to four channels, and axis 1 their pixels, which are contiguous in both operands.
    Interleave,
    /// Axis 0 has pixels that are contiguous in both operands, and this axis their two to four channels.
    Deinterleave(usize),
}

/// A nest whose innermost axis, if it is contiguous in both operands, has become the chunk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ChunkLoops<'a> {
    /// Innermost first. Strides count elements.
    pub axes: &'a [Axis],
    pub element_bytes: usize,
    pub chunk_bytes: usize,
    chunk_len: usize,
    pub(super) chunk_count: usize,
}

impl<'a> ChunkLoops<'a> {
    #[inline(always)]
    pub const fn new(axes: &'a [Axis], element_bytes: usize) -> Self {
        let (axes, chunk_len) = match axes {
            [Axis { extent, src: 1, dst: 1 }, outer @ ..] => (outer, *extent),
            axes => (axes, 1),
        };
        let mut chunk_count = 1usize;
        const_for!(0..axes.len(), |i| chunk_count = chunk_count.wrapping_mul(axes[i].extent));
        Self { axes, element_bytes, chunk_bytes: chunk_len.saturating_mul(element_bytes), chunk_len, chunk_count }
    }

    #[inline(always)]
    pub const fn total_bytes(&self) -> usize {
        self.chunk_count.saturating_mul(self.chunk_bytes)
    }

    #[inline(always)]
    pub const fn select_kernel(&self) -> LoopKernel {
        let mut i = self.axes.len();
        while i > 1 && self.axes[0].dst == self.chunk_len as isize && matches!(self.chunk_bytes, 1 | 2 | 4 | 8 | 16) {
            i -= 1;
            let (columns, rows) = (&self.axes[0], &self.axes[i]);
            if rows.src.unsigned_abs() != self.chunk_len {
                continue;
            }
            let lane_len = LANE_BYTES >> self.chunk_bytes.trailing_zeros();
            if rows.src > 0 && i == 1 && self.are_channels(columns.extent, rows.extent, rows.dst) {
                return LoopKernel::Interleave;
            } else if self.are_channels(rows.extent, columns.extent, columns.src) {
                return LoopKernel::Deinterleave(i);
            } else if columns.extent >= lane_len && rows.extent >= lane_len {
                return LoopKernel::Transpose(i);
            }
            break;
        }
        LoopKernel::Chunks(self.select_inner_axis())
    }

    /// Whether there are many contiguous pixels of a few chunks each, and a pixel is not a whole number of lanes.
    #[inline(always)]
    const fn are_channels(&self, channel_count: usize, pixel_count: usize, pixel_stride: isize) -> bool {
        channel_count <= 4
            && pixel_stride == (channel_count * self.chunk_len) as isize
            && !(channel_count * self.chunk_bytes).is_multiple_of(LANE_BYTES)
            && pixel_count >= (4 * LANE_BYTES) >> self.chunk_bytes.trailing_zeros()
    }

    /// Axis 0, unless it is short and another axis is longer.
    #[inline(always)]
    const fn select_inner_axis(&self) -> usize {
        // Any axis after the second makes many passes over the operands, which must then fit in the cache.
        let (end, short_extent) =
            if self.total_bytes() <= L1_CACHE_BYTES { (self.axes.len(), 16) } else { (min(self.axes.len(), 2), 8) };
        let (mut inner, mut i) = (0, 1);
        while i < end && self.chunk_bytes < LINE_BYTES && self.axes[inner].extent < short_extent {
            if self.axes[i].extent > self.axes[inner].extent {
                inner = i;
            }
            i += 1;
        }
        inner
    }

    /// Whether untiled loops around `kernel` finish before a tiling would have paid for its set-up.
    #[inline(always)]
    pub(super) const fn is_too_small_to_tile(&self, kernel: LoopKernel, cpu: &CpuCapabilities) -> bool {
        self.total_bytes() <= cpu.private_cache_bytes
            && match kernel {
                LoopKernel::Transpose(i) => {
                    let (columns, rows) = (&self.axes[0], &self.axes[i]);
                    // The kernel takes three axes, and one call for every few chunks is slow.
                    let has_many_calls = self.axes.len() > 3 && columns.extent * rows.extent < 16;
                    // With chunks of 8 bytes or more it writes whole lines, so the rows need not stay cached.
                    self.total_bytes() <= L1_CACHE_BYTES
                        && (!has_many_calls || self.has_few_chunks(self.select_inner_axis(), cpu))
                        || min(columns.extent, rows.extent) * self.chunk_bytes >= 2 * LINE_BYTES
                            && (self.chunk_bytes >= 8 || self.fits_l1_cache(rows.extent, rows.dst))
                }
                LoopKernel::Interleave | LoopKernel::Deinterleave(_) => true,
                LoopKernel::Chunks(inner) => {
                    self.has_few_chunks(inner, cpu) || self.chunk_bytes >= LINE_BYTES || self.is_sparse()
                }
            }
    }

    #[inline(always)]
    const fn has_few_chunks(&self, inner_axis: usize, cpu: &CpuCapabilities) -> bool {
        let cost_per_chunk = match self.axes.split_at(inner_axis).1 {
            [Axis { extent: 32.., .. }, ..] if self.chunk_bytes.is_power_of_two() => 1,
            [Axis { extent: 8.., .. }, ..] => 3,
            _ => 12,
        };
        self.chunk_count.saturating_mul(cost_per_chunk) <= cpu.untiled_chunk_count
    }

    /// Whether axis 0 is long, has the smallest source stride too, and has gaps too wide for a vector to span.
    #[inline(always)]
    const fn is_sparse(&self) -> bool {
        let [first, ..] = self.axes else { return false };
        let (src, dst, mut i) = (first.src.unsigned_abs(), first.dst as usize, 1);
        while i < self.axes.len() && self.axes[i].src.unsigned_abs() >= src {
            i += 1;
        }
        i == self.axes.len() && first.extent >= 8 && max(src, dst).saturating_mul(self.element_bytes) >= LANE_BYTES
    }

    /// Whether the source lines that one pass along axis 0 loads are still cached for the next pass, which uses them.
    pub(super) const fn reuses_source_lines(&self) -> bool {
        let [first, second, ..] = self.axes else { return true };
        first.extent >= 8
            && second.src.unsigned_abs() * self.element_bytes < LINE_BYTES
            && self.fits_l1_cache(first.extent, first.src)
    }

    /// Whether `line_count` lines that are `stride` elements apart stay in the level-1 cache.
    #[inline(always)]
    const fn fits_l1_cache(&self, line_count: usize, stride: isize) -> bool {
        // The larger the power of two that divides their distance, the fewer cache sets they map to.
        let alignment_bits = stride.unsigned_abs().wrapping_mul(self.element_bytes).trailing_zeros() as usize;
        line_count <= L1_CACHE_BYTES >> min(max(alignment_bits, 5), 12)
    }
}
