//! Buffers bound to layouts, and the packers that hand them to a transport.
//!
//! ```
//! use seqpack::{Layout, View};
//!
//! #[derive(Layout)]
//! #[layout(shape(2, 3), permute(1, 0))]
//! struct Transposed;
//!
//! let view = View::new(&Transposed, [0, 1, 2, 3, 4, 5])?;
//! assert_eq!((view.extent(0), view.stride(0), view[[2, 1]]), (3, 1, 5));
//! assert!(view.iter().eq(&[0, 3, 1, 4, 2, 5]));
//! # Ok::<(), seqpack::Error>(())
//! ```

mod bound;
#[cfg(feature = "cuda")]
mod device;
mod host;
mod iter;
#[cfg(feature = "ndarray")]
mod ndarray;
#[cfg(feature = "std")]
mod owned;
#[cfg(feature = "std")]
mod packed;
#[cfg(feature = "std")]
mod packer;
mod storage;
mod transfer;

pub use bound::View;
pub use iter::{Iter, IterMut};
#[cfg(feature = "std")]
pub use packed::Packed;
#[cfg(feature = "std")]
pub use packer::{AsView, AsViewMut, ElementOf, OwnedOf, Packer};
pub use storage::{Storage, StorageMut};

/// The default packer: copies a view into a new buffer, unless it is packed already.
#[derive(Clone, Copy, Debug, Default)]
pub struct DeepCopy;

#[cfg(all(doctest, feature = "cuda", feature = "ndarray"))]
#[doc = include_str!("../../docs/packing.md")]
struct Manual;
