//! Proves that the regions that a batch writes overlap neither each other nor the regions that it reads.
//!
//! The regions are partitioned recursively, as in a k-d tree, and only those in one leaf are compared. The dimensions
//! are the address modulo each stride that occurs: columns of a matrix all interleave, but differ modulo its pitch.
//! A large leaf is checked run by run, so it costs at most one heap operation for each element.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::regions::{RegionAxis, Regions};
use crate::error::{CopyError, LayoutError};
use crate::layout::{Descriptor, MAX_RANK};

/// A set with at most this many pairs is not partitioned.
const MAX_LEAF_PAIRS: usize = 32;
/// The sizes of the samples from which a partition is selected, in the order that they are tried.
const SAMPLE_SIZES: [usize; 2] = [16, 512];

pub(super) fn check_disjoint(written: &Regions, read: Option<&Regions>) -> Result<(), CopyError> {
    let mut regions = Vec::with_capacity(written.len() + read.map_or(0, Regions::len));
    for (owner, is_written) in [(written, true)].into_iter().chain(read.map(|read| (read, false))) {
        let indices = (0..owner.len()).filter(|&index| !owner.list[index].is_empty);
        regions.extend(indices.map(|index| RegionRef { owner, index, is_written }));
    }
    regions.sort_unstable_by_key(RegionRef::buffer);
    regions.chunk_by_mut(|a, b| a.buffer() == b.buffer()).try_for_each(check_set)
}

