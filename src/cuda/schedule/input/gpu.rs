//! The properties of a device that a schedule depends on.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Gpu {
    pub multiprocessors: u32,
    /// Of one multiprocessor.
    pub shared_bytes: i64,
    /// The memory bandwidth per multiprocessor and clock cycle.
    pub bytes_per_cycle: f64,
    /// Whether it has the instructions of `prefetch.cu`.
    pub can_prefetch: bool,
    /// The fraction of the device that the copy must occupy: less than 1 in a batch.
    pub share: f64,
}

/// The shared memory that the driver reserves for each block.
const BLOCK_OVERHEAD: i64 = 1024;

/// The shared memory that a block may use without opting in.
pub(crate) const DEFAULT_BLOCK_BYTES: i64 = 48 << 10;

/// The blocks that fill a multiprocessor's threads.
pub(crate) const MAX_RESIDENT_BLOCKS: i64 = 8;

/// A region with this share of a batch is scheduled like a single copy.
const DOMINANT_SHARE: f64 = 0.97;

/// From this many bytes per multiprocessor, a copy is bound by memory bandwidth and not by latency.
pub(crate) const LARGE_BYTES: i64 = 128 << 10;

impl Gpu {
    /// An H100, for explaining a plan before its device is known.
    pub const TYPICAL: Self =
        Self { multiprocessors: 132, shared_bytes: 228 << 10, bytes_per_cycle: 12.8, can_prefetch: true, share: 1.0 };

    /// How many blocks with this much shared memory fit a multiprocessor.
    pub fn resident_blocks(self, shared_bytes: i64) -> i64 {
        (self.shared_bytes / (shared_bytes + BLOCK_OVERHEAD)).max(1)
    }

    /// The most shared memory that a copy's blocks take. Any device allows 48 KiB, and newer ones half of a
    /// multiprocessor's. A launch has one amount for all its blocks, so a region of a batch must not lower the
    /// occupancy of the others.
    pub fn max_block_bytes(self) -> i64 {
        match self.share < DOMINANT_SHARE {
            true => self.shared_bytes / MAX_RESIDENT_BLOCKS - BLOCK_OVERHEAD,
            false => (self.shared_bytes / 2 - BLOCK_OVERHEAD).max(DEFAULT_BLOCK_BYTES),
        }
    }

    /// The least shared memory with which no more than `blocks` fit.
    pub fn shared_bytes_for(self, blocks: i64) -> i64 {
        self.shared_bytes / (blocks + 1) - BLOCK_OVERHEAD + 128
    }

    /// The duration of a memcpy of `bytes`.
    pub fn cycles_to_copy(self, bytes: f64) -> f64 {
        2.0 * bytes / (self.bytes_per_cycle * f64::from(self.multiprocessors))
    }

    /// How many multiprocessors the copy must keep busy.
    pub fn available_sms(self) -> i64 {
        (f64::from(self.multiprocessors) * self.share).ceil() as i64
    }
}
