//! What a call costs on a GPU beyond its kernel: small copies back to back, whole halos, first calls and compiles.

use std::error::Error;
use std::process::Command;
use std::sync::Arc;
use std::time::Instant;

use cudarc::driver::{CudaContext, CudaSlice, CudaStream, LaunchConfig, PushKernelArg};
use seqpack::cuda::kernels_compiled;
use seqpack::{Batch, Descriptor, Device, DeviceId, Layout, Neighbors, Plan, halo_regions, pack, unpack};
use seqpack_testkit::gpu::{GpuFixture, typed, typed_mut};
use seqpack_testkit::{Case, Element, ElementVisitor, Report, Sectors, View, builtin_cases, median};

type Outcome = Result<(), Box<dyn Error>>;

/// Set in the child processes that time first calls.
const FIRST_CALLS: &str = "SEQPACK_BENCH_FIRST_CALLS";

/// The microseconds per call of each variant, back to back, until the device is done: the median of many rounds.
fn per_call(stream: &CudaStream, variants: usize, mut call: impl FnMut(usize)) -> Vec<f64> {
    const CALLS: u32 = 500;
    let mut rounds = vec![Vec::new(); variants];
    for variant in (0..21).flat_map(|_| 0..variants) {
        let start = Instant::now();
        (0..CALLS).for_each(|_| call(variant));
        stream.synchronize().unwrap();
        rounds[variant].push(start.elapsed().as_secs_f64() * 1e6 / f64::from(CALLS));
    }
    rounds.into_iter().map(median).collect()
}

#[derive(Layout)]
#[layout(shape(c = 3, h = 8, w = 8), permute(h, w, c))]
struct Small;

#[derive(Layout)]
#[layout(shape(slot = 4, c = 3, h = 8, w = 8), select(slot = self.0), permute(h, w, c))]
struct Slot(usize);

fn small_calls(stream: &Arc<CudaStream>, tracking: &str) -> Outcome {
    let source = r#"extern "C" __global__ void bare(const float* a, float* b) { b[threadIdx.x] = a[threadIdx.x]; }"#;
    let bare = stream.context().load_module(cudarc::nvrtc::compile_ptx(source)?)?.load_function("bare")?;
    let (src, mut dst) = (stream.alloc_zeros::<f32>(4 * 192)?, stream.alloc_zeros::<f32>(192)?);
    let (view, plan, slots) = (Small.descriptor()?, Plan::pack(&Small)?, Plan::pack(&Slot(0))?);
    let names = ["bare launch", "static", "run-time", "plan", "plan.with"];
    let mut slot = 0;
    let times = per_call(stream, names.len(), |variant| match variant {
        0 => {
            let config = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (192, 1, 1), shared_mem_bytes: 0 };
            // SAFETY: the kernel takes these two buffers, and each has an element for every thread.
            unsafe { stream.launch_builder(&bare).arg(&src).arg(&mut dst).launch(config) }.unwrap();
        }
        1 => pack(&Small, &src, &mut dst).unwrap(),
        2 => pack(&view, &src, &mut dst).unwrap(),
        3 => plan.run(&src, &mut dst).unwrap(),
        _ => {
            slot = (slot + 1) % 4;
            slots.with(&Slot(slot)).unwrap().run(&src, &mut dst).unwrap();
        }
    });
    let cells = names.iter().zip(&times).map(|(name, time)| format!("{name} {time:.2} µs ({:.2}x)", time / times[0]));
    println!("small call, {tracking}: {}", cells.collect::<Vec<_>>().join(" | "));
    Ok(())
}

/// All 26 faces, edges and corners, 2 cells deep, of five f64 fields of `n`³ cells.
fn halo(fixture: &GpuFixture, report: &mut Report, n: usize) -> Outcome {
    let grid = Descriptor::row_major(&[5, n + 4, n + 4, n + 4])?;
    let regions = halo_regions(&grid, &[0, 2, 2, 2], Neighbors::All)?;
    for direction in ["pack", "unpack"] {
        let is_pack = direction == "pack";
        let (mut batches, mut pairs, mut moved) = ([Batch::new(), Batch::new()], Vec::new(), 0);
        for region in &regions {
            let region = if is_pack { &region.send } else { &region.receive };
            batches[0].push::<f64>(0, region)?;
            let offset = batches[1].push::<f64>(0, region)?.start / 8;
            let sectors = Sectors::of(&View::of(region), 8);
            moved += 8 * region.size() + sectors.touched_bytes + if is_pack { 0 } else { sectors.partial_bytes };
            pairs.push([View::of(region), View { offset, ..View::packed(region.extents()) }]);
        }
        let [run_time, baked] = batches;
        let batches = [baked.baked(), run_time];

        let mut lens = [8 * grid.size(), batches[0].message_bytes()];
        if !is_pack {
            lens.reverse();
            pairs.iter_mut().for_each(|pair| pair.reverse());
        }
        let (src, mut expected, mut dst) = (
            fixture.allocate_filled_bytes(lens[0], 0),
            fixture.allocate_filled_bytes(lens[1], 1),
            fixture.allocate_filled_bytes(lens[1], 1),
        );
        pairs.iter().for_each(|[from, to]| fixture.reference_copy_bytes(8, from, &src, to, &mut expected));
        let run = |batch: &Batch, dst: &mut CudaSlice<u8>| match is_pack {
            true => batch.pack(&[typed::<f64>(&src)], dst).unwrap(),
            false => batch.unpack(&src, &mut [typed_mut::<f64>(dst)]).unwrap(),
        };
        for batch in &batches {
            fixture.fill(&mut dst, 1);
            run(batch, &mut dst);
            assert_eq!(fixture.count_differences(&dst, &expected), 0, "halo26_{n} {direction}");
        }

        let (name, view) = (format!("halo26_{n}"), View::packed(&[batches[0].message_bytes() / 8]));
        let case = Case { name, family: "halo".into(), element_bytes: 8, allocation: grid.size(), view, crc32: None };
        let times = fixture.time(2, |i| run(&batches[i], &mut dst))?;
        report.add(&case, direction, fixture.time_baseline(moved / 2)?, &[("baked", times[0]), ("run-time", times[1])]);
        let calls = per_call(&fixture.stream, 2, |i| run(&batches[i], &mut dst));
        println!("{:<29} per call | baked {:.2} µs | run-time {:.2} µs", "", calls[0], calls[1]);
    }
    Ok(())
}

