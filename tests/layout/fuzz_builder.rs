//! Safe code can reach the derive's hidden `LayoutBuilder`, apply its steps in any order and ignore their errors.
//! Copies rely on a descriptor, so every one that it builds must be consistent with its own addresses.

use fastrand::Rng;
use seqpack::error::CopyError;
use seqpack::layout::__private::{ConstLayoutBuilder, DYNAMIC, LayoutBuilder, Position, Stop};
use seqpack::{Descriptor, Error, Layout, LayoutError, PaddedDescriptor};

use crate::fuzz::{awkward, rounds};
use crate::{addresses, are_distinct, indices};

/// The most elements whose addresses are enumerated.
const MAX_ENUMERATED: usize = 600;

/// Generates mostly small numbers. With `has_invalid`, also huge ones, negative ones and `DYNAMIC`.
struct StepGenerator {
    rng: Rng,
    has_invalid: bool,
}

impl StepGenerator {
    fn number(&mut self) -> i64 {
        match self.rng.u8(..16) {
            0 if self.has_invalid => DYNAMIC,
            1 if self.has_invalid => awkward(&mut self.rng) as i64,
            2 if self.has_invalid => self.rng.i64(-9..30),
            _ => [0, 1, 1, 1, 2, 2, 2, 3, 3, 4][self.rng.usize(..10)],
        }
    }

    fn numbers(&mut self) -> Vec<i64> {
        (0..self.rng.usize(1..4)).map(|_| self.number()).collect()
    }

    fn position(&mut self) -> Position {
        if self.rng.bool() { Position::Start(self.number()) } else { Position::End(self.number()) }
    }

    fn start(&mut self) -> Descriptor {
        let extents: Vec<usize> = (0..self.rng.usize(1..4)).map(|_| self.rng.usize(1..8)).collect();
        let dense = if self.rng.bool() { Descriptor::row_major(&extents) } else { Descriptor::column_major(&extents) };
        dense.unwrap()
    }

    /// A step that a derive may take after its start.
    fn apply_step(&mut self, builder: &mut LayoutBuilder) -> Result<(), LayoutError> {
        let [mut axis, mut next] = [Descriptor::OUTLINE.traced(0, ""); 2];
        (axis.number, next.number) = (self.rng.usize(..3), self.rng.usize(..4));
        match self.rng.u8(..22) {
            0..=2 => {
                let stop = [Stop::Before(self.position()), Stop::After(self.position()), Stop::Length(self.number())];
                let step = self.number().wrapping_mul(if self.rng.bool() { 1 } else { -1 });
                builder.slice(axis, self.position(), stop[self.rng.usize(..3)], step)
            }
            3 => builder.select(axis, self.position()),
            4 => builder.flip(axis),
            5..=7 => builder.split(axis, &[0, self.number()], Some(0)),
            8 => builder.merge(&[axis, next][..self.rng.usize(..3)]),
            9 => builder.reshape(&self.numbers(), self.rng.bool().then_some(0)),
            10 => builder.insert(self.number()),
            11 => builder.squeeze(axis),
            12 => builder.broadcast(axis, self.number()),
            13 | 14 => builder.window(axis, self.number(), self.number(), self.number()),
            15 => builder.diagonal(axis, next),
            16 => {
                let mut order: Vec<i64> = (0..self.rng.i64(2..5)).collect();
                self.rng.shuffle(&mut order);
                builder.permute(&order)
            }
            17..=19 => builder.pad(axis, self.number(), self.number()),
            _ => builder.pad_to(axis, self.number()),
        }
    }

    /// What a derive takes only at its start, or never.
    fn apply_misplaced_step(&mut self, builder: &mut LayoutBuilder) -> Result<(), LayoutError> {
        match self.rng.u8(..8) {
            0 => builder.shape(&self.numbers()),
            1 => builder.strides(&self.numbers()),
            2 => builder.offset(self.number()),
            3 => builder.pitch_to(Descriptor::OUTLINE.traced(0, ""), self.number()),
            4 => builder.dense(self.rng.bool()),
            5 => builder.of(&self.start()),
            6 => builder.of(&builder.finish::<PaddedDescriptor>()?),
            _ => builder.check(),
        }
    }
}

fn check_strided(view: &Descriptor) {
    if view.size() > MAX_ENUMERATED {
        return;
    }
    let all = addresses(view);
    let (lowest, end) = (all.iter().min().map_or(0, |&at| at), all.iter().max().map_or(0, |&at| at + 1));
    assert_eq!((view.size(), view.lowest_address(), view.span()), (all.len(), lowest, end - lowest), "{view}");
    assert_eq!((view.required_len(), view.is_unique()), (end, are_distinct(all.iter().copied())), "{view}");
    assert_eq!(view.is_packed(), all.iter().copied().eq(lowest..end), "{view}");
}

