//! Sequences as types. Each is a thin name for a call on [`Values`](super::Values).

pub(super) mod function;
pub(super) mod length;
pub(super) mod number;
pub(super) mod operations;
#[doc(hidden)]
pub mod plain;

/// Lets a value of a sequence type be copied, printed, compared and indexed, whatever its parameters allow.
#[doc(hidden)]
#[macro_export]
macro_rules! __acts_as_values {
    ([$($generics:tt)*] $type:ty = $value:expr) => {
        impl<$($generics)*> ::core::marker::Copy for $type {}

        impl<$($generics)*> ::core::clone::Clone for $type {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<$($generics)*> ::core::default::Default for $type {
            fn default() -> Self {
                $value
            }
        }

        impl<$($generics)*> ::core::ops::Deref for $type {
            type Target = $crate::seq::Values;

            fn deref(&self) -> &Self::Target {
                &<Self as $crate::Sequence>::VALUES
            }
        }

        impl<$($generics)*> ::core::fmt::Debug for $type {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Debug::fmt(&**self, f)
            }
        }

        impl<$($generics)*> ::core::fmt::Display for $type {
            fn fmt(&self, f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Display::fmt(&**self, f)
            }
        }

        impl<$($generics)* Other: $crate::Sequence> ::core::cmp::PartialEq<Other> for $type {
            fn eq(&self, _: &Other) -> bool {
                self.equals(Other::VALUES)
            }
        }

        impl<$($generics)*> ::core::cmp::Eq for $type {}
    };
}
pub use __acts_as_values as acts_as_values;
