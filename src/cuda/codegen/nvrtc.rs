//! The kernel provider that compiles at run time. NVRTC keeps its own cache on disk from version 12.9.

use std::ffi::{CStr, CString, c_char};
use std::mem::DropGuard;
use std::sync::atomic::{AtomicU64, Ordering};

use cudarc::nvrtc::result::{self, NvrtcError};
use cudarc::nvrtc::sys;

use super::source::{print_definitions, print_entry_point};
use super::spec::{KernelProvider, KernelSpec};
use crate::error::{CudaError, CudaVersion};

static COMPILE_COUNT: AtomicU64 = AtomicU64::new(0);

/// How many kernels this process has compiled. If it keeps rising, look for plans baked with ever-changing extents.
pub fn kernels_compiled() -> u64 {
    COMPILE_COUNT.load(Ordering::Relaxed)
}

impl From<NvrtcError> for CudaError {
    fn from(error: NvrtcError) -> Self {
        Self::Compile(error.to_string())
    }
}

/// cudarc has a function of this name only if it loads its libraries at run time. A glob import of its bindings in a
/// function's body then shadows this one.
#[allow(dead_code)]
pub(crate) unsafe fn is_culib_present() -> bool {
    true
}

/// Proof that NVRTC is loaded, and that the driver can load its output for a device.
#[derive(Clone, Copy)]
pub(crate) struct Nvrtc {
    version: CudaVersion,
    driver: CudaVersion,
    architecture: i32,
    /// For a device that is newer than NVRTC, an older architecture, whose PTX the driver compiles.
    target: i32,
}

impl Nvrtc {
    /// `architecture` is 90 for sm_90.
    pub fn new(driver: CudaVersion, architecture: i32) -> Result<Self, CudaError> {
        #[allow(unused_imports)]
        use cudarc::nvrtc::sys::*;
        let requirement = select_requirement(driver, architecture);
        // SAFETY: this loads only libnvrtc, whose initialisers have no preconditions.
        if !unsafe { is_culib_present() } {
            return Err(CudaError::NoNvrtc { requirement });
        }
        let (mut major, mut minor, mut count) = (0, 0, 0);
        // SAFETY: the library is present, and each pointer is to a local integer.
        unsafe { sys::nvrtcVersion(&mut major, &mut minor) }.result()?;
        // SAFETY: the library is present, and `count` is a local integer.
        unsafe { sys::nvrtcGetNumSupportedArchs(&mut count) }.result()?;
        let mut supported = vec![0; count as usize];
        // SAFETY: NVRTC writes `count` integers, which is the vector's length.
        unsafe { sys::nvrtcGetSupportedArchs(supported.as_mut_ptr()) }.result()?;

        // A driver loads cubins up to its own major version, and PTX up to its own minor version.
        let version = CudaVersion { major, minor };
        let is_loadable =
            |&target: &i32| if target == architecture { major <= driver.major } else { version <= driver };
        let target = supported.into_iter().filter(|&target| target <= architecture).max();
        let Some(target) = target.filter(|target| major >= 12 && is_loadable(target)) else {
            return Err(CudaError::IncompatibleNvrtc { nvrtc: version, driver, architecture, requirement });
        };
        Ok(Self { version, driver, architecture, target })
    }
}

/// The pip requirement for the newest NVRTC that suits the driver and the device, and that cudarc searches for.
fn select_requirement(driver: CudaVersion, architecture: i32) -> Box<str> {
    let supports_13 = driver.major >= 13 && architecture >= 75 && cudarc::driver::sys::CUDA_VERSION >= 13000;
    let (package, major) = if supports_13 { ("nvidia-cuda-nvrtc", 13) } else { ("nvidia-cuda-nvrtc-cu12", 12) };
    let bound = if driver.major == major { format!("{major}.{}", driver.minor + 1) } else { (major + 1).to_string() };
    format!("{package}<{bound}").into()
}

impl KernelProvider for Nvrtc {
    fn parameter_limit(&self) -> usize {
        // CUDA 12.1 raised the limit, for Volta and later.
        let is_raised = self.version.min(self.driver) >= CudaVersion { major: 12, minor: 1 } && self.architecture >= 70;
        if is_raised { 32764 } else { 4096 }
    }

    fn get_image(&self, spec: &KernelSpec) -> Result<Vec<u8>, CudaError> {
        let is_native = self.target == self.architecture;
        let target = format!("--gpu-architecture={}_{}", if is_native { "sm" } else { "compute" }, self.target);
        // `--Ofast-compile` saves a tenth of the time at most, and can leave arrays in local memory. Lower optimisation
        // levels in ptxas did not help either.
        let mut options = vec![target.as_str(), "--std=c++20"];
        options.extend((self.version >= CudaVersion { major: 12, minor: 4 }).then_some("--minimal"));

        let source =
            CString::new(print_definitions([spec].into_iter()) + &print_entry_point(spec)).expect("no zero bytes");
        // SAFETY: the guard owns the program, so it is destroyed once, after its last use.
        let destroy = |program| _ = unsafe { result::destroy_program(program) };
        let program = DropGuard::new(result::create_program(&source, Some(c"seqpack.cu"))?, destroy);
        type Getter<T> = unsafe fn(sys::nvrtcProgram, *mut T) -> sys::nvrtcResult;
        let read_output = |get_size: Getter<usize>, get_bytes: Getter<c_char>| {
            let mut size = 0;
            // SAFETY: the guard keeps the program alive, and `size` is a local integer.
            unsafe { get_size(*program, &mut size) }.result()?;
            let mut bytes = vec![0u8; size];
            // SAFETY: the program is still alive, and each `get_bytes` writes the size that its `get_size` reports.
            unsafe { get_bytes(*program, bytes.as_mut_ptr().cast()) }.result().map(|()| bytes)
        };
        // SAFETY: the guard keeps the program alive, and `source` outlives it.
        if let Err(error) = unsafe { result::compile_program(*program, &options) } {
            let log = read_output(sys::nvrtcGetProgramLogSize, sys::nvrtcGetProgramLog)?;
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            return Err(CudaError::Compile(format!("{error}\n{log}")));
        }
        COMPILE_COUNT.fetch_add(1, Ordering::Relaxed);
        Ok(match is_native {
            true => read_output(sys::nvrtcGetCUBINSize, sys::nvrtcGetCUBIN)?,
            false => read_output(sys::nvrtcGetPTXSize, sys::nvrtcGetPTX)?,
        })
    }
}
