//! Writes a box row by row, padding included, in one pass and in the destination's order.

use core::ops::Range;

use super::context::BoxContext;
use super::fill::FillPattern;
use crate::cpu::isa::{Isa, VectorIsa, with_isa};
use crate::cpu::kernels::nontemporal_writer::NonTemporalWriter;
use crate::cpu::kernels::offsets::{OffsetPair, PointerPair, StridedOffsets};
use crate::cpu::kernels::padded_rows::UniformRows;
use crate::cpu::schedule::{IndexBox, PaddedRows};
use crate::layout::{BoundsPredicate, Interval, MAX_PADS, MAX_RANK};

impl PaddedRows {
    /// # Safety
    /// `self` was made for the box, and the rows `range` of it are accessible from `context`.
    #[inline(never)]
    pub(super) unsafe fn write(
        &self,
        context: &BoxContext<'_>,
        index_box: &IndexBox<'_>,
        range: Range<usize>,
        pattern: &mut FillPattern<'_>,
    ) {
        // SAFETY: these rows are accessible. Their data is where all source predicates hold, so it is copyable, and
        // `PaddedRows` has no destination predicate. `for_each` passes a row of the pattern as `fill`.
        with_isa! { context.cpu.level, |isa| isa.call(#[inline(always)] || unsafe {
            self.for_each(context, index_box, range, pattern, #[inline(always)] |rows| rows.write())
        })}
    }

    /// # Safety
    /// `self` was made for the box, the rows `range` of it are accessible from `context`, and its destination is one run.
    #[rustfmt::skip] // It would put each argument of the nested calls on a line of its own.
    pub(super) unsafe fn write_nontemporal(
        &self,
        isa: impl VectorIsa,
        context: &BoxContext<'_>,
        index_box: &IndexBox<'_>,
        range: Range<usize>,
        pattern: &mut FillPattern<'_>,
    ) {
        let dst = context.locate(index_box).dst.wrapping_add(range.start * self.row_bytes());
        // SAFETY: a row has at most `FILL_PATTERN_BYTES`. The rows arrive in order and are contiguous from `dst`, so
        // they are contiguous in the staging buffer too. Their data is in bounds, and `fill` is a row of the pattern.
        isa.call(#[inline(always)] || unsafe {
            NonTemporalWriter::scope(isa, dst, self.row_bytes(), #[inline(always)] |writer| {
                self.for_each(context, index_box, range, pattern, #[inline(always)] |rows| {
                    writer.write(rows.rows.len, #[inline(always)] |part, dst| {
                        let part = rows.slice(part);
                        UniformRows { origin: PointerPair { dst, ..part.origin }, ..part }.write()
                    })
                })
            })
        })
    }

    /// Passes the rows `range` of the box to `visit`, in order.
    #[inline(always)]
    fn for_each(
        &self,
        context: &BoxContext<'_>,
        index_box: &IndexBox<'_>,
        range: Range<usize>,
        pattern: &mut FillPattern<'_>,
        mut visit: impl FnMut(UniformRows),
    ) {
        let Self { column_bytes, columns, rows, first_layer_axis, .. } = *self;
        let (predicates, extents, row_bytes) = (context.plan.predicates.src(), index_box.extents(), self.row_bytes());
        let (fill, element_bytes) = (pattern.get(row_bytes), context.plan.op.dst_bytes() as isize);
        // The stride of an axis that is nearly all padding may overflow in bytes.
        let get_step = |i: usize| OffsetPair {
            src: index_box.axes[i].src.wrapping_mul(element_bytes),
            dst: index_box.axes[i].dst.wrapping_mul(element_bytes),
        };
        let row_step = rows.axis.map(get_step).unwrap_or_default();

        let mut layer = LayerCursor { index: [0; _], values: [0; _], origin: context.locate(index_box) };
        layer.values.iter_mut().zip(predicates).for_each(|(value, predicate)| *value = index_box.evaluate(predicate));
        let (mut layer_index, mut first_row, mut remaining) =
            (range.start / rows.len, range.start % rows.len, range.len());
        for (i, extent) in extents.iter().enumerate().skip(first_layer_axis) {
            layer.set_index(i, layer_index % extent, get_step(i), predicates);
            layer_index /= extent;
        }
        loop {
            let end_row = rows.len.min(first_row + remaining);
            let (mut data_columns, mut data_rows) = (0..columns.len, first_row..end_row);
            for (predicate, &value) in predicates.iter().zip(&layer.values) {
                match (columns.get_step(predicate), rows.get_step(predicate)) {
                    (0, step) => retain_in_bounds(&mut data_rows, value, step, rows.len, predicate.limit),
                    (step, _) => retain_in_bounds(&mut data_columns, value, step, columns.len, predicate.limit),
                }
            }
            if data_columns.is_empty() || data_rows.is_empty() {
                data_rows = end_row..end_row;
            }
            let padding = UniformRows {
                fill,
                leading_bytes: 0,
                data_bytes: row_bytes,
                trailing_bytes: 0,
                rows: StridedOffsets { len: rows.len, step: OffsetPair { src: 0, ..row_step } },
                origin: PointerPair { src: fill, ..layer.origin },
            };
            if first_row < data_rows.start {
                visit(padding.slice(first_row..data_rows.start));
            }
            if !data_rows.is_empty() {
                let (leading_bytes, data_bytes) =
                    (data_columns.start * column_bytes, data_columns.len() * column_bytes);
                let (trailing_bytes, rows) =
                    (row_bytes - leading_bytes - data_bytes, StridedOffsets { step: row_step, ..padding.rows });
                let origin = layer.origin.offset(OffsetPair { src: leading_bytes as isize, dst: 0 });
                let data = UniformRows { fill, leading_bytes, data_bytes, trailing_bytes, rows, origin };
                visit(data.slice(data_rows.clone()));
            }
            if data_rows.end < end_row {
                visit(padding.slice(data_rows.end..end_row));
            }
            (remaining, first_row) = (remaining - (end_row - first_row), 0);
            if remaining == 0 {
                return;
            }
            for (i, &extent) in extents.iter().enumerate().skip(first_layer_axis) {
                let next = if layer.index[i] + 1 < extent { layer.index[i] + 1 } else { 0 };
                layer.set_index(i, next, get_step(i), predicates);
                if next > 0 {
                    break;
                }
            }
        }
    }
}

/// Narrows `indices`, which are below `len`, to those for which `start + index · step` is in `0..limit`.
#[inline(always)]
fn retain_in_bounds(indices: &mut Range<usize>, start: isize, step: isize, len: usize, limit: isize) {
    let interval = Interval::new(start, &[step], &[len]);
    if !interval.is_always_below(limit) {
        let [in_bounds, _] = if step == 0 { [0..0, 0..0] } else { interval.indices_below(limit, step, len) };
        *indices = indices.start.max(in_bounds.start)..indices.end.min(in_bounds.end);
    }
}

/// A layer's first element: its index in the box, the value of each source predicate, and its addresses.
struct LayerCursor {
    index: [usize; MAX_RANK],
    values: [isize; MAX_PADS],
    origin: PointerPair,
}

impl LayerCursor {
    #[inline(always)]
    fn set_index(&mut self, axis: usize, index: usize, step: OffsetPair, predicates: &[BoundsPredicate]) {
        let distance = index as isize - core::mem::replace(&mut self.index[axis], index) as isize;
        for (value, predicate) in self.values.iter_mut().zip(predicates) {
            *value += distance * predicate.steps[axis];
        }
        self.origin = self.origin.offset(OffsetPair::default().add_scaled(step, distance));
    }
}
