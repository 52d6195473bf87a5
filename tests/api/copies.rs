//! `pack`, `unpack`, `copy` and `copy_within`, when they succeed.

use std::rc::Rc;
use std::sync::Arc;

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use seqpack::{Batch, Descriptor, Layout, Plan, StaticLayout, copy, copy_within, pack, unpack};
use seqpack_testkit::allocations::allocations_in;
use seqpack_testkit::random::Pair;
use seqpack_testkit::{View, filled, reference_copy};

use crate::{Column, ROTATED, Rotated, UNTOUCHED, counting, layout};

/// Checks every call and its plan on a unique layout whose elements are at `addresses`.
#[track_caller]
fn check_every_call<L: Layout<Descriptor = Descriptor>>(view: &L, addresses: &[i32], len: usize) {
    let (whole, row_major) = (counting(len), view.descriptor().unwrap().packed());
    let restored: Vec<_> = whole.iter().map(|i| if addresses.contains(i) { *i } else { UNTOUCHED }).collect();
    let result = |len: usize, call: &dyn Fn(&mut [i32]) -> Result<(), seqpack::Error>| {
        let mut dst = vec![UNTOUCHED; len];
        call(&mut dst).unwrap();
        dst
    };
    let size = addresses.len();
    assert_eq!(result(size, &|dst| pack(view, &whole, dst)), addresses);
    assert_eq!(result(size, &|dst| copy(view, &whole, &row_major, dst)), addresses);
    assert_eq!(result(size, &|dst| Plan::pack(view)?.run(&whole, dst)), addresses);
    assert_eq!(result(size, &|dst| Plan::pack(view)?.baked().run(&whole, dst)), addresses);
    assert_eq!(result(len, &|dst| unpack(view, addresses, dst)), restored);
    assert_eq!(result(len, &|dst| copy(view, &whole, view, dst)), restored);
    assert_eq!(result(len, &|dst| Plan::unpack(view)?.run(addresses, dst)), restored);
    assert_eq!(result(len, &|dst| Plan::copy(&row_major, view)?.run(addresses, dst)), restored);

    let mut both = [whole.clone(), vec![UNTOUCHED; size]].concat();
    copy_within(view, &layout(row_major.extents(), row_major.strides(), len), &mut both).unwrap();
    assert_eq!(both, [&whole, addresses].concat());
}

#[test]
fn static_layouts() {
    #[derive(Layout)]
    #[layout(shape(4, 5), slice(0 = 2..4, 1 = 3..5))]
    struct Corner;

    #[derive(Layout)]
    #[layout(shape(y = N, x = N), permute(x, y))]
    struct Transposed<const N: usize>;

    #[derive(Layout)]
    #[layout(shape(3, 4), slice(0 = 1..1))]
    struct Empty;

    #[derive(Layout)]
    #[layout(shape(8), select(0 = 5))]
    struct Scalar;

    check_every_call(&Rotated, &ROTATED, 14);
    check_every_call(&Corner, &[13, 14, 18, 19], 20);
    check_every_call(&Transposed::<2>, &[0, 2, 1, 3], 4);
    check_every_call(&Transposed::<50>, &(0..2500).map(|i| i % 50 * 50 + i / 50).collect::<Vec<_>>(), 2500);
    check_every_call(&Empty, &[], 0);
    check_every_call(&Scalar, &[5], 6);
}

#[test]
fn partly_static_layouts() {
    check_every_call(&Column { rows: 3, x: 2 }, &[2, 6, 10], 12);
    check_every_call(&Column { rows: 1, x: 0 }, &[0], 1);
    check_every_call(&Column { rows: 0, x: 3 }, &[], 0);
}

