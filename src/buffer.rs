//! The buffers that copies accept: users keep their own.

use core::any::TypeId;

use bytemuck::Pod;

use crate::DeviceId;
#[cfg(feature = "cuda")]
use crate::cuda::{DeviceBuffer, DeviceBufferMut};
pub(crate) use sealed::{ElementType, Memory, MemoryMut, Readable, Typed, Writable};

/// A [`Buffer`] of any element type. As `dyn AnyBuffer`, it lets one [`Batch`](crate::Batch) call mix types.
pub trait AnyBuffer: Readable {
    /// The device that the buffer is on.
    fn device(&self) -> DeviceId {
        self.memory().device()
    }
}

/// A [`BufferMut`] of any element type.
pub trait AnyBufferMut: AnyBuffer + Writable {}

impl<B: Readable + ?Sized> AnyBuffer for B {}
impl<B: Writable + ?Sized> AnyBufferMut for B {}

/// Memory that a copy can read: a slice, array or `Vec`, one of cudarc's device or unified buffers or views, a
/// `cuda::RawBuffer`, or a reference, `Box`, `Rc` or `Arc` of any of those.
///
/// The trait is sealed, since copies trust its addresses. Pass any other container as a slice. Not even a trait object
/// can claim an element type:
///
/// ```compile_fail,E0277
/// trait Bytes: seqpack::AnyBuffer {}
/// impl seqpack::Buffer for dyn Bytes {
///     type Element = u64;
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer that seqpack can read",
    note = "pass a slice, array, `Vec` or cudarc buffer whose elements are `bytemuck::Pod`"
)]
pub trait Buffer: AnyBuffer + Typed {
    /// Plain data of any size. Copies keep its bits.
    type Element: Pod;
}

/// Memory that a copy can write.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a buffer that seqpack can write",
    note = "pass a mutable slice, array, `Vec` or cudarc buffer whose elements are `bytemuck::Pod`"
)]
pub trait BufferMut: Buffer + AnyBufferMut {}

impl<B: Buffer + Writable + ?Sized> BufferMut for B {}

mod sealed {
    use super::*;

    pub enum Memory<'a> {
        Host(&'a [u8]),
        #[cfg(feature = "cuda")]
        Cuda(&'a dyn DeviceBuffer),
    }

    pub enum MemoryMut<'a> {
        Host(&'a mut [u8]),
        #[cfg(feature = "cuda")]
        Cuda(&'a mut dyn DeviceBufferMut),
    }

    impl<'a> Memory<'a> {
        /// A buffer that is known to be on a CUDA device.
        #[cfg(feature = "cuda")]
        #[inline(always)]
        pub(crate) fn cuda(self) -> &'a dyn DeviceBuffer {
            let Self::Cuda(buffer) = self else { unreachable!("the devices were checked") };
            buffer
        }

        #[inline]
        pub(crate) fn device(&self) -> DeviceId {
            match self {
                Self::Host(_) => DeviceId::CPU,
                #[cfg(feature = "cuda")]
                Self::Cuda(buffer) => buffer.device_id(),
            }
        }
    }

    impl<'a> MemoryMut<'a> {
        #[inline]
        pub(crate) fn device(&self) -> DeviceId {
            match self {
                Self::Host(_) => DeviceId::CPU,
                #[cfg(feature = "cuda")]
                Self::Cuda(buffer) => buffer.device_id(),
            }
        }

        #[cfg(feature = "cuda")]
        pub(crate) fn cuda(self) -> &'a mut dyn DeviceBufferMut {
            let Self::Cuda(buffer) = self else { unreachable!("the devices were checked") };
            buffer
        }
    }

    #[derive(Clone, Copy, Debug)]
    pub struct ElementType {
        pub id: TypeId,
        pub name: &'static str,
        pub bytes: usize,
    }

    impl ElementType {
        pub(crate) fn of<T: Pod>() -> Self {
            Self { id: TypeId::of::<T>(), name: core::any::type_name::<T>(), bytes: size_of::<T>() }
        }
    }

    /// Seals [`Buffer`]. [`Readable`] cannot, since an outside `dyn` subtrait of [`AnyBuffer`] has it too.
    pub trait Typed {}

