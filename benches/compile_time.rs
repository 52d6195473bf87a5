//! How long the compiler takes over many sequences and layouts: `cargo bench --bench compile_time [-- word]`.
//!
//! Each row is one `rustc` run that builds a generated library, in which an assertion checks every definition. The
//! macros are unoptimised, as Cargo builds them by default. With `CK_INCLUDE` naming Composable Kernel's `include`
//! directory, the same chains are also built from its headers by `CXX`.

use std::error::Error;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Instant;
use std::{env, fs};

use seqpack_testkit::probe::{LibraryBuild, run_command};

type Outcome<T> = Result<T, Box<dyn Error>>;

const RUNS: usize = 5;
/// What Composable Kernel's 2024 headers took for 1,000 chains under g++ 12.
const CK_SECONDS: f64 = 6.3;

const COUNTS: [usize; 3] = [100, 200, 1000];

enum Target {
    None,
    Seconds(f64),
    ShareOfCk(f64),
}

/// Six values, a permutation, and the first value after reversing and reordering.
struct Chain {
    values: String,
    map: String,
    first: usize,
}

impl Chain {
    fn new(id: usize) -> Self {
        let values: Vec<usize> = (1..=6).map(|place| id * 6 + place).collect();
        let mut map: Vec<usize> = (0..6).collect();
        fastrand::Rng::with_seed(id as u64).shuffle(&mut map);
        let text = |list: &[usize]| list.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
        Self { values: text(&values), map: text(&map), first: values[5 - map[0]] }
    }
}

fn checked(id: usize, definition: impl Fn(&str, &str) -> String) -> String {
    let Chain { values, map, first } = Chain::new(id);
    format!("{}\nconst _: () = assert!(T{id}::VALUES.at(0) == {first});\n", definition(&values, &map))
}

fn as_types(id: usize) -> String {
    checked(id, |values, map| format!("pub type T{id} = ReorderNewToOld<Reverse<seq![{values}]>, seq![{map}]>;"))
}

fn literal_lists(id: usize) -> String {
    checked(id, |values, map| {
        format!("sequence! {{ pub type T{id} = [{values}].reverse().reorder_new_to_old([{map}]); }}")
    })
}

fn named_lists(id: usize) -> String {
    checked(id, |values, map| {
        format!(
            "type S{id} = seq![{values}]; type M{id} = seq![{map}];
             sequence! {{ pub type T{id} = S{id}.reverse().reorder_new_to_old(M{id}); }}"
        )
    })
}

fn static_layout(id: usize) -> String {
    let n = id + 1;
    format!(
        "#[derive(Layout)] #[layout(shape(n = {n}, c = 3, h = 32, w = 48), slice(h = 2..-2), permute(n, h, w, c))]
         pub struct L{id};
         const _: () = assert!(L{id}::SIZE == {n} * 3 * 28 * 48);\n"
    )
}

fn partly_static_layout(id: usize) -> String {
    let c = id + 1;
    format!(
        "#[derive(Layout)] #[layout(shape(n = self.0, c = {c}, h = 32, w = 48), slice(h = 2..-2), permute(n, h, w, c))]
         pub struct L{id}(pub usize);
         const _: () = assert!(matches!(L{id}::OUTLINE.extent(3), Some({c})));\n"
    )
}

fn ck_chain(id: usize) -> String {
    let Chain { values, map, first } = Chain::new(id);
    format!(
        "using T{id} = decltype(ck::Sequence<{values}>::Reverse().ReorderGivenNew2Old(ck::Sequence<{map}>{{}}));
         static_assert(T{id}::At(0) == {first});\n"
    )
}

/// Each command's best time in seconds. They take turns, so that a busy spell cannot spoil all of one command's runs.
fn best_times(commands: &mut [Command]) -> Vec<f64> {
    let mut times = vec![f64::INFINITY; commands.len()];
    for _ in 0..RUNS {
        for (command, best) in commands.iter_mut().zip(&mut times) {
            let start = Instant::now();
            run_command(command);
            *best = best.min(start.elapsed().as_secs_f64());
        }
    }
    times
}