struct FirstCalls {
    fixture: GpuFixture,
    /// Each with whether it took a compile.
    milliseconds: [Vec<(f64, bool)>; 2],
}

impl ElementVisitor for FirstCalls {
    fn visit<T: Element>(&mut self, case: &Case) {
        let src = self.fixture.allocate_filled_bytes(case.allocation * case.element_bytes, 0);
        let mut dst = self.fixture.allocate_filled_bytes(case.packed_bytes(), 0);
        for (is_baked, times) in [true, false].into_iter().zip(&mut self.milliseconds) {
            self.fixture.stream.synchronize().unwrap();
            let (start, compiled) = (Instant::now(), kernels_compiled());
            let plan = Plan::<T>::pack(&case.view.descriptor()).unwrap();
            let plan = if is_baked { plan.baked() } else { plan };
            plan.run(&typed::<T>(&src), &mut typed_mut::<T>(&mut dst)).unwrap();
            self.fixture.stream.synchronize().unwrap();
            times.push((start.elapsed().as_secs_f64() * 1e3, kernels_compiled() > compiled));
        }
    }
}

/// Times each large case from planning to its first result. Run-time layouts can share a kernel.
fn first_calls(context: &Arc<CudaContext>, label: &str) -> Outcome {
    let mut calls = FirstCalls { fixture: GpuFixture::new(context), milliseconds: Default::default() };
    // An unrelated copy loads the libraries.
    pack(
        &Small,
        &typed::<f32>(&calls.fixture.allocate_filled_bytes(768, 0)),
        &mut calls.fixture.stream.alloc_zeros::<f32>(192)?,
    )?;
    builtin_cases().iter().filter(|case| case.is_large()).for_each(|case| case.visit_element(&mut calls));
    for (name, times) in ["baked", "run-time"].into_iter().zip(calls.milliseconds) {
        let [compiling, sharing] =
            [true, false].map(|kind| times.iter().filter(|time| time.1 == kind).map(|time| time.0).collect::<Vec<_>>());
        for (kind, times) in [("compiling", compiling), ("sharing a kernel", sharing)] {
            if let Some(worst) = times.iter().copied().reduce(f64::max) {
                let (count, median) = (times.len(), median(times));
                println!("first call, {label}, {name}, {count} {kind}: median {median:.1} ms, worst {worst:.1} ms");
            }
        }
    }
    Ok(())
}

#[derive(Layout)]
#[layout(shape(n = self.0, c = 24, h = 7, w = 7), permute(n, h, w, c))]
struct ChannelsLast(usize);

#[derive(Layout)]
#[layout(shape(n = self.0, features = 1176), permute(features, n))]
struct BatchLast(usize);

fn batch_sizes<L: Layout<Descriptor = Descriptor>>(
    stream: &Arc<CudaStream>,
    name: &str,
    layout: fn(usize) -> L,
) -> Outcome {
    const SIZES: usize = 10_000;
    let [mut full, mut packed] = [(); 2].map(|()| stream.alloc_zeros::<u16>(SIZES * 1176).unwrap());
    for direction in ["pack", "unpack"] {
        let (start, compiled) = (Instant::now(), kernels_compiled());
        for n in 1..=SIZES {
            match direction {
                "pack" => pack(&layout(n), &full, &mut packed.slice_mut(..n * 1176))?,
                _ => unpack(&layout(n), &packed.slice(..n * 1176), &mut full)?,
            }
        }
        stream.synchronize()?;
        let compiles = kernels_compiled() - compiled;
        println!("{SIZES} batch sizes, {name}, {direction}: {compiles} compiles, {:.2?} in all", start.elapsed());
    }
    Ok(())
}

fn run() -> Outcome {
    let Device::Cuda(context) = Device::open(DeviceId::cuda(0))? else { unreachable!() };
    if let Ok(label) = std::env::var(FIRST_CALLS) {
        return first_calls(&context, &label);
    }
    println!("{}", context.name()?);
    let (fixture, mut report) = (GpuFixture::new(&context), Report::default());
    small_calls(&fixture.stream, "one stream")?;
    small_calls(&context.new_stream()?, "event tracking")?;
    small_calls(&context.per_thread_stream(), "per-thread stream")?;
    batch_sizes(&fixture.stream, "NCHW to NHWC", ChannelsLast)?;
    batch_sizes(&fixture.stream, "the same as descriptors", |n| ChannelsLast(n).descriptor().unwrap())?;
    batch_sizes(&fixture.stream, "batch innermost", BatchLast)?;
    for n in [64, 128, 256] {
        halo(&fixture, &mut report, n)?;
    }
    report.finish()?;

    let cache = tempfile::tempdir()?;
    for label in ["never compiled", "compiled by an earlier process"] {
        let mut child = Command::new(std::env::current_exe()?);
        if !child.env(FIRST_CALLS, label).env("CUDA_CACHE_PATH", cache.path()).status()?.success() {
            return Err("the process that times first calls failed".into());
        }
    }
    Ok(())
}

fn main() {
    if let Err(error) = run() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}
