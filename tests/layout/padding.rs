//! Padded layouts.

use seqpack::{Descriptor, Layout, LayoutError, PaddedDescriptor, Sequence, StaticPaddedLayout};

#[derive(Layout)]
#[layout(shape(n = 2, c = 5, w = 3), pad_to(c = 4), split(c = (block, c = 4)), permute(n, block, w, c))]
struct Blocked;

#[test]
fn channels_are_padded_then_split() -> Result<(), LayoutError> {
    let blocked = Blocked::DESCRIPTOR;
    assert_eq!((Blocked::SIZE, <Blocked as StaticPaddedLayout>::Extents::VALUES.as_slice()), (48, &[2, 2, 3, 4][..]));
    assert_eq!((blocked.address(&[1, 1, 2, 0]), blocked.address(&[0, 1, 2, 1])), (Some(29), None));
    assert_eq!((blocked.required_len(), blocked.is_unique()), (30, true));
    assert_eq!(blocked, Descriptor::row_major(&[2, 5, 3])?.pad_to(1, 4)?.split(1, 4)?.permute(&[0, 1, 3, 2])?);
    assert_eq!((Blocked::OUTLINE.known_extents(), Blocked::OUTLINE.axis("c")), (0b1111, Some(3)));
    Ok(())
}

#[test]
fn padding_carries_through_of() -> Result<(), LayoutError> {
    #[derive(Layout)]
    #[layout(of = Blocked, select(n = 1))]
    struct Second;

    #[derive(Layout)]
    #[layout(of = Blocked, select(n = self.0))]
    struct Nth(usize);

    let second: PaddedDescriptor = Nth(1).descriptor()?;
    assert_eq!((second, Second::DESCRIPTOR), (Blocked::DESCRIPTOR.select(0, 1)?, second));
    Ok(())
}

#[test]
fn padded_windows_cannot_be_a_destination() -> Result<(), LayoutError> {
    #[derive(Layout)]
    #[layout(shape(h = self.0, w = 4), pad(h = (2, 1), w = 1), window(h = (kh = 3), w = (kw = 3)))]
    struct Columns(usize);

    let columns = Columns(4).descriptor()?;
    assert_eq!(columns.extents(), [5, 4, 3, 3]);
    assert_eq!((columns.address(&[0, 0, 2, 1]), columns.address(&[0, 0, 2, 0])), (Some(0), None));
    assert_eq!((columns.required_len(), columns.check_unique()), (16, Err(LayoutError::NotUnique)));
    Ok(())
}

#[test]
fn part_of_a_blocked_tensor_needs_only_its_own_elements() -> Result<(), LayoutError> {
    #[derive(Layout)]
    #[layout(shape(n = 4, c = 70, hw = 9), pad_to(c = 32), split(c = (block, c = 32)), permute(n, block, hw, c))]
    struct Nchw32c;

    #[derive(Layout)]
    #[layout(of = Nchw32c, select(n = 0), slice(block = 1..))]
    struct Upper;

    let all = Nchw32c::DESCRIPTOR;
    for (part, len) in [
        (all, 4 * 630),
        (all.select(0, 1)?, 2 * 630),
        (all.slice(0, 0..3, 1)?, 3 * 630),
        (all.select(0, 0)?.select(0, 0)?, 32 * 9),
        (all.select(0, 0)?.slice(2, 10..20, 1)?, 52 * 9),
        (all.select(0, 0)?.select(1, 2)?, 69 * 9 + 3),
        (all.select(1, 2)?.slice(2, 6..32, 1)?, 0),
        (Upper::DESCRIPTOR, 630),
    ] {
        assert_eq!((part.required_len(), part.is_unique()), (len, true), "{part:?}");
    }
    Ok(())
}

#[test]
fn blocks_of_padded_blocks_are_unique() -> Result<(), LayoutError> {
    let panels = Descriptor::row_major(&[3, 25])?.pad_to(1, 10)?.split(1, 10)?.pad_to(2, 4)?.split(2, 4)?;
    assert_eq!((panels.extents(), panels.is_unique()), (&[3, 3, 3, 4][..], true));
    assert_eq!(panels.select(0, 0)?.required_len(), 25);
    Ok(())
}

#[test]
fn padding_is_refused_where_it_cannot_be_described() -> Result<(), LayoutError> {
    let padded = Descriptor::row_major(&[2, 3])?.pad(1, 0, 1)?;
    assert_eq!(padded.merge(0..2).unwrap_err().to_string(), "cannot merge axis 0 with the next: one of them is padded");
    let full = (1..8).try_fold(padded, |padded, _| padded.pad(0, 1, 0))?;
    assert_eq!(full.pad(0, 1, 0), Err(LayoutError::TooManyPads));
    assert!(matches!(padded.pad(0, isize::MAX as usize / 2, 0), Err(LayoutError::Overflow { .. })));
    Ok(())
}
