//! Nested loops, and the flattened form of them that the kernels evaluate. The types mirror those of `index.cu`.

use super::value::{KernelValue, MAX_LOOPS, literal};

/// Two byte offsets or strides: in the memory that is read, and in the memory that is written.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OffsetPair {
    pub from: KernelValue,
    pub to: KernelValue,
}

impl OffsetPair {
    pub const ZERO: Self = Self::read_only(literal(0));

    /// For a map that has only one output.
    pub const fn read_only(from: KernelValue) -> Self {
        Self { from, to: literal(0) }
    }

    pub fn scale(self, factor: KernelValue) -> Self {
        Self { from: self.from * factor, to: self.to * factor }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Loop {
    pub extent: KernelValue,
    pub stride: OffsetPair,
}

impl Loop {
    pub fn is_static(&self) -> bool {
        self.extent.is_static && self.stride.from.is_static && self.stride.to.is_static
    }

    /// The distance between the first offset that is read and the last.
    pub fn read_span(&self) -> KernelValue {
        self.stride.from.map(i64::wrapping_abs) * (self.extent - literal(1))
    }
}

/// `base` plus how far below their first item `loops` read.
pub(crate) fn add_backward_span(base: KernelValue, loops: impl Iterator<Item = Loop>) -> KernelValue {
    loops.filter(|each| each.stride.from.value < 0).fold(base, |span, each| span + each.read_span())
}

/// What a map adds to the offsets after every `period` items.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Carry {
    pub period: KernelValue,
    pub jump: OffsetPair,
}

/// Maps a linear index below `items` to two offsets.
#[derive(Clone, Debug)]
pub(crate) struct IndexMap {
    pub items: KernelValue,
    pub start: OffsetPair,
    pub step: OffsetPair,
    pub carries: Vec<Carry>,
}

impl IndexMap {
    /// Flattens `loops`, given innermost first. Unless `is_static`, a map without loops has arguments too.
    pub fn new(start: OffsetPair, loops: impl IntoIterator<Item = Loop>, is_static: bool) -> Self {
        let zero = KernelValue { value: 0, is_static };
        let (mut items, mut step, mut carries) = (zero + literal(1), OffsetPair { from: zero, to: zero }, Vec::new());
        let mut inner_end: Option<OffsetPair> = None;
        for Loop { extent, stride } in loops.into_iter().filter(|each| each.extent.value > 1) {
            match inner_end.map(|end| OffsetPair { from: stride.from - end.from, to: stride.to - end.to }) {
                None => step = stride,
                Some(jump) if jump.from.value != 0 || jump.to.value != 0 => carries.push(Carry { period: items, jump }),
                Some(_) => {}
            }
            (items, inner_end) = (items * extent, Some(stride.scale(extent)));
        }
        Self { items, start, step, carries }
    }

    /// Adds carries that have no effect, until there are `depth`.
    pub fn pad(&mut self, depth: usize, is_static: bool) {
        let zero = KernelValue { value: 0, is_static };
        self.carries.resize(depth, Carry { period: zero + literal(1), jump: OffsetPair { from: zero, to: zero } });
    }

    /// The offset that item `index` is read from.
    pub fn read_offset(&self, index: i64) -> i64 {
        let jumps = self.carries.iter().map(|carry| index / carry.period.value * carry.jump.from.value);
        self.start.from.value + index * self.step.from.value + jumps.sum::<i64>()
    }
}

/// Pads `maps` to one depth. Unless they are static, it is rounded up, so that many layouts share a kernel.
pub(crate) fn equalize_depths<'a>(maps: impl IntoIterator<Item = &'a mut IndexMap>, is_static: bool) {
    let maps: Vec<_> = maps.into_iter().collect();
    let is_static = is_static && maps.iter().flat_map(|map| &map.carries).all(|carry| carry.period.is_static);
    let depth = maps.iter().map(|map| map.carries.len()).max().unwrap_or(0);
    maps.into_iter().for_each(|map| map.pad(if is_static { depth } else { round_depth(depth) }, is_static));
}

pub(crate) fn round_depth(depth: usize) -> usize {
    [2, 4, 6, 9, 12, 16, 24].into_iter().find(|&rounded| rounded >= depth).unwrap_or(MAX_LOOPS)
}

/// A block evaluates the map over the tiles only once, so its depth is rounded more coarsely.
pub(crate) fn round_tiling_depth(depth: usize) -> usize {
    round_depth(depth.max(if depth <= 4 { 4 } else { 9 }))
}

/// `count` contiguous runs of `bytes`, each divided into `chunks`.
#[derive(Clone, Debug)]
pub(crate) struct Runs {
    pub count: KernelValue,
    pub bytes: KernelValue,
    pub chunks: KernelValue,
    pub map: IndexMap,
}
