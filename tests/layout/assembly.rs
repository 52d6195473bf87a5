//! A static layout costs nothing: its machine code is that of the same work written by hand.
#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

use std::path::Path;

use seqpack_testkit::probe::{LibraryBuild, run_command};

/// The optimised assembly of `assembly_probe.rs`.
fn compile_probe() -> String {
    let output_directory = Path::new(env!("CARGO_TARGET_TMPDIR")).join("probes");
    let library = LibraryBuild::new(&output_directory, &["--release", "--features=parallel"]);
    let mut rustc = library.create_rustc_command(Path::new("tests/layout/assembly_probe.rs"));
    run_command(rustc.args(["--crate-type=lib", "-O", "--emit=asm", "--out-dir"]).arg(&output_directory));
    std::fs::read_to_string(output_directory.join("assembly_probe.s")).unwrap()
}

/// A function's instructions, sorted and without their operands: order and registers are the compiler's whim,
/// and with them whether a sum is an `add` or a `lea`.
fn instructions<'a>(assembly: &'a str, name: &str) -> Vec<&'a str> {
    // The compiler makes one of two identical functions an alias of the other.
    if let Some(original) = assembly.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix(" = ")) {
        return instructions(assembly, original);
    }
    let body = assembly.split_once(&format!("\n{name}:\n")).unwrap().1.split_once(".Lfunc_end").unwrap().0;
    let words = body.lines().filter_map(|line| line.split_whitespace().next());
    let words = words.map(|word| if word == "leaq" { "addq" } else { word });
    let mut instructions: Vec<&str> = words.filter(|word| !word.starts_with(['.', '#'])).collect();
    instructions.sort_unstable();
    instructions
}

#[test]
fn static_layouts_compile_to_the_hand_written_code() {
    let assembly = compile_probe();
    for work in ["address", "index", "pack", "unpack", "transpose", "copy", "view"] {
        let derived = instructions(&assembly, &format!("{work}_derived"));
        assert!(!derived.iter().any(|word| word.contains("div") || word.contains("call")), "{work}: {derived:?}");

        assert_eq!(derived, instructions(&assembly, &format!("{work}_by_hand")), "{work}");
    }

    // Run-time positions leave only their own checks: unfolded, these steps take over 600 instructions.
    for name in ["describe_partly_static", "describe_child"] {
        let steps = instructions(&assembly, name);
        assert!(steps.len() < 200, "{name}: {steps:?}");
    }
}
