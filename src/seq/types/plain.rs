//! The plain types that [`seq!`](crate::seq!) names: one struct per length, so that errors show only the values.

use super::acts_as_values;
use super::length::{KnownLength, Length};
use crate::seq::{Sequence, Values};

/// A length, as a type to choose by.
pub struct Count<const LEN: usize>;

/// What goes with each length.
#[diagnostic::on_unimplemented(message = "`{Self}` is not known to be a length from 0 to 64")]
pub trait Counted {
    type Length: Length;
}

/// Cuts [`Seq64`] down to the plain type of its first `LEN` values, where a macro cannot tell `LEN` from the syntax.
pub trait Trim<const LEN: usize> {
    type Plain;
}

macro_rules! plain_type {
    ($name:ident $len:literal $length:ident [$($value:ident)*] [$($padding:ident)*]) => {
        pub struct $name<$(const $value: i64),*>;

        impl<$(const $value: i64),*> Sequence for $name<$($value),*> {
            const VALUES: Values = Values::new(&[$($value),*]);
        }

        impl<$(const $value: i64),*> KnownLength for $name<$($value),*> {
            type Length = typenum::$length;
        }

        impl Counted for Count<$len> {
            type Length = typenum::$length;
        }

        impl<$(const $value: i64,)* $(const $padding: i64),*> Trim<$len>
            for Seq64<$($value,)* $($padding),*>
        {
            type Plain = $name<$($value),*>;
        }

        acts_as_values!([$(const $value: i64,)*] $name<$($value),*> = Self);
    };
}

macro_rules! slot {
    ($value:ident) => {
        i64
    };
}

macro_rules! plain_types {
    ([$($value:ident)*] $name:ident $len:literal $length:ident) => {
        plain_type!($name $len $length [$($value)*] []);

        /// The values and then the length. The compiler reads a field in half the time of an array's element, and an
        /// expansion reads up to 65.
        pub struct Slots($(pub slot!($value),)* pub usize);

        impl Slots {
            #[allow(non_snake_case)]
            pub const fn of(values: Values) -> Self {
                let [$($value),*] = values.items;
                Self($($value,)* values.len)
            }
        }
    };
    ([$($value:ident)*] $name:ident $len:literal $length:ident $next:ident $next_name:ident $next_len:literal $next_length:ident
        $($later:ident $later_name:ident $later_len:literal $later_length:ident)*) => {
        plain_type!($name $len $length [$($value)*] [$next $($later)*]);
        plain_types!([$($value)* $next] $next_name $next_len $next_length $($later $later_name $later_len $later_length)*);
    };
}

// The lengths are literals so that the compiler can pick an impl without evaluating the others.
plain_types! {
    [] Seq0 0 U0
    V0 Seq1 1 U1 V1 Seq2 2 U2 V2 Seq3 3 U3 V3 Seq4 4 U4 V4 Seq5 5 U5 V5 Seq6 6 U6 V6 Seq7 7 U7 V7 Seq8 8 U8
    V8 Seq9 9 U9 V9 Seq10 10 U10 V10 Seq11 11 U11 V11 Seq12 12 U12 V12 Seq13 13 U13 V13 Seq14 14 U14
    V14 Seq15 15 U15 V15 Seq16 16 U16 V16 Seq17 17 U17 V17 Seq18 18 U18 V18 Seq19 19 U19 V19 Seq20 20 U20
    V20 Seq21 21 U21 V21 Seq22 22 U22 V22 Seq23 23 U23 V23 Seq24 24 U24 V24 Seq25 25 U25 V25 Seq26 26 U26
    V26 Seq27 27 U27 V27 Seq28 28 U28 V28 Seq29 29 U29 V29 Seq30 30 U30 V30 Seq31 31 U31 V31 Seq32 32 U32
    V32 Seq33 33 U33 V33 Seq34 34 U34 V34 Seq35 35 U35 V35 Seq36 36 U36 V36 Seq37 37 U37 V37 Seq38 38 U38
    V38 Seq39 39 U39 V39 Seq40 40 U40 V40 Seq41 41 U41 V41 Seq42 42 U42 V42 Seq43 43 U43 V43 Seq44 44 U44
    V44 Seq45 45 U45 V45 Seq46 46 U46 V46 Seq47 47 U47 V47 Seq48 48 U48 V48 Seq49 49 U49 V49 Seq50 50 U50
    V50 Seq51 51 U51 V51 Seq52 52 U52 V52 Seq53 53 U53 V53 Seq54 54 U54 V54 Seq55 55 U55 V55 Seq56 56 U56
    V56 Seq57 57 U57 V57 Seq58 58 U58 V58 Seq59 59 U59 V59 Seq60 60 U60 V60 Seq61 61 U61 V61 Seq62 62 U62
    V62 Seq63 63 U63 V63 Seq64 64 U64
}
