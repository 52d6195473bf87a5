//! What a view answers, and access to its elements.

use std::rc::Rc;
use std::sync::Arc;

use seqpack::view::AsView;
use seqpack::{Descriptor, DeviceId, View};
use seqpack_testkit::random::Pair;

use crate::{Column, ROTATED, Rotated, UNTOUCHED, assert_rejected, counting, layout};

#[test]
fn a_view_answers_for_its_layout_and_buffer() {
    let buffer = counting(20);
    let view = View::new(&Rotated, &buffer).unwrap();
    assert_eq!((view.rank(), view.size(), view.span(), view.is_contiguous()), (2, 12, 12, true));
    assert_eq!((view.extent(0), view.stride(0), view.extent(1), view.stride(1)), (4, -1, 3, 4));
    assert_eq!((view.data_handle(), view.device()), (&raw const buffer[3], DeviceId::CPU));

    let column = View::new(&Column { rows: 3, x: 2 }, &buffer).unwrap();
    assert_eq!((column.size(), column.span(), column.is_contiguous()), (3, 9, false));
    let folded = View::new(&layout(&[2, 2], &[0, 3], 0), &buffer).unwrap();
    assert_eq!((folded.size(), folded.span(), folded.is_contiguous()), (4, 4, false));
}

#[test]
fn rank_and_reference_counting_are_constants() {
    const {
        assert!(matches!(View::<&[u8], Rotated>::RANK, Some(2)) && matches!(View::<&[u8], Column>::RANK, Some(1)));
        assert!(View::<&[u8], Descriptor>::RANK.is_none());
        assert!(View::<Arc<[u8]>>::IS_REFERENCE_COUNTED && View::<&Arc<Vec<u8>>>::IS_REFERENCE_COUNTED);
        assert!(!View::<Vec<u8>>::IS_REFERENCE_COUNTED && !View::<Rc<[u8]>>::IS_REFERENCE_COUNTED);
        assert!(<View<Arc<[u8]>> as AsView>::IS_REFERENCE_COUNTED);
    }
}

#[test]
fn a_reference_counted_buffer_can_be_kept_alive() {
    let view = View::new(&Rotated, Arc::new(counting(12))).unwrap();
    assert!(view.is_reference_counted());
    let (watch, keeper) = (Arc::downgrade(view.buffer()), view.as_view().unwrap().keep_alive());
    drop(view);
    assert_eq!(watch.strong_count(), 1);
    drop(keeper);
    assert_eq!(watch.strong_count(), 0);

    let owned = View::new(&Rotated, counting(12)).unwrap();
    assert!(!owned.is_reference_counted() && owned.keep_alive().is_none());
}

#[test]
fn bounds_are_checked_when_a_view_is_made() {
    let message = "the view needs a buffer of 12 elements, but it has 11";
    assert_rejected(11, message, |buffer| View::new(&Rotated, buffer).map(drop));
    assert_rejected(11, message, |buffer| View::new(&Column { rows: 3, x: 3 }, buffer).map(drop));
    assert_rejected(11, message, |buffer| View::new(&layout(&[], &[], 11), buffer).map(drop));
}

#[test]
fn host_views_index() {
    let mut view = View::new(&Rotated, counting(12)).unwrap();
    assert_eq!(std::array::from_fn(|i| view[[i / 3, i % 3]]), ROTATED);
    for index in [&[4, 0][..], &[0, 3], &[usize::MAX, 0], &[0], &[0, 0, 0]] {
        assert_eq!(view.get(index), None);
        assert_eq!(view.get_mut(index), None);
    }
    view[[3, 0]] = 50;
    *view.get_mut(&[0, 2]).unwrap() = 60;
    assert_eq!(view.into_buffer(), [50, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 60]);
    assert_eq!(View::new(&layout(&[], &[], 5), counting(6)).unwrap()[[]], 5);
}

#[test]
#[should_panic = "index [0, 3] is out of bounds for a view of extents [4, 3]"]
fn an_index_outside_the_view_panics_though_it_is_inside_the_buffer() {
    View::new(&Rotated, counting(100)).unwrap()[[0, 3]] = 0;
}

#[test]
fn iterators_follow_packed_order_from_any_point() {
    let rng = &mut fastrand::Rng::with_seed(7);
    for _ in 0..500 {
        let Pair { src, dst } = Pair::new(rng, 300);
        let view = View::new(&src.descriptor(), counting(src.bounds().unwrap().end)).unwrap();
        let expected: Vec<_> = src.offsets().map(|address| address as i32).collect();
        assert!(view.iter().eq(&expected), "{src:?}");

        // `for_each` takes another path than `next`.
        let (mut elements, taken) = (view.into_iter(), rng.usize(..=src.size()));
        let mut seen: Vec<_> = (0..taken).map(|_| *elements.next().unwrap()).collect();
        assert_eq!(elements.len(), src.size() - taken);
        elements.for_each(|&element| seen.push(element));
        assert_eq!(seen, expected, "{src:?} after {taken}");

        let blank = || View::new(&dst.descriptor(), vec![UNTOUCHED; dst.bounds().unwrap().end]).unwrap();
        let (mut assigned, mut copied) = (blank(), blank());
        assigned.iter_mut().unwrap().zip(&view).for_each(|(to, from)| *to = *from);
        copied.copy_from(&view).unwrap();
        assert_eq!(assigned.buffer(), copied.buffer(), "{src:?} to {dst:?}");
        assert_eq!(copied.to_packed().unwrap(), expected);
    }
}

#[test]
fn empty_views_have_no_elements() {
    let most = isize::MAX as usize;
    for empty in [layout(&[3, 0], &[5, 1], 99), layout(&[0, 3], &[-5, 1], 0), layout(&[0, most, most], &[0; 3], most)] {
        let mut view = View::new(&empty, [0u64; 0]).unwrap();
        assert_eq!((view.iter().next(), view.iter().count(), view.get(&[0, 0])), (None, 0, None));
        assert_eq!(view.iter_mut().unwrap().len(), 0);
        assert!(view.to_packed().unwrap().is_empty() && view.packed().unwrap().is_empty());
    }
    let units = View::new(&Rotated, [(); 12]).unwrap();
    assert_eq!((units.iter().count(), units.packed().unwrap().len()), (12, 12));
}
