//! The loops that tiles divide, and the chains into which some of them can be joined.

use crate::cuda::schedule::index_map::Loop;
use crate::cuda::schedule::input::VectorizedNest;
use crate::cuda::schedule::value::{MAX_LOOPS, SECTOR, VECTOR};

/// A chain that starts with a larger stride cannot be cut finely, and one that is longer has nothing more to gain.
const MAX_CHAIN_STRIDE: i64 = 1 << 10;
const MAX_CHAIN_BYTES: i64 = 16 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Side {
    Src,
    Dst,
}

impl Side {
    pub fn other(self) -> Self {
        if self == Self::Src { Self::Dst } else { Self::Src }
    }

    fn signed_stride(self, each: &Loop) -> i64 {
        if self == Self::Src { each.stride.from.value } else { each.stride.to.value }
    }
}

/// A copy's loops, with the order in which the source stores them.
///
/// Loops that continue each other on one side only may be joined into a **chain** of that side. Its first loop then has
/// the extent of all of them, and the others 1. A tile can start and end anywhere along a chain, so its runs can be
/// long and aligned although the loops are short and odd. That matters: on an H100, scattered runs cost 4% more than a
/// memcpy if they are aligned to 256 bytes, and up to 3% more on each side if not.
#[derive(Clone)]
pub(crate) struct IterationSpace<'a> {
    pub nest: &'a VectorizedNest,
    /// How many words the copy has.
    pub count: i64,
    /// The length of the destination's runs, if they start or end within sectors that hold its gaps.
    pub unaligned_run_bytes: Option<i64>,
    /// The longest range of the source that the copy reads every sector of.
    pub dense_src_bytes: i64,
    src_order: [u8; MAX_LOOPS],
    /// For each side, one bit for each loop of its chain.
    chains: [u64; 2],
    extents: [i64; MAX_LOOPS],
}

impl<'a> IterationSpace<'a> {
    pub fn new(nest: &'a VectorizedNest) -> Self {
        let mut src_order = std::array::from_fn(|index| index as u8);
        src_order[..nest.loops.len()].sort_by_key(|&index| nest.loops[usize::from(index)].stride.from.value.abs());
        let extents = std::array::from_fn(|index| nest.loops.get(index).map_or(1, |each| each.extent.value));
        let in_src_order = src_order[..nest.loops.len()].iter().map(|&index| &nest.loops[usize::from(index)]);
        let dense_src_bytes = in_src_order.fold(nest.src_word, |bytes, each| {
            let is_near = Side::Src.signed_stride(each).abs().saturating_sub(bytes) < SECTOR;
            if is_near { bytes.saturating_add(each.read_span().value) } else { bytes }
        });
        let (count, unaligned_run_bytes) = (nest.word_count(), nest.unaligned_run_bytes());
        Self { nest, count, unaligned_run_bytes, dense_src_bytes, src_order, chains: [0; 2], extents }
    }

    /// This space, and the same with each choice of chains.
    pub fn with_chains(self) -> Vec<Self> {
        let mut spaces = Vec::new();
        let [src_chains, dst_chains] = [Side::Src, Side::Dst].map(|side| self.possible_chains(side));
        for chains in src_chains.iter().flat_map(|&src| dst_chains.iter().map(move |&dst| [src, dst])) {
            let mut space = Self { chains, ..self };
            for side in [Side::Src, Side::Dst] {
                let Some(head) = space.chain_head(side) else { continue };
                let links: Vec<_> = space.chain_loops(side).collect();
                links.iter().for_each(|&link| space.extents[link] = 1);
                space.extents[head] = links.iter().map(|&link| self.extents[link]).product();
            }
            spaces.push(space);
        }
        spaces
    }

    /// No chain, and then each longest one. A loop belongs to the side on which its stride is smaller.
    fn possible_chains(&self, side: Side) -> Vec<u64> {
        let mut chains = vec![0u64];
        // A predicate's value is not linear along a chain.
        if self.nest.epilogue.as_ref().is_some_and(|epilogue| !epilogue.predicates.is_empty()) {
            return chains;
        }
        let mut last: Option<&Loop> = None;
        for index in self.order(side) {
            let (each, stride) = (&self.nest.loops[index], self.stride(side, index));
            let belongs = 0 < stride && stride < self.stride(side.other(), index);
            let continues =
                last.is_some_and(|last| side.signed_stride(last) * last.extent.value == side.signed_stride(each));
            last = Some(each);
            if belongs && continues && stride < MAX_CHAIN_BYTES {
                *chains.last_mut().expect("a chain was started") |= 1 << index;
            } else if belongs && stride <= MAX_CHAIN_STRIDE {
                chains.push(1 << index);
            } else {
                last = None;
            }
        }
        chains.retain(|chain| chain.count_ones() != 1);
        chains
    }

    /// The loops' indices, by rising stride on `side`.
    pub fn order(&self, side: Side) -> impl Iterator<Item = usize> {
        (0..self.nest.loops.len()).map(move |i| if side == Side::Src { self.src_order[i].into() } else { i })
    }

    pub fn has_chain(&self) -> bool {
        self.chains != [0; 2]
    }

    pub fn is_in_chain(&self, side: Side, index: usize) -> bool {
        self.chains[side as usize] >> index & 1 == 1
    }

    /// The loops of a side's chain, innermost first.
    pub fn chain_loops(&self, side: Side) -> impl Iterator<Item = usize> {
        let has_chain = self.chains[side as usize] != 0;
        self.order(side).take_while(move |_| has_chain).filter(move |&index| self.is_in_chain(side, index))
    }

    /// The loop that represents a side's chain.
    pub fn chain_head(&self, side: Side) -> Option<usize> {
        self.chain_loops(side).next()
    }

    /// For each wrap within the destination's chain: after how many steps it comes, and how far it moves the source's
    /// address within a vector.
    pub fn row_jumps(&self) -> impl Iterator<Item = (i64, i64)> {
        let loops = || self.chain_loops(Side::Dst).map(|link| self.nest.loops[link]);
        loops().zip(loops().skip(1)).scan(1, |period, (inner, outer)| {
            *period *= inner.extent.value;
            let jump = outer.stride.from.value - inner.extent.value * inner.stride.from.value;
            Some((*period, jump.rem_euclid(VECTOR)))
        })
    }

    pub fn extent(&self, index: usize) -> i64 {
        self.extents[index]
    }

    /// Padding can give a destination strides of zero, or a view addresses too far apart to add up.
    pub fn can_be_tiled(&self) -> bool {
        self.order(Side::Dst).all(|index| self.stride(Side::Dst, index) > 0) && self.nest.max_offset() < 1 << 60
    }

    pub fn word(&self, side: Side) -> i64 {
        if side == Side::Src { self.nest.src_word } else { self.nest.word }
    }

    /// The magnitude of a stride, in bytes.
    pub fn stride(&self, side: Side, index: usize) -> i64 {
        side.signed_stride(&self.nest.loops[index]).abs()
    }
}
