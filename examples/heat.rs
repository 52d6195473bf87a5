//! The heat equation in a cube with cold walls, split over MPI ranks. The result is the same, bit for bit, on any
//! number of them. Rank 0 writes a picture of the middle slice.
//!
//! ```text
//! cargo build --release --features mpi --example heat
//! mpirun -n 4 target/release/examples/heat --cells 101 --steps 300 --out heat.png
//! ```

use std::fs::File;
use std::hash::{DefaultHasher, Hasher};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use seqpack::mpi::rsmpi::topology::SimpleCommunicator;
use seqpack::mpi::rsmpi::traits::*;
use seqpack::mpi::{Channel, HaloExchange, HaloField, rsmpi};
use seqpack::{Descriptor, Layout, Neighbors, View};

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error>>;

const USAGE: &str = "usage: mpirun -n RANKS heat [--cells 101] [--steps 300] [--out heat.png]";

/// The time step over the square of the cell size. The scheme is stable up to 1/6.
const RATE: f64 = 0.15;

/// A rank's cells, with one ghost cell at each end of each axis.
#[derive(Layout)]
#[layout(shape(z = self.0[0] + 2, y = self.0[1] + 2, x = self.0[2] + 2))]
struct Block([usize; 3]);

#[derive(Layout)]
#[layout(of = Block, slice(z = 1..-1, y = 1..-1, x = 1..-1))]
struct Interior(Block);

/// The cube's temperatures after `steps`, in row-major order, on rank 0.
pub fn simulate(world: &SimpleCommunicator, cells: usize, steps: usize) -> Result<Option<Vec<f64>>> {
    let dims = factors(world.size());
    if cells < dims[0] as usize {
        return Err(format!("{cells} cells cannot be split among {} ranks along an axis", dims[0]).into());
    }
    let ranks = world.create_cartesian_communicator(&dims, &[false; 3], false).ok_or("a rank was left out")?;
    let share_of = |rank| {
        let coordinates = ranks.rank_to_coordinates(rank);
        let bound = |axis: usize, next| cells * (coordinates[axis] + next) as usize / dims[axis] as usize;
        [0, 1, 2].map(|axis| bound(axis, 0)..bound(axis, 1))
    };
    let share = share_of(ranks.rank());
    let extents = share.clone().map(|range| range.len());
    let block = Block(extents).descriptor()?;
    let interior = Interior(Block(extents));

    // The ghost cells along the walls are never written, so they stay at zero.
    let (mut now, mut next) = (zeros(block.size())?, zeros(block.size())?);
    let mut start = View::new(&interior, &mut now)?;
    for (index, cell) in start.iter_mut()?.enumerate() {
        let local = [index / extents[2] / extents[1], index / extents[2] % extents[1], index % extents[2]];
        *cell = initial([0, 1, 2].map(|axis| ((share[axis].start + local[axis]) as f64 + 0.5) / cells as f64));
    }

    let mut halo = HaloExchange::new(&ranks, &[HaloField::new::<f64>(&block, &[1, 1, 1])], Neighbors::Faces)?;
    let core = extents.map(|extent| 2..extent);
    for _ in 0..steps {
        halo.begin(&[&now])?;
        relax(&block, &now, &mut next, &core);
        halo.finish(&mut [&mut now])?;
        for (axis, end) in (0..3).flat_map(|axis| [(axis, 1), (axis, extents[axis])]) {
            let mut side = extents.map(|extent| 1..extent + 1);
            side[axis] = end..end + 1;
            relax(&block, &now, &mut next, &side);
        }
        std::mem::swap(&mut now, &mut next);
    }

    let channel = Channel::new(world.duplicate())?;
    let sending = channel.start_send(&View::new(&interior, &now)?, 0, 0)?;
    let whole = Descriptor::row_major(&[cells; 3])?;
    let mut cube = (ranks.rank() == 0).then(|| zeros(whole.size())).transpose()?;
    if let Some(cube) = &mut cube {
        for rank in 0..ranks.size() {
            let share = share_of(rank);
            let corner = whole.address(&share.clone().map(|range| range.start)).ok_or("a rank has no cells")?;
            let part = Descriptor::new(&share.map(|range| range.len()), whole.strides(), corner)?;
            channel.receive(&mut View::new(&part, &mut *cube)?, rank, 0)?;
        }
    }
    sending.wait()?;
    Ok(cube)
}

