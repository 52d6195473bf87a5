//! Halo exchanges, against ghost cells worked out one by one from their global coordinates.

use bytemuck::Pod;
use seqpack::error::{CopyError, MpiError};
use seqpack::mpi::rsmpi::topology::{CartesianCommunicator, CartesianLayout, Color};
use seqpack::mpi::rsmpi::traits::*;
use seqpack::mpi::{Channel, HaloExchange, HaloField};
use seqpack::{AnyBuffer, AnyBufferMut, Descriptor, Error, Neighbors};
use seqpack_testkit::allocations::allocations_in;

use crate::heat;
use seqpack_testkit::TestDevice;

/// Not a multiple of 2 or 4, so splits are uneven.
const CELLS: [i32; 3] = [13, 9, 11];

/// A rank's block of a field: three axes with ghosts, and one of components if there are several.
struct Block {
    grid: Descriptor,
    widths: Vec<usize>,
    starts: [i32; 3],
    periods: Vec<bool>,
}

impl Block {
    fn new(ranks: &CartesianLayout, widths: [usize; 3], components: usize) -> Self {
        let start = |axis: usize, next| CELLS[axis] * (ranks.coords[axis] + next) / ranks.dims[axis];
        let mut extents: Vec<_> =
            (0..3).map(|axis| (start(axis, 1) - start(axis, 0)) as usize + 2 * widths[axis]).collect();
        let mut widths = widths.to_vec();
        let grid = if components == 1 {
            Descriptor::row_major(&extents)
        } else {
            extents.push(components);
            widths.push(0);
            Descriptor::column_major(&extents)
        };
        Self {
            grid: grid.unwrap(),
            widths,
            starts: [0, 1, 2].map(|axis| start(axis, 0)),
            periods: ranks.periods.clone(),
        }
    }

    fn field<T: Pod>(&self) -> HaloField {
        HaloField::new::<T>(&self.grid, &self.widths).with_split_axes([0, 1, 2])
    }

    /// The block in `step`, with the ghost cells filled that lie outside it along no more than `reach` axes.
    fn values<T: Pod>(&self, step: u64, reach: usize) -> Vec<T> {
        let mut values = vec![T::zeroed(); self.grid.size()];
        for flat in 0..values.len() {
            let (mut index, mut rest) = (vec![0; self.grid.rank()], flat);
            for (index, extent) in index.iter_mut().zip(self.grid.extents()) {
                (*index, rest) = (rest % extent, rest / extent);
            }
            let (mut outside, mut exists, mut key) = (0, true, step * 10 + *index.get(3).unwrap_or(&0) as u64);
            for axis in 0..3 {
                let width = self.widths[axis];
                let global = self.starts[axis] + index[axis] as i32 - width as i32;
                outside += usize::from(!(width..self.grid.extent(axis) - width).contains(&index[axis]));
                exists &= self.periods[axis] || (0..CELLS[axis]).contains(&global);
                key = key * 16 + global.rem_euclid(CELLS[axis]) as u64;
            }
            if exists && outside <= reach {
                let bytes = (key + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15).to_be_bytes();
                values[self.grid.address(&index).unwrap()] = bytemuck::pod_read_unaligned(&bytes[..size_of::<T>()]);
            }
        }
        values
    }
}

fn cartesian(channel: &Channel, dims: [i32; 3], periods: [bool; 3]) -> Option<CartesianCommunicator> {
    channel.communicator().create_cartesian_communicator(&dims, &periods, false)
}

