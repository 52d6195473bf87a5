//! The time and the heap memory of building a batch of 100,000 regions and unpacking it once, on the CPU.

use std::time::Instant;

use seqpack::{Batch, Descriptor};
use seqpack_testkit::allocations::{Counter, measure_peak_bytes};

#[global_allocator]
static ALLOCATOR: Counter = Counter;

const REGION_COUNT: usize = 100_000;

/// A region's buffer, extents, strides and offset.
type Region = (usize, Vec<usize>, Vec<isize>, usize);

fn build_workloads(rng: &mut fastrand::Rng) -> Vec<(&'static str, Vec<Region>)> {
    const N: usize = REGION_COUNT;
    let generate = |region: &mut dyn FnMut(usize) -> Region| Vec::from_iter((0..N).map(region));
    let mut addresses = Vec::from_iter(0..2 * N);
    rng.shuffle(&mut addresses);
    vec![
        (
            "one row, then columns",
            generate(&mut |i| if i == 0 { (0, vec![N], vec![1], 0) } else { (0, vec![64], vec![N as isize], N + i) }),
        ),
        (
            "rows, then columns",
            generate(&mut |i| match i.checked_sub(N / 2) {
                None => (0, vec![32], vec![1], 32 * i),
                Some(column) => (0, vec![32], vec![N as isize / 2], 16 * N + column),
            }),
        ),
        ("slots of a cache", generate(&mut |i| (0, vec![2, 4, 8], vec![32 * N as isize, 8 * N as isize, 1], 8 * i))),
        (
            "boxes of a 3-D grid",
            generate(&mut |i| {
                (
                    0,
                    Vec::from_iter((0..3).map(|_| rng.usize(1..=4))),
                    vec![40_000, 200, 1],
                    i % 50 * 4 + i / 50 % 50 * 800 + i / 2500 * 160_000,
                )
            }),
        ),
        (
            "boxes of a 4-D grid",
            generate(&mut |i| {
                let offset = i % 20 * 3 + i / 20 % 20 * 180 + i / 400 % 20 * 10_800 + i / 8000 * 648_000;
                (0, Vec::from_iter((0..4).map(|_| rng.usize(2..=3))), vec![216_000, 3600, 60, 1], offset)
            }),
        ),
        (
            "pairs with random strides",
            generate(&mut |i| {
                (0, vec![2], vec![addresses[2 * i + 1] as isize - addresses[2 * i] as isize], addresses[2 * i])
            }),
        ),
        ("one buffer each", generate(&mut |i| (i, vec![8], vec![1], 0))),
    ]
}

fn main() {
    let rng = &mut fastrand::Rng::with_seed(1);
    println!("{:<28}{:<10}{:>10}{:>18}{:>10}", "", "order", "push, ms", "first unpack, ms", "peak, MB");
    for (name, mut regions) in build_workloads(rng) {
        for order in ["given", "shuffled"] {
            let describe = |(_, extents, strides, offset): &Region| Descriptor::new(extents, strides, *offset).unwrap();
            let mut buffers = vec![Vec::new(); regions.iter().map(|region| region.0 + 1).max().unwrap()];
            for region in &regions {
                let len = buffers[region.0].len().max(describe(region).required_len());
                buffers[region.0].resize(len, 0u32);
            }
            let message = vec![1u32; regions.iter().map(|region| describe(region).size()).sum()];

            let (start, mut push_time) = (Instant::now(), Default::default());
            let peak_bytes = measure_peak_bytes(|| {
                let mut batch = Batch::new();
                regions.iter().for_each(|region| _ = batch.push::<u32>(region.0, &describe(region)).unwrap());
                push_time = start.elapsed();
                batch.unpack(&message, &mut buffers).unwrap();
            });
            let [push, unpack] = [push_time, start.elapsed() - push_time].map(|time| time.as_secs_f64() * 1e3);
            assert_eq!(buffers.iter().flatten().sum::<u32>() as usize, message.len());
            println!("{name:<28}{order:<10}{push:>10.0}{unpack:>18.0}{:>10.1}", peak_bytes as f64 / 1e6);
            rng.shuffle(&mut regions);
        }
    }
}
