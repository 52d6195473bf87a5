//! Schedules the kernels that copy from global memory to global memory, without staging.

use crate::cuda::schedule::index_map::{IndexMap, Loop, OffsetPair, Runs, equalize_depths};
use crate::cuda::schedule::input::VectorizedNest;
use crate::cuda::schedule::output::{Direct, Predicate, Shifted};
use crate::cuda::schedule::value::{KernelValue, SECTOR, VECTOR, common_alignment, div_ceil, literal, needs_64_bits};

impl Direct {
    pub fn new(nest: &VectorizedNest, items_per_thread: i64) -> Self {
        let epilogue = nest.epilogue.as_ref().map(|epilogue| {
            epilogue.flatten(nest.is_partly_static, |predicate| {
                let steps = nest.loops.iter().zip(&predicate.steps);
                let loops = steps.map(|(each, &step)| Loop { stride: OffsetPair::read_only(step), ..*each });
                let map = IndexMap::new(OffsetPair::read_only(predicate.start), loops, nest.is_partly_static);
                Predicate { limit: predicate.limit, words: map, tiles: None }
            })
        });
        // Padding can give a destination far more items than addresses.
        let is_wide = needs_64_bits(nest.max_offset().max(nest.word_count()));
        Self { items_per_thread, is_wide, map: build_map(nest, 0), epilogue }
    }
}

impl Shifted {
    /// `None` unless the copy has no epilogue, and has runs of words that are narrower than a vector.
    pub fn new(nest: &VectorizedNest) -> Option<Self> {
        if nest.epilogue.is_some() || nest.word == VECTOR || nest.run_bytes() == nest.word {
            return None;
        }
        let bytes = nest.loops[0].extent * literal(nest.word);
        let dst_alignment =
            common_alignment(nest.alignments.dst.into(), nest.loops[1..].iter().map(|each| each.stride.to.value));
        // Long runs are cut from a sector's start, so that no two warps share a sector.
        let unit = if bytes.value >= 1024 { SECTOR } else { VECTOR };
        let is_static = nest.is_static();
        let units = div_ceil(bytes.value + (unit - dst_alignment).max(0), unit);
        let chunks = KernelValue { value: units * (unit / VECTOR), is_static };
        let map = build_map(nest, 1);
        Some(Self {
            is_wide: needs_64_bits(nest.max_offset()),
            src_span: nest.src_span,
            lead_mask: KernelValue { value: if dst_alignment >= unit { 0 } else { unit - 1 }, is_static },
            runs: Runs { count: map.items, bytes, chunks, map },
        })
    }
}

fn build_map(nest: &VectorizedNest, first_loop: usize) -> IndexMap {
    let mut map = IndexMap::new(nest.start, nest.loops[first_loop..].iter().copied(), nest.is_partly_static);
    equalize_depths([&mut map], nest.is_partly_static);
    map
}
