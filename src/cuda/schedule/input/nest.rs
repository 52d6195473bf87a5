//! A copy restated in the widest words that its strides and its addresses allow.

use super::epilogue::{Epilogue, LoopPredicate, TableLayout};
use crate::cuda::schedule::index_map::{Loop, OffsetPair, add_backward_span};
use crate::cuda::schedule::value::{KernelValue, SECTOR, VECTOR, common_alignment, literal};
use crate::plan::PlanRef;

/// The alignment of each operand's lowest address, in bytes, up to a sector.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Alignments {
    pub src: u8,
    pub dst: u8,
}

impl Alignments {
    /// Takes each operand's address, or the bitwise or of several.
    pub fn of(src: u64, dst: u64) -> Self {
        let [src, dst] = [src, dst].map(|address| common_alignment(SECTOR, [address as i64]) as u8);
        Self { src, dst }
    }

    /// The alignments after these byte offsets are added.
    pub fn offset_by(self, src: u64, dst: u64) -> Self {
        Self::of(u64::from(self.src) | src, u64::from(self.dst) | dst)
    }
}

/// Offsets count bytes from each operand's lowest in-bounds address.
#[derive(Clone, Debug)]
pub(crate) struct VectorizedNest {
    /// The bytes of a word in the destination.
    pub word: i64,
    /// Differs from `word` only in a conversion.
    pub src_word: i64,
    /// Innermost first, in the destination's order.
    pub loops: Vec<Loop>,
    /// The offsets of the first word.
    pub start: OffsetPair,
    /// The bytes of the source that may be read.
    pub src_span: KernelValue,
    /// Of the lowest addresses that the loops visit, padding included.
    pub alignments: Alignments,
    pub epilogue: Option<Epilogue<LoopPredicate>>,
    /// Whether any extent or stride is the same on every call.
    pub is_partly_static: bool,
}

impl VectorizedNest {
    /// In a conversion, both addresses must be aligned to their elements.
    pub fn new(plan: &PlanRef<'_>, is_fill_uniform: bool, alignments: Alignments) -> Self {
        let (op, mask, set) = (plan.op, plan.nest.static_mask, &plan.predicates);
        let is_partly_static = mask.extents | mask.strides != 0;
        let new_value = |value: isize, is_static| KernelValue { value: value as i64, is_static };
        let [src_bytes, dst_bytes] =
            [op.src_bytes(), op.dst_bytes()].map(|bytes| new_value(bytes as isize, is_partly_static));
        let mut loops = Vec::from_iter(plan.nest.axes.iter().enumerate().map(|(i, axis)| {
            let [from, to] = [axis.src, axis.dst].map(|stride| new_value(stride, mask.has_stride(i)));
            let stride = OffsetPair { from: from * src_bytes, to: to * dst_bytes };
            Loop { extent: new_value(axis.extent as isize, mask.has_extent(i)), stride }
        }));

        let is_static = mask.predicates && is_partly_static && loops.iter().all(Loop::is_static);
        let backward = add_backward_span(new_value(0, is_partly_static), loops.iter().copied());
        let (mut lowest, mut src_span) =
            (OffsetPair::ZERO, loops.iter().fold(src_bytes, |span, each| span + each.read_span()));
        let has_epilogue = op.dtypes().is_some() || !set.list.is_empty();
        let is_fill_uniform = is_fill_uniform || !has_epilogue;
        if has_epilogue {
            lowest.from = new_value(plan.nest.src_start, is_static) * src_bytes - backward;
            lowest.to = new_value(plan.nest.dst_start, is_static) * dst_bytes;
            let value = if set.list.is_empty() { src_span.value } else { set.src_span as i64 * src_bytes.value };
            src_span = KernelValue { value, is_static };
        }
        let mut predicates = Vec::from_iter(set.src().iter().chain(set.dst()).chain(set.channel()).map(|each| {
            let steps = (0..loops.len()).map(|i| new_value(each.steps[i], mask.has_stride(i))).collect();
            LoopPredicate { start: new_value(each.start, is_static), steps, limit: new_value(each.limit, is_static) }
        }));

        let mut alignments = alignments.offset_by(lowest.from.value as u64, lowest.to.value as u64);
        let (mut src_word, mut word) = (src_bytes.value, dst_bytes.value);
        if op.dtypes().is_some() {
            alignments = Alignments { src: alignments.src.max(src_word as u8), dst: alignments.dst.max(word as u8) };
        } else {
            [src_word, word] = [vectorize(&mut loops, &mut predicates, dst_bytes, is_fill_uniform, alignments); 2];
        }

        let fill_words = if is_fill_uniform { 1 } else { op.dst_bytes().div_ceil(word as usize) };
        if fill_words > 1 {
            // The innermost loop is over the words of an element.
            let steps = (0..loops.len()).map(|index| literal((index == 0).into())).collect();
            predicates.push(LoopPredicate { start: literal(0), steps, limit: literal(fill_words as i64) });
        }
        let channels = set.channel().map_or(0, |channel| channel.limit as usize);
        let table = TableLayout { word_bytes: word as usize, fill_words, channels };
        let epilogue = Epilogue { op, src_count: set.src_count, dst_count: set.dst_count, predicates, table };
        let (start, epilogue) =
            (OffsetPair { from: lowest.from + backward, ..lowest }, has_epilogue.then_some(epilogue));
        Self { word, src_word, loops, start, src_span, alignments, epilogue, is_partly_static }
    }

