//! A user's own kernel that shares a layout through `cuda_source`.

use cudarc::driver::{LaunchConfig, PushKernelArg};
use seqpack::Descriptor;

use crate::context;

const KERNEL: &str = r#"
extern "C" __global__ void addresses(long long* out) { out[threadIdx.x] = view_packed(threadIdx.x); }
"#;

/// The address of each of the view's `size` elements, in packed order.
fn addresses(functions: impl std::fmt::Display, size: u32) -> Vec<i64> {
    let context = context();
    let module = context.load_module(cudarc::nvrtc::compile_ptx(format!("{functions}{KERNEL}")).unwrap()).unwrap();
    let (function, stream) = (module.load_function("addresses").unwrap(), context.default_stream());
    let mut out = stream.alloc_zeros::<i64>(size as usize).unwrap();
    let config = LaunchConfig { grid_dim: (1, 1, 1), block_dim: (size, 1, 1), shared_mem_bytes: 0 };
    // SAFETY: the kernel takes this one buffer, which has an element for each thread.
    unsafe { stream.launch_builder(&function).arg(&mut out).launch(config) }.unwrap();
    stream.clone_dtoh(&out).unwrap()
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_layouts_source_gives_its_addresses() {
    let rotated: Descriptor = "(4,3):(-1,4)+3".parse().unwrap();
    assert_eq!(addresses(rotated.cuda_source("view").unwrap(), 12), [3, 7, 11, 2, 6, 10, 1, 5, 9, 0, 4, 8]);
    let far_apart: Descriptor = "(3):(2147483648)".parse().unwrap();
    assert_eq!(addresses(far_apart.cuda_source("view").unwrap(), 3), [0, 1 << 31, 1 << 32]);
    let padded = Descriptor::row_major(&[2, 2]).unwrap().pad(1, 1, 0).unwrap();
    assert_eq!(addresses(padded.cuda_source("view").unwrap(), 6), [-1, 0, 1, -1, 2, 3]);
}
