//! The public macros. Each hands `$crate` to a procedural macro, so it works under any name for this crate.

/// The plain [`Sequence`](crate::Sequence) type with these values.
///
/// A value is a constant expression of any integer type, or an `i64` const parameter in braces.
///
/// ```
/// use seqpack::{Sequence, seq};
///
/// const WIDTH: usize = 224;
/// type Nchw = seq![8, 3, WIDTH, WIDTH / 2];
/// assert_eq!(Nchw::VALUES, [8, 3, 224, 112]);
///
/// type Square<const N: i64> = seq![{ N }, { N }];
/// assert_eq!(Square::<4>::VALUES, [4, 4]);
/// ```
///
/// A bare name is a constant. A const parameter without braces gives the error "generic parameters may not be used in
/// const operations".
#[macro_export]
macro_rules! seq {
    ($($values:tt)*) => { $crate::seq::__private::seq! { $crate $($values)* } };
}

/// Defines sequences, numbers, constants and function types from chains of methods.
///
/// A definition without parameters is evaluated where it stands and gives the plain [`seq![..]`](crate::seq!) type. A
/// mistake in it is one error under `cargo check`, on the step that made it.
///
/// ```
/// use seqpack::{Sequence, seq, sequence};
///
/// type Nchw = seq![8, 3, 224, 224];
///
/// sequence! {
///     type Nhwc = Nchw.reorder_new_to_old([0, 2, 3, 1]);
///     type Padded = Nhwc + [0, 2, 2, 0];
///     type (Batch, Image) = Padded.split_at(1);
///     const PIXELS: usize = Image.pop_back().product();
///
///     // With parameters, a definition is a new operation for generic code.
///     type Strides<S> = S.reverse_exclusive_scan(1, |total, x| total * x);
///     // A closure alone is a function type.
///     type Double = |x| x * 2;
/// }
///
/// let _: seq![226, 226, 3] = Image::default();
/// assert_eq!(PIXELS, 51_076);
/// assert_eq!(Strides::<Image>::VALUES, [678, 3, 1]);
/// assert_eq!(seq::Transform::<Batch, Double>::VALUES, [16]);
/// ```
#[macro_export]
macro_rules! sequence {
    ($($definitions:tt)*) => { $crate::seq::__private::sequence! { $crate $($definitions)* } };
}

/// Unrolls a body over a sequence, written as in [`sequence!`](crate::sequence!).
///
/// The index is a `usize` constant. The value is an `i64` variable that holds a constant. `break`, `continue`, `return`
/// and `?` act as in a `for` loop.
///
/// ```
/// use seqpack::{Sequence, seq, static_for};
///
/// fn offset<Strides: Sequence>(index: &[i64]) -> i64 {
///     let mut offset = 0;
///     static_for!((AXIS, stride) in Strides { offset += index[AXIS] * stride; });
///     offset
/// }
/// assert_eq!(offset::<seq![12, 4, 1]>(&[1, 2, 3]), 23);
/// ```
///
/// Where the syntax does not show the length, there are 64 copies of the body, and those past the end never run. The
/// compiler still evaluates their constants, so `At<Other, AXIS>` would be out of range. For a sequence that is not
/// generic, write `const` before the value: it becomes a constant too, and neither leaves the sequence's range.
///
/// ```
/// use seqpack::seq::{At, Number};
/// use seqpack::{seq, static_for};
///
/// type Extents = seq![2, 3];
/// let mut seen = Vec::new();
/// static_for!((I, const EXTENT) in Extents {
///     seen.push(([0u8; EXTENT as usize].len(), At::<seq![7, 8], I>::VALUE));
/// });
/// assert_eq!(seen, [(2, 7), (3, 8)]);
/// ```
///
/// Nested loops multiply their copies. Where the syntax shows neither length, each loop takes up to 8 values. A longer
/// sequence, or a nest with too many copies, is a compile error that says what to write. `docs/sequences.md` lists the
/// limits.
#[macro_export]
macro_rules! static_for {
    // An enclosing `static_for!` defines the macro `__seqpack_nested`, which passes on its number of copies. The inner
    // import shadows the default with that macro if it exists. The type of the same name keeps the import valid if not.
    ($($tokens:tt)*) => {{
        use $crate::{__outermost_static_for as __seqpack_unroll, seq::Values as __seqpack_nested};
        {
            use __seqpack_nested as __seqpack_unroll;
            { __seqpack_unroll! { $($tokens)* } }
        }
    }};
}

/// A `static_for!` with no enclosing loops: one copy, and no unknown length.
#[doc(hidden)]
#[macro_export]
macro_rules! __outermost_static_for {
    ($($tokens:tt)*) => { $crate::seq::__private::static_for! { $crate 1 false $($tokens)* } };
}
