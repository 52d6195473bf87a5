//! Padding and conversion.

use bytemuck::{Pod, cast_slice};
use seqpack::{
    Batch, Cast, Conversion, CopyBatch, Descriptor, Error, Fill, Layout, Normalize, Plan, copy, copy_with, pack,
    pack_with, unpack,
};
use seqpack_testkit::allocations::allocations_in;
use seqpack_testkit::{Host, conversions};

use crate::{UNTOUCHED, assert_rejected, counting, layout};

#[derive(Layout)]
#[layout(shape(y = 2, x = 3), pad_to(x = 2), split(x = (panel, x = 2)), permute(panel, y, x))]
struct Panels;

const PANELS: [i32; 8] = [0, 1, 3, 4, 2, 0, 5, 0];

#[test]
fn every_number_converts_exactly() {
    conversions::check_every_16_bit_value(&Host);
    conversions::check_every_byte(&Host);
    conversions::check_doubles(&Host);
}

#[test]
fn tiny_random_copies_match_a_naive_loop() {
    conversions::check_random(&Host, 500_000..503_800, 60);
}

#[test]
fn small_random_copies_match_a_naive_loop() {
    conversions::check_random(&Host, 0..3800, 1500);
}

#[test]
fn large_random_copies_match_a_naive_loop() {
    conversions::check_random(&Host, 4000..4190, 60_000);
    conversions::check_random(&Host, 1000..1019, 1_000_000);
}

#[test]
#[ignore = "takes minutes without optimisation"]
fn many_random_copies_match_a_naive_loop() {
    conversions::check_random(&Host, 10_000..110_000, 1500);
    conversions::check_random(&Host, 200_000..205_000, 60_000);
    conversions::check_random(&Host, 300_000..300_190, 5_000_000);
}

#[test]
fn frames_are_letterboxed_into_their_slots() {
    conversions::check_letterbox(&Host);
}

#[test]
fn a_halo_travels_in_single_precision() {
    conversions::check_halo(&Host);
}

#[test]
fn the_plain_calls_fill_with_zeros_and_drop_the_padding() -> Result<(), Error> {
    let (rows, mut batch, mut copies) = (Panels.descriptor()?.packed(), Batch::new(), CopyBatch::new());
    batch.push::<i32>(0, &Panels)?;
    copies.push::<i32>(0, &Panels, 0, &rows)?;
    for entry_point in 0..7 {
        let (src, mut packed) = (counting(6), [UNTOUCHED; 8]);
        match entry_point {
            0 => pack(&Panels, &src, &mut packed),
            1 => copy(&Panels, &src, &rows, &mut packed),
            2 => Plan::pack(&Panels)?.run(&src, &mut packed),
            3 => Plan::copy(&Panels, &rows)?.run(&src, &mut packed),
            4 => Plan::pack(&rows)?.with(&Panels)?.run(&src, &mut packed),
            5 => batch.pack(&[src], &mut packed),
            _ => copies.run(&[src], &mut [&mut packed]),
        }?;
        assert_eq!(packed, PANELS, "entry_point {entry_point}");
    }
    for entry_point in 0..5 {
        let (packed, mut dst) = ([0, 1, 3, 4, 2, 9, 5, 9], [UNTOUCHED; 8]);
        match entry_point {
            0 => unpack(&Panels, &packed, &mut dst),
            1 => copy(&rows, &packed, &Panels, &mut dst),
            2 => Plan::unpack(&Panels)?.run(&packed, &mut dst),
            3 => Plan::unpack(&rows)?.with(&Panels)?.run(&packed, &mut dst),
            _ => batch.unpack(&packed, &mut [&mut dst]),
        }?;
        assert_eq!(dst, [0, 1, 2, 3, 4, 5, UNTOUCHED, UNTOUCHED], "entry_point {entry_point}");
    }
    Ok(())
}

#[test]
fn a_plan_keeps_its_fill_for_new_layouts_and_allocates_nothing() -> Result<(), Error> {
    let plan = Plan::pack_with(&layout(&[8], &[1], 0), Fill(7))?;
    let (src, mut packed) = (counting(6), [UNTOUCHED; 8]);
    assert_eq!(allocations_in(|| plan.with(&Panels).unwrap().run(&src, &mut packed).unwrap()), 0);
    assert_eq!(packed, [0, 1, 3, 4, 2, 7, 5, 7]);
    Ok(())
}