fn check_set(mut regions: &mut [RegionRef<'_>]) -> Result<(), CopyError> {
    while count_pairs(regions) > MAX_LEAF_PAIRS {
        let Some((plane, [lower, upper])) = SAMPLE_SIZES.into_iter().find_map(|size| {
            let plane = select_plane(regions, size);
            let sides =
                plane.count_sides(regions.iter().map(|region| (region.project(plane.period), region.is_written)));
            (sides[0] + sides[1] < count_pairs(regions)).then_some((plane, sides))
        }) else {
            break;
        };
        // Recursion into the smaller side only keeps the stack logarithmic.
        check_set(plane.partition(regions, upper < lower))?;
        regions = plane.partition(regions, upper >= lower);
    }
    let count_runs = |region: &RegionRef<'_>| region.split_run().1.iter().map(|axis| axis.extent).product();
    let run_count = regions.iter().map(count_runs).fold(0, usize::saturating_add);
    if run_count < count_pairs(regions) && count_pairs(regions) > MAX_LEAF_PAIRS {
        return check_runs(regions);
    }
    for (index, written) in regions.iter().enumerate().filter(|(_, region)| region.is_written) {
        let earlier_reads = regions[..index].iter().filter(|other| !other.is_written);
        earlier_reads.chain(&regions[index + 1..]).try_for_each(|other| written.check_disjoint(other))?;
    }
    Ok(())
}

/// An upper bound on the pairs that include a written region.
fn count_pairs(regions: &[RegionRef<'_>]) -> usize {
    regions.iter().filter(|region| region.is_written).count().saturating_mul(regions.len())
}

/// The plane that leaves the fewest pairs in a sample of about `sample_size` regions.
fn select_plane(regions: &[RegionRef<'_>], sample_size: usize) -> Plane {
    let sample = regions.iter().step_by(regions.len().div_ceil(sample_size));
    let mut periods = vec![usize::MAX];
    for stride in sample.clone().flat_map(RegionRef::axes).map(|axis| axis.stride) {
        if stride > 1 && periods.len() <= sample_size / 4 && !periods.contains(&stride) {
            periods.push(stride);
        }
    }
    let planes = periods.into_iter().flat_map(|period| {
        let mut intervals: Vec<_> = sample.clone().map(|region| (region.project(period), region.is_written)).collect();
        intervals.sort_unstable_by_key(|(interval, _)| interval.start + interval.end);
        let median = &intervals[intervals.len() / 2].0;
        [median.start, median.end].map(|pivot| {
            let (plane, intervals) = (Plane { period, pivot }, intervals.iter().cloned());
            (plane.count_sides(intervals).into_iter().sum::<usize>(), plane)
        })
    });
    planes.min_by_key(|&(pair_count, _)| pair_count).expect("there is a period").1
}

/// Visits the regions' contiguous runs by ascending address, and compares the regions whose runs intersect.
fn check_runs(regions: &[RegionRef<'_>]) -> Result<(), CopyError> {
    // A run is its start, its region, and the first axis along which its index is not 0, with that index.
    let first_runs = regions.iter().enumerate().map(|(index, region)| Reverse((region.start(), index, MAX_RANK, 0)));
    let mut runs = BinaryHeap::from_iter(first_runs);
    // The highest end so far, with its region, among the runs that are read and among those that are written.
    let mut highest = [(0, 0); 2];
    while let Some(Reverse((start, index, first_axis, axis_index))) = runs.pop() {
        let region = &regions[index];
        let (run_len, axes) = region.split_run();
        // Each run is queued once, by the lower run whose index is one less along that first axis.
        for (axis, &RegionAxis { extent, stride }) in axes.iter().enumerate().take(first_axis + 1) {
            let next_index = if axis == first_axis { axis_index + 1 } else { 1 };
            if next_index < extent {
                runs.push(Reverse((start + stride, index, axis, next_index)));
            }
        }
        for &(_, other) in
            highest[usize::from(!region.is_written)..].iter().filter(|&&(end, other)| start < end && other != index)
        {
            region.check_disjoint(&regions[other])?;
        }
        let highest = &mut highest[usize::from(region.is_written)];
        *highest = (*highest).max((start + run_len, index));
    }
    Ok(())
}

/// Separates the addresses that are below `pivot` modulo `period` from the others.
#[derive(Clone, Copy)]
struct Plane {
    period: usize,
    pivot: usize,
}

impl Plane {
    fn intersects_side(self, interval: &Range<usize>, is_upper: bool) -> bool {
        if is_upper { interval.end > self.pivot } else { interval.start < self.pivot }
    }

    /// [`count_pairs`] of the lower and the upper side, given each region's interval and whether it is written.
    fn count_sides(self, intervals: impl Iterator<Item = (Range<usize>, bool)>) -> [usize; 2] {
        let mut counts = [(0, 0); 2];
        for (interval, is_written) in intervals {
            for side in (0..2).filter(|&side| self.intersects_side(&interval, side == 1)) {
                counts[side] = (counts[side].0 + usize::from(is_written), counts[side].1 + 1);
            }
        }
        counts.map(|(written_count, count)| written_count.saturating_mul(count).min(usize::MAX / 2))
    }

    /// Moves the regions that intersect one side to the front, and returns them.
    fn partition<'a, 'b>(self, regions: &'a mut [RegionRef<'b>], is_upper: bool) -> &'a mut [RegionRef<'b>] {
        let mut len = 0;
        for index in 0..regions.len() {
            if self.intersects_side(&regions[index].project(self.period), is_upper) {
                regions.swap(len, index);
                len += 1;
            }
        }
        &mut regions[..len]
    }
}

#[derive(Clone, Copy)]
struct RegionRef<'a> {
    owner: &'a Regions,
    index: usize,
    is_written: bool,
}

impl<'a> RegionRef<'a> {
    fn buffer(&self) -> usize {
        self.owner.list[self.index].buffer
    }

    fn start(&self) -> usize {
        self.owner.list[self.index].start
    }

    fn axes(&self) -> &'a [RegionAxis] {
        &self.owner.axes[self.owner.list[self.index].axes]
    }

    /// The length of a contiguous run, and the axes along which it repeats.
    fn split_run(&self) -> (usize, &'a [RegionAxis]) {
        match self.axes() {
            [RegionAxis { extent, stride: 1 }, outer @ ..] => (*extent, outer),
            axes => (1, axes),
        }
    }

    /// An interval that contains every address of the region modulo `period`.
    fn project(&self, period: usize) -> Range<usize> {
        let start = self.start() % period;
        let last = start + self.axes().iter().map(|axis| (axis.extent - 1) * (axis.stride % period)).sum::<usize>();
        if last < period { start..last + 1 } else { 0..period }
    }

    fn to_descriptor(self) -> Descriptor {
        let (mut extents, mut strides, axes) = ([0; MAX_RANK], [0; MAX_RANK], self.axes());
        axes.iter().enumerate().for_each(|(i, axis)| (extents[i], strides[i]) = (axis.extent, axis.stride as isize));
        Descriptor::new(&extents[..axes.len()], &strides[..axes.len()], self.start())
            .expect("the region came from a descriptor")
    }

    /// At least one of the two must be written.
    fn check_disjoint(&self, other: &Self) -> Result<(), CopyError> {
        let [a, b] = [self, other].map(|region| region.project(usize::MAX));
        if a.end <= b.start || b.end <= a.start {
            return Ok(());
        }
        self.to_descriptor().check_disjoint(&other.to_descriptor()).map_err(|error| {
            let proven = error == LayoutError::NotDisjoint
                && [self, other].iter().all(|region| region.owner.list[region.index].is_exact);
            let mut pair = [self, other];
            pair.sort_unstable_by_key(|region| (!region.is_written, region.index));
            CopyError::RegionsOverlap { written: pair[0].index, other: pair[1].index, proven }
        })
    }
}
