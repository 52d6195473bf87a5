//! What a view can hold its elements in.

#[cfg(feature = "std")]
use std::{any::Any, rc::Rc, sync::Arc};

use bytemuck::Pod;

#[cfg(feature = "std")]
use super::owned::OwnedBuffer;
use crate::{Buffer, BufferMut};
pub(super) use sealed::{Access, Sealed};

/// What a [`View`](crate::View) holds: any [`Buffer`], or an ndarray array. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a view cannot hold `{Self}`",
    note = "pass a slice, array, `Vec` or cudarc buffer whose elements are `bytemuck::Pod`"
)]
pub trait Storage: Sealed {
    /// The type of one element.
    type Element: Pod;

    /// The buffer behind any references and smart pointers. On the host it is always `[Self::Element]`.
    type Memory: Buffer<Element = Self::Element> + ?Sized;

    /// The type of a packed copy: a `Vec` on the host, and a `CudaSlice` on a CUDA device.
    #[cfg(feature = "std")]
    type Owned: BufferMut<Element = Self::Element> + OwnedBuffer + 'static;

    /// Whether the elements are held by an `Arc`.
    const IS_REFERENCE_COUNTED: bool = false;

    #[doc(hidden)]
    fn access(&self) -> Access<&Self::Memory, *const Self::Element>;

    #[doc(hidden)]
    #[cfg(feature = "std")]
    fn share(&self) -> Option<Box<dyn Any>> {
        None
    }
}

/// [`Storage`] that can be written.
pub trait StorageMut: Storage<Memory: BufferMut> {
    #[doc(hidden)]
    fn access_mut(&mut self) -> Access<&mut Self::Memory, *mut Self::Element>;
}

mod sealed {
    pub trait Sealed {}

    /// How a storage's elements are accessed.
    pub enum Access<B, P> {
        Buffer(B),
        /// Address zero of host memory that no slice may cover: its gaps may belong to another borrow.
        #[cfg_attr(not(feature = "ndarray"), allow(dead_code))]
        Pointer(P),
    }
}

macro_rules! host {
    ($([$($generics:tt)*] $buffer:ty),*) => {$(
        impl<T, $($generics)*> Sealed for $buffer {}

        impl<T: Pod, $($generics)*> Storage for $buffer {
            type Element = T;
            type Memory = [T];
            #[cfg(feature = "std")]
            type Owned = Vec<T>;

            #[inline(always)]
            fn access(&self) -> Access<&[T], *const T> {
                Access::Buffer(self)
            }
        }

        impl<T: Pod, $($generics)*> StorageMut for $buffer {
            #[inline(always)]
            fn access_mut(&mut self) -> Access<&mut [T], *mut T> {
                Access::Buffer(self)
            }
        }
    )*};
}
host!([] [T], [const N: usize] [T; N]);
#[cfg(feature = "std")]
host!([] Vec<T>);

macro_rules! pointer {
    (ref $pointer:ty $(: $lifetime:lifetime)?, $is_counted:expr, $share:expr) => {
        impl<B: Storage + ?Sized $(+ $lifetime)?> Sealed for $pointer {}

        impl<B: Storage + ?Sized $(+ $lifetime)?> Storage for $pointer {
            type Element = B::Element;
            type Memory = B::Memory;
            #[cfg(feature = "std")]
            type Owned = B::Owned;
            const IS_REFERENCE_COUNTED: bool = $is_counted;

            #[inline(always)]
            fn access(&self) -> Access<&B::Memory, *const B::Element> {
                B::access(self)
            }

            #[cfg(feature = "std")]
            fn share(&self) -> Option<Box<dyn Any>> {
                $share(self)
            }
        }
    };
    (ref $pointer:ty) => {
        pointer!(ref $pointer, B::IS_REFERENCE_COUNTED, B::share);
    };
    (mut $pointer:ty) => {
        pointer!(ref $pointer);

        impl<B: StorageMut + ?Sized> StorageMut for $pointer {
            #[inline(always)]
            fn access_mut(&mut self) -> Access<&mut B::Memory, *mut B::Element> {
                B::access_mut(self)
            }
        }
    };
}
pointer!(ref &B);
pointer!(mut &mut B);
#[cfg(feature = "std")]
pointer!(mut Box<B>);
#[cfg(feature = "std")]
pointer!(ref Rc<B>);
// An `Arc` of a borrow would keep nothing alive, hence the lifetime.
#[cfg(feature = "std")]
pointer!(ref Arc<B>: 'static, true, |this| Some(Box::new(Arc::clone(this)) as Box<dyn Any>));
