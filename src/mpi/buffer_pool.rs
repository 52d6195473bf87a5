//! The staging blocks that a thread keeps for later messages.
//!
//! Fresh memory costs page faults, and on a GPU an allocation takes longer than most messages.

const MAX_BLOCK_COUNT: usize = 64;
/// The bytes that the pool may keep in addition to its peak usage.
const BASE_LIMIT_BYTES: usize = 256 << 20;

pub struct BufferPool<S, B> {
    /// Blocks with their capacities and memory spaces, oldest first.
    blocks: Vec<(B, usize, S)>,
    bytes_in_use: usize,
    /// The most that has been in use at once. A loop of large messages needs that much again.
    peak_bytes: usize,
}

impl<S: Clone + PartialEq, B> BufferPool<S, B> {
    pub const fn new() -> Self {
        Self { blocks: Vec::new(), bytes_in_use: 0, peak_bytes: 0 }
    }

    /// The newest block that is in `space` and has this capacity.
    pub fn take(&mut self, space: &S, capacity: usize) -> Option<B> {
        let found = self.blocks.iter().rposition(|entry| entry.1 == capacity && entry.2 == *space)?;
        Some(self.blocks.remove(found).0)
    }

    /// Counts a block, pooled or new, as in use until [`Self::release`].
    pub fn record_use(&mut self, capacity: usize) {
        self.bytes_in_use += capacity;
        self.peak_bytes = self.peak_bytes.max(self.bytes_in_use);
    }

    /// `block` is `None` if it cannot be reused.
    pub fn release(&mut self, space: &S, block: Option<B>, capacity: usize) {
        self.bytes_in_use -= capacity;
        let block = block.filter(|_| capacity <= self.limit_bytes());
        self.blocks.extend(block.map(|block| (block, capacity, space.clone())));
        self.trim();
    }

    /// Shrinks the pool to `BASE_LIMIT_BYTES`.
    pub fn reset_peak(&mut self) {
        self.peak_bytes = 0;
        self.trim();
    }

    fn limit_bytes(&self) -> usize {
        BASE_LIMIT_BYTES + self.peak_bytes
    }

    fn trim(&mut self) {
        while self.blocks.len() > MAX_BLOCK_COUNT
            || self.blocks.iter().map(|entry| entry.1).sum::<usize>() > self.limit_bytes()
        {
            self.blocks.remove(0);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn large_blocks_are_kept_up_to_the_peak_until_it_is_reset() {
        let (mut pool, large) = (BufferPool::new(), 2 * BASE_LIMIT_BYTES);
        let mut use_once = |block, capacity| {
            pool.record_use(capacity);
            pool.release(&(), Some(block), capacity);
            Vec::from_iter(pool.blocks.iter().map(|entry| entry.0))
        };
        assert_eq!(use_once('a', large), ['a']);
        assert_eq!(use_once('b', large + 1), ['b']);
        assert_eq!(use_once('c', 1), ['b', 'c']);
        pool.reset_peak();
        assert_eq!((pool.take(&(), large + 1), pool.take(&(), 1)), (None, Some('c')));
    }
}
