//! The ways to store a tile from shared memory to the destination.

use super::builder::TileBuilder;
use super::geometry::Geometry;
use super::space::Side;
use crate::cuda::schedule::index_map::{IndexMap, Loop, OffsetPair, Runs, round_depth};
use crate::cuda::schedule::output::Stores;
use crate::cuda::schedule::value::{SECTOR, THREADS, VECTOR, literal};

/// A way to store a tile in chunks of `count` words.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Chunking {
    pub count: i64,
    pub kind: StoreKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StoreKind {
    /// The runs are whole chunks, which cross the ends of the first `crossed` loops. If there is a `transposed` loop,
    /// each shared read takes four bytes along it and serves several chunks.
    Aligned { crossed: usize, active_threads: i64, transposed: Option<usize> },
    /// The runs start and end anywhere.
    Unaligned,
}

impl Chunking {
    /// How many words one shared read serves.
    pub fn words_per_read(self, geometry: &Geometry) -> i64 {
        let is_transposed = matches!(self.kind, StoreKind::Aligned { transposed: Some(_), .. });
        if is_transposed { 4 / geometry.space.nest.word } else { 1 }
    }

    /// Every way that suits the tile.
    pub fn all(geometry: &Geometry) -> Vec<Self> {
        let (word, run) = (geometry.space.nest.word, geometry.contiguous);
        let is_even = geometry.overlap.is_none() && !geometry.has_uneven_rows();
        let may_be_unaligned =
            !geometry.has_uneven_rows() || geometry.space.chain_head(Side::Dst).is_some_and(|i| run.contains(i));
        // A short run is best written whole, in as few pieces as its length has bits.
        let whole = Some(run.words).filter(|&words| run.bytes < VECTOR && words.count_ones() > 1);
        let mut all = Vec::new();
        for count in whole.into_iter().chain((0..=(VECTOR / word).ilog2()).rev().map(|power| 1 << power)) {
            let fits = run.alignment >= 1 << (count * word).ilog2() && run.bytes % (count * word) == 0;
            if fits && is_even {
                let Some((crossed, active_threads)) = count_crossings(geometry, count) else { continue };
                let options = find_transposed_loop(geometry, count, crossed).map(Some).into_iter().chain([None]);
                let kinds = options.map(|transposed| StoreKind::Aligned { crossed, active_threads, transposed });
                all.extend(kinds.map(|kind| Self { count, kind }));
            } else if may_be_unaligned && run.bytes >= 2 * SECTOR && count * word >= 4 {
                all.push(Self { count, kind: StoreKind::Unaligned });
            }
        }
        all
    }
}

/// How many loops' ends the chunks cross, and how many threads can each keep to one pattern of crossings.
fn count_crossings(geometry: &Geometry, count: i64) -> Option<(usize, i64)> {
    let (mut crossed, mut inner_words) = (0, 1i64);
    for extent in geometry.mapped_loops(Side::Dst).map(|index| geometry.extent(index)) {
        if inner_words * extent % count == 0 {
            break;
        }
        (crossed, inner_words) = (crossed + 1, inner_words * extent);
    }
    let period = if count % inner_words == 0 { 1 } else { inner_words >> inner_words.trailing_zeros() };
    (period <= THREADS).then_some((crossed, THREADS / period * period))
}

/// The loop along which four aligned bytes of the source hold words of different chunks.
fn find_transposed_loop(geometry: &Geometry, count: i64, crossed: usize) -> Option<usize> {
    let nest = geometry.space.nest;
    let per_read = 4 / nest.word;
    let stride = |index: usize| nest.loops[index].stride.from.value;
    let along = geometry.mapped_loops(Side::Dst).skip(crossed + 1).find(|&index| stride(index) == nest.word)?;
    let mut others = geometry.inner_loops(Side::Dst).filter(|&index| index != along);
    let is_aligned = others.all(|index| stride(index) % 4 == 0) && geometry.src.alignment >= 4;
    // Along a chain, no read may cross the end of the first loop.
    let first_extent = if geometry.space.is_in_chain(Side::Src, along) { nest.loops[along].extent.value } else { 0 };
    let divides = per_read >= 2 && (count | geometry.extent(along) | first_extent) % per_read == 0;
    let is_row = geometry.space.is_in_chain(Side::Dst, along);
    // Transposing narrower chunks would add a kernel to compile for each width.
    let is_common = count * nest.word == VECTOR || nest.is_static();
    (nest.epilogue.is_none() && is_common && is_aligned && divides && !is_row).then_some(along)
}

impl Stores {
    pub fn new(builder: &TileBuilder, chunking: Chunking) -> Self {
        let (geometry, is_static, count) = (builder.geometry, builder.is_static, chunking.count);
        let nest = geometry.space.nest;
        let stride = |index: usize| builder.offsets(builder.staging.strides[index], nest.loops[index].stride.to.value);
        let indices = || geometry.mapped_loops(Side::Dst);
        let start = OffsetPair::read_only(builder.run_lead());

        if let StoreKind::Aligned { crossed, active_threads, transposed } = chunking.kind {
            let per_read = chunking.words_per_read(geometry);
            let loops = indices().flat_map(|index| {
                let mut loops = builder.expand_loop(Side::Src, index, stride);
                if transposed == Some(index) {
                    let stride = stride(index).scale(literal(per_read));
                    loops[0] = Loop { extent: loops[0].extent.div_ceil(per_read), stride };
                }
                loops
            });
            return Self::Aligned {
                count,
                items: builder.value(geometry.count / per_read / count),
                active_threads: builder.value(active_threads),
                transpose_step: transposed.map(|index| stride(index).to),
                is_linear: crossed == 0 && (count == 1 || !builder.is_general()),
                slide: builder.slide(Side::Src, geometry.count / per_read),
                map: IndexMap::new(start, loops, is_static),
            };
        }

        let run = geometry.contiguous;
        let within = |is_in_run, side| {
            let indices = indices().filter(move |&index| run.contains(index) == is_in_run);
            indices.flat_map(move |index| builder.expand_loop(side, index, stride))
        };
        let mut along_run = IndexMap::new(OffsetPair::ZERO, within(true, Side::Dst), is_static);
        let first_extent = along_run.carries.first().map_or(builder.value(run.bytes), |carry| carry.period);
        if builder.is_general() || (!is_static && !along_run.carries.is_empty()) {
            along_run.pad(round_depth(along_run.carries.len()), false);
        }
        let run_count = geometry.run_count(run);
        let is_sliding = geometry.has_uneven_rows();
        let along_slide = if is_sliding { builder.slide(Side::Dst, run.words) } else { builder.chain_value(None) };
        Self::Unaligned {
            count,
            segment: segment_words(first_extent.value).min(count),
            is_overlapping: builder.value(geometry.overlap.is_some().into()),
            first_extent,
            slides: [along_slide, builder.slide(Side::Src, run_count)],
            along_run,
            runs: Runs {
                count: builder.value(run_count),
                bytes: builder.value(run.bytes),
                chunks: builder.value(run.bytes / (count * nest.word)),
                map: IndexMap::new(start, within(false, Side::Src), is_static),
            },
        }
    }
}

/// How many words of an unaligned run share one decoding, given the extent of its innermost loop.
pub(super) fn segment_words(first_extent: i64) -> i64 {
    if first_extent >= 4 { 4 } else { 2 }
}
