//! Padding and conversion on a GPU, held to the same bits as on the CPU.

use seqpack::Descriptor;
use seqpack_testkit::gpu::GpuFixture;
use seqpack_testkit::{TestDevice, conversions};

fn open_gpu() -> GpuFixture {
    GpuFixture::new(&crate::context())
}

#[test]
#[ignore = "needs a CUDA device"]
fn every_number_converts_as_on_the_cpu() {
    conversions::check_every_16_bit_value(&open_gpu());
    conversions::check_every_byte(&open_gpu());
    conversions::check_doubles(&open_gpu());
}

#[test]
#[ignore = "needs a CUDA device"]
fn small_random_copies_match_a_naive_loop() {
    conversions::check_random(&open_gpu(), 0..304, 3000);
}

#[test]
#[ignore = "needs a CUDA device"]
fn large_random_copies_match_a_naive_loop() {
    conversions::check_random(&open_gpu(), 1000..1152, 2_000_000);
}

#[test]
#[ignore = "needs a CUDA device"]
fn frames_are_letterboxed_into_their_slots() {
    conversions::check_letterbox(&open_gpu());
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_halo_travels_in_single_precision() {
    conversions::check_halo(&open_gpu());
}

#[test]
#[ignore = "needs a CUDA device"]
fn a_small_destination_can_have_more_than_32_bits_of_padding() {
    const HALF: usize = 1 << 15;
    let straddling = |view: seqpack::PaddedDescriptor, axis| view.pad(axis, HALF - 1, HALF - 1)?.split(axis, HALF);
    let to = [1, 0].into_iter().try_fold(Descriptor::row_major(&[2, 2]).unwrap().into(), straddling).unwrap();
    let from = Descriptor::new(to.extents(), &[0; 4], 0).unwrap();
    let (src, dst) = ((&[[7u64, 8]][..], 0..1), (vec![[0; 2]; 5], 0..4));
    let dst = open_gpu().run_copy_on_ranges(src, dst, |src, dst| seqpack::copy(&from, src, &to, dst)).unwrap();
    assert_eq!(dst, [[7, 8], [7, 8], [7, 8], [7, 8], [0, 0]]);
}
