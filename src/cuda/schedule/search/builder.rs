//! The state and the helpers that the parts of a tile kernel are built with.

use super::geometry::Geometry;
use super::space::Side;
use super::staging::Staging;
use crate::cuda::schedule::index_map::{Loop, OffsetPair, add_backward_span};
use crate::cuda::schedule::value::KernelValue;

/// A tile's values are all literals or all arguments, since any run-time extent affects the choice of the tile.
pub(crate) struct TileBuilder<'a> {
    pub geometry: &'a Geometry<'a>,
    pub staging: Staging,
    pub is_static: bool,
}

impl<'a> TileBuilder<'a> {
    pub fn new(geometry: &'a Geometry<'a>, staging: Staging) -> Self {
        Self { geometry, staging, is_static: geometry.space.nest.is_static() }
    }

    pub fn value(&self, value: i64) -> KernelValue {
        KernelValue { value, is_static: self.is_static }
    }

    pub fn offsets(&self, from: i64, to: i64) -> OffsetPair {
        OffsetPair { from: self.value(from), to: self.value(to) }
    }

    /// One of the tile's loops.
    pub fn inner_loop(&self, index: usize, stride: OffsetPair) -> Loop {
        Loop { extent: self.value(self.geometry.extent(index)), stride }
    }

    /// A loop of the tile as an index map takes it: for the head of `side`'s chain, all of the chain's loops.
    pub fn expand_loop(&self, side: Side, index: usize, stride: impl Fn(usize) -> OffsetPair) -> Vec<Loop> {
        let space = self.geometry.space;
        if !space.is_in_chain(side, index) {
            return vec![self.inner_loop(index, stride(index))];
        }
        let link = |link: usize| Loop { extent: self.value(space.nest.loops[link].extent.value), stride: stride(link) };
        space.chain_loops(side).map(link).collect()
    }

    /// Whether the kernel should serve as many tiles as it can. Wide words and few loops have instructions to spare.
    pub fn is_general(&self) -> bool {
        let nest = self.geometry.space.nest;
        !self.is_static && nest.src_word >= 4 && nest.epilogue.is_none() && self.geometry.mapped_rank() <= 5
    }

    /// Whether every index within the tile is below 2¹⁵, where the kernel's cheapest division is exact.
    pub fn has_15_bit_indices(&self) -> bool {
        !self.geometry.space.has_chain() && self.geometry.count <= 1 << 15 && !self.is_general()
    }

    /// A value that only chains need. The tiles that have larger indices all share a kernel, chains or not.
    pub fn chain_value(&self, value: Option<i64>) -> KernelValue {
        KernelValue { value: value.unwrap_or(0), is_static: self.is_static || self.has_15_bit_indices() }
    }

    /// How many of a tile's `items` lie in one step along `side`'s chain.
    pub fn slide(&self, side: Side, items: i64) -> KernelValue {
        self.chain_value(self.geometry.space.chain_head(side).map(|head| items / self.geometry.extent(head)))
    }

    /// How far above its lowest byte the first word of a source's run lies.
    pub fn run_lead(&self) -> KernelValue {
        let (geometry, loops) = (self.geometry, &self.geometry.space.nest.loops);
        let within = geometry.inner_loops(Side::Src).filter(|&index| geometry.src.contains(index));
        add_backward_span(self.value(0), within.map(|index| self.inner_loop(index, loops[index].stride)))
    }
}
