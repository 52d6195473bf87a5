//! Times seqpack beside other crates, one thread each, and sums up how it compares with the fastest of each case.
//!
//! `cargo run --release --manifest-path benches/cpu-peers/Cargo.toml`, with the options of `benches/cpu.rs`.

mod arrays;
mod matrices;
mod problem;
mod tiny;

use std::process::ExitCode;

use problem::Problem;
use seqpack_testkit::host::{self, BenchmarkVariant, Direction, Peers};
use seqpack_testkit::{Case, Element, Report, geometric_mean};

const OURS: [&str; 2] = ["static", "run-time"];

struct Crates;

impl Peers for Crates {
    fn variants<'a, T: Element>(&self, case: &'a Case, direction: Direction) -> Vec<BenchmarkVariant<'a, T>> {
        let problem = Problem::new(case, direction);
        let (strided, packed) = (case.allocation, case.view.size());
        let buffers = if direction == Direction::Pack { (strided, packed) } else { (packed, strided) };
        let peers = [
            Some(arrays::ndarray(problem.clone())),
            Some(arrays::mdarray(problem.clone())),
            Some(arrays::strided_perm(problem.clone())),
            arrays::rten(problem.clone()),
            matrices::transpose(&problem),
            matrices::fast_transpose(&problem, buffers),
        ];
        peers.into_iter().flatten().collect()
    }
}

fn main() -> ExitCode {
    host::main(&Crates, |cases, report| {
        compare(cases, report);
        if cases.iter().any(|case| case.name.starts_with("tiny")) {
            println!();
            tiny::run_all();
        }
    })
}

fn compare(cases: &[Case], report: &Report) {
    println!();
    for (direction, variant) in ["pack", "unpack"].into_iter().flat_map(|way| OURS.map(|ours| (way, ours))) {
        let mut speedups = Vec::new();
        for case in cases {
            let timings = report.timings.iter().filter(|t| t.case == case.name && t.direction == direction);
            let Some(ours) = timings.clone().find(|timing| timing.variant == variant) else { continue };
            let peers = timings.filter(|timing| !OURS.contains(&&*timing.variant));
            let best = peers.min_by(|a, b| a.seconds.total_cmp(&b.seconds)).expect("ndarray can do every case");
            speedups.push((best.seconds / ours.seconds, case, &best.variant));
        }
        let Some((least, case, peer)) = speedups.iter().min_by(|a, b| a.0.total_cmp(&b.0)) else { continue };
        let hard = speedups.iter().filter(|(_, case, _)| Problem::new(case, Direction::Pack).has_short_runs());
        let hard: Vec<_> = hard.map(|&(speedup, ..)| speedup).collect();
        println!(
            "{direction:<6} {variant:<8} speed over the fastest peer: {:.2}x on the {} cases with short runs, {:.2}x on all, least {least:.2}x ({}, {peer})",
            geometric_mean(hard.iter().copied()),
            hard.len(),
            geometric_mean(speedups.iter().map(|&(speedup, ..)| speedup)),
            case.name,
        );
    }
}
