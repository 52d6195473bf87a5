//! Plans that outlive a call: in a constant, or in a [`Plan`](crate::Plan).

use core::fmt;

use crate::cpu::{CpuSchedule, StaticSchedule};
use crate::element::{ElementOp, OwnedArguments};
use crate::error::CopyError;
use crate::error::message::const_unwrap;
use crate::layout::{BoundsPredicate, DescriptorRef, MAX_RANK, Outline};
use crate::plan::{Axis, CopyBounds, CopyOperands, CopyPlan, CopySpec, InlinePlan, InlineVec, StaticInfo, StaticMask};

/// What the compiler derives from the types of an unconverted copy.
pub(crate) struct StaticPlan {
    pub(super) info: StaticInfo,
    /// `None` unless every layout is static and unpadded.
    pub(super) scheduled: Option<ScheduledStaticPlan>,
}

pub(super) struct ScheduledStaticPlan {
    pub bounds: CopyBounds,
    pub plan: InlinePlan,
    pub schedule: StaticSchedule,
}

impl StaticPlan {
    /// For constants: an error that does not depend on run-time values stops the build.
    #[track_caller]
    pub const fn new<T>(outlines: CopyOperands<&'static Outline>) -> Self {
        use {CopyOperands::*, DescriptorRef::Strided};
        let info = StaticInfo::validated(outlines);
        let operands = match outlines {
            Pack(src) if let Some(src) = src.descriptor() => Pack(Strided(src)),
            Unpack(dst) if let Some(dst) = dst.descriptor() => Unpack(Strided(dst)),
            Copy(src, dst) if let (Some(src), Some(dst)) = (src.descriptor(), dst.descriptor()) => {
                Copy(Strided(src), Strided(dst))
            }
            _ => return Self { info, scheduled: None },
        };
        let mut plan = InlinePlan::scalar(ElementOp::identity::<T>());
        let bounds = const_unwrap!(CopyBounds::without_buffers(operands, plan.op));
        plan.add_strided_axes(operands.as_strided().unwrap(), StaticMask::ALL, &bounds);
        let schedule = StaticSchedule::new(&plan.nest, size_of::<T>());
        Self { info, scheduled: Some(ScheduledStaticPlan { bounds, plan, schedule }) }
    }

    /// For layouts that are planned at run time even if they are static. It stops the build as [`Self::new`] does.
    #[track_caller]
    pub const fn deferred(outlines: CopyOperands<&'static Outline>) -> Self {
        Self { info: StaticInfo::validated(outlines), scheduled: None }
    }
}

#[cfg(feature = "std")]
type OwnedPredicates = Box<[BoundsPredicate]>;
/// Without an allocator, no plan has predicates.
#[cfg(not(feature = "std"))]
type OwnedPredicates = &'static [BoundsPredicate];

/// A plan with its CPU schedule, and the GPU launches that have been prepared for it.
pub(super) struct StoredPlan {
    pub bounds: CopyBounds,
    pub plan: CopyPlan<InlineVec<Axis, MAX_RANK>, OwnedPredicates>,
    pub arguments: OwnedArguments,
    pub schedule: CpuSchedule,
    #[cfg(feature = "cuda")]
    pub launches: crate::cuda::CopyLaunchCache,
}

impl StoredPlan {
    pub fn new(spec: &CopySpec<'_>) -> Result<Self, CopyError> {
        spec.with_plan(&CopyBounds::without_buffers(spec.operands, spec.op)?, |plan, bounds| {
            let mut axes = InlineVec::new(Axis::UNIT);
            plan.nest.axes.iter().for_each(|axis| *axes.grow() = *axis);
            let predicates = cfg_select! {
                feature = "std" => plan.predicates.list.into(),
                _ => &[][..],
            };
            Self {
                bounds: *bounds,
                plan: plan.with_storage(axes, predicates),
                arguments: OwnedArguments::new(spec.arguments),
                schedule: CpuSchedule::new(plan),
                #[cfg(feature = "cuda")]
                launches: Default::default(),
            }
        })
    }

    /// Whether `plan` differs at most in which of its values are static.
    #[cfg(feature = "cuda")]
    pub fn is_equivalent_to(&self, plan: &crate::plan::PlanRef<'_>) -> bool {
        let mut stored = self.plan.as_ref();
        stored.nest.static_mask = plan.nest.static_mask;
        stored == *plan
    }

    /// Marks every value as the same on each call.
    pub fn bake(&mut self) {
        self.plan.nest.static_mask = StaticMask::ALL;
        #[cfg(feature = "cuda")]
        drop(core::mem::take(&mut self.launches));
    }
}

impl fmt::Display for StoredPlan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.bounds.is_empty {
            return f.write_str("nothing to copy");
        }
        let plan = &self.plan.as_ref();
        write!(f, "{plan}\ncpu: {}", self.schedule.explain(plan))?;
        #[cfg(feature = "cuda")]
        write!(
            f,
            "\ncuda: {}",
            crate::cuda::explain_kernel(plan, &self.arguments.as_ref(), self.bounds.start_bytes(plan.op))
        )?;
        Ok(())
    }
}
