//! Copies at the edges of the CPU back end: huge, misaligned, tiny and static, and shared among threads.

use seqpack::{Layout, StaticLayout, pack, unpack};
use seqpack_testkit::{Element, View, filled};

use crate::{counting, layout};

#[test]
#[ignore = "needs 4 GiB of address space"]
fn few_elements_can_lie_beyond_32_bit_offsets() {
    let view = layout(&[3], &[1 << 31], 0);
    let (mut src, mut dst) = (vec![0u8; view.span()], [0; 3]);
    (src[0], src[1 << 31], src[1 << 32]) = (1, 2, 3);
    pack(&view, &src, &mut dst).unwrap();
    assert_eq!(dst, [1, 2, 3]);
    unpack(&view, &[4, 5, 6], &mut src).unwrap();
    assert_eq!([src[0], src[1 << 31], src[1 << 32]], [4, 5, 6]);
}

#[test]
#[ignore = "writes 4 GiB"]
fn a_broadcast_beyond_32_bits_writes_every_byte() {
    let mut dst = vec![0u8; (1 << 32) + 1];
    pack(&layout(&[dst.len()], &[0], 0), &[7u8], &mut dst).unwrap();
    assert!(dst.chunks(4096).all(|chunk| chunk == &[7; 4096][..chunk.len()]));
}

#[test]
fn long_outer_axes_reach_their_ends() {
    for (view, end) in [
        (layout(&[65537, 2], &[3, 1], 0), &[196_608, 196_609][..]),
        (layout(&[524_289, 2, 2], &[4, 1, 2], 0), &[2_097_152, 2_097_154, 2_097_153, 2_097_155]),
    ] {
        let mut packed = vec![0; view.size()];
        pack(&view, &counting(view.span()), &mut packed).unwrap();
        assert!(packed.ends_with(end));
    }
}

#[test]
fn buffers_can_start_anywhere() {
    for (from, to) in (0..32).flat_map(|from| (0..32).map(move |to| (from, to))) {
        let src: Vec<u16> = std::iter::repeat_n(0, from).chain(0..=1024).collect();
        let mut dst = vec![0u16; to + 1025];
        pack(&layout(&[1024], &[1], 1), &src[from..], &mut dst[to..][..1024]).unwrap();
        assert!(dst.into_iter().eq(std::iter::repeat_n(0, to).chain(1..=1024).chain([0])), "{from} to {to}");
    }
}

fn check_against_offsets<T: Element>(layout: &impl Layout<Descriptor = seqpack::Descriptor>, view: &View) {
    let src = filled::<T>(view.bounds().unwrap().end);
    let (mut packed, mut restored) = (vec![T::default(); view.size()], vec![T::default(); src.len()]);
    let mut expected = restored.clone();
    view.offsets().for_each(|offset| expected[offset] = src[offset]);
    pack(layout, &src, &mut packed).unwrap();
    unpack(layout, &packed, &mut restored).unwrap();
    assert!(view.offsets().map(|offset| src[offset]).eq(packed) && restored == expected, "{view:?}");
}

#[test]
fn tiny_layouts_agree_with_an_index_loop() {
    macro_rules! check {
        ($($steps:tt)*) => {$({
            #[derive(Layout)]
            #[layout $steps]
            struct Tiny;

            let (extents, strides) = (Tiny::DESCRIPTOR.extents().to_vec(), Tiny::DESCRIPTOR.strides().to_vec());
            let view = View { extents, strides, offset: Tiny::OFFSET };
            check_against_offsets::<u8>(&Tiny, &view);
            check_against_offsets::<u32>(&Tiny, &view);
            check_against_offsets::<u32>(&view.descriptor(), &view);
        })*};
    }
    check! {
        (shape(3, 5), permute(1, 0), flip(0))
        (shape(2, 3, 8), permute(2, 0, 1), flip(1))
        (shape(16, 16), permute(1, 0), flip(1))
        (shape(3, 8, 8), permute(1, 2, 0))
        (shape(6, 7), slice(0 = 1..5, 1 = ..;2))
        (shape(2, 2, 2, 2, 2, 3), permute(5, 4, 3, 2, 1, 0))
        (shape(2, 2, 2, 2, 2, 2, 2), permute(6, 5, 4, 3, 2, 1, 0))
    }
}

#[cfg(feature = "parallel")]
#[test]
fn threads_share_a_copy_that_is_large_enough_to_stream() {
    let view = View { extents: vec![1451, 1450], strides: vec![1, 1453], offset: 2 };
    let pool = rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap();
    pool.install(|| check_against_offsets::<u64>(&view.descriptor(), &view));
}