pub fn every_split_and_boundary<P: TestDevice>(channel: &Channel, device: &P) {
    let splits = [[2, 1, 2], [1, 1, 1], [1, 4, 1], [1, 1, 2], [3, 1, 1], [2, 2, 1]];
    let boundaries = [[true; 3], [false; 3], [false, true, true], [true, false, false]];
    let setups = splits.into_iter().flat_map(|dims| boundaries.map(|periods| (dims, periods)));
    for (dims, periods) in setups.take(if P::COMPILES_KERNELS { 12 } else { 300 }) {
        let Some(ranks) = cartesian(channel, dims, periods) else { continue };
        // Odd sizes come first, so that alignment would put padding between the fields.
        let [a, b, c] = [([1, 1, 1], 1), ([2, 0, 1], 1), ([1, 2, 2], 3)]
            .map(|(widths, components)| Block::new(&ranks.get_layout(), widths, components));
        for (neighbors, reach) in [(Neighbors::Faces, 1), (Neighbors::All, 3)] {
            let fields = [a.field::<[u8; 3]>(), b.field::<u64>(), c.field::<u16>()];
            let mut halo = HaloExchange::new(&ranks, &fields, neighbors).unwrap();
            for step in 0..2 {
                let mut x = device.upload(a.values::<[u8; 3]>(step, 0));
                let mut y = device.upload(b.values::<u64>(step, 0));
                let mut z = device.upload(c.values::<u16>(step, 0));
                halo.begin(&[&x as &dyn AnyBuffer, &y, &z]).unwrap();
                halo.finish(&mut [&mut x as &mut dyn AnyBufferMut, &mut y, &mut z]).unwrap();
                let are_right = [
                    device.download(&x) == a.values::<[u8; 3]>(step, reach),
                    device.download(&y) == b.values::<u64>(step, reach),
                    device.download(&z) == c.values::<u16>(step, reach),
                ];
                assert_eq!(are_right, [true; 3], "{dims:?}, periodic {periods:?}, {neighbors:?}, step {step}");
            }
        }
    }
}

/// Exchanges the halo of a field whose cells hold `1000 * rank + index`, and returns its cells.
fn exchange_numbered_cells(
    ranks: &CartesianCommunicator,
    field: HaloField,
    len: usize,
    device: &impl TestDevice,
) -> Vec<i32> {
    let mut halo = HaloExchange::new(ranks, &[field], Neighbors::Faces).unwrap();
    let mut cells = device.upload((0..len as i32).map(|index| 1000 * ranks.rank() + index).collect());
    halo.begin(&[&cells]).and_then(|()| halo.finish(&mut [&mut cells])).unwrap();
    device.download(&cells)
}

pub fn ambiguous_axes_must_be_specified(channel: &Channel, device: &impl TestDevice) {
    // The axes are [component, x, y], with one interior cell at index 4.
    let field = HaloField::new::<i32>(&Descriptor::row_major(&[1, 3, 3]).unwrap(), &[0, 1, 1]);
    let cases = [
        ([2, 1, 1], true, vec![Some(1), Some(2)], [true, false]),
        ([1, 2, 1], true, vec![Some(1), Some(2)], [false, true]),
        ([1, 2, 1], true, vec![Some(0), Some(1), Some(2)], [true, false]),
        ([1, 1, 2], false, vec![None, Some(2), Some(1)], [true, false]),
    ];
    for (dims, is_ambiguous, split_axes, is_split) in cases {
        let Some(ranks) = cartesian(channel, dims, [true; 3]) else { continue };
        let get_error = |field: HaloField| HaloExchange::new(&ranks, &[field], Neighbors::Faces).err();
        let ambiguous = MpiError::GhostAxes { field: 0, axes: 2, dimensions: 3 };
        assert_eq!(get_error(field.clone()), is_ambiguous.then_some(ambiguous.into()), "{dims:?}");
        assert!(ambiguous.to_string().contains("with_split_axes"));
        for (axes, error) in [
            (vec![1, 1], MpiError::InvalidSplitAxis { field: 0, axis: 1, axis_count: 3 }),
            (vec![3], MpiError::InvalidSplitAxis { field: 0, axis: 3, axis_count: 3 }),
            (vec![0, 1, 2, 3], MpiError::TooManySplitAxes { field: 0, count: 4, dimensions: 3 }),
        ] {
            assert_eq!(get_error(field.clone().with_split_axes(axes)), Some(error.into()));
        }

        let cells = exchange_numbered_cells(&ranks, field.clone().with_split_axes(split_axes), 9, device);
        let [x, y] = is_split.map(|is_split| 1000 * (ranks.rank() ^ i32::from(is_split)) + 4);
        assert_eq!([cells[1], cells[7], cells[3], cells[5]], [x, x, y, y], "{dims:?}");
    }
}

