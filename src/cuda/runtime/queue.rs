//! Orders a launch with all other accesses to its buffers.
//!
//! cudarc's event tracking is often off, and then a buffer is protected only by the order of its own stream. So a
//! launch on any other stream waits for that one, and that one waits for the launch.

use std::sync::Arc;

use cudarc::driver::result::event;
use cudarc::driver::result::stream::{self, StreamKind};
use cudarc::driver::sys::{self, CUevent_wait_flags, CUstream, CUstreamCaptureMode, CUstreamCaptureStatus};
use cudarc::driver::{CudaContext, CudaStream, DriverError, SyncOnDrop};

use super::buffer::{DeviceBuffer, DeviceBufferMut, GuardedAddress, get_device};
use crate::DeviceId;
use crate::error::{CudaError, Error};

/// The stream that a copy is queued on. A `&CudaStream` or `&Arc<CudaStream>` converts into one.
#[derive(Clone, Copy, Debug)]
pub struct Queue<'a> {
    stream: &'a CudaStream,
    is_capturing: bool,
}

impl<'a> Queue<'a> {
    /// Lets copies be captured into a CUDA graph. Their kernels stay loaded for the rest of the process.
    ///
    /// # Safety
    /// A graph keeps no buffer alive and orders nothing. Whenever it runs, every buffer of the copies queued through
    /// this value is still allocated, and all other use of those buffers, their allocation and freeing included, is
    /// ordered before or after that run. If `stream` is not being captured, the same holds for the copy itself.
    pub unsafe fn capturing(stream: &'a CudaStream) -> Self {
        Self { stream, is_capturing: true }
    }

    pub(crate) fn device(&self) -> DeviceId {
        get_device(self.stream)
    }
}

impl<'a> From<&'a CudaStream> for Queue<'a> {
    fn from(stream: &'a CudaStream) -> Self {
        Self { stream, is_capturing: false }
    }
}

impl<'a> From<&'a Arc<CudaStream>> for Queue<'a> {
    fn from(stream: &'a Arc<CudaStream>) -> Self {
        Self::from(&**stream)
    }
}

/// A stream that is ready for a launch: its context is current, and only [`Queue::capturing`] captures it.
pub(crate) struct LaunchContext<'a> {
    pub stream: &'a CudaStream,
    /// During capture, takes the event waits that cudarc issues with each address, which would invalidate the graph.
    dummy_stream: Option<DummyStream>,
}

impl<'a> LaunchContext<'a> {
    #[inline]
    pub fn new(queue: Queue<'a>) -> Result<Self, Error> {
        let stream = queue.stream;
        stream.context().bind_to_thread()?;
        if queue.is_capturing {
            return Ok(Self { stream, dummy_stream: Some(DummyStream::new(stream.context())?) });
        }
        reject_capture(stream.cu_stream()).map(|()| Self { stream, dummy_stream: None })
    }

    pub fn is_capturing(&self) -> bool {
        self.dummy_stream.is_some()
    }

    #[inline]
    pub fn read<'b>(&'b self, buffer: &'b dyn DeviceBuffer) -> Result<BufferGuard<'b>, Error> {
        self.acquire(buffer.owner_stream(), buffer.is_managed(), |stream| buffer.read_on(stream))
    }

    #[inline]
    pub fn write<'b>(&'b self, buffer: &'b mut dyn DeviceBufferMut) -> Result<BufferGuard<'b>, Error> {
        // SAFETY: the stream lives in an `Arc` that the buffer holds. The buffer is borrowed for 'b, and `write_on`,
        // its only use in that time, leaves that `Arc` alone.
        let owner_stream: &'b CudaStream = unsafe { &*Arc::as_ptr(buffer.owner_stream()) };
        self.acquire(owner_stream, buffer.is_managed(), |stream| buffer.write_on(stream))
    }

    #[inline]
    fn acquire<'b>(
        &'b self,
        owner_stream: &'b CudaStream,
        is_managed: bool,
        get_address: impl FnOnce(&'b CudaStream) -> GuardedAddress<'b>,
    ) -> Result<BufferGuard<'b>, Error> {
        let stream = self.stream;
        check_same_context(owner_stream, stream)?;
        if let Some(dummy_stream) = &self.dummy_stream {
            let (address, event) = get_address(&dummy_stream.0);
            std::mem::forget(event);
            // The dummy stream may be denied access to managed memory, which it never accesses.
            let _ = stream.context().check_err();
            return Ok(BufferGuard { address, owner: None, event: SyncOnDrop::Record(None), is_managed });
        }