#[test]
fn a_view_may_be_all_padding() -> Result<(), Error> {
    let (border, mut packed) = (layout(&[0, 2], &[2, 1], 0).pad(0, 1, 1)?, [UNTOUCHED; 4]);
    pack_with(&border, &[], &mut packed, Fill(7))?;
    assert_eq!(packed, [7; 4]);
    unpack(&border, &packed, &mut [])?;
    pack(&border, &[(); 0], &mut [(); 4])
}

#[test]
fn bad_padded_copies_are_refused() -> Result<(), Error> {
    assert_rejected(8, "the source view needs a buffer of 6 elements, but it has 5", |dst| {
        pack(&Panels, &counting(5), dst)
    });
    assert_rejected(6, "the packed destination must have exactly 8 elements, but it has 6", |dst| {
        pack(&Panels, &counting(6), dst)
    });
    assert_rejected(5, "the destination view needs a buffer of 6 elements, but it has 5", |dst| {
        unpack(&Panels, &PANELS, dst)
    });
    let windows = Descriptor::row_major(&[3])?.pad(0, 1, 1)?.window(0, 3, 1, 1)?;
    assert_rejected(3, &windows.check_unique().unwrap_err().to_string(), |dst| unpack(&windows, &[0; 9], dst));
    Ok(())
}

#[test]
fn a_scale_and_bias_must_fit_their_axis() {
    let refusal = |normalize: Normalize<'_>| {
        let mut packed = [9f32; 8];
        let error = pack_with(&Panels, &[0u8; 6], &mut packed, normalize).unwrap_err();
        assert_eq!(packed, [9.0; 8]);
        error.to_string()
    };
    let two = &[1.0; 2];
    assert_eq!(refusal(Normalize::along(3, two, two)), "cannot normalize along axis 3 of a layout of rank 3");
    assert!(refusal(Normalize::along("c", two, two)).starts_with("cannot normalize along `c`: the layout has no axis"));
    let uneven = "the scale and the bias need 2 values each, or one each, but have 2 and 1";
    assert_eq!(refusal(Normalize::along("y", two, &[1.0])), uneven);

    let plan = |channels| {
        let values = vec![1.0; channels];
        Plan::<u8, f32>::pack_with(&layout(&[channels], &[1], 0), Normalize::along(0, &values, &values))
    };
    assert!(plan(2048).is_ok());
    assert_eq!(
        plan(2049).unwrap_err().to_string(),
        "a scale and bias are limited to 2048 channels, but these have 2049"
    );
}

#[test]
fn a_message_does_not_unpack_to_bytes() -> Result<(), Error> {
    let (mut batch, mut bytes, mut message) = (Batch::new(), [1u8, 2], [0f32; 2]);
    batch.push_with::<u8, f32>(0, &layout(&[2], &[-1], 1), Cast)?;
    batch.pack(&[&bytes], &mut message)?;
    let refusal = batch.unpack(&message, &mut [&mut bytes]).unwrap_err().to_string();
    assert_eq!(refusal, "cannot unpack region 0: there is no conversion from f32 to u8");
    assert_eq!((message, bytes), ([2.0, 1.0], [1, 2]));
    Ok(())
}

#[test]
fn a_plan_explains_its_edits_and_drops_needless_ones() -> Result<(), Error> {
    let first_line = |plan: &dyn std::fmt::Display| plan.to_string().lines().next().unwrap().to_owned();
    let converting = first_line(&Plan::<f64, f32>::pack_with(&Panels, Cast)?.explain());
    assert!(converting.ends_with("8-byte elements, padding filled, f64 to f32"), "{converting}");
    let trimming = Plan::<i32>::unpack(&Descriptor::row_major(&[2, 3])?.pad(0, 1, 4)?)?;
    assert_eq!(first_line(&trimming.explain()), "fused axes: (6):(1) -> (6):(1), 4-byte elements");
    Ok(())
}

