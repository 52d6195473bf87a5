//! Every operation gives the same answer on values, as a type and in `sequence!`.

use seqpack::seq::*;
use seqpack::{Sequence, seq, sequence};

type Tens = seq![10, 20, 30];
type Shape = seq![2, 3, 4];
type Mixed = seq![5, 2, 8, 1, 9];
type Ties = seq![3, 1, 3, 3, 1];
type Cycle = seq![2, 0, 1];
type Empty = seq![];

sequence! {
    type Square = |x| x * x;
    type Digits = |total, x| total * 10 + x;
    type IsOdd = |x| x % 2 == 1;
}

macro_rules! sequences {
    ($($input:ident.$method:ident($($argument:tt)*), $type:ty => [$($expected:expr),*];)*) => {$({
        sequence! { type Plain = $input.$method($($argument)*); }
        let _: seq![$($expected),*] = Plain::default();
        let expected: &[i64] = &[$($expected),*];
        assert_eq!(<$type>::VALUES, expected, stringify!($type));
        assert_eq!($input::VALUES.$method($($argument)*), expected, stringify!($method));
    })*};
}

macro_rules! answers {
    ($($input:ident.$method:ident($($argument:tt)*), $type:ty => $answer:ty = $expected:expr;)*) => {$({
        sequence! { const ANSWER: $answer = $input.$method($($argument)*); }
        assert_eq!([ANSWER, <$type>::VALUE, $input::VALUES.$method($($argument)*)], [$expected; 3], stringify!($type));
    })*};
}

#[test]
fn arranging() {
    sequences! {
        Tens.concat([1, 2]), Concat<Tens, seq![1, 2]> => [10, 20, 30, 1, 2];
        Tens.prepend([1, 2]), Prepend<Tens, seq![1, 2]> => [1, 2, 10, 20, 30];
        Tens.push_front(-1), PushFront<Tens, Int<-1>> => [-1, 10, 20, 30];
        Tens.push_front([1, 2]), PushFront<Tens, seq![1, 2]> => [1, 2, 10, 20, 30];
        Tens.push_back(1), PushBack<Tens, Usize<1>> => [10, 20, 30, 1];
        Tens.push_back([1, 2]), PushBack<Tens, seq![1, 2]> => [10, 20, 30, 1, 2];
        Tens.pop_front(), PopFront<Tens> => [20, 30];
        Tens.pop_back(), PopBack<Tens> => [10, 20];
        Tens.take(3), Take<Tens, 3> => [10, 20, 30];
        Tens.skip(1), Skip<Tens, 1> => [20, 30];
        Tens.extract([2, 2, 0]), Extract<Tens, seq![2, 2, 0]> => [30, 30, 10];
        Tens.extract([]), Extract<Tens, Empty> => [];
        Tens.select([1, 0, 1]), Select<Tens, seq![1, 0, 1]> => [10, 30];
        Ties.dedup(), Dedup<Ties> => [3, 1, 3, 1];
        Tens.modify(1, 7), Modify<Tens, 1, Int<7>> => [10, 7, 30];
        Tens.scatter([2, 0], [1, 2]), Scatter<Tens, seq![2, 0], seq![1, 2]> => [2, 20, 1];
    }
}

#[test]
fn ordering() {
    sequences! {
        Tens.reverse(), Reverse<Tens> => [30, 20, 10];
        Tens.reorder_new_to_old([2, 0, 1]), ReorderNewToOld<Tens, Cycle> => [30, 10, 20];
        Tens.reorder_old_to_new([2, 0, 1]), ReorderOldToNew<Tens, Cycle> => [20, 30, 10];
        Cycle.inverse(), Inverse<Cycle> => [1, 2, 0];
        Tens.indices(), Indices<Tens> => [0, 1, 2];
        Mixed.sort(), Sort<Mixed> => [1, 2, 5, 8, 9];
        Mixed.sort_descending(), SortDescending<Mixed> => [9, 8, 5, 2, 1];
        Ties.argsort(), Argsort<Ties> => [1, 4, 0, 2, 3];
        Ties.argsort_descending(), ArgsortDescending<Ties> => [0, 2, 3, 1, 4];
    }
}

#[test]
fn arithmetic() {
    sequences! {
        Tens.add(1), Add<Tens, Int<1>> => [11, 21, 31];
        Tens.sub([2, 3, 4]), Sub<Tens, Shape> => [8, 17, 26];
        Tens.mul(-2), Mul<Int<-2>, Tens> => [-20, -40, -60];
        Tens.div([2, 3, 4]), Div<Tens, Shape> => [5, 6, 7];
        Tens.rem(7), Rem<Tens, Int<7>> => [3, 6, 2];
        Empty.div(0), Div<Empty, Int<0>> => [];
    }
    sequence! { type Mix = 100 - Tens * 2 / Shape + -Cycle % 2; }
    assert_eq!(Mix::VALUES, [90, 87, 84]);
    assert_eq!(100 - Tens::VALUES * 2 / Shape::VALUES + [0, 0, -1], Mix::VALUES);
    assert_eq!(Sub::<Int<100>, Tens>::VALUES, [90, 80, 70]);
}

#[test]
fn closures() {
    sequences! {
        Shape.transform(|x| x * x), Transform<Shape, Square> => [4, 9, 16];
        Shape.zip([2, 0, 1], |a, b| a * 10 + b), Zip<Shape, Cycle, Digits> => [22, 30, 41];
        Shape.zip([9, 0, 4], |a, b| if a < b { a } else { b }), Zip<Shape, seq![9, 0, 4], Min> => [2, 0, 4];
        Shape.inclusive_scan(1, |t, x| t * 10 + x), InclusiveScan<Shape, Int<1>, Digits> => [12, 123, 1234];
        Shape.exclusive_scan(0, |t, x| t + x), ExclusiveScan<Shape, Int<0>, Plus> => [0, 2, 5];
        Shape.reverse_inclusive_scan(1, |t, x| t * 10 + x), ReverseInclusiveScan<Shape, Int<1>, Digits> => [1432, 143, 14];
        Shape.reverse_exclusive_scan(1, |t, x| t * x), ReverseExclusiveScan<Shape, Int<1>, Times> => [12, 4, 1];
    }
}

