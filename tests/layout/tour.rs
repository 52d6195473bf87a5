//! One program that goes through the whole front of the crate.

use seqpack::seq::ReorderNewToOld;
use seqpack::{Descriptor, Layout, Sequence, StaticLayout, pack, seq, sequence, unpack};

type Nchw = seq![8, 3, 224, 224];
type Nhwc = ReorderNewToOld<Nchw, seq![0, 2, 3, 1]>; // also in generic code, with no where-clause
const _: () = assert!(Nhwc::LEN == 4 && Nhwc::VALUES.at(3) == 3);

sequence! { type Doubled = Nchw.pop_front().transform(|x| x * 2); } // evaluated here, to the plain type
const _: fn(Doubled) -> seq![6, 448, 448] = |same| same;

#[derive(Layout)]
#[layout(shape(z = 260, y = 260, x = 260))] // row-major unless told otherwise
struct Grid;

#[derive(Layout)]
#[layout(of = Grid, slice(z = 2..-2, y = 2..-2, x = 2..4))] // steps apply left to right
struct WestFace;
const _: () = assert!(WestFace::SIZE == 131_072 && WestFace::SPAN == 17_304_302);
const _: () = assert!(<WestFace as StaticLayout>::Strides::VALUES.at(0) == 67_600);

#[derive(Layout)]
#[layout(shape = Nchw, permute(0, 2, 3, 1))] // a shape can be any Sequence
struct ChannelsLast;

#[allow(clippy::duplicated_attributes, reason = "the two extents are equal")]
#[derive(Layout)]
#[layout(shape(N, N), permute(1, 0))]
struct Transposed<const N: usize>;

#[derive(Layout)]
#[layout(shape(4, 3), strides(-1, 4), offset = 3)]
struct Rotated;

#[derive(Layout)]
#[layout(shape(n = self.frames, h = 1080, w = 1920, c = 3))] // one run-time extent; the others stay static
struct Video {
    frames: usize,
}

#[derive(Layout)]
#[layout(of = Video, permute(n, c, h, w))]
struct Planar(Video);

#[test]
fn from_sequences_to_a_packed_face() -> Result<(), Box<dyn std::error::Error>> {
    let mut grid = vec![0f64; Grid::SIZE];
    let mut face = vec![0f64; WestFace::SIZE];
    let corner = 2 * 67_600 + 2 * 260 + 2;
    grid[corner + 260] = 7.0;
    pack(&WestFace, &grid, &mut face)?; // the same two calls take cudarc's device buffers
    assert_eq!(face[..4], [0.0, 0.0, 7.0, 0.0]);
    face[1] = 8.0;
    unpack(&WestFace, &face, &mut grid)?;
    assert_eq!((grid[corner + 1], grid.iter().sum::<f64>()), (8.0, 15.0));

    let rotated = Descriptor::new(&[4, 3], &[-1, 4], 3)?; // extents, strides, offset, all at run time
    assert_eq!(rotated, Rotated::DESCRIPTOR);
    assert_eq!((rotated.rank(), rotated.size(), rotated.span()), (2, 12, 12));
    assert_eq!((rotated.extent(0), rotated.stride(0)), (4, -1));
    assert!(rotated.is_contiguous() && rotated.is_unique() && !rotated.is_packed());
    grid[7] = 1.0;
    pack(&rotated, &grid, &mut face[..12])?;
    assert_eq!(face[..3], [0.0, 1.0, 0.0]);
    assert_eq!(ChannelsLast::DESCRIPTOR.to_string(), "(8,224,224,3):(150528,224,1,50176)");
    assert_eq!(Transposed::<4>::DESCRIPTOR.to_string(), "(4,4):(1,4)");
    assert_eq!(Planar(Video { frames: 2 }).descriptor()?.stride(1), 1);
    assert_eq!("CUDA:1".parse::<seqpack::DeviceId>()?.to_string(), "cuda:1");
    Ok(())
}
