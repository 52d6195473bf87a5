//! What every step of the box executor needs, and the unconverted copy of one box.

use crate::cpu::execute::strided::Cpu;
use crate::cpu::kernels::offsets::PointerPair;
use crate::cpu::schedule::IndexBox;
use crate::element::ElementArguments;
use crate::layout::MAX_RANK;
use crate::plan::{Axis, InlineNest, PlanRef, StaticMask};

/// A box is **accessible** from a context if, from `origin`, its in-bounds elements are valid operands of `plan`.
#[derive(Clone, Copy)]
pub(super) struct BoxContext<'a> {
    pub cpu: &'a Cpu,
    pub plan: &'a PlanRef<'a>,
    pub arguments: &'a ElementArguments<'a>,
    /// The addresses of the nest's first index, which may be padding.
    pub origin: PointerPair,
}

impl BoxContext<'_> {
    /// The sizes of a source and a destination element.
    #[inline(always)]
    pub fn element_bytes(&self) -> [usize; 2] {
        [self.plan.op.src_bytes(), self.plan.op.dst_bytes()]
    }

    /// The addresses of a box's first element.
    #[inline(always)]
    pub fn locate(&self, index_box: &IndexBox<'_>) -> PointerPair {
        self.origin.offset_elements(index_box.origin_offsets(), self.element_bytes())
    }

    /// Plans and runs the unconverted copy of a box. `extents` are innermost first, and `get_strides` gives an axis's
    /// strides in the source and in the destination.
    ///
    /// # Safety
    /// Those elements from `origin` are copyable and have distinct destinations, and the source's span is mapped.
    #[inline]
    pub unsafe fn copy_box(
        &self,
        extents: &[usize],
        element_bytes: usize,
        origin: PointerPair,
        get_strides: impl Fn(usize) -> [isize; 2],
    ) {
        let axes = (0..extents.len()).rev().filter(|&i| extents[i] > 1);
        macro_rules! copy_with_capacity {
            ($capacity:expr) => {{
                let (mut box_extents, mut src, mut dst, mut rank) = ([0; $capacity], [0; $capacity], [0; $capacity], 0);
                for i in axes {
                    (box_extents[rank], [src[rank], dst[rank]]) = (extents[i], get_strides(i));
                    rank += 1;
                }
                let mut nest = InlineNest::<{ $capacity }>::SCALAR;
                nest.add_axes(&box_extents[..rank], [&src, &dst], StaticMask::NONE, &mut []);
                copy_nest(self.cpu, &nest.axes, element_bytes, origin.locate_origin(&nest, [element_bytes; 2]))
            }};
        }
        // SAFETY: from its own first element, the nest visits exactly the box's elements.
        unsafe { if axes.clone().count() <= 4 { copy_with_capacity!(4) } else { copy_with_capacity!(MAX_RANK) } }
    }
}

/// # Safety
/// The elements that `axes` visits from `origin` are copyable and distinct, and the source's span is mapped.
#[inline(never)]
unsafe fn copy_nest(cpu: &Cpu, axes: &[Axis], element_bytes: usize, origin: PointerPair) {
    // SAFETY: the elements are copyable and have distinct destinations, and the span is mapped.
    unsafe { cpu.copy_strided(axes, element_bytes, origin) }
}

/// Calls `visit` at each index of the axes from `first_axis`, apart from the first that is longer than 1. It gets that
/// index's offsets, and the extent and the steps of that one axis.
#[inline(always)]
pub(super) fn for_each_layer<const N: usize>(
    extents: &[usize],
    first_axis: usize,
    get_steps: impl Fn(usize) -> [isize; N],
    mut visit: impl FnMut([isize; N], usize, [isize; N]),
) {
    let mut axes = (first_axis..extents.len()).filter(|&i| extents[i] > 1);
    let (row_count, row_steps) = axes.next().map_or((1, [0; N]), |i| (extents[i], get_steps(i)));
    for mut layer in 0..axes.clone().map(|i| extents[i]).product() {
        let mut offsets = [0; N];
        for i in axes.clone() {
            let (index, steps) = ((layer % extents[i]) as isize, get_steps(i));
            (offsets, layer) = (core::array::from_fn(|k| offsets[k] + index * steps[k]), layer / extents[i]);
        }
        visit(offsets, row_count, row_steps);
    }
}