        let ordering_stream = get_ordering_stream(owner_stream);
        let owner = (ordering_stream != stream.cu_stream() || ordering_stream != owner_stream.cu_stream())
            .then_some(ordering_stream);
        if owner.is_some() {
            reject_capture(owner_stream.cu_stream())?;
        }
        // Events are tracked by the owner stream's context, but managed memory may be attached to one stream only.
        let tracked = if is_managed { stream } else { owner_stream };
        let (address, event) = get_address(tracked);
        tracked.context().check_err()?;
        Ok(BufferGuard { address, owner, event, is_managed })
    }

    /// Queues `work` after what the buffers' owner streams hold, and makes those wait for it. It may reorder `guards`.
    #[inline]
    pub fn enqueue(
        &self,
        guards: &mut [BufferGuard<'_>],
        work: impl FnOnce() -> Result<(), Error>,
    ) -> Result<(), Error> {
        if guards.iter().all(|guard| guard.owner.is_none() && !guard.is_managed) {
            return work();
        }
        let stream = self.stream.cu_stream();
        // Sorting lists each owner once without allocating.
        guards.sort_unstable_by_key(|guard| guard.owner);
        let mut owners = guards.chunk_by(|a, b| a.owner == b.owner).filter_map(|group| group[0].owner);
        // A failure to create an event after `work` would leave `work` unordered with the release of its buffers. One
        // event suffices, since a wait is not affected by later recordings.
        let event = owners.clone().next().map(|_| self.stream.context().new_event(None)).transpose()?;
        let order_streams = |earlier, later| {
            // SAFETY: `event` is alive, and each stream is the default one, or is borrowed by `self` or by a guard.
            event.iter().try_for_each(|event| unsafe {
                event::record(event.cu_event(), earlier)?;
                stream::wait_event(later, event.cu_event(), CUevent_wait_flags::CU_EVENT_WAIT_DEFAULT)
            })
        };
        for owner in owners.clone() {
            reject_capture(owner)?;
            order_streams(owner, stream)?;
        }
        // Work that failed may have been queued in part.
        let result = work();
        owners.try_for_each(|owner| order_streams(stream, owner))?;

        // The host waits for this event before it reads or frees managed memory, but cudarc may not record it.
        // Readers on several streams share the event, so it goes on the owner, which follows them all.
        for guard in guards.iter_mut().filter(|guard| guard.is_managed) {
            if let SyncOnDrop::Record(target) = &mut guard.event
                && let Some((event, _)) = target.take()
            {
                // SAFETY: the guard borrows the buffer, which owns the event and its stream; `self` borrows `stream`.
                unsafe { event::record(event.cu_event(), guard.owner.unwrap_or(stream)) }?;
            }
        }
        result
    }
}

/// The stream that orders the uses of `owner`'s buffers. A buffer of the per-thread stream may move to another thread,
/// where that handle means another stream, so it is the default stream, which all per-thread streams follow.
#[inline]
pub(super) fn get_ordering_stream(owner: &CudaStream) -> CUstream {
    const PER_THREAD_STREAM: usize = 2;
    if owner.cu_stream().addr() == PER_THREAD_STREAM { std::ptr::null_mut() } else { owner.cu_stream() }
}

/// Lets `work` make calls that are not stream-ordered, such as loads and event queries. By default those fail and
/// invalidate a graph capture in this thread, or one in the global mode in any thread.
pub(super) fn with_relaxed_capture<R>(work: impl FnOnce() -> Result<R, Error>) -> Result<R, Error> {
    let mut mode = CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_RELAXED;
    // SAFETY: the pointer is to a local variable, which the driver exchanges with another valid mode.
    let mut exchange_mode = || unsafe { sys::cuThreadExchangeStreamCaptureMode(&mut mode) }.result();
    exchange_mode()?;
    let result = work();
    exchange_mode()?;
    result
}

fn check_same_context(one: &CudaStream, other: &CudaStream) -> Result<(), Error> {
    if one.context().cu_ctx() == other.context().cu_ctx() {
        Ok(())
    } else if get_device(one) == get_device(other) {
        Err(CudaError::DifferentContexts.into())
    } else {
        Err(Error::DifferentDevices(get_device(one), get_device(other)))
    }
}

#[inline]
fn reject_capture(stream: CUstream) -> Result<(), Error> {
    // SAFETY: every caller passes the default stream, or the handle of a `CudaStream` that it borrows.
    match unsafe { stream::is_capturing(stream) }? {
        CUstreamCaptureStatus::CU_STREAM_CAPTURE_STATUS_NONE => Ok(()),
        _ => Err(CudaError::Capturing.into()),
    }
}

/// The use of a buffer by one launch.
pub(crate) struct BufferGuard<'a> {
    pub address: u64,
    /// The stream that protects the buffer, if that is not the launch's.
    owner: Option<CUstream>,
    event: SyncOnDrop<'a>,
    is_managed: bool,
}

/// A private stream that cudarc does not count as a second stream.
pub(super) struct DummyStream(pub Arc<CudaStream>);

impl DummyStream {
    pub fn new(context: &Arc<CudaContext>) -> Result<Self, DriverError> {
        let handle = stream::create(StreamKind::NonBlocking)?;
        // SAFETY: the stream was just created in this context, which is current, and is destroyed only on drop.
        Ok(Self(unsafe { context.wrap_borrowed_stream(handle) }))
    }
}

impl Drop for DummyStream {
    fn drop(&mut self) {
        // SAFETY: nothing else holds the stream, and cudarc does not destroy a borrowed one.
        self.0.context().record_err(unsafe { stream::destroy(self.0.cu_stream()) });
    }
}
