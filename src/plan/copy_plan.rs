//! The device-independent plan of a copy, and how a [`CopySpec`] becomes one.

use core::fmt;
use core::ops::Deref;

use super::inline_vec::InlineVec;
use super::loop_nest::{Axis, InlineNest, LoopNest};
use super::predicates::{MAX_PREDICATES, PredicateSet, build_channel_index, compute_interval, find_bounding_box};
use super::spec::{AddressMap, CopyOperands, CopySpec, StaticMask};
use super::validate::{CopyBounds, OperandBounds, check_byte_size};
use crate::element::ElementOp;
use crate::error::CopyError;
use crate::layout::{BoundsPredicate, Descriptor, Interval, MAX_RANK, evaluate, packed_strides};

/// What a copy does, relative to the lowest address of each operand. `A` stores the axes, and `P` the predicates.
///
/// Copies that differ only in their offsets and their `ElementArguments` have equal plans.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct CopyPlan<A, P> {
    pub op: ElementOp,
    pub nest: LoopNest<A>,
    pub predicates: PredicateSet<P>,
}

/// The form of a plan that the back ends take.
pub(crate) type PlanRef<'a> = CopyPlan<&'a [Axis], &'a [BoundsPredicate]>;

/// A plan on the stack or in a constant.
pub(crate) type InlinePlan<const AXES: usize = MAX_RANK, const PREDICATES: usize = 0> =
    CopyPlan<InlineVec<Axis, AXES>, InlineVec<BoundsPredicate, PREDICATES>>;

impl<A, P> CopyPlan<A, P> {
    /// The same plan with other storage.
    #[inline(always)]
    pub const fn with_storage<B, Q>(&self, axes: B, predicates: Q) -> CopyPlan<B, Q> {
        CopyPlan { op: self.op, nest: self.nest.with_axes(axes), predicates: self.predicates.with_list(predicates) }
    }
}

impl<A: Deref<Target = [Axis]>, P: Deref<Target = [BoundsPredicate]>> CopyPlan<A, P> {
    #[inline(always)]
    pub fn as_ref(&self) -> PlanRef<'_> {
        self.with_storage(&*self.nest.axes, &*self.predicates.list)
    }
}

impl PlanRef<'_> {
    /// The number of indices that the nest visits, padding included.
    #[cfg(feature = "std")]
    #[inline]
    pub fn size(&self) -> usize {
        self.nest.axes.iter().map(|axis| axis.extent).product()
    }

    /// The number of addresses from the lowest in-bounds element of the source to the highest.
    pub fn src_span(&self) -> usize {
        match self.predicates.list {
            [] => self.nest.axes.iter().fold(1, |span, axis| span + (axis.extent - 1) * axis.src.unsigned_abs()),
            _ => self.predicates.src_span,
        }
    }
}

/// The fused axes, outermost first, and the element operation.
impl fmt::Display for PlanRef<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |select: fn(&Axis) -> isize| {
            fmt::from_fn(move |f| {
                let mut axes = self.nest.axes.iter().rev().enumerate();
                axes.try_for_each(|(i, axis)| write!(f, "{}{}", if i == 0 { "" } else { "," }, select(axis)))
            })
        };
        let (extents, src, dst) = (list(|axis| axis.extent as isize), list(|axis| axis.src), list(|axis| axis.dst));
        write!(f, "fused axes: ({extents}):({src}) -> ({extents}):({dst}), {}-byte elements", self.op.src_bytes())?;
        let mut mention = |applies: bool, text| if applies { write!(f, ", {text}") } else { Ok(()) };
        mention(self.predicates.src_count > 0, "padding filled")?;
        mention(self.predicates.dst_count > 0, "padding dropped")?;
        mention(self.predicates.channel().is_some(), "scaled")?;
        self.op.dtypes().map_or(Ok(()), |(src, dst)| write!(f, ", {} to {}", src.name(), dst.name()))
    }
}

