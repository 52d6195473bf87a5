//! Starts the send of a view: in place where MPI can use its memory, and otherwise from a staging buffer.

use std::rc::Rc;

use ::mpi::topology::Communicator;
use ::mpi::{Rank, Tag};
use bytemuck::Pod;

use super::datatype::{BasicType, MessageBuffer, count_array_bytes, is_standard_packer, is_usable_in_place};
use super::environment::require_running;
use super::operation::BufferOwner;
use super::queue::enqueue;
use super::staging::{MemorySpace, Staging, StagingSlice};
use super::{Channel, Request};
use crate::buffer::Readable;
use crate::view::AsView;
use crate::{Descriptor, Error, pack};

impl<C: Communicator + 'static> Channel<C> {
    /// # Safety
    /// If `may_borrow`, the request is dropped while `source` is borrowed.
    pub(super) unsafe fn post_send<V: AsView + ?Sized>(
        &self,
        source: &V,
        to: Rank,
        tag: Tag,
        may_borrow: bool,
    ) -> Result<Request<'static>, Error> {
        let Some(envelope) = self.prepare_envelope(to, tag)? else { return Ok(Request::NULL) };
        let (buffer, owner) = prepare_message(source, may_borrow)?;
        // The code of a container or packer may have finalised MPI.
        require_running()?;
        let is_borrowing = owner.is_none();
        // SAFETY: MPI is running, and the queue keeps the operation, whose `owner` holds `buffer` unchanged. Without an
        // `owner`, `may_borrow` is set, and dropping the request waits for MPI while `source` is borrowed.
        let operation = enqueue(unsafe { envelope.start_send(&buffer, owner) });
        Ok(Request { operation: Some(operation), finish: None, is_borrowing })
    }
}

/// The message has an owner unless `may_borrow`.
fn prepare_message<V: AsView + ?Sized>(source: &V, may_borrow: bool) -> Result<(MessageBuffer, BufferOwner), Error> {
    if !is_standard_packer::<V>() {
        let packed = source.packed()?;
        let layout = Descriptor::row_major(&[packed.element_count()])?;
        return stage_message(MemorySpace::of(packed.memory()), layout.size(), |slice| pack(&layout, &packed, slice));
    }
    let view = source.as_view()?;
    let space = MemorySpace::of_view(&view);
    if is_usable_in_place::<V>(view.descriptor(), &space) {
        let owner = if may_borrow { None } else { view.keep_alive().map(Rc::from) };
        if may_borrow || owner.is_some() {
            return Ok((MessageBuffer::of_view(view.descriptor(), view.data_handle().cast_mut())?, owner));
        }
    }
    stage_message(space, view.size(), |slice| view.pack_into(slice))
}

/// A message of the `len` elements that `fill` writes.
fn stage_message<T: Pod>(
    space: MemorySpace,
    len: usize,
    fill: impl FnOnce(&mut StagingSlice<'_, T>) -> Result<(), Error>,
) -> Result<(MessageBuffer, BufferOwner), Error> {
    let bytes = count_array_bytes::<T>(len)?;
    let staging = Staging::new(space, bytes)?;
    // SAFETY: the staging buffer is new, so MPI does not use it and this is its only slice.
    fill(&mut unsafe { staging.slice(0, len) })?;
    staging.sync_for_mpi(0..bytes)?;
    Ok((staging.message_buffer(0..bytes, BasicType::of::<T>()), Some(staging)))
}