pub fn axis_without_neighbors_may_be_thin(channel: &Channel, device: &impl TestDevice) {
    // One interior cell, at index 7, with ghost width 2 along the second axis.
    let field = HaloField::new::<i32>(&Descriptor::row_major(&[3, 5]).unwrap(), &[1, 2]);
    let create_ranks =
        |periods: [bool; 2]| channel.communicator().create_cartesian_communicator(&[4, 1], &periods, false);
    let (bounded, periodic) = (create_ranks([true, false]).unwrap(), create_ranks([true; 2]).unwrap());
    let rank = bounded.rank();
    let mut expected: Vec<_> = (0..15).map(|index| 1000 * rank + index).collect();
    (expected[2], expected[12]) = (1000 * ((rank + 3) % 4) + 7, 1000 * ((rank + 1) % 4) + 7);
    assert_eq!(exchange_numbered_cells(&bounded, field.clone(), 15, device), expected);
    assert_eq!(exchange_numbered_cells(&periodic, field.clone().with_split_axes([0]), 15, device), expected);
    let too_wide = CopyError::GhostsTooWide { axis: 1, extent: 5, width: 2 };
    assert_eq!(HaloExchange::new(&periodic, &[field], Neighbors::Faces).unwrap_err(), too_wide.into());
}

fn periodic(channel: &Channel) -> (Block, HaloExchange) {
    let ranks = cartesian(channel, [2, 2, 1], [true; 3]).unwrap();
    let block = Block::new(&ranks.get_layout(), [1; 3], 1);
    let halo = HaloExchange::new(&ranks, &[block.field::<u64>()], Neighbors::All).unwrap();
    (block, halo)
}

pub fn steps_allocate_nothing(channel: &Channel, device: &impl TestDevice) {
    let (block, mut halo) = periodic(channel);
    let mut field = device.upload(block.values::<u64>(0, 0));
    let mut step = || {
        halo.begin(&[&field]).unwrap();
        while !halo.is_ready() {}
        halo.finish(&mut [&mut field]).unwrap();
    };
    step();
    assert_eq!(allocations_in(|| (0..20).for_each(|_| step())), 0);
    assert!(device.download(&field) == block.values::<u64>(0, 3));
    assert_eq!(format!("{halo:?}").matches('(').count(), 3, "one message to each other rank: {halo:?}");
}

pub fn ranks_that_disagree_all_fail(channel: &Channel, _: &impl TestDevice) {
    let ranks = cartesian(channel, [4, 1, 1], [false; 3]).unwrap();
    let field =
        |extents: &[usize], widths: &[usize]| HaloField::new::<u32>(&Descriptor::row_major(extents).unwrap(), widths);
    // What each rank hears when rank 3 has `odd` for its field.
    let check = |odd: HaloField, errors: [Error; 4]| {
        let own = if ranks.rank() == 3 { odd } else { field(&[6, 4, 6], &[1, 0, 0]) };
        assert_eq!(HaloExchange::new(&ranks, &[own], Neighbors::All).unwrap_err(), errors[ranks.rank() as usize]);
    };
    let elsewhere = |rank| Error::from(MpiError::FailedElsewhere { rank });
    let size = |from, bytes, expected| MpiError::WrongSize { from, bytes, expected }.into();
    check(field(&[6, 5, 6], &[1, 0, 0]), [elsewhere(2), elsewhere(2), size(3, 120, 96), size(2, 96, 120)]);
    check(field(&[6, 4, 6], &[0, 0, 0]), [elsewhere(2), elsewhere(2), size(3, 0, 96), size(2, 96, 0)]);
    let shape = |from| MpiError::WrongShape { from }.into();
    check(field(&[6, 6, 4], &[1, 0, 0]), [elsewhere(2), elsewhere(2), shape(3), shape(2)]);
    let alone = |error: Error| [elsewhere(3), elsewhere(3), elsewhere(3), error];
    check(field(&[2, 4, 6], &[1, 0, 0]), alone(CopyError::GhostsTooWide { axis: 0, extent: 2, width: 1 }.into()));
    check(field(&[6, 6], &[1, 1]), alone(MpiError::GhostAxes { field: 0, axes: 2, dimensions: 3 }.into()));
}