fn zeros(len: usize) -> Result<Vec<f64>> {
    Ok(bytemuck::allocation::try_zeroed_vec(len).map_err(|()| format!("there is no memory for {len} cells"))?)
}

/// Three near-equal factors of `ranks`, largest first.
fn factors(ranks: i32) -> [i32; 3] {
    let divisors = |n: i32| (1..=n).filter(move |divisor| n % divisor == 0);
    let all = divisors(ranks).flat_map(|z| divisors(ranks / z).map(move |y| [z, y, ranks / z / y]));
    all.filter(|dims| dims.iter().is_sorted_by(|a, b| a >= b)).min().unwrap_or([ranks, 1, 1])
}

/// A hot ball and a warm bar, in the unit cube.
fn initial([z, y, x]: [f64; 3]) -> f64 {
    let is_in_ball = (z - 0.5).hypot(y - 0.35).hypot(x - 0.4) < 0.2;
    let is_in_bar = (0.7..0.8).contains(&y) && (0.2..0.9).contains(&x);
    if is_in_ball { 1.0 } else { 0.8 * f64::from(is_in_bar) }
}

/// One time step of the cells in these ranges.
fn relax(block: &Descriptor, now: &[f64], next: &mut [f64], [zs, ys, xs]: &[Range<usize>; 3]) {
    let (plane, row) = (block.stride(0) as usize, block.stride(1) as usize);
    for first in zs.clone().flat_map(|z| ys.clone().map(move |y| z * plane + y * row + xs.start)) {
        let run = |start: usize| &now[start..][..xs.len()];
        let (here, sides) = (run(first), [1, row, plane].map(|step| (run(first - step), run(first + step))));
        for (x, cell) in next[first..][..xs.len()].iter_mut().enumerate() {
            let around: f64 = sides.iter().map(|(before, after)| before[x] + after[x]).sum();
            *cell = here[x] + RATE * (around - 6.0 * here[x]);
        }
    }
}

/// Black through red and yellow to white, scaled to the hottest cell.
fn draw(slice: &[f64], side: u32, path: &Path) -> Result {
    let hottest = slice.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
    let color = |cell: &f64| [0.0, 1.0, 2.0].map(|channel| ((3.0 * cell / hottest - channel) * 255.0) as u8);
    let mut encoder = png::Encoder::new(File::create(path)?, side, side);
    encoder.set_color(png::ColorType::Rgb);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&slice.iter().flat_map(color).collect::<Vec<_>>())?;
    Ok(writer.finish()?)
}

fn run(world: &SimpleCommunicator) -> Result {
    let mut arguments = pico_args::Arguments::from_env();
    if arguments.contains(["-h", "--help"]) {
        println!("{USAGE}");
        return Ok(());
    }
    let cells: u16 = arguments.opt_value_from_str("--cells")?.unwrap_or(101);
    let steps = arguments.opt_value_from_str("--steps")?.unwrap_or(300);
    let out: PathBuf = arguments.opt_value_from_str("--out")?.unwrap_or("heat.png".into());
    if let Some(unknown) = arguments.finish().first() {
        return Err(format!("unknown argument {}\n{USAGE}", unknown.display()).into());
    }

    let Some(cube) = simulate(world, cells.into(), steps)? else { return Ok(()) };
    let mut digest = DefaultHasher::new();
    digest.write(bytemuck::cast_slice(&cube));
    println!(
        "{cells}³ cells after {steps} steps: total heat {:.6e}, digest {:016x}",
        cube.iter().sum::<f64>(),
        digest.finish()
    );
    let area = usize::from(cells).pow(2);
    let middle = &cube[usize::from(cells / 2) * area..][..area];
    draw(middle, cells.into(), &out).map_err(|error| format!("cannot write {}: {error}", out.display()).into())
}

fn main() -> ExitCode {
    // Large packs use threads, though only this one calls MPI.
    let (universe, _) = rsmpi::initialize_with_threading(rsmpi::Threading::Funneled).expect("MPI starts once");
    let Err(error) = run(&universe.world()) else { return ExitCode::SUCCESS };
    eprintln!("error: {error}");
    // Finalising would wait for ranks that may be waiting for this one. mpirun ends them when this one exits.
    std::mem::forget(universe);
    ExitCode::FAILURE
}
