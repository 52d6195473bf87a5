//! The plans of a batch's copies, stored compactly.

use std::collections::HashSet;
use std::sync::Arc;

use super::arena::{SliceArena, SliceId, reserve_gradually};
use crate::cpu::{self, CpuSchedule, PointerPair};
use crate::element::OwnedArguments;
use crate::error::CopyError;
use crate::layout::BoundsPredicate;
use crate::plan::{Axis, BatchEntry, BufferLocation, CopyBounds, CopyPlan, CopySpec, StaticMask};

#[derive(Default)]
pub(in crate::api) struct BatchPlan {
    /// Only the copies that write something.
    entries: Vec<Entry>,
    axes: SliceArena<Axis>,
    shared_parts: HashSet<Arc<SharedPart>>,
    /// The entries below this index are baked.
    baked_count: usize,
    traffic_bytes: usize,
    #[cfg(feature = "cuda")]
    pub launches: crate::cuda::BatchLaunchCache,
}

struct Entry {
    axes: SliceId,
    starts: [isize; 2],
    src: BufferLocation,
    dst: BufferLocation,
    shared: Arc<SharedPart>,
}

/// The parts of a plan that are large, but equal for most copies even of different shapes.
#[derive(PartialEq, Eq, Hash)]
struct SharedPart {
    /// Its starts are 0.
    plan: CopyPlan<(), Box<[BoundsPredicate]>>,
    arguments: OwnedArguments,
    schedule: CpuSchedule,
}

impl BatchPlan {
    /// Plans a copy whose operands' addresses count from `src` and `dst`. After an error, the batch is unchanged.
    pub fn push(
        &mut self,
        spec: &CopySpec<'_>,
        mut src: BufferLocation,
        mut dst: BufferLocation,
    ) -> Result<(), CopyError> {
        spec.with_plan(&CopyBounds::without_buffers(spec.operands, spec.op)?, |plan, bounds| {
            if bounds.is_empty {
                return;
            }
            let mut part = SharedPart {
                plan: plan.with_storage((), plan.predicates.list.into()),
                arguments: OwnedArguments::new(spec.arguments),
                schedule: CpuSchedule::new(plan),
            };
            let starts = [&mut part.plan.nest.src_start, &mut part.plan.nest.dst_start].map(std::mem::take);
            let shared = self.shared_parts.get(&part).cloned().unwrap_or_else(|| {
                let shared = Arc::new(part);
                self.shared_parts.insert(shared.clone());
                shared
            });
            let [src_offset, dst_offset] = bounds.start_bytes(plan.op);
            (src.byte_offset, dst.byte_offset) = (src.byte_offset + src_offset, dst.byte_offset + dst_offset);
            reserve_gradually(&mut self.entries, 1);
            self.entries.push(Entry { axes: self.axes.insert(plan.nest.axes), starts, src, dst, shared });
            let traffic_bytes = plan.size().saturating_mul(plan.op.src_bytes() + plan.op.dst_bytes());
            self.traffic_bytes = self.traffic_bytes.saturating_add(traffic_bytes);
            self.clear_launches();
        })
    }

    /// Marks every value of the copies so far as the same on each call.
    pub fn bake(&mut self) {
        self.baked_count = self.entries.len();
        self.clear_launches();
    }

    fn clear_launches(&mut self) {
        #[cfg(feature = "cuda")]
        drop(std::mem::take(&mut self.launches));
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    #[inline(always)]
    fn get_entry(&self, index: usize) -> BatchEntry<'_> {
        let Entry { axes, starts, src, dst, ref shared } = self.entries[index];
        let mut plan = shared.plan.with_storage(&self.axes[axes], &*shared.plan.predicates.list);
        [plan.nest.src_start, plan.nest.dst_start] = starts;
        if index < self.baked_count {
            plan.nest.static_mask = StaticMask::ALL;
        }
        BatchEntry { plan, arguments: &shared.arguments, src, dst }
    }

    #[cfg(feature = "cuda")]
    pub fn entries(&self) -> impl ExactSizeIterator<Item = BatchEntry<'_>> + Clone {
        (0..self.entries.len()).map(|index| self.get_entry(index))
    }

    /// `sources` has the first byte of each source buffer as its `src`, and `destinations` of each other as its `dst`.
    ///
    /// # Safety
    /// Each copy's buffers hold its views, with its types. No copy writes an element that another writes, or any reads.
    pub unsafe fn execute_on_host(&self, sources: &[PointerPair], destinations: &[PointerPair]) {
        cpu::share_among_threads(
            self.traffic_bytes,
            self.entries.len(),
            #[inline(always)]
            |range| {
                for index in range {
                    let BatchEntry { plan, arguments, src, dst } = self.get_entry(index);
                    let buffers = PointerPair { src: sources[src.buffer].src, dst: destinations[dst.buffer].dst };
                    let lowest = buffers.add_bytes([src.byte_offset, dst.byte_offset]);
                    // SAFETY: the entry is not empty, its buffers hold its views, and no other copy conflicts with it, so
                    // its operands are valid on any thread. The schedule and the arguments were stored with its plan.
                    unsafe { cpu::execute_copy(&plan, &self.entries[index].shared.schedule, arguments, lowest) }
                }
            },
        )
    }
}
