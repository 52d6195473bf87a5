//! Recognises a padded copy whose rows are contiguous in both operands, and so can be written whole in one pass.

use super::index_box::{IndexBox, UnresolvedPredicates};
use super::limits::{FILL_PATTERN_BYTES, LANE_BYTES, LINE_BYTES};
use crate::element::ElementOp;
use crate::layout::BoundsPredicate;
use crate::plan::PlanRef;

/// A layer of this size amortises finding its rectangle of data.
const MIN_LAYER_BYTES: usize = 256;
/// This many rows of any size are written before their box could have been split.
const MAX_NARROW_ROWS: usize = 64;

/// One of the two loops of a layer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LayerLoop {
    pub axis: Option<usize>,
    pub len: usize,
}

impl LayerLoop {
    const UNIT: Self = Self { axis: None, len: 1 };

    #[inline(always)]
    pub fn get_step(self, predicate: &BoundsPredicate) -> isize {
        self.axis.map_or(0, |axis| predicate.steps[axis])
    }
}

/// A box as layers of rows of columns. No predicate varies within a column, or along both the columns and the rows, so
/// each layer is a rectangle of data surrounded by padding. The destination has no unresolved predicate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct PaddedRows {
    pub column_bytes: usize,
    pub columns: LayerLoop,
    pub rows: LayerLoop,
    pub first_layer_axis: usize,
    /// The number of rows in all layers.
    pub row_count: usize,
}

impl PaddedRows {
    /// `None` unless the box is an unconverted copy with some source padding, and is faster to write row by row.
    #[inline]
    pub fn new(plan: &PlanRef<'_>, index_box: &IndexBox<'_>, unresolved: UnresolvedPredicates) -> Option<Self> {
        let ElementOp::Identity { element_bytes } = plan.op else { return None };
        if unresolved.is_padding || unresolved.is_empty() || unresolved.includes_dst(plan) {
            return None;
        }
        let (extents, axes, predicates) = (index_box.extents(), index_box.axes, plan.predicates.src());
        let mut remaining = (0..axes.len()).filter(|&i| extents[i] > 1).peekable();
        let to_loop = |i: usize| LayerLoop { axis: Some(i), len: extents[i] };
        let (mut column_len, mut columns) = (1, LayerLoop::UNIT);
        while let Some(i) = remaining.next_if(|&i| [axes[i].src, axes[i].dst] == [column_len as isize; 2]) {
            if predicates.iter().any(|predicate| predicate.steps[i] != 0) {
                columns = to_loop(i);
                break;
            }
            column_len *= extents[i];
        }
        let rows =
            remaining.next_if(|&i| predicates.iter().all(|each| each.steps[i] == 0 || columns.get_step(each) == 0));
        let (rows, first_layer_axis) = (rows.map_or(LayerLoop::UNIT, to_loop), remaining.next().unwrap_or(axes.len()));
        let row_count = rows.len * extents[first_layer_axis..].iter().product::<usize>();
        let new = Self { column_bytes: column_len * element_bytes, columns, rows, first_layer_axis, row_count };
        let is_wide = new.row_bytes() >= 2 * LANE_BYTES && new.row_bytes().saturating_mul(rows.len) >= MIN_LAYER_BYTES;
        (new.row_bytes() <= FILL_PATTERN_BYTES && (is_wide || row_count <= MAX_NARROW_ROWS)).then_some(new)
    }

    /// At most [`FILL_PATTERN_BYTES`].
    #[inline(always)]
    pub fn row_bytes(&self) -> usize {
        self.columns.len * self.column_bytes
    }

    /// Whether the rows are close enough to the source's order that blocking would not save cache misses.
    pub(super) fn follows_source_order(&self, plan: &PlanRef<'_>) -> bool {
        let pitch = self.rows.axis.map_or(usize::MAX, |axis| plan.nest.axes[axis].src.unsigned_abs());
        self.row_bytes() >= 4 * LINE_BYTES || pitch <= 2 * self.row_bytes() / plan.op.dst_bytes()
    }
}
