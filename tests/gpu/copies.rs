//! Single copies.

use bytemuck::Pod;
use cudarc::driver::{CudaSlice, DeviceRepr};
use fastrand::Rng;
use seqpack::error::{CopyError, LayoutError};
use seqpack::{Descriptor, DeviceId, Error, Layout, Plan, copy, copy_within, pack, unpack};
use seqpack_testkit::View;
use seqpack_testkit::gpu::{GpuFixture, typed, typed_mut};
use seqpack_testkit::random::Pair;
use seqpack_testkit::setting;

use crate::context;

fn layout(text: &str) -> Descriptor {
    text.parse().unwrap()
}

/// Packs from a buffer that holds `src[i] = i`.
fn packed(text: &str) -> Vec<u32> {
    let (view, stream) = (layout(text), context().default_stream());
    let src = stream.clone_htod(&(0..view.required_len() as u32).collect::<Vec<_>>()).unwrap();
    let mut dst = stream.alloc_zeros(view.size()).unwrap();
    pack(&view, &src, &mut dst).unwrap();
    stream.clone_dtoh(&dst).unwrap()
}

/// Copies between views that start anywhere in a sector, with untouched bytes on both sides.
fn check_random<T: Pod>(fixture: &GpuFixture, rng: &mut Rng) {
    let bytes = size_of::<T>();
    // Each size has kernels of its own, and only the largest prefetches.
    let sizes = rng.choice([0..20_000, 0..12_000_000, 0..12_000_000, 12_000_000..40_000_000]).unwrap();
    let suits = |Pair { src, dst }: &Pair| {
        src.size() * bytes >= sizes.start && [src, dst].iter().all(|view| view.bounds().unwrap().end * bytes < 1 << 30)
    };
    let Pair { mut src, mut dst } = std::iter::repeat_with(|| Pair::new(rng, sizes.end / bytes)).find(suits).unwrap();
    for view in [&mut src, &mut dst] {
        view.offset += if rng.bool() { 32 } else { rng.usize(..40) };
    }
    let from = fixture.allocate_filled_bytes((src.bounds().unwrap().end + rng.usize(..2)) * bytes, 0);
    let [mut got, mut expected] =
        [(); 2].map(|()| fixture.allocate_filled_bytes((dst.bounds().unwrap().end + 40) * bytes, 0x5A));
    fixture.reference_copy_bytes(bytes, &src, &from, &dst, &mut expected);
    let plan = Plan::<T>::copy(&src.descriptor(), &dst.descriptor()).unwrap();
    let plan = if rng.u8(..4) == 0 { plan.baked() } else { plan };
    plan.run(&typed::<T>(&from), &mut typed_mut::<T>(&mut got)).unwrap();
    assert_eq!(fixture.count_differences(&got, &expected), 0, "{src:?} to {dst:?}\n{}", plan.explain());
}

/// `SEED=n` checks other layouts than the usual ones, and `COUNT=n` more or fewer.
#[test]
#[ignore = "needs a CUDA device"]
fn random_layouts_match_a_naive_loop() {
    const THREADS: u64 = 16;
    let checks = [
        check_random::<u8>,
        check_random::<u8>,
        check_random::<u16>,
        check_random::<u16>,
        check_random::<[u8; 3]>,
        check_random::<u32>,
        check_random::<[u8; 5]>,
        check_random::<[u16; 3]>,
        check_random::<u64>,
        check_random::<[u32; 3]>,
        check_random::<[u64; 2]>,
        check_random::<[u64; 6]>,
    ];
    let fixture = &GpuFixture::new(&context());
    std::thread::scope(|scope| {
        for thread in 0..THREADS {
            scope.spawn(move || {
                let rng = &mut Rng::with_seed(setting("SEED").unwrap_or(0) * THREADS + thread);
                for _ in 0..setting("COUNT").unwrap_or(2000).div_ceil(THREADS) {
                    rng.choice(checks).unwrap()(fixture, rng);
                }
            });
        }
    });
}

#[test]
#[ignore = "needs a CUDA device"]
fn small_views_pack_in_index_order() {
    assert_eq!(packed("(4,3):(-1,4)+3"), [3, 7, 11, 2, 6, 10, 1, 5, 9, 0, 4, 8]);
    assert_eq!(packed("(2,3):(1,2)"), [0, 2, 4, 1, 3, 5]);
    assert_eq!(packed("(7,2):(1,2)"), [0, 2, 1, 3, 2, 4, 3, 5, 4, 6, 5, 7, 6, 8]);
    assert_eq!(packed("():()+5"), [5]);
}

#[test]
#[ignore = "needs a CUDA device"]
fn rows_may_outnumber_a_grids_y_limit() {
    assert!(packed("(65537,2):(3,1)").ends_with(&[196_608, 196_609]));
    assert!(packed("(524289,2,2):(4,1,2)").ends_with(&[2_097_152, 2_097_154, 2_097_153, 2_097_155]));
}

#[test]
#[ignore = "needs a CUDA device"]
fn vector_width_follows_the_real_pointers() {
    let stream = context().default_stream();
    let plan = Plan::<u16>::pack(&layout("(1024):(1)+1")).unwrap();
    let src = stream.clone_htod(&(0..1100u16).collect::<Vec<_>>()).unwrap();
    for (src_start, dst_start) in (0..17).flat_map(|src| (0..17).map(move |dst| (src, dst))) {
        let mut dst = stream.alloc_zeros::<u16>(1100).unwrap();
        plan.run(&src.slice(src_start..), &mut dst.slice_mut(dst_start..dst_start + 1024)).unwrap();
        let mut expected = vec![0; 1100];
        expected.splice(dst_start..dst_start + 1024, src_start as u16 + 1..=src_start as u16 + 1024);
        assert_eq!(stream.clone_dtoh(&dst).unwrap(), expected);
    }
}

