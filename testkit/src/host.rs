//! Checks and times variants on the CPU, side by side with the baseline.

use std::hint::black_box;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use seqpack::{Layout, StaticLayout, pack, unpack};

use crate::{Case, Element, ElementVisitor, Report, StaticVisitor, crc32, filled, selected_cases};

/// A sample of quick calls lasts about this long, so that the clock's own cost vanishes.
const SAMPLE: Duration = Duration::from_micros(300);

/// Which way a case is copied.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// From the allocation to the packed buffer.
    Pack,
    /// Back again.
    Unpack,
}

/// Copies from its first argument to its second, as many times as its third says.
pub type Repeat<'a, T> = Box<dyn FnMut(&[T], &mut [T], usize) + 'a>;

/// One way to do a case in one direction.
pub struct BenchmarkVariant<'a, T> {
    /// Its column in the report.
    pub name: &'static str,
    /// Anything that this does before its loop is spread over the calls.
    pub repeat: Repeat<'a, T>,
}

impl<'a, T> BenchmarkVariant<'a, T> {
    /// A variant that is all one call, from a source buffer to a destination buffer.
    pub fn new(name: &'static str, mut call: impl FnMut(&[T], &mut [T]) + 'a) -> Self {
        let repeat =
            move |src: &[T], dst: &mut [T], times| (0..times).for_each(|_| call(black_box(src), black_box(dst)));
        Self { name, repeat: Box::new(repeat) }
    }

    /// seqpack's `pack` or `unpack`. A run-time layout is hidden from the compiler, so each call plans it.
    pub fn seqpack(
        name: &'static str,
        layout: impl Layout<Descriptor = seqpack::Descriptor> + 'a,
        direction: Direction,
    ) -> Self
    where
        T: Element,
    {
        match direction {
            Direction::Pack => Self::new(name, move |src, dst| pack(black_box(&layout), src, dst).unwrap()),
            Direction::Unpack => Self::new(name, move |src, dst| unpack(black_box(&layout), src, dst).unwrap()),
        }
    }
}

/// Other libraries to time in the same run.
pub trait Peers: Sync {
    /// Those that can do this case.
    fn variants<'a, T: Element>(&self, case: &'a Case, direction: Direction) -> Vec<BenchmarkVariant<'a, T>>;
}

/// Times seqpack alone.
pub struct NoPeers;

impl Peers for NoPeers {
    fn variants<'a, T: Element>(&self, _: &'a Case, _: Direction) -> Vec<BenchmarkVariant<'a, T>> {
        Vec::new()
    }
}

/// A pool of as many threads as `THREADS` says, or else one.
pub fn pool() -> Result<rayon::ThreadPool, String> {
    let threads = std::env::var("THREADS").map_or(Ok(1), |text| text.trim().parse());
    let threads = threads.ok().filter(|&threads| threads > 0).ok_or("THREADS is not a positive whole number")?;
    rayon::ThreadPoolBuilder::new().num_threads(threads).build().map_err(|error| error.to_string())
}

/// The whole of a CPU benchmark. `conclude` may add to the report before it is summed up and saved.
pub fn main(peers: &impl Peers, conclude: impl FnOnce(&[Case], &mut Report)) -> ExitCode {
    let run = || {
        let cases = selected_cases()?;
        let pool = pool()?;
        let mut bench = Bench { peers, report: Report::default() };
        pool.install(|| {
            for case in &cases {
                if !case.visit_static(&mut bench) {
                    case.visit_element(&mut bench);
                }
            }
        });
        conclude(&cases, &mut bench.report);
        bench.report.finish()
    };
    run().inspect_err(|error| eprintln!("error: {error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}

struct Bench<'a, P> {
    peers: &'a P,
    report: Report,
}

impl<P: Peers> Bench<'_, P> {
    fn run_benchmark<'a, T: Element>(
        &mut self,
        case: &'a Case,
        derived: impl Fn(Direction) -> Option<BenchmarkVariant<'a, T>>,
    ) {
        let descriptor = case.view.descriptor();
        run_benchmark(case, &mut self.report, |direction| {
            let ours =
                derived(direction).into_iter().chain([BenchmarkVariant::seqpack("run-time", descriptor, direction)]);
            ours.chain(self.peers.variants(case, direction)).collect()
        });
    }
}

impl<P: Peers> StaticVisitor for Bench<'_, P> {
    fn visit<T: Element, L: StaticLayout + Copy + 'static>(&mut self, case: &Case, layout: &L) {
        self.run_benchmark::<T>(case, |direction| Some(BenchmarkVariant::seqpack("static", *layout, direction)));
    }
}

impl<P: Peers> ElementVisitor for Bench<'_, P> {
    fn visit<T: Element>(&mut self, case: &Case) {
        self.run_benchmark::<T>(case, |_| None);
    }
}

