//! The two descriptor types, and what generic code can do with either.

mod methods;
mod padded;
mod strided;

use core::fmt::Debug;
use core::hash::{Hash, Hasher};

pub use self::padded::PaddedDescriptor;
pub use self::strided::Descriptor;
use super::builder::LayoutBuilder;
use super::{Layout, Outline};
use crate::error::LayoutError;

/// [`Descriptor`] or [`PaddedDescriptor`]. No other type can implement this.
///
/// Import it to query the result of [`Layout::descriptor`] in code that is generic over the layout.
pub trait AnyDescriptor: SealedDescriptor + Layout<Descriptor = Self> + Copy + Debug + Eq + Hash + Send + Sync {
    /// The number of axes.
    #[inline]
    fn rank(&self) -> usize {
        self.extents().len()
    }

    /// Every axis's extent, padding included.
    #[inline]
    fn extents(&self) -> &[usize] {
        self.as_descriptor_ref().extents()
    }

    /// The number of elements, padding included.
    #[inline]
    fn size(&self) -> usize {
        self.as_descriptor_ref().size()
    }
}

/// Conversions between a descriptor and a builder or an outline. It is not exported, which seals [`AnyDescriptor`].
pub trait SealedDescriptor: Sized + 'static {
    const IS_PADDED: bool;
    fn from_builder(builder: &LayoutBuilder) -> Result<Self, LayoutError>;
    fn from_outline(outline: &Outline) -> Option<&Self>;
    fn load_into(&self, builder: &mut LayoutBuilder);
    fn as_descriptor_ref(&self) -> DescriptorRef<'_>;
}

/// A reference to either type of descriptor.
#[derive(Clone, Copy, Debug)]
pub enum DescriptorRef<'a> {
    Strided(&'a Descriptor),
    Padded(&'a PaddedDescriptor),
}

impl<'a> DescriptorRef<'a> {
    #[inline(always)]
    pub(crate) const fn extents(self) -> &'a [usize] {
        match self {
            Self::Strided(view) => view.extents(),
            Self::Padded(view) => view.extents(),
        }
    }

    #[inline(always)]
    pub(crate) const fn size(self) -> usize {
        match self {
            Self::Strided(view) => view.size(),
            Self::Padded(view) => view.size(),
        }
    }

    #[inline(always)]
    pub(crate) const fn check_unique(self) -> Result<(), LayoutError> {
        match self {
            Self::Strided(view) => view.check_unique(),
            Self::Padded(view) => view.check_unique(),
        }
    }

    /// A view that contains the address of every in-bounds element. Without padding, that is the view itself.
    #[inline(always)]
    pub(crate) const fn bounding_view(self) -> &'a Descriptor {
        match self {
            Self::Strided(view) => view,
            Self::Padded(view) => view.bounding_view(),
        }
    }

    /// Whether [`Self::bounding_view`] is proven to contain no other addresses. It may contain others if a padded
    /// axis was split or windowed.
    #[cfg(feature = "std")]
    pub(crate) fn is_bounding_view_exact(self) -> bool {
        match self {
            Self::Strided(_) => true,
            Self::Padded(view) => view.bounds.is_exact,
        }
    }
}

/// Whether `D` is [`PaddedDescriptor`].
pub const fn is_padded<D: AnyDescriptor>() -> bool {
    D::IS_PADDED
}

/// The result of [`is_padded`] as a type.
pub struct DescriptorTag<const IS_PADDED: bool>;

/// Maps a [`DescriptorTag`] to its descriptor type.
pub trait SelectDescriptor {
    /// The descriptor.
    type Descriptor;
}

/// The items that are the same for both descriptor types.
macro_rules! descriptors {
    ($($descriptor:ident: $load:ident, $finish:ident, $field:ident, $variant:ident, $is_padded:literal;)*) => {$(
        impl $descriptor {
            /// The number of elements, including any padding: the product of the extents, and 1 at rank 0.
            #[inline]
            pub const fn size(&self) -> usize {
                self.size
            }

            /// The number of indices along `axis`, including any padding.
            ///
            /// # Panics
            /// If `axis` is not below the rank.
            #[inline]
            #[track_caller]
            pub const fn extent(&self, axis: usize) -> usize {
                self.extents()[axis]
            }

            /// The layout of this view's packed copy: row-major, with the same extents.
            #[inline]
            pub const fn packed(&self) -> Descriptor {
                Descriptor::packed_with_size(self.extents(), self.size)
            }
        }

        impl PartialEq for $descriptor {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.get_comparison_key() == other.get_comparison_key()
            }
        }

        impl Eq for $descriptor {}

        impl Hash for $descriptor {
            #[inline]
            fn hash<H: Hasher>(&self, state: &mut H) {
                self.get_comparison_key().hash(state);
            }
        }

        impl Layout for $descriptor {
            type Descriptor = Self;

            #[inline]
            fn descriptor(&self) -> Result<Self, LayoutError> {
                Ok(*self)
            }

            #[inline]
            fn stored(&self) -> Option<&Self> {
                Some(self)
            }
        }

        impl AnyDescriptor for $descriptor {}

        impl SelectDescriptor for DescriptorTag<$is_padded> {
            type Descriptor = $descriptor;
        }

        impl SealedDescriptor for $descriptor {
            const IS_PADDED: bool = $is_padded;

            #[inline(always)]
            fn from_builder(builder: &LayoutBuilder) -> Result<Self, LayoutError> {
                builder.$finish()
            }

            #[inline(always)]
            fn from_outline(outline: &Outline) -> Option<&Self> {
                outline.$field.as_ref()
            }

            #[inline(always)]
            fn load_into(&self, builder: &mut LayoutBuilder) {
                builder.$load(self);
            }

            #[inline(always)]
            fn as_descriptor_ref(&self) -> DescriptorRef<'_> {
                DescriptorRef::$variant(self)
            }
        }
    )*};
}
descriptors! {
    Descriptor: load, build, descriptor, Strided, false;
    PaddedDescriptor: load_padded, build_padded, padded, Padded, true;
}
