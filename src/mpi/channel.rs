//! Sends and receives views.

use std::fmt;
use std::rc::Rc;

use ::mpi::topology::{Communicator, SimpleCommunicator};
use ::mpi::{Rank, Tag, ffi};

use super::environment::{get_max_tag, require_mpi_thread, require_running};
use super::operation::Envelope;
use super::queue::poll_queue;
use super::receive::ReceiveMode;
use super::request::Request;
use super::staging::shrink_pool;
use crate::Error;
use crate::error::MpiError;
use crate::view::{AsView, AsViewMut};

/// A communicator over which views are sent. It is owned here, so that no request can outlive it.
///
/// A message is the view's elements in packed order and nothing else, so the other end may be plain MPI.
pub struct Channel<C = SimpleCommunicator> {
    communicator: Rc<C>,
    peer_count: Rank,
    max_tag: Tag,
    pub(super) max_packed_bytes: Option<usize>,
}

impl<C: Communicator + 'static> Channel<C> {
    /// Takes a communicator, such as `universe.world()` or a `duplicate()` of one.
    ///
    /// # Errors
    /// If MPI is not running, or this thread may not call it.
    pub fn new(communicator: C) -> Result<Self, Error> {
        require_mpi_thread()?;
        let (peer_count, max_tag) = (communicator.target_size(), get_max_tag());
        Ok(Self { communicator: Rc::new(communicator), peer_count, max_tag, max_packed_bytes: None })
    }

    /// The communicator, for any other MPI call.
    pub fn communicator(&self) -> &C {
        &self.communicator
    }

    /// Sets the largest message that a non-blocking receive with a custom packer accepts, and so the size of its
    /// staging buffer. The default is twice the bytes of the view, plus 64 KiB. A blocking receive has no limit.
    pub fn set_max_packed_bytes(&mut self, max_bytes: usize) {
        self.max_packed_bytes = Some(max_bytes);
    }

    /// Sends `view` to rank `to`. As with `MPI_Send`, that may wait for the matching receive.
    ///
    /// # Errors
    /// If the rank or tag is out of range, or the view cannot be packed.
    pub fn send<V: AsView + ?Sized>(&self, view: &V, to: Rank, tag: Tag) -> Result<(), Error> {
        // SAFETY: `wait` drops the request while `view` is borrowed.
        unsafe { self.post_send(view, to, tag, true) }?.wait()
    }

    /// Receives the next message with `tag` from rank `from` into `view`.
    ///
    /// # Errors
    /// Those of [`Channel::start_receive`] and [`Request::wait`].
    pub fn receive<V: AsViewMut + ?Sized>(&self, view: &mut V, from: Rank, tag: Tag) -> Result<(), Error> {
        // SAFETY: the request is waited for at once.
        unsafe { self.post_receive(view, from, tag, ReceiveMode::Blocking) }?.wait()
    }

    /// Starts a send, which borrows nothing: it has a packed copy of the view, or shares the `Arc` that holds it.
    ///
    /// # Errors
    /// Those of [`Channel::send`].
    pub fn start_send<V: AsView + ?Sized>(&self, view: &V, to: Rank, tag: Tag) -> Result<Request<'static>, Error> {
        // SAFETY: without `may_borrow`, there is no requirement on the request.
        unsafe { self.post_send(view, to, tag, false) }
    }

    /// Posts a receive into a staging buffer, as `MPI_Irecv` does. [`Request::wait`] unpacks it to `view`.
    ///
    /// # Errors
    /// If the rank or tag is out of range, or two of the view's indices share an address.
    pub fn start_receive<'a, V: AsViewMut + ?Sized>(
        &self,
        view: &'a mut V,
        from: Rank,
        tag: Tag,
    ) -> Result<Request<'a>, Error> {
        // SAFETY: mode `Unscoped` has no requirement on the request.
        unsafe { self.post_receive(view, from, tag, ReceiveMode::Unscoped) }
    }

    /// Runs `body`, and then waits for every send and receive that it started.
    ///
    /// Their views stay borrowed until then, so MPI uses host memory in place if a view has the
    /// [`DerivedDatatype`](super::DerivedDatatype) packer, or is sent and packed already. A message of the wrong size
    /// may overwrite the elements of a view that is received in place.
    ///
    /// # Errors
    /// The body's, or else the first of any transfer. If the body fails or panics, only the transfers that are using
    /// borrowed memory are waited for, and the rest are as dropped requests.
    pub fn scope<'a, R>(&'a self, body: impl FnOnce(&mut Scope<'a, C>) -> Result<R, Error>) -> Result<R, Error> {
        let mut scope = Scope { channel: self, requests: Vec::new() };
        let result = body(&mut scope)?;
        scope.requests.drain(..).map(Request::wait).fold(Ok(()), Result::and)?;
        Ok(result)
    }

    /// Frees completed operations, and validates `peer` and `tag`. Returns `None` if `peer` is `MPI_PROC_NULL`.
    pub(super) fn prepare_envelope(&self, peer: Rank, tag: Tag) -> Result<Option<Envelope>, MpiError> {
        poll_queue();
        require_running()?;
        // SAFETY: this static is a constant that is never written.
        let is_null = peer == unsafe { ffi::RSMPI_PROC_NULL };
        if !is_null && !(0..self.peer_count).contains(&peer) {
            return Err(MpiError::NoSuchRank { rank: peer, size: self.peer_count });
        }
        if !(0..=self.max_tag).contains(&tag) {
            return Err(MpiError::BadTag { tag, limit: self.max_tag });
        }
        Ok((!is_null).then(|| Envelope { communicator: self.communicator.clone(), peer, tag }))
    }
}