#[test]
fn nothing_stays_nothing() {
    type Seven = seq![7];
    sequences! {
        Empty.reverse(), Reverse<Empty> => [];
        Seven.pop_back(), PopBack<Seven> => [];
        Empty.inclusive_scan(1, |t, x| t * x), InclusiveScan<Empty, Int<1>, Times> => [];
        Empty.exclusive_scan(1, |t, x| t * x), ExclusiveScan<Empty, Int<1>, Times> => [];
        Empty.reverse_inclusive_scan(1, |t, x| t * x), ReverseInclusiveScan<Empty, Int<1>, Times> => [];
        Empty.reverse_exclusive_scan(1, |t, x| t * x), ReverseExclusiveScan<Empty, Int<1>, Times> => [];
    }
}

#[test]
fn single_answers() {
    answers! {
        Tens.at(1), At<Tens, 1> => i64 = 20;
        Tens.front(), Front<Tens> => i64 = 10;
        Tens.back(), Back<Tens> => i64 = 30;
        Shape.sum(), Sum<Shape> => i64 = 9;
        Shape.product(), Product<Shape> => i64 = 24;
        Empty.product(), Product<Empty> => i64 = 1;
        Shape.fold(1, |t, x| t * 10 + x), Fold<Shape, Int<1>, Digits> => i64 = 1234;
        Mixed.fold(0, |t, x| if x > t { x } else { t }), Fold<Mixed, Int<0>, Max> => i64 = 9;
        Empty.fold(5, |t, x| t + x), Fold<Empty, Int<5>, Plus> => i64 = 5;
        Tens.get(2), Get<Tens, 2> => Option<i64> = Some(30);
        Tens.get(3), Get<Tens, 3> => Option<i64> = None;
        Shape.position(|x| x % 2 == 1), Position<Shape, IsOdd> => Option<usize> = Some(1);
        Tens.position(|x| x % 2 == 1), Position<Tens, IsOdd> => Option<usize> = None;
        Shape.any(|x| x % 2 == 1), Any<Shape, IsOdd> => bool = true;
        Empty.any(|x| x % 2 == 1), Any<Empty, IsOdd> => bool = false;
        Shape.all(|x| x % 2 == 1), All<Shape, IsOdd> => bool = false;
        Ties.all(|x| x % 2 == 1), All<Ties, IsOdd> => bool = true;
        Cycle.is_permutation(), IsPermutation<Cycle> => bool = true;
        Shape.is_permutation(), IsPermutation<Shape> => bool = false;
        Shape.equals([2, 3, 4]), Equals<Shape, Range<2, 5>> => bool = true;
        Shape.equals([2, 3]), Equals<Shape, Range<2, 4>> => bool = false;
    }
    sequence! { const LEN: usize = Mixed.len(); }
    assert_eq!((LEN, Mixed::LEN, Len::<Mixed>::VALUE), (5, 5, 5));
}

#[test]
fn starting_a_sequence() {
    sequence! {
        type Even = range(0, 5, 2);
        type Stepped = (0..5).step_by(2);
        type Down = (3..=0).step_by(-1);
        type Sevens = repeat(7, 2).concat([8; 2]).concat(1..3);
        type Squares = generate(4, |i| i * i);
    }
    let _: (seq![0, 2, 4], seq![0, 2, 4], seq![3, 2, 1, 0]) = <(Even, Stepped, Down)>::default();
    let _: (seq![7, 7, 8, 8, 1, 2], seq![0, 1, 4, 9]) = <(Sevens, Squares)>::default();
    assert_eq!(Range::<0, 5, 2>::VALUES, [0, 2, 4]);
    assert_eq!(Repeat::<Back<Tens>, 2>::VALUES, [30, 30]);
    assert_eq!(Generate::<4, Square>::VALUES, Values::generate(4, |i| i * i));
}

#[test]
fn splitting() {
    sequence! {
        type (Head, Tail) = Tens.split_at(1);
        type Swapped = Tens.split_at(1).1.concat(Tens.split_at(1).0);
    }
    let _: (seq![10], seq![20, 30], seq![20, 30, 10]) = <(Head, Tail, Swapped)>::default();
    assert_eq!(format!("{:?}", SplitAt::<Tens, 1>::default()), "([10], [20, 30])");
}

#[test]
fn values_of_sequence_types_print_compare_and_index() {
    let (plain, lazy) = (Tens::default(), Reverse::<seq![30, 20, 10]>::default());
    assert_eq!(format!("{plain} {lazy:?}"), "[10, 20, 30] [10, 20, 30]");
    assert!(plain == lazy && plain != Shape::default());
    assert_eq!((plain[1], lazy[std::hint::black_box(2)], size_of_val(&lazy)), (20, 30, 0));
}

#[test]
fn generic_code_needs_no_where_clauses() {
    fn strides<S: Sequence, Order: Sequence, F: Unary>() -> Values {
        ReverseExclusiveScan::<PushBack<ReorderNewToOld<Transform<S, F>, Order>, Front<S>>, Int<1>, Times>::VALUES
    }
    assert_eq!(strides::<Shape, Cycle, Square>(), [72, 18, 2, 1]);
}
