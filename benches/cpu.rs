//! Times `pack` and `unpack` on the CPU beside the baseline, as a derived type and as a run-time `Descriptor`.
//!
//! `cargo bench --bench cpu [-- WORD..]`, with `CASES=file.tsv` or `SEED=n` for other cases than the built-in ones.
//! It uses one thread, or `THREADS=n`.

use std::process::ExitCode;

use seqpack_testkit::host;

fn main() -> ExitCode {
    host::main(&host::NoPeers, |_, _| {})
}
