//! Run-time errors name their values.

use seqpack::seq::Values;

#[test]
fn each_refusal_names_its_cause() {
    let (tens, full, none) = (Values::new(&[10, 20, 30]), Values::range(0, 64, 1), Values::EMPTY);
    let cases = [
        (tens.try_at(3).err(), "index 3 is out of range for [10, 20, 30], whose length is 3"),
        (tens.try_modify(3, 0).err(), "index 3 is out of range for [10, 20, 30], whose length is 3"),
        (tens.try_scatter([-1], [0]).err(), "index -1 is out of range for [10, 20, 30], whose length is 3"),
        (full.try_extract(64).err(), "index 64 is out of range for [0, 1, 2, 3, 4, 5, 6, 7, ..], whose length is 64"),
        (tens.try_split_at(4).err(), "position 4 is out of range for [10, 20, 30], whose length is 3"),
        (Values::new(&[1, 1, 0]).try_inverse().err(), "[1, 1, 0] is not a permutation: 1 appears twice"),
        (tens.try_reorder_old_to_new([0, -1, 2]).err(), "[0, -1, 2] is not a permutation: -1 is outside 0..3"),
        (tens.try_reorder_new_to_old([1, 0]).err(), "lengths differ: [1, 0] has length 2, but 3 is needed"),
        (tens.try_add([1]).err(), "lengths differ: [1] has length 1, but 3 is needed"),
        (tens.try_zip([], |a, _| a).err(), "lengths differ: [] has length 0, but 3 is needed"),
        (tens.try_select([1, 2, 0]).err(), "[1, 2, 0] is not a mask: 2 is neither 0 nor 1"),
        (none.try_pop_back().err(), "cannot pop the back of an empty sequence"),
        (none.try_front().err(), "cannot take the front of an empty sequence"),
        (tens.try_mul(i64::MAX).err(), "overflow: 10 * 9223372036854775807 does not fit in an i64"),
        (Values::repeat(i64::MIN, 1).try_div(-1).err(), "overflow: -9223372036854775808 / -1 does not fit in an i64"),
        (
            Values::repeat(1 << 32, 2).try_product().err(),
            "overflow: the product of [4294967296, 4294967296] does not fit in an i64",
        ),
        (tens.try_rem([1, 0, 1]).err(), "division by zero: 20 % 0"),
        (full.try_push_front(1).err(), "too long: 65 values, but a sequence holds at most 64"),
        (tens.try_extract([0; 65]).err(), "too long: 65 values, but a sequence holds at most 64"),
        (
            Values::try_range(i64::MIN, i64::MAX, 1).err(),
            "too long: 18446744073709551615 values, but a sequence holds at most 64",
        ),
        (Values::try_generate(100, |i| i).err(), "too long: 100 values, but a sequence holds at most 64"),
        (Values::try_range(0, 1, 0).err(), "the step of a range cannot be 0"),
    ];
    for (error, expected) in cases {
        assert_eq!(error.expect(expected).to_string(), expected);
    }
}

#[test]
#[should_panic(expected = "the len is 2 but the index is 2")]
fn indexing_stops_at_the_length() {
    std::hint::black_box(Values::new(&[1, 2, 3]).pop_back()[2]);
}
