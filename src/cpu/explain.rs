//! Describes a schedule in words.

use core::fmt;

use super::schedule::tiling::{Microkernel, StoreMode};
use super::schedule::{BoxStrategy, ChunkLoops, CpuSchedule, LoopKernel, StridedSchedule};
use crate::plan::PlanRef;

impl CpuSchedule {
    /// Writes the executor and its kernel. `plan` is the one that was scheduled.
    pub(super) fn describe(&self, plan: &PlanRef<'_>, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let chunk_bytes = ChunkLoops::new(plan.nest.axes, plan.op.src_bytes()).chunk_bytes;
        let (executor, is_nontemporal) = match self {
            Self::Strided(StridedSchedule::Scalar) => ("scalar loops", false),
            Self::PredicatedScalar => ("predicated scalar loops", false),
            Self::ContiguousCast { is_nontemporal } => ("contiguous cast", *is_nontemporal),
            Self::Strided(StridedSchedule::Loops(kernel)) => {
                let kernel = match kernel {
                    LoopKernel::Chunks(_) => "copy",
                    LoopKernel::Transpose(_) => "transpose",
                    LoopKernel::Interleave => "interleave",
                    LoopKernel::Deinterleave(_) => "deinterleave",
                };
                write!(f, "{kernel} {chunk_bytes}-byte chunks in ")?;
                ("untiled loops", false)
            }
            Self::Strided(StridedSchedule::Tiles(tiling)) => {
                let kernel = match tiling.kernel {
                    Microkernel::Runs | Microkernel::Chunks => "copy",
                    Microkernel::Transpose => "transpose",
                    Microkernel::Interleave => "interleave",
                    Microkernel::Deinterleave { .. } => "deinterleave",
                    Microkernel::Shuffle { .. } => "shuffle",
                };
                write!(f, "{kernel} {chunk_bytes}-byte chunks in ")?;
                let executor = match tiling.store_mode {
                    _ if tiling.single_thread_kernel.is_some() => "untiled loops on one thread, or tiles on several",
                    StoreMode::Staged => "staged tiles",
                    StoreMode::Direct | StoreMode::NonTemporal => "tiles",
                };
                (executor, tiling.store_mode == StoreMode::NonTemporal)
            }
            Self::Boxes(schedule) => match schedule.strategy {
                BoxStrategy::Whole => ("boxes", false),
                BoxStrategy::PaddedRows { is_nontemporal, .. } => ("padded rows", is_nontemporal),
                BoxStrategy::Borders(_) => ("boxes of the borders and the interior", false),
                BoxStrategy::Blocks { is_nontemporal, .. } => ("boxes within blocks", is_nontemporal),
            },
        };
        write!(f, "{executor}{}", if is_nontemporal { " with non-temporal stores" } else { "" })
    }
}
