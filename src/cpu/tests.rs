//! Random copies against a naive loop, on every executor. `LAYOUTS=n` sets their number, and `SEED=n` the first seed.
//!
//! The scheduler is often told that the caches are tiny, so that small copies use the executors of large ones.

use std::collections::BTreeSet;

use fastrand::Rng;
use seqpack_testkit::conversions::Number;
use seqpack_testkit::random::Pair;
use seqpack_testkit::{View, setting};

use super::execute::{Cpu, execute_on};
use super::isa::IsaLevel;
use super::schedule::limits::MICRO_TILE_STAGING_BYTES;
use super::schedule::{CpuCapabilities, CpuSchedule, StridedSchedule};
use super::*;
use crate::element::{AxisId, DType, ElementArguments, ElementOp, with_element_types};
use crate::layout::{Descriptor, DescriptorRef, Layout, MAX_RANK, PaddedDescriptor};
use crate::plan::{CopyBounds, CopyOperands, CopySpec, InlineNest, StaticInfo, StaticMask};

const GUARD_BYTES: usize = 96;
const STATIC_INFO: &StaticInfo = &StaticInfo::new(CopyOperands::Pack(Descriptor::OUTLINE));

/// Runs `spec` from `src` to `dst`, and returns the name of its executor.
fn run_copy(cpu: &Cpu, spec: &CopySpec<'_>, src: &[u8], dst: &mut [u8]) -> String {
    let run = |plan: &PlanRef<'_>, bounds: &CopyBounds| {
        assert!(
            bounds.src.required_len * plan.op.src_bytes() <= src.len()
                && bounds.dst.required_len * plan.op.dst_bytes() <= dst.len()
        );
        let schedule = CpuSchedule::for_capabilities(plan, &cpu.capabilities);
        let lowest = PointerPair { src: src.as_ptr(), dst: dst.as_mut_ptr() }.add_bytes(bounds.start_bytes(plan.op));
        // SAFETY: the layouts are valid and not empty, they fit their separate buffers, and the schedule is the plan's.
        unsafe { execute_on(cpu, plan, &schedule, spec.arguments, lowest) };
        fmt::from_fn(|f| schedule.describe(plan, f)).to_string()
    };
    let description = spec.with_plan(&CopyBounds::new(spec.operands, spec.op).unwrap(), run).unwrap();
    Vec::from_iter(description.split(' ').filter(|word| !word.ends_with("-byte") && *word != "chunks")).join(" ")
}

/// The destination element for `element`, computed without the library's conversions.
fn convert(op: ElementOp, element: &[u8], [scale, bias]: [f32; 2]) -> Vec<u8> {
    let Some(dtypes) = op.dtypes() else { return element.into() };
    with_element_types!(dtypes, |S, D| {
        let value = bytemuck::pod_read_unaligned::<S>(element).widened();
        let value =
            if let ElementOp::Normalize { .. } = op { (value as f32).mul_add(scale, bias).into() } else { value };
        bytemuck::bytes_of(&D::nearest(value)).into()
    })
}

/// Whether two destination elements have the same bits, or are both NaN.
fn are_equivalent(op: ElementOp, a: &[u8], b: &[u8]) -> bool {
    let is_nan = |dtypes, bytes| {
        with_element_types!(dtypes, |_S, D| bytemuck::pod_read_unaligned::<D>(bytes).widened().is_nan())
    };
    a == b || op.dtypes().is_some_and(|dtypes| is_nan(dtypes, a) && is_nan(dtypes, b))
}

/// The view, with random padding in place of the ends of up to `max_pads` axes.
fn pad_randomly(rng: &mut Rng, view: &View, max_pads: usize) -> PaddedDescriptor {
    let mut padded = PaddedDescriptor::from(Descriptor::new(&view.extents, &view.strides, view.offset).unwrap());
    let pad_count = rng.usize(..=max_pads);
    for axis in rng.choose_multiple(0..padded.rank(), pad_count) {
        let [before, after] =
            [(); 2].map(|()| rng.usize(..=padded.extent(axis) / rng.clone().choice([3, 10]).unwrap()));
        padded = padded.slice(axis, before..padded.extent(axis) - after, 1).unwrap().pad(axis, before, after).unwrap();
    }
    padded
}

