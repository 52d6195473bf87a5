//! The hardware properties and the buffer capacities that a schedule depends on.

/// What the scheduler may assume about the CPU.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CpuCapabilities {
    /// Whether the instruction set is a `VectorIsa`, with byte shuffles and non-temporal stores.
    pub has_vectors: bool,
    /// A long loop copies this many chunks in the time that it takes to set up tiles.
    pub untiled_chunk_count: usize,
    /// The capacity of a core's private caches, within which the order of accesses matters little.
    pub private_cache_bytes: usize,
    /// A destination of this size does not stay in the last-level cache, so its stores may bypass the caches.
    pub nontemporal_threshold_bytes: usize,
}

impl CpuCapabilities {
    pub const fn new(has_vectors: bool) -> Self {
        Self {
            has_vectors,
            untiled_chunk_count: 6144,
            private_cache_bytes: 1 << 20,
            nontemporal_threshold_bytes: 16 << 20,
        }
    }

    /// Whether a destination of `bytes` may get non-temporal stores.
    #[inline]
    pub const fn allows_nontemporal_stores(&self, bytes: usize) -> bool {
        self.has_vectors && bytes >= self.nontemporal_threshold_bytes
    }
}

/// The size of a cache line.
pub(crate) const LINE_BYTES: usize = 64;
/// The width within which byte shuffles are cheap. A vector has two such lanes.
pub(crate) const LANE_BYTES: usize = 16;

/// Without `std`, scratch buffers are on the stack, and are this many times smaller.
const SCRATCH_DIVISOR: usize = if cfg!(feature = "std") { 1 } else { 4 };
/// The maximum number of rows, of columns and of layers in a micro-tile.
pub(crate) const MAX_TABLE_LEN: usize = 512 / SCRATCH_DIVISOR;
/// The maximum size of a micro-tile.
pub(crate) const MICRO_TILE_STAGING_BYTES: usize = (32 << 10) / SCRATCH_DIVISOR;
/// The maximum number of cache lines that are prefetched for one operand of a tile.
pub(crate) const MAX_PREFETCHED_LINES: usize = 2048 / SCRATCH_DIVISOR.pow(2);
/// The maximum size of a box that is gathered before its conversion, or scattered after it.
pub(crate) const CONVERSION_STAGING_BYTES: usize = (32 << 10) / SCRATCH_DIVISOR.pow(2);
/// The maximum size of a block that is staged for non-temporal stores.
pub(crate) const BLOCK_STAGING_BYTES: usize = 128 << 10;
/// The maximum number of destination runs that a tile leaves incomplete for the next tile to continue.
pub(crate) const MAX_OPEN_RUNS: usize = 512;
/// The maximum size of a padded row, and of a buffer of repeated fill values.
pub(crate) const FILL_PATTERN_BYTES: usize = 4 << 10;

pub(super) const fn min(a: usize, b: usize) -> usize {
    if a < b { a } else { b }
}

pub(super) const fn max(a: usize, b: usize) -> usize {
    if a > b { a } else { b }
}
