//! Runs the executor that a schedule names.

mod boxes;
mod loops;
mod scratch;
mod strided;
#[cfg(feature = "parallel")]
mod thread_pool;
mod threads;
mod tile_cursor;
mod tile_tables;
mod tiles;

use core::convert::identity;
use core::ops::Deref;

pub(super) use strided::Cpu;
use strided::{execute_scalar, execute_strided, with_element_size};
#[cfg(feature = "mpi")]
pub(crate) use threads::disable_worker_threads;
pub(crate) use threads::share_among_threads;

use super::isa::{IsaLevel, with_isa, with_vector_isa};
use super::kernels::convert::{cast_run, cast_run_nontemporal};
use super::kernels::offsets::PointerPair;
use super::kernels::scalar::{MAX_UNROLLED_RANK, copy_predicated, copy_scalar, copy_unrolled};
use super::schedule::{
    ChunkLoops, CpuCapabilities, CpuSchedule, LoopKernel, PredicatedScalarLoops, ScalarLoopNest, StridedSchedule,
};
use crate::element::{ElementArguments, ElementOp, Numeric, OwnedArguments, with_element_types};
use crate::layout::BoundsPredicate;
use crate::plan::{Axis, CopyPlan, CopySpec, InlineNest, PlanRef};

/// # Safety
/// `plan` has valid operands at `lowest`, and `schedule` is [`CpuSchedule::new`] of it. The scale and the bias of
/// `arguments` are those that it was planned with.
#[inline(always)]
pub(crate) unsafe fn execute_copy(
    plan: &CopyPlan<impl Deref<Target = [Axis]>, impl Deref<Target = [BoundsPredicate]>>,
    schedule: &CpuSchedule,
    arguments: &OwnedArguments,
    lowest: PointerPair,
) {
    #[inline(never)]
    unsafe fn run_any(plan: &PlanRef<'_>, schedule: &CpuSchedule, arguments: &OwnedArguments, lowest: PointerPair) {
        // SAFETY: the operands are valid, and `CpuSchedule::new` used the capabilities of `Cpu::detect`.
        unsafe { execute_on(&Cpu::detect(), plan, schedule, &arguments.as_ref(), lowest) }
    }
    // SAFETY: the operands are valid, the origin is their first element, and a scalar schedule has at most three axes.
    unsafe {
        match (schedule, plan.op) {
            // Scalar loops need neither CPU detection nor the rest of the plan.
            (CpuSchedule::Strided(StridedSchedule::Scalar), ElementOp::Identity { element_bytes }) => {
                execute_scalar(&plan.nest.axes, element_bytes, lowest.locate_origin(&plan.nest, [element_bytes; 2]))
            }
            _ => run_any(&plan.as_ref(), schedule, arguments, lowest),
        }
    }
}

/// # Safety
/// `plan` has valid operands at `lowest`.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(crate) unsafe fn schedule_and_execute(plan: &PlanRef<'_>, arguments: &ElementArguments<'_>, lowest: PointerPair) {
    #[inline(never)]
    unsafe fn run_any(cpu: &Cpu, plan: &PlanRef<'_>, arguments: &ElementArguments<'_>, lowest: PointerPair) {
        // SAFETY: the operands are valid, and the schedule is made here, for this plan and this CPU.
        unsafe { execute_on(cpu, plan, &CpuSchedule::for_capabilities(plan, &cpu.capabilities), arguments, lowest) }
    }
    // SAFETY: the operands are valid, so the elements that the nest visits from its origin are copyable and distinct.
    unsafe {
        match (Cpu::detect(), plan.op, plan.predicates.list) {
            // Inlined into the planner, this is specialised for each low rank.
            (cpu, ElementOp::Identity { element_bytes }, []) => {
                cpu.copy_strided(plan.nest.axes, element_bytes, lowest.locate_origin(&plan.nest, [element_bytes; 2]))
            }
            (cpu, ..) => run_any(&cpu, plan, arguments, lowest),
        }
    }
}

