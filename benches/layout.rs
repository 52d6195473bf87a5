//! What it costs to make and check a descriptor at run time: `cargo bench --bench layout`.

use std::hint::black_box;
use std::time::{Duration, Instant};

use seqpack::{Descriptor, Layout, LayoutError};

#[derive(Layout)]
#[layout(shape(n = self.frames, h = 1080, w = 1920, c = 3))]
struct Video {
    frames: usize,
}

#[derive(Layout)]
#[layout(of = Video, slice(h = 28..-28), permute(n, c, h, w))]
struct Planar(Video);

#[derive(Layout)]
#[layout(shape(slot = 64, head = 32, t = 4096, d = 128), select(slot = self.0), slice(t = self.1..+16))]
struct Recent(usize, usize);

#[derive(Layout)]
#[layout(of = Video, rearrange("n (h p) (w q) c -> n (h w) (p q c)", p = 8, q = 8))]
struct Patches(Video);

#[derive(Layout)]
#[layout(of = Video, pad(h = 1, w = 1), window(h = 3, w = 3))]
struct Columns(Video);

/// Prints the best time for one call, over batches that each take about a millisecond.
fn time<T>(name: &str, mut call: impl FnMut() -> T) {
    let mut batch = |calls: u32| {
        let start = Instant::now();
        for _ in 0..calls {
            black_box(&call());
        }
        start.elapsed()
    };
    let calls = (0..30).map(|power| 1 << power).find(|&calls| batch(calls) > Duration::from_millis(1)).unwrap_or(1);
    let best = (0..50).map(|_| batch(calls)).min().unwrap_or_default();
    println!("{name:<44}{:>12.0} ns", best.as_secs_f64() * 1e9 / f64::from(calls));
}

fn main() -> Result<(), LayoutError> {
    let video = || Video { frames: black_box(8) };
    let grid = Descriptor::row_major(&[5, 260, 260, 260])?;
    let (west, east) = (grid.slice(3, 2..4, 1)?, grid.slice(3, 256..258, 1)?.slice(2, 2..258, 1)?);
    let mut rng = fastrand::Rng::with_seed(1);
    let hard = [(); 32].map(|()| rng.isize(1 << 56..1 << 57));
    let mut powers: Vec<isize> = (0..32).map(|bit| 1 << bit).collect();
    rng.shuffle(&mut powers);

    time("Descriptor::new, rank 2", || Descriptor::new(black_box(&[4, 4]), black_box(&[1, 4]), 0));
    time("Descriptor::new, rank 4", || Descriptor::new(black_box(west.extents()), black_box(west.strides()), 2));
    time("Descriptor::new, rank 32, a permutation", || Descriptor::new(&[2; 32], black_box(&powers), 0));
    time("Descriptor::new, rank 32, iteration limit", || Descriptor::new(&[2; 32], black_box(&hard), 0));
    time("check_disjoint, two faces of a grid", || black_box(&west).check_disjoint(black_box(&east)));
    time("slice", || black_box(&grid).slice(black_box(3), 2..4, 1));
    time("permute", || black_box(&grid).permute(black_box(&[0, 2, 3, 1])));
    time("reshape", || black_box(&grid).reshape(black_box(&[1300, 130, 520])));
    time("rearrange", || black_box(&grid).rearrange(black_box("n c (h p) w -> n (h w) (c p)"), &[("p", 4)]));
    time("pad", || black_box(&grid).pad(black_box(3), 1, 1));
    time("parse", || black_box("(4,3):(-1,4)+3").parse::<Descriptor>());
    time("derived: a run-time extent", || video().descriptor());
    time("derived: of that, slice, permute", || Planar(video()).descriptor());
    time("derived: run-time positions", || Recent(black_box(3), black_box(100)).descriptor());
    time("derived: rearrange", || Patches(video()).descriptor());
    time("derived: padded windows", || Columns(video()).descriptor());
    Ok(())
}
