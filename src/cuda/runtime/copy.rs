//! Prepares, caches and launches the kernel of a single copy.

use std::cell::RefCell;
use std::fmt::Display;
use std::hash::BuildHasher;
use std::slice;

use lru::{DefaultHasher, LruCache};

use super::buffer::{DeviceBuffer, DeviceBufferMut};
use super::cache::{CACHE_CAPACITY, LaunchCache, LaunchKey};
use super::device::{ContextId, get_properties};
use super::launch::{Launch, check_alignment, launch_kernels};
use super::queue::{LaunchContext, Queue};
use crate::cuda::codegen::lower::lower_copy;
use crate::cuda::codegen::spec::KernelProvider;
use crate::cuda::schedule::input::{Alignments, Gpu, VectorizedNest, is_uniform};
use crate::cuda::schedule::search::schedule_kernel;
use crate::element::ElementArguments;
use crate::error::Error;
use crate::layout::BoundsPredicate;
use crate::plan::{Axis, CopyPlan, PlanRef};

pub(crate) type CopyLaunchCache = LaunchCache<Launch>;

/// A thread's latest launches. A key holds the plan's hash and whether the fill is uniform, so that a lookup copies no
/// plan. A plan replaces another of the same hash.
type ThreadLaunchCache = LruCache<(LaunchKey, u64, bool), (CopyPlan<Box<[Axis]>, Box<[BoundsPredicate]>>, Launch)>;

thread_local! {
    static THREAD_CACHE: (RefCell<ThreadLaunchCache>, DefaultHasher) =
        (LruCache::new(CACHE_CAPACITY).into(), DefaultHasher::default());
}

/// Queues a copy, on the destination's stream unless `queue` is given. Without `src`, both operands are in `dst`.
/// `start_bytes` are the offsets of the operands' lowest addresses in their buffers.
///
/// # Safety
/// `plan` is not empty, and accesses only bytes of the buffers. Operands in one buffer are disjoint. `arguments` are
/// valid for `plan`, and `cache` has been used with no other plan or arguments.
pub(crate) unsafe fn launch_copy(
    plan: &PlanRef<'_>,
    arguments: &ElementArguments<'_>,
    start_bytes: [usize; 2],
    cache: Option<&CopyLaunchCache>,
    src: Option<&dyn DeviceBuffer>,
    dst: &mut dyn DeviceBufferMut,
    queue: Option<Queue<'_>>,
) -> Result<(), Error> {
    let owner = dst.owner_stream().clone();
    let launch_context = LaunchContext::new(queue.unwrap_or(Queue::from(&owner)))?;
    let guards: &mut [_] = match src {
        Some(src) => &mut [launch_context.read(src)?, launch_context.write(dst)?],
        None => &mut [launch_context.write(dst)?],
    };
    let addresses =
        [guards[0].address + start_bytes[0] as u64, guards[guards.len() - 1].address + start_bytes[1] as u64];
    check_alignment(plan.op, addresses)?;

    let (context, alignments) = (launch_context.stream.context(), Alignments::of(addresses[0], addresses[1]));
    let key = (ContextId::of(context), alignments);
    let prepare = || {
        let (gpu, provider) = get_properties(context)?;
        let kernel = schedule_kernel(&VectorizedNest::new(plan, is_uniform(arguments.fill), alignments), gpu);
        let (spec, arguments) = lower_copy(&kernel, arguments, provider.parameter_limit())?;
        Launch::new(context, &spec, arguments)
    };
    // SAFETY: every launch below was prepared for `plan`, `context` and `alignments`, and has one region. That lies in
    // the guarded buffers and has disjoint operands, by this function's preconditions. `owner` owns `dst`.
    let mut run = |launch: &Launch| unsafe {
        launch_kernels(&launch_context, slice::from_ref(launch), &[addresses], guards, &owner)
    };
    if let Some(cache) = cache {
        return run(cache.get_or_prepare(key, prepare)?);
    }
    let result = THREAD_CACHE.try_with(|(cache, hasher)| {
        let (mut cache, key) = (cache.borrow_mut(), (key, hasher.hash_one(plan), is_uniform(arguments.fill)));
        if let Some((_, launch)) = cache.get_mut(&key).filter(|entry| entry.0.as_ref() == *plan) {
            launch.arguments.write_table(arguments);
            return run(launch);
        }
        let launch = prepare()?;
        let result = run(&launch);
        cache.put(key, (plan.with_storage(plan.nest.axes.into(), plan.predicates.list.into()), launch));
        result
    });
    // The cache is unavailable while the thread's destructors run.
    result.unwrap_or_else(|_| run(&prepare()?))
}

/// Describes the kernel that an H100 would run, for buffers that start at the start of an allocation.
pub(crate) fn explain_kernel(
    plan: &PlanRef<'_>,
    arguments: &ElementArguments<'_>,
    start_bytes: [usize; 2],
) -> impl Display + use<> {
    let alignments = Alignments::of(start_bytes[0] as u64, start_bytes[1] as u64);
    schedule_kernel(&VectorizedNest::new(plan, is_uniform(arguments.fill), alignments), Gpu::TYPICAL)
}
