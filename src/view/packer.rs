//! The traits by which a transport takes any container.

use super::{DeepCopy, Packed, Storage, StorageMut, View};
use crate::{Buffer, Descriptor, Error, Layout};

/// A container that can lend a [`View`] of its elements.
///
/// Each view is checked when it is made, so no implementation can make a copy stray, whatever it answers.
///
/// ```
/// use seqpack::view::{AsView, DeepCopy, View};
/// use seqpack::{Descriptor, Error};
///
/// struct Image { pixels: Vec<u8>, width: usize, height: usize, pitch: isize }
///
/// impl AsView for Image {
///     type Buffer = Vec<u8>;
///     type Layout = Descriptor;
///     type Packer = DeepCopy;
///
///     fn as_view(&self) -> Result<View<&Vec<u8>>, Error> {
///         View::new(&Descriptor::new(&[self.height, self.width], &[self.pitch, 1], 0)?, &self.pixels)
///     }
/// }
///
/// let image = Image { pixels: vec![1, 2, 0, 3, 4, 0], width: 2, height: 2, pitch: 3 };
/// assert_eq!(*image.packed()?, [1, 2, 3, 4]);
/// # Ok::<(), Error>(())
/// ```
pub trait AsView {
    /// What holds the elements.
    type Buffer: Storage + ?Sized;

    /// Their layout.
    type Layout: Layout<Descriptor = Descriptor> + ?Sized;

    /// How transports pack this type. [`DeepCopy`] suits most.
    type Packer: Packer<Self::Buffer>;

    /// [`View::RANK`] of the views that this type lends.
    const RANK: Option<usize> = View::<&Self::Buffer, Self::Layout>::RANK;

    /// [`View::IS_REFERENCE_COUNTED`] of the views that this type lends.
    const IS_REFERENCE_COUNTED: bool = <Self::Buffer as Storage>::IS_REFERENCE_COUNTED;

    /// Lends the view.
    ///
    /// # Errors
    /// Those of [`View::new`].
    fn as_view(&self) -> Result<View<&Self::Buffer, Self::Layout>, Error>;

    /// The elements in packed order, from this type's packer.
    ///
    /// # Errors
    /// Those of [`AsView::as_view`] and [`Packer::pack`].
    #[inline]
    fn packed(&self) -> Result<Packed<'_, OwnedOf<Self>>, Error> {
        Self::Packer::pack(self.as_view()?)
    }
}

/// A container that can lend a [`View`] to write through.
pub trait AsViewMut: AsView<Buffer: StorageMut> {
    /// Lends the view.
    ///
    /// # Errors
    /// Those of [`View::new`].
    fn as_view_mut(&mut self) -> Result<View<&mut Self::Buffer, Self::Layout>, Error>;

    /// The reverse of [`AsView::packed`]: writes packed elements through this type's packer.
    ///
    /// # Errors
    /// Those of [`AsViewMut::as_view_mut`] and [`Packer::unpack`].
    #[inline]
    fn unpack<S: Buffer<Element = ElementOf<Self>> + ?Sized>(&mut self, packed: &S) -> Result<(), Error> {
        Self::Packer::unpack(packed, self.as_view_mut()?)
    }
}

/// The element type of the view `V`.
pub type ElementOf<V> = <<V as AsView>::Buffer as Storage>::Element;

/// The owned packed type of the view `V`. The read-only one is [`Packed`] of this.
pub type OwnedOf<V> = <<V as AsView>::Buffer as Storage>::Owned;

/// How a transport turns a view of a `B` into packed elements and back. Each default is what [`DeepCopy`] does.
pub trait Packer<B: Storage + ?Sized> {
    /// Whether a transport that can follow strides itself, as MPI can, should do so and not call this packer.
    const PASSES_STRIDES: bool = false;

    /// Lets a transport pack straight into a buffer of its own.
    #[doc(hidden)]
    const IS_DEEP_COPY: bool = false;

    /// The elements of `view`, in packed order.
    ///
    /// # Errors
    /// Those of [`View::to_packed`].
    #[inline]
    fn pack<L>(view: View<&B, L>) -> Result<Packed<'_, B::Owned>, Error>
    where
        L: Layout<Descriptor = Descriptor> + ?Sized,
    {
        Packed::new(&view)
    }

    /// Writes packed elements to `view`.
    ///
    /// # Errors
    /// Those of [`View::unpack_from`].
    #[inline]
    fn unpack<S, L>(packed: &S, mut view: View<&mut B, L>) -> Result<(), Error>
    where
        B: StorageMut,
        S: Buffer<Element = B::Element> + ?Sized,
        L: Layout<Descriptor = Descriptor> + ?Sized,
    {
        view.unpack_from(packed)
    }
}

impl<B: Storage + ?Sized> Packer<B> for DeepCopy {
    const IS_DEEP_COPY: bool = true;
}

impl<B: Storage, L: Layout<Descriptor = Descriptor> + ?Sized, P: Packer<B>> AsView for View<B, L, P> {
    type Buffer = B;
    type Layout = L;
    type Packer = P;

    #[inline(always)]
    fn as_view(&self) -> Result<View<&B, L>, Error> {
        // SAFETY: `self.buffer` holds every address of `self.layout`, and a reference to it has the same elements.
        Ok(unsafe { View::from_parts(self.layout, &self.buffer) })
    }
}

impl<B: StorageMut, L: Layout<Descriptor = Descriptor> + ?Sized, P: Packer<B>> AsViewMut for View<B, L, P> {
    #[inline(always)]
    fn as_view_mut(&mut self) -> Result<View<&mut B, L>, Error> {
        // SAFETY: `self.buffer` holds every address of `self.layout`, and a reference to it has the same elements.
        Ok(unsafe { View::from_parts(self.layout, &mut self.buffer) })
    }
}
