//! `static_for!`.

use seqpack::seq::{At, Number};
use seqpack::{Sequence, seq, static_for};

type Tens = seq![10, 20, 30];

fn visits<S: Sequence>() -> Vec<(usize, i64)> {
    let mut seen = Vec::new();
    static_for!((I, value) in S { seen.push(([(); I].len(), value)); });
    seen
}

#[test]
fn a_generic_sequence_of_any_length_is_visited_in_order() {
    assert_eq!(visits::<Tens>(), [(0, 10), (1, 20), (2, 30)]);
    assert_eq!(visits::<seq![]>(), []);
    assert_eq!(visits::<seq::Range<0, 64>>(), (0..64).map(|i| (i, i as i64)).collect::<Vec<_>>());
}

#[test]
fn loops_nest_and_take_chains() {
    let (mut seen, weights) = (Vec::new(), [1, 2, 3]);
    static_for!(row in 0..2 {
        static_for!((I, value) in Tens.reverse() { seen.push(row + value * weights[I]); });
    });
    assert_eq!(seen, [30, 40, 30, 31, 41, 31]);
}

#[test]
fn constants_stay_within_a_concrete_sequence() {
    let mut seen = Vec::new();
    static_for!((I, const V) in Tens { seen.push(<seq![V, At::<Tens, I>::VALUE]>::VALUES.sum()); });
    assert_eq!(seen, [20, 40, 60]);
}

#[test]
fn control_flow_acts_as_in_a_for_loop() {
    const fn sum_until<S: Sequence>(skip: i64, stop: i64) -> Option<i64> {
        let mut sum = 0;
        static_for!(value in S {
            if value == skip {
                continue;
            } else if value == stop {
                break;
            } else if value < 0 {
                return None;
            }
            sum += value;
        });
        Some(sum)
    }
    assert_eq!(const { sum_until::<seq![1, 2, 4, 8, 16]>(2, 8) }, Some(5));
    assert_eq!(sum_until::<seq![1, -1]>(0, 0), None);
}

/// Expands to a `static_for!` that an enclosing one cannot find in its tokens.
macro_rules! for_each {
    ($index:ident, $value:ident, $sequence:ty, $body:block) => {
        static_for!(($index, $value) in $sequence $body)
    };
}

type Eight = seq::Range<0, 8>;
type Longest = seq::Range<0, 64>;

fn list_pairs(row_count: usize, column_count: usize) -> Vec<(usize, i64)> {
    (0..row_count).flat_map(|row| (0..column_count as i64).map(move |column| (row, column))).collect()
}

#[test]
fn two_loops_of_unknown_length_take_eight_values_each() {
    fn visit_pairs<Rows: Sequence, Columns: Sequence>() -> Vec<(usize, i64)> {
        let mut pairs = Vec::new();
        static_for!((ROW, _) in Rows { static_for!(column in Columns { pairs.push(([(); ROW].len(), column)); }); });
        pairs
    }
    assert_eq!(visit_pairs::<Eight, Eight>(), list_pairs(8, 8));
    assert_eq!(visit_pairs::<Tens, seq![0, 1]>(), list_pairs(3, 2));
    assert_eq!(visit_pairs::<Tens, seq![]>(), []);
}

#[test]
fn three_loops_of_unknown_length_take_eight_values_each() {
    seqpack::sequence! { type Defined = Eight.sort(); }
    let mut indices = Vec::new();
    static_for!((I, _) in Eight {
        static_for!(const J in Defined {
            seqpack::static_for!(k in Eight { indices.push(64 * I as i64 + 8 * J + k); });
        });
    });
    assert_eq!(indices, Vec::from_iter(0..512));
}

#[test]
fn loops_nest_through_other_macros() {
    let mut pairs = Vec::new();
    for_each!(ROW, _row, Longest, { for_each!(COLUMN, column, Eight, { pairs.push((ROW, column)) }) });
    assert_eq!(pairs, list_pairs(64, 8));
}

#[test]
fn single_unknown_length_in_small_nest_takes_64_values() {
    let (mut inner_unknown, mut outer_unknown) = (Vec::new(), Vec::new());
    static_for!((ROW, _) in 0..2 { static_for!(column in Longest { inner_unknown.push((ROW, column)); }); });
    static_for!((ROW, _) in Longest { static_for!(column in 0..2 { outer_unknown.push((ROW, column)); }); });
    assert_eq!((inner_unknown, outer_unknown), (list_pairs(2, 64), list_pairs(64, 2)));
}

#[test]
fn nest_limit_does_not_apply_to_later_loop() {
    let (mut nested_count, mut later_count) = (0, 0);
    static_for!(_ in Tens { static_for!(_ in Tens { nested_count += 1; }); });
    static_for!(_ in Longest { later_count += 1; });
    assert_eq!((nested_count, later_count), (9, 64));
}

#[test]
fn inner_length_may_depend_on_outer_index() {
    let mut pairs = Vec::new();
    static_for!((ROW, _) in Tens { static_for!(column in 0..=ROW { pairs.push((ROW, column)); }); });
    assert_eq!(pairs, [(0, 0), (1, 0), (1, 1), (2, 0), (2, 1), (2, 2)]);
}

#[test]
fn break_and_continue_apply_to_innermost_loop() {
    let mut pairs = Vec::new();
    static_for!(row in Eight {
        match row {
            1 => continue,
            3 => break,
            _ => {}
        }
        static_for!(column in Eight {
            match column {
                0 => continue,
                3 => break,
                _ => pairs.push((row, column)),
            }
        });
    });
    assert_eq!(pairs, [(0, 1), (0, 2), (2, 1), (2, 2)]);
}

#[test]
#[deny(unreachable_code, unused_assignments)]
fn diverging_body_causes_no_warning() {
    fn get_first<S: Sequence>() -> Option<i64> {
        static_for!(value in S { return Some(value); });
        None
    }
    assert_eq!((get_first::<Tens>(), get_first::<seq![]>()), (Some(10), None));
}
