//! Hostile text and numbers give a valid view or an error: no panic, wrap-around or hang.
//!
//! `FUZZ_ROUNDS=1000000 cargo test --test layout fuzz` runs longer.

use fastrand::Rng;
use seqpack::{Descriptor, LayoutError, PaddedDescriptor};

use crate::numpy::apply;
use crate::parse;

pub fn rounds() -> impl Iterator<Item = Rng> {
    (0..seqpack_testkit::setting("FUZZ_ROUNDS").unwrap_or(10_000)).map(Rng::with_seed)
}

pub fn awkward(rng: &mut Rng) -> isize {
    match rng.u8(..12) {
        0 => isize::MAX.wrapping_add(rng.isize(-2..=2)),
        1 => (1isize << rng.u32(..63)) + rng.isize(-1..=1),
        2 => rng.isize(..) >> rng.u32(..64),
        3 => rng.isize(-3..0),
        _ => rng.isize(0..5),
    }
}

/// The size and the extreme addresses, in numbers too wide to wrap; `None` if they make no valid view.
fn measure(extents: &[usize], strides: &[isize], offset: usize) -> Option<(usize, usize, usize)> {
    let fits = |number: i128| (0..=isize::MAX as i128).contains(&number);
    if !extents.iter().chain([&offset]).all(|&number| fits(number as i128)) {
        return None;
    }
    if extents.contains(&0) {
        return Some((0, 0, 0));
    }
    let size = extents.iter().try_fold(1, |size, &extent| Some(size * extent as i128).filter(|&size| fits(size)))?;
    let reaches = || extents.iter().zip(strides).map(|(&extent, &stride)| (extent as i128 - 1) * stride as i128);
    let lowest = offset as i128 + reaches().filter(|&reach| reach < 0).sum::<i128>();
    let highest = offset as i128 + reaches().filter(|&reach| reach > 0).sum::<i128>();
    (fits(lowest) && fits(highest)).then(|| (size as usize, lowest as usize, highest as usize + 1))
}

fn random_descriptor(rng: &mut Rng) -> Option<Descriptor> {
    let rank = if rng.u8(..16) == 0 { rng.usize(30..=32) } else { rng.usize(..5) };
    let extents: Vec<usize> =
        (0..rank).map(|_| if rank > 5 { rng.usize(1..3) } else { awkward(rng) as usize }).collect();
    let strides: Vec<isize> = (0..rank).map(|_| awkward(rng)).collect();
    let offset = awkward(rng) as usize;
    let made = Descriptor::new(&extents, &strides, offset).ok();
    let cached = made.map(|view| (view.size(), view.lowest_address(), view.required_len()));
    assert_eq!(cached, measure(&extents, &strides, offset), "{extents:?} {strides:?} {offset}");
    made
}

/// Whatever the steps, no real element lies outside the view that they started from.
fn assert_within(view: &PaddedDescriptor, start: &Descriptor, rng: &mut Rng) {
    assert!(view.required_len() <= start.required_len(), "{view:?} from {start}");
    for _ in 0..if view.size() > 0 { 4 } else { 0 } {
        let corner = |&extent: &usize| [0, extent - 1, rng.usize(..extent)][rng.usize(..3)];
        let address = view.address(&view.extents().iter().map(corner).collect::<Vec<_>>());
        assert!(address.is_none_or(|at| (start.lowest_address()..view.required_len()).contains(&at)), "{view:?}");
    }
}

#[test]
fn construction_and_steps() {
    let steps = [
        ("permute", 0),
        ("reshape", 0),
        ("slice", 3),
        ("select", 1),
        ("flip", 0),
        ("split", 1),
        ("merge", 1),
        ("insert", 0),
        ("broadcast", 1),
        ("squeeze", 0),
        ("window", 3),
        ("diagonal", 1),
        ("pad", 2),
        ("pad_to", 1),
    ];
    let mut taken = 0;
    for mut rng in rounds() {
        let Some(start) = random_descriptor(&mut rng) else { continue };
        assert_eq!(start.to_string().parse(), Ok(start));
        assert_eq!(start.check_disjoint(&start).is_ok(), start.size() == 0, "{start}");
        assert_eq!((start.packed().extents(), start.packed().span()), (start.extents(), start.size()));
        let mut both = (Some(start), start.into());
        for _ in 0..12 {
            let (name, count) = rng.choice(steps).unwrap();
            let count = if matches!(name, "permute" | "reshape") { rng.usize(..3) } else { count };
            let axis = if rng.bool() { awkward(&mut rng) } else { rng.isize(0..2) };
            let step = (0..count).fold(format!("{name} {axis}"), |text, _| format!("{text} {}", awkward(&mut rng)));
            match apply(both, &step) {
                Ok(next) => (both, taken) = (next, taken + 1),
                Err(error) => assert_is_explained(error),
            }
            assert_within(&both.1, &start, &mut rng);
        }
    }
    assert!(taken > rounds().count() / 2, "{taken}");
}

fn assert_is_explained(error: LayoutError) {
    assert!((16..200).contains(&error.to_string().len()), "{error}");
}

fn mutate(rng: &mut Rng, samples: &[&str]) -> String {
    let pieces =
        "( ) , : + - -> ... … 1 0 _ a b p \t \u{a0} \u{0} é 🦀 9223372036854775807 1,1,1,1,1,1,1,1,1,1,1,1,1,1,1,";
    let pieces: Vec<&str> = pieces.split(' ').chain([" ", " 1 1 1 1 1 1 1 1 1 1 1 1 1 1 1 ", " () "]).collect();
    let mut text = rng.choice(samples).unwrap().to_string();
    for _ in 0..rng.usize(..4) {
        let start = text.floor_char_boundary(rng.usize(..=text.len()));
        let end = text.ceil_char_boundary(start + rng.usize(..3));
        let piece = rng.choice(&pieces).unwrap().repeat([0, 1, 1, 1, 2, 40][rng.usize(..6)]);
        text.replace_range(start..end, &piece);
    }
    text
}

#[test]
fn layout_text() {
    for mut rng in rounds() {
        match mutate(&mut rng, &["(4,3):(-1,4)+3", "():()+5", "(2, 1, 0,)", "(65537,2):(3,1)"]).parse::<Descriptor>() {
            Ok(view) => assert_eq!(view.to_string().parse(), Ok(view)),
            Err(error) => assert_is_explained(error),
        }
    }
}

#[test]
fn rearrange_patterns() {
    let samples =
        ["a (b p) c 1 -> c (p a) b", "... (a p) () -> (p ...) 1 a", "p ... -> ... p", "(a p 1) b c d->a b c d p"];
    let views = ["(2,4,6,1)", "(2,0,6,1)", "()"].map(parse);
    for mut rng in rounds() {
        let (pattern, view) = (mutate(&mut rng, &samples), views[rng.usize(..8).saturating_sub(5)]);
        let sizes = [("p", if rng.bool() { 2 } else { awkward(&mut rng) as usize })];
        match view.rearrange(&pattern, &sizes) {
            Ok(new) => {
                assert_eq!(
                    (new.size(), new.span(), new.is_contiguous()),
                    (view.size(), view.span(), true),
                    "{pattern}"
                );
                let shape = view.rearranged_shape(&pattern, &sizes);
                assert!(view.size() == 0 || shape.unwrap().size() == view.size(), "{pattern}");
            }
            Err(error) => assert_is_explained(error),
        }
    }
}
