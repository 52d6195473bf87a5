//! Checks each workload on a GPU, and times its kernels beside the baseline, with a cold L2 cache.
//!
//! `CASES=file.tsv` runs that file's rows, `SEED=n` random layouts, and `TSV=file` saves the timings. Words on the
//! command line choose cases by name or family.

use cudarc::driver::{CudaSlice, CudaView, CudaViewMut};
use seqpack::{Device, DeviceId, Error, Plan, StaticLayout, pack, unpack};
use seqpack_testkit::gpu::{GpuFixture, typed, typed_mut};
use seqpack_testkit::{Case, Element, ElementVisitor, Report, StaticVisitor, View, crc32, selected_cases};

type Call<'a, T> = &'a dyn Fn(&CudaView<'_, T>, &mut CudaViewMut<'_, T>) -> Result<(), Error>;

/// A named way to pack, and to unpack.
type BenchmarkVariant<'a, T> = (&'static str, [Call<'a, T>; 2]);

struct Bench {
    fixture: GpuFixture,
    report: Report,
    failures: Vec<String>,
}

impl Bench {
    fn measure<T: Element>(&mut self, case: &Case, baked: BenchmarkVariant<'_, T>) {
        let view = case.view.descriptor();
        let run_time: BenchmarkVariant<'_, T> =
            ("run-time", [&|src, dst| pack(&view, src, dst), &|src, dst| unpack(&view, src, dst)]);
        if let Err(error) = self.both_directions(case, [baked, run_time]) {
            self.failures.push(format!("{}: {error}", case.name));
        }
    }

    fn both_directions<T: Element>(
        &mut self,
        case: &Case,
        variants: [BenchmarkVariant<'_, T>; 2],
    ) -> Result<(), String> {
        let (fixture, bytes, packed_view) = (&self.fixture, case.element_bytes, View::packed(&case.view.extents));
        let allocation = fixture.allocate_filled_bytes(case.allocation * bytes, 0);
        let mut packed = fixture.allocate_filled_bytes(case.packed_bytes(), BACKGROUND);
        fixture.reference_copy_bytes(bytes, &case.view, &allocation, &packed_view, &mut packed);
        if case.crc32.is_some_and(|expected| crc32(&fixture.stream.clone_dtoh(&packed).unwrap()) != expected) {
            return Err("the packed bytes do not have the row's CRC".into());
        }

        let (pack_baseline, unpack_baseline) = case.baseline_bytes();
        self.one_direction(
            case,
            "pack",
            pack_baseline,
            &allocation,
            &packed,
            variants.map(|(name, calls)| (name, calls[0])),
        )?;
        if !case.view.descriptor().is_unique() {
            return Ok(());
        }
        let mut restored = self.fixture.allocate_filled_bytes(allocation.len(), BACKGROUND);
        self.fixture.reference_copy_bytes(bytes, &packed_view, &packed, &case.view, &mut restored);
        self.one_direction(
            case,
            "unpack",
            unpack_baseline,
            &packed,
            &restored,
            variants.map(|(name, calls)| (name, calls[1])),
        )
    }

    fn one_direction<T: Element>(
        &mut self,
        case: &Case,
        direction: &str,
        baseline_bytes: usize,
        src: &CudaSlice<u8>,
        expected: &CudaSlice<u8>,
        calls: [(&str, Call<'_, T>); 2],
    ) -> Result<(), String> {
        let (fixture, src) = (&self.fixture, typed::<T>(src));
        let mut dst = fixture.allocate_filled_bytes(expected.len(), BACKGROUND);
        for (name, call) in calls {
            fixture.fill(&mut dst, BACKGROUND);
            call(&src, &mut typed_mut(&mut dst)).map_err(|error| error.to_string())?;
            match fixture.count_differences(&dst, expected) {
                0 => {}
                wrong => return Err(format!("the {name} {direction} left {wrong} wrong bytes")),
            }
        }
        if case.packed_bytes() > 0 {
            let times = fixture.time(calls.len(), |i| calls[i].1(&src, &mut typed_mut(&mut dst)).unwrap())?;
            let times = [0, 1].map(|i| (calls[i].0, times[i]));
            self.report.add(case, direction, fixture.time_baseline(baseline_bytes)?, &times);
        }
        Ok(())
    }
}

/// Makes every byte of a destination differ from what a copy should put there.
const BACKGROUND: u8 = 0x5A;

impl StaticVisitor for Bench {
    fn visit<T: Element, L: StaticLayout + Sync + 'static>(&mut self, case: &Case, layout: &'static L) {
        self.measure::<T>(case, ("static", [&|src, dst| pack(layout, src, dst), &|src, dst| unpack(layout, src, dst)]));
    }
}

/// A row with no derived type gets the kernel of one through a baked plan.
impl ElementVisitor for Bench {
    fn visit<T: Element>(&mut self, case: &Case) {
        let view = case.view.descriptor();
        let plans = [Plan::<T>::pack(&view), Plan::unpack(&view)].map(|plan| plan.map(Plan::baked));
        let plan = |direction: usize| plans[direction].as_ref().map_err(Error::clone);
        self.measure::<T>(case, ("baked", [&|src, dst| plan(0)?.run(src, dst), &|src, dst| plan(1)?.run(src, dst)]));
    }
}

fn run() -> Result<(), String> {
    let cases = selected_cases()?;
    let Device::Cuda(context) = Device::open(DeviceId::cuda(0)).map_err(|error| error.to_string())? else {
        unreachable!()
    };
    println!("{}", context.name().map_err(|error| error.to_string())?);
    let mut bench = Bench { fixture: GpuFixture::new(&context), report: Report::default(), failures: Vec::new() };
    for case in &cases {
        if !case.visit_static(&mut bench) {
            case.visit_element(&mut bench);
        }
    }
    bench.report.finish()?;
    if bench.failures.is_empty() { Ok(()) } else { Err(bench.failures.join("\n")) }
}

fn main() {
    if let Err(error) = run() {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}
