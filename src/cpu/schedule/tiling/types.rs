//! The description of a tiled copy, and the operations that keep it within the executor's limits.

use crate::cpu::schedule::limits::{MAX_TABLE_LEN, MICRO_TILE_STAGING_BYTES, max, min};
use crate::cpu::schedule::loops::LoopKernel;
use crate::layout::MAX_RANK;
use crate::seq::algorithms::const_for;

/// The bytes of a long chunk are one more axis.
pub(crate) const MAX_AXES: usize = MAX_RANK + 1;
/// A micro-tile writes runs of at least this size, where the destination has them.
pub(super) const DST_RUN_BYTES: usize = 256;
/// The bytes that a microkernel without offset tables writes between two calls of its prefetch hook.
pub(super) const PASS_BYTES: usize = 1024;
/// The cycles that a microkernel takes to start a block.
pub(super) const BLOCK_OVERHEAD_CYCLES: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Microkernel {
    /// Copies parts of long chunks, whose bytes are axis 0.
    Runs,
    /// Copies one chunk at a time.
    Chunks,
    /// Loads along the rows, transposes in registers, and stores along the columns.
    Transpose,
    /// As [`LoopKernel::Interleave`].
    Interleave,
    /// As [`LoopKernel::Deinterleave`], with the channels as rows.
    Deinterleave { axis: usize },
    /// Each step gathers the axes below `axis`, and `repeats` indices of `axis`, with byte shuffles.
    Shuffle { axis: usize, repeats: usize },
}

/// How the microkernel iterates over an axis. Each role has at most one split axis.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// The axes with the smallest source strides.
    Row,
    /// The axes with the smallest destination strides.
    Column,
    /// The same, for microkernels that need no offset table for them.
    Pattern,
    /// The outer loop of the microkernel.
    Layer,
}

/// How the microkernel's output reaches the destination.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StoreMode {
    Direct,
    /// Through a staging buffer that holds the micro-tile densely, in the destination's order.
    Staged,
    /// The same, with non-temporal stores. [`Microkernel::Runs`] needs no staging buffer for them.
    NonTemporal,
}

/// One loop of a tiled copy. The strides `src` and `dst` count bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct TiledAxis {
    pub extent: usize,
    pub src: isize,
    pub dst: isize,
    /// The number of indices in a micro-tile.
    pub micro_tile: usize,
    /// The number of indices in a tile: all of them, or a multiple of `micro_tile`.
    pub tile: usize,
    pub role: Role,
}