/// Checks each variant's result, then times them in turns, and reports each one's fastest sample.
pub fn run_benchmark<'a, T: Element>(
    case: &Case,
    report: &mut Report,
    variants: impl Fn(Direction) -> Vec<BenchmarkVariant<'a, T>>,
) {
    let mut allocation = filled::<T>(case.allocation);
    let mut packed = filled::<T>(case.view.size());
    let expected = case.expected_crc32(bytemuck::cast_slice(&allocation));
    let (pack_baseline, unpack_baseline) = case.baseline_bytes();

    let mut packers = variants(Direction::Pack);
    for variant in &mut packers {
        packed.fill(T::default());
        (variant.repeat)(&allocation, &mut packed, 1);
        assert_eq!(crc32(&packed), expected, "{} packs {} wrongly", variant.name, case.name);
    }
    time(case, "pack", pack_baseline, report, &mut packers, &allocation, &mut packed);

    let mut unpackers = if case.view.descriptor().is_unique() { variants(Direction::Unpack) } else { return };
    allocation.fill(T::default());
    case.view.offsets().zip(&packed).for_each(|(offset, &element)| allocation[offset] = element);
    let expected = crc32(&allocation);
    for variant in &mut unpackers {
        allocation.fill(T::default());
        (variant.repeat)(&packed, &mut allocation, 1);
        assert_eq!(crc32(&allocation), expected, "{} unpacks {} wrongly", variant.name, case.name);
    }
    time(case, "unpack", unpack_baseline, report, &mut unpackers, &packed, &mut allocation);
}

fn time<T>(
    case: &Case,
    direction: &str,
    baseline_bytes: usize,
    report: &mut Report,
    variants: &mut [BenchmarkVariant<T>],
    src: &[T],
    dst: &mut [T],
) {
    // With several threads, the baseline is a plain copy shared among them, where that is faster.
    let threads = rayon::current_num_threads();
    let mut shared = BenchmarkVariant::new("baseline", |src: &[u8], dst| {
        let share = src.len().div_ceil(threads).max(1);
        dst.par_chunks_mut(share).zip(src.par_chunks(share)).for_each(|(dst, src)| dst.copy_from_slice(src));
    });
    let (baseline_src, mut baseline_dst) = (vec![1u8; baseline_bytes], vec![2u8; baseline_bytes]);
    let mut baseline = BenchmarkVariant::new("baseline", |src, dst| dst.copy_from_slice(src));
    let mut samples = vec![Samples::default(); 2 + variants.len()];
    for round in 0..if case.is_large() { 5 } else { 25 } {
        samples[0].take(|times| (baseline.repeat)(&baseline_src, &mut baseline_dst, times));
        if threads > 1 {
            samples[1].take(|times| (shared.repeat)(&baseline_src, &mut baseline_dst, times));
        }
        // The last cache takes several calls to refill after the baseline, so a different variant starts each round.
        let count = variants.len();
        for turn in (round..round + count).map(|turn| turn % count) {
            samples[2 + turn].take(|times| (variants[turn].repeat)(src, dst, times));
        }
    }
    let times: Vec<_> = variants.iter().zip(&samples[2..]).map(|(c, samples)| (c.name, samples.fastest)).collect();
    let baseline = if threads > 1 { samples[0].fastest.min(samples[1].fastest) } else { samples[0].fastest };
    report.add(case, direction, baseline, &times);
}

/// One variant's timings.
#[derive(Clone, Default)]
pub struct Samples {
    /// Seconds per call, or 0 before the first sample.
    pub fastest: f64,
    spent: Duration,
    /// The samples still to take, however long they are.
    owed: usize,
}

impl Samples {
    /// Takes `count` samples even of a slow call.
    pub fn at_least(count: usize) -> Self {
        Self { owed: count, ..Self::default() }
    }

    /// Times `repeat`, which makes as many calls as it is told, unless enough time has gone on it already.
    pub fn take(&mut self, mut repeat: impl FnMut(usize)) {
        if self.spent > Duration::from_millis(400) && self.owed == 0 {
            return;
        }
        self.owed = self.owed.saturating_sub(1);
        let times = if self.fastest > 0.0 { (SAMPLE.as_secs_f64() / self.fastest) as usize + 1 } else { 1 };
        // Whatever ran before has filled the caches with its own data.
        if self.fastest > 0.0 && self.fastest < 50e-3 {
            repeat(1);
        }
        let start = Instant::now();
        repeat(times);
        let elapsed = start.elapsed();
        let seconds = elapsed.as_secs_f64().max(1e-9) / times as f64;
        self.fastest = if self.fastest > 0.0 { self.fastest.min(seconds) } else { seconds };
        self.spent += elapsed;
    }
}
