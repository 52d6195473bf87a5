//! Selects the CPU executor of a plan, and its parameters.
//!
//! A **chunk** is the longest run of bytes that is contiguous in both operands.

mod boxes;
mod index_box;
pub(super) mod limits;
mod loops;
mod padded_rows;
mod scalar;
pub(super) mod tiling;

pub(super) use boxes::{BoxSchedule, BoxStrategy};
pub(super) use index_box::{BlockGrid, IndexBox, UnresolvedPredicates, find_dense_run, get_dense_stride};
pub(super) use limits::CpuCapabilities;
pub(super) use loops::{ChunkLoops, LoopKernel};
pub(super) use padded_rows::PaddedRows;
pub(super) use scalar::{PredicatedScalarLoops, ScalarLoopNest};
use tiling::Tiling;

use crate::element::ElementOp;
use crate::plan::{Axis, PlanRef};

/// The executor of a copy. [`Self::Boxes`] can run every plan; the others are faster for the plans that they accept.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::large_enum_variant, reason = "constants and builds without an allocator cannot box the tiling")]
pub(crate) enum CpuSchedule {
    /// A copy with no predicates and no conversion.
    Strided(StridedSchedule),
    /// Three loops over the elements of a tiny copy that pads or converts.
    PredicatedScalar,
    /// The cast of one contiguous run.
    ContiguousCast { is_nontemporal: bool },
    /// Splits the index space into boxes that are all data or all padding.
    Boxes(BoxSchedule),
}

impl CpuSchedule {
    /// Schedules a plan that writes at least one byte.
    #[inline(always)]
    pub(super) fn for_capabilities(plan: &PlanRef<'_>, cpu: &CpuCapabilities) -> Self {
        match (plan.op, plan.nest.axes, plan.predicates.list) {
            (ElementOp::Identity { element_bytes }, axes, []) => {
                Self::Strided(StridedSchedule::new(axes, element_bytes, cpu))
            }
            (ElementOp::Cast { dst, .. }, [Axis { extent, src: 1, dst: 1 }], []) => {
                Self::ContiguousCast { is_nontemporal: cpu.allows_nontemporal_stores(extent * dst.size()) }
            }
            _ if PredicatedScalarLoops::accepts(plan) => Self::PredicatedScalar,
            _ => Self::Boxes(BoxSchedule::for_plan(plan, cpu)),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(clippy::large_enum_variant, reason = "constants and builds without an allocator cannot box the tiling")]
pub(crate) enum StridedSchedule {
    /// Three loops over the elements of a tiny copy.
    Scalar,
    /// Untiled loops around one kernel.
    Loops(LoopKernel),
    /// Cache-sized tiles.
    Tiles(Tiling),
}

impl StridedSchedule {
    /// It never panics, because the compiler evaluates it for every static layout.
    #[inline(always)]
    pub(super) const fn new(axes: &[Axis], element_bytes: usize, cpu: &CpuCapabilities) -> Self {
        if ScalarLoopNest::accepts(axes, element_bytes) {
            return Self::Scalar;
        }
        let loops = ChunkLoops::new(axes, element_bytes);
        let kernel = loops.select_kernel();
        if loops.is_too_small_to_tile(kernel, cpu) { Self::Loops(kernel) } else { Self::try_tiles(&loops, kernel, cpu) }
    }

    #[inline(never)]
    const fn try_tiles(loops: &ChunkLoops<'_>, kernel: LoopKernel, cpu: &CpuCapabilities) -> Self {
        match Tiling::new(loops, kernel, cpu) {
            Some(tiling) => Self::Tiles(tiling),
            None => Self::Loops(kernel),
        }
    }
}
