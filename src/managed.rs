//! Asks where managed memory lives, and says where it should. Start from a [`ManagedRange`].

use std::fmt;

use crate::buffer::Memory;
pub use crate::cuda::managed::driver::Advice;
use crate::cuda::managed::driver::{advise, get_address, prefetch};
pub use crate::cuda::managed::query::{Attribute, Attributes, LocationType, RangeQuery};
use crate::cuda::{DeviceBuffer, Queue};
use crate::error::ManagedError;
use crate::view::Storage;
use crate::{AnyBuffer, Descriptor, DeviceId, Error, Layout, View};

/// Some bytes of a buffer in managed memory. The driver widens a range to whole pages.
#[derive(Clone, Copy)]
pub struct ManagedRange<'a> {
    buffer: &'a dyn DeviceBuffer,
    address: u64,
    bytes: usize,
}

impl<'a> ManagedRange<'a> {
    /// The whole of `buffer`.
    ///
    /// # Errors
    /// If it is a host buffer. Only the driver can tell managed memory from other device memory, so each later call
    /// reports that.
    pub fn of(buffer: &'a (impl AnyBuffer + ?Sized)) -> Result<Self, Error> {
        let bytes = buffer.element_count() * buffer.element_type().bytes;
        let Memory::Cuda(buffer) = buffer.memory() else { return Err(ManagedError::NotManaged.into()) };
        Ok(Self { buffer, address: get_address(buffer)?, bytes })
    }

    /// The span of `view`: from its lowest address to its highest, with any gaps.
    ///
    /// # Errors
    /// As for [`ManagedRange::of`].
    pub fn of_view<B, L, P>(view: &'a View<B, L, P>) -> Result<Self, Error>
    where
        B: Storage,
        L: Layout<Descriptor = Descriptor> + ?Sized,
    {
        let buffer = view.device_buffer().ok_or(ManagedError::NotManaged)?;
        let [start, bytes] = [view.descriptor().lowest_address(), view.span()].map(|len| len * size_of::<B::Element>());
        Ok(Self { buffer, address: get_address(buffer)? + start as u64, bytes })
    }

    /// The value of an [`Attribute`], or the values of a tuple of them.
    ///
    /// # Errors
    /// Those of [`RangeQuery::run`].
    pub fn get<A: Attributes>(&self, attribute: A) -> Result<A::Answer, Error> {
        self.query(attribute).run(self.buffer.owner_stream().context())
    }

    /// The question that [`ManagedRange::get`] asks, as a value that does not borrow the buffer.
    pub fn query<A: Attributes>(&self, attribute: A) -> RangeQuery<A> {
        RangeQuery { attribute, address: self.address, bytes: self.bytes }
    }

    /// Gives the driver a hint about the range.
    ///
    /// # Errors
    /// If the memory is not managed, or the advice names a device that cannot hold it.
    pub fn advise(&self, advice: Advice) -> Result<(), Error> {
        advise(self.buffer.owner_stream().context(), self.address, self.bytes, advice)
    }

    /// Queues a move of the range's pages to a device, on the buffer's stream.
    ///
    /// # Errors
    /// If the memory is not managed, or the device cannot hold it.
    pub fn prefetch(&self, to: DeviceId) -> Result<(), Error> {
        self.prefetch_on(self.buffer.owner_stream(), to)
    }

    /// [`ManagedRange::prefetch`] on a stream of the caller's choice, ordered as [`Plan::run_on`](crate::Plan::run_on)
    /// is.
    ///
    /// # Errors
    /// Those of both.
    pub fn prefetch_on<'s>(&self, stream: impl Into<Queue<'s>>, to: DeviceId) -> Result<(), Error> {
        prefetch(self.buffer, self.address, self.bytes, to, stream.into())
    }
}

impl fmt::Debug for ManagedRange<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ManagedRange({} bytes at {:#x})", self.bytes, self.address)
    }
}
