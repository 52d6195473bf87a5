//! What follows from a tile's extents: its runs on each side, their alignment, and how the tiles cover the view.

use super::space::{IterationSpace, Side};
use crate::cuda::schedule::value::{MAX_LOOPS, SECTOR, VECTOR, common_alignment, div_ceil};

/// A tile's extent along each loop; 1 for the loops outside it.
pub(crate) type Extents = [i32; MAX_LOOPS];

/// Alignments are tracked up to the largest that affects bandwidth, which is also that of an allocation.
pub(super) const BURST: i64 = 256;

/// The range of memory that a tile's innermost loops cover on one side.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Run {
    /// One bit for each loop within the run.
    pub loops: u64,
    pub bytes: i64,
    pub words: i64,
    /// Of the start of every run, in every tile.
    pub alignment: i64,
}

impl Run {
    pub fn contains(&self, index: usize) -> bool {
        self.loops >> index & 1 == 1
    }

    /// How much more than the run the aligned units of this size that it touches cover, as a share of the run.
    pub fn overhang(&self, unit: i64) -> f64 {
        let is_aligned = self.alignment >= unit.min(BURST);
        (if is_aligned { -self.bytes & (unit - 1) } else { unit - self.alignment }) as f64 / self.bytes as f64
    }

    /// Whether every run is whole aligned bursts.
    pub fn is_in_bursts(&self) -> bool {
        (self.alignment | self.bytes) % BURST == 0
    }

    /// The most aligned vectors that one run can touch.
    pub fn vectors(&self) -> i64 {
        div_ceil(self.bytes + (VECTOR - self.alignment).max(0), VECTOR)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Geometry<'a> {
    pub space: &'a IterationSpace<'a>,
    pub extents: Extents,
    /// The loop along which neighbouring tiles overlap, and by how many steps.
    pub overlap: Option<(usize, i64)>,
    /// How many loops a tile extends along, and how many words it has.
    pub rank: usize,
    pub count: i64,
    pub tile_count: i64,
    /// The runs that include the view's own gaps if those are smaller than a sector, and so cost no traffic.
    pub src: Run,
    pub dst: Run,
    /// The destination's run without gaps.
    pub contiguous: Run,
}

impl<'a> Geometry<'a> {
    pub fn new(space: &'a IterationSpace<'a>, extents: Extents, overlap: Option<(usize, i64)>) -> Self {
        let none = Run::default();
        let mut new =
            Self { space, extents, overlap, rank: 0, count: 1, tile_count: 1, src: none, dst: none, contiguous: none };
        for index in space.order(Side::Dst) {
            new.rank += usize::from(new.extent(index) > 1);
            new.count *= new.extent(index);
            new.tile_count *= new.tiles(index);
        }
        [new.src, new.dst] =
            [Side::Src, Side::Dst].map(|side| new.find_run(side, |stride, bytes| stride - bytes < SECTOR));
        new.contiguous = new.find_run(Side::Dst, |stride, bytes| stride == bytes);
        new
    }

    /// The same tiles, overlapping along the destination's run by enough that each sector lies whole in one of them.
    pub fn with_overlap(&self) -> Option<Self> {
        let index = self.contiguous.loops.checked_ilog2()? as usize;
        let overlap = div_ceil(SECTOR - self.space.nest.word, self.space.stride(Side::Dst, index));
        let is_long_enough = self.is_cut(index) && 2 * overlap <= self.extent(index);
        is_long_enough.then(|| Self::new(self.space, self.extents, Some((index, overlap))))
    }

    pub fn extent(&self, index: usize) -> i64 {
        self.extents[index].into()
    }

    /// How many such runs a tile has.
    pub fn run_count(&self, run: Run) -> i64 {
        self.count / run.words
    }

    /// The loops that the tile extends along, in `side`'s order.
    pub fn inner_loops(&self, side: Side) -> impl Iterator<Item = usize> {
        self.space.order(side).filter(|&index| self.extent(index) > 1)
    }

    /// The same, but with the chain of the other side last, since a map can only slide along its outermost loops.
    pub fn mapped_loops(&self, side: Side) -> impl Iterator<Item = usize> {
        let head = self.space.chain_head(side.other());
        self.inner_loops(side).filter(move |&index| Some(index) != head).chain(head)
    }

    /// The most loops that an index map within the tile has. The stores index all of the source's chain, and the loads
    /// all of the destination's but not their own run.
    pub fn mapped_rank(&self) -> usize {
        let more = |side| self.space.chain_loops(side).count().saturating_sub(1);
        self.rank + more(Side::Src).max(more(Side::Dst).saturating_sub(self.src.loops.count_ones() as usize))
    }

