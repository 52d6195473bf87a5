//! Large copies complete in forked children, inside parallel iterators, without threads, and on small stacks.

#![cfg(all(feature = "parallel", target_os = "linux"))]

#[expect(dead_code, reason = "its `main` runs only where it is compiled as a program")]
mod small_stack;

use std::cell::RefCell;
use std::path::Path;
use std::process::Command;

use rayon::prelude::*;
use seqpack::{Batch, Cast, Descriptor, pack, pack_with};
use seqpack_testkit::probe::{LibraryBuild, run_command};

const SIDE: usize = 1024;

/// Checks a transpose, a cast, a padded copy and a batch, each large enough to be shared among threads.
fn check_large_copies() {
    let (matrix, len) = (Descriptor::row_major(&[SIDE, SIDE]).unwrap(), SIDE * SIDE);
    let (src, mut dst) = (Vec::from_iter((0..len).map(|index| index as f32)), vec![0f32; len]);
    pack(&matrix.permute(&[1, 0]).unwrap(), &src, &mut dst).unwrap();
    assert!((0..len).all(|index| dst[index] == src[index % SIDE * SIDE + index / SIDE]));

    let mut doubles = vec![0f64; len];
    pack_with(&matrix, &src, &mut doubles, Cast).unwrap();
    assert!(doubles.iter().zip(&src).all(|(&double, &single)| double == f64::from(single)));

    pack(&matrix.slice(1, 1..SIDE, 1).unwrap().pad(1, 1, 0).unwrap(), &src, &mut dst).unwrap();
    assert!((0..len).all(|index| dst[index] == if index % SIDE == 0 { 0.0 } else { src[index] }));

    let mut batch = Batch::new();
    (0..SIDE as isize).for_each(|row| _ = batch.push::<f32>(0, &matrix.select(0, row as _).unwrap()).unwrap());
    batch.pack(&[&src], &mut dst).unwrap();
    assert!(dst == src);
}

/// Runs the calling test in a new process, which has not used rayon. Returns true in that process.
fn run_in_new_process(test_name: &str, variables: &[(&str, &str)]) -> bool {
    const IS_CHILD: &str = "SEQPACK_TEST_CHILD";
    if std::env::var_os(IS_CHILD).is_some() {
        return true;
    }
    let mut child = Command::new(std::env::current_exe().unwrap());
    child.args(["--exact", test_name, "--test-threads=1"]).env(IS_CHILD, "1").envs(variables.iter().copied());
    assert!(run_command(&mut child).contains("1 passed"));
    false
}

fn run_in_forked_child(check: impl Fn() + std::panic::RefUnwindSafe) {
    const TIMEOUT_SECONDS: u32 = 300;
    let mut status = 0;
    // SAFETY: the test has no other thread that can hold a lock, apart from rayon's. The child exits without returning,
    // and `status` is valid for writes.
    unsafe {
        let child = libc::fork();
        if child == 0 {
            libc::alarm(TIMEOUT_SECONDS);
            libc::_exit(std::panic::catch_unwind(|| (0..2).for_each(|_| check())).is_err().into());
        }
        assert_eq!(libc::waitpid(child, &mut status, 0), child);
    }
    assert_eq!(status, 0);
}

#[test]
fn copies_complete_in_a_forked_child() {
    if run_in_new_process("copies_complete_in_a_forked_child", &[("RAYON_NUM_THREADS", "4")]) {
        // The pool has been used first by the program alone, and then by seqpack too.
        assert_eq!((0..100).into_par_iter().sum::<i32>(), 4950);
        run_in_forked_child(check_large_copies);
        check_large_copies();
        run_in_forked_child(check_large_copies);
    }
}

#[test]
fn copies_complete_where_no_thread_can_be_spawned() {
    // No address space has room for a stack of this size.
    if run_in_new_process(
        "copies_complete_where_no_thread_can_be_spawned",
        &[("RUST_MIN_STACK", "1152921504606846976")],
    ) {
        assert!(std::thread::Builder::new().spawn(|| ()).is_err());
        check_large_copies();
    }
}

