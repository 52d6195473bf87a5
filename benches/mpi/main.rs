//! Times packing beside `MPI_Pack`, and messages and halo exchanges beside ones made of derived datatypes.
//!
//! `cargo bench --features mpi --bench mpi` starts its own ranks. Words after `--` choose the cases to pack, as do
//! `CASES` and `SEED`; `exchange` alone skips the packing. `api_overhead` alone times only messages and halos beside
//! the plans and plain sends beneath them, and `cuda` does that on device buffers, with both ranks on the first GPU.

mod api_overhead;

use std::env;
use std::process::ExitCode;
use std::time::Instant;

use seqpack::mpi::rsmpi::collective::SystemOperation;
use seqpack::mpi::rsmpi::datatype::{MutView, UserDatatype, View as TypedView};
use seqpack::mpi::rsmpi::topology::{CartesianCommunicator, SimpleCommunicator};
use seqpack::mpi::rsmpi::traits::*;
use seqpack::mpi::rsmpi::{self, ffi};
use seqpack::mpi::{Channel, DerivedDatatype, HaloExchange, HaloField, datatype};
use seqpack::{Descriptor, Neighbors, View, halo_regions, pack, unpack};
use seqpack_testkit::host::{BenchmarkVariant, Direction, run_benchmark};
use seqpack_testkit::ranks::{is_rank, mpirun};
use seqpack_testkit::{Case, Element, ElementVisitor, Report, builtin_cases, filled, geometric_mean, selected_cases};

const FIELDS: usize = 5;
const GHOSTS: usize = 2;

fn main() -> ExitCode {
    let mut words = seqpack_testkit::words();
    if is_rank() {
        let (universe, _) = rsmpi::initialize_with_threading(rsmpi::Threading::Funneled).unwrap();
        let world = universe.world();
        if world.size() == 1 {
            return packing(&world)
                .map_err(|error| eprintln!("error: {error}"))
                .map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS);
        }
        if words == ["cuda"] {
            api_overhead::on_gpu(&world);
            return ExitCode::SUCCESS;
        }
        if words != ["api_overhead"] {
            exchanges(&world);
            messages(&world);
        }
        api_overhead::on_host(&world);
        return ExitCode::SUCCESS;
    }
    let is_default = words.is_empty() && ["CASES", "SEED"].iter().all(|name| env::var_os(name).is_none());
    if is_default {
        words = vec!["halo".into(), "ddt_".into()];
    }
    let passed = match words.concat().as_str() {
        "exchange" | "api_overhead" | "cuda" => mpirun(2, 3600, &words),
        _ => mpirun(1, 3600, &words) && (!is_default || mpirun(2, 3600, &[])),
    };
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

struct Packing<'a>(&'a SimpleCommunicator, Report);

impl ElementVisitor for Packing<'_> {
    fn visit<T: Element>(&mut self, case: &Case) {
        let layout = &case.view.descriptor();
        let (world, datatype) = (self.0, &datatype::<T>(layout).unwrap());
        run_benchmark::<T>(case, &mut self.1, |direction| match direction {
            Direction::Pack => vec![
                BenchmarkVariant::new("seqpack", |src, dst| pack(layout, src, dst).unwrap()),
                BenchmarkVariant::new("MPI", |src, dst| {
                    // SAFETY: the allocation holds the layout that the datatype was made from.
                    let src = unsafe { TypedView::with_count_and_datatype(bytes(src), 1, datatype) };
                    world.pack_into(&src, bytemuck::cast_slice_mut(dst), 0);
                }),
            ],
            Direction::Unpack => vec![
                BenchmarkVariant::new("seqpack", |src, dst| unpack(layout, src, dst).unwrap()),
                // SAFETY: as above, and the source is that layout, packed.
                BenchmarkVariant::new("MPI", |src, dst| unsafe {
                    let dst = bytemuck::cast_slice_mut::<T, u8>(dst);
                    world.unpack_into(bytes(src), &mut MutView::with_count_and_datatype(dst, 1, datatype), 0);
                }),
            ],
        });
    }
}

fn bytes<T: Element>(elements: &[T]) -> &[u8] {
    bytemuck::cast_slice(elements)
}