pub fn misuse_can_be_retried(channel: &Channel, device: &impl TestDevice) {
    let (block, mut halo) = periodic(channel);
    let (mut field, mut short) = (device.upload(block.values::<u64>(0, 0)), device.upload(vec![0u64; 5]));
    assert_eq!(halo.finish(&mut [&mut field]), Err(MpiError::NotBegun.into()));
    assert!(matches!(halo.begin(&[&short]), Err(Error::Copy(CopyError::RegionOutOfBounds { .. }))));
    // The staging buffer follows the fields to their device.
    let mut on_host = block.values::<u64>(1, 0);
    halo.begin(&[&on_host]).and_then(|()| halo.finish(&mut [&mut on_host])).unwrap();
    assert!(on_host == block.values::<u64>(1, 3));

    // What is sent is what the fields held in `begin`.
    halo.begin(&[device.upload(block.values::<u64>(0, 0))]).unwrap();
    assert_eq!(halo.begin(&[&field]), Err(MpiError::AlreadyBegun.into()));
    assert!(matches!(halo.finish(&mut [&mut short]), Err(Error::Copy(CopyError::RegionOutOfBounds { .. }))));
    halo.finish(&mut [&mut field]).unwrap();
    assert!(device.download(&field) == block.values::<u64>(0, 3) && device.download(&short) == [0; 5]);
}

pub fn dropped_or_forgotten_in_flight(channel: &Channel, device: &impl TestDevice) {
    let ranks = cartesian(channel, [4, 1, 1], [true, false, false]).unwrap();
    let slabs = [HaloField::new::<u32>(&Descriptor::row_major(&[3, 300, 300]).unwrap(), &[1, 0, 0])];
    let exchange = || HaloExchange::new(&ranks, &slabs, Neighbors::Faces).unwrap();
    let endings: [fn(HaloExchange); 2] = [drop, std::mem::forget];
    for end in endings {
        let (mut first, mut second) = (exchange(), exchange());
        let [mut ones, mut twos] =
            [1u32, 2].map(|value| device.upload([0, value, 0].map(|cell| vec![cell; 90_000]).concat()));
        first.begin(&[&ones]).unwrap();
        // The second exchange would be given the first one's staging, if that were let go too soon.
        let mut first = Some(first);
        first.take_if(|_| ranks.rank() % 2 == 1).into_iter().for_each(end);
        second.begin(&[&twos]).and_then(|()| second.finish(&mut [&mut twos])).unwrap();
        assert!(device.download(&twos).iter().all(|&cell| cell == 2));
        if let Some(mut first) = first {
            first.finish(&mut [&mut ones]).unwrap();
            assert!(device.download(&ones).iter().all(|&cell| cell == 1));
        }
    }
}

pub fn heat_is_the_same_on_any_number_of_ranks(channel: &Channel, _: &impl TestDevice) {
    let world = channel.communicator();
    let fields = [1, 2, 3, 4].map(|ranks| {
        let color = if world.rank() < ranks { Color::with_value(0) } else { Color::undefined() };
        let field = heat::simulate(&world.split_by_color(color)?, 17, 30).unwrap()?;
        Some(field.into_iter().map(f64::to_bits).collect::<Vec<_>>())
    });
    if world.rank() == 0 {
        let first = fields[0].as_ref().unwrap();
        assert!(first.len() == 17 * 17 * 17 && first.iter().all(|&bits| f64::from_bits(bits) > 0.0), "heat spreads");
        assert!(fields.iter().all(|field| field.as_ref() == Some(first)));
    }
}