#[test]
fn no_thread_panics_in_a_forked_child_after_the_pool_failed_to_start() {
    let variables = [("RUST_MIN_STACK", "1073741824"), ("RAYON_NUM_THREADS", "8")];
    if run_in_new_process("no_thread_panics_in_a_forked_child_after_the_pool_failed_to_start", &variables) {
        // The address space has room for three stacks of 1 GiB, but not for the pool's eight.
        let limit = libc::rlimit { rlim_cur: 4000 << 20, rlim_max: 4000 << 20 };
        // SAFETY: `limit` is valid for reads.
        assert_eq!(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) }, 0);
        std::panic::set_hook(Box::new(|_| std::process::abort()));
        let copy_and_wait_for_threads = || {
            let count_threads = || std::fs::read_dir("/proc/self/task").unwrap().count();
            let (thread_count, start) = (count_threads(), std::time::Instant::now());
            check_large_copies();
            while count_threads() > thread_count {
                assert!(start.elapsed().as_secs() < 300, "the pool's threads started");
                std::thread::yield_now();
            }
        };
        copy_and_wait_for_threads();
        run_in_forked_child(copy_and_wait_for_threads);
    }
}

#[test]
fn copies_complete_in_a_thread_local_destructor() {
    struct CopiesOnDrop;
    impl Drop for CopiesOnDrop {
        fn drop(&mut self) {
            check_large_copies();
        }
    }
    thread_local!(static VALUE: CopiesOnDrop = const { CopiesOnDrop });
    // Destructors run in reverse order, so seqpack's thread-local variables are destroyed first. A panic in one aborts.
    std::thread::spawn(|| VALUE.with(|_| check_large_copies())).join().unwrap();
}

#[test]
fn a_waiting_copy_does_not_run_its_callers_other_items() {
    thread_local!(static BUFFER: RefCell<Vec<f32>> = RefCell::new(vec![0.0; 4 * SIDE * SIDE]));
    let transposed = Descriptor::row_major(&[2 * SIDE; 2]).unwrap().permute(&[1, 0]).unwrap();
    let src = Vec::from_iter((0..transposed.size()).map(|index| index as f32));
    let pack_item = |_| {
        BUFFER.with_borrow_mut(|buffer| {
            buffer[1] = 0.0;
            pack(&transposed, &src, buffer).unwrap();
            assert_eq!(buffer[1], src[2 * SIDE]);
        })
    };
    rayon::ThreadPoolBuilder::new()
        .num_threads(8)
        .build()
        .unwrap()
        .install(|| (0..24).into_par_iter().for_each(pack_item));
}

#[test]
fn copies_complete_while_every_pool_thread_is_blocked() {
    let (pool, barrier) = (rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap(), std::sync::Barrier::new(3));
    pool.broadcast(|context| {
        barrier.wait();
        if context.index() == 0 {
            check_large_copies();
        }
        barrier.wait();
    });
}

#[test]
fn debug_copies_fit_a_256_kib_stack() {
    if run_in_new_process("debug_copies_fit_a_256_kib_stack", &[]) {
        small_stack::check_copies_on_stack(256 << 10);
    }
}

#[test]
fn release_copies_fit_a_64_kib_stack_with_and_without_std() {
    for (directory, features) in [("probes", "--features=parallel"), ("no_std", "--features=serde")] {
        let output_directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join(directory);
        let library = LibraryBuild::new(&output_directory, &["--release", features]);
        let mut rustc = library.create_rustc_command(Path::new("tests/host_environments/small_stack.rs"));
        run_command(rustc.args(["-O", "--out-dir"]).arg(&output_directory));
        run_command(&mut Command::new(output_directory.join("small_stack")));
    }
}
