//! Runs each case on four real ranks, which this program starts with `mpirun`.
//!
//! ```text
//! cargo test --features mpi --test mpi -- [--device cuda:0] [--include-ignored] [WORD...]
//! ```
//!
//! The ranks share the device. Words select cases by name. The ignored case sends over 2 GiB, and needs 10 GB.

mod allocator;
mod halo;
#[path = "../../examples/heat.rs"]
#[allow(dead_code)]
mod heat;
mod matching;
mod messages;
mod requests;
mod sizes;
mod threading;

use std::process::ExitCode;

use seqpack::error::MpiError;
use seqpack::mpi::rsmpi::Threading;
use seqpack::mpi::rsmpi::topology::SimpleCommunicator;
use seqpack::mpi::rsmpi::traits::*;
use seqpack::mpi::{Channel, rsmpi};
use seqpack::{Descriptor, Device, DeviceId, View};
use seqpack_testkit::ranks::{is_rank, mpirun};
use seqpack_testkit::{Host, TestDevice};

const IGNORED: &str = "messages::over_two_gibibytes";

/// This case passes by aborting its job, after it has created the file that its last argument names.
const ABORTING: &str = "threading::multiple_keeps_application_errors_fatal";

type Case<P> = (&'static str, fn(&Channel, &P));

fn cases<P: TestDevice>() -> Vec<Case<P>> {
    macro_rules! named {
        ($($(#[$condition:meta])? $module:ident::$case:ident),*) => {
            vec![$($(#[$condition])? (concat!(stringify!($module), "::", stringify!($case)), $module::$case)),*]
        };
    }
    named![
        messages::either_packer_at_either_end,
        messages::awkward_strides,
        messages::datatypes_of_small_strides,
        messages::plain_mpi_at_the_other_end,
        #[cfg(feature = "ndarray")]
        messages::ndarray_arrays_are_views,
        messages::datatype_uses_the_element_type,
        messages::null_peer_completes_at_once,
        messages::errors_name_their_cause,
        messages::a_users_own_packer,
        messages::over_two_gibibytes,
        sizes::wrong_size_is_an_error,
        sizes::long_message_does_not_overrun_the_view,
        sizes::custom_packer_has_a_configurable_capacity,
        sizes::failed_staging_allocation_unblocks_the_sender,
        matching::posted_receive_precedes_a_plain_receive,
        matching::plain_send_matches_a_posted_receive,
        matching::posted_receive_progresses_in_a_barrier,
        matching::probe_skips_the_message_of_a_posted_receive,
        matching::pending_receives_take_a_linear_number_of_calls,
        requests::blocking_send_matches_earlier_receives,
        requests::receives_match_in_the_order_started,
        requests::a_send_keeps_what_it_needs,
        requests::dropped_and_forgotten_receives_take_their_messages,
        requests::failed_scope_releases_its_borrows,
        halo::every_split_and_boundary,
        halo::ambiguous_axes_must_be_specified,
        halo::axis_without_neighbors_may_be_thin,
        halo::steps_allocate_nothing,
        halo::ranks_that_disagree_all_fail,
        halo::misuse_can_be_retried,
        halo::dropped_or_forgotten_in_flight,
        halo::heat_is_the_same_on_any_number_of_ranks,
        threading::application_keeps_its_error_handler,
        threading::single_starts_no_threads,
        threading::multiple_receives_during_a_pending_duplicate,
        threading::multiple_keeps_the_handler_of_other_threads,
        threading::multiple_keeps_application_errors_fatal
    ]
}

/// The level that a case's name states.
fn get_threading_level(name: &str) -> Threading {
    match name.split('_').next() {
        Some("threading::single") => Threading::Single,
        Some("threading::multiple") => Threading::Multiple,
        _ => Threading::Serialized,
    }
}

fn main() -> ExitCode {
    let mut arguments = pico_args::Arguments::from_env();
    let device = arguments.opt_value_from_str("--device").unwrap().unwrap_or(DeviceId::CPU);
    let (only_ignored, with_ignored) = (arguments.contains("--ignored"), arguments.contains("--include-ignored"));
    let words: Vec<_> = arguments.finish().into_iter().map(|word| word.into_string().unwrap()).collect();
    let words: Vec<_> = words.into_iter().filter(|word| !word.starts_with('-')).collect();
    if is_rank() {
        run_rank(device, &words);
        return ExitCode::SUCCESS;
    }

    let names: Vec<_> = (cases::<Host>().into_iter().map(|case| case.0))
        .filter(|&name| with_ignored || only_ignored == (name == IGNORED))
        .filter(|name| words.is_empty() || words.iter().any(|word| name.contains(word)))
        .collect();
    let run_job = |names: &[&str], seconds| {
        let directory = tempfile::tempdir().unwrap();
        let marker_path = directory.path().join("marker");
        let mut arguments = vec![format!("--device={device}")];
        arguments.extend(names.iter().map(|&name| name.into()).chain([marker_path.display().to_string()]));
        let succeeded = mpirun(4, seconds, &arguments);
        if names == [ABORTING] { !succeeded && marker_path.exists() } else { succeeded }
    };
    let mut failed: Vec<&&str> = Vec::new();
    for job in names.chunk_by(|&a, &b| get_threading_level(a) == get_threading_level(b) && b != ABORTING) {
        if !run_job(job, 180) {
            println!("A failure ends the whole job, so each of its cases now runs alone.");
            let failed_alone: Vec<_> = job.iter().filter(|&&name| job.len() == 1 || !run_job(&[name], 40)).collect();
            failed.extend(if failed_alone.is_empty() { job.iter().collect() } else { failed_alone });
        }
    }
    if failed.is_empty() {
        println!("{} cases passed", names.len());
        return ExitCode::SUCCESS;
    }
    println!("FAILED: {failed:?}");
    ExitCode::FAILURE
}

fn run_rank(device: DeviceId, names: &[String]) {
    let not_running = MpiError::NotRunning.into();
    assert_eq!(Channel::new(SimpleCommunicator::world()).unwrap_err(), not_running);
    let level = get_threading_level(&names[0]);
    let (universe, provided_level) = rsmpi::initialize_with_threading(level).unwrap();
    assert_eq!(provided_level, level);
    // Unwinding would reach MPI_Finalize, and wait there for ranks that are waiting for this one.
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        report(panic);
        std::process::exit(1);
    }));
    match Device::open(device).unwrap_or_else(|error| panic!("{error}")) {
        #[cfg(feature = "cuda")]
        Device::Cuda(context) => {
            run_cases(&seqpack_testkit::gpu::GpuFixture::new(&context).with_several_streams(), device, names)
        }
        _ => run_cases(&Host, device, names),
    }

    // The other jobs finalise with no unmatched receive.
    if level != Threading::Serialized {
        return;
    }
    let channel = Channel::new(universe.world()).unwrap();
    let mut view = View::new(&Descriptor::row_major(&[1]).unwrap(), [0u8]).unwrap();
    let outliving = channel.start_receive(&mut view, 0, 0).unwrap();
    drop(universe);
    assert_eq!(outliving.wait().unwrap_err(), not_running);
    assert_eq!(channel.send(&view, 0, 0).unwrap_err(), not_running);
}

fn run_cases<P: TestDevice>(device: &P, device_id: DeviceId, names: &[String]) {
    let world = SimpleCommunicator::world();
    for (name, case) in cases::<P>().into_iter().filter(|case| names.iter().any(|name| name == case.0)) {
        let start = std::time::Instant::now();
        case(&Channel::new(world.duplicate()).unwrap(), device);
        world.barrier();
        if world.rank() == 0 {
            println!("{name} on {device_id} ... ok ({:.1?})", start.elapsed());
        }
    }
    requests::abandon_receives_before_finalization(&Channel::new(world).unwrap(), device);
}
