//! Which kernels are compiled, and whether NVRTC accepts them.

use std::collections::HashSet;

use seqpack_testkit::{Case, builtin_cases};

use super::emulated::{build_batch, generate_cases, generate_oversized_copies};
use super::fixtures::{TestCopy, create_rng, list_directions};
use crate::cuda::codegen::spec::{KernelProvider, KernelSpec, Signature};
use crate::cuda::codegen::{lower::lower_copy, nvrtc::Nvrtc};
use crate::cuda::schedule::{input::Gpu, search::schedule_kernel};
use crate::element::ElementArguments;
use crate::error::CudaVersion;
use crate::plan::StaticMask;

/// The kernels of a workload's pack and unpack.
fn list_specs(case: &Case, mask: StaticMask) -> [KernelSpec; 2] {
    let kernels = list_directions(case, mask).map(|(.., nest)| schedule_kernel(&nest, Gpu::TYPICAL));
    kernels.map(|kernel| lower_copy(&kernel, &ElementArguments::DEFAULT, 4096).unwrap().0)
}

#[test]
#[ignore = "needs NVRTC, but no GPU"]
fn nvrtc_compiles_kernels_for_turing_and_hopper() {
    let providers = [75, 90].map(|architecture| Nvrtc::new(CudaVersion::from_code(13000), architecture).unwrap());
    let (rng, mut cases) = (&mut create_rng(4), generate_cases(6, 60, true, 0.5));
    let copies =
        Vec::from_iter((0..300).map(|_| TestCopy::generate(rng, false)).filter(|copy| copy.plan.nest.axes.len() < 2));
    cases.extend(
        [&copies[..], &generate_oversized_copies()].map(|copies| build_batch(copies, providers[0].parameter_limit())),
    );
    let mut specs = HashSet::<_>::from_iter(cases.into_iter().flat_map(|case| case.launches).map(|launch| launch.0));
    for mask in [StaticMask::ALL, StaticMask::NONE] {
        specs.extend(builtin_cases().iter().flat_map(|case| list_specs(case, mask)));
    }
    for (spec, provider) in specs.iter().flat_map(|spec| providers.map(|provider| (spec, provider))) {
        assert!(provider.get_image(spec).unwrap_or_else(|error| panic!("{spec:?}: {error}")).starts_with(b"\x7fELF"));
    }
}

#[test]
fn static_layouts_have_no_arguments() {
    for case in builtin_cases() {
        let signatures = list_specs(&case, StaticMask::ALL).map(|spec| spec.signature);
        assert_eq!(signatures, [Signature::Copy { argument_count: 0 }; 2], "{}", case.name);
    }
}

/// Each workload's outermost axis in memory takes many extents, up to 10,000 or 2 GiB.
#[test]
fn batch_sizes_share_few_kernels() {
    for mut case in builtin_cases() {
        let axes = case.view.axes().enumerate();
        let (axis, (_, stride)) = axes.max_by_key(|(_, (extent, stride))| extent * stride.unsigned_abs()).unwrap();
        let max_size = ((1 << 31) - 1) / (stride.unsigned_abs() * case.element_bytes);
        for mask in
            [StaticMask::NONE, StaticMask { extents: !(1 << axis), strides: u32::MAX << axis, predicates: false }]
        {
            let mut specs = [(); 2].map(|()| HashSet::new());
            for size in (1..20).chain((20..10_000).step_by(397)).filter(|&size| size <= max_size) {
                case.view.extents[axis] = size;
                specs.iter_mut().zip(list_specs(&case, mask)).for_each(|(specs, spec)| _ = specs.insert(spec));
            }
            assert!(specs.iter().all(|specs| specs.len() <= 8), "{} with {mask:?}: {specs:?}", case.name);
        }
    }
}
