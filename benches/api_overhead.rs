//! Times each public way to copy beside the `Plan::run` beneath it, on the CPU and on a GPU if there is one.
//!
//! `cargo bench --features ndarray --bench api_overhead`. After `--`, `cpu` or `cuda` chooses the device, and `tiny`,
//! `small`, `large` or `huge` the sizes. The last takes 11 GB. The CPU has one thread unless `THREADS` says otherwise.

use std::hint::black_box;
use std::process::ExitCode;

use bytemuck::Pod;
use ndarray::{ArrayView, ArrayViewMut, Dimension, Ix2, Ix3, ShapeBuilder};
use seqpack::view::{AsView, AsViewMut, StorageMut};
use seqpack::{Batch, BufferMut, Cast, CopyBatch, Descriptor, Device, DeviceId, Layout, Plan, StaticLayout, View};
use seqpack::{copy, copy_within, pack, pack_with, unpack};
use seqpack_testkit::gpu::GpuFixture;
use seqpack_testkit::host::{Samples, pool};
use seqpack_testkit::{self as testkit, Host, TestDevice, duration};

#[derive(Layout)]
#[layout(shape(5, 3), permute(1, 0))]
struct Tiny;

#[derive(Layout)]
#[layout(shape(c = 11, h = 19, w = 23), slice(h = 1..-1, w = 1..-1), permute(h, w, c))]
struct Small;

/// 5.4 MB for each `N`.
#[derive(Layout)]
#[layout(shape(z = N, y = 1210, x = 1130), slice(y = 3..-3, x = 2..-2), permute(z, x, y))]
struct Planes<const N: usize>;

/// One way to copy, which it does as many times as it is told. What comes before its loop is spread over the calls.
type EntryPoint<'a, S, D> = (&'static str, Box<dyn Fn(&S, &mut D, usize) + 'a>);

/// Does `$setup` once, and then `$call` on buffers that the compiler cannot see.
macro_rules! entry_point {
    ($name:literal, |$src:pat_param, $dst:pat_param| $call:expr) => {
        entry_point!($name, |src, dst| let (src, dst) = (src, dst); {
            let ($src, $dst) = (black_box(src), black_box(&mut *dst));
            $call
        })
    };
    ($name:literal, |$src:ident, $dst:ident| let $state:pat = $setup:expr; $call:expr) => {
        entry_point($name, move |$src, $dst, times| {
            let $state = $setup;
            (0..times).for_each(|_| Result::unwrap($call));
        })
    };
}

fn entry_point<'a, S, D>(name: &'static str, repeat: impl Fn(&S, &mut D, usize) + 'a) -> EntryPoint<'a, S, D> {
    (name, Box::new(repeat))
}

/// The entry points that ndarray's arrays add, where a device has any.
trait Arrays: TestDevice {
    fn packs<D: Dimension>(_: &Descriptor) -> Vec<EntryPoint<'_, Self::Buffer<f32>, Self::Buffer<f32>>> {
        Vec::new()
    }

    fn unpacks<D: Dimension>(_: &Descriptor) -> Vec<EntryPoint<'_, Self::Buffer<f32>, Self::Buffer<f32>>> {
        Vec::new()
    }
}

impl Arrays for GpuFixture {}

fn shape<D: Dimension>(layout: &Descriptor) -> ndarray::StrideShape<D> {
    let (mut extents, mut strides) = (D::zeros(layout.rank()), D::zeros(layout.rank()));
    (0..layout.rank()).for_each(|i| (extents[i], strides[i]) = (layout.extent(i), layout.stride(i) as usize));
    extents.strides(strides)
}

fn array<'a, D: Dimension>(layout: &Descriptor, buffer: &'a [f32]) -> ArrayView<'a, f32, D> {
    ArrayView::from_shape(shape(layout), &buffer[layout.offset()..]).unwrap()
}

fn array_mut<'a, D: Dimension>(layout: &Descriptor, buffer: &'a mut [f32]) -> ArrayViewMut<'a, f32, D> {
    ArrayViewMut::from_shape(shape(layout), &mut buffer[layout.offset()..]).unwrap()
}