/// # Safety
/// `plan` has valid operands at `lowest`, and `schedule` was made for it and the capabilities of `cpu`.
#[inline(always)]
pub(super) unsafe fn execute_on(
    cpu: &Cpu,
    plan: &PlanRef<'_>,
    schedule: &CpuSchedule,
    arguments: &ElementArguments<'_>,
    lowest: PointerPair,
) {
    let get_origin = || lowest.locate_origin(&plan.nest, [plan.op.src_bytes(), plan.op.dst_bytes()]);
    // SAFETY: the operands are valid and `get_origin` is the nest's first element, so each in-bounds element that it
    // visits is copyable. The schedule selected the executor, and its parameters, for this plan.
    unsafe {
        match schedule {
            CpuSchedule::Strided(schedule) => {
                execute_strided(cpu.level, plan.nest.axes, plan.op.src_bytes(), schedule, get_origin())
            }
            CpuSchedule::PredicatedScalar => {
                execute_predicated_scalar(&PredicatedScalarLoops::from_plan(plan), plan.op, arguments.fill, lowest)
            }
            CpuSchedule::ContiguousCast { is_nontemporal } => {
                execute_contiguous_cast(cpu.level, plan, *is_nontemporal, get_origin())
            }
            CpuSchedule::Boxes(schedule) => boxes::execute(cpu, plan, schedule, arguments, get_origin()),
        }
    }
}

/// Runs a copy of a few elements without a plan. Returns false, having done nothing, for any other copy.
///
/// # Safety
/// `spec` has valid operands at `lowest`. If its operation is the identity, the element is `T` and aligned.
#[inline(always)]
pub(crate) unsafe fn try_execute_tiny<T>(spec: &CopySpec<'_>, lowest: PointerPair) -> bool {
    #[inline(never)]
    unsafe fn try_predicated(spec: &CopySpec<'_>, lowest: PointerPair) -> bool {
        // SAFETY: the operands are valid at `lowest`, and the loops are theirs, accepted for this operation.
        let execute = |loops: &_| unsafe { execute_predicated_scalar(loops, spec.op, spec.arguments.fill, lowest) };
        PredicatedScalarLoops::from_spec(spec).as_ref().map(execute).is_some()
    }

    let (ElementOp::Identity { .. }, Some(operands)) = (spec.op, spec.operands.as_strided()) else {
        // SAFETY: the operands are valid at `lowest`.
        return unsafe { try_predicated(spec, lowest) };
    };
    let Some(loops) = ScalarLoopNest::from_operands(operands) else { return false };
    let [src, dst] = operands.map(|view| view.offset() - view.lowest_address()).to_array();
    // SAFETY: the offsets lead to index zero of valid, non-empty operands of `T`, whose elements the loops visit.
    unsafe {
        copy_scalar(&loops, lowest.src.cast::<T>().add(src.unwrap_or(0)), lowest.dst.cast::<T>().add(dst.unwrap_or(0)))
    };
    true
}

/// The schedule of an unconverted copy between static layouts, for the instruction set that is likely to run it.
pub(crate) struct StaticSchedule(StridedSchedule);

impl StaticSchedule {
    pub const fn new(nest: &InlineNest, element_bytes: usize) -> Self {
        let cpu = CpuCapabilities::new(IsaLevel::LIKELY_HAS_VECTORS);
        Self(StridedSchedule::new(nest.axes.as_slice(), element_bytes, &cpu))
    }
}

