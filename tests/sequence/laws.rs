//! The engine against plain `Vec` code.

use fastrand::Rng;
use seqpack::seq::{MAX_LEN, Values};

/// Every list of `len` values from `0..len`.
fn maps(len: usize) -> impl Iterator<Item = Vec<i64>> {
    let base = len as i64;
    (0..base.pow(len as u32)).map(move |code| (0..len as u32).map(|place| code / base.pow(place) % base).collect())
}

fn random_lists() -> impl Iterator<Item = (Vec<i64>, Values, Rng)> {
    (0..8 * (MAX_LEN + 1)).map(|seed| {
        let mut rng = Rng::with_seed(seed as u64);
        let list: Vec<i64> = (0..seed % (MAX_LEN + 1)).map(|_| rng.i64(-4..5)).collect();
        (list.clone(), Values::new(&list), rng)
    })
}

#[test]
fn the_reorders_are_inverses_over_every_permutation_and_refuse_every_other_map() {
    let mut permutations = 0;
    for len in 0..=5 {
        let old = Values::generate(len, |i| 10 * i + 10);
        for list in maps(len) {
            let map = Values::new(&list);
            let is_permutation = (0..len as i64).all(|index| list.contains(&index));
            let accepted = [old.try_reorder_new_to_old(map), old.try_reorder_old_to_new(map), map.try_inverse()];
            assert_eq!(map.is_permutation(), is_permutation, "{map}");
            assert_eq!(accepted.map(|result| result.is_ok()), [is_permutation; 3], "{map}");
            if is_permutation {
                permutations += 1;
                let new = old.reorder_new_to_old(map);
                assert_eq!(new, list.iter().map(|&index| old[index as usize]).collect::<Vec<_>>());
                assert_eq!(new.reorder_old_to_new(map), old);
                assert_eq!(old.reorder_old_to_new(map).reorder_new_to_old(map), old);
                assert_eq!(old.reorder_old_to_new(map.inverse()), new);
                assert_eq!(map.argsort(), map.inverse());
            }
        }
    }
    assert_eq!(permutations, 1 + 1 + 2 + 6 + 24 + 120);
}

#[test]
fn arranging_matches_vec() {
    for (list, values, mut rng) in random_lists() {
        assert_eq!(values.reverse(), list.iter().rev().copied().collect::<Vec<_>>());
        let at = rng.usize(..=list.len());
        let (front, back) = values.split_at(at);
        assert!(front == list[..at] && back == list[at..]);
        assert!(front.concat(back) == list && back.prepend(front) == list);
        if let [first, .., last] = list[..] {
            assert_eq!(values.pop_front().pop_back().push_back(last).push_front(first), list);
        }

        let mask = values.transform(|_| rng.i64(0..2));
        let kept = list.iter().zip(&mask).filter(|(_, keep)| **keep == 1).map(|(value, _)| *value);
        assert_eq!(values.select(mask), kept.collect::<Vec<_>>());
        let mut runs = list.clone();
        runs.dedup();
        assert_eq!(values.dedup(), runs);
    }
}

#[test]
fn sorting_is_stable_like_vec() {
    for (list, values, _) in random_lists() {
        for (sign, map, sorted) in
            [(1, values.argsort(), values.sort()), (-1, values.argsort_descending(), values.sort_descending())]
        {
            let mut order: Vec<i64> = (0..list.len() as i64).collect();
            order.sort_by_key(|&index| sign * list[index as usize]);
            assert_eq!(map, order);
            assert_eq!(sorted, values.reorder_new_to_old(map));
        }
    }
}

#[test]
fn scans_and_searches_match_iterators() {
    let mix = |total: i64, value: i64| (total * 3 - value) % 1009;
    for (list, values, _) in random_lists() {
        let mut totals = vec![7];
        list.iter().for_each(|&value| totals.push(mix(totals[totals.len() - 1], value)));
        assert_eq!(values.inclusive_scan(7, mix), totals[1..]);
        assert_eq!(values.exclusive_scan(7, mix), totals[..list.len()]);
        assert_eq!(values.reverse().reverse_inclusive_scan(7, mix).reverse(), totals[1..]);
        assert_eq!(values.reverse().reverse_exclusive_scan(7, mix).reverse(), totals[..list.len()]);
        assert_eq!(values.fold(7, mix), totals[list.len()]);
        assert_eq!(values.sum(), list.iter().sum());
        assert_eq!(values.position(|x| x == 4), list.iter().position(|&x| x == 4));
        assert_eq!((values.any(|x| x == 4), values.all(|x| x != 4)), (list.contains(&4), !list.contains(&4)));
    }
}

#[test]
fn division_and_remainder_rebuild_the_dividend() {
    for (list, values, mut rng) in random_lists() {
        let divisors = values.transform(|_| [-3, -1, 1, 2][rng.usize(..4)]);
        assert_eq!(values / divisors, list.iter().zip(divisors).map(|(a, b)| a / b).collect::<Vec<_>>());
        assert_eq!(values / divisors * divisors + values % divisors, values);
    }
}

#[test]
fn ranges_match_a_counting_loop() {
    for start in -5..=5 {
        for end in -5..=5 {
            for step in [-7, -2, -1, 1, 3, 7] {
                let counted = (0..).map(|i| start + i * step).take_while(|value| (end - value) * step > 0);
                assert_eq!(Values::range(start, end, step), counted.collect::<Vec<_>>());
            }
        }
    }
}

#[test]
fn a_result_that_fits_is_never_an_overflow() {
    let (min, max) = (i64::MIN, i64::MAX);
    assert_eq!(Values::range(min, max, max), [min, -1, max - 1]);
    assert_eq!(Values::range(max, min, min), [max, -1]);
    assert_eq!(Values::new(&[max, 1, -2]).sum(), max - 1);
    assert_eq!(Values::new(&[max, max, max, 0]).product(), 0);
    assert_eq!(Values::new(&[min, -1, -1]).product(), min);
    assert_eq!(Values::new(&[min]).rem(-1), [0]);
    assert_eq!(Values::new(&[max, 2]).reverse_exclusive_scan(1, |total, x| total.strict_mul(x)), [2, 1]);
}

#[test]
fn equal_values_hash_alike_however_they_were_made() {
    let set =
        std::collections::HashSet::from([Values::new(&[1]), Values::new(&[1, 2]).pop_back(), Values::repeat(1, 1)]);
    assert_eq!(set.len(), 1);
}
