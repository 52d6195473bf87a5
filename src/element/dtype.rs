//! The table of numeric element types, and of the pairs that a copy converts between.

use bytemuck::Pod;
use half::{bf16, f16};

/// A numeric element type. Every conversion passes through `f32`, and rounds to nearest even.
pub trait Numeric: Pod {
    const DTYPE: DType;
    fn to_f32(self) -> f32;
    fn from_f32(value: f32) -> Self;
}

macro_rules! define_dtypes {
    ($($variant:ident: $type:ident, $to_f32:expr, $from_f32:expr;)*) => {
        /// A [`Numeric`] type as a run-time value.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum DType {
            $($variant),*
        }

        impl DType {
            /// The size of one element in bytes.
            pub const fn size(self) -> usize {
                match self { $(Self::$variant => size_of::<$type>()),* }
            }

            /// The name of the Rust type, which the CUDA source uses too.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$variant => stringify!($type)),* }
            }
        }

        $(impl Numeric for $type {
            const DTYPE: DType = DType::$variant;

            #[inline(always)]
            fn to_f32(self) -> f32 {
                $to_f32(self)
            }

            #[inline(always)]
            fn from_f32(value: f32) -> Self {
                $from_f32(value)
            }
        })*
    };
}
define_dtypes! {
    U8: u8, f32::from, |value| value as u8;
    F16: f16, f16::to_f32, f16::from_f32;
    Bf16: bf16, bf16::to_f32, bf16::from_f32;
    F32: f32, f32::from, f32::from;
    F64: f64, |value| value as f32, f64::from;
}

/// Invokes the macro `$callback` with `$arguments`, the pairs that convert in both directions, and the pairs that only
/// widen.
/// `Cast` supports all of them, and `Normalize` the second group.
macro_rules! with_conversion_pairs {
    ([$($callback:tt)*], $arguments:tt) => {
        $($callback)*! {
            $arguments
            [f64 => f32, f32 => f64, f32 => half::f16, half::f16 => f32, f32 => half::bf16, half::bf16 => f32]
            [u8 => f32, u8 => half::f16, u8 => half::bf16]
        }
    };
}
pub(crate) use with_conversion_pairs;

/// Evaluates `$body` with `$Src` and `$Dst` as the types of a supported pair of [`DType`]s.
macro_rules! with_element_types {
    (($dtypes:expr, $Src:ident, $Dst:ident, $body:expr) $([$($src:ty => $dst:ty),*])*) => {
        match $dtypes {
            $($((<$src as $crate::element::Numeric>::DTYPE, <$dst as $crate::element::Numeric>::DTYPE) => {
                type $Src = $src;
                type $Dst = $dst;
                $body
            })*)*
            dtypes => unreachable!("no `Conversion` has the types {dtypes:?}"),
        }
    };
    ($dtypes:expr, |$Src:ident, $Dst:ident| $body:expr) => {
        $crate::element::with_conversion_pairs!([$crate::element::with_element_types], ($dtypes, $Src, $Dst, $body))
    };
}
pub(crate) use with_element_types;

macro_rules! define_pair_list {
    (() $([$($src:ty => $dst:ty),*])*) => {
        /// Every supported pair of source and destination types.
        #[cfg(feature = "std")]
        pub const CONVERSION_PAIRS: &[(Self, Self)] = &[$($((<$src>::DTYPE, <$dst>::DTYPE),)*)*];
    };
}

impl DType {
    with_conversion_pairs!([define_pair_list], ());
}
