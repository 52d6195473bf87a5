//! Copies kernel arguments that exceed the parameter limit to device memory.

use std::collections::HashMap;
use std::sync::{LazyLock, Mutex};

use cudarc::driver::result;

use super::device::ContextId;
use super::lock;
use super::queue::{DummyStream, LaunchContext, with_relaxed_capture};
use crate::error::Error;

/// Calls `launch` with the address of a copy of `values`, which is valid for the work that `launch` queues.
#[cold]
pub(super) fn with_device_copy(
    launch_context: &LaunchContext<'_>,
    values: &[u32],
    launch: impl FnOnce(u64) -> Result<(), Error>,
) -> Result<(), Error> {
    /// A graph may run at any time, so its arguments are never freed, like its module, which keeps the context alive.
    static CAPTURED: LazyLock<Mutex<HashMap<Key, u64>>> = LazyLock::new(Mutex::default);
    type Key = (ContextId, Vec<u32>);

    let (context, stream, bytes) =
        (launch_context.stream.context(), launch_context.stream.cu_stream(), size_of_val(values));
    // SAFETY: the context is current and its streams are alive. Each allocation has the size of `values`, which is
    // pageable, so the driver has read it when the copy returns. The launch follows the copy and precedes the free,
    // either on the same stream or across a synchronisation.
    with_relaxed_capture(|| unsafe {
        if launch_context.is_capturing() {
            let (mut captured, key) = (lock(&CAPTURED), (ContextId::of(context), values.to_vec()));
            if let Some(&address) = captured.get(&key) {
                return launch(address);
            }
            let (upload, address) = (DummyStream::new(context)?, result::malloc_sync(bytes)?);
            result::memcpy_htod_async(address, values, upload.0.cu_stream())?;
            result::stream::synchronize(upload.0.cu_stream())?;
            return launch(*captured.entry(key).or_insert(address));
        }
        let has_pools = context.has_async_alloc();
        let address = if has_pools { result::malloc_async(stream, bytes) } else { result::malloc_sync(bytes) }?;
        let launched =
            result::memcpy_htod_async(address, values, stream).map_err(Error::from).and_then(|()| launch(address));
        match has_pools {
            true => result::free_async(address, stream)?,
            false => result::stream::synchronize(stream).and_then(|()| result::free_sync(address))?,
        }
        launched
    })
}