impl Arrays for Host {
    fn packs<D: Dimension>(layout: &Descriptor) -> Vec<EntryPoint<'_, Vec<f32>, Vec<f32>>> {
        let ours = entry_point::<Vec<_>, Vec<_>>("ndarray", move |src, dst, times| {
            let from = array::<D>(layout, src);
            (0..times).for_each(|_| black_box(&from).as_view().unwrap().pack_into(black_box(&mut *dst)).unwrap());
        });
        let theirs = entry_point::<Vec<_>, Vec<_>>("(its own assign)", move |src, dst, times| {
            let (from, mut to) = (array::<D>(layout, src), array_mut::<D>(&layout.packed(), dst));
            (0..times).for_each(|_| black_box(&mut to).assign(black_box(&from)));
        });
        vec![ours, theirs]
    }

    fn unpacks<D: Dimension>(layout: &Descriptor) -> Vec<EntryPoint<'_, Vec<f32>, Vec<f32>>> {
        vec![entry_point::<Vec<_>, Vec<_>>("ndarray", move |src, dst, times| {
            let mut to = array_mut::<D>(layout, dst);
            (0..times).for_each(|_| black_box(&mut to).unpack(black_box(src)).unwrap());
        })]
    }
}

struct Bench<'a, P> {
    device: &'a P,
    /// The table so far: each entry point's name, and a cell for each size.
    rows: Vec<(String, String)>,
}

