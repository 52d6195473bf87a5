//! Copies so small that three scalar loops finish before any other executor has been set up.

use crate::element::ElementOp;
use crate::layout::{BoundsPredicate, Descriptor, DescriptorRef};
use crate::plan::{AddressMap, Axis, CopyOperands, CopySpec, PlanRef};

/// The maximum cost of an unconverted copy, where an element costs 1 and a row 2.
const MAX_STRIDED_COST: usize = 192;
const MAX_PADDED_ELEMENTS: usize = 128;
const MAX_CONVERTED_ELEMENTS: usize = 64;
/// From about this length, a row that is contiguous in both operands is faster in vectors.
const VECTOR_ROW_LEN: usize = 8;

/// Three loops, innermost first, in any memory order.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ScalarLoopNest(pub [Axis; 3]);

impl ScalarLoopNest {
    #[inline(always)]
    pub(super) const fn accepts(axes: &[Axis], element_bytes: usize) -> bool {
        let loops = Self::from_axes(axes);
        axes.len() <= 3 && loops.size() <= MAX_STRIDED_COST && loops.is_profitable() && has_scalar_kernel(element_bytes)
    }

    /// The first three of `axes`.
    #[inline(always)]
    pub const fn from_axes(axes: &[Axis]) -> Self {
        Self(match *axes {
            [] => [Axis::UNIT; 3],
            [a] => [a, Axis::UNIT, Axis::UNIT],
            [a, b] => [a, b, Axis::UNIT],
            [a, b, c, ..] => [a, b, c],
        })
    }

    /// The loops of valid, non-empty operands, from index zero and without a plan. `None` unless they are profitable.
    #[inline(always)]
    pub fn from_operands(operands: CopyOperands<&Descriptor>) -> Option<Self> {
        if operands.first().size() > MAX_STRIDED_COST {
            return None;
        }
        Self::from_strides(operands.first().extents(), operands.map(Descriptor::strides).to_array())
            .filter(Self::is_profitable)
    }

    /// An operand without strides is packed.
    #[inline(always)]
    fn from_strides(extents: &[usize], [src, dst]: [Option<&[isize]>; 2]) -> Option<Self> {
        if extents.len() > 3 {
            return None;
        }
        let [a, b, c] = reverse_and_pad(extents, 1);
        let strides = |operand: Option<&[isize]>| match operand {
            Some(strides) => reverse_and_pad(&strides[..extents.len()], 0),
            None => [1, a as isize, (a * b) as isize],
        };
        let (src, dst) = (strides(src), strides(dst));
        let axis = |i: usize, extent| Axis { extent, src: src[i], dst: dst[i] };
        Some(Self([axis(0, a), axis(1, b), axis(2, c)]))
    }

    #[inline(always)]
    const fn size(&self) -> usize {
        self.0[0].extent * self.0[1].extent * self.0[2].extent
    }

    #[inline(always)]
    const fn has_contiguous_rows(&self) -> bool {
        self.0[0].src == 1 && self.0[0].dst == 1
    }

    /// For an unconverted copy of at most [`MAX_STRIDED_COST`] elements.
    #[inline(always)]
    const fn is_profitable(&self) -> bool {
        let [row, rows, layers] = &self.0;
        (row.extent + 2) * rows.extent * layers.extent <= MAX_STRIDED_COST
            && (row.extent <= VECTOR_ROW_LEN || !self.has_contiguous_rows())
    }
}

/// Whether the scalar executors have code for this element size when they do not know the element type.
#[inline(always)]
const fn has_scalar_kernel(element_bytes: usize) -> bool {
    matches!(element_bytes, 1 | 2 | 4 | 8 | 16)
}

/// The last three of `values`, last first.
#[inline(always)]
fn reverse_and_pad<T: Copy>(values: &[T], padding: T) -> [T; 3] {
    match *values {
        [] => [padding; 3],
        [a] => [a, padding, padding],
        [b, a] => [a, b, padding],
        [.., c, b, a] => [a, b, c],
    }
}

/// A [`BoundsPredicate`] over a [`ScalarLoopNest`].
#[derive(Clone, Copy)]
pub(crate) struct ScalarPredicate {
    pub start: isize,
    pub steps: [isize; 3],
    pub limit: isize,
}

