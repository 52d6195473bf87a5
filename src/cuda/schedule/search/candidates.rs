//! Enumerates the candidate tiles and block orders.

use super::geometry::{Extents, Geometry};
use super::space::{IterationSpace, Side};
use crate::cuda::schedule::value::{MAX_LOOPS, SECTOR, common_alignment, div_ceil};

const MAX_TILE_BYTES: i64 = 64 << 10;

/// Smaller tiles would leave most of a block idle.
const MIN_TILE_BYTES: i64 = 1 << 10;

/// Each union of a box in the source's order with a box in the destination's, if it is of a useful size.
pub(crate) fn list_tiles<'a>(space: &'a IterationSpace<'a>) -> Vec<Geometry<'a>> {
    let (rank, word) = (space.nest.loops.len(), space.nest.word.max(space.nest.src_word));
    let counts = (MIN_TILE_BYTES / word).min(space.count)..=MAX_TILE_BYTES / word;
    let [src_boxes, dst_boxes] = [Side::Src, Side::Dst].map(|side| list_boxes(space, side, *counts.end()));
    let heads = [Side::Src, Side::Dst].map(|side| space.chain_head(side));
    let mut unions = Vec::new();
    for src in &src_boxes {
        for dst in &dst_boxes {
            let count = (0..rank).map(|index| i64::from(src[index].max(dst[index]))).product();
            // An index map counts words from the start of its chain, in 31 bits.
            let can_count = |head: usize| count / i64::from(src[head].max(dst[head])) * space.extent(head) < 1 << 30;
            if counts.contains(&count) && heads.iter().flatten().copied().all(can_count) {
                unions.push(std::array::from_fn(|index| src[index].max(dst[index])));
            }
        }
    }
    unions.sort_unstable_by(|a: &Extents, b| a[..rank].cmp(&b[..rank]));
    unions.dedup();

    let mut tiles = Vec::with_capacity(2 * unions.len());
    for extents in unions {
        let geometry = Geometry::new(space, extents, None);
        let run = geometry.contiguous;
        tiles.push(geometry);
        if common_alignment(run.alignment, [run.bytes]) < SECTOR && run.bytes >= 2 * SECTOR {
            tiles.extend(geometry.with_overlap());
        }
    }
    tiles
}

/// Boxes that take whole loops in `side`'s order, then a part of the next, up to `max_words` words. If the side has a
/// chain, that is the loop that they cut.
fn list_boxes(space: &IterationSpace, side: Side, mut max_words: i64) -> Vec<Extents> {
    let mut boxes = Vec::new();
    let mut extents = [1; MAX_LOOPS];
    let head = space.chain_head(side);
    for index in space.order(side).take_while(|&index| !space.is_in_chain(side.other(), index)) {
        let extent = space.extent(index);
        let granule = SECTOR / common_alignment(SECTOR, [space.stride(side, index)]);
        let round = (1..=15).flat_map(|power| [1 << power, 3 << (power - 1)]).take_while(|&part| part < extent);
        // An even split wastes less on the last tile, which overlaps the one before.
        let even = round.clone().filter(|part| part * 12 > extent).map(|part| div_ceil(extent, div_ceil(extent, part)));
        let even = even.flat_map(|part| [part, div_ceil(part, granule) * granule]);
        let mut parts: Vec<_> =
            round.chain(even).chain([extent]).filter(|&part| part <= max_words.min(extent)).collect();
        parts.sort_unstable();
        parts.dedup();
        for part in parts {
            extents[index] = part as i32;
            if head.is_none_or(|head| head == index && part < extent) {
                boxes.push(extents);
            }
        }
        if extent > max_words || head == Some(index) {
            break;
        }
        max_words /= extent;
    }
    boxes
}

/// Orders for the blocks: each side's own, and the two interleavings of them. On an H100, a side is about 2% faster if
/// concurrent blocks cover one contiguous range of it. Grouping blocks in two dimensions was no faster.
pub(crate) fn list_block_orders(geometry: &Geometry) -> Vec<Vec<usize>> {
    let cut = |side| geometry.space.order(side).filter(|&index| geometry.is_cut(index)).collect::<Vec<_>>();
    let (src, dst) = (cut(Side::Src), cut(Side::Dst));
    let interleave =
        |one: &[usize], other: &[usize]| deduplicate(one.iter().zip(other).flat_map(|(&one, &other)| [one, other]));
    deduplicate([dst.clone(), interleave(&dst, &src), interleave(&src, &dst), src])
}

fn deduplicate<T: PartialEq>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut unique = Vec::new();
    items.into_iter().for_each(|item| unique.extend((!unique.contains(&item)).then_some(item)));
    unique
}
