//! ndarray's arrays as sources and destinations, against ndarray's own iteration and assignment.

use ndarray::{ArcArray, Array, Array2, ArrayD, ArrayRef2, Axis, CowArray, Slice, arr0, s};
use seqpack::View;
use seqpack::view::{AsView, AsViewMut};
use seqpack_testkit::allocations::allocations_in;

use crate::{ROTATED, Rotated, UNTOUCHED, assert_rejected, counting};

fn grid(rows: usize, columns: usize) -> Array2<i32> {
    Array::from_shape_vec((rows, columns), counting(rows * columns)).unwrap()
}

/// An array of these extents that is a permuted, stepped and flipped part of its allocation.
fn awkward(rng: &mut fastrand::Rng, extents: &[usize]) -> ArrayD<i32> {
    let mut order: Vec<_> = (0..extents.len()).collect();
    rng.shuffle(&mut order);
    let cuts: Vec<_> = extents.iter().map(|_| (rng.isize(0..2), [1, 1, -1, 2, -3][rng.usize(..5)])).collect();
    let mut whole = vec![0; extents.len()];
    for (axis, &(start, step)) in cuts.iter().enumerate() {
        whole[order[axis]] = start as usize + extents[axis] * isize::unsigned_abs(step);
    }
    let elements = counting(whole.iter().product());
    let mut array = Array::from_shape_vec(whole, elements).unwrap().permuted_axes(order);
    for (axis, (start, step)) in cuts.into_iter().enumerate() {
        array.slice_axis_inplace(Axis(axis), Slice::new(start, None, step));
    }
    array
}

#[test]
fn any_array_is_a_source_and_a_destination() {
    let rng = &mut fastrand::Rng::with_seed(8);
    for rank in (0..=4).cycle().take(300) {
        let extents: Vec<_> = (0..rank).map(|_| rng.usize(..[0, 2000, 70, 14, 7][rank])).collect();
        let (src, dst) = (awkward(rng, &extents), awkward(rng, &extents));
        let view = src.as_view().unwrap();
        let packed = view.to_packed().unwrap();
        assert!(packed.iter().eq(&src) && view.iter().eq(&src) && src.packed().unwrap().iter().eq(&src));
        assert_eq!(view.data_handle(), src.as_ptr());

        // Whole allocations are compared, so that a write to a gap shows.
        let [mut expected, mut unpacked, mut copied] = [(); 3].map(|()| dst.clone());
        expected.assign(&src);
        unpacked.view_mut().as_view_mut().unwrap().unpack_from(&packed).unwrap();
        copied.as_view_mut().unwrap().copy_from(&view).unwrap();
        let [expected, unpacked, copied] = [expected, unpacked, copied].map(|array| array.into_raw_vec_and_offset());
        assert!(unpacked == expected && copied == expected, "{:?} to {:?}", src.strides(), dst.strides());
    }
}

#[test]
fn arrays_meet_buffers_without_a_copy() {
    let (mut array, mut buffer) = (Array2::zeros((4, 3)), [UNTOUCHED; 12]);
    let src = View::new(&Rotated, counting(12)).unwrap();
    let allocations = allocations_in(|| {
        array.as_view_mut().unwrap().copy_from(&src).unwrap();
        View::new(&Rotated, &mut buffer).unwrap().copy_from(&array.as_view().unwrap()).unwrap();
        assert!(std::ptr::eq(&*array.slice(s![1..3, ..]).packed().unwrap(), &array.as_slice().unwrap()[3..9]));
    });
    assert_eq!((allocations, array.as_slice().unwrap(), &buffer[..]), (0, &ROTATED[..], &counting(12)[..]));
}

#[test]
fn every_kind_of_array_lends_a_view() {
    const { assert!(matches!(Array2::<u8>::RANK, Some(2)) && ArrayD::<u8>::RANK.is_none()) };
    let array = grid(2, 3);
    let reference: &ArrayRef2<i32> = &array.slice(s![..;-1, ..;2]);
    assert_eq!(reference.as_view().unwrap()[[0, 1]], 5);
    assert_eq!(*array.row(1).broadcast((2, 3)).unwrap().packed().unwrap(), [3, 4, 5, 3, 4, 5]);
    assert_eq!(*arr0(7).packed().unwrap(), [7]);
}

#[test]
fn writing_to_a_shared_array_leaves_the_others_alone() {
    let original = ArcArray::from(grid(4, 4));
    let mut shared = original.clone().slice_move(s![..;-3, 1]);
    let mut borrowed = CowArray::from(original.slice(s![..;-3, 1]));
    shared.as_view_mut().unwrap().unpack_from(&[50, 60]).unwrap();
    borrowed.as_view_mut().unwrap().unpack_from(&[70, 80]).unwrap();
    assert_eq!((shared.to_vec(), borrowed.to_vec()), (vec![50, 60], vec![70, 80]));
    assert_eq!(original, grid(4, 4));
}

#[test]
fn interleaved_views_belong_to_different_threads() {
    let mut array = grid(40, 64);
    let (even, mut odd) = array.multi_slice_mut((s![.., ..;2], s![.., 1..;2]));
    std::thread::scope(|scope| {
        scope.spawn(|| odd.as_view_mut().unwrap().unpack_from(&[UNTOUCHED; 1280]).unwrap());
        assert!(even.packed().unwrap().iter().copied().eq((0..2560).step_by(2)));
    });
    odd.as_view_mut().unwrap().copy_from(&even.as_view().unwrap()).unwrap();
    assert!(array.into_iter().eq((0..2560).map(|i| i / 2 * 2)));
}

#[test]
fn mistakes_are_refused() {
    let array = grid(2, 3);
    let message = "the packed destination must have exactly 6 elements, but it has 5";
    assert_rejected(5, message, |dst| array.t().as_view()?.pack_into(dst));
    let message = "the packed source must have exactly 3 elements, but it has 2";
    assert_rejected(3, message, |dst| ndarray::aview_mut1(dst).as_view_mut()?.unpack_from(&[1, 2]));
    let message = "cannot copy between different extents: axis 0 is 2 in the source and 4 in the destination";
    assert_rejected(12, message, |dst| View::new(&Rotated, dst)?.copy_from(&array.as_view()?));
    let error = ArrayD::<u8>::zeros(vec![1; 33]).as_view().unwrap_err();
    assert!(error.to_string().starts_with("a layout can have at most 32 axes"), "{error}");
}
