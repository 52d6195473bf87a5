//! Schedules the general executor, which splits a nest into boxes that are all data or all padding.

use super::index_box::{IndexBox, Split, UnresolvedPredicates, find_dense_run};
use super::limits::{BLOCK_STAGING_BYTES, CONVERSION_STAGING_BYTES, CpuCapabilities};
use super::padded_rows::PaddedRows;
use crate::plan::PlanRef;

/// A block that needs no staging buffer only has to stay in the level-2 cache while its boxes are written.
const UNSTAGED_BLOCK_BYTES: usize = 256 << 10;
/// Data in runs of this size loses little if the padding between the runs is written in another pass.
const LONG_RUN_BYTES: usize = 1024;
/// A contiguous run of this many elements converts at full speed without staging.
const MIN_UNSTAGED_RUN_LEN: usize = 64;

/// How one box of a plan is traversed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct BoxSchedule {
    pub unresolved: UnresolvedPredicates,
    pub strategy: BoxStrategy,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum BoxStrategy {
    /// Splits the whole box at once: it fits in the cache, or needs no split.
    Whole,
    /// Writes whole rows, padding included. With non-temporal stores, the destination is one run.
    PaddedRows { rows: PaddedRows, is_nontemporal: bool },
    /// Splits off thin borders, so that the interior is one large box. Each part has a schedule of its own.
    Borders(Split),
    /// Splits one block of at most `capacity` elements at a time, so that no memory is fetched twice.
    Blocks { capacity: usize, is_nontemporal: bool },
}

impl BoxSchedule {
    pub(crate) fn for_plan(plan: &PlanRef<'_>, cpu: &CpuCapabilities) -> Self {
        Self::new(plan, &IndexBox::whole(plan.nest.axes), UnresolvedPredicates::all(plan), cpu)
    }

    /// `unresolved` must include every predicate that fails somewhere in `index_box`.
    pub fn new(
        plan: &PlanRef<'_>,
        index_box: &IndexBox<'_>,
        unresolved: UnresolvedPredicates,
        cpu: &CpuCapabilities,
    ) -> Self {
        let (size, extents, axes) = (index_box.size(), index_box.extents(), index_box.axes);
        let (src_bytes, dst_bytes, converts) = (plan.op.src_bytes(), plan.op.dst_bytes(), plan.op.dtypes().is_some());
        let is_staged = converts
            && find_dense_run(extents, |i, stride| [axes[i].src, axes[i].dst] == [stride; 2]).1 < MIN_UNSTAGED_RUN_LEN;
        let block_bytes = if is_staged { CONVERSION_STAGING_BYTES } else { UNSTAGED_BLOCK_BYTES };
        if size.saturating_mul(src_bytes.max(dst_bytes)) <= block_bytes || size == 1 {
            let rows = PaddedRows::new(plan, index_box, unresolved);
            let strategy =
                rows.map_or(BoxStrategy::Whole, |rows| BoxStrategy::PaddedRows { rows, is_nontemporal: false });
            return Self { unresolved, strategy };
        }
        let Some(unresolved) = index_box.resolve_predicates(plan, unresolved) else {
            return Self { unresolved, strategy: BoxStrategy::Whole };
        };

        let written_bytes = size.saturating_mul(dst_bytes);
        let (only_copies, is_large) =
            (!converts && !unresolved.is_padding, cpu.allows_nontemporal_stores(written_bytes));
        let strategy = if only_copies && unresolved.is_empty() {
            BoxStrategy::Whole
        } else if let Some(rows) =
            PaddedRows::new(plan, index_box, unresolved).filter(|rows| rows.follows_source_order(plan))
        {
            let is_dst_dense = find_dense_run(extents, |i, stride| axes[i].dst == stride).1 == size;
            BoxStrategy::PaddedRows { rows, is_nontemporal: is_large && is_dst_dense }
        } else if only_copies
            && let Some(split) = index_box.find_split(plan, unresolved)
            && extents[split.axis] - split.certain.len() <= extents[split.axis] / 4
            && split.certain.len() * axes[split.axis].dst as usize * dst_bytes >= LONG_RUN_BYTES
        {
            BoxStrategy::Borders(split)
        } else {
            // The hardware prefetcher keeps up with a source that is read in order, and staging would only stall it.
            let is_source_bound = axes[0].src == 1 && written_bytes / 3 < plan.src_span() * src_bytes;
            let is_nontemporal = is_large && !is_source_bound && dst_bytes <= BLOCK_STAGING_BYTES;
            let capacity = (block_bytes / src_bytes.max(dst_bytes)).max(1);
            let capacity = if is_nontemporal { capacity.min(BLOCK_STAGING_BYTES / dst_bytes) } else { capacity };
            BoxStrategy::Blocks { capacity, is_nontemporal }
        };
        Self { unresolved, strategy }
    }
}
