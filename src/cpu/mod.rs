//! Runs a copy on the CPU.
//!
//! Every `unsafe` entry point requires **valid operands**. That means that the copy writes at least one byte, and that
//! from each operand's lowest address:
//!
//! - the source's in-bounds elements are valid for reads, and its whole span lies in one allocation;
//! - the destination's in-bounds elements are valid for writes, have distinct addresses, and are no source element;
//! - no other thread accesses the destination's elements, or writes the source's;
//! - the elements are plain data of the operation's types, and a non-empty fill value is one destination element.
//!
//! The operands may interleave in one buffer. Rust code reads only the source's own elements, although assembly may
//! load other bytes of its span and discard them. Only the destination's own elements are written.

// A target without a vector instruction set never instantiates the kernels that need one.
#![cfg_attr(not(all(target_arch = "x86_64", feature = "std")), allow(unused))]

mod execute;
mod explain;
mod isa;
mod kernels;
#[forbid(unsafe_code)]
mod schedule;
#[cfg(test)]
mod tests;

use core::fmt;

use execute::Cpu;
#[cfg(feature = "mpi")]
pub(crate) use execute::disable_worker_threads;
#[cfg(feature = "std")]
pub(crate) use execute::share_among_threads;
pub(crate) use execute::{StaticSchedule, execute_copy, execute_static, schedule_and_execute, try_execute_tiny};
use isa::{Isa, with_isa};
pub(crate) use kernels::offsets::PointerPair;
pub(crate) use schedule::CpuSchedule;

use crate::plan::PlanRef;

impl CpuSchedule {
    /// Schedules `plan` for this CPU.
    pub(crate) fn new(plan: &PlanRef<'_>) -> Self {
        Self::for_capabilities(plan, &Cpu::detect().capabilities)
    }

    /// Names the executor, its kernel and the instruction set. `plan` is the one that was scheduled.
    pub(crate) fn explain(&self, plan: &PlanRef<'_>) -> impl fmt::Display {
        fmt::from_fn(|f| {
            self.describe(plan, f)?;
            write!(f, ", {}", with_isa!(Cpu::detect().level, |isa| isa.name()))
        })
    }
}
