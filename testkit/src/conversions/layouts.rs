//! Seeded random layouts with padding.

use fastrand::Rng;
use seqpack::{Descriptor, LayoutError, PaddedDescriptor};

use crate::random::{Pair, awkward_view, from_zero};

/// Two layouts of the same extents, with at most a few times `max_elements` elements. The second is unique.
pub fn padded_pair(rng: &mut Rng, max_elements: usize) -> [PaddedDescriptor; 2] {
    loop {
        let Pair { src, dst } = Pair::new(rng, max_elements);
        let mut stepped = PaddedDescriptor::from(if rng.bool() { src } else { dst }.descriptor());
        for _ in 0..rng.usize(..7) {
            stepped = step(rng, &stepped).ok().filter(|next| next.size() <= 4 * max_elements).unwrap_or(stepped);
        }
        // Large cases are there to reach the kernels for large copies.
        if max_elements > 100_000 && stepped.size() < max_elements / 4 {
            continue;
        }
        let other = of_shape(rng, stepped.extents()).expect("the shape is small");
        return if stepped.is_unique() && rng.bool() { [other, stepped] } else { [stepped, other] };
    }
}

/// One step, which may not apply.
fn step(rng: &mut Rng, view: &PaddedDescriptor) -> Result<PaddedDescriptor, LayoutError> {
    let Some(axis) = rng.choice(0..view.rank()) else { return view.insert(0) };
    let extent = view.extent(axis);
    match rng.u8(..16) {
        0..3 => view.pad(axis, rng.usize(..4), rng.usize(..4)),
        3 => view.pad(axis, rng.usize(..=extent), rng.usize(..=extent)),
        4..7 => {
            let multiple = [2, 3, 4, 8, 16, 32][rng.usize(..6)];
            view.pad_to(axis, multiple)?.split(axis, multiple)
        }
        7..9 => {
            let margin = rng.usize(..3);
            view.pad(axis, margin, margin)?.window(axis, rng.usize(1..=3), rng.usize(1..=2), rng.usize(1..=2))
        }
        9..12 => {
            let mut order: Vec<_> = (0..view.rank()).collect();
            rng.shuffle(&mut order);
            view.permute(&order)
        }
        12 => view.flip(axis),
        13 => view.slice(axis, rng.usize(..=extent / 3)..extent - rng.usize(..=extent / 3), rng.isize(-2..=2)),
        14 => view.select(axis, rng.usize(..extent.max(1))),
        _ => view.diagonal(axis, rng.usize(..view.rank())),
    }
}

/// A unique layout with these extents, of which some may be partly padding.
fn of_shape(rng: &mut Rng, shape: &[usize]) -> Result<PaddedDescriptor, LayoutError> {
    if shape.contains(&0) {
        return Ok(Descriptor::row_major(shape)?.into());
    }
    let (mut real, mut pads) = (shape.to_vec(), Vec::new());
    let padded_axes = rng.usize(..5).saturating_sub(2);
    for axis in rng.choose_multiple(0..shape.len(), padded_axes) {
        let before = rng.usize(..=(shape[axis] - 1).min(3));
        let after = rng.usize(..=(shape[axis] - before - 1).min(shape[axis] / 3));
        real[axis] -= before + after;
        pads.push((axis, before, after));
    }
    let view = PaddedDescriptor::from(from_zero(awkward_view(rng, &real)).descriptor());
    pads.into_iter().try_fold(view, |view, (axis, before, after)| view.pad(axis, before, after))
}