fn packing(world: &SimpleCommunicator) -> Result<(), String> {
    // MPI packs on one thread.
    #[cfg(feature = "parallel")]
    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global().unwrap();
    println!("{}", rsmpi::environment::library_version().unwrap().split([',', '\n']).next().unwrap_or_default());
    let mut packing = Packing(world, Report::default());
    selected_cases()?.iter().for_each(|case| case.visit_element(&mut packing));
    for direction in ["pack", "unpack"] {
        let pairs = packing.1.timings.chunks(2).filter(|pair| pair[0].direction == direction);
        let speeds: Vec<_> = pairs.map(|pair| (pair[1].seconds / pair[0].seconds, &pair[0].case)).collect();
        if let Some((worst, case)) = speeds.iter().min_by(|a, b| a.0.total_cmp(&b.0)) {
            let mean = geometric_mean(speeds.iter().map(|speed| speed.0));
            println!("{direction:<6} {mean:.2}x MPI's speed by geometric mean, at worst {worst:.2}x ({case})");
        }
    }
    packing.1.finish()
}

/// Runs each of `count` variants in turn, and gives each one's fastest time on the slower rank, in microseconds.
fn time_in_turns(world: &SimpleCommunicator, count: usize, mut run: impl FnMut(usize)) -> Vec<f64> {
    const ROUNDS: usize = 40;
    const REPEATS: u32 = 2;
    /// No round starts once the samples add up to this. Both ranks count alike.
    const BUDGET: f64 = 0.4e6;
    let (mut fastest, mut spent) = (vec![f64::INFINITY; count], 0.0);
    for variant in (0..ROUNDS).flat_map(|_| 0..count) {
        if variant == 0 && spent > BUDGET {
            break;
        }
        run(variant);
        world.barrier();
        let start = Instant::now();
        (0..REPEATS).for_each(|_| run(variant));
        let (own, mut slower) = ((start.elapsed() / REPEATS).as_secs_f64() * 1e6, 0.0);
        world.all_reduce_into(&own, &mut slower, SystemOperation::max());
        fastest[variant] = fastest[variant].min(slower);
        spent += slower;
    }
    fastest
}

/// The usual exchange: for each direction, a send and a receive of a subarray of all the fields.
struct Subarrays {
    /// The tag, the neighbour, and whether to receive.
    transfers: Vec<(i32, i32, bool, UserDatatype)>,
    requests: Vec<ffi::MPI_Request>,
}

impl Subarrays {
    fn new(ranks: &CartesianCommunicator, grid: &Descriptor) -> Self {
        let subarray = |region: &Descriptor| {
            let numbers = |number: &dyn Fn(usize) -> usize| [0, 1, 2, 3].map(|axis| number(axis) as i32);
            let (whole, part) = (numbers(&|axis| grid.extent(axis)), numbers(&|axis| region.extent(axis)));
            let starts = numbers(&|axis| region.offset() / grid.stride(axis) as usize % grid.extent(axis));
            // SAFETY: each list has four numbers, and the committed datatype has no other owner.
            unsafe {
                let (mut raw, order) = (ffi::RSMPI_DATATYPE_NULL, ffi::MPI_ORDER_C as i32);
                let [whole, part, starts] = [&whole, &part, &starts].map(|list| list.as_ptr());
                ffi::MPI_Type_create_subarray(4, whole, part, starts, order, ffi::RSMPI_DOUBLE, &mut raw);
                ffi::MPI_Type_commit(&mut raw);
                UserDatatype::from_raw(raw)
            }
        };
        let (layout, mut transfers) = (ranks.get_layout(), Vec::new());
        for (tag, region) in (0..).zip(halo_regions(grid, &[0, GHOSTS, GHOSTS, GHOSTS], Neighbors::All).unwrap()) {
            let at = [0, 1, 2].map(|axis| layout.coords[axis] + i32::from(region.direction[axis + 1]));
            if (0..3).all(|axis| layout.periods[axis] || (0..layout.dims[axis]).contains(&at[axis])) {
                // SAFETY: there is a coordinate for each dimension, in range unless it is periodic.
                let rank = unsafe { ranks.coordinates_to_rank_unchecked(&at) };
                transfers.insert(0, (25 - tag, rank, true, subarray(&region.receive)));
                transfers.push((tag, rank, false, subarray(&region.send)));
            }
        }
        // SAFETY: this reads a constant.
        Self { requests: vec![unsafe { ffi::RSMPI_REQUEST_NULL }; transfers.len()], transfers }
    }

    fn run(&mut self, ranks: &CartesianCommunicator, fields: &mut [f64]) {
        let (fields, ranks) = (fields.as_mut_ptr().cast(), ranks.as_raw());
        // SAFETY: the fields hold the subarrays, the received ones overlap no other, and all are waited for.
        unsafe {
            for (&(tag, rank, receives, ref datatype), request) in self.transfers.iter().zip(&mut self.requests) {
                match receives {
                    true => ffi::MPI_Irecv(fields, 1, datatype.as_raw(), rank, tag, ranks, request),
                    false => ffi::MPI_Isend(fields, 1, datatype.as_raw(), rank, tag, ranks, request),
                };
            }
            ffi::MPI_Waitall(self.requests.len() as i32, self.requests.as_mut_ptr(), ffi::RSMPI_STATUSES_IGNORE);
        }
    }
}