/// Returns the names of the executors that ran.
fn check_random_copies(level: IsaLevel) -> BTreeSet<String> {
    let first_seed = setting("SEED").unwrap_or(0);
    let check_seed = |seed| {
        let (rng, is_strided) = (&mut Rng::with_seed(seed), seed % 6 != 0);
        let element_bytes =
            if rng.bool() { 1 << rng.u8(..5) } else { rng.choice([1, 3, rng.clone().usize(1..=70)]).unwrap() };
        let op = match rng.choice(DType::CONVERSION_PAIRS).filter(|_| !is_strided && rng.bool()) {
            Some(&(src @ DType::U8, dst)) if rng.bool() => ElementOp::Normalize { src, dst },
            Some(&(src, dst)) => ElementOp::Cast { src, dst },
            None => ElementOp::Identity { element_bytes },
        };
        let (src_bytes, dst_bytes) = (op.src_bytes(), op.dst_bytes());
        let budget = rng.choice([300, 3000, 3000, 30_000, 30_000, 200_000]).unwrap();
        let mut pair = Pair::new(rng, (budget / dst_bytes).clamp(1, 60_000));
        if !is_strided && rng.u8(..3) == 0 {
            pair = Pair { src: View::packed(&pair.src.extents), dst: View::packed(&pair.src.extents) };
        }
        let [from, to] = [(&pair.src, 3), (&pair.dst, 1)]
            .map(|(view, pads)| pad_randomly(rng, view, if is_strided { 0 } else { pads }));
        let mut select_limit = || if rng.u8(..3) == 0 { 1 << 20 } else { 0 };
        let capabilities = CpuCapabilities {
            has_vectors: level.has_vectors(),
            untiled_chunk_count: select_limit() >> 8,
            private_cache_bytes: select_limit().max(if is_strided { 0 } else { 8 << 10 }),
            nontemporal_threshold_bytes: select_limit(),
        };

        // The source ends with its allocation, and often starts with it, so that valgrind sees any load past its span.
        let (src_start, dst_start) = (rng.usize(..128).saturating_sub(64), GUARD_BYTES + rng.usize(..64));
        let lens = [
            src_start + from.required_len() * src_bytes,
            dst_start + to.required_len() * dst_bytes + GUARD_BYTES,
            dst_bytes * rng.usize(..2),
        ];
        let [src, mut dst, fill] = lens.map(|len| {
            let mut bytes = vec![0; len];
            rng.fill(&mut bytes);
            bytes
        });
        let axis = rng.usize(..from.rank().max(1));
        let op = if let (ElementOp::Normalize { src, dst }, 0) = (op, from.rank()) {
            ElementOp::Cast { src, dst }
        } else {
            op
        };
        let channel_count = from.extents().get(axis).copied().filter(|&extent| extent <= 2048).unwrap_or(1);
        let [scale, bias] = [(); 2].map(|()| Vec::from_iter((0..channel_count).map(|_| rng.f32() - 0.5)));

        let mut expected = dst.clone();
        if is_strided {
            seqpack_testkit::reference_copy(
                src_bytes,
                &pair.src,
                &src[src_start..],
                &pair.dst,
                &mut expected[dst_start..],
            );
        }
        let arguments =
            &ElementArguments { fill: &fill, channel_axis: AxisId::Index(axis), scale: &scale, bias: &bias };
        let operands = CopyOperands::Copy(DescriptorRef::Padded(&from), DescriptorRef::Padded(&to));
        let spec = CopySpec { operands, static_info: STATIC_INFO, op, arguments };
        let executor = run_copy(&Cpu { level, capabilities }, &spec, &src[src_start..], &mut dst[dst_start..]);

        let mut index = vec![0; from.rank()];
        for mut linear_index in (0..from.size()).filter(|_| !is_strided) {
            for (position, extent) in index.iter_mut().zip(from.extents()) {
                (*position, linear_index) = (linear_index % extent, linear_index / extent);
            }
            let Some(address) = to.address(&index) else { continue };
            let channel = index.get(axis).map_or(0, |position| position % channel_count);
            let element = from.address(&index).map(|address| &src[src_start + address * src_bytes..][..src_bytes]);
            let value = element.map_or(if fill.is_empty() { vec![0; dst_bytes] } else { fill.clone() }, |element| {
                convert(op, element, [scale[channel], bias[channel]])
            });
            let range = dst_start + address * dst_bytes..dst_start + (address + 1) * dst_bytes;
            expected[range.clone()].copy_from_slice(if are_equivalent(op, &value, &dst[range.clone()]) {
                &dst[range]
            } else {
                &value
            });
        }
        assert!(
            dst == expected,
            "SEED={seed}: {executor} is wrong for {op:?} from {from:?} to {to:?} with {capabilities:?}"
        );
        executor
    };
    (first_seed..first_seed + setting("LAYOUTS").unwrap_or(6000)).map(check_seed).collect()
}

