//! Workloads, random layouts and reference copies for seqpack's tests and benchmarks.

pub mod allocations;
mod case;
pub mod conversions;
mod data;
mod derived;
mod device;
#[cfg(feature = "gpu")]
pub mod gpu;
pub mod host;
mod load;
pub mod probe;
pub mod random;
pub mod ranks;
mod report;
mod sectors;
mod view;

pub use case::{Case, Element, ElementVisitor};
pub use data::{crc32, fill, filled};
pub use derived::StaticVisitor;
pub use device::{Host, TestDevice};
pub use load::{builtin_cases, parse_cases, selected_cases};
pub use report::{Report, Timing, duration, geometric_mean, median};
pub use sectors::Sectors;
pub use view::{View, reference_copy};

/// The words on the command line, without flags: Cargo passes `--bench` itself.
pub fn words() -> Vec<String> {
    std::env::args().skip(1).filter(|word| !word.starts_with('-')).collect()
}

/// The number in the environment variable `name`, such as `SEED`, if that is set.
pub fn setting(name: &str) -> Option<u64> {
    let text = std::env::var(name).ok()?;
    Some(text.trim().parse().unwrap_or_else(|_| panic!("{name} must be a whole number, but is {text:?}")))
}

#[cfg(test)]
mod tests;
