//! The process's cache of modules, and the cache of launches that a plan or a batch owns.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

use cudarc::driver::CudaContext;
use lru::LruCache;

use super::device::{ContextId, get_properties};
use super::lock;
use super::module::Module;
use crate::cuda::codegen::spec::{KernelProvider, KernelSpec};
use crate::cuda::schedule::input::Alignments;
use crate::error::Error;

/// The entries in the process's cache of modules, and in each thread's cache of launches.
pub(super) const CACHE_CAPACITY: NonZeroUsize = NonZeroUsize::new(256).unwrap();

/// Returns the module for `spec` in the current `context`, and loads it unless it is cached.
pub(super) fn get_module(context: &Arc<CudaContext>, spec: &KernelSpec) -> Result<Arc<Module>, Error> {
    /// Locked while its kernel compiles, so that only the threads that need the same kernel wait.
    type Slot = Arc<Mutex<Option<Arc<Module>>>>;
    static MODULES: LazyLock<Mutex<LruCache<(ContextId, KernelSpec), Slot>>> =
        LazyLock::new(|| Mutex::new(LruCache::new(CACHE_CAPACITY)));

    let slot = lock(&MODULES).get_or_insert((ContextId::of(context), spec.clone()), Slot::default).clone();
    let mut slot = lock(&slot);
    if let Some(module) = &*slot {
        return Ok(module.clone());
    }
    let (gpu, provider) = get_properties(context)?;
    Ok(slot.insert(Module::load(context, &provider.get_image(spec)?, gpu.max_block_bytes())?).clone())
}

/// What a launch depends on, apart from its plan.
pub(super) type LaunchKey = (ContextId, Alignments);

/// An append-only list, which threads read without a lock. It has at most 36 entries for each context.
pub(crate) struct LaunchCache<T>(OnceLock<Box<(LaunchKey, T, LaunchCache<T>)>>);

impl<T> Default for LaunchCache<T> {
    fn default() -> Self {
        Self(OnceLock::new())
    }
}

impl<T> LaunchCache<T> {
    #[inline]
    pub(super) fn get_or_prepare(&self, key: LaunchKey, prepare: impl Fn() -> Result<T, Error>) -> Result<&T, Error> {
        let mut list = self;
        loop {
            match list.0.get().map(|entry| &**entry) {
                Some((entry_key, value, _)) if *entry_key == key => return Ok(value),
                Some((.., next)) => list = next,
                // If another thread appends first, the next iteration examines its entry.
                None => drop(list.0.set(Box::new((key, prepare()?, Self::default())))),
            }
        }
    }
}