impl CopySpec<'_> {
    /// Plans the copy on the stack, and passes the plan to `consume`. `bounds` must be those of this spec.
    ///
    /// `consume` gets bounds with the same required lengths, narrowed to the addresses that the plan accesses. The
    /// plan is meaningless if they are empty.
    #[inline(always)]
    pub fn with_plan<R>(
        &self,
        bounds: &CopyBounds,
        consume: impl FnOnce(&PlanRef<'_>, &CopyBounds) -> R,
    ) -> Result<R, CopyError> {
        self.with_masked_plan(bounds, self.static_info.mask, consume)
    }

    /// The same, but a plan with no predicates has only the static values of `mask`.
    #[inline(always)]
    pub fn with_masked_plan<R>(
        &self,
        bounds: &CopyBounds,
        mask: StaticMask,
        consume: impl FnOnce(&PlanRef<'_>, &CopyBounds) -> R,
    ) -> Result<R, CopyError> {
        let Some(operands) = self.operands.as_strided().filter(|_| !matches!(self.op, ElementOp::Normalize { .. }))
        else {
            // One extra predicate is the channel index, and one marks a source that is all padding.
            let count = self.operands.map(|view| AddressMap::new(view).predicates.len()).to_array();
            return match count[0].unwrap_or(0).max(1) + count[1].unwrap_or(0) + 1 {
                ..=4 => self.with_predicated_plan::<4, R>(*bounds, consume),
                _ => self.with_predicated_plan::<MAX_PREDICATES, R>(*bounds, consume),
            };
        };
        // A small capacity is faster to initialise, and lets the compiler unroll the planner's loops.
        macro_rules! select_capacity {
            ($($rank:pat => $capacity:expr),*) => {
                match operands.first().rank() {
                    $($rank => {
                        let mut plan = InlinePlan::<{ $capacity }>::scalar(self.op);
                        plan.add_strided_axes(operands, mask, bounds);
                        Ok(consume(&plan.as_ref(), bounds))
                    })*
                }
            };
        }
        select_capacity!(1 => 1, 2 => 2, 3 => 3, 4 => 4, _ => MAX_RANK)
    }

    #[inline(never)]
    fn with_predicated_plan<const PREDICATES: usize, R>(
        &self,
        mut bounds: CopyBounds,
        consume: impl FnOnce(&PlanRef<'_>, &CopyBounds) -> R,
    ) -> Result<R, CopyError> {
        let mut plan = InlinePlan::<MAX_RANK, PREDICATES>::scalar(self.op);
        plan.add_predicated_axes(self, &mut bounds)?;
        Ok(consume(&plan.as_ref(), &bounds))
    }
}

impl<const AXES: usize, const PREDICATES: usize> InlinePlan<AXES, PREDICATES> {
    /// The plan that copies one element.
    #[inline(always)]
    pub const fn scalar(op: ElementOp) -> Self {
        let predicates = const { PredicateSet::empty(InlineVec::new(BoundsPredicate::ALWAYS_FALSE)) };
        Self { op, nest: InlineNest::SCALAR, predicates }
    }

    /// Turns a scalar plan into that of `operands`, which have these `bounds`.
    #[inline(always)]
    pub const fn add_strided_axes(
        &mut self,
        operands: CopyOperands<&Descriptor>,
        mask: StaticMask,
        bounds: &CopyBounds,
    ) {
        if bounds.is_empty {
            return;
        }
        let (extents, mut packed, [src, dst]) = (operands.first().extents(), [0; AXES], operands.to_array());
        packed_strides(extents, &mut packed);
        let mut strides: [&[isize]; 2] = [&packed; 2];
        if let Some(src) = src {
            (strides[0], self.nest.src_start) = (src.strides(), (src.offset() - bounds.src.start) as isize);
        }
        if let Some(dst) = dst {
            (strides[1], self.nest.dst_start) = (dst.strides(), (dst.offset() - bounds.dst.start) as isize);
        }
        self.nest.add_axes(extents, strides, mask, &mut []);
    }

    /// Turns a scalar plan into that of any `spec`, and narrows its `bounds`.
    fn add_predicated_axes(&mut self, spec: &CopySpec<'_>, bounds: &mut CopyBounds) -> Result<(), CopyError> {
        let channel = matches!(spec.op, ElementOp::Normalize { .. }).then(|| build_channel_index(spec)).transpose()?;
        if bounds.is_empty {
            return Ok(());
        }
        let shape = spec.operands.first().extents();
        let (rank, mut packed, mut mask) = (shape.len(), [0; MAX_RANK], spec.static_info.mask);
        packed_strides(shape, &mut packed);
        let packed = AddressMap { offset: 0, strides: &packed[..rank], predicates: &[] };
        let [mut src, dst] = spec.operands.to_array().map(|view| view.map_or(packed, AddressMap::new));

        // Iterate only over the box of indices in which the destination can be written.
        let (mut origin, mut extents, bounding_box) = (&[0; MAX_RANK][..rank], shape, &mut None);
        if !dst.predicates.is_empty() {
            *bounding_box = find_bounding_box(shape, dst.predicates);
            let Some([box_origin, box_extents]) = bounding_box else {
                bounds.is_empty = true;
                return Ok(());
            };
            (origin, extents) = (&box_origin[..rank], &box_extents[..rank]);
            for axis in (0..rank).filter(|&axis| !mask.predicates && extents[axis] < shape[axis]) {
                mask.extents &= !(1 << axis);
            }
        }

        let interval = |predicate: &BoundsPredicate| compute_interval(predicate, origin, extents);
        let is_all_padding = bounds.src.required_len == 0
            || src.predicates.iter().any(|predicate| interval(predicate).is_never_below(predicate.limit));
        if is_all_padding {
            let (strides, predicates) = (&[0; MAX_RANK][..rank], &[BoundsPredicate::ALWAYS_FALSE]);
            src = AddressMap { offset: bounds.src.start as isize, strides, predicates };
        }
        let predicates = &mut self.predicates;
        [predicates.dst_count, predicates.src_count] = [dst, src].map(|operand| {
            let may_fail = operand.predicates.iter().filter(|each| !interval(each).is_always_below(each.limit));
            may_fail.inspect(|predicate| predicates.push(predicate, origin)).count() as u8
        });
        channel.inspect(|channel| predicates.push(channel, origin));

        let src_span;
        (self.nest.src_start, src_span) = narrow_bounds(&mut bounds.src, src, origin, extents, spec.op.src_bytes())?;
        (self.nest.dst_start, _) = narrow_bounds(&mut bounds.dst, dst, origin, extents, spec.op.dst_bytes())?;
        predicates.src_span = if is_all_padding || predicates.list.is_empty() { 0 } else { src_span };
        self.nest.add_axes(extents, [src.strides, dst.strides], mask, predicates.list.as_mut_slice());
        Ok(())
    }
}

/// Raises the start of `bounds` to the lowest in-bounds address of a box. Returns the offset of the box's origin from
/// there, and the span of its in-bounds addresses. It is an error if a byte offset overflows, even in the padding.
fn narrow_bounds(
    bounds: &mut OperandBounds,
    map: AddressMap<'_>,
    origin: &[usize],
    extents: &[usize],
    element_bytes: usize,
) -> Result<(isize, usize), CopyError> {
    let first = evaluate(map.offset, map.strides, origin);
    let Interval { min, max } = Interval::new(first, map.strides, extents);
    let elements = max.abs_diff(min.min(0)).max(min.unsigned_abs()) + 1;
    check_byte_size(elements.max(bounds.required_len), element_bytes)?;
    let start = min.clamp(bounds.start as isize, bounds.required_len as isize);
    bounds.start = start as usize;
    Ok((first - start, (max + 1).clamp(start, bounds.required_len as isize).abs_diff(start)))
}

/// One copy of a batch. It writes at least one byte.
#[cfg(feature = "std")]
#[derive(Clone, Copy)]
pub(crate) struct BatchEntry<'a> {
    pub plan: PlanRef<'a>,
    pub arguments: &'a crate::element::OwnedArguments,
    pub src: BufferLocation,
    pub dst: BufferLocation,
}

/// The lowest address of one operand of a [`BatchEntry`].
#[cfg(feature = "std")]
#[derive(Clone, Copy, Debug)]
pub(crate) struct BufferLocation {
    /// The index into the call's list of buffers.
    pub buffer: usize,
    pub byte_offset: usize,
}
