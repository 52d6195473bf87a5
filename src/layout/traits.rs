//! The trait of types that describe a view.

use super::builder::LayoutBuilder;
use super::{AnyDescriptor, Descriptor, Outline};
use crate::error::LayoutError;

/// A type that describes a view of a buffer. [Derive](macro@crate::Layout) it, or use a [`Descriptor`].
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a layout",
    note = "put `#[derive(Layout)]` on a struct, or use a `Descriptor`"
)]
pub trait Layout {
    /// The run-time form of the layout: [`Descriptor`], or [`PaddedDescriptor`](super::PaddedDescriptor) if it has
    /// padding.
    type Descriptor: AnyDescriptor;

    /// The static part of the layout. By default, everything is dynamic.
    const OUTLINE: &'static Outline = &Outline::DYNAMIC;

    /// The layout with all of its run-time values filled in.
    ///
    /// # Errors
    /// If those values make no valid view: a slice out of range, say.
    fn descriptor(&self) -> Result<Self::Descriptor, LayoutError>;

    /// The layout of the packed copy: row-major, with one axis for each output group of a final `rearrange`, and
    /// otherwise with the layout's own extents.
    ///
    /// # Errors
    /// As [`Self::descriptor`].
    fn packed_shape(&self) -> Result<Descriptor, LayoutError> {
        let mut builder = LayoutBuilder::new();
        builder.of(self)?;
        builder.grouped = Self::OUTLINE.builder.as_ref().map_or(0, |outline| outline.grouped);
        builder.build_packed_shape()
    }

    /// Borrows the descriptor if it already exists, which saves a copy.
    #[doc(hidden)]
    #[inline]
    fn stored(&self) -> Option<&Self::Descriptor> {
        None
    }
}

impl<L: Layout + ?Sized> Layout for &L {
    type Descriptor = L::Descriptor;

    const OUTLINE: &'static Outline = L::OUTLINE;

    #[inline]
    fn descriptor(&self) -> Result<Self::Descriptor, LayoutError> {
        L::descriptor(self)
    }

    fn packed_shape(&self) -> Result<Descriptor, LayoutError> {
        L::packed_shape(self)
    }

    #[inline]
    fn stored(&self) -> Option<&Self::Descriptor> {
        L::stored(self)
    }
}
