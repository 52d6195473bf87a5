//! A copy's padding and conversion, in the terms of `epilogue.cu`.

use crate::cuda::schedule::value::KernelValue;
use crate::element::{ElementArguments, ElementOp};

/// An affine function of the index, with one step for each loop of the copy. It holds in `0..limit`.
#[derive(Clone, Debug)]
pub(crate) struct LoopPredicate {
    pub start: KernelValue,
    pub steps: Vec<KernelValue>,
    pub limit: KernelValue,
}

#[derive(Clone, Debug)]
pub(crate) struct Epilogue<Predicate> {
    pub op: ElementOp,
    pub src_count: u8,
    pub dst_count: u8,
    /// The source's, the destination's, and last the index into the table, if it has channels or several fill words.
    pub predicates: Vec<Predicate>,
    pub table: TableLayout,
}

/// The layout of the kernel arguments that can change without a new schedule: the words of the fill value, each in
/// whole 32-bit lanes, and then each channel's scale and bias.
#[derive(Clone, Copy, Debug)]
pub(crate) struct TableLayout {
    pub word_bytes: usize,
    pub fill_words: usize,
    pub channels: usize,
}

impl TableLayout {
    pub fn lane_count(self) -> usize {
        self.fill_words * self.word_bytes.div_ceil(4) + 2 * self.channels
    }

    /// Writes `arguments` to the start of `table`. If `fill_words` is 1, the fill must repeat with that word.
    pub fn write(self, arguments: &ElementArguments<'_>, table: &mut [u32]) {
        let (fill, channels) = table[..self.lane_count()].split_at_mut(self.fill_words * self.word_bytes.div_ceil(4));
        let mut bytes = arguments.fill.iter().cycle();
        for lane in fill {
            *lane = (0..self.word_bytes.min(4)).zip(&mut bytes).map(|(i, &byte)| u32::from(byte) << (8 * i)).sum();
        }
        for ((lanes, scale), bias) in channels.as_chunks_mut().0.iter_mut().zip(arguments.scale).zip(arguments.bias) {
            *lanes = [scale.to_bits(), bias.to_bits()];
        }
    }
}

/// Whether all bytes of a fill value are equal. That is all that a schedule depends on.
pub(crate) fn is_uniform(fill: &[u8]) -> bool {
    fill.iter().all(|byte| *byte == fill[0])
}
