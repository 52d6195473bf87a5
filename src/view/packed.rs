//! A view's elements in packed order, lent or copied.

use std::fmt;
use std::ops::Deref;

use bytemuck::Pod;

#[cfg(feature = "cuda")]
use super::device::Window;
use super::storage::Access;
use super::{Storage, View};
use crate::buffer::{ElementType, Memory, Readable, Typed};
use crate::{Buffer, Descriptor, Error, Layout};

/// A read-only buffer of exactly a view's elements, in packed order: the view's own memory, or a new buffer `O`.
///
/// On the host it dereferences to a slice. On a CUDA device it is a cudarc `DevicePtr`.
pub struct Packed<'a, O: Buffer>(Source<'a, O>);

enum Source<'a, O: Buffer> {
    Owned(O),
    Host(&'a [O::Element]),
    #[cfg(feature = "cuda")]
    Cuda(Window<'a>, usize),
}

impl<'a, O: Buffer> Packed<'a, O> {
    /// Lends the view's memory if it is packed, and otherwise copies.
    #[inline]
    pub(super) fn new<B, L>(view: &View<&'a B, L>) -> Result<Self, Error>
    where
        B: Storage<Element = O::Element, Owned = O> + ?Sized,
        L: Layout<Descriptor = Descriptor> + ?Sized,
    {
        let layout = view.descriptor();
        if !layout.is_packed() {
            return Ok(Self(Source::Owned(view.to_packed()?)));
        }
        // Unlike the offset, this is within the buffer even when the view is empty.
        let first = layout.lowest_address();
        let start = match B::access(view.buffer) {
            Access::Pointer(start) => start,
            Access::Buffer(buffer) => match buffer.memory() {
                Memory::Host(bytes) => bytes.as_ptr().cast(),
                #[cfg(feature = "cuda")]
                Memory::Cuda(buffer) => {
                    let window = Window { buffer, start_bytes: first * size_of::<O::Element>() };
                    return Ok(Self(Source::Cuda(window, layout.size())));
                }
            },
        };
        // SAFETY: a packed view has no gaps, so these are its own elements, borrowed for 'a.
        Ok(Self(Source::Host(unsafe { std::slice::from_raw_parts(start.add(first), layout.size()) })))
    }

    /// The new buffer, or `None` if the view's own memory was lent.
    pub fn into_owned(self) -> Option<O> {
        let Source::Owned(buffer) = self.0 else { return None };
        Some(buffer)
    }

    /// Whether this is the view's own memory.
    pub fn is_borrowed(&self) -> bool {
        !matches!(self.0, Source::Owned(_))
    }
}

impl<O: Buffer> From<O> for Packed<'_, O> {
    fn from(buffer: O) -> Self {
        Self(Source::Owned(buffer))
    }
}

impl<T: Pod> Deref for Packed<'_, Vec<T>> {
    type Target = [T];

    #[inline]
    fn deref(&self) -> &[T] {
        match &self.0 {
            Source::Owned(elements) => elements,
            Source::Host(elements) => elements,
            #[cfg(feature = "cuda")]
            Source::Cuda(..) => unreachable!("only host memory is packed into a `Vec`"),
        }
    }
}

impl<O: Buffer> Typed for Packed<'_, O> {}

impl<O: Buffer> Buffer for Packed<'_, O> {
    type Element = O::Element;
}

impl<O: Buffer> Readable for Packed<'_, O> {
    #[inline]
    fn element_count(&self) -> usize {
        match &self.0 {
            Source::Owned(buffer) => buffer.element_count(),
            Source::Host(elements) => elements.len(),
            #[cfg(feature = "cuda")]
            Source::Cuda(_, len) => *len,
        }
    }

    fn element_type(&self) -> ElementType {
        ElementType::of::<O::Element>()
    }

    #[inline]
    fn memory(&self) -> Memory<'_> {
        match &self.0 {
            Source::Owned(buffer) => buffer.memory(),
            Source::Host(elements) => elements.memory(),
            #[cfg(feature = "cuda")]
            Source::Cuda(window, _) => Memory::Cuda(window),
        }
    }
}

impl<O: Buffer> fmt::Debug for Packed<'_, O> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Packed")
            .field("device", &self.memory().device())
            .field("len", &self.element_count())
            .field("is_borrowed", &self.is_borrowed())
            .finish()
    }
}
