//! Layouts with run-time fields: what the compiler still knows, and what is checked later.

use seqpack::{Descriptor, Layout};

/// Compares the descriptor, and which extents and strides are static, written with axis 0 first.
#[track_caller]
fn check<L: Layout<Descriptor = Descriptor>>(layout: L, expected: (&[usize], &[isize], usize), known: [&str; 2]) {
    let descriptor = layout.descriptor().unwrap();
    assert_eq!((descriptor.extents(), descriptor.strides(), descriptor.offset()), expected);
    let masks = [L::OUTLINE.known_extents(), L::OUTLINE.known_strides()];
    let bits = |mask: u32| (0..descriptor.rank()).map(|axis| (mask >> axis & 1).to_string()).collect::<String>();
    assert_eq!(masks.map(bits), known);
    for (axis, &extent) in descriptor.extents().iter().enumerate() {
        assert!(L::OUTLINE.extent(axis).is_none_or(|known| known == extent));
    }
}

fn error(layout: impl Layout) -> String {
    layout.descriptor().unwrap_err().to_string()
}

#[derive(Layout)]
#[layout(shape(n = self.frames, h = 4, w = 6, c = 3))]
struct Video {
    frames: usize,
}

#[test]
fn a_run_time_batch_leaves_the_rest_static() {
    #[derive(Layout)]
    #[layout(of = Video, permute(n, c, h, w))]
    struct Planar(Video);

    #[derive(Layout)]
    #[layout(of = Video, merge(n, h, w))]
    struct Pixels<'a>(&'a Video);

    #[derive(Layout)]
    #[layout(of = self.video, rearrange("(a b) h (w q) c -> b a q (h w c)", b = self.group, q = 2))]
    struct Grouped {
        video: Video,
        group: u16,
    }

    check(Planar(Video { frames: 2 }), (&[2, 3, 4, 6], &[72, 1, 18, 3], 0), ["0111", "1111"]);
    check(Pixels(&Video { frames: 2 }), (&[48, 3], &[3, 1], 0), ["01", "11"]);
    check(Pixels(&Video { frames: 0 }), (&[0, 3], &[3, 1], 0), ["01", "11"]);
    let grouped = |group| Grouped { video: Video { frames: 6 }, group };
    check(grouped(2), (&[2, 3, 2, 4, 3, 3], &[72, 144, 3, 18, 6, 1], 0), ["001111", "101111"]);
    assert_eq!(grouped(2).packed_shape().unwrap().extents(), [2, 3, 2, 36]);
    assert_eq!(error(grouped(4)), "cannot split axis 0 of extent 6: 6 is not a multiple of 4");
    assert!(error(Planar(Video { frames: usize::MAX })).starts_with("overflow: `self.frames` is beyond"));
    assert!(error(Video { frames: usize::MAX / 4 }).starts_with("overflow: the size is beyond"));
}

#[test]
fn run_time_positions_keep_extents_static() {
    #[derive(Layout)]
    #[layout(shape(slot = 8, t = 64, d = 4), select(slot = self.slot), slice(t = self.start..+16))]
    struct Recent {
        slot: usize,
        start: i32,
    }

    #[derive(Layout)]
    #[layout(of = Video, slice(n = -2..))]
    struct LastTwo(Video);

    check(Recent { slot: 1, start: 48 }, (&[16, 4], &[4, 1], 448), ["11", "11"]);
    assert_eq!(error(Recent { slot: 8, start: 0 }), "the index 8 is out of range for axis `slot` of extent 8");
    assert_eq!(error(Recent { slot: 0, start: 49 }), "the slice's end 65 is out of range for axis `t` of extent 64");
    assert_eq!(error(Recent { slot: 0, start: -1 }), "the slice's start must be at least 0, not -1");
    check(LastTwo(Video { frames: 5 }), (&[2, 4, 6, 3], &[72, 18, 3, 1], 216), ["1111", "1111"]);
    assert_eq!(error(LastTwo(Video { frames: 1 })), "the slice's start -2 is out of range for axis `n` of extent 1");
}

#[test]
fn run_time_strides_and_offset() {
    #[derive(Layout)]
    #[layout(shape(N, 3), strides(self.pitch, 1), offset = self.offset)]
    struct Rows<const N: usize> {
        pitch: isize,
        offset: usize,
    }

    check(Rows::<4> { pitch: -5, offset: 15 }, (&[4, 3], &[-5, 1], 15), ["11", "01"]);
    assert!(error(Rows::<4> { pitch: -5, offset: 14 }).starts_with("the view reaches address -1"));
    assert!(error(Rows::<1> { pitch: isize::MIN, offset: 0 }).starts_with("overflow: `self.pitch`"));

    #[derive(Layout)]
    #[layout(shape(4, 3), strides(-self.0, 1), offset = 3 * self.0)]
    struct BottomUp(usize);

    check(BottomUp(5), (&[4, 3], &[-5, 1], 15), ["11", "01"]);
}

#[test]
fn a_value_that_leaves_no_trace_in_the_result_is_still_checked() {
    #[derive(Layout)]
    #[layout(of = Video, select(n = 0))]
    struct First(Video);

    check(First(Video { frames: 1 }), (&[4, 6, 3], &[18, 3, 1], 0), ["111", "111"]);
    assert_eq!(error(First(Video { frames: 0 })), "the index 0 is out of range for axis `n` of extent 0");
}

#[test]
fn steps_apply_to_a_descriptor_once_its_axes_are_named() {
    #[derive(Layout)]
    #[layout(of = Descriptor, names(row, column), flip(column))]
    struct Mirrored(Descriptor);

    check(Mirrored(Descriptor::row_major(&[2, 3]).unwrap()), (&[2, 3], &[3, -1], 2), ["00", "00"]);
    let wrong_rank = Mirrored(Descriptor::row_major(&[6]).unwrap());
    assert_eq!(error(wrong_rank), "the layout has rank 1, but the number of names is 2");
}