    pub fn is_static(&self) -> bool {
        self.is_partly_static && self.loops.iter().all(Loop::is_static)
    }

    /// The number of words that the copy writes.
    pub fn word_count(&self) -> i64 {
        self.loops.iter().fold(1, |count, each| each.extent.value.saturating_mul(count))
    }

    /// The bytes that are contiguous in both operands.
    pub fn run_bytes(&self) -> i64 {
        let is_contiguous = |each: &&Loop| each.stride.from.value == self.src_word && each.stride.to.value == self.word;
        self.loops.first().filter(is_contiguous).map_or(1, |each| each.extent.value) * self.word
    }

    /// The length of the destination's runs, if it has several and they start or end within sectors.
    pub fn unaligned_run_bytes(&self) -> Option<i64> {
        let (mut bytes, mut strides) = (self.word, None);
        for Loop { extent, stride } in &self.loops {
            match strides {
                None if stride.to.value == bytes => bytes = bytes.saturating_mul(extent.value),
                _ => strides = Some(strides.unwrap_or(0) | stride.to.value),
            }
        }
        (common_alignment(SECTOR, [bytes, strides?, self.alignments.dst.into()]) < SECTOR).then_some(bytes)
    }

    /// A bound on the magnitude of every offset and every predicate's value.
    pub fn max_offset(&self) -> i64 {
        let bound = |start: KernelValue, step: &dyn Fn(usize) -> KernelValue| {
            let span = |(i, each): (_, &Loop)| step(i).value.saturating_abs().saturating_mul(each.extent.value - 1);
            self.loops.iter().enumerate().map(span).fold(start.value.saturating_abs(), i64::saturating_add)
        };
        let predicates = self.epilogue.iter().flat_map(|epilogue| &epilogue.predicates);
        let values = predicates.map(|each| bound(each.start, &|i| each.steps[i]).max(each.limit.value));
        let src = bound(self.start.from, &|i| self.loops[i].stride.from);
        values.fold(src.max(bound(self.start.to, &|i| self.loops[i].stride.to)), i64::max)
    }
}

/// Restates the contiguous run of elements, or else one element, as a loop over words. Returns their size.
fn vectorize(
    loops: &mut Vec<Loop>,
    predicates: &mut [LoopPredicate],
    element: KernelValue,
    is_fill_uniform: bool,
    alignments: Alignments,
) -> i64 {
    let widest_word = |run: i64, outer: &[Loop]| {
        let strides = outer.iter().flat_map(|each| [each.stride.from.value, each.stride.to.value]);
        common_alignment(VECTOR, strides.chain([run, alignments.src.into(), alignments.dst.into()]))
    };
    let mut run = element;
    if let [Loop { extent, stride }, outer @ ..] = &loops[..]
        && [stride.from.value, stride.to.value] == [element.value; 2]
        && predicates.iter().all(|predicate| predicate.steps[0].value == 0)
        && (is_fill_uniform || widest_word(extent.value * element.value, outer) % element.value == 0)
    {
        run = run * loops.remove(0).extent;
        predicates.iter_mut().for_each(|predicate| _ = predicate.steps.remove(0));
    }
    let word = widest_word(run.value, loops);
    if run.value > word {
        let step = KernelValue { value: word, ..element };
        loops.insert(0, Loop { extent: run.div_ceil(word), stride: OffsetPair { from: step, to: step } });
        predicates.iter_mut().for_each(|predicate| predicate.steps.insert(0, literal(0)));
    }
    word
}
