//! Packed copies, the default packer, and users' own containers and packers.

use seqpack::view::{AsView, AsViewMut, ElementOf, OwnedOf, Packed, Packer};
use seqpack::{Descriptor, Error, Layout, View, unpack};
use seqpack_testkit::allocations::allocations_in;

use crate::{Column, ROTATED, Rotated, UNTOUCHED, counting, layout};

/// What a transport does, for any two view types.
fn deliver<A: AsView, B: AsViewMut>(from: &A, to: &mut B) -> Result<(), Error>
where
    OwnedOf<A>: seqpack::Buffer<Element = ElementOf<B>>,
{
    to.unpack(&from.packed()?)
}

#[test]
fn a_view_allocates_its_packed_copy() {
    let view = View::new(&Rotated, counting(15)).unwrap();
    let (mut blank, packed): (Vec<i32>, Vec<i32>) = (view.allocate_packed().unwrap(), view.to_packed().unwrap());
    assert_eq!((&blank[..], &packed[..]), (&[0; 12][..], &ROTATED[..]));
    view.pack_into(&mut blank).unwrap();
    assert_eq!(blank, ROTATED);
}

#[test]
fn a_copy_too_large_for_memory_is_an_error() {
    let view = View::new(&layout(&[1 << 60], &[0], 0), [0u32]).unwrap();
    let message = "there is no memory for a packed copy of 1152921504606846976 elements of 4 bytes";
    assert_eq!(view.to_packed().unwrap_err().to_string(), message);
    assert_eq!(view.allocate_packed().unwrap_err().to_string(), message);
}

#[test]
fn the_deep_copy_lends_a_packed_view() {
    let buffer = counting(20);
    let view = View::new(&layout(&[4, 1, 3], &[3, 50, 1], 5), &buffer).unwrap();
    assert_eq!(allocations_in(|| assert!(std::ptr::eq(&*view.packed().unwrap(), &buffer[5..17]))), 0);
    assert!(view.packed().unwrap().is_borrowed());

    let mut restored = [UNTOUCHED; 12];
    unpack(&Rotated, &view.packed().unwrap(), &mut restored).unwrap();
    assert_eq!(restored, [14, 11, 8, 5, 15, 12, 9, 6, 16, 13, 10, 7]);
}

#[test]
fn the_deep_copy_copies_a_view_that_is_only_contiguous() {
    let view = View::new(&Rotated, counting(12)).unwrap();
    assert!(view.is_contiguous() && !view.packed().unwrap().is_borrowed());
    assert_eq!(view.packed().unwrap().into_owned().unwrap(), ROTATED);
}

/// A container whose edge is its view.
struct Field(Vec<i32>);

impl AsView for Field {
    type Buffer = Vec<i32>;
    type Layout = Column;
    type Packer = Mirror;

    fn as_view(&self) -> Result<View<&Vec<i32>, Column>, Error> {
        View::new(&Column { rows: self.0.len() / 4, x: 3 }, &self.0)
    }
}

impl AsViewMut for Field {
    fn as_view_mut(&mut self) -> Result<View<&mut Vec<i32>, Column>, Error> {
        View::new(&Column { rows: self.0.len() / 4, x: 3 }, &mut self.0)
    }
}

/// Negates what it sends, as a reflecting boundary does to a velocity.
struct Mirror;

impl Packer<Vec<i32>> for Mirror {
    fn pack<L>(view: View<&Vec<i32>, L>) -> Result<Packed<'_, Vec<i32>>, Error>
    where
        L: Layout<Descriptor = Descriptor> + ?Sized,
    {
        Ok(view.iter().map(|speed| -speed).collect::<Vec<_>>().into())
    }
}

#[test]
fn each_view_type_chooses_its_packer() {
    const { assert!(matches!(Field::RANK, Some(1)) && !Field::IS_REFERENCE_COUNTED) };
    let mut line = View::new(&layout(&[2], &[-1], 1), vec![0; 2]).unwrap();
    deliver(&Field(counting(8)), &mut line).unwrap();
    assert_eq!(*line.buffer(), [-7, -3]);

    let mut field = Field(vec![0; 8]);
    deliver(&line, &mut field).unwrap();
    assert_eq!(field.0, [0, 0, 0, -3, 0, 0, 0, -7]);
    deliver(&line.with_packer::<Mirror>(), &mut field).unwrap();
    assert_eq!(field.0, [0, 0, 0, 3, 0, 0, 0, 7]);
}
