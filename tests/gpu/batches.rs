//! Many regions in one launch, against the same batch on the host.

use cudarc::driver::CudaSlice;
use fastrand::Rng;
use seqpack::{AnyBuffer, AnyBufferMut, Batch, CopyBatch, Descriptor, Neighbors, halo_regions};
use seqpack_testkit::filled;
use seqpack_testkit::gpu::GpuFixture;
use seqpack_testkit::random::Pair;

use crate::context;

#[test]
#[ignore = "needs a CUDA device"]
fn mixed_regions_make_the_same_message_as_on_the_host() {
    let (stream, rng) = (context().default_stream(), &mut Rng::with_seed(5));
    for (regions, most_elements) in [(1, 1_000_000), (12, 1_000_000), (3000, 50)] {
        let (mut batch, mut lens) = (Batch::new(), [0; 3]);
        for region in 0..regions {
            let (buffer, mut view) = (region % 3, Pair::new(rng, most_elements).dst);
            view.offset += lens[buffer];
            lens[buffer] = view.bounds().unwrap().end;
            let push = [Batch::push::<[u8; 3]>, Batch::push::<u16>, Batch::push::<f64>][buffer];
            push(&mut batch, buffer, &view.descriptor()).unwrap();
        }
        let (mut a, mut b, mut c) =
            (filled::<[u8; 3]>(lens[0] + 1), filled::<u16>(lens[1] + 1), filled::<f64>(lens[2] + 1));
        let (mut x, mut y, mut z) =
            (stream.clone_htod(&a).unwrap(), stream.clone_htod(&b).unwrap(), stream.clone_htod(&c).unwrap());

        let mut expected = vec![0u8; batch.message_bytes()];
        let mut message = stream.clone_htod(&expected).unwrap();
        batch.pack(&[&a as &dyn AnyBuffer, &b, &c], &mut expected).unwrap();
        batch.pack(&[&x as &dyn AnyBuffer, &y, &z], &mut message).unwrap();
        assert!(stream.clone_dtoh(&message).unwrap() == expected, "{regions} regions");

        expected.reverse();
        let message = stream.clone_htod(&expected).unwrap();
        batch.unpack(&expected, &mut [&mut a as &mut dyn AnyBufferMut, &mut b, &mut c]).unwrap();
        batch.unpack(&message, &mut [&mut x as &mut dyn AnyBufferMut, &mut y, &mut z]).unwrap();
        assert!(stream.clone_dtoh(&x).unwrap() == a && stream.clone_dtoh(&y).unwrap() == b, "{regions} regions");
        assert!(stream.clone_dtoh(&z).unwrap().iter().zip(&c).all(|(got, wanted)| got.to_bits() == wanted.to_bits()));
    }
}

#[test]
#[ignore = "needs a CUDA device"]
fn periodic_ghosts_of_many_fields_are_filled_in_place() {
    const FIELDS: usize = 5;
    let fixture = GpuFixture::new(&context());
    let grid = Descriptor::row_major(&[37, 44, 70]).unwrap();
    let regions = halo_regions(&grid, &[1, 2, 3], Neighbors::All).unwrap();
    let mut wrap = CopyBatch::new();
    for field in 0..FIELDS {
        for (region, opposite) in regions.iter().zip(regions.iter().rev()) {
            wrap.push::<u32>(field, &region.send, field, &opposite.receive).unwrap();
        }
    }
    let field = |number: usize| (0..grid.size()).map(|i| (i * FIELDS + number) as u32).collect::<Vec<_>>();
    let mut expected: Vec<_> = (0..FIELDS).map(field).collect();
    let mut fields: Vec<CudaSlice<u32>> =
        expected.iter().map(|field| fixture.stream.clone_htod(field).unwrap()).collect();
    wrap.run_within(&mut expected).unwrap();
    wrap.run_within(&mut fields).unwrap();
    assert!(fields.iter().map(|field| fixture.stream.clone_dtoh(field).unwrap()).eq(expected));
}
