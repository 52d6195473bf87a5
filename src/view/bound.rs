//! A buffer bound to a layout, and what can be asked of the pair.

use core::fmt;
use core::marker::PhantomData;
use core::mem::MaybeUninit;

use super::DeepCopy;
use super::storage::{Access, Storage, StorageMut};
use crate::api::read_descriptor;
use crate::buffer::{Memory, MemoryMut, Readable, Writable};
use crate::error::CopyError;
use crate::layout::Outline;
use crate::{AnyBuffer, Descriptor, DeviceId, Error, Layout, LayoutError};

/// A buffer `B`, owned or borrowed, that is known to hold a layout `L`. A transport packs it with the packer `P`.
///
/// A view of host memory can be indexed, as `view[[i, j]]`, and iterated. Where `L` is static, that compiles to
/// arithmetic on constants.
pub struct View<B, L: ?Sized = Descriptor, P = DeepCopy> {
    /// Holds every address of `layout`. It is never exposed mutably, so it cannot shrink.
    pub(super) buffer: B,
    pub(super) layout: ResolvedLayout<L>,
    packer: PhantomData<fn() -> P>,
}

/// A layout's descriptor, read once, with its outline.
pub(super) struct ResolvedLayout<L: ?Sized> {
    /// Initialised unless the outline holds it. An `Option` would make a `Result` of a view cost one more copy.
    descriptor: MaybeUninit<Descriptor>,
    /// Invariant, since a subtype of `L` could have another outline.
    layout: PhantomData<fn(&L) -> &L>,
}

impl<L: Layout<Descriptor = Descriptor> + ?Sized> ResolvedLayout<L> {
    #[inline(always)]
    pub fn get(&self) -> &Descriptor {
        match const { L::OUTLINE.descriptor() } {
            Some(descriptor) => descriptor,
            // SAFETY: every constructor stores one if the outline has none.
            None => unsafe { self.descriptor.assume_init_ref() },
        }
    }
}

#[cfg(feature = "ndarray")]
impl From<Descriptor> for ResolvedLayout<Descriptor> {
    #[inline(always)]
    fn from(descriptor: Descriptor) -> Self {
        Self { descriptor: MaybeUninit::new(descriptor), layout: PhantomData }
    }
}

impl<L: ?Sized> Clone for ResolvedLayout<L> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<L: ?Sized> Copy for ResolvedLayout<L> {}

impl<L: Layout<Descriptor = Descriptor> + ?Sized> Layout for ResolvedLayout<L> {
    type Descriptor = Descriptor;

    const OUTLINE: &'static Outline = L::OUTLINE;

    fn descriptor(&self) -> Result<Descriptor, LayoutError> {
        Ok(*self.get())
    }

    #[inline(always)]
    fn stored(&self) -> Option<&Descriptor> {
        Some(self.get())
    }
}

impl<B: Storage + AnyBuffer, L: Layout<Descriptor = Descriptor> + ?Sized> View<B, L> {
    /// Binds `buffer` to `layout`, which is read once.
    ///
    /// # Errors
    /// If the layout is invalid, or does not fit in the buffer.
    #[inline(always)]
    pub fn new(layout: &L, buffer: B) -> Result<Self, Error> {
        let storage = &mut None;
        let descriptor = match const { L::OUTLINE.descriptor() } {
            Some(descriptor) => descriptor,
            None => read_descriptor(layout, storage)?,
        };
        let (needed, len) = (descriptor.required_len(), buffer.element_count());
        if len < needed {
            return Err(CopyError::ViewOutOfBounds { needed, len }.into());
        }
        let descriptor = if const { L::OUTLINE.descriptor().is_some() } {
            MaybeUninit::uninit()
        } else {
            MaybeUninit::new(*descriptor)
        };
        // SAFETY: every address of the layout is below `needed`, and the buffer has at least that many elements.
        Ok(unsafe { Self::from_parts(ResolvedLayout { descriptor, layout: PhantomData }, buffer) })
    }
}

impl<B: Storage, L: Layout<Descriptor = Descriptor> + ?Sized, P> View<B, L, P> {
    /// The number of axes, if the compiler knows it.
    pub const RANK: Option<usize> = L::OUTLINE.rank();

    /// Whether an `Arc` holds the buffer, so that asynchronous work can keep it alive.
    pub const IS_REFERENCE_COUNTED: bool = B::IS_REFERENCE_COUNTED;

    /// # Safety
    /// `buffer` gives access to each of the layout's addresses.
    #[inline(always)]
    pub(super) unsafe fn from_parts(layout: ResolvedLayout<L>, buffer: B) -> Self {
        Self { buffer, layout, packer: PhantomData }
    }

