//! `halo_regions`, against a naive periodic fill.

use seqpack::{Batch, CopyBatch, Descriptor, Neighbors, halo_regions};
use seqpack_testkit::View;

use crate::{counting, layout};

/// A [`counting`] buffer after each ghost cell has taken the interior cell one period away.
fn naive_fill(grid: &View, widths: &[usize], neighbors: Neighbors) -> Vec<i32> {
    let mut filled = counting(grid.bounds().unwrap().end);
    for (mut rest, address) in grid.offsets().enumerate() {
        let (mut source, mut ghost_axes) = (grid.offset as isize, 0);
        for axis in (0..widths.len()).rev() {
            let (extent, width) = (grid.extents[axis], widths[axis] as isize);
            let index = (rest % extent) as isize;
            let wrapped = width + (index - width).rem_euclid(extent as isize - 2 * width);
            ghost_axes += usize::from(wrapped != index);
            source += wrapped * grid.strides[axis];
            rest /= extent;
        }
        if neighbors == Neighbors::All || ghost_axes == 1 {
            filled[address] = source as i32;
        }
    }
    filled
}

fn check(grid: &Descriptor, widths: &[usize], neighbors: Neighbors) {
    let regions = halo_regions(grid, widths, neighbors).unwrap();
    let axes = widths.iter().filter(|&&width| width > 0).count();
    assert_eq!(regions.len(), if neighbors == Neighbors::All { 3usize.pow(axes as u32) - 1 } else { 2 * axes });
    assert!(regions.is_sorted_by(|a, b| a.direction < b.direction));

    let (mut wrap, mut sends, mut receives) = (CopyBatch::new(), Batch::new(), Batch::new());
    for (region, opposite) in regions.iter().zip(regions.iter().rev()) {
        assert!(region.direction.iter().zip(&opposite.direction).all(|(a, b)| a + b == 0));
        wrap.push::<i32>(0, &region.send, 0, &opposite.receive).unwrap();
        sends.push::<i32>(0, &region.send).unwrap();
        receives.push::<i32>(0, &opposite.receive).unwrap();
    }
    let (mut wrapped, mut exchanged) = ([counting(grid.required_len())], [counting(grid.required_len())]);
    wrap.run_within(&mut wrapped).unwrap();
    let mut message = vec![0u8; sends.message_bytes()];
    sends.pack(&exchanged, &mut message).unwrap();
    receives.unpack(&message, &mut exchanged).unwrap();

    let view = View { extents: grid.extents().into(), strides: grid.strides().into(), offset: grid.offset() };
    let expected = [naive_fill(&view, widths, neighbors)];
    assert!(wrapped == expected && exchanged == expected, "{view:?} with {widths:?} and {neighbors:?}");
}

#[test]
fn regions_fill_a_periodic_grid_at_ranks_1_to_4() {
    let rng = &mut fastrand::Rng::with_seed(6);
    for rank in (1..=4).cycle().take(80) {
        let widths: Vec<_> = (0..rank).map(|_| [0, 1, 1, 2, 2][rng.usize(..5)]).collect();
        let extents: Vec<_> = widths.iter().map(|width| (3 * width + rng.usize(..4)).max(1)).collect();
        let grid = match rng.u8(..4) {
            0 => Descriptor::row_major(&extents),
            1 => Descriptor::column_major(&extents),
            2 => Descriptor::pitched(&extents, 0, 16),
            _ => Descriptor::row_major(&extents).unwrap().flip(rng.usize(..rank)),
        };
        check(&grid.unwrap(), &widths, Neighbors::All);
        check(&grid.unwrap(), &widths, Neighbors::Faces);
    }
}

#[test]
fn a_direction_points_at_its_ghost_cells() {
    let regions = halo_regions(&layout(&[4, 8], &[8, 1], 0), &[1, 2], Neighbors::Faces).unwrap();
    let east = regions.iter().find(|region| region.direction == [0, 1]).unwrap();
    assert_eq!((east.send, east.receive), (layout(&[2, 2], &[8, 1], 12), layout(&[2, 2], &[8, 1], 14)));
}

#[test]
fn grids_without_cells_or_axes() {
    let regions = halo_regions(&layout(&[0, 3], &[1, isize::MIN], 0), &[0, 1], Neighbors::All).unwrap();
    assert!(regions.len() == 2 && regions.iter().all(|region| region.send.size() + region.receive.size() == 0));
    assert_eq!(halo_regions(&layout(&[], &[], 0), &[], Neighbors::All).unwrap(), []);
}

#[test]
fn impossible_halos_are_refused() {
    let halo = |extents: &[usize], widths: &[usize], neighbors| {
        let regions = halo_regions(&Descriptor::row_major(extents).unwrap(), widths, neighbors);
        regions.map(|regions| regions.len()).map_err(|error| error.to_string())
    };
    let refused = |extents: &[usize], widths: &[usize]| halo(extents, widths, Neighbors::All).unwrap_err();
    assert_eq!(refused(&[6, 6], &[1]), "a grid of rank 2 needs as many ghost widths, but got 1");
    assert_eq!(refused(&[6, 5], &[2, 2]), "axis 1 has 5 cells, but a ghost width of 2 needs at least three times that");
    assert!(refused(&[6], &[usize::MAX]).starts_with("axis 0 has 6 cells"));
    assert_eq!(
        refused(&[3; 11], &[1; 11]),
        "edges and corners are limited to 10 axes with ghosts, but this grid has 11"
    );
    assert_eq!(halo(&[3; 32], &[1; 32], Neighbors::Faces), Ok(64));
}