    /// Whether the rows along the destination's chain start at different offsets within the source's vectors.
    pub fn has_uneven_rows(&self) -> bool {
        self.space.row_jumps().any(|jump| jump.1 != 0)
    }

    /// Whether it takes several tiles to cover a loop.
    pub fn is_cut(&self, index: usize) -> bool {
        self.extent(index) < self.space.extent(index)
    }

    /// From one tile's first index along a loop to the next tile's.
    pub fn step(&self, index: usize) -> i64 {
        self.extent(index) - self.overlap.filter(|overlap| overlap.0 == index).map_or(0, |overlap| overlap.1)
    }

    /// The last tile's first index along a loop.
    pub fn last_start(&self, index: usize) -> i64 {
        self.space.extent(index) - self.extent(index)
    }

    pub fn tiles(&self, index: usize) -> i64 {
        match self.step(index) {
            1 => self.last_start(index) + 1,
            step => div_ceil(self.last_start(index), step) + 1,
        }
    }

    /// How much more than the view the tiles cover, as a ratio.
    pub fn redundancy(&self) -> f64 {
        self.count as f64 * self.tile_count as f64 / self.space.count as f64
    }

    /// The extent of the first loop of the destination's run, and how many loops' ends make a gather along it jump.
    pub fn crossings_in_run(&self) -> (i64, usize) {
        let (first, loops) = (self.contiguous.loops.trailing_zeros() as usize, self.contiguous.loops.count_ones());
        let jumps = || self.space.row_jumps().filter(|jump| jump.1 != 0);
        let first_jump = jumps().next().filter(|_| self.space.is_in_chain(Side::Dst, first));
        (first_jump.map_or(self.extent(first), |jump| jump.0), loops as usize - 1 + jumps().count())
    }

    /// The approximate fraction of the destination's sectors that a tile writes only in part.
    pub fn partial_share(&self) -> f64 {
        let run = self.contiguous;
        let has_partial_sectors = self.overlap.is_none() && (run.bytes | run.alignment) % SECTOR != 0;
        if has_partial_sectors { (SECTOR as f64 / run.bytes as f64).min(1.0) } else { 0.0 }
    }

    /// Whether the source's runs are whole aligned vectors that all lie in its buffer.
    pub fn has_aligned_loads(&self) -> bool {
        let is_padded = self.space.nest.epilogue.as_ref().is_some_and(|epilogue| epilogue.src_count > 0);
        (self.src.alignment | self.src.bytes) % VECTOR == 0 && !is_padded
    }

    fn find_run(&self, side: Side, continues: impl Fn(i64, i64) -> bool) -> Run {
        let (mut loops, mut words, mut bytes) = (0, 1, self.space.word(side));
        let mut starts = self.base_alignment(side);
        let (mut is_open, mut skips_elements) = (true, false);
        for index in self.space.order(side) {
            let stride = self.space.stride(side, index);
            if self.space.is_in_chain(side.other(), index) {
                is_open = false;
                starts |= stride;
                continue;
            }
            if self.extent(index) > 1 {
                is_open &= continues(stride, bytes) && (stride <= bytes || !skips_elements);
                if is_open {
                    loops |= 1 << index;
                    words *= self.extent(index);
                    bytes += (self.extent(index) - 1) * stride;
                } else {
                    starts |= stride;
                }
            }
            if self.is_cut(index) {
                skips_elements |= stride > 0;
                starts |= (self.step(index).min(self.last_start(index)) * stride) | (self.last_start(index) * stride);
            }
        }
        Run { loops, bytes, words, alignment: common_alignment(BURST, [starts]) }
    }

    /// An address that is aligned to a sector is most likely an allocation's start.
    fn base_alignment(&self, side: Side) -> i64 {
        let alignments = self.space.nest.alignments;
        let known = i64::from(if side == Side::Src { alignments.src } else { alignments.dst });
        if known == SECTOR { BURST } else { known }
    }

    /// The largest offset within a tile, on either side. Offsets count from the start of the other side's chain.
    pub fn max_offset(&self) -> i64 {
        let extent = |side: Side, index: usize| match self.space.is_in_chain(side.other(), index) {
            true => self.space.nest.loops[index].extent.value,
            false => self.extent(index),
        };
        let max_offset =
            |side| self.space.order(side).map(|i| (extent(side, i) - 1) * self.space.stride(side, i)).sum();
        i64::max(max_offset(Side::Src), max_offset(Side::Dst))
    }
}
