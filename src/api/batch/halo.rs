//! The regions that a grid with ghost cells exchanges with its neighbours.

use crate::error::{CopyError, Error};
use crate::layout::{Descriptor, Layout};

/// 3¹⁰ − 1 regions take 70 MB.
const MAX_AXES_WITH_CORNERS: usize = 10;

/// Which neighbours a grid exchanges cells with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Neighbors {
    /// Those across a face: 6 in three dimensions.
    Faces,
    /// Those across edges and corners too: 26 in three dimensions.
    All,
}

/// What a grid exchanges with one neighbour.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct HaloRegion {
    /// Where the neighbour lies: −1, 0 or 1 along each of the grid's axes.
    pub direction: Vec<i8>,
    /// The interior cells next to that neighbour.
    pub send: Descriptor,
    /// The ghost cells next to that neighbour.
    pub receive: Descriptor,
}

/// The halo of `grid`, whose extents include `ghost_widths[axis]` ghost cells at each end of each axis. An axis of
/// width 0, such as one that numbers several fields, has no neighbours.
///
/// The regions are sorted by direction, so the `i`th from the start is opposite the `i`th from the end.
///
/// # Errors
/// If there is not one width for each axis, an axis has fewer interior cells than its ghost width, or
/// [`Neighbors::All`] is asked of more than 10 axes with ghosts.
pub fn halo_regions(
    grid: &(impl Layout<Descriptor = Descriptor> + ?Sized),
    ghost_widths: &[usize],
    neighbors: Neighbors,
) -> Result<Vec<HaloRegion>, Error> {
    let grid = grid.descriptor()?;
    if ghost_widths.len() != grid.rank() {
        return Err(CopyError::GhostWidthCount { rank: grid.rank(), given: ghost_widths.len() }.into());
    }
    for (axis, (&extent, &width)) in grid.extents().iter().zip(ghost_widths).enumerate() {
        if extent / 3 < width {
            return Err(CopyError::GhostsTooWide { axis, extent, width }.into());
        }
    }
    let axes = ghost_widths.iter().filter(|&&width| width > 0).count();
    if neighbors == Neighbors::All && axes > MAX_AXES_WITH_CORNERS {
        return Err(CopyError::TooManyNeighbors { axes, limit: MAX_AXES_WITH_CORNERS }.into());
    }

    let is_off_center = |direction: &[i8]| direction.iter().any(|&step| step != 0);
    let mut directions = vec![Vec::new()];
    for &width in ghost_widths {
        let extended = directions.iter().flat_map(|direction: &Vec<i8>| {
            let may_step = width > 0 && (neighbors == Neighbors::All || !is_off_center(direction));
            (-1..=1).filter(move |&step| step == 0 || may_step).map(|step| [direction, &[step][..]].concat())
        });
        directions = extended.collect();
    }
    let region = |direction: Vec<i8>| {
        let send = slab(&grid, ghost_widths, &direction, 1)?;
        Ok(HaloRegion { receive: slab(&grid, ghost_widths, &direction, 0)?, send, direction })
    };
    directions.into_iter().filter(|direction| is_off_center(direction)).map(region).collect()
}

/// The cells that lie `depth` ghost widths in from the boundary in `direction`, and in the interior along other axes.
fn slab(grid: &Descriptor, widths: &[usize], direction: &[i8], depth: usize) -> Result<Descriptor, Error> {
    let (mut extents, mut offset) = (Vec::new(), grid.offset());
    for (axis, (&width, step)) in widths.iter().zip(direction).enumerate() {
        let (start, extent) = match step {
            -1 => (depth * width, width),
            0 => (width, grid.extent(axis) - 2 * width),
            _ => (grid.extent(axis) - (depth + 1) * width, width),
        };
        extents.push(extent);
        // An empty grid's strides need not address anything.
        if grid.size() > 0 {
            offset = offset.wrapping_add_signed(start as isize * grid.stride(axis));
        }
    }
    Ok(Descriptor::new(&extents, grid.strides(), offset)?)
}
