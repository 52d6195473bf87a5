//! Prepares, caches and launches the kernels of a batch.

use std::cell::Cell;

use super::buffer::{DeviceBuffer, DeviceBufferMut};
use super::cache::LaunchCache;
use super::device::{ContextId, get_properties};
use super::launch::{Launch, check_alignment, launch_kernels};
use super::queue::{BufferGuard, LaunchContext, Queue};
use crate::cuda::codegen::batch::lower_batch;
use crate::cuda::codegen::spec::{KernelProvider, Signature};
use crate::cuda::schedule::input::Alignments;
use crate::error::Error;
use crate::plan::BatchEntry;

pub(crate) type BatchLaunchCache = LaunchCache<Vec<Launch>>;

thread_local! {
    /// Vectors that are kept only for their allocations.
    static SCRATCH: Cell<(Vec<BufferGuard<'static>>, Vec<[u64; 2]>)> = Cell::default();
}

/// Reuses a vector's allocation for guards of another lifetime.
fn recycle_guards<'b>(mut guards: Vec<BufferGuard<'_>>) -> Vec<BufferGuard<'b>> {
    guards.clear();
    guards.into_iter().map(|_| unreachable!("the vector is empty")).collect()
}

/// Queues `entries`. With no `sources`, they read from `destinations`.
///
/// # Safety
/// Each entry accesses only bytes of its buffers, no entry writes what another accesses, and `cache` has been used with
/// no other entries.
pub(crate) unsafe fn launch_batch<'a, 'b>(
    entries: impl ExactSizeIterator<Item = BatchEntry<'a>> + Clone,
    cache: &BatchLaunchCache,
    sources: impl Iterator<Item = &'b dyn DeviceBuffer>,
    destinations: impl Iterator<Item = &'b mut dyn DeviceBufferMut>,
    queue: Queue<'_>,
) -> Result<(), Error> {
    let mut destinations = destinations.peekable();
    let Some(owner) = destinations.peek().map(|first| first.owner_stream().clone()) else { return Ok(()) };
    let launch_context = LaunchContext::new(queue)?;
    let (guards, mut addresses) = SCRATCH.try_with(Cell::take).unwrap_or_default();
    let mut guards = recycle_guards(guards);
    for source in sources {
        guards.push(launch_context.read(source)?);
    }
    let source_count = guards.len();
    for destination in destinations {
        guards.push(launch_context.write(destination)?);
    }
    let (src, dst) = guards.split_at(source_count);
    let src = if src.is_empty() { dst } else { src };

    let combine = |guards: &[BufferGuard<'_>]| guards.iter().fold(0, |bits, guard| bits | guard.address);
    let (context, alignments) = (launch_context.stream.context(), Alignments::of(combine(src), combine(dst)));
    let launches = cache.get_or_prepare((ContextId::of(context), alignments), || {
        let (gpu, provider) = get_properties(context)?;
        let launches = lower_batch(entries.clone(), alignments, gpu, provider.parameter_limit())?;
        launches.into_iter().map(|(spec, arguments)| Launch::new(context, &spec, arguments)).collect()
    })?;
    // The driver reads the addresses of a launch's unused capacity too.
    let get_capacity = |launch: &Launch| {
        if let Signature::Batch { region_capacity, .. } = launch.signature { region_capacity } else { 0 }
    };
    addresses.resize(entries.len() + launches.iter().map(get_capacity).max().unwrap_or(0), [0; 2]);
    for (pair, BatchEntry { plan, src: from, dst: to, .. }) in addresses.iter_mut().zip(entries) {
        *pair = [src[from.buffer].address + from.byte_offset as u64, dst[to.buffer].address + to.byte_offset as u64];
        check_alignment(plan.op, *pair)?;
    }
    // SAFETY: the launches were prepared for these entries, `context` and `alignments`. By this function's
    // preconditions, the entries lie in the guarded buffers and do not conflict. `addresses` is padded, and `owner`
    // owns a destination.
    unsafe { launch_kernels(&launch_context, launches, &addresses, &mut guards, &owner) }?;
    let scratch = (recycle_guards(guards), addresses);
    // The slot is unavailable while the thread's destructors run.
    let _ = SCRATCH.try_with(|slot| slot.set(scratch));
    Ok(())
}
