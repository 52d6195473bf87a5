//! Works out which cells a rank exchanges with each neighbour, and where they lie in its staging buffer.
//!
//! That buffer is `[to other ranks][to this rank][from other ranks]`. One batch packs the first two parts and another
//! unpacks the last two, so cells that wrap round to the same rank never pass through MPI.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use ::mpi::Rank;
use ::mpi::topology::{CartesianCommunicator, CartesianLayout, Communicator};
use bytemuck::Pod;

use crate::error::{CopyError, MpiError};
use crate::{Batch, Descriptor, Error, Layout, LayoutError, Neighbors, halo_regions};

/// One of the fields of a [`HaloExchange`](super::HaloExchange): its element type, layout and ghost widths.
#[derive(Clone, Debug)]
pub struct HaloField {
    grid: Result<Descriptor, LayoutError>,
    ghost_widths: Vec<usize>,
    split_axes: Option<Vec<Option<usize>>>,
    element: std::alloc::Layout,
    push: fn(&mut Batch, usize, &Descriptor) -> Result<Range<usize>, Error>,
}

impl HaloField {
    /// A field of `T` whose extents include `ghost_widths[axis]` ghost cells at each end of each axis.
    ///
    /// A field with as many axes as the communicator pairs them in order. Otherwise its axes with ghost cells are
    /// paired, and the rest, such as one that numbers components, are not split. Where that is impossible or ambiguous,
    /// [`HaloField::with_split_axes`] is required.
    ///
    /// Mistakes are reported by [`HaloExchange::new`](super::HaloExchange::new), on every rank.
    pub fn new<T: Pod>(grid: &(impl Layout<Descriptor = Descriptor> + ?Sized), ghost_widths: &[usize]) -> Self {
        let push = |batch: &mut Batch, buffer, region: &Descriptor| batch.push::<T>(buffer, region);
        let element = std::alloc::Layout::new::<T>();
        Self { grid: grid.descriptor(), ghost_widths: ghost_widths.into(), split_axes: None, element, push }
    }

    /// Specifies the axis that each dimension of the communicator splits, in the order of the dimensions.
    ///
    /// A dimension with `None`, or past the end of the list, splits no axis: its ranks exchange nothing of this field.
    /// An axis that is not listed has no neighbours, so its ghost cells are never written.
    ///
    /// ```
    /// # use seqpack::{Descriptor, mpi::HaloField};
    /// let grid = Descriptor::row_major(&[3, 66, 66])?; // [component, x, y]
    /// let on_xy_ranks = HaloField::new::<f32>(&grid, &[0, 1, 1]).with_split_axes([1, 2]);
    /// let on_zyx_ranks = HaloField::new::<f32>(&grid, &[0, 1, 1]).with_split_axes([None, Some(2), Some(1)]);
    /// # Ok::<(), seqpack::Error>(())
    /// ```
    #[must_use]
    pub fn with_split_axes(self, axes: impl IntoIterator<Item: Into<Option<usize>>>) -> Self {
        Self { split_axes: Some(axes.into_iter().map(Into::into).collect()), ..self }
    }

    /// For each dimension of `ranks`, the axis that it splits.
    fn resolve_split_axes(&self, field: usize, ranks: &CartesianLayout) -> Result<Vec<Option<usize>>, MpiError> {
        let (axis_count, dimensions) = (self.ghost_widths.len(), ranks.dims.len());
        let Some(axes) = &self.split_axes else { return self.infer_split_axes(field, ranks) };
        if axes.len() > dimensions {
            return Err(MpiError::TooManySplitAxes { field, count: axes.len(), dimensions });
        }
        for (dimension, &axis) in axes.iter().enumerate() {
            if let Some(axis) = axis.filter(|&axis| axis >= axis_count || axes[..dimension].contains(&Some(axis))) {
                return Err(MpiError::InvalidSplitAxis { field, axis, axis_count });
            }
        }
        Ok((0..dimensions).map(|dimension| axes.get(dimension).copied().flatten()).collect())
    }

    fn infer_split_axes(&self, field: usize, ranks: &CartesianLayout) -> Result<Vec<Option<usize>>, MpiError> {
        let (axis_count, dimensions) = (self.ghost_widths.len(), ranks.dims.len());
        let ghost_axes: Vec<_> = (0..axis_count).filter(|&axis| self.ghost_widths[axis] > 0).collect();
        // Axes with ghost cells could also be meant for the first dimensions, if the others have size 1. The two
        // pairings differ unless each such axis is unsplit in both, and has the same periodicity.
        let are_equivalent = |(a, &b): (usize, &usize)| {
            a == b || ranks.dims[a] == 1 && ranks.dims[b] == 1 && ranks.periods[a] == ranks.periods[b]
        };
        let splits_others = ranks.dims.iter().skip(ghost_axes.len()).any(|&size| size > 1);
        let is_unambiguous = || splits_others || ghost_axes.iter().enumerate().all(are_equivalent);
        if ghost_axes.is_empty() || axis_count == dimensions && is_unambiguous() {
            return Ok((0..dimensions).map(|axis| (axis < axis_count).then_some(axis)).collect());
        }
        (ghost_axes.len() == dimensions).ok_or(MpiError::GhostAxes { field, axes: ghost_axes.len(), dimensions })?;
        Ok(ghost_axes.into_iter().map(Some).collect())
    }
}

