//! Compiles the real kernel source as host C++, with the address and alignment sanitizers, and runs it.

use std::fmt::Write;
use std::fs::{self, File};
use std::process::Command;

use super::fixtures::TestCopy;
use crate::cuda::codegen::lower::lower_copy;
use crate::cuda::codegen::source::{print_definitions, print_entry_point};
use crate::cuda::codegen::spec::{ENTRY_NAME, LoweredLaunch, Signature};
use crate::cuda::schedule::output::{KernelPlan, KernelVariant};

/// Launches between two buffers, which are as in a [`TestCopy`].
pub struct EmulatorCase {
    pub description: String,
    pub launches: Vec<LoweredLaunch>,
    /// The byte offsets of each region in the buffers.
    pub regions: Vec<[usize; 2]>,
    pub misalignments: [usize; 2],
    pub buffers: [Vec<u8>; 3],
}

impl EmulatorCase {
    /// A single copy under the lower parameter limit.
    pub fn new(TestCopy { plan, arguments, misalignments, buffers }: TestCopy, kernel: &KernelPlan) -> Self {
        let mut launch = lower_copy(kernel, &arguments.as_ref(), 4096).unwrap();
        if let KernelVariant::Tile(tile) = &kernel.variant {
            // The sanitizer then rejects an access to the rest of the reservation.
            launch.1.shared_bytes = tile.shared_bytes as u32;
        }
        let description = format!("{plan:?} at {misalignments:?}: {kernel}\n{}", print_entry_point(&launch.0));
        Self { description, launches: vec![launch], regions: vec![[0; 2]], misalignments, buffers }
    }
}

pub fn check_cases(cases: &[EmulatorCase]) {
    let definitions = print_definitions(cases.iter().flat_map(|case| &case.launches).map(|launch| &launch.0));
    let (mut program, mut main) =
        (definitions.replacen('\n', concat!("\n", include_str!("shim.hpp")), 1), String::new());
    for (i, case) in cases.iter().enumerate() {
        let EmulatorCase { launches, regions, misalignments: offsets, buffers: [src, dst, _], .. } = case;
        let mut body = format!("Buffer src({}, {}), dst({}, {});", offsets[0], src.len(), offsets[1], dst.len());
        let mut addresses = regions.iter().map(|[src, dst]| format!("src.bytes + {src}, dst.bytes + {dst}"));
        for (j, (spec, arguments)) in launches.iter().enumerate() {
            let addresses = Vec::from_iter(addresses.by_ref().take(arguments.region_count)).join(",");
            let values = String::from_iter(arguments.values.iter().map(|value| format!("{value}u,")));
            let parameters = match spec.signature {
                Signature::Copy { argument_count: 0 } => addresses,
                Signature::Copy { .. } => format!("{addresses}, {{{values}}}"),
                Signature::Batch { .. } => format!("{{{addresses}}}, {{{values}}}"),
                Signature::IndirectCopy => format!("{addresses}, values{i}_{j}"),
            };
            let entry = print_entry_point(spec).replace(ENTRY_NAME, &format!("kernel{i}_{j}"));
            writeln!(program, "const u32 values{i}_{j}[] = {{{values}}}; {entry}").unwrap();
            let (blocks, bytes) = (arguments.block_count, arguments.shared_bytes);
            write!(body, "launch({blocks}, {bytes}, [&] {{ kernel{i}_{j}({parameters}); }});").unwrap();
        }
        writeln!(main, "[] {{ {body} dst.print(); }}();").unwrap();
    }

    let directory = tempfile::tempdir().unwrap();
    let [source, binary, input] = ["kernels.cpp", "kernels", "input"].map(|name| directory.path().join(name));
    fs::write(&source, format!("{program}int main() {{\n{main}}}")).unwrap();
    fs::write(&input, Vec::from_iter(cases.iter().flat_map(|case| case.buffers[..2].concat()))).unwrap();
    let flags = "-std=c++20 -w -fno-strict-aliasing -fsanitize=address,undefined -fno-sanitize-recover=all".split(' ');
    let mut compiler = Command::new(std::env::var_os("CXX").unwrap_or("c++".into()));
    let build = compiler.args(flags).arg(&source).arg("-o").arg(&binary).output().expect("a C++ compiler is installed");
    assert!(build.status.success(), "{:.4000}", String::from_utf8_lossy(&build.stderr));

    let output =
        Command::new(binary).env("ASAN_OPTIONS", "detect_leaks=0").stdin(File::open(input).unwrap()).output().unwrap();
    let (mut results, errors) = (&output.stdout[..], String::from_utf8_lossy(&output.stderr));
    for EmulatorCase { description, buffers: [.., expected], .. } in cases {
        let actual = results.split_off(..expected.len()).unwrap_or_else(|| panic!("{description}\n{errors:.3000}"));
        assert_eq!(actual.iter().zip(expected).position(|(a, b)| a != b), None, "the first mismatch of {description}");
    }
    assert!(output.status.success());
}