impl TiledAxis {
    pub const fn is_split(&self) -> bool {
        1 < self.micro_tile && self.micro_tile < self.extent
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tiling {
    pub(super) rank: usize,
    pub(super) axes: [TiledAxis; MAX_AXES],
    pub(super) src_order: [u8; MAX_AXES],
    pub chunk_bytes: usize,
    pub kernel: Microkernel,
    pub store_mode: StoreMode,
    pub prefetches_src: bool,
    pub prefetches_dst: bool,
    /// An estimate of the bytes read and written, in whole cache lines.
    pub traffic_bytes: usize,
    /// The start and the end of the source's span, in bytes from its first chunk.
    pub src_bounds: (isize, isize),
    pub(super) dst_span: usize,
    /// Set if the tiles only divide the work among threads, and one thread is faster with untiled loops.
    pub single_thread_kernel: Option<LoopKernel>,
}

impl Tiling {
    /// The tiling of a single chunk.
    pub(super) const fn scalar(chunk_bytes: usize) -> Self {
        Self {
            rank: 0,
            axes: [TiledAxis { extent: 0, src: 0, dst: 0, micro_tile: 0, tile: 0, role: Role::Row }; MAX_AXES],
            src_order: [0; MAX_AXES],
            chunk_bytes,
            kernel: Microkernel::Chunks,
            store_mode: StoreMode::Direct,
            prefetches_src: false,
            prefetches_dst: false,
            traffic_bytes: 0,
            src_bounds: (0, chunk_bytes as isize),
            dst_span: chunk_bytes,
            single_thread_kernel: None,
        }
    }

    pub(super) const fn push_axis(&mut self, extent: usize, src: isize, dst: isize) {
        self.axes[self.rank] = TiledAxis { extent, src, dst, micro_tile: 1, tile: 1, role: Role::Layer };
        *(if src < 0 { &mut self.src_bounds.0 } else { &mut self.src_bounds.1 }) += (extent as isize - 1) * src;
        self.dst_span += (extent - 1) * dst as usize;
        let mut position = self.rank;
        while position > 0 && self.axes[self.src_order[position - 1] as usize].src.abs() > src.abs() {
            self.src_order[position] = self.src_order[position - 1];
            position -= 1;
        }
        self.src_order[position] = self.rank as u8;
        self.rank += 1;
    }

    /// The axes, innermost first.
    pub const fn axes(&self) -> &[TiledAxis] {
        self.axes.split_at(self.rank).0
    }

    /// The indices of the axes, by increasing magnitude of their source stride.
    pub fn src_order(&self) -> impl Iterator<Item = usize> + Clone {
        self.src_order[..self.rank].iter().map(|&i| i.into())
    }

    /// The number of indices that a micro-tile has in `role`.
    pub(super) const fn count_indices(&self, role: Role) -> usize {
        let mut count = 1;
        const_for!(0..self.rank, |i| if self.axes[i].role as u8 == role as u8 {
            count *= self.axes[i].micro_tile;
        });
        count
    }

    /// Extends the micro-tile to about `target_len` indices of axis `i`, a multiple of `multiple` if it is split. An
    /// axis that is already in the micro-tile keeps its role. Returns whether the micro-tile has the whole axis.
    pub(super) const fn extend_micro_tile(&mut self, i: usize, role: Role, target_len: usize, multiple: usize) -> bool {
        let axis = self.axes[i];
        if axis.micro_tile < min(target_len, axis.extent) {
            let role = if axis.micro_tile > 1 { axis.role } else { role };
            let (bytes, mut role_len, mut can_split) = (self.micro_tile_bytes() / axis.micro_tile, 1, true);
            const_for!(0..self.rank, |j| if j != i && self.axes[j].role as u8 == role as u8 {
                role_len *= self.axes[j].micro_tile;
                can_split &= !self.axes[j].is_split();
            });
            let max_len = match role {
                Role::Pattern => usize::MAX,
                // The row table has an entry for each source position, gaps included.
                Role::Row => MAX_TABLE_LEN * self.chunk_bytes / axis.src.unsigned_abs(),
                Role::Column | Role::Layer => MAX_TABLE_LEN / role_len,
            };
            let len = split_extent(axis.extent, target_len, min(max_len, MICRO_TILE_STAGING_BYTES / bytes), multiple);
            if len > axis.micro_tile && (len == axis.extent || can_split) {
                (self.axes[i].micro_tile, self.axes[i].role) = (len, role);
            }
        }
        self.axes[i].micro_tile == axis.extent
    }

    pub const fn micro_tile_bytes(&self) -> usize {
        let mut bytes = self.chunk_bytes;
        const_for!(0..self.rank, |i| bytes *= self.axes[i].micro_tile);
        bytes
    }

    /// The number of innermost axes along which a micro-tile is one destination run. Only the last can be split.
    const fn dst_run_rank(&self) -> usize {
        let (mut bytes, mut i) = (self.chunk_bytes, 0);
        while i < self.rank && self.axes[i].dst == bytes as isize {
            i += 1;
            if self.axes[i - 1].micro_tile < self.axes[i - 1].extent {
                break;
            }
            bytes *= self.axes[i - 1].extent;
        }
        i
    }

    pub(super) const fn dst_run_bytes(&self) -> usize {
        match self.dst_run_rank().checked_sub(1) {
            Some(last) => self.axes[last].dst as usize * self.axes[last].micro_tile,
            None => self.chunk_bytes,
        }
    }

    /// The number of innermost axes along which a micro-tile is one run both in the destination and in the staging
    /// buffer, or in the source for [`Microkernel::Runs`].
    pub const fn store_run_rank(&self) -> usize {
        if matches!(self.kernel, Microkernel::Runs) { 1 } else { self.dst_run_rank() }
    }

    /// The number of innermost axes along which a micro-tile continues the destination runs of the previous one.
    pub fn continued_run_rank(&self) -> usize {
        let mut rank = self.dst_run_rank();
        while let [.., inner, outer] = self.axes().get(..rank + 1).unwrap_or_default()
            && (inner.tile, outer.micro_tile, outer.dst) == (inner.extent, 1, inner.dst * inner.extent as isize)
        {
            rank += 1;
        }
        rank
    }
}

/// A part of `extent` that is near `target_len`, at most `max_len`, and never 0: the whole extent if that is near, or
/// else one of several nearly equal parts, rounded up to `multiple`.
pub(super) const fn split_extent(extent: usize, target_len: usize, max_len: usize, multiple: usize) -> usize {
    if extent <= min(2 * target_len, max_len) {
        return extent;
    }
    let len = extent.div_ceil(extent.div_ceil(max(min(target_len, max_len), 1)));
    let rounded = len.next_multiple_of(multiple);
    min(if rounded <= max_len { rounded } else { len }, extent)
}

/// A microkernel and its estimated cost.
#[derive(Clone, Copy)]
pub(super) struct Candidate {
    pub kernel: Microkernel,
    cycles_per_kib: usize,
}

impl Candidate {
    pub const NONE: Self = Self { kernel: Microkernel::Chunks, cycles_per_kib: usize::MAX };

    pub const fn new(kernel: Microkernel, cycles: usize, bytes: usize) -> Self {
        Self { kernel, cycles_per_kib: cycles * 1024 / bytes }
    }

    pub const fn min(self, other: Self) -> Self {
        if other.cycles_per_kib < self.cycles_per_kib { other } else { self }
    }
}
