//! Runs the selected kernel and other candidates on a GPU, and checks each result.
//!
//! With `TSV=file` it also saves each one's time and features: the data that the cost model's weights are fitted to.
//! `SEED=n` takes random layouts in place of the workloads, and `SAMPLES=n` sets how many tiles each gets.

use std::fmt::Write;

use cudarc::driver::DevicePtr;
use fastrand::Rng;
use seqpack_testkit::gpu::GpuFixture;
use seqpack_testkit::{builtin_cases, random, setting};

use super::fixtures::list_directions;
use crate::cuda::codegen::{lower::lower_copy, spec::KernelProvider};
use crate::cuda::runtime::launch::{Launch, launch_kernels};
use crate::cuda::runtime::{device::get_properties, queue::LaunchContext};
use crate::cuda::schedule::input::{Gpu, VectorizedNest};
use crate::cuda::schedule::output::{Direct, KernelPlan, KernelVariant, Shifted};
use crate::cuda::schedule::search::{candidates, model, schedule_kernel};
use crate::cuda::schedule::search::{prefetch::PrefetchPolicy, space::IterationSpace, stores::Chunking};
use crate::element::ElementArguments;
use crate::plan::StaticMask;

/// The selected kernel and then other candidates, each with its features.
fn list_candidates(nest: &VectorizedNest, gpu: Gpu, rng: &mut Rng) -> Vec<(KernelPlan, String)> {
    let mut variants = vec![(schedule_kernel(nest, gpu).variant, "selected".to_owned())];
    variants.extend([1, 4].map(|items| (KernelVariant::Direct(Direct::new(nest, items)), format!("{items} items"))));
    variants.extend(Shifted::new(nest).map(|shifted| (KernelVariant::Shifted(shifted), "shifted".to_owned())));

    let spaces = IterationSpace::new(nest).with_chains();
    let tiles: Vec<_> = spaces.iter().map(candidates::list_tiles).collect();
    let tiles = model::rank_tiles(&tiles, gpu);
    let sample = |_| {
        // The best-ranked tiles are sampled most often, since it is among them that the model must choose well.
        let (_, geometry) = tiles.get((rng.f64().powi(3) * tiles.len().min(120) as f64) as usize)?;
        let (chunking, order) =
            (rng.choice(Chunking::all(geometry))?, rng.choice(candidates::list_block_orders(geometry))?);
        let prefetching = rng.choice(PrefetchPolicy::all(geometry, gpu).collect::<Vec<_>>());
        let (_, mut tile) = model::build_tile(geometry, &[chunking], &order, prefetching, gpu, f64::INFINITY)?;
        tile.reserved_bytes = tile.shared_bytes.max(gpu.shared_bytes_for(rng.i64(2..=8)));
        let features =
            (geometry.src, geometry.dst, geometry.overlap, order, chunking, prefetching, tile.reserved_bytes);
        Some((KernelVariant::Tile(tile), format!("{features:?}")))
    };
    variants.extend((0..setting("SAMPLES").unwrap_or(3)).filter_map(sample));
    variants.into_iter().map(|(variant, features)| (KernelPlan { word: nest.word, variant }, features)).collect()
}

#[test]
#[ignore = "needs a CUDA device"]
fn candidate_kernels_match_reference_copy() {
    let context = crate::cuda::open(0).unwrap();
    let (fixture, (gpu, provider), rng) =
        (GpuFixture::new(&context), get_properties(&context).unwrap(), &mut Rng::with_seed(1));
    let (path, mut table) =
        (std::env::var_os("TSV"), "case\tdirection\tbaseline_us\tus\tkernel\tfeatures\n".to_owned());
    for case in setting("SEED").map_or_else(builtin_cases, |seed| random::benchmark_cases(seed, 50)) {
        let (name, bytes, baselines) = (&case.name, case.element_bytes, case.baseline_bytes());
        let directions = [("pack", baselines.0), ("unpack", baselines.1)];
        for ((pair, starts, nest), (direction, baseline)) in
            list_directions(&case, StaticMask::NONE).into_iter().zip(directions)
        {
            let kernels = list_candidates(&nest, gpu, rng);
            let launches = Vec::from_iter(kernels.iter().map(|(kernel, _)| {
                let (spec, arguments) =
                    lower_copy(kernel, &ElementArguments::DEFAULT, provider.parameter_limit()).unwrap();
                Launch::new(&context, &spec, arguments).unwrap()
            }));

            let src = fixture.allocate_filled_bytes(pair.src.bounds().unwrap().end * bytes, 0);
            let [mut dst, mut expected] =
                [(); 2].map(|()| fixture.allocate_filled_bytes(pair.dst.bounds().unwrap().end * bytes, 0x5A));
            fixture.reference_copy_bytes(bytes, &pair.src, &src, &pair.dst, &mut expected);
            let addresses =
                [[src.device_ptr(&fixture.stream).0 + starts[0], dst.device_ptr(&fixture.stream).0 + starts[1]]];
            let queue = LaunchContext::new((&fixture.stream).into()).unwrap();
            // SAFETY: each kernel was scheduled for these views, and only the launch's stream uses or owns the buffers.
            let run =
                |i| unsafe { launch_kernels(&queue, &launches[i..=i], &addresses, &mut [], &fixture.stream) }.unwrap();
            for (i, (kernel, features)) in kernels.iter().enumerate() {
                fixture.fill(&mut dst, 0x5A);
                run(i);
                assert_eq!(fixture.count_differences(&dst, &expected), 0, "{name} {direction}: {kernel}, {features}");
            }
            if path.is_some() {
                let baseline = fixture.time_baseline(baseline).unwrap() * 1e6;
                for ((kernel, features), time) in kernels.iter().zip(fixture.time(kernels.len(), run).unwrap()) {
                    writeln!(table, "{name}\t{direction}\t{baseline:.2}\t{:.2}\t{kernel}\t{features}", time * 1e6)
                        .unwrap();
                }
            }
        }
    }
    path.inspect(|path| std::fs::write(path, table).unwrap());
}