#[test]
fn results_too_large_for_the_caches_are_right() -> Result<(), Error> {
    // Odd sides leave the streamed runs unaligned, and the last row of blocks is all padding.
    let (rows, columns) = (1501, 1403);
    let view = Descriptor::row_major(&[rows, columns])?.pad(1, 3, 130)?.permute(&[1, 0])?;
    let (src, mut dst) = (Vec::from_iter((0..rows * columns).map(|i| i as f32)), vec![0f64; view.size() + 2]);
    pack_with(&view, &src, &mut dst[1..=view.size()], Cast.fill(-1.0))?;
    let expected = (0..view.size()).map(|i| view.address(&[i / rows, i % rows]).map_or(-1.0, |address| address as f64));
    assert!(dst.into_iter().eq([0.0].into_iter().chain(expected).chain([0.0])));
    Ok(())
}

#[test]
fn framed_rows_too_large_for_the_caches_are_right() -> Result<(), Error> {
    // Narrow and wide margins, short and long rows, and a destination that starts and ends within cache lines.
    for (planes, rows, columns, margin) in [(1501, 57, 21, 1), (3, 1500, 450, 20)] {
        let view = Descriptor::row_major(&[planes, rows, columns])?.pad(1, 2, 3)?.pad(2, margin, margin + 1)?;
        let (src, mut dst) = (Vec::from_iter(0..view.required_len() as i64), vec![-2; view.size() + 4]);
        pack_with(&view, &src, &mut dst[3..][..view.size()], Fill(-1))?;
        let mut expected = vec![-1; view.size()];
        for (number, data) in src.chunks(columns).enumerate() {
            let row = number / rows * view.extent(1) + number % rows + 2;
            expected[row * view.extent(2) + margin..][..columns].copy_from_slice(data);
        }
        assert!(size_of_val(&*expected) >= 16 << 20 && dst == [&[-2; 3], &*expected, &[-2]].concat());
    }
    Ok(())
}

#[test]
fn casts_too_large_for_the_caches_are_right() -> Result<(), Error> {
    fn check<S: Pod, D: Pod>(value: fn(u8) -> S, converted: fn(u8) -> D) -> Result<(), Error>
    where
        Cast: Conversion<S, D>,
    {
        let (src, expected) = (Vec::from_iter((1..=251).map(value)), Vec::from_iter((1..=251).map(converted)));
        let repeats = (16 << 20) / size_of_val(&*expected) + 1;
        let (src, expected) =
            (src.repeat(repeats), [&[D::zeroed()], &*expected.repeat(repeats), &[D::zeroed()]].concat());
        let mut dst = vec![D::zeroed(); expected.len()];
        pack_with(&Descriptor::row_major(&[src.len()])?, &src, &mut dst[1..=src.len()], Cast)?;
        assert!(cast_slice::<D, u8>(&dst) == cast_slice::<D, u8>(&expected));
        Ok(())
    }
    check(u8::from, half::f16::from)?;
    check(f64::from, f32::from)?;
    check(f32::from, f64::from)
}

#[test]
fn every_limit_can_be_reached_at_once() -> Result<(), Error> {
    // Rank 32, with eight padded axes on each side, and elements larger than the pattern of fill values.
    let (mut from, mut to) =
        (Descriptor::row_major(&[1; 32])?.pad(0, 0, 0)?, Descriptor::row_major(&[1; 32])?.pad(0, 0, 0)?);
    for axis in 24..32 {
        (from, to) = (from.pad(axis, 1, 0)?, to.pad(axis, 1, 0)?);
    }
    let (element, fill) = ([3u8; 5000], [7u8; 5000]);
    let (mut packed, mut dst) = (vec![[0; 5000]; 256], [[0; 5000]]);
    pack_with(&from, &[element], &mut packed, Fill(fill))?;
    assert!(packed[..255].iter().all(|padding| *padding == fill) && packed[255] == element);
    pack(&from, &[element], &mut packed)?;
    assert!(packed[..255].iter().all(|padding| *padding == [0; 5000]) && packed[255] == element);
    copy_with(&from, &[element], &to, &mut dst, Fill(fill))?;
    assert!(dst == [element]);
    copy_with(&from.flip(31)?, &[element], &to, &mut dst, Fill(fill))?;
    assert!(dst == [fill]);
    Ok(())
}
