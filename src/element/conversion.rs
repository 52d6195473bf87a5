//! The public conversions, each of which selects an [`ElementOp`] and its arguments.

use bytemuck::Pod;

use super::dtype::{Numeric, with_conversion_pairs};
#[cfg(feature = "std")]
use super::op::AxisId;
use super::op::{ElementArguments, ElementOp};

/// A conversion from `S` elements to `D` elements: [`Fill`], [`Cast`] or [`Normalize`]. The calls that end in `_with`
/// take one.
///
/// Results are rounded to nearest even. The CPU and the GPU give the same bits for every number, and a NaN stays a NaN.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not convert `{S}` to `{D}`",
    note = "`Fill` keeps the type; `Cast` converts between f64 and f32, and between f32 and f16 or bf16; `Cast` and \
            `Normalize` convert from u8 to f32, f16 or bf16"
)]
pub trait Conversion<S, D>: sealed::SealedConversion<S, D> {}

mod sealed {
    pub trait SealedConversion<S, D> {
        /// Its source and destination types are `S` and `D`.
        const OP: super::ElementOp;

        /// A non-empty `fill` in the result is one `D`.
        #[inline(always)]
        fn to_arguments(&self) -> super::ElementArguments<'_> {
            super::ElementArguments::DEFAULT
        }
    }
}
use sealed::SealedConversion;

/// Copies the elements unchanged, and writes this value wherever the source is padding.
///
/// ```
/// # use seqpack::{Descriptor, Fill, pack_with};
/// let mut packed = [0; 4];
/// pack_with(&Descriptor::row_major(&[2])?.pad(0, 1, 1)?, &[1, 2], &mut packed, Fill(-1))?;
/// assert_eq!(packed, [-1, 1, 2, -1]);
/// # Ok::<(), seqpack::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Fill<T>(pub T);

/// Converts between `f64` and `f32`, between `f32` and `half`'s `f16` or `bf16`, or from `u8` to `f32`, `f16` or
/// `bf16`.
///
/// ```
/// # use seqpack::{Cast, Descriptor, pack_with};
/// let mut packed = [0f32; 2];
/// pack_with(&Descriptor::new(&[2], &[-1], 1)?, &[0.1f64, 1e300], &mut packed, Cast)?;
/// assert_eq!(packed, [f32::INFINITY, 0.1]);
/// # Ok::<(), seqpack::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Cast;

/// Converts `u8` to `f32`, `f16` or `bf16` as `value · scale + bias`: one fused `f32` operation, then the rounding.
///
/// ```
/// # use seqpack::{Descriptor, Normalize, pack_with};
/// let mut planes = [0f32; 4];
/// let planar = Descriptor::row_major(&[2, 2])?.permute(&[1, 0])?;
/// pack_with(&planar, &[1u8, 10, 2, 20], &mut planes, Normalize::along(0, &[2.0, 0.5], &[0.0, -1.0]))?;
/// assert_eq!(planes, [2.0, 4.0, 4.0, 9.0]);
/// # Ok::<(), seqpack::Error>(())
/// ```
#[cfg(feature = "std")]
#[derive(Clone, Copy, Debug)]
pub struct Normalize<'a>(ElementArguments<'a>);

/// A conversion with a value for the padding, from [`Cast::fill`] or [`Normalize::fill`].
#[derive(Clone, Copy, Debug)]
pub struct Filled<C, D>(C, D);

impl Cast {
    /// Writes `value` instead of zero wherever the source is padding.
    pub const fn fill<D>(self, value: D) -> Filled<Self, D> {
        Filled(self, value)
    }
}

#[cfg(feature = "std")]
impl<'a> Normalize<'a> {
    /// Selects the scale and the bias by the index along `axis`, which is a name in a derived layout or an index.
    ///
    /// Both lists have one value for each index, padding included and 2,048 at most, or else a single value for all.
    pub fn along(axis: impl Into<AxisId>, scale: &'a [f32], bias: &'a [f32]) -> Self {
        Self(ElementArguments { channel_axis: axis.into(), scale, bias, ..ElementArguments::DEFAULT })
    }

    /// Writes `value`, unscaled, instead of zero wherever the source is padding.
    pub const fn fill<D>(self, value: D) -> Filled<Self, D> {
        Filled(self, value)
    }
}

/// The conversion of the calls that take none: unchanged elements, and zeros for padding.
pub(crate) struct ZeroFill;

impl<T> Conversion<T, T> for ZeroFill {}

impl<T> SealedConversion<T, T> for ZeroFill {
    const OP: ElementOp = ElementOp::identity::<T>();
}

impl<T: Pod> Conversion<T, T> for Fill<T> {}

impl<T: Pod> SealedConversion<T, T> for Fill<T> {
    const OP: ElementOp = ElementOp::identity::<T>();

    fn to_arguments(&self) -> ElementArguments<'_> {
        ElementArguments { fill: bytemuck::bytes_of(&self.0), ..ElementArguments::DEFAULT }
    }
}

impl<S, D: Pod, C: Conversion<S, D>> Conversion<S, D> for Filled<C, D> {}

impl<S, D: Pod, C: SealedConversion<S, D>> SealedConversion<S, D> for Filled<C, D> {
    const OP: ElementOp = C::OP;

    fn to_arguments(&self) -> ElementArguments<'_> {
        ElementArguments { fill: bytemuck::bytes_of(&self.1), ..self.0.to_arguments() }
    }
}

impl<S: Numeric, D: Numeric> SealedConversion<S, D> for Cast {
    const OP: ElementOp = ElementOp::Cast { src: S::DTYPE, dst: D::DTYPE };
}

#[cfg(feature = "std")]
impl<S: Numeric, D: Numeric> SealedConversion<S, D> for Normalize<'_> {
    const OP: ElementOp = ElementOp::Normalize { src: S::DTYPE, dst: D::DTYPE };

    fn to_arguments(&self) -> ElementArguments<'_> {
        self.0
    }
}

macro_rules! impl_conversions {
    (() [$($src:ty => $dst:ty),*] [$($narrow:ty => $wide:ty),*]) => {
        $(impl Conversion<$src, $dst> for Cast {})*
        $(impl Conversion<$narrow, $wide> for Cast {})*
        $(#[cfg(feature = "std")] impl Conversion<$narrow, $wide> for Normalize<'_> {})*
    };
}
with_conversion_pairs!([impl_conversions], ());
