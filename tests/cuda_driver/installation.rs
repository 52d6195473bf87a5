//! Opening a GPU names what is missing or incompatible, and how to install it.

use cudarc::driver::sys::CUDA_VERSION;
use seqpack::{Descriptor, Device, DeviceId, pack};

use crate::mock::{open_context, run_cases, run_with_settings};

#[test]
fn open_error_names_cause_and_remedy() {
    // cudarc searches for NVRTC 13 only if its bindings are of that version.
    let newest = if CUDA_VERSION >= 13000 { "\"nvidia-cuda-nvrtc<13.3\"" } else { "\"nvidia-cuda-nvrtc-cu12<13\"" };
    let cases = [
        ("cuda=absent", "the CUDA driver (libcuda) was not found", "install NVIDIA's driver"),
        // CUDA_ERROR_STUB_LIBRARY and CUDA_ERROR_NO_DEVICE.
        ("INIT_STATUS=34", "the CUDA driver (libcuda) was not found", "install NVIDIA's driver"),
        ("INIT_STATUS=100", "the driver sees 0 devices", "CUDA_VISIBLE_DEVICES"),
        ("DRIVER_VERSION=11080", "the driver supports CUDA 11.8", "driver 525"),
        ("nvrtc=absent DRIVER_VERSION=13020", "NVRTC (libnvrtc)", newest),
        ("nvrtc=absent DRIVER_VERSION=12040", "NVRTC (libnvrtc)", "pip install \"nvidia-cuda-nvrtc-cu12<12.5\""),
        ("nvrtc=absent ARCHITECTURE=70", "NVRTC (libnvrtc)", "pip install \"nvidia-cuda-nvrtc-cu12<13\""),
        ("NVRTC_VERSION=13050 DRIVER_VERSION=12080", "NVRTC 13.5", "\"nvidia-cuda-nvrtc-cu12<12.9\""),
        ("NVRTC_VERSION=13050 ARCHITECTURE=70", "sm_70", "\"nvidia-cuda-nvrtc-cu12<13\""),
        ("NVRTC_VERSION=11080 DRIVER_VERSION=13020", "NVRTC 11.8", newest),
        // This device needs PTX, which an older driver cannot compile.
        ("NVRTC_VERSION=13050 DRIVER_VERSION=13020 ARCHITECTURE=121", "a driver for CUDA 13.2", newest),
    ];
    run_cases(
        &cases,
        |case| case.0,
        |(_, cause, remedy)| {
            let message = Device::open(DeviceId::cuda(0)).unwrap_err().to_string();
            assert!(message.contains(cause) && message.contains(remedy), "{message}");
            let mut packed = [0; 2];
            pack(&Descriptor::new(&[2], &[-1], 1).unwrap(), &[1, 2], &mut packed).unwrap();
            assert_eq!(packed, [2, 1]);
        },
    );
}

#[test]
fn open_accepts_compatible_versions() {
    let settings = [
        "NVRTC_VERSION=13050 DRIVER_VERSION=13000",
        "NVRTC_VERSION=12090 DRIVER_VERSION=12000",
        "NVRTC_VERSION=12090 DRIVER_VERSION=13000 ARCHITECTURE=70",
        "NVRTC_VERSION=12000 DRIVER_VERSION=13000 ARCHITECTURE=120",
    ];
    run_with_settings(&settings, || assert_eq!(open_context(1).ordinal(), 1));
}