impl<C> Drop for Channel<C> {
    fn drop(&mut self) {
        shrink_pool();
    }
}

impl<C> fmt::Debug for Channel<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Channel").field("peer_count", &self.peer_count).finish()
    }
}

/// The transfers of one [`Channel::scope`], which owns it: it cannot be forgotten.
///
/// What a transfer borrows must outlive the scope:
///
/// ```compile_fail,E0597
/// # use seqpack::{Descriptor, Error, View, mpi::Channel};
/// # fn run(channel: &Channel, line: &Descriptor) -> Result<(), Error> {
/// channel.scope(|scope| {
///     let local = View::new(line, vec![0u8; 8])?;
///     scope.send(&local, 1, 0)
/// })
/// # }
/// ```
pub struct Scope<'a, C = SimpleCommunicator> {
    channel: &'a Channel<C>,
    requests: Vec<Request<'a>>,
}

impl<'a, C: Communicator + 'static> Scope<'a, C> {
    /// Starts a send.
    ///
    /// # Errors
    /// Those of [`Channel::send`].
    pub fn send<V: AsView + ?Sized>(&mut self, view: &'a V, to: Rank, tag: Tag) -> Result<(), Error> {
        // SAFETY: `Channel::scope` owns the scope, and drops its requests within `'a`.
        self.requests.push(unsafe { self.channel.post_send(view, to, tag, true) }?);
        Ok(())
    }

    /// Posts a receive.
    ///
    /// # Errors
    /// Those of [`Channel::start_receive`].
    pub fn receive<V: AsViewMut + ?Sized>(&mut self, view: &'a mut V, from: Rank, tag: Tag) -> Result<(), Error> {
        // SAFETY: `Channel::scope` owns the scope, and drops its requests within `'a`.
        self.requests.push(unsafe { self.channel.post_receive(view, from, tag, ReceiveMode::Scoped) }?);
        Ok(())
    }

    /// [`Request::is_ready`], of every transfer so far.
    pub fn is_ready(&self) -> bool {
        self.requests.iter().all(Request::is_ready)
    }
}

impl<C> fmt::Debug for Scope<'_, C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(&self.requests).finish()
    }
}