#[test]
#[ignore = "needs a CUDA device"]
fn empty_views_succeed() {
    let stream = context().default_stream();
    let mut buffer = stream.clone_htod(&[1u8; 8]).unwrap();
    let mut nothing = stream.null::<u8>().unwrap();
    for view in [Descriptor::row_major(&[2, 1, 1, 0]).unwrap(), layout("(0,3):(1,5)+8")] {
        pack(&view, &buffer, &mut nothing).unwrap();
        unpack(&view, &nothing, &mut buffer).unwrap();
    }
    assert_eq!(stream.clone_dtoh(&buffer).unwrap(), [1; 8]);
}

fn contents<T: DeviceRepr>(buffer: &CudaSlice<T>) -> Vec<T> {
    buffer.stream().clone_dtoh(buffer).unwrap()
}

#[test]
#[ignore = "needs a CUDA device"]
fn refusals_write_nothing_and_the_next_call_works() {
    let stream = context().default_stream();
    let (three, mut grid) = (stream.clone_htod(&[1, 2, 3]).unwrap(), stream.alloc_zeros::<i32>(12).unwrap());
    let fourteen = stream.clone_htod(&[9; 14]).unwrap();
    assert_eq!(unpack(&layout("(7,2):(1,2)"), &fourteen, &mut grid), Err(LayoutError::NotUnique.into()));
    assert_eq!(
        copy_within(&layout("(2,3):(4,1)"), &layout("(2,3):(4,1)+1"), &mut grid),
        Err(LayoutError::NotDisjoint.into())
    );
    assert!(matches!(
        unpack(&layout("(3):(6)"), &three, &mut grid),
        Err(Error::Copy(CopyError::BufferTooShort { .. }))
    ));
    let column = layout("(3,1):(4,1)+2");
    assert_eq!(unpack(&column, &[1, 2, 3], &mut grid), Err(Error::DifferentDevices(DeviceId::CPU, DeviceId::cuda(0))));
    assert!(Plan::unpack(&column).unwrap().run_on(&stream, &[1, 2, 3], &mut [0; 12]).is_err());
    assert_eq!(contents(&grid), [0; 12]);

    unpack(&column, &three, &mut grid).unwrap();
    assert_eq!(contents(&grid), [0, 0, 1, 0, 0, 0, 2, 0, 0, 0, 3, 0]);
    copy_within(&column, &layout("(3,1):(-4,1)+8"), &mut grid).unwrap();
    assert_eq!(contents(&grid), [3, 0, 1, 0, 2, 0, 2, 0, 1, 0, 3, 0]);
}

#[derive(Layout)]
#[layout(shape(slot = 5, h = 300, w = self.width), select(slot = self.slot), permute(w, h))]
struct Page {
    slot: usize,
    width: usize,
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_plan_takes_new_run_time_fields() {
    let fixture = GpuFixture::new(&context());
    let plan = Plan::<u16>::pack(&Page { slot: 0, width: 1001 }).unwrap();
    let src = fixture.allocate_filled_bytes(2 * 5 * 300 * 1024, 0);
    for (slot, width) in [(0, 1001), (3, 1001), (4, 1001), (1, 1024), (2, 7)] {
        let [mut got, mut expected] = [(); 2].map(|()| fixture.allocate_filled_bytes(2 * 300 * width, 1));
        let view = View { extents: vec![width, 300], strides: vec![1, width as isize], offset: slot * 300 * width };
        fixture.reference_copy_bytes(2, &view, &src, &View::packed(&view.extents), &mut expected);
        plan.with(&Page { slot, width }).unwrap().run(&typed::<u16>(&src), &mut typed_mut::<u16>(&mut got)).unwrap();
        assert_eq!(fixture.count_differences(&got, &expected), 0, "slot {slot}, width {width}");
    }
}

#[test]
#[ignore = "needs a CUDA device with 15 GB"]
fn offsets_past_32_bits_are_exact() {
    const LEN: usize = (1 << 32) + 1;
    let fixture = GpuFixture::new(&context());
    let mut src = fixture.allocate_filled_bytes(LEN, 0);
    for (at, value) in [(0, 11u8), (1 << 31, 22), (1 << 32, 33)] {
        fixture.stream.memcpy_htod(&[value], &mut src.slice_mut(at..=at)).unwrap();
    }
    let mut three = fixture.allocate_filled_bytes(3, 0);
    pack(&layout("(3):(2147483648)"), &src, &mut three).unwrap();
    assert_eq!(contents(&three), [11, 22, 33]);

    let [mut got, mut expected] = [(); 2].map(|()| fixture.allocate_filled_bytes(LEN, 1));
    let broadcast = View { extents: vec![LEN], strides: vec![0], offset: 0 };
    let transposed = View { extents: vec![65_535, 65_537], strides: vec![1, 65_535], offset: 0 };
    let sliced = View { extents: vec![65_535, 65_000], strides: vec![65_537, 1], offset: 3 };
    let far_apart = View { extents: vec![4096, 128], strides: vec![1, 1 << 25], offset: 0 };
    for from in [broadcast, transposed, sliced, far_apart] {
        let to = View::packed(&from.extents);
        fixture.reference_copy_bytes(1, &from, &src, &to, &mut expected);
        copy(&from.descriptor(), &src, &to.descriptor(), &mut got).unwrap();
        assert_eq!(fixture.count_differences(&got, &expected), 0, "{from:?}");
    }
}