#[test]
fn run_time_layouts() {
    check_every_call(&layout(&[4, 3], &[-1, 4], 3), &ROTATED, 12);
    check_every_call(&layout(&[2, 3], &[1, 2], 0), &[0, 2, 4, 1, 3, 5], 6);
    check_every_call(&layout(&[2, 3], &[5, 2], 0), &[0, 2, 4, 5, 7, 9], 10);
    check_every_call(&layout(&[3, 1], &[4, 1], 2), &[2, 6, 10], 12);
    check_every_call(&layout(&[2, 1], &[1, isize::MIN], 0), &[0, 1], 2);
    check_every_call(&layout(&[], &[], 5), &[5], 6);
    check_every_call(&layout(&[1; 32], &[7; 32], 1), &[1], 2);
}

#[test]
fn empty_views_succeed_wherever_they_lie() {
    check_every_call(&Descriptor::row_major(&[2, 1, 1, 0]).unwrap(), &[], 0);
    check_every_call(&layout(&[0, 3], &[1, 5], 7), &[], 7);
    check_every_call(&layout(&[isize::MAX as usize, 0], &[isize::MAX, -9], isize::MAX as usize), &[], 3);
}

#[test]
fn a_source_may_overlap_itself() {
    let mut packed = [UNTOUCHED; 14];
    pack(&layout(&[7, 2], &[1, 2], 0), &counting(9), &mut packed).unwrap();
    assert_eq!(packed, [0, 2, 1, 3, 2, 4, 3, 5, 4, 6, 5, 7, 6, 8]);
    pack(&layout(&[14], &[0], 4), &counting(5), &mut packed).unwrap();
    assert_eq!(packed, [4; 14]);
}

#[test]
fn zero_sized_elements_move_nothing_but_are_still_checked() {
    pack(&Rotated, &[(); 12], &mut [(); 12]).unwrap();
    Plan::unpack(&Rotated).unwrap().run(&[[0u64; 0]; 12], &mut [[0u64; 0]; 12]).unwrap();
    let huge = 1 << 60;
    pack(&layout(&[huge], &[-1], huge - 1), &[(); 1 << 60], &mut [(); 1 << 60]).unwrap();
    let error = pack(&Rotated, &[(); 11], &mut [(); 12]).unwrap_err();
    assert_eq!(error.to_string(), "the source view needs a buffer of 12 elements, but it has 11");
}

#[test]
fn an_element_can_be_larger_than_the_stack() {
    type Element = [u8; 16 << 20];
    #[derive(Layout)]
    #[layout(shape(1, 2), flip(1))]
    struct Swapped;

    let mut src = bytemuck::zeroed_vec::<Element>(2);
    src[0].fill(1);
    src[1].fill(2);
    let check = |expected: [u8; 2], call: &dyn Fn(&mut [Element]) -> Result<(), seqpack::Error>| {
        let mut dst = src.clone();
        call(&mut dst).unwrap();
        assert!(dst.iter().zip(expected).all(|(element, byte)| element[..] == vec![byte; size_of::<Element>()]));
    };
    let padded = layout(&[1], &[1], 0).pad(0, 1, 0).unwrap();
    check([2, 1], &|dst| pack(&Swapped, &src, dst));
    check([2, 1], &|dst| unpack(&Swapped::DESCRIPTOR, &src, dst));
    check([0, 1], &|dst| pack(&padded, &src, dst));
    check([0, 1], &|dst| Plan::pack(&padded)?.run(&src, dst));
    check([0, 1], &|dst| Plan::pack(&Swapped)?.with(&padded)?.run(&src, dst));
    check([2, 1], &|dst| {
        let mut batch = Batch::new();
        batch.push::<Element>(0, &Swapped)?;
        batch.pack(&[&src], dst)
    });
}

#[test]
fn bits_are_kept() {
    let bits = [0x7f80_0001, 0xffc1_2345, 0x8000_0000, 1];
    let mut packed = [0f32; 4];
    pack(&layout(&[2, 2], &[1, 2], 0), &bits.map(f32::from_bits), &mut packed).unwrap();
    assert_eq!(packed.map(f32::to_bits), [bits[0], bits[2], bits[1], bits[3]]);
}

