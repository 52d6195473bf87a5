//! Each rejection of a single copy names its cause, and writes nothing.

use seqpack::{Descriptor, Layout, Plan, View, copy, copy_within, pack, unpack};

use crate::{Column, Rotated, assert_rejected, counting, layout};

const NOT_UNIQUE: &str = "the layout overlaps itself: two of its indices share an address";

/// `view` has `size` elements and needs a buffer of `len`.
fn check_lengths<L: Layout<Descriptor = Descriptor>>(view: &L, size: usize, len: usize) {
    let short = |side| format!("the {side} view needs a buffer of {len} elements, but it has {}", len - 1);
    assert_rejected(size, &short("source"), |dst| pack(view, &counting(len - 1), dst));
    assert_rejected(size, &short("source"), |dst| Plan::pack(view)?.run(&counting(len - 1), dst));
    assert_rejected(len, &short("source"), |dst| copy(view, &counting(len - 1), view, dst));
    assert_rejected(len - 1, &short("destination"), |dst| unpack(view, &counting(size), dst));
    assert_rejected(len - 1, &short("destination"), |dst| Plan::unpack(view)?.run(&counting(size), dst));
    assert_rejected(len - 1, &short("destination"), |dst| copy(view, &counting(len), view, dst));
    assert_rejected(len - 1, &short("destination"), |dst| Plan::copy(view, view)?.run(&counting(len), dst));
    for wrong in [0, size - 1, size + 1] {
        let inexact = |side| format!("the packed {side} must have exactly {size} elements, but it has {wrong}");
        assert_rejected(wrong, &inexact("destination"), |dst| pack(view, &counting(len), dst));
        assert_rejected(wrong, &inexact("destination"), |dst| Plan::pack(view)?.run(&counting(len), dst));
        assert_rejected(wrong, &inexact("destination"), |dst| View::new(view, counting(len))?.pack_into(dst));
        assert_rejected(len, &inexact("source"), |dst| unpack(view, &counting(wrong), dst));
        assert_rejected(len, &inexact("source"), |dst| Plan::unpack(view)?.run(&counting(wrong), dst));
        assert_rejected(len, &inexact("source"), |dst| View::new(view, dst)?.unpack_from(&counting(wrong)));
    }
}

#[test]
fn buffers_of_the_wrong_length() {
    check_lengths(&Rotated, 12, 12);
    check_lengths(&Column { rows: 3, x: 2 }, 3, 11);
    check_lengths(&layout(&[2, 2], &[-5, 1], 7), 4, 9);
}

#[test]
fn an_empty_view_takes_only_an_empty_packed_buffer() {
    let message = "the packed destination must have exactly 0 elements, but it has 2";
    assert_rejected(2, message, |dst| pack(&layout(&[0], &[1], 0), &counting(2), dst));
}

#[test]
fn a_destination_that_overlaps_itself() {
    for view in [layout(&[7, 2], &[1, 2], 0), layout(&[2, 2], &[0, 3], 0), layout(&[3, 3], &[2, 2], 0)] {
        let (src, far) = (counting(view.size()), layout(view.extents(), view.packed().strides(), 20));
        assert_rejected(9, NOT_UNIQUE, |dst| unpack(&view, &src, dst));
        assert_rejected(9, NOT_UNIQUE, |dst| copy(&view.packed(), &src, &view, dst));
        assert_rejected(40, NOT_UNIQUE, |dst| copy_within(&far, &view, dst));
        assert_rejected(9, NOT_UNIQUE, |dst| Plan::unpack(&view)?.run(&src, dst));
        assert_rejected(9, NOT_UNIQUE, |dst| Plan::unpack(&view.packed())?.with(&view)?.run(&src, dst));
        assert_rejected(9, NOT_UNIQUE, |dst| View::new(&view, dst)?.unpack_from(&src));
        assert_rejected(9, NOT_UNIQUE, |dst| View::new(&view, dst)?.iter_mut().map(drop));
    }
}

#[test]
fn views_of_one_buffer_that_share_an_element() {
    let message = "the two views overlap: they share an address";
    let block = |offset| layout(&[2, 3], &[4, 1], offset);
    assert_rejected(8, message, |dst| copy_within(&block(0), &block(1), dst));
    assert_rejected(8, message, |dst| copy_within(&block(0), &block(0), dst));
    assert_rejected(13, message, |dst| copy_within(&block(6), &block(0), dst));
    let message = "the source view needs a buffer of 14 elements, but it has 13";
    assert_rejected(13, message, |dst| copy_within(&block(7), &block(0), dst));
}

#[test]
fn layouts_of_different_shapes() {
    let src = counting(12);
    let message = "cannot copy from a layout of rank 2 to one of rank 1";
    assert_rejected(12, message, |dst| copy(&Rotated, &src, &layout(&[12], &[1], 0), dst));
    let message = "cannot copy between different extents: axis 0 is 4 in the source and 3 in the destination";
    assert_rejected(12, message, |dst| copy(&Rotated, &src, &layout(&[3, 4], &[4, 1], 0), dst));
    assert_rejected(12, message, |dst| Plan::copy(&Rotated, &layout(&[3, 4], &[4, 1], 0))?.run(&src, dst));
    assert_rejected(16, message, |dst| copy_within(&Column { rows: 4, x: 0 }, &Column { rows: 3, x: 1 }, dst));
}

#[test]
fn run_time_values_that_make_no_layout() {
    let (bad, good) = (Column { rows: 3, x: 4 }, Column { rows: 3, x: 0 });
    let message = &bad.descriptor().unwrap_err().to_string();
    assert!(message.ends_with("4 is out of range for axis `x` of extent 4"), "{message}");
    assert_rejected(3, message, |dst| pack(&bad, &counting(16), dst));
    assert_rejected(16, message, |dst| unpack(&bad, &counting(3), dst));
    assert_rejected(16, message, |dst| copy_within(&good, &bad, dst));
    assert_rejected(3, message, |dst| Plan::pack(&good)?.with(&bad)?.run(&counting(16), dst));
    assert_rejected(16, message, |dst| View::new(&bad, dst).map(drop));
}

#[test]
fn layouts_that_no_buffer_could_hold() {
    let far = layout(&[2], &[1 << 62], 0);
    let message = "4611686018427387905 elements of 4 bytes overflow the limit of 9223372036854775807 bytes";
    assert_rejected(2, message, |dst| Plan::pack(&far)?.run(&counting(2), dst));
    let message = "the source view needs a buffer of 4611686018427387905 elements, but it has 2";
    assert_rejected(2, message, |dst| pack(&far, &counting(2), dst));
}

#[test]
fn an_invalid_layout_is_not_wrapped_as_a_copy_error() {
    let invalid = Column { rows: 3, x: 4 };
    let expected = Err(seqpack::Error::Layout(invalid.descriptor().unwrap_err()));
    assert_eq!(pack(&invalid, &counting(12), &mut [0; 3]), expected);
    assert_eq!(Plan::<i32>::unpack(&invalid).map(drop), expected);
    assert_eq!(View::new(&invalid, counting(12)).map(drop), expected);
    assert_eq!(seqpack::Batch::new().push::<i32>(0, &invalid).map(drop), expected);
}