/// Returns whether the length and the uniqueness are exact, and not just safe, if the view is small and has padding.
fn check_padded(view: &PaddedDescriptor) -> Option<[bool; 2]> {
    if view.size() > MAX_ENUMERATED {
        let corner = |bits: usize| (0..view.rank()).map(move |axis| (view.extent(axis) - 1) * (bits >> axis & 1));
        let mut corners = (0..16).filter_map(|bits| view.address(&Vec::from_iter(corner(bits))));
        assert!(corners.all(|at| at < view.required_len()), "{view:?}");
        return None;
    }
    let all: Vec<_> = indices(view.extents()).iter().map(|index| view.address(index)).collect();
    let in_bounds = || all.iter().flatten().copied();
    let end = in_bounds().max().map_or(0, |at| at + 1);
    assert!(view.size() == all.len() && end <= view.required_len(), "{view:?}");
    let is_decided = view.check_unique() != Err(LayoutError::UniquenessUnproven);
    assert!(!is_decided || view.is_unique() == are_distinct(in_bounds()), "{view:?}");

    // A copy also relies on the lowest address, which is not public.
    if view.required_len() <= 10_000 {
        let (src, mut packed) = (Vec::from_iter(1..=view.required_len()), vec![usize::MAX; view.size()]);
        match seqpack::pack(view, &src, &mut packed) {
            Ok(()) => assert!(packed.into_iter().eq(all.iter().map(|at| at.map_or(0, |at| at + 1))), "{view:?}"),
            Err(error) => assert!(matches!(error, Error::Copy(CopyError::TooLarge { .. })), "{view:?}: {error}"),
        }
    }
    all.contains(&None).then_some([end == view.required_len(), is_decided])
}

#[test]
fn every_built_descriptor_is_valid() {
    let mut padded = 0;
    for rng in rounds() {
        let mut generator = StepGenerator { rng, has_invalid: true };
        let mut builder = if generator.rng.bool() { LayoutBuilder::new() } else { ConstLayoutBuilder::new().builder };
        builder.of(&generator.start()).unwrap();
        for _ in 0..12 {
            let _ignored = if generator.rng.u8(..8) == 0 {
                generator.apply_misplaced_step(&mut builder)
            } else {
                generator.apply_step(&mut builder)
            };
            builder.finish().iter().for_each(check_strided);
            padded += builder.finish().iter().filter_map(check_padded).count();
        }
    }
    assert!(padded > rounds().count(), "{padded}");
}

#[test]
fn valid_steps_always_build_and_stay_within_the_initial_buffer() {
    let (mut padded, mut exact) = (0, [0; 2]);
    for rng in rounds() {
        let mut generator = StepGenerator { rng, has_invalid: false };
        let (start, mut builder) = (generator.start(), LayoutBuilder::new());
        builder.of(&start).unwrap();
        for _ in 0..12 {
            let mut next = builder;
            if generator.apply_step(&mut next).is_err() {
                continue;
            }
            let view: PaddedDescriptor = next.finish().unwrap();
            assert!(view.required_len() <= start.required_len(), "{view:?} from {start}");
            if let Some(is_exact) = check_padded(&view) {
                (padded, exact) = (padded + 1, [0, 1].map(|nth| exact[nth] + usize::from(is_exact[nth])));
            }
            // A derive continues with its builder, and a descriptor's methods with a new one.
            builder = next;
            if generator.rng.bool() {
                builder = LayoutBuilder::new();
                builder.of(&view).unwrap();
            }
        }
    }
    assert!(padded > rounds().count() && exact.iter().all(|&exact| exact > padded * 97 / 100), "{exact:?} of {padded}");
}

/// Every step succeeds here: a check that needs a dynamic number passes.
#[test]
fn a_dynamic_extent_cannot_hide_a_slice_past_the_end() -> Result<(), LayoutError> {
    let (mut builder, rows) = (LayoutBuilder::new(), Descriptor::OUTLINE.traced(0, ""));
    builder.of(&Descriptor::row_major(&[2, 5])?.pad_to(1, 4)?.split(1, 4)?)?;
    builder.slice(rows, Position::Start(0), Stop::Length(DYNAMIC), 1)?;
    builder.slice(rows, Position::Start(0), Stop::Length(100), 1)?;
    assert_eq!(builder.finish::<PaddedDescriptor>()?.required_len(), 500);
    Ok(())
}
