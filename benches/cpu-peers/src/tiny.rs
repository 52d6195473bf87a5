//! Tiny static layouts, also beside the loop that one would write by hand.

use seqpack::Layout;
use seqpack_testkit::host::{BenchmarkVariant, Direction, Peers, run_benchmark};
use seqpack_testkit::{Case, Report, View};

use crate::Crates;

macro_rules! tiny {
    ($($name:ident: [$T:ty; $len:literal] ($a:literal, $b:literal, $c:literal) ($x:literal, $y:literal, $z:literal);)*) => {
        pub fn run_all() {$({
            #[derive(Layout)]
            #[layout(shape($a, $b, $c), strides($x, $y, $z))]
            struct Tiny;

            fn by_hand<const PACK: bool>(src: &[$T], dst: &mut [$T]) {
                let (src_len, dst_len) = if PACK { ($len, $a * $b * $c) } else { ($a * $b * $c, $len) };
                let (src, dst) = (&src[..src_len], &mut dst[..dst_len]);
                for i in 0..$a {
                    for j in 0..$b {
                        for k in 0..$c {
                            let (strided, packed) = (i * $x + j * $y + k * $z, (i * $b + j) * $c + k);
                            if PACK { dst[packed] = src[strided] } else { dst[strided] = src[packed] }
                        }
                    }
                }
            }

            let view = View { extents: vec![$a, $b, $c], strides: vec![$x, $y, $z], offset: 0 };
            let (name, family) = (stringify!($name).into(), "tiny".into());
            let case = Case { name, family, element_bytes: size_of::<$T>(), allocation: $len, view, crc32: None };
            run_benchmark::<$T>(&case, &mut Report::default(), |direction| {
                let ours = [
                    BenchmarkVariant::seqpack("static", Tiny, direction),
                    match direction {
                        Direction::Pack => BenchmarkVariant::new("by hand", by_hand::<true>),
                        Direction::Unpack => BenchmarkVariant::new("by hand", by_hand::<false>),
                    },
                    BenchmarkVariant::seqpack("run-time", case.view.descriptor(), direction),
                ];
                ours.into_iter().chain(Crates.variants(&case, direction)).collect()
            });
        })*}
    };
}

tiny! {
    transpose_3x3_f64: [u64; 9] (1, 3, 3) (9, 1, 3);
    transpose_4x4_f32: [u32; 16] (1, 4, 4) (16, 1, 4);
    transpose_8x8_u8: [u8; 64] (1, 8, 8) (64, 1, 8);
    transpose_8x8_f32: [u32; 64] (1, 8, 8) (64, 1, 8);
    transpose_16x16_f16: [u16; 256] (1, 16, 16) (256, 1, 16);
    chw_to_hwc_3x8x8_f32: [u32; 192] (8, 8, 3) (8, 1, 64);
    reverse_2x3x4_f32: [u32; 24] (4, 3, 2) (1, 4, 12);
    face_6x6x2_f64: [u64; 384] (6, 6, 2) (64, 8, 1);
}
