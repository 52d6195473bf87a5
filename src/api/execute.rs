//! The one place that validates a call's buffers and selects its back end.

use super::stored_plan::{ScheduledStaticPlan, StoredPlan};
use crate::DeviceId;
use crate::buffer::{AnyBuffer, AnyBufferMut, Memory, MemoryMut};
use crate::cpu::{self, PointerPair};
use crate::error::{CopyError, Error, Side};
use crate::plan::{CopyBounds, CopySpec, StaticMask};
#[cfg(feature = "cuda")]
use crate::{cuda, element::ElementArguments, plan::PlanRef};

/// The stream that the caller selected, if any.
#[cfg(feature = "cuda")]
pub(super) type Queue<'a> = Option<cuda::Queue<'a>>;
#[cfg(not(feature = "cuda"))]
pub(super) type Queue<'a> = Option<&'a !>;

/// Where the plan of a copy comes from.
#[derive(Clone, Copy)]
pub(super) enum PlanSource<'a> {
    Static(&'static ScheduledStaticPlan),
    /// The bounds are those of the planned layouts, or of layouts that differ only in their offsets.
    Stored(&'a StoredPlan, &'a CopyBounds),
    /// The copy is planned now. A stored plan has the same arguments, and if it is equivalent, its GPU launches are
    /// reused.
    Unplanned(&'a CopySpec<'a>, #[cfg_attr(not(feature = "cuda"), expect(dead_code))] Option<&'a StoredPlan>),
}

/// One buffer of a copy. `M` is [`Memory`] for the source, and [`MemoryMut`] for the destination.
pub struct Operand<M> {
    /// In elements.
    len: usize,
    /// The first byte of a host buffer. `memory` then has an empty slice, so that no reference covers the bytes.
    host_address: *mut u8,
    memory: M,
}

impl<'a> Operand<Memory<'a>> {
    #[inline(always)]
    pub fn source(buffer: &'a (impl AnyBuffer + ?Sized)) -> Self {
        match buffer.memory() {
            Memory::Host(bytes) => Self::host_source(bytes.as_ptr(), buffer.element_count()),
            #[cfg(feature = "cuda")]
            memory => Self { len: buffer.element_count(), host_address: core::ptr::null_mut(), memory },
        }
    }

    #[inline(always)]
    pub fn host_source<T>(address: *const T, len: usize) -> Self {
        Self { len, host_address: address.cast_mut().cast(), memory: Memory::Host(&[]) }
    }
}

impl<'a> Operand<MemoryMut<'a>> {
    #[inline(always)]
    pub fn destination(buffer: &'a mut (impl AnyBufferMut + ?Sized)) -> Self {
        let len = buffer.element_count();
        match buffer.memory_mut() {
            MemoryMut::Host(bytes) => Self::host_destination(bytes.as_mut_ptr(), len),
            #[cfg(feature = "cuda")]
            memory => Self { len, host_address: core::ptr::null_mut(), memory },
        }
    }

    #[inline(always)]
    pub fn host_destination<T>(address: *mut T, len: usize) -> Self {
        Self { len, host_address: address.cast(), memory: MemoryMut::Host(&mut []) }
    }
}

/// Copies from `src` to `dst`, or within `dst` if there is no `src`. After an error, nothing has been written.
///
/// # Safety
/// The plan's operation has the buffers' element types, and `T` is the source's. Each operand is one allocation of its
/// `len` elements, in which the call may access the elements of its view. No source element is a destination element.
#[inline(always)]
pub(super) unsafe fn execute_copy<T>(
    source: PlanSource<'_>,
    src: Option<Operand<Memory<'_>>>,
    dst: Operand<MemoryMut<'_>>,
    queue: Queue<'_>,
) -> Result<(), Error> {
    let (bounds, op) = match source {
        PlanSource::Static(scheduled) => (scheduled.bounds, scheduled.plan.op),
        PlanSource::Stored(stored, bounds) => (*bounds, stored.plan.op),
        PlanSource::Unplanned(spec, _) => (CopyBounds::new(spec.operands, spec.op)?, spec.op),
    };
    bounds.src.check_buffer_len(Side::Src, src.as_ref().map_or(dst.len, |src| src.len))?;
    bounds.dst.check_buffer_len(Side::Dst, dst.len)?;
    check_devices(src.as_ref().map(|src| src.memory.device()), dst.memory.device(), queue)?;
    // An unplanned copy may still have errors that only planning finds.
    if bounds.is_empty && !matches!(source, PlanSource::Unplanned(..)) {
        return Ok(());
    }
    #[cfg(feature = "cuda")]
    if let MemoryMut::Cuda(dst) = dst.memory {
        // SAFETY: the types match, both views are within their buffers, which are on one device, and they are disjoint.
        return unsafe { launch_on_cuda(source, &bounds, src.map(|src| src.memory.cuda()), dst, queue) };
    }

    let buffers = PointerPair { src: src.map_or(dst.host_address, |src| src.host_address), dst: dst.host_address };
    let lowest = buffers.add_bytes(bounds.start_bytes(op));
    // SAFETY: the operands are valid at `lowest`: `CopyBounds` proves the destination unique, each view is non-empty
    // and within its host buffer, the types match, and the views are disjoint. Each schedule belongs to its plan.
    unsafe {
        match source {
            PlanSource::Static(scheduled) => {
                cpu::execute_static::<T>(&scheduled.plan.nest, &scheduled.schedule, lowest)
            }
            PlanSource::Stored(stored, _) => {
                cpu::execute_copy(&stored.plan, &stored.schedule, &stored.arguments, lowest)
            }
            PlanSource::Unplanned(spec, _) if !bounds.is_empty && cpu::try_execute_tiny::<T>(spec, lowest) => {}
            PlanSource::Unplanned(spec, _) => plan_and_execute_on_host(spec, &bounds, buffers)?,
        }
    }
    Ok(())
}

/// It is not generic, so that users' crates compile none of the planner.
///
/// # Safety
/// `bounds` are those of `spec`, and unless they are empty, `buffers` hold its valid operands.
#[inline(never)]
unsafe fn plan_and_execute_on_host(
    spec: &CopySpec<'_>,
    bounds: &CopyBounds,
    buffers: PointerPair,
) -> Result<(), CopyError> {
    // Only a GPU kernel depends on which values are static, so the host does not track that.
    spec.with_masked_plan(
        bounds,
        StaticMask::NONE,
        #[inline(always)]
        |plan, bounds| {
            if !bounds.is_empty {
                // SAFETY: the plan is that of the valid operands, relative to the starts of these bounds.
                unsafe {
                    cpu::schedule_and_execute(plan, spec.arguments, buffers.add_bytes(bounds.start_bytes(plan.op)))
                }
            }
        },
    )
}

/// # Safety
/// `bounds` are those of `source`, and were checked against the buffers, whose element types are the plan's. No source
/// element is a destination element.
#[cfg(feature = "cuda")]
#[inline(never)]
unsafe fn launch_on_cuda(
    source: PlanSource<'_>,
    bounds: &CopyBounds,
    src: Option<&dyn cuda::DeviceBuffer>,
    dst: &mut dyn cuda::DeviceBufferMut,
    queue: Queue<'_>,
) -> Result<(), Error> {
    let mut launch =
        |plan: &PlanRef<'_>, arguments: &ElementArguments<'_>, bounds: &CopyBounds, cache| match bounds.is_empty {
            true => Ok(()),
            // SAFETY: the plan's views, from these starts, are non-empty, disjoint and within the buffers. A cache is
            // used only with the plan and the arguments that it is stored with.
            false => unsafe { cuda::launch_copy(plan, arguments, bounds.start_bytes(plan.op), cache, src, dst, queue) },
        };
    match source {
        PlanSource::Static(scheduled) => launch(&scheduled.plan.as_ref(), &ElementArguments::DEFAULT, bounds, None),
        PlanSource::Stored(stored, _) => {
            launch(&stored.plan.as_ref(), &stored.arguments.as_ref(), bounds, Some(&stored.launches))
        }
        PlanSource::Unplanned(spec, stored) => {
            spec.with_plan(bounds, |plan, bounds| match stored.filter(|stored| stored.is_equivalent_to(plan)) {
                Some(stored) => launch(&stored.plan.as_ref(), spec.arguments, bounds, Some(&stored.launches)),
                None => launch(plan, spec.arguments, bounds, None),
            })?
        }
    }
}

/// Runs every copy of a batch, from `sources`, or from `destinations` if there are none. After an error, nothing has
/// been written.
///
/// # Safety
/// `requirements` cover the source and the destination of every copy of `batch`. If `check_conflicts` succeeds for
/// buffers that meet them, no copy writes an element that another writes, or that any reads.
#[cfg(feature = "std")]
pub(super) unsafe fn execute_batch<S: AnyBuffer, D: AnyBufferMut>(
    batch: &super::batch::BatchPlan,
    requirements: [&super::batch::BufferRequirements; 2],
    check_conflicts: impl FnOnce() -> Result<(), CopyError>,
    sources: Option<&[S]>,
    destinations: &mut [D],
    queue: Queue<'_>,
) -> Result<(), Error> {
    sources.map_or_else(|| requirements[0].check(destinations), |sources| requirements[0].check(sources))?;
    requirements[1].check(destinations)?;
    check_conflicts()?;
    let (sources, Some(first)) = (sources.unwrap_or_default(), destinations.first().map(D::memory)) else {
        return Ok(());
    };
    for device in sources.iter().map(S::device).chain(destinations.iter().map(D::device)) {
        check_devices(Some(device), first.device(), queue)?;
    }
    if batch.is_empty() {
        return Ok(());
    }
    #[cfg(feature = "cuda")]
    if let Memory::Cuda(first) = first {
        let stream = first.owner_stream().clone();
        let queue = queue.unwrap_or((&stream).into());
        let sources = sources.iter().map(|buffer| buffer.memory().cuda());
        let destinations = destinations.iter_mut().map(|buffer| buffer.memory_mut().cuda());
        // SAFETY: every copy's buffers exist and hold its views, the copies do not conflict, and the batch clears its
        // cache whenever its entries change.
        return unsafe { cuda::launch_batch(batch.entries(), &batch.launches, sources, destinations, queue) };
    }

    std::thread_local! {
        /// An empty vector, kept for its allocation.
        static ADDRESSES: core::cell::Cell<Vec<PointerPair>> = const { core::cell::Cell::new(Vec::new()) };
    }
    // Each destination is borrowed once, because a second borrow would invalidate a source in the same buffer.
    let mut addresses = ADDRESSES.try_with(core::cell::Cell::take).unwrap_or_default();
    let first_source = if sources.is_empty() { 0 } else { destinations.len() };
    let pair = |start: *mut u8| PointerPair { src: start, dst: start };
    for buffer in destinations {
        addresses.push(pair(Operand::destination(buffer).host_address));
    }
    for buffer in sources {
        addresses.push(pair(Operand::source(buffer).host_address));
    }
    // SAFETY: the buffers are on the host and hold every copy's views, with its types, and the copies do not conflict.
    unsafe { batch.execute_on_host(&addresses[first_source..], &addresses) };
    addresses.clear();
    // The vector is inaccessible while the thread's destructors run.
    _ = ADDRESSES.try_with(|slot| slot.set(addresses));
    Ok(())
}

#[inline(always)]
fn check_devices(src: Option<DeviceId>, dst: DeviceId, queue: Queue<'_>) -> Result<(), Error> {
    let stream = cfg_select! {
        feature = "cuda" => queue.map(|queue| queue.device()),
        _ => queue.map(|never| match *never {}),
    };
    let check = |other: Option<DeviceId>| {
        other.filter(|&other| other != dst).map_or(Ok(()), |other| Err(Error::DifferentDevices(other, dst)))
    };
    check(src)?;
    check(stream)
}