fn exchanges(world: &SimpleCommunicator) {
    let setups = [
        ("split z, periodic in all", [2, 1, 1], [true; 3]),
        ("split x, periodic in all", [1, 1, 2], [true; 3]),
        ("split z, periodic in z", [2, 1, 1], [true, false, false]),
        ("split x, periodic in x", [1, 1, 2], [false, false, true]),
    ];
    for (cells, (name, dims, periods)) in [16, 64, 192].into_iter().flat_map(|n| setups.map(|setup| (n, setup))) {
        let ranks = world.create_cartesian_communicator(&dims, &periods, false).unwrap();
        let side = cells + 2 * GHOSTS;
        let grid = Descriptor::row_major(&[FIELDS, side, side, side]).unwrap();
        let field = HaloField::new::<f64>(&grid, &[0, GHOSTS, GHOSTS, GHOSTS]);
        let (mut halo, mut subarrays) =
            (HaloExchange::new(&ranks, &[field], Neighbors::All).unwrap(), Subarrays::new(&ranks, &grid));
        let mut run = |variant, fields: &mut [f64]| match variant {
            0 => halo.begin(&[&*fields]).and_then(|()| halo.finish(&mut [fields])).unwrap(),
            _ => subarrays.run(&ranks, fields),
        };
        let mut fields: Vec<_> = (0..grid.size()).map(|i| (2 * i) as f64 + f64::from(ranks.rank())).collect();
        let mut theirs = fields.clone();
        run(0, &mut fields);
        run(1, &mut theirs);
        assert!(fields == theirs, "the two exchanges disagree");
        let times = time_in_turns(world, 2, |variant| run(variant, &mut fields));
        if world.rank() == 0 {
            let (ours, theirs) = (times[0], times[1]);
            println!(
                "halo {cells:>3}³, {name:<24} HaloExchange {ours:8.1} µs | subarrays {theirs:8.1} µs | {:.2}x",
                theirs / ours
            );
        }
    }
}

/// There and back, through a channel with each packer, and through MPI alone with a datatype made beforehand.
fn messages(world: &SimpleCommunicator) {
    let channel = Channel::new(world.duplicate()).unwrap();
    let (rank, partner) = (world.rank(), world.process_at_rank(1 - world.rank()));
    let listed = builtin_cases().into_iter().filter(|case| case.name.starts_with("ddt_") && case.element_bytes == 8);
    let plain = [("64 bytes, strided", 8, 2), ("64 bytes, packed", 8, 1), ("8 MB, packed", 1 << 20, 1)];
    let plain = plain.map(|(name, len, stride)| (name.to_owned(), Descriptor::new(&[len], &[stride], 0).unwrap()));
    for (name, layout) in listed.map(|case| (case.name, case.view.descriptor())).chain(plain) {
        let (mut buffer, datatype) = (filled::<u64>(layout.required_len()), datatype::<u64>(&layout).unwrap());
        let times = time_in_turns(world, 3, |variant| {
            for sender in 0..2 {
                let mut view = View::new(&layout, &mut buffer[..]).unwrap();
                match (variant, sender == rank) {
                    (0, true) => channel.send(&view, 1 - rank, 0).unwrap(),
                    (0, false) => channel.receive(&mut view, 1 - rank, 0).unwrap(),
                    (1, true) => channel.send(&view.with_packer::<DerivedDatatype>(), 1 - rank, 0).unwrap(),
                    (1, false) => channel.receive(&mut view.with_packer::<DerivedDatatype>(), 1 - rank, 0).unwrap(),
                    // SAFETY: the buffer holds the layout that the datatype was made from.
                    (_, true) => unsafe {
                        partner.send(&TypedView::with_count_and_datatype(&buffer[..], 1, &datatype))
                    },
                    // SAFETY: the same.
                    (_, false) => unsafe {
                        partner.receive_into(&mut MutView::with_count_and_datatype(&mut buffer[..], 1, &datatype));
                    },
                }
            }
        });
        if rank == 0 {
            let [deep, derived, alone] = [0, 1, 2].map(|variant| times[variant] / 2.0);
            println!(
                "message {name:<18} DeepCopy {deep:7.2} µs | DerivedDatatype {derived:7.2} µs | MPI alone {alone:7.2} µs"
            );
        }
    }
}