/// Slices `grid` to its interior along each axis without neighbours, which may then be thinner than its ghost width.
fn remove_unexchanged_ghosts(
    grid: &Descriptor,
    ghost_widths: &[usize],
    split_axes: &[Option<usize>],
    ranks: &CartesianLayout,
) -> Result<(Descriptor, Vec<usize>), Error> {
    let (mut extents, mut widths, mut start) = (grid.extents().to_vec(), ghost_widths.to_vec(), vec![0; grid.rank()]);
    for axis in 0..grid.rank() {
        let dimension = split_axes.iter().position(|&split_axis| split_axis == Some(axis));
        let has_neighbors = dimension.is_some_and(|dimension| ranks.dims[dimension] > 1 || ranks.periods[dimension]);
        if !has_neighbors && widths[axis] < extents[axis].div_ceil(2) {
            start[axis] = std::mem::take(&mut widths[axis]);
            extents[axis] -= 2 * start[axis];
        }
    }
    // An empty grid has no address.
    Ok((Descriptor::new(&extents, grid.strides(), grid.address(&start).unwrap_or(grid.offset()))?, widths))
}

/// The one message that goes to, or comes from, a rank.
pub(super) struct HaloMessage {
    pub rank: Rank,
    pub bytes: Range<usize>,
    /// A digest of the regions' extents and element sizes, which both ends work out alike.
    pub shape: u64,
}

pub(super) struct HaloPlan {
    pub pack: Batch,
    pub unpack: Batch,
    pub sends: Vec<HaloMessage>,
    pub receives: Vec<HaloMessage>,
    /// Where the message of `unpack` starts.
    pub unpack_start: usize,
}

/// For each rank, the regions of its message, each with the number of its field.
type Messages = BTreeMap<Rank, Vec<(usize, Descriptor)>>;

impl HaloPlan {
    pub fn new(
        communicator: &CartesianCommunicator,
        fields: &[HaloField],
        neighbors: Neighbors,
    ) -> Result<Self, Error> {
        let (this_rank, ranks) = (communicator.rank(), communicator.get_layout());
        let (mut sent, mut received) = (Messages::new(), Messages::new());
        // With the most aligned first, a message has no padding, which would depend on where it starts.
        let mut in_order: Vec<_> = fields.iter().enumerate().collect();
        in_order.sort_by_key(|(_, field)| Reverse(field.element.align()));
        for (index, field) in in_order {
            let grid = field.grid?;
            grid.check_unique()?;
            if field.ghost_widths.len() != grid.rank() {
                return Err(CopyError::GhostWidthCount { rank: grid.rank(), given: field.ghost_widths.len() }.into());
            }
            let axes = field.resolve_split_axes(index, &ranks)?;
            let (grid, widths) = remove_unexchanged_ghosts(&grid, &field.ghost_widths, &axes, &ranks)?;
            let regions = halo_regions(&grid, &widths, neighbors)?;
            let add_region = |messages: &mut Messages, direction: &[i8], cells| {
                let steps = axes.iter().map(|axis| axis.map_or(0, |axis| direction[axis]));
                if let Some(rank) = find_neighbor(&ranks, steps) {
                    messages.entry(rank).or_default().push((index, cells));
                }
            };
            // What one rank sends in some direction, its neighbour receives from the opposite one.
            regions.iter().for_each(|region| add_region(&mut sent, &region.direction, region.send));
            regions.iter().rev().for_each(|region| add_region(&mut received, &region.direction, region.receive));
        }

        let (mut pack, mut unpack) = (Batch::new(), Batch::new());
        let (to_self, from_self) = (sent.remove_entry(&this_rank), received.remove_entry(&this_rank));
        let sends = append_messages(&mut pack, fields, sent)?;
        let wrapped = append_messages(&mut pack, fields, to_self)?;
        let unpack_start = wrapped.first().map_or(pack.message_bytes().next_multiple_of(64), |part| part.bytes.start);
        append_messages(&mut unpack, fields, from_self)?;
        let mut receives = append_messages(&mut unpack, fields, received)?;
        for part in &mut receives {
            part.bytes = unpack_start + part.bytes.start..unpack_start + part.bytes.end;
        }
        Ok(Self { pack, unpack, sends, receives, unpack_start })
    }

    pub fn staging_bytes(&self) -> usize {
        self.unpack_start + self.unpack.message_bytes()
    }
}

/// The rank that is `steps` away, if there is one. MPI numbers a grid's ranks in row-major order.
fn find_neighbor(ranks: &CartesianLayout, steps: impl Iterator<Item = i8>) -> Option<Rank> {
    steps.enumerate().try_fold(0, |rank, (axis, step)| {
        let (count, coordinate) = (ranks.dims[axis], ranks.coords[axis] + Rank::from(step));
        (ranks.periods[axis] || (0..count).contains(&coordinate)).then(|| rank * count + coordinate.rem_euclid(count))
    })
}

fn append_messages(
    batch: &mut Batch,
    fields: &[HaloField],
    messages: impl IntoIterator<Item = (Rank, Vec<(usize, Descriptor)>)>,
) -> Result<Vec<HaloMessage>, Error> {
    let mut parts = Vec::new();
    for (rank, regions) in messages {
        let (mut start, mut shape) = (None, 0u64);
        for (index, cells) in regions {
            let field = &fields[index];
            start = start.or(Some((field.push)(batch, index, &cells)?.start));
            // Spelt out, since the standard library's hash may differ between the builds of two ranks.
            for &number in [index, field.element.size(), cells.rank()].iter().chain(cells.extents()) {
                shape = (shape.rotate_left(23) ^ number as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
            }
        }
        parts.extend(start.map(|start| HaloMessage { rank, bytes: start..batch.message_bytes(), shape }));
    }
    Ok(parts)
}
