//! Seeded random layouts: large ones to time, and awkward ones to check.

use fastrand::Rng;

use crate::{Case, View};

/// Large views of rank 2 to 12, with elements of 1 to 16 bytes: permuted, and some sliced, stepped or flipped.
pub fn benchmark_cases(seed: u64, count: usize) -> Vec<Case> {
    let rng = &mut Rng::with_seed(seed);
    (0..count).map(|index| benchmark_case(rng, format!("random_{seed}_{index:02}"))).collect()
}

fn benchmark_case(rng: &mut Rng, name: String) -> Case {
    let element_bytes = pick(rng, &[1, 1, 1, 2, 2, 2, 4, 4, 4, 8, 8, 16, 16, 3, 6, 12]);
    let rank = rng.usize(2..=12);
    loop {
        let elements = rng.usize(48_000_000..160_000_000) / element_bytes;
        let extents = extents_near(rng, rank, elements);
        // About one axis of each view is sliced, and half of the views have a flip.
        let (view, allocation) = scatter(rng, &extents, rank);
        let (name, family) = (name.clone(), "random".into());
        let case = Case { name, family, element_bytes, allocation, view, crc32: None };
        if case.is_large() && allocation * element_bytes < 500_000_000 {
            return case;
        }
    }
}

/// Extents of very different sizes, whose product is roughly `elements`.
fn extents_near(rng: &mut Rng, rank: usize, elements: usize) -> Vec<usize> {
    let weights: Vec<_> = (0..rank).map(|_| 0.15 + rng.f64()).collect();
    let mut left = elements as f64;
    let extents = (0..rank).map(|axis| {
        let extent = left.powf(weights[axis] / weights[axis..].iter().sum::<f64>()).round().max(2.0);
        left /= extent;
        extent as usize
    });
    extents.collect()
}

/// A view with these extents of a row-major allocation in another axis order, and that allocation's length.
/// The larger `rarity` is, the fewer axes are sliced, stepped or flipped.
fn scatter(rng: &mut Rng, extents: &[usize], rarity: usize) -> (View, usize) {
    let mut order: Vec<_> = (0..extents.len()).rev().collect();
    if rng.u8(..6) > 0 {
        rng.shuffle(&mut order);
    }
    let mut view = View::packed(extents);
    let mut pitch = 1;
    for axis in order {
        let (before, after) = if rng.usize(..rarity) == 0 { (rng.usize(..3), rng.usize(..4)) } else { (0, 0) };
        let step = if rng.usize(..4 * rarity) == 0 { rng.usize(2..=3) } else { 1 };
        view.offset += before * pitch;
        view.strides[axis] = (step * pitch) as isize;
        if rng.usize(..2 * rarity) == 0 {
            view.offset += extents[axis].saturating_sub(1) * step * pitch;
            view.strides[axis] *= -1;
        }
        pitch *= (before + extents[axis] * step + after).max(1);
    }
    (view, pitch)
}

/// Two non-empty views of the same extents, for checking a copy. Each one's lowest element is at offset 0, so a
/// buffer of `bounds().end` elements fits it exactly.
#[derive(Clone, Debug)]
pub struct Pair {
    /// May broadcast or overlap itself.
    pub src: View,
    /// Always unique.
    pub dst: View,
}

impl Pair {
    /// An awkward pair of rank 0 to 12 and at most `max_elements` elements. Either side may be packed.
    pub fn new(rng: &mut Rng, max_elements: usize) -> Self {
        let rank = pick(rng, &[0, 1, 1, 2, 2, 2, 2, 2, 3, 3, 3, 3, 3, 4, 4, 4, 5, 5, 6, 7, 9, 12]);
        let mut room = max_elements;
        let mut extents = Vec::new();
        for _ in 0..rank {
            // Short axes, the neighbours of vector and tile widths, and anything else.
            let extent = match rng.u8(..if rank > 4 { 5 } else { 10 }) {
                0..4 => rng.usize(1..=5),
                4..6 => rng.usize(2..=17),
                6..8 => (8 << rng.u8(..6)) + rng.usize(..3) - 1,
                _ => rng.usize(1..=room),
            };
            extents.push(extent.min(room));
            room /= extent.min(room);
        }
        rng.shuffle(&mut extents);
        let [mut src, dst] = [(); 2].map(|()| awkward_view(rng, &extents));
        if rank > 0 && rng.u8(..6) == 0 {
            src.strides[rng.usize(..rank)] = pick(rng, &[0, 0, 1, -1, 2, 3, -5]);
        }
        Self { src: from_zero(src), dst: from_zero(dst) }
    }
}

pub(crate) fn awkward_view(rng: &mut Rng, extents: &[usize]) -> View {
    let rarity = pick(rng, &[2, 2, 4, 1000]).max(extents.len() / 2);
    match (rng.u8(..12), extents) {
        (0..4, _) => View::packed(extents),
        // Coprime strides interleave the two axes, and yet no two indices meet.
        (4, &[rows, columns]) if rows.max(columns) < 200 => {
            View { strides: vec![columns as isize, columns as isize + 1], ..View::packed(extents) }
        }
        _ => scatter(rng, extents, rarity).0,
    }
}

/// The same view, with its lowest element at address 0.
pub fn from_zero(view: View) -> View {
    let offset = view.axes().map(|(extent, stride)| (extent - 1) * stride.min(0).unsigned_abs()).sum();
    View { offset, ..view }
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}
