//! Random layouts and conversions through every call, against a loop over their indices.

use std::fmt::Debug;
use std::ops::Range;

use bytemuck::{Pod, bytes_of};
use fastrand::Rng;
use half::{bf16, f16};
use seqpack::{
    Batch, Cast, Conversion, CopyBatch, Fill, Normalize, PaddedDescriptor, Plan, copy_with, pack_with, unpack_with,
};

use super::{Number, assert_agree, padded_pair};
use crate::TestDevice;

/// Elements on each side of a buffer, which must stay as they are.
const MARGIN: usize = 40;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Direction {
    Pack,
    Unpack,
    Copy,
}

#[derive(Clone, Copy, Debug)]
enum EntryPoint {
    Function,
    Plan,
    BakedPlan,
    Batch,
}

struct Trial<'a, P> {
    device: &'a P,
    seed: u64,
    rng: Rng,
    direction: Direction,
    entry_point: EntryPoint,
    from: PaddedDescriptor,
    to: PaddedDescriptor,
}

/// Checks one copy of up to about `max_elements` elements for each seed.
pub fn check_random(device: &impl TestDevice, seeds: Range<u64>, max_elements: usize) {
    for seed in seeds {
        let mut rng = Rng::with_seed(seed);
        let [from, to] = padded_pair(&mut rng, max_elements);
        let (direction, from, to) = match rng.u8(..4) {
            0 | 1 => (Direction::Pack, from, from.packed().into()),
            2 => (Direction::Unpack, to.packed().into(), to),
            _ => (Direction::Copy, from, to),
        };
        let entry_point =
            [EntryPoint::Function, EntryPoint::Plan, EntryPoint::BakedPlan, EntryPoint::Batch][rng.usize(..4)];
        let trial = &mut Trial { device, seed, rng, direction, entry_point, from, to };
        match seed % 19 {
            0 => trial.keep::<u8>(),
            1 => trial.keep::<u16>(),
            2 => trial.keep::<[u8; 3]>(),
            3 => trial.keep::<u32>(),
            4 => trial.keep::<u64>(),
            5 => trial.keep::<[u32; 4]>(),
            6 => trial.keep::<[u16; 9]>(),
            7 => trial.cast::<f64, f32>(),
            8 => trial.cast::<f32, f64>(),
            9 => trial.cast::<f32, f16>(),
            10 => trial.cast::<f16, f32>(),
            11 => trial.cast::<f32, bf16>(),
            12 => trial.cast::<bf16, f32>(),
            13 => trial.cast::<u8, f32>(),
            14 => trial.cast::<u8, f16>(),
            15 => trial.cast::<u8, bf16>(),
            16 => trial.normalize::<f32>(),
            17 => trial.normalize::<f16>(),
            _ => trial.normalize::<bf16>(),
        }
    }
}

impl<P: TestDevice> Trial<'_, P> {
    fn noise<T: Pod>(&mut self, len: usize) -> Vec<T> {
        let mut elements = bytemuck::zeroed_vec(len);
        self.rng.fill(bytemuck::cast_slice_mut(&mut elements));
        elements
    }

    fn keep<T: Pod + Debug>(&mut self) {
        let fill = self.noise::<T>(1)[0];
        self.check(Fill(fill), fill, |value, _| value, |one, other| bytes_of(&one) == bytes_of(&other));
    }

    fn cast<S: Number, D: Number>(&mut self)
    where
        Cast: Conversion<S, D>,
    {
        let fill = D::nearest(-7.5);
        self.check(Cast.fill(fill), fill, |value: S, _| D::nearest(value.widened()), D::agrees);
    }

    fn normalize<D: Number>(&mut self)
    where
        for<'a> Normalize<'a>: Conversion<u8, D>,
    {
        let Some(axis) = self.rng.choice(0..self.from.rank()) else { return };
        let channels = if self.from.extent(axis) > 2048 { 1 } else { self.from.extent(axis) };
        let [scale, bias] = [(); 2].map(|()| Vec::from_iter((0..channels).map(|_| self.rng.f32() * 4.0 - 2.0)));
        let convert = |value: u8, index: &[usize]| {
            let channel = index[axis] % channels;
            D::nearest(f32::from(value).mul_add(scale[channel], bias[channel]).into())
        };
        let fill = D::nearest(0.25);
        self.check(Normalize::along(axis, &scale, &bias).fill(fill), fill, convert, D::agrees);
    }

    fn check<S: Pod, D: Pod + Debug>(
        &mut self,
        conversion: impl Conversion<S, D>,
        fill: D,
        convert: impl Fn(S, &[usize]) -> D,
        agree: impl Fn(D, D) -> bool,
    ) {
        let [src_range, dst_range] = [self.from.required_len(), self.to.required_len()].map(|len| {
            let start = if self.rng.bool() { 0 } else { self.rng.usize(1..MARGIN) };
            start..start + len
        });
        let (src, dst) = (self.noise::<S>(src_range.end + MARGIN), self.noise::<D>(dst_range.end + MARGIN));
        let Self { direction, entry_point, ref from, ref to, seed, .. } = *self;

        let (mut expected, mut index) = (dst.clone(), vec![0; from.rank()]);
        for _ in 0..from.size() {
            if let Some(address) = to.address(&index) {
                let value = from.address(&index).map(|address| convert(src[src_range.start + address], &index));
                expected[dst_range.start + address] = value.unwrap_or(fill);
            }
            for (index, &extent) in index.iter_mut().zip(from.extents()).rev() {
                *index += 1;
                if *index < extent {
                    break;
                }
                *index = 0;
            }
        }

        let types = std::any::type_name::<(S, D)>();
        let what = format!("seed {seed}, {direction:?} of {types} by {entry_point:?}\nfrom {from:?}\nto {to:?}");
        let outcome = self.device.run_copy_on_ranges((&src, src_range), (dst, dst_range), |src, dst| {
            match (entry_point, direction) {
                (EntryPoint::Function, Direction::Pack) => pack_with(from, src, dst, conversion),
                (EntryPoint::Function, Direction::Unpack) => unpack_with(to, src, dst, conversion),
                (EntryPoint::Function, Direction::Copy) => copy_with(from, src, to, dst, conversion),
                (EntryPoint::Plan | EntryPoint::BakedPlan, _) => {
                    let plan = match direction {
                        Direction::Pack => Plan::pack_with(from, conversion),
                        Direction::Unpack => Plan::unpack_with(to, conversion),
                        Direction::Copy => Plan::copy_with(from, to, conversion),
                    }?;
                    if matches!(entry_point, EntryPoint::Plan) { plan } else { plan.baked() }.run(src, dst)
                }
                (EntryPoint::Batch, Direction::Pack) => {
                    let mut batch = Batch::new();
                    batch.push_with(0, from, conversion)?;
                    batch.pack(&[src], dst)
                }
                (EntryPoint::Batch, _) => {
                    let mut batch = CopyBatch::new();
                    batch.push_with(0, from, 0, to, conversion)?;
                    batch.run(&[src], &mut [dst])
                }
            }
        });
        assert_agree(&outcome.unwrap_or_else(|error| panic!("{error}: {what}")), &expected, agree, &what);
    }
}
