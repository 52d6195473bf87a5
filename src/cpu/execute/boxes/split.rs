//! Splits a box until each part is all data, all padding, or padded rows, and writes the parts.

use super::context::BoxContext;
use super::convert::convert_box;
use super::fill::FillPattern;
use crate::cpu::schedule::{IndexBox, PaddedRows, UnresolvedPredicates};

/// # Safety
/// The box is accessible from `context`, and `unresolved` includes every predicate that fails somewhere in it.
pub(super) unsafe fn write_box(
    context: &BoxContext<'_>,
    index_box: &mut IndexBox<'_>,
    unresolved: UnresolvedPredicates,
    pattern: &mut FillPattern<'_>,
) {
    let plan = context.plan;
    let Some(unresolved) = index_box.resolve_predicates(plan, unresolved) else { return };
    // SAFETY: the box and its parts are accessible, and `rows` is made for it. With no split left, no predicate is
    // unresolved: the box is in bounds in the destination, and in the source too unless it is padding.
    unsafe {
        if let Some(rows) = PaddedRows::new(plan, index_box, unresolved) {
            rows.write(context, index_box, 0..rows.row_count, pattern)
        } else if let Some(split) = index_box.find_split(plan, unresolved) {
            index_box.for_each_part(&split, |part| write_box(context, part, unresolved, pattern))
        } else if unresolved.is_padding {
            pattern.fill_box(context, index_box)
        } else if let Some(dtypes) = plan.op.dtypes() {
            convert_box(context, dtypes, index_box)
        } else {
            copy_data_box(context, index_box)
        }
    }
}

/// It is not inlined, so that the frames of its recursive caller stay small.
///
/// # Safety
/// The box is accessible from `context`, and all of it is in bounds in both operands.
#[inline(never)]
unsafe fn copy_data_box(context: &BoxContext<'_>, index_box: &IndexBox<'_>) {
    let get_strides = |i: usize| [index_box.axes[i].src, index_box.axes[i].dst];
    // SAFETY: these are the box's own addresses and strides, so its elements are copyable, distinct and within the span.
    unsafe {
        context.copy_box(index_box.extents(), context.plan.op.dst_bytes(), context.locate(index_box), get_strides)
    }
}