fn rust_build(
    library: &LibraryBuild,
    output_directory: &Path,
    name: &str,
    item: fn(usize) -> String,
    count: usize,
) -> Outcome<Command> {
    let source = output_directory.join(format!("{}_{count}.rs", name.replace(|c: char| !c.is_alphabetic(), "")));
    let imports = "#![allow(unused_imports)]\nuse seqpack::seq::{ReorderNewToOld, Reverse};\nuse seqpack::*;\n";
    fs::write(&source, imports.to_owned() + &(0..count).map(item).collect::<String>())?;
    let mut rustc = library.create_rustc_command(&source);
    rustc.current_dir(output_directory).args(["--crate-type=lib", "-Ccodegen-units=1"]);
    Ok(rustc)
}

fn ck_build(output_directory: &Path, include: &Path) -> Outcome<Command> {
    // The real `ck/ck.hpp` needs HIP, and sequences need only this much of it.
    let prelude = "#pragma once\n#include <cstdint>\n#include <cstdio>\n#include <type_traits>\n#include <utility>\n\
                   #define __host__\n#define __device__\n\
                   namespace ck { using index_t = int32_t; using long_index_t = int64_t; }\n";
    fs::create_dir_all(output_directory.join("ck"))?;
    fs::write(output_directory.join("ck/ck.hpp"), prelude)?;
    let includes = "#include <ck/ck.hpp>\n#include <ck/utility/sequence.hpp>\n";
    fs::write(
        output_directory.join("generated.cpp"),
        includes.to_owned() + &(0..1000).map(ck_chain).collect::<String>(),
    )?;
    let mut compiler = Command::new(env::var_os("CXX").unwrap_or("c++".into()));
    compiler.current_dir(output_directory).args(["generated.cpp", "-std=c++17", "-c", "-I.", "-I"]).arg(include);
    Ok(compiler)
}

fn main() -> Outcome<()> {
    let output_directory = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("compile_time");
    let library = LibraryBuild::new(&output_directory, &["--features=std"]);

    let mut rows = vec![
        ("types", as_types as fn(usize) -> String, 1000, Target::ShareOfCk(1.0 / 4.0)),
        ("sequence!, literal lists", literal_lists, 1000, Target::ShareOfCk(1.0 / 3.0)),
        ("sequence!, named lists", named_lists, 1000, Target::None),
        ("layouts, static", static_layout, 200, Target::Seconds(1.0)),
        ("layouts, partly static", partly_static_layout, 200, Target::Seconds(1.0)),
    ];
    let words = seqpack_testkit::words();
    rows.retain(|(name, ..)| words.is_empty() || words.iter().any(|word| name.contains(word)));

    let mut commands = vec![rust_build(&library, &output_directory, "empty", as_types, 0)?];
    for &(name, item, ..) in &rows {
        for count in COUNTS {
            commands.push(rust_build(&library, &output_directory, name, item, count)?);
        }
    }
    if let Some(include) = env::var_os("CK_INCLUDE") {
        commands.push(ck_build(&output_directory, &fs::canonicalize(include)?)?);
    }
    let times = best_times(&mut commands);

    let (empty, (times, ck)) = (times[0], times[1..].as_chunks::<{ COUNTS.len() }>());
    let (ck, origin) = ck.first().map_or((CK_SECONDS, "recorded"), |&ck| (ck, "measured now"));
    println!("Composable Kernel, 1000 chains: {ck:.2} s ({origin})\nAn empty library: {empty:.2} s\n");
    println!("{:<26}{:>6}{:>9}{:>9}{:>8}", "", "count", "seconds", "target", "growth");
    for ((name, _, count, target), &[hundred, two_hundred, thousand]) in rows.into_iter().zip(times) {
        let seconds = if count == 200 { two_hundred } else { thousand };
        let target = match target {
            Target::None => None,
            Target::Seconds(seconds) => Some(seconds),
            Target::ShareOfCk(share) => Some(share * ck),
        };
        let growth = (thousand - empty) / (hundred - empty);
        let verdict = if target.is_some_and(|target| seconds > target) { "  missed" } else { "" };
        let target = target.map_or("-".to_owned(), |target| format!("{target:.2}"));
        println!("{name:<26}{count:>6}{seconds:>9.2}{target:>9}{growth:>8.1}{verdict}");
    }
    println!("\nGrowth is the time for 1000 over the time for 100, less the empty library's: 10 is linear.");
    Ok(())
}
