//! The driver's calls on managed memory.
//!
//! No advise or prefetch symbol is common to all of cudarc's bindings, and the older ones lack four attributes. So the
//! functions are loaded from the driver, in the form that they had in CUDA 12.0, which later drivers keep.

use std::ffi::{CStr, c_void};
use std::ptr;

use cudarc::driver::sys::{self, CUdevice, CUresult, CUstream};
use cudarc::driver::{CudaContext, DriverError, result};

use crate::cuda::runtime::buffer::DeviceBuffer;
use crate::cuda::runtime::device::{device_count, get_driver_version};
use crate::cuda::runtime::queue::{LaunchContext, Queue};
use crate::error::{Error, ManagedError};
use crate::{DeviceId, DeviceType};

const CU_DEVICE_CPU: CUdevice = -1;
const CU_DEVICE_INVALID: CUdevice = -2;

/// A hint to the driver. It changes where pages live, and never what they hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Advice {
    /// Each device that reads a page keeps a copy, and a write costs more.
    ReadMostly,
    /// Undoes [`Advice::ReadMostly`].
    UnsetReadMostly,
    /// Pages stay on this device where others can reach them there. This alone moves nothing.
    PreferredLocation(DeviceId),
    /// Undoes [`Advice::PreferredLocation`].
    UnsetPreferredLocation,
    /// This device keeps the pages mapped wherever they live, which spares it page faults.
    AccessedBy(DeviceId),
    /// Undoes [`Advice::AccessedBy`].
    UnsetAccessedBy(DeviceId),
}

/// The address of a buffer's first byte.
pub(crate) fn get_address(buffer: &dyn DeviceBuffer) -> Result<u64, Error> {
    Ok(LaunchContext::new(buffer.owner_stream().into())?.read(buffer)?.address)
}

pub(crate) fn advise(context: &CudaContext, address: u64, bytes: usize, advice: Advice) -> Result<(), Error> {
    // The numbers are those of `CUmem_advise`. The driver ignores the device where the advice has none.
    let (advice, device) = match advice {
        Advice::ReadMostly => (1, DeviceId::CPU),
        Advice::UnsetReadMostly => (2, DeviceId::CPU),
        Advice::PreferredLocation(device) => (3, device),
        Advice::UnsetPreferredLocation => (4, DeviceId::CPU),
        Advice::AccessedBy(device) => (5, device),
        Advice::UnsetAccessedBy(device) => (6, device),
    };
    let device = encode_device(device)?;
    if bytes == 0 {
        return Ok(());
    }
    context.bind_to_thread()?;
    type Advise = unsafe extern "system" fn(u64, usize, u32, CUdevice) -> CUresult;
    // SAFETY: `Advise` is the signature in CUDA 12.0. The driver validates the range, and does not modify its contents.
    check_status(unsafe { load_function::<Advise>(c"cuMemAdvise")?(address, bytes, advice, device) })
}

/// Moves `bytes` at `address`, which lie in `buffer`.
pub(crate) fn prefetch(
    buffer: &dyn DeviceBuffer,
    address: u64,
    bytes: usize,
    to: DeviceId,
    queue: Queue<'_>,
) -> Result<(), Error> {
    let to = encode_device(to)?;
    if bytes == 0 {
        return Ok(());
    }
    let context = LaunchContext::new(queue)?;
    type Prefetch = unsafe extern "system" fn(u64, usize, CUdevice, CUstream) -> CUresult;
    context.enqueue(&mut [context.read(buffer)?], || {
        // SAFETY: `Prefetch` is the signature in CUDA 12.0, `queue` borrows the stream, and `enqueue` orders the
        // buffer's release after the prefetch.
        check_status(unsafe {
            load_function::<Prefetch>(c"cuMemPrefetchAsync")?(address, bytes, to, context.stream.cu_stream())
        })
    })
}

/// Returns the values of the `CUmem_range_attribute`s in `code_mask`, indexed by their codes.
pub(super) fn get_attributes(
    context: &CudaContext,
    address: u64,
    bytes: usize,
    code_mask: u32,
) -> Result<[Vec<i32>; 9], Error> {
    if bytes == 0 {
        return Err(ManagedError::EmptyRange.into());
    }
    context.bind_to_thread()?;
    // An older driver's error would be reported as "not managed".
    let (needed, found) = (12020, get_driver_version()?);
    if found < needed && code_mask >> 5 != 0 {
        return Err(ManagedError::OldDriver { needed, found }.into());
    }
    const ACCESSED_BY: usize = 3;
    let mut values = [(); 9].map(|()| vec![0]);
    values[ACCESSED_BY] = vec![CU_DEVICE_INVALID; device_count()? as usize + 1];
    let selected = (0u32..).zip(&mut values).filter(|(code, _)| code_mask >> code & 1 == 1);
    let (codes, sizes, mut results): (Vec<_>, Vec<_>, Vec<_>) =
        selected.map(|(code, value)| (code, 4 * value.len(), value.as_mut_ptr())).collect();
    type Function = unsafe extern "system" fn(*mut *mut i32, *const usize, *const u32, usize, u64, usize) -> CUresult;
    // SAFETY: `Function` is the signature in CUDA 12.0, the three arrays have `codes.len()` entries, and each result
    // has the size that `sizes` gives. The driver validates the range.
    check_status(unsafe {
        let get = load_function::<Function>(c"cuMemRangeGetAttributes")?;
        get(results.as_mut_ptr(), sizes.as_ptr(), codes.as_ptr(), codes.len(), address, bytes)
    })?;
    Ok(values)
}

pub(crate) fn decode_device(device: CUdevice) -> Option<DeviceId> {
    if device == CU_DEVICE_CPU { Some(DeviceId::CPU) } else { u32::try_from(device).ok().map(DeviceId::cuda) }
}

fn encode_device(device: DeviceId) -> Result<CUdevice, Error> {
    match device.device_type() {
        _ if device == DeviceId::CPU => Ok(CU_DEVICE_CPU),
        DeviceType::Cuda if device.index() < device_count()? => Ok(result::device::get(device.index() as i32)?),
        _ => Err(ManagedError::NoSuchLocation(device).into()),
    }
}

/// Every other argument has been checked, so an invalid value refers to the range.
fn check_status(status: CUresult) -> Result<(), Error> {
    match status {
        CUresult::CUDA_ERROR_INVALID_VALUE => Err(ManagedError::NotManaged.into()),
        CUresult::CUDA_ERROR_INVALID_DEVICE => Err(ManagedError::NoConcurrentAccess.into()),
        status => Ok(status.result()?),
    }
}

/// # Safety
/// `F` is the type of a pointer to the function `name` of CUDA 12.0.
unsafe fn load_function<F: Copy>(name: &CStr) -> Result<F, Error> {
    const VERSION: i32 = 12000;
    const LEGACY_STREAM: u64 = 1;
    get_driver_version()?;
    let mut found = ptr::null_mut();
    // SAFETY: `name` is zero-terminated, `found` is a local variable, and the status pointer may be null.
    unsafe { sys::cuGetProcAddress_v2(name.as_ptr(), &mut found, VERSION, LEGACY_STREAM, ptr::null_mut()) }.result()?;
    if found.is_null() {
        return Err(DriverError(CUresult::CUDA_ERROR_NOT_FOUND).into());
    }
    // SAFETY: `found` is the non-null address of the function `name`, and `F` is required to be its pointer type.
    Ok(unsafe { std::mem::transmute_copy::<*mut c_void, F>(&found) })
}