    pub trait Readable {
        fn element_count(&self) -> usize;
        fn element_type(&self) -> ElementType;
        fn memory(&self) -> Memory<'_>;
    }

    pub trait Writable: Readable {
        fn memory_mut(&mut self) -> MemoryMut<'_>;
    }
}

/// Implements the traits for containers of `T`, given how to count and reach their elements.
macro_rules! container {
    ([$($generics:tt)*] $buffer:ty, |$this:ident| $len:expr, $memory:expr $(, $memory_mut:expr)?) => {
        impl<T: Pod, $($generics)*> Typed for $buffer {}

        impl<T: Pod, $($generics)*> Buffer for $buffer {
            type Element = T;
        }

        impl<T: Pod, $($generics)*> Readable for $buffer {
            #[inline(always)]
            fn element_count(&self) -> usize {
                let $this = self;
                $len
            }

            fn element_type(&self) -> ElementType {
                ElementType::of::<T>()
            }

            #[inline(always)]
            fn memory(&self) -> Memory<'_> {
                let $this = self;
                $memory
            }
        }

        container!(@writable [$($generics)*] $buffer, $this $(, $memory_mut)?);
    };
    (@writable [$($generics:tt)*] $buffer:ty, $this:ident) => {};
    (@writable [$($generics:tt)*] $buffer:ty, $this:ident, $memory_mut:expr) => {
        impl<T: Pod, $($generics)*> Writable for $buffer {
            #[inline(always)]
            fn memory_mut(&mut self) -> MemoryMut<'_> {
                let $this = self;
                $memory_mut
            }
        }
    };
}

macro_rules! host {
    ($([$($generics:tt)*] $buffer:ty),*) => {$(
        container!(
            [$($generics)*] $buffer, |this| this.len(),
            Memory::Host(bytemuck::cast_slice::<T, u8>(this)),
            MemoryMut::Host(bytemuck::cast_slice_mut::<T, u8>(this))
        );
    )*};
}
host!([] [T], [const N: usize] [T; N]);
#[cfg(feature = "std")]
host!([] Vec<T>);

#[cfg(feature = "cuda")]
mod device {
    use cudarc::driver::{CudaSlice, CudaView, CudaViewMut, DeviceSlice, UnifiedSlice, UnifiedView, UnifiedViewMut};

    use super::*;
    use crate::cuda::RawBuffer;

    macro_rules! device {
        (ref $($buffer:ty),*) => {$(container!([] $buffer, |this| DeviceSlice::len(this), Memory::Cuda(this));)*};
        (mut $($buffer:ty),*) => {$(
            container!([] $buffer, |this| DeviceSlice::len(this), Memory::Cuda(this), MemoryMut::Cuda(this));
        )*};
    }
    device!(ref CudaView<'_, T>, UnifiedView<'_, T>);
    device!(mut CudaSlice<T>, CudaViewMut<'_, T>, UnifiedSlice<T>, UnifiedViewMut<'_, T>, RawBuffer<T>);
}

macro_rules! pointer {
    (ref $($pointer:ty),*) => {$(
        impl<B: Buffer + ?Sized> Typed for $pointer {}

        impl<B: Buffer + ?Sized> Buffer for $pointer {
            type Element = B::Element;
        }

        impl<B: Readable + ?Sized> Readable for $pointer {
            #[inline(always)]
            fn element_count(&self) -> usize {
                B::element_count(self)
            }

            fn element_type(&self) -> ElementType {
                B::element_type(self)
            }

            #[inline(always)]
            fn memory(&self) -> Memory<'_> {
                B::memory(self)
            }
        }
    )*};
    (mut $pointer:ty) => {
        pointer!(ref $pointer);

        impl<B: Writable + ?Sized> Writable for $pointer {
            #[inline(always)]
            fn memory_mut(&mut self) -> MemoryMut<'_> {
                B::memory_mut(self)
            }
        }
    };
}
pointer!(ref &B);
pointer!(mut &mut B);
#[cfg(feature = "std")]
pointer!(ref std::rc::Rc<B>, std::sync::Arc<B>);
#[cfg(feature = "std")]
pointer!(mut Box<B>);
