//! Each number that const evaluation computes despite dynamic inputs must equal the one computed at run time.

use fastrand::Rng;

use super::{Axis, DYNAMIC, LayoutBuilder, Position, Stop};
use crate::error::LayoutError;
use crate::layout::MAX_RANK;

/// Generates the same numbers for both builders, and replaces some by `DYNAMIC` for one of them.
struct Numbers {
    rng: Rng,
    has_dynamic: bool,
}

impl Numbers {
    fn mask_value(&mut self, value: i64) -> i64 {
        if self.rng.u8(..4) == 0 && self.has_dynamic { DYNAMIC } else { value }
    }

    fn next(&mut self) -> i64 {
        let value = [0, 1, 1, 1, 2, 2, 2, 3, 4, 4, 6][self.rng.usize(..11)];
        self.mask_value(value)
    }

    fn position(&mut self) -> Position {
        if self.rng.bool() { Position::Start(self.next()) } else { Position::End(self.next()) }
    }

    fn step(&mut self, builder: &mut LayoutBuilder) -> Result<(), LayoutError> {
        let axis = Axis::numbered(self.rng.usize(..builder.rank.max(1)));
        let next = Axis::numbered(axis.number + 1);
        match self.rng.u8(..14) {
            0 => {
                let stop = [Stop::Before(self.position()), Stop::After(self.position()), Stop::Length(self.next())];
                let step = self.rng.i64(-2..3);
                builder.slice(axis, self.position(), stop[self.rng.usize(..3)], self.mask_value(step))
            }
            1 => builder.select(axis, self.position()),
            2 => builder.flip(axis),
            3 => builder.split(axis, &[self.next(), self.next()], Some(self.rng.usize(..2))),
            4 | 5 => builder.merge(&[axis, next, Axis::numbered(axis.number + 2)][..self.rng.usize(2..4)]),
            6..=8 => builder.reshape(&[self.next(), self.next(), self.next()], Some(self.rng.usize(..3))),
            9 => builder.broadcast(axis, self.next()),
            10 => builder.window(axis, self.next(), self.next(), self.next()),
            11 => builder.diagonal(axis, next),
            12 => builder.pad(axis, self.next(), self.next()),
            _ => builder.pad_to(axis, self.next()),
        }
    }
}

#[test]
fn static_numbers_equal_run_time_numbers() {
    let mut compared = 0;
    for seed in 0..20_000 {
        let [mut full, mut partial] = [false, true].map(|has_dynamic| {
            let (mut numbers, mut builder) = (Numbers { rng: Rng::with_seed(seed), has_dynamic }, LayoutBuilder::new());
            builder.names = Some([""; MAX_RANK]);
            builder.shape(&[(); 4].map(|()| numbers.next())).unwrap();
            builder.dense(numbers.rng.u8(..4) == 0).unwrap();
            (numbers, builder)
        });
        for _ in 0..8 {
            let (before, was_empty) = ((full.1, partial.1), full.1.is_empty());
            match (full.0.step(&mut full.1), partial.0.step(&mut partial.1)) {
                (Ok(()), Ok(())) => {}
                (Ok(()), Err(error)) if !was_empty => panic!("seed {seed}: only const evaluation fails: {error}"),
                _ => {
                    (full.1, partial.1) = before;
                    continue;
                }
            }
            let (full, partial) = (&full.1, &partial.1);
            assert!(full.is_empty() || partial.check().is_ok(), "seed {seed}");
            for (values, known) in [(full.extents, partial.extents), (full.address.steps, partial.address.steps)] {
                for axis in (0..full.rank).filter(|&axis| known[axis] != DYNAMIC) {
                    assert_eq!(known[axis], values[axis], "seed {seed}");
                    compared += 1;
                }
            }
        }
    }
    assert!(compared > 100_000, "{compared}");
}