fn check_executors(level: IsaLevel) {
    let kernels = ["copy", "transpose", "interleave", "deinterleave"];
    let mut expected = Vec::from_iter(
        kernels.iter().flat_map(|kernel| ["untiled loops", "tiles"].map(|executor| format!("{kernel} in {executor}"))),
    );
    let others =
        ["scalar loops", "predicated scalar loops", "contiguous cast", "padded rows", "boxes", "boxes within blocks"];
    expected.extend(others.map(String::from));
    expected.extend(["boxes of the borders and the interior", "transpose in staged tiles"].map(String::from));
    expected.push("copy in untiled loops on one thread, or tiles on several".into());
    if level.has_vectors() {
        let tiles = kernels.iter().chain(&["shuffle"]).map(|kernel| format!("{kernel} in tiles"));
        let nontemporal = tiles.chain(["contiguous cast", "padded rows", "boxes within blocks"].map(String::from));
        expected.extend(
            nontemporal.map(|executor| executor + " with non-temporal stores").chain(["shuffle in tiles".into()]),
        );
    }
    assert_eq!(check_random_copies(level), BTreeSet::from_iter(expected));
}

#[test]
fn portable_executors_match_a_naive_loop() {
    check_executors(IsaLevel::Portable);
}

#[test]
fn detected_isa_executors_match_a_naive_loop() {
    IsaLevel::detect_all().filter(|level| level.has_vectors()).for_each(check_executors);
}

#[test]
fn every_isa_rounds_like_the_reference() {
    // Every 16-bit value, both alone and as the upper half of a tie.
    let words = Vec::from_iter((0..=u16::MAX).flat_map(|bits| [0x8000, bits, 0x1000, bits]));
    let src: &[u8] = bytemuck::cast_slice(&words);
    for (level, &(src_type, dst_type)) in
        IsaLevel::detect_all().flat_map(|level| DType::CONVERSION_PAIRS.iter().map(move |pair| (level, pair)))
    {
        let (op, layout) = (
            ElementOp::Cast { src: src_type, dst: dst_type },
            Descriptor::row_major(&[src.len() / src_type.size()]).unwrap(),
        );
        let operands = CopyOperands::Pack(DescriptorRef::Strided(&layout));
        let (spec, mut dst) = (
            CopySpec { operands, static_info: STATIC_INFO, op, arguments: &ElementArguments::DEFAULT },
            vec![0; layout.size() * dst_type.size()],
        );
        run_copy(&Cpu { level, capabilities: CpuCapabilities::new(level.has_vectors()) }, &spec, src, &mut dst);
        for (element, actual) in src.chunks(src_type.size()).zip(dst.chunks(dst_type.size())) {
            assert!(
                are_equivalent(op, &convert(op, element, [1.0, 0.0]), actual),
                "{op:?} of {element:x?} with {level:?}"
            );
        }
    }
}

/// The compiler schedules every static layout, so an overflow would stop a build. Debug builds check for overflows.
#[test]
fn micro_tiles_of_huge_layouts_fit_the_staging_buffer() {
    let mut tiled_count = 0;
    for seed in 0..3000 {
        let rng = &mut Rng::with_seed(seed);
        let (mut extents, mut src, mut dst, mut pitch) = (vec![], vec![], vec![], 1isize);
        for _ in 0..rng.usize(..=MAX_RANK) {
            let bits = rng.choice([1, 2, 8, 30]).unwrap();
            let extent = rng.isize(1..=1 << bits);
            let Some(next) = pitch.checked_mul(extent + rng.isize(0..2)).filter(|&next| next < 1 << 61) else { break };
            extents.push(extent as usize);
            dst.push(std::mem::replace(&mut pitch, next));
            src.push((rng.isize(..) >> rng.u32(6..isize::BITS)) / extent);
        }
        let (mut nest, element_bytes) = (<InlineNest>::SCALAR, rng.choice([1, 2, 3, 8, 100, 1 << 20]).unwrap());
        nest.add_axes(&extents, [&src, &dst], StaticMask::NONE, &mut []);
        if let StridedSchedule::Tiles(tiling) =
            StridedSchedule::new(&nest.axes, element_bytes, &CpuCapabilities::new(true))
        {
            assert!(tiling.micro_tile_bytes() <= MICRO_TILE_STAGING_BYTES, "{tiling:?}");
            tiled_count += 1;
        }
    }
    assert!(tiled_count > 300);
}
