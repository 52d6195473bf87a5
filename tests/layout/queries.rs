//! Queries that other libraries have answered wrongly.

use seqpack::layout::AnyDescriptor;
use seqpack::{Descriptor, Layout, LayoutError};

use crate::{addresses, parse};

#[test]
fn large_numbers_do_not_wrap() {
    assert_eq!(parse("(65537,65537):(65537,1)").span(), 4_295_098_369);
    assert_eq!(parse("(536870913,4):(4,1)").address(&[536_870_912, 0]), Some(1 << 31));
}

#[test]
fn span_runs_from_the_lowest_address_to_the_highest() -> Result<(), LayoutError> {
    assert_eq!(parse("(2,3):(1,3)").span(), 8);
    let corner = Descriptor::row_major(&[4, 5])?.slice(0, 2..4, 1)?.slice(1, 3..5, 1)?;
    assert_eq!((corner.offset(), corner.span(), corner.required_len()), (13, 7, 20));
    Ok(())
}

#[test]
fn a_reversed_axis_is_contiguous_but_not_packed() {
    let reversed = parse("(4):(-1)+3");
    assert_eq!((reversed.span(), reversed.is_contiguous(), reversed.is_packed()), (4, true, false));
}

#[test]
fn empty_and_rank_zero() {
    let (empty, scalar) = (parse("(3,0):(5,1)"), parse("():()+5"));
    assert_eq!((empty.size(), empty.span(), empty.required_len()), (0, 0, 0));
    assert_eq!((scalar.size(), scalar.span(), scalar.address(&[])), (1, 1, Some(5)));
}

#[test]
fn the_stride_of_a_unit_axis_never_matters() {
    for stride in [50, 0, isize::MIN, isize::MAX] {
        let view = Descriptor::new(&[4, 1, 3], &[3, stride, 1], 0).unwrap();
        assert_eq!((view.is_packed(), view.span()), (true, 12));
        assert_eq!(view.flip(1).and_then(|view| view.merge(0..3)), Ok(parse("(12)")));
    }
}

#[test]
fn size_equal_to_span_does_not_make_a_view_contiguous() {
    for view in ["(2,2):(0,3)", "(3,3):(2,2)"].map(parse) {
        assert_eq!(view.size(), view.span());
        assert_eq!((view.check_unique(), view.is_contiguous()), (Err(LayoutError::NotUnique), false));
    }
}

#[test]
fn interleaved_axes_can_be_unique() {
    assert!(parse("(2,3):(5,2)").is_unique());
}

#[test]
fn an_indivisible_split_names_the_axis_and_both_numbers() {
    let error = parse("(2,136)").split(1, 64).unwrap_err();
    assert_eq!(error.to_string(), "cannot split axis 1 of extent 136: 136 is not a multiple of 64");
}

#[test]
fn only_an_index_of_the_view_has_an_address() {
    let view = Descriptor::pitched(&[2, 3], 0, 8).unwrap();
    assert_eq!([&[1, 2][..], &[0, 3], &[1], &[0, 0, 0]].map(|index| view.address(index)), [Some(10), None, None, None]);
}

#[test]
fn the_rank_limit_is_stated() {
    let full = Descriptor::row_major(&[1; 32]).unwrap();
    for result in [Descriptor::row_major(&[1; 33]), full.insert(0), full.split(0, 1), full.window(0, 1, 1, 1)] {
        assert_eq!(result.unwrap_err().to_string(), "a layout can have at most 32 axes, but this one reaches 33");
    }
    assert_eq!(full.diagonal(0, 31).unwrap().rank(), 31);
}

#[test]
fn generic_code_can_query_rank_extents_and_size() -> Result<(), LayoutError> {
    fn query_shape<L: Layout>(layout: L) -> Result<(usize, Vec<usize>, usize), LayoutError> {
        let descriptor = layout.descriptor()?;
        Ok((descriptor.rank(), descriptor.extents().to_vec(), descriptor.size()))
    }

    #[derive(Layout)]
    #[layout(shape(h = 2, w = 3), permute(w, h))]
    struct Transposed;

    #[derive(Layout)]
    #[layout(shape(n = self.0, c = 3), pad(c = (0, 1)))]
    struct Padded(usize);

    assert_eq!(query_shape(Transposed)?, (2, vec![3, 2], 6));
    assert_eq!(query_shape(Padded(5))?, (2, vec![5, 4], 20));
    assert_eq!(query_shape(parse("()+5"))?, (0, vec![], 1));
    assert_eq!(query_shape(parse("(2,0,4)").pad(2, 1, 1)?)?, (3, vec![2, 0, 6], 0));
    Ok(())
}

#[test]
fn a_negative_step_reverses_the_range_before_stepping() -> Result<(), LayoutError> {
    // In NumPy, `np.arange(10)[1:9][::-2]` is [8, 6, 4, 2], and `np.arange(10)[1:9:-2]` is empty.
    assert_eq!(addresses(&parse("(10)").slice(0, 1..9, -2)?), [8, 6, 4, 2]);
    Ok(())
}
