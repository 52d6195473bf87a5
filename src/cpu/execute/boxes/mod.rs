//! The general executor, which runs any plan.
//!
//! It splits the nest into boxes that are all data or all padding. Each is then a conversion, or an unconverted copy
//! from the source or from a pattern of fill values, which is scheduled like any other.

mod context;
mod convert;
mod fill;
mod nontemporal;
mod padded_rows;
mod split;

use context::BoxContext;
use fill::FillPattern;
use split::write_box;

use super::strided::Cpu;
use super::threads::share_among_threads;
use crate::cpu::isa::with_vector_isa;
use crate::cpu::kernels::offsets::PointerPair;
use crate::cpu::schedule::{BlockGrid, BoxSchedule, BoxStrategy, IndexBox};
use crate::element::ElementArguments;
use crate::plan::PlanRef;

/// # Safety
/// `plan` has valid operands whose first index is at `origin`, and `schedule` was made for it and for `cpu`.
#[inline(never)]
pub(super) unsafe fn execute(
    cpu: &Cpu,
    plan: &PlanRef<'_>,
    schedule: &BoxSchedule,
    arguments: &ElementArguments<'_>,
    origin: PointerPair,
) {
    // SAFETY: the operands are valid, so the whole nest is accessible, and it is the box that was scheduled.
    unsafe { execute_box(&BoxContext { cpu, plan, arguments, origin }, &mut IndexBox::whole(plan.nest.axes), schedule) }
}

/// # Safety
/// The box is accessible from `context`, and `schedule` was made for it.
unsafe fn execute_box(context: &BoxContext<'_>, index_box: &mut IndexBox<'_>, schedule: &BoxSchedule) {
    let (level, unresolved, [src_bytes, dst_bytes]) = (context.cpu.level, schedule.unresolved, context.element_bytes());
    let traffic_bytes = index_box.size().saturating_mul(src_bytes + dst_bytes);
    // SAFETY: parts, blocks and ranges of rows are disjoint subsets of the box, so each is accessible on its own
    // thread. The schedule has the box's unresolved predicates, and checked the conditions for non-temporal stores.
    unsafe {
        match schedule.strategy {
            BoxStrategy::Whole => {
                FillPattern::scope(context, |pattern| write_box(context, index_box, unresolved, pattern))
            }
            BoxStrategy::PaddedRows { ref rows, is_nontemporal } => {
                share_among_threads(traffic_bytes, rows.row_count, |range| {
                    FillPattern::scope(context, |pattern| match is_nontemporal {
                        true => with_vector_isa!(level, |isa| rows
                            .write_nontemporal(isa, context, index_box, range, pattern)),
                        false => rows.write(context, index_box, range, pattern),
                    })
                })
            }
            BoxStrategy::Borders(ref split) => index_box.for_each_part(split, |part| {
                execute_box(context, part, &BoxSchedule::new(context.plan, part, unresolved, &context.cpu.capabilities))
            }),
            BoxStrategy::Blocks { capacity, is_nontemporal } => {
                let grid = &BlockGrid::new(index_box, capacity);
                share_among_threads(traffic_bytes, grid.block_count(), |range| {
                    FillPattern::scope(context, |pattern| match is_nontemporal {
                        true => with_vector_isa!(level, |isa| nontemporal::write_blocks(
                            isa, context, grid, range, unresolved, pattern
                        )),
                        false => {
                            range.for_each(|index| write_box(context, &mut grid.get_block(index), unresolved, pattern))
                        }
                    })
                })
            }
        }
    }
}
