//! Compile-time tensor layouts, packed at copy speed on the CPU and CUDA.
//!
//! Describe a view of a buffer once, as a type. The compiler checks it and works out its strides. [`pack`] then copies
//! the view into a contiguous buffer, and [`unpack`] copies it back. Both take slices or cudarc's device buffers.
//!
//! ```
//! use seqpack::{Descriptor, Layout, StaticLayout, pack};
//!
//! #[derive(Layout)]
//! #[layout(shape(h = 2, w = 2, c = 3), permute(c, h, w))]
//! struct Planar;
//!
//! let mut planes = [0; Planar::SIZE];
//! pack(&Planar, b"rgbrgbRGBRGB", &mut planes)?;
//! assert_eq!(&planes, b"rrRRggGGbbBB");
//!
//! // The same layout, made at run time.
//! assert_eq!(Descriptor::row_major(&[2, 2, 3])?.permute(&[2, 0, 1])?, Planar::DESCRIPTOR);
//! # Ok::<(), seqpack::Error>(())
//! ```
//!
//! # Where to look
//!
//! | To | Use |
//! |---|---|
//! | Describe a view | [`#[derive(Layout)]`](macro@Layout), or a [`Descriptor`] at run time |
//! | Copy once | [`pack`], [`unpack`], [`copy`], [`copy_within`] |
//! | Pad or convert on the way | [`pack_with`] and the like, with [`Fill`], [`Cast`] or [`Normalize`] |
//! | Repeat a copy, or choose its stream | [`Plan`] |
//! | Copy many regions in one launch | [`Batch`], [`CopyBatch`], [`halo_regions`] |
//! | Bind a buffer to a layout | [`View`] |
//! | Open a GPU | [`Device`] |
//! | Compute with lists of integers at compile time | [`seq!`], [`sequence!`], [`static_for!`] and [`mod@seq`] |
//!
//! Extents, strides and offsets count elements. Packed order is row-major over the view's own indices. Nothing outside
//! a view is written, and a copy that returns an error has written nothing. The package's `docs` directory holds the manual.
//!
//! # Features
//!
//! `std`, `cuda` and `parallel` (rayon's threads) are on by default, and `ndarray`, `mpi` and `serde` are off. Building
//! needs no CUDA. Without any feature the crate is `no_std`, and needs no allocator.

#![cfg_attr(not(feature = "std"), no_std)]

mod device_id;
pub mod error;
mod limits;

#[forbid(unsafe_code)]
pub mod seq;
pub use seq::Sequence;

#[forbid(unsafe_code)]
pub mod layout;

#[forbid(unsafe_code)]
mod element;

#[forbid(unsafe_code)]
mod plan;

mod cpu;
#[cfg(feature = "cuda")]
pub mod cuda;

mod api;
mod buffer;
#[cfg(feature = "std")]
mod device;
#[cfg(feature = "cuda")]
pub mod managed;
#[cfg(feature = "mpi")]
pub mod mpi;
pub mod view;

#[cfg(feature = "std")]
pub use api::{Batch, CopyBatch, HaloRegion, Neighbors, halo_regions};
pub use api::{Plan, Retargeted, copy, copy_with, copy_within, pack, pack_with, unpack, unpack_with};
pub use buffer::{AnyBuffer, AnyBufferMut, Buffer, BufferMut};
#[cfg(feature = "std")]
pub use device::Device;
pub use device_id::{DeviceId, DeviceType};
#[cfg(feature = "std")]
pub use element::Normalize;
pub use element::{Cast, Conversion, Fill, Filled};
pub use error::{Error, LayoutError};
pub use layout::{Descriptor, Layout, PaddedDescriptor, StaticLayout, StaticPaddedLayout};
#[doc = include_str!("layout/derive.md")]
pub use seqpack_macros::Layout;
pub use view::View;

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct Readme;