#[test]
fn buffers_may_be_held_in_any_way() {
    let (mut boxed, mut vector) = (Box::<[i32]>::from([0; 12]), vec![0; 12]);
    pack(&Rotated, &Arc::<[i32]>::from(counting(12)), &mut boxed).unwrap();
    pack(&&Rotated, &&Rc::new(counting(12)), &mut &mut vector).unwrap();
    assert_eq!((&*boxed, &*vector), (&ROTATED[..], &ROTATED[..]));
}

#[test]
fn interleaved_views_of_one_buffer_can_be_copied() {
    for pairs in [3, 1000, 1 << 20] {
        let mut buffer = counting(2 * pairs);
        copy_within(&layout(&[pairs], &[2], 0), &layout(&[pairs], &[-2], 2 * pairs - 1), &mut buffer).unwrap();
        let expected = (0..pairs as i32).flat_map(|i| [2 * i, 2 * (pairs as i32 - 1 - i)]);
        assert!(buffer.into_iter().eq(expected));
    }
}

fn check_random_pairs<T: Pod>(seed: u64) {
    let rng = &mut fastrand::Rng::with_seed(seed);
    for max_elements in [[3000; 150], [200; 150], [30; 150]].into_iter().flatten() {
        let Pair { src: mut from, dst: mut to } = Pair::new(rng, max_elements);
        (from.offset, to.offset) = (from.offset + rng.usize(..5), to.offset + rng.usize(..5));
        let src = filled::<T>(from.bounds().unwrap().end);
        let blank = |view: &View| vec![T::zeroed(); view.bounds().unwrap().end];
        let expected = |to: &View| {
            let mut dst = blank(to);
            reference_copy(size_of::<T>(), &from, cast_slice(&src), to, cast_slice_mut(&mut dst));
            dst
        };
        let row_major = View::packed(&from.extents);
        let (mut packed, mut unpacked, mut copied) = (blank(&row_major), blank(&to), blank(&to));
        pack(&from.descriptor(), &src, &mut packed).unwrap();
        unpack(&to.descriptor(), &packed, &mut unpacked).unwrap();
        copy(&from.descriptor(), &src, &to.descriptor(), &mut copied).unwrap();
        let mut planned = blank(&to);
        Plan::copy(&from.descriptor(), &to.descriptor()).unwrap().run(&src, &mut planned).unwrap();
        for (result, view) in [(packed, &row_major), (unpacked, &to), (copied, &to), (planned, &to)] {
            assert!(cast_slice::<T, u8>(&result) == cast_slice::<T, u8>(&expected(view)), "{from:?} to {view:?}");
        }
    }
}

#[test]
fn random_layouts_agree_with_an_index_loop() {
    check_random_pairs::<u8>(1);
    check_random_pairs::<[u8; 3]>(2);
    check_random_pairs::<u64>(3);
    check_random_pairs::<[u16; 21]>(4);
    check_random_pairs::<u16>(5);
    check_random_pairs::<u32>(6);
    check_random_pairs::<[u64; 2]>(7);
}

#[test]
fn calls_allocate_nothing() {
    let (src, mut dst) = (counting(10_000), vec![0; 10_000]);
    let allocations = allocations_in(|| {
        pack(&Rotated, &src, &mut dst[..12]).unwrap();
        unpack(&Column { rows: 100, x: 1 }, &src[..100], &mut dst).unwrap();
        pack(&layout(&[100, 100], &[1, 100], 0), &src, &mut dst).unwrap();
        copy_within(&Column { rows: 100, x: 1 }, &Column { rows: 100, x: 2 }, &mut dst).unwrap();
        Plan::pack(&Rotated).unwrap().run(&src, &mut dst[..12]).unwrap();
    });
    assert_eq!(allocations, 0);
}
