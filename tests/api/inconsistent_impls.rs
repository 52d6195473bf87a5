//! Hand-written `Layout` and view impls that are inconsistent cannot cause an out-of-bounds access.

use std::cell::Cell;
use std::marker::PhantomData;

use seqpack::layout::Outline;
use seqpack::view::{AsView, AsViewMut, DeepCopy};
use seqpack::{Batch, CopyBatch, Descriptor, Error, Layout, LayoutError, Plan, View, copy, copy_within, pack, unpack};

use crate::{Column, ROTATED, Rotated, UNTOUCHED, assert_rejected, counting, layout};

/// Has addresses 1 and 3 on the first call, and an address outside any buffer on later calls.
#[derive(Default)]
struct NonDeterministicLayout(Cell<bool>);

impl Layout for NonDeterministicLayout {
    type Descriptor = Descriptor;

    fn descriptor(&self) -> Result<Descriptor, LayoutError> {
        Descriptor::new(&[2], &[if self.0.replace(true) { 1 << 40 } else { 2 }], 1)
    }
}

#[test]
fn each_call_reads_its_layout_once() {
    type Call<'a> = &'a dyn Fn(&NonDeterministicLayout, &mut [i32]) -> Result<(), Error>;
    let check = |call: Call<'_>, expected: &[i32]| {
        let mut dst = vec![UNTOUCHED; expected.len()];
        call(&NonDeterministicLayout::default(), &mut dst).unwrap();
        assert_eq!(dst, expected);
    };
    let (src, pair) = ([0, 1, 2, 3], layout(&[2], &[1], 0));
    let packs: [Call<'_>; 7] = [
        &|view, dst| pack(view, &src, dst),
        &|view, dst| copy(view, &src, &pair, dst),
        &|view, dst| Plan::pack(view)?.run(&src, dst),
        &|view, dst| Plan::pack(&pair)?.with(view)?.run(&src, dst),
        &|view, dst| View::new(view, &src)?.pack_into(dst),
        &|view, dst| {
            let mut batch = Batch::new();
            batch.push::<i32>(0, view)?;
            batch.pack(&[&src], dst)
        },
        &|view, dst| {
            let mut batch = CopyBatch::new();
            batch.push::<i32>(0, view, 0, &pair)?;
            batch.run(&[&src], &mut [dst])
        },
    ];
    packs.into_iter().for_each(|call| check(call, &[1, 3]));
    check(&|view, dst| unpack(view, &[7, 8], dst), &[UNTOUCHED, 7, UNTOUCHED, 8]);

    let mut buffer = [7, 0, 8, 0];
    copy_within(&layout(&[2], &[2], 0), &NonDeterministicLayout::default(), &mut buffer).unwrap();
    assert_eq!(buffer, [7, 7, 8, 8]);
}

/// Has the outline of `L`, but returns another descriptor.
struct MismatchedLayout<L>(Descriptor, PhantomData<L>);

impl<L: Layout> Layout for MismatchedLayout<L> {
    type Descriptor = Descriptor;

    const OUTLINE: &'static Outline = L::OUTLINE;

    fn descriptor(&self) -> Result<Descriptor, LayoutError> {
        Ok(self.0)
    }
}

#[test]
fn each_call_validates_the_descriptor_that_it_uses() {
    let small = MismatchedLayout::<Rotated>(layout(&[2], &[1], 0), PhantomData);
    let message = "the destination view needs a buffer of 12 elements, but it has 2";
    assert_rejected(2, message, |dst| unpack(&small, &counting(12), dst));
    assert_rejected(2, "the view needs a buffer of 12 elements, but it has 2", |dst| View::new(&small, dst).map(drop));

    let huge = MismatchedLayout::<Rotated>(layout(&[4, 3], &[1000, 1], 0), PhantomData);
    let message = "the source view needs a buffer of 3003 elements, but it has 12";
    assert_rejected(12, message, |dst| Plan::pack(&huge)?.run(&counting(12), dst));
    let view = View::new(&huge, counting(12)).unwrap();
    assert!(view.iter().eq(&ROTATED) && view.to_packed().unwrap() == ROTATED && view[[3, 2]] == 8);
}

#[test]
fn pack_uses_descriptor_rank_over_static_rank() {
    let square = MismatchedLayout::<Column>(layout(&[2, 2], &[1, 2], 0), PhantomData);
    let mut packed = [0; 4];
    pack(&square, &counting(4), &mut packed).unwrap();
    assert_eq!(packed, [0, 2, 1, 3]);
    let view = View::new(&square, packed).unwrap();
    assert_eq!((view.get(&[1]), view.get(&[1, 0])), (None, Some(&2)));
}

/// Returns a longer view on each call, until the view exceeds its buffer.
struct Growing(Vec<i32>, Cell<usize>);

impl Growing {
    fn next_layout(&self) -> Descriptor {
        self.1.update(|len| len + 2);
        layout(&[self.1.get()], &[2], 0)
    }
}

impl AsView for Growing {
    type Buffer = [i32];
    type Layout = Descriptor;
    type Packer = DeepCopy;

    const RANK: Option<usize> = Some(9);
    const IS_REFERENCE_COUNTED: bool = true;

    fn as_view(&self) -> Result<View<&[i32]>, Error> {
        View::new(&self.next_layout(), &self.0[..])
    }
}

impl AsViewMut for Growing {
    fn as_view_mut(&mut self) -> Result<View<&mut [i32]>, Error> {
        View::new(&self.next_layout(), &mut self.0[..])
    }
}

#[test]
fn each_view_of_a_changing_container_is_validated() {
    let mut growing = Growing(counting(11), Cell::new(0));
    assert_eq!(*growing.packed().unwrap(), [0, 2]);
    assert!(growing.as_view().unwrap().keep_alive().is_none());
    let error = growing.unpack(&[9; 4]).unwrap_err();
    assert_eq!(error.to_string(), "the packed source must have exactly 6 elements, but it has 4");
    assert_eq!(growing.packed().unwrap_err().to_string(), "the view needs a buffer of 15 elements, but it has 11");
    assert_eq!(growing.0, counting(11));
}