/// The loops of a copy with no scale and bias, and with at most two predicates, both of one operand.
pub(crate) struct PredicatedScalarLoops {
    pub loops: ScalarLoopNest,
    /// The offset of the first element from each operand's lowest address, which is out of bounds if it is padding.
    pub starts: [isize; 2],
    /// An unused predicate holds everywhere.
    pub predicates: [ScalarPredicate; 2],
    /// Whether the predicates are the source's, so that the fill value is written where they fail.
    pub writes_fill: bool,
}

impl PredicatedScalarLoops {
    #[inline(always)]
    pub(super) fn accepts(plan: &PlanRef<'_>) -> bool {
        let counts = [plan.predicates.src_count.into(), plan.predicates.dst_count.into()];
        plan.nest.axes.len() <= 3 && Self::is_profitable(&ScalarLoopNest::from_axes(plan.nest.axes), plan.op, counts)
    }

    /// The loops of a plan that this executor accepts.
    #[inline(always)]
    pub fn from_plan(PlanRef { nest, predicates, .. }: &PlanRef<'_>) -> Self {
        let (loops, starts) = (ScalarLoopNest::from_axes(nest.axes), [nest.src_start, nest.dst_start]);
        Self::new(loops, starts, [predicates.src(), predicates.dst()], |steps| [steps[0], steps[1], steps[2]])
    }

    /// The loops of a valid, non-empty spec, without a plan. `None` unless they are profitable.
    #[inline(always)]
    pub fn from_spec<'a>(spec: &CopySpec<'a>) -> Option<Self> {
        let (first, [src, dst]) = (spec.operands.first(), spec.operands.to_array());
        // A source that is all padding need not have a predicate that fails.
        if first.size() > MAX_PADDED_ELEMENTS || src.is_some_and(|src| src.bounding_view().size() == 0) {
            return None;
        }
        let split = |operand: Option<DescriptorRef<'a>>| match operand
            .map(|view| (AddressMap::new(view), view.bounding_view()))
        {
            Some((map, bounds)) => {
                (map.offset.wrapping_sub_unsigned(bounds.lowest_address()), Some(map.strides), map.predicates)
            }
            None => (0, None, &[][..]),
        };
        let (src, dst, rank) = (split(src), split(dst), first.extents().len());
        let loops = ScalarLoopNest::from_strides(first.extents(), [src.1, dst.1])?;
        Self::is_profitable(&loops, spec.op, [src.2.len(), dst.2.len()])
            .then(|| Self::new(loops, [src.0, dst.0], [src.2, dst.2], |steps| reverse_and_pad(&steps[..rank], 0)))
    }

    /// `predicate_counts` are the source's and the destination's.
    #[inline(always)]
    fn is_profitable(loops: &ScalarLoopNest, op: ElementOp, predicate_counts: [usize; 2]) -> bool {
        let has_vector_rows =
            predicate_counts == [0; 2] && loops.0[0].extent >= VECTOR_ROW_LEN && loops.has_contiguous_rows();
        matches!(predicate_counts, [..=2, 0] | [0, ..=2])
            && match op {
                ElementOp::Identity { element_bytes } => {
                    has_scalar_kernel(element_bytes) && loops.size() <= MAX_PADDED_ELEMENTS
                }
                ElementOp::Cast { .. } => !has_vector_rows && loops.size() <= MAX_CONVERTED_ELEMENTS,
                ElementOp::Normalize { .. } => false,
            }
    }

    #[inline(always)]
    fn new(
        loops: ScalarLoopNest,
        starts: [isize; 2],
        [src, dst]: [&[BoundsPredicate]; 2],
        select_steps: impl Fn(&[isize]) -> [isize; 3],
    ) -> Self {
        let predicates = core::array::from_fn(|i| match if dst.is_empty() { src.get(i) } else { dst.get(i) } {
            Some(each) => ScalarPredicate { start: each.start, steps: select_steps(&each.steps), limit: each.limit },
            None => ScalarPredicate { start: 0, steps: [0; 3], limit: 1 },
        });
        Self { loops, starts, predicates, writes_fill: dst.is_empty() }
    }
}