/// Runs a copy whose nest and schedule are constants. A tiny one is inlined into the caller.
///
/// # Safety
/// `nest` has valid operands at `lowest`, whose elements are `T` and aligned. `schedule` was made for it and for `T`.
#[inline(always)]
pub(crate) unsafe fn execute_static<T>(
    nest: &'static InlineNest,
    schedule: &'static StaticSchedule,
    lowest: PointerPair,
) {
    const MAX_UNROLLED_ELEMENTS: usize = 256;
    const MAX_UNROLLED_BYTES: usize = 1024;
    /// From this size, a vector kernel amortises its call.
    const MIN_VECTOR_ELEMENTS: usize = 64;

    #[inline(never)]
    unsafe fn execute_large(axes: &[Axis], element_bytes: usize, schedule: &StaticSchedule, origin: PointerPair) {
        let cpu = Cpu::detect();
        // SAFETY: the elements that `axes` visits from `origin` are copyable. The constant schedule runs only on a CPU
        // with the capabilities that it was made for.
        unsafe {
            match cpu.level.has_vectors() == IsaLevel::LIKELY_HAS_VECTORS {
                true => execute_strided(cpu.level, axes, element_bytes, &schedule.0, origin),
                false => cpu.copy_strided(axes, element_bytes, origin),
            }
        }
    }

    let (axes, origin) = (nest.axes.as_slice(), lowest.locate_origin(nest, [size_of::<T>(); 2]));
    let loops = ChunkLoops::new(&axes[..axes.len().min(MAX_UNROLLED_RANK)], size_of::<T>());
    let size = loops.total_bytes() / size_of::<T>().max(1);
    // SAFETY: the operands are valid and `origin` is the nest's first element, so every element that `axes` visits is
    // copyable, and aligned. Past the first test, the rank is within the limit, so `loops` is the whole nest.
    unsafe {
        if axes.len() > MAX_UNROLLED_RANK || size > MAX_UNROLLED_ELEMENTS || loops.total_bytes() > MAX_UNROLLED_BYTES {
            return execute_large(axes, size_of::<T>(), schedule, origin);
        }
        if size >= MIN_VECTOR_ELEMENTS
            && let kernel = loops.select_kernel()
            && !matches!(kernel, LoopKernel::Chunks(_))
        {
            let level = IsaLevel::detect();
            with_vector_isa!(level, |isa| return loops::execute_vectorized(isa, &loops, kernel, origin), ())
        }
        copy_unrolled(axes, origin.src.cast::<T>(), origin.dst.cast())
    }
}

/// # Safety
/// `loops` has valid operands for `op` and `fill` at `lowest`, and was accepted for `op`.
#[inline(never)]
unsafe fn execute_predicated_scalar(loops: &PredicatedScalarLoops, op: ElementOp, fill: &[u8], lowest: PointerPair) {
    #[inline(always)]
    fn cast<S: Numeric, D: Numeric>(value: S) -> D {
        D::from_f32(value.to_f32())
    }
    // SAFETY: the operands are valid, their predicates are those of `loops`, and each arm's types are those of `op`.
    unsafe {
        match op.dtypes() {
            None => with_element_size!(op.src_bytes(), |T| copy_predicated(loops, lowest, fill, identity::<T>)),
            Some(dtypes) => with_element_types!(dtypes, |S, D| copy_predicated(loops, lowest, fill, cast::<S, D>)),
        }
    }
}

/// # Safety
/// `plan` is a cast of one contiguous run, whose elements from `origin` are copyable.
#[inline(never)]
unsafe fn execute_contiguous_cast(level: IsaLevel, plan: &PlanRef<'_>, is_nontemporal: bool, origin: PointerPair) {
    let (Some(dtypes), [Axis { extent, .. }]) = (plan.op.dtypes(), plan.nest.axes) else {
        unreachable!("the schedule requires a cast")
    };
    let element_bytes = [dtypes.0.size(), dtypes.1.size()];
    share_among_threads(extent * (element_bytes[0] + element_bytes[1]), *extent, move |range| {
        let origin = origin.offset_elements([range.start as isize; 2], element_bytes);
        // SAFETY: the ranges are disjoint parts of the run, so each is copyable on its own thread.
        unsafe {
            match is_nontemporal {
                true => with_vector_isa!(level, |isa| cast_run_nontemporal(isa, dtypes, range.len(), origin)),
                false => with_isa!(level, |isa| cast_run(isa, dtypes, range.len(), origin)),
            }
        }
    })
}