impl<P, B> Bench<'_, P>
where
    P: Arrays<Buffer<f32> = B, Buffer<u8>: BufferMut<Element = u8>>,
    B: StorageMut<Element = f32, Owned = B> + BufferMut<Element = f32>,
{
    fn run(&mut self, title: &str, is_chosen: impl Fn(&str) -> bool) {
        let sizes: [fn(&mut Self); 4] = [
            |bench| bench.size::<Ix2>(&Tiny),
            |bench| bench.size::<Ix3>(&Small),
            |bench| bench.size::<Ix3>(&Planes::<37>),
            |bench| bench.size::<Ix3>(&Planes::<370>),
        ];
        let mut heads = String::new();
        for (name, size) in SIZES.into_iter().zip(sizes).filter(|(name, _)| is_chosen(name)) {
            heads += &format!("{name:>11}");
            size(self);
        }
        println!("{title:<36}{heads}");
        self.rows.iter().for_each(|(name, cells)| println!("{name:<36}{cells}"));
    }

    fn size<D: Dimension>(&mut self, fixed: &impl StaticLayout) {
        let layout = &fixed.descriptor().unwrap();
        let (packed, mut batch) = (&layout.packed(), Batch::new());
        batch.push::<f32>(0, layout).unwrap();
        let batch = &batch;

        let plan = &Plan::pack(layout).unwrap();
        let mut entry_points: Vec<EntryPoint<B, B>> = vec![
            entry_point!("Plan::run", |src, dst| black_box(plan).run(src, dst)),
            entry_point!("pack, static", |src, dst| pack(fixed, src, dst)),
            entry_point!("pack, run-time", |src, dst| pack(black_box(layout), src, dst)),
            entry_point!("Plan::with", |src, dst| black_box(plan).with(black_box(layout)).unwrap().run(src, dst)),
            entry_point!("View::pack_into", |src, dst| let view = View::new(layout, src).unwrap();
                black_box(&view).pack_into(dst)),
            entry_point!("View::new, pack_into", |src, dst| View::new(black_box(layout), src).unwrap().pack_into(dst)),
            entry_point!("Batch::pack", |src, dst| batch.pack(&[src], dst)),
        ];
        entry_points.extend(P::packs::<D>(layout));
        self.copies("pack", layout, packed, &entry_points);

        // These replace the destination, so each call frees one buffer and allocates another.
        let entry_points: [EntryPoint<B, B>; _] = [
            entry_point!("allocate, Plan::run", |src, dst| let view = View::new(layout, src).unwrap();
                view.allocate_packed().and_then(|mut new| plan.run(src, &mut new).map(|()| *dst = new))),
            entry_point!("View::to_packed", |src, dst| let view = View::new(layout, src).unwrap();
                black_box(&view).to_packed().map(|new| *dst = new)),
            entry_point!("packer", |src, dst| let view = View::new(layout, src).unwrap();
                black_box(&view).packed().map(|new| *dst = new.into_owned().unwrap())),
        ];
        self.copies("pack anew", layout, packed, &entry_points);

        let plan = &Plan::unpack(layout).unwrap();
        let mut entry_points: Vec<EntryPoint<B, B>> = vec![
            entry_point!("Plan::run", |src, dst| black_box(plan).run(src, dst)),
            entry_point!("unpack, static", |src, dst| unpack(fixed, src, dst)),
            entry_point!("unpack, run-time", |src, dst| unpack(black_box(layout), src, dst)),
            entry_point!("View::unpack_from", |src, dst| let mut view = View::new(layout, dst).unwrap();
                black_box(&mut view).unpack_from(src)),
            entry_point!("packer", |src, dst| let mut view = View::new(layout, dst).unwrap(); black_box(&mut view).unpack(src)),
            entry_point!("Batch::unpack", |src, dst| batch.unpack(src, &mut [dst])),
        ];
        entry_points.extend(P::unpacks::<D>(layout));
        self.copies("unpack", packed, layout, &entry_points);

        // The destination begins as the source does, so a copy within it has the same result.
        let to = &Descriptor::new(packed.extents(), packed.strides(), layout.required_len()).unwrap();
        let (plan, mut batch) = (&Plan::copy(layout, to).unwrap(), CopyBatch::new());
        batch.push::<f32>(0, layout, 0, to).unwrap();
        let batch = &batch;
        let entry_points: [EntryPoint<B, B>; _] = [
            entry_point!("Plan::run", |src, dst| black_box(plan).run(src, dst)),
            entry_point!("copy", |src, dst| copy(black_box(layout), src, black_box(to), dst)),
            entry_point!("copy_within", |_, dst| copy_within(black_box(layout), black_box(to), dst)),
            entry_point!("Plan::with_both", |src, dst| plan
                .with_both(black_box(layout), black_box(to))
                .unwrap()
                .run(src, dst)),
            entry_point!("View::copy_from", |src, dst|
                let (from, mut to) = (View::new(layout, src).unwrap(), View::new(to, dst).unwrap());
                black_box(&mut to).copy_from(black_box(&from))),
            entry_point!("CopyBatch::run", |src, dst| batch.run(&[src], &mut [dst])),
        ];
        self.copies("copy", layout, to, &entry_points);

        let last = layout.rank() - 1;
        let padded = &layout.pad(last, 1, 1).unwrap();
        let whole = Descriptor::row_major(padded.extents()).unwrap();
        let (plan, inside) = (&Plan::pack(padded).unwrap(), whole.slice(last, 1..layout.extent(last) + 1, 1).unwrap());
        let entry_points: [EntryPoint<B, B>; _] = [
            entry_point!("Plan::run", |src, dst| black_box(plan).run(src, dst)),
            entry_point!("pack", |src, dst| pack(black_box(padded), src, dst)),
            entry_point!("Plan::with", |src, dst| black_box(plan).with(black_box(padded)).unwrap().run(src, dst)),
        ];
        let (src, mut expected) = (
            self.device.allocate_filled::<f32>(layout.required_len(), 0),
            self.device.allocate_zeros::<f32>(whole.size()),
        );
        self.device.reference_copy::<f32>(&testkit::View::of(layout), &src, &testkit::View::of(&inside), &mut expected);
        self.run_benchmark::<f32>("pad", &src, &expected, whole.size(), &entry_points);
        drop((src, expected));

        // `benches/conversions.rs` checks the plan's conversions.
        let plan = &Plan::pack_with(layout, Cast).unwrap();
        let entry_points: [EntryPoint<P::Buffer<u8>, B>; _] = [
            entry_point!("Plan::run", |src, dst| black_box(plan).run(src, dst)),
            entry_point!("pack_with", |src, dst| pack_with(black_box(layout), src, dst, Cast)),
            entry_point!("Plan::with", |src, dst| black_box(plan).with(black_box(layout)).unwrap().run(src, dst)),
        ];
        let (src, mut expected) = (
            self.device.allocate_filled::<u8>(layout.required_len(), 0),
            self.device.allocate_zeros::<f32>(layout.size()),
        );
        plan.run(&src, &mut expected).unwrap();
        self.run_benchmark::<u8>("cast u8", &src, &expected, layout.size(), &entry_points);
    }

    /// Times the entry points that copy `from` to `to`.
    fn copies(&mut self, task: &str, from: &Descriptor, to: &Descriptor, entry_points: &[EntryPoint<B, B>]) {
        let [src, mut expected] = [from, to].map(|view| self.device.allocate_filled::<f32>(view.required_len(), 0));
        self.device.reference_copy::<f32>(&testkit::View::of(from), &src, &testkit::View::of(to), &mut expected);
        self.run_benchmark::<f32>(task, &src, &expected, to.required_len(), entry_points);
    }

    /// Checks each entry point, times them in turns, and notes each one's fastest sample beside the first entry point's.
    fn run_benchmark<S: Pod>(
        &mut self,
        task: &str,
        src: &P::Buffer<S>,
        expected: &B,
        len: usize,
        entry_points: &[EntryPoint<P::Buffer<S>, B>],
    ) {
        let mut dst = self.device.allocate_zeros::<f32>(len);
        for (name, repeat) in entry_points {
            self.device.fill::<f32>(&mut dst, 0);
            repeat(src, &mut dst, 1);
            assert!(self.device.are_equal::<f32>(&dst, expected), "{task}: {name} is wrong");
        }
        // A GPU's pool would otherwise hold what the checks freed, for the first entry point alone to allocate.
        self.device.synchronize();
        let mut samples = vec![Samples::at_least(6); entry_points.len()];
        for turn in
            (0..ROUNDS).flat_map(|round| round..round + entry_points.len()).map(|turn| turn % entry_points.len())
        {
            samples[turn].take(|times| {
                entry_points[turn].1(src, &mut dst, times);
                self.device.synchronize();
            });
        }
        for (index, ((name, _), sample)) in entry_points.iter().zip(&samples).enumerate() {
            let name = format!("{task}: {name}");
            let ratio = format!("{:.2}x", sample.fastest / samples[0].fastest);
            let cell = format!("{:>11}", if index == 0 { duration(sample.fastest) } else { ratio });
            match self.rows.iter_mut().find(|row| row.0 == name) {
                Some(row) => row.1 += &cell,
                None => self.rows.push((name, cell)),
            }
        }
    }
}

