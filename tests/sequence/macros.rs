//! What `seq!` and `sequence!` accept, and where.

use seqpack::seq::{Concat, Int, Number, Plus, Reverse, Transform, Unary, Values};
use seqpack::{Sequence, seq, sequence};

const N: usize = 4;
const BIG: u64 = 1 << 40;
type A = seq![1, 2, 3];

mod sizes {
    pub const HALO: u8 = 2;
    pub type B = seqpack::seq![10, 20, 30];
}

const fn double(x: i64) -> i64 {
    2 * x
}

#[test]
fn values_are_any_constant_expression() {
    type Plain = seq![N, N * 2, BIG, 65537 * 65537, -7, 3u8, sizes::HALO, double(4), -9223372036854775808];
    sequence! { type Listed = [N, N * 2, BIG, 65537 * 65537, -7, 3u8, sizes::HALO, double(4), i64::MIN]; }
    let _: Plain = Listed::default();
    assert_eq!(Plain::VALUES, [4, 8, 1 << 40, 4_295_098_369, -7, 3, 2, 8, i64::MIN]);
}

#[test]
fn literals_are_64_bits_wide_beside_any_constant() {
    const BITS: usize = 31;
    type Plain = seq![1 << BITS, (1 << BITS) * 4 - 1, if N > 1 { 1 << 33 } else { 0 }, -N, b'a'];
    sequence! { type Listed = [1 << BITS, (1 << BITS) * 4 - 1, if N > 1 { 1 << 33 } else { 0 }, -N, 97]; }
    let _: Plain = Listed::default();
    assert_eq!(Plain::VALUES, [1 << 31, (1 << 33) - 1, 1 << 33, -4, 97]);
}

#[test]
fn a_parameter_and_a_constant_may_share_a_name() {
    fn parameter<const N: i64>() -> Values {
        <seq![{ N }, self::N, BIG]>::VALUES
    }
    assert_eq!(parameter::<-1>(), [-1, 4, 1 << 40]);
    assert_eq!(<seq![N, (N)]>::VALUES, [4, 4]);
}

#[test]
#[deny(unused_braces)]
fn braced_const_parameter_works_in_any_declaration() {
    type Extent = i64;
    type Aliased<const M: Extent> = seq![{ M }, N];
    type Qualified</* /* nested */ } */ const M: core::primitive::i64> = seq![{ M }];
    macro_rules! define_alias {
        ($name:ident, $parameter:ident, $value:expr) => {
            type $name<const $parameter: i64> = seq![{ $parameter }, { $value }];
        };
    }
    define_alias!(Generated, M, M);
    sequence! { type Defined<const M: i64> = seq![{ M }, M].concat(Aliased<M>); }
    assert_eq!(Aliased::<-1>::VALUES, [-1, 4]);
    assert_eq!(Qualified::<2>::VALUES, [2]);
    assert_eq!(Generated::<3>::VALUES, [3, 3]);
    assert_eq!(Defined::<5>::VALUES, [5, 5, 5, 4]);
}

#[test]
fn bare_constant_is_converted_inside_generic_item() {
    fn get_values<const N: i64>() -> Values {
        fn get_inner_values() -> Values {
            const N: u8 = 7;
            <seq![N]>::VALUES
        }
        get_inner_values().push_back(N)
    }
    assert_eq!(get_values::<1>(), [7, 1]);
}

#[test]
fn a_short_name_may_be_a_number_or_a_sequence() {
    struct U;
    impl Sequence for U {
        const VALUES: Values = Values::new(&[1, 1, 1]);
    }
    type K = Int<3>;
    const LIST: Values = Values::new(&[0, 0, 1]);
    const ROW: [i64; 3] = [1, 0, 0];
    sequence! {
        type Scaled = N * A + sizes::B - sizes::HALO;
        type Mixed = A.add(U).mul(K).sub(LIST).add(ROW).push_back(A).push_front(N, N + 1);
        type Valued = { LIST }.concat(A::VALUES).mul(A::LEN).add(u8::MAX);
    }
    assert_eq!(Scaled::VALUES, [12, 26, 40]);
    assert_eq!(Mixed::VALUES, [4, 5, 7, 9, 11, 1, 2, 3]);
    assert_eq!(Valued::VALUES, [255, 255, 258, 258, 261, 264]);
}

