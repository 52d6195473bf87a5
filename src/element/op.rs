//! The operation that a copy applies to each element, and its run-time arguments.

use super::dtype::DType;

/// How a destination element is computed from a source element. A plan depends on this, but not on the arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ElementOp {
    /// Copies the bits.
    Identity { element_bytes: usize },
    /// Converts the value.
    Cast { src: DType, dst: DType },
    /// Computes `value · scale[channel] + bias[channel]` as one fused `f32` operation, and converts the result.
    Normalize { src: DType, dst: DType },
}

impl ElementOp {
    pub(crate) const fn identity<T>() -> Self {
        Self::Identity { element_bytes: size_of::<T>() }
    }

    /// The source and destination types, unless the operation is the identity.
    #[inline(always)]
    pub(crate) const fn dtypes(self) -> Option<(DType, DType)> {
        match self {
            Self::Identity { .. } => None,
            Self::Cast { src, dst } | Self::Normalize { src, dst } => Some((src, dst)),
        }
    }

    /// The size of a source element.
    #[inline(always)]
    pub(crate) const fn src_bytes(self) -> usize {
        match self {
            Self::Identity { element_bytes } => element_bytes,
            Self::Cast { src, .. } | Self::Normalize { src, .. } => src.size(),
        }
    }

    /// The size of a destination element.
    #[inline(always)]
    pub(crate) const fn dst_bytes(self) -> usize {
        match self {
            Self::Identity { element_bytes } => element_bytes,
            Self::Cast { dst, .. } | Self::Normalize { dst, .. } => dst.size(),
        }
    }

    /// The operation that converts the destination type back to the source type. The error has the two types.
    #[cfg(feature = "std")]
    pub(crate) fn reverse(self) -> Result<Self, (DType, DType)> {
        let Some((src, dst)) = self.dtypes() else { return Ok(self) };
        DType::CONVERSION_PAIRS.contains(&(dst, src)).then_some(Self::Cast { src: dst, dst: src }).ok_or((src, dst))
    }
}

/// An axis, by its name in a derived layout or by its index.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AxisId {
    Name(&'static str),
    Index(usize),
}

impl From<&'static str> for AxisId {
    fn from(name: &'static str) -> Self {
        Self::Name(name)
    }
}

impl From<usize> for AxisId {
    fn from(index: usize) -> Self {
        Self::Index(index)
    }
}

/// The values that an [`ElementOp`] and the padding use.
#[derive(Clone, Copy, Debug)]
pub struct ElementArguments<'a> {
    /// The destination element that replaces the source's padding. Empty means that its bytes are all 0.
    pub(crate) fill: &'a [u8],
    /// For [`ElementOp::Normalize`]: the axis that indexes `scale` and `bias`.
    pub(crate) channel_axis: AxisId,
    pub(crate) scale: &'a [f32],
    pub(crate) bias: &'a [f32],
}

impl ElementArguments<'_> {
    /// A fill of zero, and no scale or bias.
    pub(crate) const DEFAULT: Self = Self { fill: &[], channel_axis: AxisId::Index(0), scale: &[], bias: &[] };
}

cfg_select! {
    feature = "std" => {
        /// [`ElementArguments`] that a plan or a batch owns. It allocates only for non-default values.
        #[derive(PartialEq, Eq, Hash)]
        pub(crate) struct OwnedArguments {
            fill: Box<[u8]>,
            channel_axis: AxisId,
            /// Bit patterns, which implement `Eq` and `Hash`.
            scale_and_bias: [Box<[u32]>; 2],
        }

        impl OwnedArguments {
            pub fn new(&ElementArguments { fill, channel_axis, scale, bias }: &ElementArguments<'_>) -> Self {
                let scale_and_bias = [scale, bias].map(|values| bytemuck::cast_slice(values).into());
                Self { fill: fill.into(), channel_axis, scale_and_bias }
            }

            #[inline]
            pub fn as_ref(&self) -> ElementArguments<'_> {
                let [scale, bias] = self.scale_and_bias.each_ref().map(|bits| bytemuck::cast_slice(bits));
                ElementArguments { fill: &self.fill, channel_axis: self.channel_axis, scale, bias }
            }
        }
    }
    _ => {
        /// Without an allocator, no plan takes a conversion, so its arguments are always the default.
        pub(crate) struct OwnedArguments;

        impl OwnedArguments {
            pub fn new(_: &ElementArguments<'_>) -> Self {
                Self
            }

            pub fn as_ref(&self) -> ElementArguments<'_> {
                ElementArguments::DEFAULT
            }
        }
    }
}
