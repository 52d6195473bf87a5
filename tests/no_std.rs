//! Without the `std` feature, neither seqpack nor any of its dependencies links the standard library.

use std::path::Path;

use seqpack_testkit::probe::{LibraryBuild, run_command};

#[test]
fn no_std_crate_can_define_the_panic_handler() {
    let output_directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("no_std");
    let library = LibraryBuild::new(&output_directory, &["--release", "--features=serde"]);
    // A second panic handler, such as that of `std`, is a compile error.
    let source = output_directory.join("panic_handler.rs");
    let text = "#![no_std] use seqpack as _; #[panic_handler] fn halt(_: &core::panic::PanicInfo) -> ! { loop {} }";
    std::fs::write(&source, text).unwrap();
    let mut rustc = library.create_rustc_command(&source);
    run_command(rustc.args(["--crate-type=lib", "--emit=metadata", "--out-dir"]).arg(&output_directory));
}
