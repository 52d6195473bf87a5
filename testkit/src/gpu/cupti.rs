//! The durations of kernels and copies as the device measured them, through CUPTI.

use std::ffi::c_void;
use std::sync::{Mutex, OnceLock};

use libloading::Library;

const LIBRARY_NAMES: [&str; 5] = [
    "libcupti.so",
    "libcupti.so.13",
    "libcupti.so.12",
    "/usr/local/cuda/lib64/libcupti.so",
    "/usr/local/cuda/extras/CUPTI/lib64/libcupti.so",
];
const MEMCPY: u32 = 1;
const CONCURRENT_KERNEL: u32 = 10;
const BUFFER_WORDS: usize = 1 << 17;

/// How every version of CUPTI's records for kernels and for copies starts.
#[repr(C)]
struct RecordHead {
    _kind_and_details: [u64; 2],
    start_ns: u64,
    end_ns: u64,
}

type Request = unsafe extern "C" fn(*mut *mut u64, *mut usize, *mut usize);
type Complete = unsafe extern "C" fn(*mut c_void, u32, *mut u64, usize, usize);

struct Cupti {
    enable: unsafe extern "C" fn(u32) -> u32,
    disable: unsafe extern "C" fn(u32) -> u32,
    flush: unsafe extern "C" fn(u32) -> u32,
    next_record: unsafe extern "C" fn(*mut u64, usize, *mut *const RecordHead) -> u32,
    _library: Library,
}

static CUPTI: OnceLock<Result<Cupti, String>> = OnceLock::new();
static SPANS: Mutex<Vec<(u64, u64)>> = Mutex::new(Vec::new());

fn load() -> Result<Cupti, Box<dyn std::error::Error>> {
    // SAFETY: the library is NVIDIA's, the signatures are those of its header, and `Cupti` keeps it loaded.
    unsafe {
        let library = LIBRARY_NAMES.into_iter().find_map(|name| Library::new(name).ok());
        let library = library.ok_or(
            "libcupti, which times kernels, was not found: install the CUDA toolkit or `pip install nvidia-cuda-cupti`, \
             and put its lib directory in LD_LIBRARY_PATH",
        )?;
        let register =
            library.get::<unsafe extern "C" fn(Request, Complete) -> u32>("cuptiActivityRegisterCallbacks")?;
        check(register(request, complete))?;
        Ok(Cupti {
            enable: *library.get("cuptiActivityEnable")?,
            disable: *library.get("cuptiActivityDisable")?,
            flush: *library.get("cuptiActivityFlushAll")?,
            next_record: *library.get("cuptiActivityGetNextRecord")?,
            _library: library,
        })
    }
}

fn check(status: u32) -> Result<(), String> {
    if status == 0 { Ok(()) } else { Err(format!("CUPTI returned error {status}")) }
}

unsafe extern "C" fn request(buffer: *mut *mut u64, bytes: *mut usize, max_records: *mut usize) {
    let words = Box::into_raw(vec![0u64; BUFFER_WORDS].into_boxed_slice());
    // SAFETY: CUPTI passes pointers to its own variables.
    unsafe { (*buffer, *bytes, *max_records) = (words.cast(), 8 * BUFFER_WORDS, 0) };
}

unsafe extern "C" fn complete(_: *mut c_void, _: u32, buffer: *mut u64, _: usize, valid_bytes: usize) {
    let Some(Ok(cupti)) = CUPTI.get() else { return };
    let mut record = std::ptr::null();
    // SAFETY: the buffer is one that `request` made, and it holds only records of the two kinds that were enabled.
    unsafe {
        while (cupti.next_record)(buffer, valid_bytes, &mut record) == 0 {
            SPANS.lock().unwrap().push(((*record).start_ns, (*record).end_ns));
        }
        drop(Box::from_raw(std::ptr::slice_from_raw_parts_mut(buffer, BUFFER_WORDS)));
    }
}

/// The seconds that each kernel or copy of `work` took, in order. `work` must wait for them.
pub fn trace(work: impl FnOnce()) -> Result<Vec<f64>, String> {
    let cupti = CUPTI.get_or_init(|| load().map_err(|error| error.to_string())).as_ref()?;
    let for_both_kinds = |switch: unsafe extern "C" fn(u32) -> u32| {
        // SAFETY: these take any activity kind.
        [MEMCPY, CONCURRENT_KERNEL].into_iter().try_for_each(|kind| check(unsafe { switch(kind) }))
    };
    for_both_kinds(cupti.enable)?;
    work();
    // SAFETY: 1 asks for all records, which are complete since `work` has waited.
    check(unsafe { (cupti.flush)(1) })?;
    for_both_kinds(cupti.disable)?;

    let mut spans = std::mem::take(&mut *SPANS.lock().unwrap());
    spans.sort_unstable();
    Ok(spans.into_iter().map(|(start, end)| (end - start) as f64 * 1e-9).collect())
}
