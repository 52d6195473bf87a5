//! Starts the receive of a view, and validates the size of its message.
//!
//! A blocking receive probes first, so that a message of the right size can go straight to the view. That keeps MPI's
//! matching order, since every earlier receive is posted. A non-blocking receive is posted before the size is known.

use std::rc::Rc;

use ::mpi::topology::Communicator;
use ::mpi::{Rank, Tag};

use super::datatype::{
    BasicType, GUARD_BYTES, MessageBuffer, count_array_bytes, is_standard_packer, is_usable_in_place,
};
use super::environment::{IS_MPICH_CH3, require_running};
use super::operation::{Completion, Envelope, Operation, ProbedMessage};
use super::queue::enqueue;
use super::request::Finish;
use super::staging::{MemorySpace, Staging};
use super::{Channel, Request};
use crate::Error;
use crate::error::MpiError;
use crate::view::{AsViewMut, ElementOf, Packer};

#[derive(Clone, Copy, PartialEq)]
pub(super) enum ReceiveMode {
    /// The request is waited for at once.
    Blocking,
    /// The request is dropped while the destination is borrowed.
    Scoped,
    /// The request may be forgotten.
    Unscoped,
}

/// Returns the size of the message that rank `from` has sent to a `V`, if it is accepted. That is exactly `max_bytes`,
/// or for a custom packer any number of elements up to it.
fn check_size<V: AsViewMut + ?Sized>(from: Rank, max_bytes: usize, completion: Completion) -> Result<usize, MpiError> {
    let known_bytes = match completion {
        Completion::Received(bytes) => Some(bytes),
        Completion::Truncated(reported_bytes) => reported_bytes.filter(|&bytes| bytes > max_bytes + GUARD_BYTES),
        _ => None,
    };
    if is_standard_packer::<V>() {
        let (expected, is_longer) = (max_bytes, matches!(completion, Completion::Truncated(_)));
        let bytes = known_bytes.ok_or(MpiError::WrongUnknownSize { from, expected, is_longer })?;
        return (bytes == expected).then_some(bytes).ok_or(MpiError::WrongSize { from, bytes, expected });
    }
    let (too_long, element_bytes) = (MpiError::PackedMessageTooLong { from, max_bytes }, size_of::<ElementOf<V>>());
    let bytes = known_bytes.filter(|&bytes| bytes <= max_bytes).ok_or(too_long)?;
    bytes.is_multiple_of(element_bytes).then_some(bytes).ok_or(MpiError::PartialElement { from, bytes, element_bytes })
}

/// Consumes the `probed` message, or else the next one, so that its sender does not block for ever.
pub(super) fn discard_message(source: &Envelope, probed: Option<ProbedMessage>) -> Result<Rc<Operation>, Error> {
    require_running()?;
    // A probed message is truncated only if memory is short, since MPICH 3.4 aborts if it is an eager one.
    let allocate = |bytes| Staging::new(MemorySpace::Host, bytes + GUARD_BYTES).map(|staging| (staging, bytes));
    let (staging, bytes) = allocate(probed.as_ref().map_or(0, |message| message.bytes)).or_else(|_| allocate(0))?;
    let buffer = staging.message_buffer(0..bytes, BasicType::of::<u8>()).append_guard(staging.get_address(bytes));
    // SAFETY: MPI is running, and `buffer` has a guard. It lies in `staging`, which only the queued operation owns.
    Ok(enqueue(unsafe { source.start_receive(&buffer, Some(staging), probed) }))
}

