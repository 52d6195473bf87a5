//! Collects a benchmark's timings, prints them, and saves them for `benches/chart.py`.

use std::collections::BTreeMap;

use crate::Case;

/// The geometric mean, or NaN of nothing.
pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> f64 {
    let (sum, count) = values.into_iter().fold((0.0, 0.0), |(sum, count), value| (sum + value.ln(), count + 1.0));
    f64::exp(sum / count)
}

/// The middle one of an odd number of values, or the greater of the middle two.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

/// How long one variant took on one case in one direction.
#[derive(Clone, Debug)]
pub struct Timing {
    /// The case's name.
    pub case: String,
    /// Whether the case is large.
    pub large: bool,
    /// `pack` or `unpack`.
    pub direction: String,
    /// What was timed.
    pub variant: String,
    /// Its time.
    pub seconds: f64,
    /// The time of the plain copy that moves as much memory.
    pub baseline_seconds: f64,
}

/// A table of timings, printed as it grows.
#[derive(Debug, Default)]
pub struct Report {
    /// Everything added so far.
    pub timings: Vec<Timing>,
}

impl Report {
    /// Adds and prints one line: the baseline's time, and each variant's name and time, all in seconds.
    pub fn add(&mut self, case: &Case, direction: &str, baseline_seconds: f64, variants: &[(&str, f64)]) {
        print!("{:<22} {direction:<6} baseline {}", case.name, duration(baseline_seconds));
        for &(variant, seconds) in variants {
            print!(" | {variant} {} {:5.2}x", duration(seconds), seconds / baseline_seconds);
            let (large, case) = (case.is_large(), case.name.clone());
            let (direction, variant) = (direction.into(), variant.into());
            self.timings.push(Timing { case, large, direction, variant, seconds, baseline_seconds });
        }
        println!();
    }

    /// Prints each variant's mean and worst over the large cases, and saves every timing if `TSV=file` is set.
    pub fn finish(&self) -> Result<(), String> {
        let mut groups = BTreeMap::<_, Vec<_>>::new();
        for timing in self.timings.iter().filter(|timing| timing.large) {
            let ratio = timing.seconds / timing.baseline_seconds;
            groups.entry((&timing.direction, &timing.variant)).or_default().push((ratio, &timing.case));
        }
        println!();
        for ((direction, variant), ratios) in groups {
            let (count, mean) = (ratios.len(), geometric_mean(ratios.iter().map(|&(ratio, _)| ratio)));
            let (worst, case) = ratios.iter().max_by(|a, b| a.0.total_cmp(&b.0)).expect("a group is never empty");
            println!(
                "{direction:<6} {variant:<16} {count} large cases: {mean:.3}x the baseline, worst {worst:.2}x ({case})"
            );
        }
        let Some(path) = std::env::var_os("TSV") else { return Ok(()) };
        std::fs::write(&path, self.tsv()).map_err(|error| format!("{}: {error}", path.display()))
    }

    fn tsv(&self) -> String {
        let rows = self.timings.iter().map(|Timing { case, large, direction, variant, seconds, baseline_seconds }| {
            format!("{case}\t{large}\t{direction}\t{variant}\t{:.4}\t{:.4}\n", seconds * 1e6, baseline_seconds * 1e6)
        });
        "case\tlarge\tdirection\tvariant\tus\tbaseline_us\n".to_owned() + &rows.collect::<String>()
    }
}

/// A time in the unit that suits it, nine characters wide.
pub fn duration(seconds: f64) -> String {
    match seconds {
        ..1e-6 => format!("{:6.1} ns", seconds * 1e9),
        ..1e-3 => format!("{:6.2} µs", seconds * 1e6),
        _ => format!("{:6.2} ms", seconds * 1e3),
    }
}