    /// The same view with another packer.
    #[inline]
    pub fn with_packer<Q>(self) -> View<B, L, Q> {
        View { buffer: self.buffer, layout: self.layout, packer: PhantomData }
    }

    /// The whole buffer.
    #[inline]
    pub fn buffer(&self) -> &B {
        &self.buffer
    }

    /// Gives the buffer back.
    #[inline]
    pub fn into_buffer(self) -> B {
        self.buffer
    }

    /// The extents, strides and offset.
    #[inline(always)]
    pub fn descriptor(&self) -> &Descriptor {
        self.layout.get()
    }

    /// The device that the elements are on.
    #[inline]
    pub fn device(&self) -> DeviceId {
        self.get_memory().device()
    }

    /// The buffer's memory, or an empty host slice if no slice may cover it.
    #[inline]
    pub(super) fn get_memory(&self) -> Memory<'_> {
        let Access::Buffer(buffer) = self.buffer.access() else { return Memory::Host(&[]) };
        buffer.memory()
    }

    /// The buffer, if it is on a CUDA device.
    #[cfg(feature = "cuda")]
    pub(crate) fn device_buffer(&self) -> Option<&dyn crate::cuda::DeviceBuffer> {
        let Memory::Cuda(buffer) = self.get_memory() else { return None };
        Some(buffer)
    }

    /// The address of index zero, from which the strides lead to the other elements.
    ///
    /// For a CUDA buffer it is a device address, and work that uses it belongs on the buffer's own stream.
    #[inline(always)]
    pub fn data_handle(&self) -> *const B::Element {
        let start = match self.buffer.access() {
            Access::Pointer(start) => start,
            Access::Buffer(buffer) => match buffer.memory() {
                Memory::Host(bytes) => bytes.as_ptr().cast(),
                #[cfg(feature = "cuda")]
                Memory::Cuda(buffer) => buffer.read_on(buffer.owner_stream()).0 as *const B::Element,
            },
        };
        // An empty view's offset may lie anywhere.
        start.wrapping_add(self.descriptor().offset())
    }

    /// [`View::data_handle`], for writing.
    #[inline(always)]
    pub fn data_handle_mut(&mut self) -> *mut B::Element
    where
        B: StorageMut,
    {
        let start = match self.buffer.access_mut() {
            Access::Pointer(start) => start,
            Access::Buffer(buffer) => match buffer.memory_mut() {
                MemoryMut::Host(bytes) => bytes.as_mut_ptr().cast(),
                #[cfg(feature = "cuda")]
                MemoryMut::Cuda(buffer) => buffer.write_on(&buffer.owner_stream().clone()).0 as *mut B::Element,
            },
        };
        start.wrapping_add(self.descriptor().offset())
    }

    /// The number of axes.
    #[inline]
    pub fn rank(&self) -> usize {
        self.descriptor().rank()
    }

    /// The number of elements.
    #[inline]
    pub fn size(&self) -> usize {
        self.descriptor().size()
    }

    /// The distance from the lowest address to the highest, both counted; 0 when empty.
    #[inline]
    pub fn span(&self) -> usize {
        self.descriptor().span()
    }

    /// As [`Descriptor::extent`].
    #[inline]
    #[track_caller]
    pub fn extent(&self, axis: usize) -> usize {
        self.descriptor().extent(axis)
    }

    /// As [`Descriptor::stride`].
    #[inline]
    #[track_caller]
    pub fn stride(&self, axis: usize) -> isize {
        self.descriptor().stride(axis)
    }

    /// Whether the view is unique and fills its span, in any order. Only [`Descriptor::is_packed`] allows a plain copy.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        self.descriptor().is_contiguous()
    }

    /// [`View::IS_REFERENCE_COUNTED`].
    #[inline]
    pub fn is_reference_counted(&self) -> bool {
        Self::IS_REFERENCE_COUNTED
    }

    /// If the view is reference counted, a clone of its `Arc`. The elements stay in place and unchanged while it lives.
    #[cfg(feature = "std")]
    pub fn keep_alive(&self) -> Option<Box<dyn std::any::Any>> {
        self.buffer.share()
    }
}

// Every storage's clone has the same elements at the same addresses within it, so it holds the layout too.
impl<B: Clone, L: ?Sized, P> Clone for View<B, L, P> {
    fn clone(&self) -> Self {
        Self { buffer: self.buffer.clone(), layout: self.layout, packer: PhantomData }
    }
}

impl<B: Storage, L: Layout<Descriptor = Descriptor> + ?Sized, P> fmt::Debug for View<B, L, P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layout = self.descriptor();
        f.debug_struct("View")
            .field("device", &self.device())
            .field("extents", &layout.extents())
            .field("strides", &layout.strides())
            .field("offset", &layout.offset())
            .finish()
    }
}
