//! Uniqueness and disjointness: exact on small views, and bounded on hard ones.

use std::collections::HashSet;

use fastrand::Rng;
use seqpack::{Descriptor, LayoutError};

use crate::{addresses, are_distinct};

/// The view whose lowest address is `lowest`.
fn view(extents: &[usize], strides: &[isize], lowest: usize) -> Descriptor {
    let below = extents.iter().zip(strides).map(|(extent, stride)| extent.saturating_sub(1) * -stride.min(&0) as usize);
    Descriptor::new(extents, strides, lowest + below.sum::<usize>()).unwrap()
}

fn random_view(rng: &mut Rng, scale: isize) -> Descriptor {
    let (rank, reach) = (rng.usize(0..5), rng.isize(1..60));
    let extents: Vec<usize> = (0..rank).map(|_| if rng.u8(..40) == 0 { 0 } else { rng.usize(1..5) }).collect();
    let strides: Vec<isize> = (0..rank).map(|_| rng.isize(-reach..=reach) * scale + rng.isize(-1..=1)).collect();
    view(&extents, &strides, rng.usize(..30))
}

#[test]
fn answers_match_brute_force() {
    let mut rng = Rng::with_seed(1);
    for round in 0..10_000 {
        let scale = [1, 6, 1 << 53][round % 3];
        let (a, b) = (random_view(&mut rng, scale), random_view(&mut rng, scale));
        let all = addresses(&a);
        let unique = if are_distinct(all.iter().copied()) { Ok(()) } else { Err(LayoutError::NotUnique) };
        assert_eq!(a.check_unique(), unique, "{a}");
        assert_eq!(a.is_packed(), all.windows(2).all(|pair| pair[1] == pair[0] + 1), "{a}");
        assert_eq!(a.required_len(), all.iter().max().map_or(0, |highest| highest + 1), "{a}");
        assert_eq!(a.lowest_address(), all.iter().min().copied().unwrap_or(0), "{a}");

        let all: HashSet<usize> = all.into_iter().collect();
        let is_shared = addresses(&b).iter().any(|address| all.contains(address));
        assert_eq!(a.check_disjoint(&b), if is_shared { Err(LayoutError::NotDisjoint) } else { Ok(()) }, "{a} {b}");
    }
}

#[test]
fn boxes_of_a_huge_grid_are_always_decided() {
    let mut rng = Rng::with_seed(2);
    let grid = Descriptor::row_major(&[5, 100_003, 100_004, 100_005]).unwrap();
    for _ in 0..2000 {
        let [(a, a_ranges), (b, b_ranges)] = [(); 2].map(|()| {
            let ranges = [0, 1, 2, 3].map(|axis| {
                let start = rng.usize(..grid.extent(axis));
                start..rng.usize(start + 1..=grid.extent(axis))
            });
            ((0..4).fold(grid, |view, axis| view.slice(axis, ranges[axis].clone(), 1).unwrap()), ranges)
        });
        let meet = a_ranges.iter().zip(&b_ranges).all(|(a, b)| a.start < b.end && b.start < a.end);
        assert_eq!(a.check_disjoint(&b), if meet { Err(LayoutError::NotDisjoint) } else { Ok(()) }, "{a} {b}");
    }
}

#[test]
fn large_interleaved_views_are_decided() {
    assert!(view(&[1_000_003, 999_983], &[999_983, 1_000_003], 0).is_unique());
    assert_eq!(view(&[1_000_004, 999_984], &[999_983, 1_000_003], 0).check_unique(), Err(LayoutError::NotUnique));
    let (even, odd) = (view(&[1 << 20, 1 << 20], &[1 << 21, 2], 0), view(&[1 << 20, 1 << 19], &[1 << 21, 4], 1));
    assert_eq!(even.check_disjoint(&odd), Ok(()));
}

/// These are subset-sum problems, which no search finishes: the test ends only because the search is bounded.
#[test]
fn hard_strides_at_rank_32_are_rejected_as_unproven() {
    let mut rng = Rng::with_seed(3);
    let [a, b] = [(); 2].map(|()| view(&[2; 32], &[(); 32].map(|()| rng.isize(1 << 56..1 << 57)), 0));
    assert_eq!((a.is_unique(), a.check_unique()), (false, Err(LayoutError::UniquenessUnproven)));
    assert_eq!(a.check_disjoint(&b), Err(LayoutError::DisjointnessUnproven));
    let message = "cannot verify that the layout has no overlapping addresses: the search exceeded 65536 iterations";
    assert_eq!(a.check_unique().unwrap_err().to_string(), message);

    let mut powers: Vec<isize> = (0..32).map(|bit| 1 << bit).collect();
    rng.shuffle(&mut powers);
    assert!(view(&[2; 32], &powers, 0).is_contiguous());
}

/// The compiler gives up on a constant that takes too long, so the whole budget must fit its patience.
const HARD: Result<Descriptor, LayoutError> = {
    let (mut strides, mut axis, mut noise) = ([0; 32], 0, 1u64);
    while axis < 32 {
        noise = (noise ^ noise >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        strides[axis] = (noise >> 8 | 1 << 56) as isize;
        axis += 1;
    }
    Descriptor::new(&[2; 32], &strides, 0)
};

#[test]
fn the_compiler_reaches_the_same_verdict() {
    assert_eq!(HARD.unwrap().check_unique(), Err(LayoutError::UniquenessUnproven));
}