impl<C: Communicator + 'static> Channel<C> {
    /// # Safety
    /// The request is used as `mode` states.
    pub(super) unsafe fn post_receive<'a, V: AsViewMut + ?Sized>(
        &self,
        destination: &'a mut V,
        from: Rank,
        tag: Tag,
        mode: ReceiveMode,
    ) -> Result<Request<'a>, Error> {
        let Some(source) = self.prepare_envelope(from, tag)? else { return Ok(Request::NULL) };
        let (is_blocking, element_bytes) = (mode == ReceiveMode::Blocking, size_of::<ElementOf<V>>());
        let mut view = destination.as_view_mut()?;
        let (len, space) = (view.size(), MemorySpace::of_view(&view));
        let max_bytes = if is_standard_packer::<V>() {
            view.descriptor().check_unique()?;
            count_array_bytes::<ElementOf<V>>(len)?
        } else {
            let default_limit = len.saturating_mul(2).saturating_mul(element_bytes).saturating_add(64 << 10);
            let limit = if is_blocking { usize::MAX } else { self.max_packed_bytes.unwrap_or(default_limit) };
            limit - limit.checked_rem(element_bytes).unwrap_or(0)
        };
        let may_borrow = is_blocking || mode == ReceiveMode::Scoped && V::Packer::PASSES_STRIDES && !*IS_MPICH_CH3;
        let is_borrowing = may_borrow && is_usable_in_place::<V>(view.descriptor(), &space);
        let index_zero = is_borrowing.then(|| view.data_handle_mut());
        // The code of a container may have finalised MPI. None runs between here and posting the receive.
        require_running()?;
        let view_buffer = index_zero.map(|pointer| MessageBuffer::of_view(view.descriptor(), pointer)).transpose()?;
        // SAFETY: `require_running` has just succeeded.
        let probed = is_blocking.then(|| unsafe { source.probe_message() });
        let probed_bytes = probed.as_ref().map(|message| message.bytes);

        // The staging buffer holds the message unless it is received in place, and then the guard unless it was probed.
        let prepare_buffers = || -> Result<_, Error> {
            probed_bytes.map(|bytes| check_size::<V>(from, max_bytes, Completion::Received(bytes))).transpose()?;
            let (bytes, view_buffer) = match view_buffer {
                Some(buffer) if is_blocking => return Ok((buffer, None)),
                Some(buffer) => (0, Some(buffer)),
                None => (probed_bytes.unwrap_or(max_bytes), None),
            };
            let staging = Staging::new(space, bytes.saturating_add(if is_blocking { 0 } else { GUARD_BYTES }))?;
            let basic_type = BasicType::of::<ElementOf<V>>();
            let buffer = view_buffer.unwrap_or_else(|| staging.message_buffer(0..bytes, basic_type));
            Ok((if is_blocking { buffer } else { buffer.append_guard(staging.get_address(bytes)) }, Some(staging)))
        };
        let (buffer, staging) = match prepare_buffers() {
            Ok(buffers) => buffers,
            Err(error) => {
                let operation = Some(discard_message(&source, probed)?);
                return Ok(Request { operation, finish: Some(Box::new(|_| Err(error))), is_borrowing: false });
            }
        };
        let owner = staging.clone().map(|staging| staging as _);
        // SAFETY: MPI is running, the queue keeps the operation, and `buffer` has the probed size or a guard. It lies
        // in `staging`, which only `finish` reads, or in the unique view `destination`. Then `mode` guarantees that the
        // request is dropped within `'a`, which waits for MPI, and `finish` does not use `destination`.
        let operation = enqueue(unsafe { source.start_receive(&buffer, owner, probed) });
        let validate = move |completion| probed_bytes.map_or_else(|| check_size::<V>(from, max_bytes, completion), Ok);
        let finish: Finish<'a> = match staging.filter(|_| !is_borrowing) {
            None => Box::new(move |completion| Ok(validate(completion).map(drop)?)),
            Some(staging) => Box::new(move |completion| {
                let bytes = validate(completion)?;
                staging.sync_from_mpi(0..bytes)?;
                // SAFETY: the operation is complete, so MPI does not use `staging`, and this is its only slice.
                let packed = unsafe { staging.slice(0, bytes.checked_div(element_bytes).unwrap_or(len)) };
                match is_standard_packer::<V>() {
                    true => destination.as_view_mut()?.unpack_from(&packed),
                    false => destination.unpack(&packed),
                }
            }),
        };
        Ok(Request { operation: Some(operation), finish: Some(finish), is_borrowing })
    }
}
