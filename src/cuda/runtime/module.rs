//! Loads modules, and unloads those that are no longer referenced once their launches have completed.
//!
//! Dropping an `Arc<Module>` never calls the driver, because [`LOADED`] holds the last reference. To find out whether
//! launches have completed, a context must not be synchronised, which invalidates any thread's graph capture, and an
//! idle stream must not be used, since it may be capturing or destroyed. So a module lists the owner streams of the
//! destinations that it has written, which are ordered after its launches. When any module is first launched with an
//! owner, that stream is known to be usable: the unreferenced modules record an event on it, and a later such launch
//! unloads those whose events have all completed.

use std::ffi::CString;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, Weak};

use cudarc::driver::sys::CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES as MAX_SHARED_BYTES;
use cudarc::driver::{CudaContext, CudaEvent, CudaStream, result, sys};

use super::lock;
use super::queue::{get_ordering_stream, with_relaxed_capture};
use crate::cuda::codegen::spec::ENTRY_NAME;
use crate::cuda::schedule::input::DEFAULT_BLOCK_BYTES;
use crate::error::Error;

static LOADED: Mutex<Vec<Arc<Module>>> = Mutex::new(Vec::new());

/// A module whose owner stream is never used again cannot be unloaded. While a context has more unreferenced modules
/// than this that lack an event, each new pair of a module and an owner records one after every launch.
const MAX_MODULES_WITHOUT_EVENT: usize = 256;

pub(super) struct Module {
    handle: sys::CUmodule,
    pub function: sys::CUfunction,
    context: Arc<CudaContext>,
    /// Whether the module is never unloaded.
    is_pinned: AtomicBool,
    uses: Mutex<Vec<StreamUse>>,
    /// The `id` of a use that has no event, or `usize::MAX`. Repeated launches read it instead of locking.
    last_use: AtomicUsize,
}

// SAFETY: the driver accepts module and function handles from any thread, and the other fields are `Send`.
unsafe impl Send for Module {}
// SAFETY: the handles are never modified, the driver's calls on them are thread-safe, and the other fields are `Sync`.
unsafe impl Sync for Module {}

struct StreamUse {
    /// The address of the owner, which `owner` keeps from being reused, or 0 for the default stream.
    id: usize,
    owner: Weak<CudaStream>,
    /// If present, it is ordered after all launches with this owner.
    event: Option<CudaEvent>,
}

impl StreamUse {
    fn get_id(owner: &Arc<CudaStream>) -> usize {
        if get_ordering_stream(owner).is_null() { 0 } else { Arc::as_ptr(owner).addr() }
    }

    fn record_event(&mut self, owner: &CudaStream) -> Result<(), Error> {
        let event = self.event.take().map_or_else(|| owner.context().new_event(None), Ok)?;
        // SAFETY: `event` and `owner` are alive, and belong to the same context.
        unsafe { result::event::record(event.cu_event(), get_ordering_stream(owner)) }?;
        self.event = Some(event);
        Ok(())
    }

    fn is_complete(&self) -> bool {
        self.event.as_ref().is_some_and(CudaEvent::is_complete)
    }
}

impl Module {
    /// Loads a [`KernelProvider`](crate::cuda::codegen::spec::KernelProvider)'s image into the current `context`.
    pub fn load(context: &Arc<CudaContext>, image: &[u8], max_shared_bytes: i64) -> Result<Arc<Self>, Error> {
        let name = CString::new(ENTRY_NAME).expect("no zero bytes");
        // SAFETY: the image is a cubin or zero-terminated PTX. Each later call takes the handle that the previous one
        // returned, and the module is unloaded only on an error, before any launch.
        let (handle, function) = with_relaxed_capture(|| unsafe {
            let handle = result::module::load_data(image.as_ptr().cast())?;
            let function = result::module::get_function(handle, name).and_then(|function| {
                if max_shared_bytes > DEFAULT_BLOCK_BYTES {
                    result::function::set_function_attribute(function, MAX_SHARED_BYTES, max_shared_bytes as i32)?;
                }
                Ok(function)
            });
            Ok((handle, function.inspect_err(|_| _ = result::module::unload(handle))?))
        })?;
        let (context, last_use) = (context.clone(), usize::MAX.into());
        let module =
            Arc::new(Self { handle, function, context, is_pinned: false.into(), uses: Mutex::default(), last_use });
        lock(&LOADED).push(module.clone());
        Ok(module)
    }

    /// Keeps the module loaded for the rest of the process.
    pub fn pin(&self) {
        self.is_pinned.store(true, Relaxed);
    }

    /// Registers a launch. The module's context must be current, and `owner` must be ordered after the launch.
    #[inline]
    pub fn track_launch(&self, owner: &Arc<CudaStream>) {
        let id = StreamUse::get_id(owner);
        if self.last_use.load(Relaxed) != id && !self.is_pinned.load(Relaxed) && self.update_uses(id, owner).is_err() {
            self.pin();
        }
    }

    #[cold]
    fn update_uses(&self, id: usize, owner: &Arc<CudaStream>) -> Result<(), Error> {
        let mut uses = lock(&self.uses);
        if let Some(known) = uses.iter_mut().find(|known| known.id == id) {
            if known.event.is_some() {
                return known.record_event(owner);
            }
            self.last_use.store(id, Relaxed);
            return Ok(());
        }
        with_relaxed_capture(|| {
            let is_dropped = |known: &StreamUse| known.id != 0 && known.owner.strong_count() == 0;
            uses.retain(|known| !(is_dropped(known) && known.is_complete()));
            self.is_pinned.fetch_or(uses.iter().any(|known| is_dropped(known) && known.event.is_none()), Relaxed);
            let new = uses.push_mut(StreamUse { id, owner: Arc::downgrade(owner), event: None });
            if unload_unreferenced(id, owner)? > MAX_MODULES_WITHOUT_EVENT { new.record_event(owner) } else { Ok(()) }
        })
    }
}

/// Unloads the idle, unreferenced modules of the current context. Returns how many others lack an event.
fn unload_unreferenced(id: usize, owner: &CudaStream) -> Result<usize, Error> {
    let mut without_event = 0;
    let idle = Vec::from_iter(lock(&LOADED).extract_if(.., |module| {
        let Some(module) = Arc::get_mut(module).filter(|module| module.context == *owner.context()) else {
            return false;
        };
        let mut uses = lock(&module.uses);
        // If recording fails, the use still has no event.
        if let Some(known) = uses.iter_mut().find(|known| known.id == id && known.event.is_none()) {
            _ = known.record_event(owner);
        }
        let has_events = uses.iter().all(|known| known.event.is_some());
        without_event += usize::from(!has_events);
        has_events && !module.is_pinned.load(Relaxed) && uses.iter().all(StreamUse::is_complete)
    }));
    // SAFETY: no other reference to these modules exists, no graph has captured them, and an event after each of their
    // launches has completed. Their context is current, and the `Drop` of cudarc's events and contexts keeps it so.
    Ok(idle.iter().try_for_each(|module| unsafe { result::module::unload(module.handle) }).map(|()| without_event)?)
}