#[test]
#[expect(unused_braces, reason = "a number in braces must work too")]
fn an_array_may_hold_any_kind_of_integer() {
    const SHAPE: [usize; 3] = [8, 3, 224];
    sequence! {
        type Reversed = { SHAPE }.reverse();
        type Grown = A * SHAPE + { 1 } + { [0, 0, -1] };
    }
    assert_eq!((Reversed::VALUES, Grown::VALUES), (Values::new(&[224, 3, 8]), Values::new(&[9, 7, 672])));
}

#[test]
fn a_bool_may_compare_and_combine_answers() {
    sequence! {
        const LONG: bool = A.len() > 2 && A.sum() <= N + 2;
        const ODD: bool = !(A.front() < 2 || A.is_empty());
    }
    assert_eq!([LONG, ODD], [true, false]);
}

#[test]
fn answers_feed_later_steps() {
    sequence! {
        type Total = A.sum();
        type Last = A.at(A.len() - 1) * 2;
        type Grown = A.push_back(Total).modify(0, Last).push_front(-A.front(), N.pow(2));
        const COUNT: usize = Grown.len() + 1;
        const SAME: bool = A.reverse() == [3, 2, 1];
        const SORTED: Values = Grown.sort();
    }
    let _: (Int<6>, Int<6>) = (Total {}, Last {});
    assert_eq!((Total::VALUE, COUNT, SAME), (6, 7, true));
    assert_eq!(SORTED, [-1, 2, 3, 6, 6, 16]);
}

#[test]
fn a_chain_starts_from_any_type() {
    sequence! {
        type Joined = Concat<Reverse<A>, seq![N]>.pop_front().concat(Reverse<A>);
        type Direct = seq![N, 1].reverse();
        type Longest = (0..64).dedup();
    }
    let _: (seq![2, 1, 4, 3, 2, 1], seq![1, 4]) = <(Joined, Direct)>::default();
    assert_eq!(Longest::VALUES, Values::range(0, 64, 1));
}

#[test]
fn a_function_is_a_closure_a_const_fn_or_a_type() {
    sequence! {
        type Shift<const BY: i64> = |x: i64| x + BY;
        type Result = A.transform(double).transform(Shift<1>).inclusive_scan(0, Plus).transform(|state| state - 1);
        const STOPS_EARLY: bool = [1, 0].any(|x| 1 / x == 1);
    }
    assert_eq!((Result::VALUES, STOPS_EARLY), (Values::new(&[2, 7, 14]), true));
    assert_eq!(Transform::<A, Shift<-1>>::VALUES, [0, 1, 2]);
}

#[test]
fn a_definition_may_be_generic() {
    sequence! {
        type Padded<S, const HALO: usize, const LAST: i64 = 9> = (S + 2 * HALO).push_back(LAST);
        type Twice<S, F: Unary> = S.transform(F).transform(F);
        type Mean<S, Bias: Number> = S.sum() / S.len() + Bias;
        type Negate = |x| -x - 1;
    }
    assert_eq!(Padded::<A, 1>::default().to_string(), "[3, 4, 5, 9]");
    assert_eq!(Twice::<A, Negate>::VALUES, A::VALUES);
    assert_eq!(Mean::<A, Int<10>>::VALUE, 12);
}

#[test]
fn fragments_of_a_users_macro_keep_their_meaning() {
    macro_rules! define {
        ($visibility:vis $name:ident, $source:ty, $scale:expr, $function:expr, $list:expr, $($value:literal)*) => {
            sequence! { $visibility type $name = $source.mul($scale).transform($function).extract($list).push_back($($value),*); }
            let _: seq![$scale * 2, $($value),*] = <seq![6, 7, -8]>::default();
        };
    }
    define!(Made, Reverse<A>, 1 + 2, |x| x + 1, [2, 0], 7 - 8);
    let _: seq![4, 10, 7, -8] = Made::default();

    macro_rules! scale {
        ($by:expr, $body:block) => {{
            sequence! { type Scaled = [$by * 2, $by * N].transform(|x| x * $by); }
            let mut sum = 0;
            seqpack::static_for!(x in Scaled { sum += x * $by; });
            seqpack::static_for!(_ in Scaled $body);
            sum
        }};
    }
    let mut passes = 0;
    assert_eq!((scale!(1 + 2, { passes += 1 }), passes), ((6 + 12) * 3 * 3, 2));
}

#[test]
fn attributes_and_visibility_carry_over() {
    mod inner {
        seqpack::sequence! {
            /// Documented.
            #[cfg(test)]
            pub type Chosen = [1];
            #[cfg(not(test))]
            pub type Chosen = [].pop_back();
            pub type Longer = Chosen.push_back(2);
        }
    }
    assert_eq!(inner::Longer::VALUES, [1, 2]);
}
