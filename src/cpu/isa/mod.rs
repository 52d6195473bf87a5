//! The instruction sets, and their detection. No other module names one.

#[cfg(all(target_arch = "x86_64", feature = "std"))]
mod avx2;
mod hints;
mod portable;
mod traits;

#[cfg(all(target_arch = "x86_64", feature = "std"))]
pub(super) use avx2::Avx2;
pub(super) use hints::{hide_from_optimizer, prefetch};
pub(super) use portable::Portable;
pub(super) use traits::{Isa, Lane, VectorIsa};

/// An instruction set that this CPU has.
#[derive(Clone, Copy, Debug)]
pub(super) enum IsaLevel {
    Portable,
    #[cfg(all(target_arch = "x86_64", feature = "std"))]
    Avx2(Avx2),
}

impl IsaLevel {
    /// Whether most CPUs of this build's target have a [`VectorIsa`]. Static layouts are scheduled for those.
    pub const LIKELY_HAS_VECTORS: bool = cfg!(all(target_arch = "x86_64", feature = "std"));

    /// Every level that this CPU has, fastest first.
    #[inline(always)]
    pub fn detect_all() -> impl Iterator<Item = Self> {
        [
            #[cfg(all(target_arch = "x86_64", feature = "std"))]
            Avx2::detect().map(Self::Avx2),
            Some(Self::Portable),
        ]
        .into_iter()
        .flatten()
    }

    #[inline(always)]
    pub fn detect() -> Self {
        Self::detect_all().next().unwrap_or(Self::Portable)
    }

    #[inline(always)]
    pub fn has_vectors(self) -> bool {
        !matches!(self, Self::Portable)
    }
}

/// Evaluates `$body` with `$isa` as the [`VectorIsa`] of an [`IsaLevel`]. If it has none, evaluates `$otherwise`, or
/// panics without one.
macro_rules! with_vector_isa {
    ($level:expr, |$isa:ident| $body:expr) => {
        $crate::cpu::isa::with_vector_isa!($level, |$isa| $body, unreachable!("the schedule requires a vector ISA"))
    };
    ($level:expr, |$isa:ident| $body:expr, $otherwise:expr) => {
        match $level {
            #[cfg(all(target_arch = "x86_64", feature = "std"))]
            $crate::cpu::isa::IsaLevel::Avx2($isa) => $body,
            $crate::cpu::isa::IsaLevel::Portable => $otherwise,
        }
    };
}
pub(super) use with_vector_isa;

/// Evaluates `$body` with `$isa` as the [`Isa`] of an [`IsaLevel`].
macro_rules! with_isa {
    ($level:expr, |$isa:ident| $body:expr) => {
        $crate::cpu::isa::with_vector_isa!($level, |$isa| $body, {
            let $isa = $crate::cpu::isa::Portable;
            $body
        })
    };
}
pub(super) use with_isa;
