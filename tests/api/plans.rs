//! Plans that are reused, retargeted, shared and explained.

use seqpack::{Descriptor, Error, Normalize, Plan};
use seqpack_testkit::allocations::allocations_in;

use crate::{Column, Rotated, UNTOUCHED, assert_rejected, counting, layout};

#[test]
fn a_plan_takes_new_offsets_extents_and_strides() {
    let (plan, grid) = (Plan::pack(&Column { rows: 3, x: 1 }).unwrap(), counting(20));
    let mut packed = [0; 5];
    for (rows, x) in [(3, 0), (3, 3), (5, 2), (0, 1), (1, 1), (3, 1)] {
        let run = || plan.with(&Column { rows, x }).unwrap().run(&grid, &mut packed[..rows]).unwrap();
        assert_eq!(allocations_in(run), 0);
        assert!(packed[..rows].iter().copied().eq((x as i32..).step_by(4).take(rows)));
    }
    plan.with(&layout(&[3], &[-2], 9)).unwrap().run(&grid, &mut packed[..3]).unwrap();
    assert_eq!(packed[..3], [9, 7, 5]);
    plan.run(&grid, &mut packed[..3]).unwrap();
    assert_eq!(packed[..3], [1, 5, 9]);
}

#[test]
fn a_tiled_plan_moves_with_its_offsets() {
    let block = |offset: usize| layout(&[60, 70], &[-1, 100], 59 + offset);
    let (plan, grid) = (Plan::copy(&block(0), &block(0).packed()).unwrap(), counting(8000));
    let mut dst = vec![UNTOUCHED; 4203];
    plan.with_both(&block(213), &layout(&[60, 70], &[70, 1], 3)).unwrap().run(&grid, &mut dst).unwrap();
    let expected = (0..4200).map(|i| 272 - i / 70 + i % 70 * 100);
    assert!(dst.into_iter().eq([UNTOUCHED; 3].into_iter().chain(expected)));
}

#[test]
fn a_plan_of_nothing_can_be_given_something() {
    let mut grid = [0; 8];
    let plan = Plan::unpack(&Column { rows: 0, x: 0 }).unwrap();
    plan.with(&Column { rows: 2, x: 3 }).unwrap().run(&[1, 2], &mut grid).unwrap();
    assert_eq!(grid, [0, 0, 0, 1, 0, 0, 0, 2]);
}

#[test]
fn a_padded_plan_takes_other_padding_and_none() -> Result<(), Error> {
    let (row, src, mut packed) = (layout(&[3], &[1], 1), counting(4), [UNTOUCHED; 4]);
    let plan = Plan::pack(&row.pad(0, 1, 0)?)?;
    plan.with(&row.pad(0, 0, 1)?)?.run(&src, &mut packed)?;
    assert_eq!(packed, [1, 2, 3, 0]);
    // `row` has the extents and the strides of the plan's bounding view.
    plan.with(&row)?.run(&src, &mut packed[1..])?;
    assert_eq!(packed, [1, 1, 2, 3]);
    Ok(())
}

#[test]
fn a_normalizing_plan_checks_its_channel_axis_in_each_layout() -> Result<(), Error> {
    let plan = Plan::pack_with(&layout(&[1, 2], &[2, 1], 0), Normalize::along(1, &[1.0, 10.0], &[0.0; 2]))?;
    let (src, mut packed) = ([1u8, 2, 3, 4], [0f32; 4]);
    plan.with(&layout(&[1, 2, 2], &[0, 1, 2], 0))?.run(&src, &mut packed)?;
    let mut get_error = |view| plan.with(&view).unwrap().run(&src, &mut packed).unwrap_err().to_string();
    assert_eq!(get_error(layout(&[4], &[1], 0)), "cannot normalize along axis 1 of a layout of rank 1");
    let message = "the scale and the bias need 4 values each, or one each, but have 2 and 2";
    assert_eq!(get_error(layout(&[1, 4], &[0, 1], 0)), message);
    assert_eq!(packed, [1.0, 3.0, 20.0, 40.0]);
    Ok(())
}

#[test]
fn a_new_offset_is_checked() {
    let plan = Plan::unpack(&Column { rows: 3, x: 0 }).unwrap();
    let message = "the destination view needs a buffer of 12 elements, but it has 9";
    assert_rejected(9, message, |dst| plan.with(&Column { rows: 3, x: 3 })?.run(&[1, 2, 3], dst));
}

#[test]
fn a_plan_keeps_its_number_of_layouts() {
    let src = counting(12);
    assert_rejected(12, "this plan packs or unpacks one layout: use `with`", |dst| {
        Plan::pack(&Rotated)?.with_both(&Rotated, &Rotated)?.run(&src, dst)
    });
    assert_rejected(12, "this plan copies between two layouts: use `with_both`", |dst| {
        Plan::copy(&Rotated, &Rotated)?.with(&Rotated)?.run(&src, dst)
    });
}

#[test]
fn threads_share_a_plan_for_100_000_calls_without_allocating() {
    let (plan, grid) = (&Plan::pack(&Column { rows: 2, x: 0 }).unwrap(), &counting(8));
    std::thread::scope(|scope| {
        for x in (0..4).cycle().take(16) {
            scope.spawn(move || {
                let call = |_| {
                    let mut packed = [UNTOUCHED; 2];
                    plan.with(&Column { rows: 2, x }).unwrap().run(grid, &mut packed).unwrap();
                    assert_eq!(packed, [x as i32, x as i32 + 4]);
                };
                assert_eq!(allocations_in(|| (0..6250).for_each(call)), 0);
            });
        }
    });
}

#[test]
fn a_plan_explains_itself() {
    let explain = |view: Descriptor| Plan::<f32>::pack(&view).unwrap().explain().to_string();
    let nhwc = explain(Descriptor::row_major(&[8, 64, 56, 56]).unwrap().permute(&[0, 2, 3, 1]).unwrap());
    let fused = "fused axes: (8,3136,64):(200704,1,3136) -> (8,3136,64):(200704,64,1), 4-byte elements";
    assert_eq!(nhwc.lines().next(), Some(fused));
    let plain = explain(Descriptor::row_major(&[8, 1, 64]).unwrap());
    assert!(plain.starts_with("fused axes: (512):(1) -> (512):(1), "), "{plain}");
    assert!(nhwc.contains("\ncpu: transpose 4-byte chunks in tiles"), "{nhwc}");
    if cfg!(feature = "cuda") {
        assert!(nhwc.contains("\ncuda: tile") && plain.contains("\ncuda: direct"), "{nhwc}\n{plain}");
    }
    assert_eq!(explain(layout(&[3, 0], &[5, 1], 0)), "nothing to copy");
}
