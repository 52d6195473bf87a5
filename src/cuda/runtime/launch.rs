//! Launches loaded kernels.

use std::ffi::c_void;
use std::sync::Arc;

use cudarc::driver::{CudaContext, CudaStream, result};

use super::cache::get_module;
use super::module::Module;
use super::queue::{BufferGuard, LaunchContext};
use super::upload::with_device_copy;
use crate::cuda::codegen::spec::{KernelArguments, KernelSpec, Signature};
use crate::cuda::schedule::value::THREADS;
use crate::element::{DType, ElementOp};
use crate::error::{CudaError, Error};

/// A loaded kernel and its arguments.
pub(crate) struct Launch {
    module: Arc<Module>,
    pub signature: Signature,
    pub arguments: KernelArguments,
}

impl Launch {
    /// `context` must be current.
    pub fn new(context: &Arc<CudaContext>, spec: &KernelSpec, arguments: KernelArguments) -> Result<Self, Error> {
        Ok(Self { module: get_module(context, spec)?, signature: spec.signature, arguments })
    }
}

/// Queues `launches` in order. `addresses` has the lowest source and destination address of each of their regions.
///
/// # Safety
/// Each launch was loaded in the context of `context.stream`. Each region was scheduled for its addresses' alignments,
/// and accesses only the buffers of `guards`. No region writes what another accesses. `addresses` covers each launch's
/// region capacity. `owner` owns one of those buffers.
#[inline]
pub(crate) unsafe fn launch_kernels(
    context: &LaunchContext<'_>,
    launches: &[Launch],
    mut addresses: &[[u64; 2]],
    guards: &mut [BufferGuard<'_>],
    owner: &Arc<CudaStream>,
) -> Result<(), Error> {
    let mut launch_all = |mut device_values: u64| {
        for Launch { module, signature, arguments } in launches {
            let (src, values) = (addresses.as_ptr().cast::<u64>(), arguments.values.as_ptr().cast::<u64>());
            let parameters = match signature {
                Signature::Copy { .. } => [src, src.wrapping_add(1), values],
                Signature::IndirectCopy => [src, src.wrapping_add(1), &raw const device_values],
                Signature::Batch { .. } => [src, values, values],
            };
            let (grid, block) = ((arguments.block_count, 1, 1), (THREADS as u32, 1, 1));
            let (stream, parameters) = (context.stream.cu_stream(), &mut parameters.map(|each| each as *mut c_void));
            // SAFETY: `module` keeps the function loaded in the current context, and is tracked or pinned below. The
            // driver reads the parameters of `signature`: `values` was lowered for it, `device_values` points to their
            // copy, and `addresses` covers its capacity. `enqueue` orders the kernel with all buffers that it uses.
            unsafe { result::launch_kernel(module.function, grid, block, arguments.shared_bytes, stream, parameters) }?;
            addresses = &addresses[arguments.region_count..];
            if *signature == Signature::IndirectCopy {
                device_values += size_of_val(&*arguments.values) as u64;
            }
        }
        Ok(())
    };
    // One upload precedes all launches, so that nothing is written if the device is out of memory.
    let indirect = launches.iter().filter(|launch| launch.signature == Signature::IndirectCopy);
    let parts = Vec::from_iter(indirect.map(|launch| &*launch.arguments.values));
    let work = || if parts.is_empty() { launch_all(0) } else { with_device_copy(context, &parts.concat(), launch_all) };
    let result = context.enqueue(guards, work);
    // A graph may run at any time, and after an error `owner` may not be ordered after the launches.
    let is_tracked = result.is_ok() && !context.is_capturing();
    launches.iter().for_each(|launch| if is_tracked { launch.module.track_launch(owner) } else { launch.module.pin() });
    result
}

/// A conversion loads and stores whole elements.
#[inline]
pub(super) fn check_alignment(op: ElementOp, addresses: [u64; 2]) -> Result<(), CudaError> {
    let Some((src, dst)) = op.dtypes() else { return Ok(()) };
    let check = |operand, address: u64, dtype: DType| {
        let error = || CudaError::Misaligned { operand, address, alignment: dtype.size() as u8, dtype: dtype.name() };
        (address & (dtype.size() as u64 - 1) == 0).ok_or_else(error)
    };
    check("src", addresses[0], src).and_then(|()| check("dst", addresses[1], dst))
}
