//! Layouts as text, as pictures and as CUDA C.

mod cuda;
mod picture;
mod text;

use core::fmt::{self, Display, Formatter};

use self::picture::Picture;
use super::{Descriptor, PaddedDescriptor, SealedDescriptor};
use crate::error::LayoutError;

macro_rules! formats {
    ($($descriptor:ident)*) => {$(
        impl $descriptor {
            /// Each element's address, as a table of text. The last axis is horizontal, and padding is a dot.
            ///
            /// # Errors
            /// If there are more than 65,536 elements.
            pub fn grid(&self) -> Result<impl Display, LayoutError> {
                Picture::new(self.as_descriptor_ref()).map(|picture| fmt::from_fn(move |f| picture.write_text(f)))
            }

            /// [`Self::grid`] as an SVG image, shaded by address.
            ///
            /// # Errors
            /// If there are more than 65,536 elements.
            pub fn svg(&self) -> Result<impl Display, LayoutError> {
                Picture::new(self.as_descriptor_ref()).map(|picture| fmt::from_fn(move |f| picture.write_svg(f)))
            }

            /// CUDA C source for two functions that return an element's address, or -1 for padding: `name(i0, i1, ..)`
            /// from its index, and `name_packed(position)` from its linear index in packed order. Neither checks its
            /// arguments.
            ///
            /// # Errors
            /// If `name` is not a C identifier.
            pub fn cuda_source<'a>(&'a self, name: &'a str) -> Result<impl Display, LayoutError> {
                cuda::check_identifier(name)?;
                Ok(fmt::from_fn(move |f| cuda::write_functions(f, self.as_descriptor_ref(), name)))
            }
        }
    )*};
}
formats!(Descriptor PaddedDescriptor);

/// Calls `write_item` for each index in `0..len`, with `separator` between the items.
fn join(len: usize, separator: &str, write_item: impl Fn(&mut Formatter<'_>, usize) -> fmt::Result) -> impl Display {
    fmt::from_fn(move |f| {
        (0..len).try_for_each(|i| f.write_str(if i > 0 { separator } else { "" }).and_then(|()| write_item(f, i)))
    })
}

/// Prints as `(4,3)`.
fn format_tuple(items: &[impl Display]) -> impl Display {
    fmt::from_fn(move |f| write!(f, "({})", join(items.len(), ",", |f, i| write!(f, "{}", items[i]))))
}
