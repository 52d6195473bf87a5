//! The scheduler's output. Each type mirrors the C++ struct of its name, whose comments explain the fields.

use std::fmt;

use super::index_map::{IndexMap, OffsetPair, Runs, equalize_depths};
use super::input::{Epilogue, LoopPredicate};
use super::value::{KernelValue, THREADS, VECTOR, div_ceil};

#[derive(Clone, Debug)]
pub(crate) struct KernelPlan {
    /// The bytes of a word in the destination.
    pub word: i64,
    pub variant: KernelVariant,
}

#[derive(Clone, Debug)]
#[expect(clippy::large_enum_variant, reason = "a plan is lowered to a `KernelSpec` and dropped, never stored")]
pub(crate) enum KernelVariant {
    Direct(Direct),
    Shifted(Shifted),
    Tile(Tile),
}

impl KernelPlan {
    pub fn block_count(&self) -> i64 {
        match &self.variant {
            KernelVariant::Direct(direct) => div_ceil(direct.map.items.value, THREADS * direct.items_per_thread),
            KernelVariant::Shifted(Shifted { runs, .. }) => (runs.chunks * runs.count).div_ceil(THREADS).value,
            KernelVariant::Tile(tile) => tile.tiling.map.items.value,
        }
    }
}

impl fmt::Display for KernelPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let word = self.word;
        match &self.variant {
            KernelVariant::Direct(_) => write!(f, "direct kernel, {word}-byte vectors"),
            KernelVariant::Shifted(_) => write!(f, "direct kernel, {VECTOR}-byte vectors shifted by {word}-byte words"),
            KernelVariant::Tile(Tile { extents, has_chain, stores, .. }) => {
                let chained = if *has_chain { " along chained axes" } else { "" };
                write!(f, "tile kernel, tiles of {extents:?} {word}-byte words{chained}, ")?;
                write!(f, "{VECTOR}-byte vectors in and {}-byte out", stores.chunk_words() * word)
            }
        }?;
        write!(f, ", {} blocks", self.block_count())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Direct {
    pub items_per_thread: i64,
    /// Whether indices and offsets have 64 bits.
    pub is_wide: bool,
    pub map: IndexMap,
    pub epilogue: Option<Epilogue<Predicate>>,
}

#[derive(Clone, Debug)]
pub(crate) struct Shifted {
    pub is_wide: bool,
    pub src_span: KernelValue,
    pub lead_mask: KernelValue,
    pub runs: Runs,
}

#[derive(Clone, Debug)]
pub(crate) struct Tile {
    pub extents: Vec<i32>,
    pub is_src_aligned: bool,
    pub has_chain: bool,
    pub has_15_bit_indices: bool,
    /// Whether offsets within a tile have 64 bits, and whether the offsets of the tiles do.
    pub is_wide: bool,
    pub is_tiling_wide: bool,
    pub src_span: KernelValue,
    pub swizzle: Swizzle,
    pub tiling: Tiling,
    pub prefetch: Prefetch,
    pub slide: KernelValue,
    pub shared_steps: [KernelValue; 2],
    pub loads: Runs,
    pub stores: Stores,
    pub epilogue: Option<Epilogue<Predicate>>,
    /// The shared memory that a block uses, and what it reserves: more, if that lowers the occupancy to the best one.
    pub shared_bytes: i64,
    pub reserved_bytes: i64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Swizzle {
    pub shift: KernelValue,
    pub mask: KernelValue,
}

#[derive(Clone, Debug)]
pub(crate) struct Tiling {
    pub map: IndexMap,
    /// A tile is the union of two boxes, each of which cuts one loop. The first is the destination's, if tiles
    /// overlap or have a chain.
    pub cuts: [Cut; 2],
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Cut {
    pub blocks_per_step: KernelValue,
    pub tiles: KernelValue,
    pub last_tile_shift: OffsetPair,
    /// Along a chain, the steps from one tile to the next, and to the last.
    pub slide: [KernelValue; 2],
}

#[derive(Clone, Debug)]
pub(crate) struct Prefetch {
    pub distance: KernelValue,
    pub blocks: KernelValue,
    pub src_runs: KernelValue,
    pub dst: Option<DstRuns>,
}

#[derive(Clone, Debug)]
pub(crate) struct DstRuns {
    pub count: KernelValue,
    pub bytes: KernelValue,
    pub is_whole: KernelValue,
    pub slide: KernelValue,
    pub map: IndexMap,
}

/// A chunk has `count` words. Each slide is the number of a map's items in one step along its outermost chain.
#[derive(Clone, Debug)]
pub(crate) enum Stores {
    Aligned {
        count: i64,
        items: KernelValue,
        active_threads: KernelValue,
        transpose_step: Option<KernelValue>,
        is_linear: bool,
        slide: KernelValue,
        map: IndexMap,
    },
    Unaligned {
        count: i64,
        segment: i64,
        is_overlapping: KernelValue,
        first_extent: KernelValue,
        slides: [KernelValue; 2],
        along_run: IndexMap,
        runs: Runs,
    },
}

impl Stores {
    pub fn chunk_words(&self) -> i64 {
        let (Self::Aligned { count, .. } | Self::Unaligned { count, .. }) = self;
        *count
    }

    /// The width of one read from shared memory.
    pub fn shared_read_bytes(&self, src_word: i64) -> i64 {
        if matches!(self, Self::Aligned { transpose_step: Some(_), .. }) { 4 } else { src_word }
    }
}

/// A [`LoopPredicate`] as a kernel evaluates it. Only the `from` output of its maps is used.
#[derive(Clone, Debug)]
pub(crate) struct Predicate {
    pub limit: KernelValue,
    pub words: IndexMap,
    /// For a tile kernel: the value at each tile's origin, and the lowest and the highest relative to that.
    pub tiles: Option<(Tiling, [KernelValue; 2])>,
}

impl Epilogue<LoopPredicate> {
    pub fn flatten(&self, is_static: bool, flatten: impl Fn(&LoopPredicate) -> Predicate) -> Epilogue<Predicate> {
        let mut predicates: Vec<_> = self.predicates.iter().map(flatten).collect();
        for step in predicates.iter_mut().map(|predicate| &mut predicate.words.step.from) {
            // With a literal step of zero, the words of a chunk share one test, or one scale and bias.
            step.is_static |= step.value == 0;
        }
        equalize_depths(predicates.iter_mut().map(|predicate| &mut predicate.words), is_static);
        equalize_depths(predicates.iter_mut().filter_map(|each| Some(&mut each.tiles.as_mut()?.0.map)), is_static);
        Epilogue { op: self.op, src_count: self.src_count, dst_count: self.dst_count, predicates, table: self.table }
    }
}