const SIZES: [&str; 4] = ["tiny", "small", "large", "huge"];
const DEVICES: [&str; 2] = ["cpu", "cuda"];
const ROUNDS: usize = 25;

fn run() -> Result<(), Box<dyn std::error::Error>> {
    let words = testkit::words();
    if let Some(word) = words.iter().find(|word| !SIZES.contains(&&word[..]) && !DEVICES.contains(&&word[..])) {
        return Err(format!("`{word}` is not one of {DEVICES:?} or {SIZES:?}").into());
    }
    let is_named = |name: &str| words.iter().any(|word| word == name);
    let is_chosen = |name: &str, among: &[&str]| is_named(name) || !among.iter().any(|other| is_named(other));
    let sizes = |name: &str| is_chosen(name, &SIZES);
    if is_chosen("cpu", &DEVICES) {
        pool()?.install(|| Bench { device: &Host, rows: Vec::new() }.run("CPU", sizes));
    }
    if is_named("cuda") || is_chosen("cuda", &DEVICES) && Device::list().contains(&DeviceId::cuda(0)) {
        let Device::Cuda(context) = Device::open(DeviceId::cuda(0))? else { unreachable!() };
        Bench { device: &GpuFixture::new(&context), rows: Vec::new() }.run(&context.name()?, sizes);
    }
    Ok(())
}

fn main() -> ExitCode {
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
