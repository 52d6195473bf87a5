//! Runs a test in a child process that loads the mock libraries, and controls them.

use std::ffi::{CStr, c_char};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::{env, fs};

use cudarc::driver::sys::{self, CUstreamCaptureMode};
use cudarc::driver::{CudaContext, CudaStream};
use seqpack::cuda::RawBuffer;
use seqpack::{Device, DeviceId};

const CASE_VARIABLE: &str = "SEQPACK_TEST_CASE";

/// The settings of a system whose parameter limit is 4,096 bytes.
pub const CUDA_12_0: &str = "DRIVER_VERSION=12000 NVRTC_VERSION=12000";

static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = Path::new(env!("CARGO_TARGET_TMPDIR")).join("mock_cuda.so");
    let output = tempfile::NamedTempFile::new_in(env!("CARGO_TARGET_TMPDIR")).unwrap().into_temp_path();
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cuda_driver/mock.cpp");
    let mut compiler = Command::new(env::var_os("CXX").unwrap_or("c++".into()));
    assert!(compiler.args(["-std=c++17", "-shared", "-fPIC", source, "-o"]).arg(&output).status().unwrap().success());
    output.persist(&library).unwrap();
    library
});

/// Runs `test` on each case in a process of its own. `get_settings` returns the case's `NAME=value` settings for
/// `mock.cpp`, among which `cuda=absent` and `nvrtc=absent` remove a library.
pub fn run_cases<C>(cases: &[C], get_settings: impl Fn(&C) -> &str, test: impl FnOnce(&C)) {
    if let Ok(index) = env::var(CASE_VARIABLE) {
        return test(&cases[index.parse::<usize>().unwrap()]);
    }
    for (index, settings) in cases.iter().map(get_settings).enumerate() {
        let directory = tempfile::tempdir().unwrap();
        for name in ["cuda", "nvrtc"] {
            let path = directory.path().join(format!("lib{name}.so"));
            if settings.contains(&format!("{name}=absent")) {
                // The loader stops at a file of the right name, so empty files hide the system's libraries.
                let versions = (1..30).map(|major| path.with_added_extension(major.to_string()));
                versions.chain([path.clone()]).for_each(|path| fs::write(path, "").unwrap());
            } else {
                std::os::unix::fs::symlink(&*LIBRARY, path).unwrap();
            }
        }
        let variables = settings.split_whitespace().map(|setting| setting.split_once('=').unwrap());
        let output = Command::new(env::current_exe().unwrap())
            .args(["--exact", std::thread::current().name().unwrap(), "--nocapture"])
            .envs(variables.map(|(name, value)| (format!("MOCK_{name}"), value)))
            .env(CASE_VARIABLE, index.to_string())
            .env("LD_LIBRARY_PATH", directory.path())
            .output()
            .unwrap();
        let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        assert!(
            output.status.success() && stdout.contains(" 1 passed"),
            "case {index}, {settings:?}:\n{stdout}{stderr}"
        );
    }
}

pub fn run_with_settings(settings: &[&str], test: impl FnOnce()) {
    run_cases(settings, |settings| settings, |_| test());
}

pub fn open_context(index: u32) -> Arc<CudaContext> {
    let Device::Cuda(context) = Device::open(DeviceId::cuda(index)).unwrap() else { unreachable!() };
    context
}

pub fn create_buffer<T>(stream: &Arc<CudaStream>, len: usize) -> RawBuffer<T> {
    // SAFETY: the mock driver runs no kernel, so nothing accesses the address.
    unsafe { RawBuffer::new(1 << 40, len, stream.clone()) }
}

/// Runs `work` while `stream` is captured in the global mode.
pub fn capture_stream(stream: &CudaStream, work: impl FnOnce()) {
    stream.begin_capture(CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL).unwrap();
    work();
    stream.context().bind_to_thread().unwrap();
    // SAFETY: the stream is alive, and is being captured.
    unsafe { cudarc::driver::result::stream::end_capture(stream.cu_stream()) }.unwrap();
}

/// Calls a function of the mock's test interface.
macro_rules! call_mock {
    ($name:ident: fn($($parameter:ty),*) -> $result:ty $(, $argument:expr)*) => {
        // SAFETY: the loaded driver is the mock, which defines the function with this signature. Each pointer argument
        // is derived from a reference.
        unsafe {
            let function = sys::culib().get::<unsafe extern "C" fn($($parameter),*) -> $result>(stringify!($name));
            function.unwrap()($($argument),*)
        }
    };
}

/// The number of calls so far of the functions whose names start with `prefix`.
pub fn count_calls(prefix: &CStr) -> u64 {
    call_mock!(mock_count_calls: fn(*const c_char) -> u64, prefix.as_ptr())
}

pub fn count_loaded_modules() -> u64 {
    count_calls(c"cuModuleLoadData") - count_calls(c"cuModuleUnload")
}

/// Keeps the later work of `stream` queued, and all that waits for it, until [`unblock_streams`].
pub fn block_stream(stream: &CudaStream) {
    stream.context().bind_to_thread().unwrap();
    call_mock!(mock_block_stream: fn(sys::CUstream) -> (), stream.cu_stream());
}

pub fn unblock_streams() {
    call_mock!(mock_unblock_streams: fn() -> ());
}

/// The arguments that the last launch passed to its kernel, as parameters or in memory.
pub fn get_last_arguments() -> Vec<u32> {
    let mut len = 0;
    let values = call_mock!(mock_get_last_arguments: fn(*mut usize) -> *const u32, &mut len);
    // SAFETY: the mock has `len` values there until the next launch, and the callers run no launch concurrently.
    (0..len).map(|index| unsafe { *values.add(index) }).collect()
}
