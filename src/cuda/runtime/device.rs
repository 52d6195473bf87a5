//! Opens devices and queries their properties, without the panics that cudarc raises for a missing library.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, Mutex};

use cudarc::driver::sys::{self, CUdevice_attribute::*, CUresult};
use cudarc::driver::{CudaContext, DriverError};

use super::lock;
#[allow(unused_imports)]
use crate::cuda::codegen::nvrtc::{Nvrtc, is_culib_present};
use crate::cuda::schedule::input::Gpu;
use crate::error::{CudaError, CudaVersion, Error};

/// The number of CUDA devices, or an error if the driver is missing or cannot start.
pub(crate) fn device_count() -> Result<u32, Error> {
    static HAS_DRIVER: LazyLock<bool> = LazyLock::new(|| {
        #[allow(unused_imports)]
        use cudarc::driver::sys::*;
        // SAFETY: this loads only libcuda, whose initialisers have no preconditions.
        unsafe { is_culib_present() }
    });
    match HAS_DRIVER.then(CudaContext::device_count) {
        None | Some(Err(DriverError(CUresult::CUDA_ERROR_STUB_LIBRARY))) => Err(CudaError::NoDriver.into()),
        Some(Err(DriverError(CUresult::CUDA_ERROR_NO_DEVICE))) => Ok(0),
        Some(count) => Ok(count? as u32),
    }
}

/// Opens a device's primary context. An error says how to install a missing or incompatible driver or NVRTC.
pub(crate) fn open(index: u32) -> Result<Arc<CudaContext>, Error> {
    let count = device_count()?;
    (index < count).ok_or(CudaError::NoDevice { index, count })?;
    let context = CudaContext::new(index as usize)?;
    get_properties(&context).map(|_| context)
}

/// The newest CUDA version that the driver supports, which must be 12.0 or later, in the format 12040 for 12.4.
pub(crate) fn get_driver_version() -> Result<i32, Error> {
    let mut version = 0;
    // SAFETY: the pointer is to a local integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    if version >= 12000 { Ok(version) } else { Err(CudaError::OldDriver(CudaVersion::from_code(version)).into()) }
}

/// The scheduler's description of a device, and the provider of its kernels.
pub(crate) fn get_properties(context: &CudaContext) -> Result<(Gpu, Nvrtc), Error> {
    // Querying the clock rates takes a millisecond.
    static CACHE: Mutex<BTreeMap<sys::CUdevice, (Gpu, Nvrtc)>> = Mutex::new(BTreeMap::new());
    let mut cache = lock(&CACHE);
    if let Some(properties) = cache.get(&context.cu_device()) {
        return Ok(*properties);
    }
    let (major, minor) = context.compute_capability()?;
    let provider = Nvrtc::new(CudaVersion::from_code(get_driver_version()?), 10 * major + minor)?;
    let multiprocessors = context.attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)? as u32;
    let shared_bytes = context.attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR)?.into();
    let get_rate = |attribute| context.attribute(attribute).ok().filter(|&rate| rate > 0).map(f64::from);
    let get_bandwidth = || {
        // The bus transfers twice in each cycle of its clock.
        let bus_bytes = 2.0 * get_rate(CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH)? / 8.0;
        let cycles = f64::from(multiprocessors) * get_rate(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?;
        Some(bus_bytes * get_rate(CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE)? / cycles)
    };
    let bytes_per_cycle = get_bandwidth().unwrap_or(Gpu::TYPICAL.bytes_per_cycle);
    let gpu = Gpu { multiprocessors, shared_bytes, bytes_per_cycle, can_prefetch: major >= 9, share: 1.0 };
    Ok(*cache.entry(context.cu_device()).or_insert((gpu, provider)))
}

/// A context's handle. The driver does not reuse it while a module of that context is loaded.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ContextId(usize);

impl ContextId {
    pub fn of(context: &CudaContext) -> Self {
        Self(context.cu_ctx() as usize)
    }
}
