//! Schedules the entries of a batch, and packs them into as few launches as the parameter limit allows.

use std::collections::HashMap;
use std::num::NonZeroUsize;
use std::sync::Arc;

use lru::{DefaultHasher, LruCache};

use super::lower::lower_kernel;
use super::spec::{KernelArguments, KernelSpec, LoweredLaunch, Signature};
use crate::cuda::schedule::input::{Alignments, Gpu, VectorizedNest, is_uniform};
use crate::cuda::schedule::search::schedule_kernel;
use crate::error::CudaError;
use crate::plan::{BatchEntry, StaticMask};

/// The number of recent distinct entries whose schedules are reused.
const SCHEDULE_CAPACITY: NonZeroUsize = NonZeroUsize::new(4096).unwrap();

/// Compile time grows with the number of variants. From this many on, further entries get no literals.
const MAX_STATIC_VARIANTS: usize = 128;

/// The parameter bytes of a region: two addresses, its first block, and its variant and first argument.
const REGION_BYTES: usize = 24;

/// Rounds a length up to one of few capacities, so that batches share kernels.
fn round_capacity(len: usize) -> usize {
    len.max(8).next_power_of_two().min(len.max(1).next_multiple_of(64))
}

/// The regions of one launch, as in the `Regions` of `batch.cu`.
#[derive(Default)]
struct RegionTable {
    first_blocks: Vec<u32>,
    variants_and_starts: Vec<u32>,
    arguments: KernelArguments,
    /// Regions with equal arguments share them.
    starts: HashMap<Vec<u32>, usize, DefaultHasher>,
}

impl RegionTable {
    fn can_hold(&self, KernelArguments { values, block_count, .. }: &KernelArguments, parameter_limit: usize) -> bool {
        let len = self.arguments.values.len() + if self.starts.contains_key(values) { 0 } else { values.len() };
        REGION_BYTES * round_capacity(self.first_blocks.len() + 1) + 4 * round_capacity(len) <= parameter_limit
            && self.arguments.block_count + block_count <= i32::MAX as u32
    }

    fn push(&mut self, variant: u16, region: &KernelArguments) {
        let all = &mut self.arguments;
        let start = self.starts.get(&region.values).copied().unwrap_or_else(|| {
            self.starts.insert(region.values.clone(), all.values.len());
            all.values.extend(&region.values);
            all.values.len() - region.values.len()
        });
        self.first_blocks.push(all.block_count);
        self.variants_and_starts.push(u32::from(variant) << 16 | start as u32);
        all.region_count += 1;
        all.block_count += region.block_count;
        all.shared_bytes = all.shared_bytes.max(region.shared_bytes);
    }

    /// Moves the regions, if any, to a new launch, whose `copies` are still empty. So that launches share kernels, it
    /// takes the capacities of an earlier one if they suffice, or else gives the arguments all of `available_bytes`.
    fn flush(&mut self, launches: &mut Vec<LoweredLaunch>, available_bytes: Option<usize>) {
        let Self { first_blocks, variants_and_starts, arguments, .. } = std::mem::take(self);
        let (regions, len) = (first_blocks.len(), arguments.values.len());
        if regions == 0 {
            return;
        }
        let earlier = launches.iter().rev().take(64).find_map(|launch| match launch.0.signature {
            Signature::Batch { region_capacity: r, argument_capacity: a } if regions <= r && len <= a => Some((r, a)),
            _ => None,
        });
        let remaining = available_bytes.map(|bytes| (bytes - REGION_BYTES * round_capacity(regions)) / 4);
        let (region_capacity, argument_capacity) =
            earlier.unwrap_or((round_capacity(regions), remaining.unwrap_or(round_capacity(len))));
        let mut values = vec![u32::MAX; 2 * region_capacity + argument_capacity];
        for (i, field) in [&first_blocks, &variants_and_starts, &arguments.values].into_iter().enumerate() {
            values[i * region_capacity..][..field.len()].copy_from_slice(field);
        }
        let spec =
            KernelSpec { signature: Signature::Batch { region_capacity, argument_capacity }, copies: Arc::default() };
        launches.push((spec, KernelArguments { values, ..arguments }));
    }
}

/// Returns launches that run `entries` in order. `alignments` are those of the buffers.
pub(crate) fn lower_batch<'a>(
    entries: impl Iterator<Item = BatchEntry<'a>> + Clone,
    alignments: Alignments,
    gpu: Gpu,
    parameter_limit: usize,
) -> Result<Vec<LoweredLaunch>, CudaError> {
    let count_bytes = |entry: BatchEntry<'_>| entry.plan.size() as f64 * entry.plan.op.src_bytes() as f64;
    let total_bytes: f64 = entries.clone().map(count_bytes).sum();
    let (mut launches, mut table) = (Vec::new(), RegionTable::default());
    let (mut variants, mut schedules) =
        (HashMap::<_, _, DefaultHasher>::default(), LruCache::sparse(SCHEDULE_CAPACITY));
    for entry in entries {
        let alignments = alignments.offset_by(entry.src.byte_offset as u64, entry.dst.byte_offset as u64);
        let (variant, arguments) = schedules.try_get_or_insert((entry.plan, entry.arguments, alignments), || {
            let (mut plan, element_arguments, count) = (entry.plan, entry.arguments.as_ref(), variants.len());
            if count >= MAX_STATIC_VARIANTS {
                plan.nest.static_mask = StaticMask::NONE;
            }
            let nest = VectorizedNest::new(&plan, is_uniform(element_arguments.fill), alignments);
            let kernel = schedule_kernel(&nest, Gpu { share: count_bytes(entry) / total_bytes, ..gpu });
            let (copy, arguments) = lower_kernel(&kernel, &element_arguments)?;
            // An entry that fits no table is launched as a single copy.
            let variant = match u16::try_from(count) {
                Ok(next) if RegionTable::default().can_hold(&arguments, parameter_limit) => {
                    Ok(*variants.entry(copy).or_insert(next))
                }
                _ => Err(KernelSpec::new_copy(copy, &arguments, parameter_limit)),
            };
            Ok::<_, CudaError>((variant, arguments))
        })?;
        if variant.is_err() || !table.can_hold(arguments, parameter_limit) {
            table.flush(&mut launches, Some(parameter_limit));
        }
        match variant {
            Ok(variant) => table.push(*variant, arguments),
            Err(spec) => launches.push((spec.clone(), arguments.clone())),
        }
    }
    table.flush(&mut launches, None);

    let mut variants = Vec::from_iter(variants);
    variants.sort_unstable_by_key(|variant| variant.1);
    let copies: Arc<[_]> = variants.into_iter().map(|variant| variant.0).collect();
    launches.iter_mut().filter(|launch| launch.0.copies.is_empty()).for_each(|launch| launch.0.copies = copies.clone());
    Ok(launches)
}
