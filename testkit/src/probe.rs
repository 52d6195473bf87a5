//! Compiles a single source file against a separate build of seqpack.

use std::path::Path;
use std::process::Command;

use serde_json::Value;

/// A build of seqpack with its own profile and features.
pub struct LibraryBuild {
    rustc_arguments: Vec<String>,
}

impl LibraryBuild {
    /// Builds seqpack into `target_directory`, without its default features and with `cargo_arguments`.
    pub fn new(target_directory: &Path, cargo_arguments: &[&str]) -> Self {
        let mut cargo = Command::new(env!("CARGO"));
        cargo.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
        cargo.args(["build", "--no-default-features", "--message-format=json-render-diagnostics"]);
        let messages = run_command(cargo.args(cargo_arguments).arg("--target-dir").arg(target_directory));

        // The layout of the target directory is unstable, so every path comes from Cargo's messages.
        let mut rustc_arguments = Vec::new();
        for message in messages.lines().map(|line| serde_json::from_str::<Value>(line).expect("Cargo prints JSON")) {
            for file in message["filenames"].as_array().into_iter().flatten().filter_map(Value::as_str) {
                rustc_arguments.push(match Path::new(file).parent() {
                    Some(directory) if message["target"]["name"] != "seqpack" => {
                        format!("-Ldependency={}", directory.display())
                    }
                    _ => format!("--extern=seqpack={file}"),
                });
            }
        }
        Self { rustc_arguments }
    }

    /// A `rustc` command that compiles `source` with this build as its dependency.
    pub fn create_rustc_command(&self, source: &Path) -> Command {
        let mut rustc = Command::new(std::env::var_os("RUSTC").unwrap_or("rustc".into()));
        rustc.arg(source).arg("--edition=2024").args(&self.rustc_arguments);
        rustc
    }
}

/// Runs `command` and returns its standard output. Panics with its standard error if it fails.
#[track_caller]
pub fn run_command(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}
