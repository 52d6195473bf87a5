//! Fills the ghost cells of fields that are split over a Cartesian communicator.

use std::fmt;
use std::rc::Rc;

use ::mpi::Rank;
use ::mpi::collective::{CommunicatorCollectives, SystemOperation};
use ::mpi::topology::{CartesianCommunicator, Communicator, SimpleCommunicator};

use super::datatype::BasicType;
use super::environment::{require_mpi_thread, require_running};
use super::halo_plan::{HaloField, HaloMessage, HaloPlan};
use super::operation::{Envelope, Operation};
use super::queue::{enqueue, poll_queue};
use super::staging::{MemorySpace, Staging, shrink_pool};
use crate::error::MpiError;
use crate::{AnyBuffer, AnyBufferMut, Error, Neighbors};

/// A halo exchange that is planned once and run on every step.
///
/// A step is one pack of all fields, one message to each neighbouring rank, and one unpack. After the first, it
/// allocates nothing. Ghost cells beyond a boundary that is not periodic are never written.
pub struct HaloExchange {
    plan: HaloPlan,
    /// A duplicate, so that the only messages on it are those whose sizes `new` checked.
    communicator: Rc<SimpleCommunicator>,
    /// In the same memory space as the fields of the latest `begin`.
    staging: Option<Rc<Staging>>,
    /// Empty unless `has_begun`.
    transfers: Vec<Operation>,
    has_begun: bool,
}

impl HaloExchange {
    /// Plans the exchange of `fields`. Every rank of `communicator` must call this, each with its own extents.
    ///
    /// # Errors
    /// On every rank, if on any a field is invalid, overlaps itself or does not suit the communicator, or if two
    /// neighbours disagree about the cells between them.
    pub fn new(
        communicator: &CartesianCommunicator,
        fields: &[HaloField],
        neighbors: Neighbors,
    ) -> Result<Self, Error> {
        require_mpi_thread()?;
        let plan = validate_with_peers(communicator, HaloPlan::new(communicator, fields, neighbors))?;
        let transfers = Vec::with_capacity(plan.sends.len() + plan.receives.len());
        Ok(Self { plan, communicator: Rc::new(communicator.duplicate()), staging: None, transfers, has_begun: false })
    }

    /// Packs the cells that neighbours need from `fields`, one buffer for each [`HaloField`], and starts the messages.
    ///
    /// The fields are free for any use once this returns. On a GPU it waits for the pack if there is a message to send.
    ///
    /// # Errors
    /// With nothing sent, if the exchange has begun already, and those of [`Batch::pack`](crate::Batch::pack).
    pub fn begin(&mut self, fields: &[impl AnyBuffer]) -> Result<(), Error> {
        require_running()?;
        (!self.has_begun).ok_or(MpiError::AlreadyBegun)?;
        let plan = &self.plan;
        let space = fields.first().map_or(MemorySpace::Host, |field| MemorySpace::of(field.memory()));
        let staging = match self.staging.take_if(|staging| staging.space == space) {
            Some(staging) => self.staging.insert(staging),
            None => self.staging.insert(Staging::new(space, plan.staging_bytes())?),
        };
        // SAFETY: the exchange has not begun, so MPI does not use `staging`, and this is its only slice.
        plan.pack.pack(fields, &mut unsafe { staging.slice::<u8>(0, plan.pack.message_bytes()) })?;
        if let Some(last) = plan.sends.last() {
            staging.sync_for_mpi(0..last.bytes.end)?;
        }

        let envelope = |peer| Envelope { communicator: self.communicator.clone(), peer, tag: 0 };
        let buffer = |part: &HaloMessage| staging.message_buffer(part.bytes.clone(), BasicType::of::<u8>());
        let owner = || Some(staging.clone() as _);
        for part in &plan.receives {
            // SAFETY: MPI is running, and `new` validated the message's size. The ranges are disjoint, and `staging` is
            // not used until the transfers are complete, which `self` or the queue keeps until then. A rank that
            // receives also sends, so `sync_for_mpi` has waited for earlier copies.
            self.transfers.push(unsafe { envelope(part.rank).start_receive(&buffer(part), owner(), None) });
        }
        for part in &plan.sends {
            // SAFETY: MPI is running, and no receive overlaps the range. `staging` is not written until the transfers
            // are complete, which `self` or the queue keeps until then.
            self.transfers.push(unsafe { envelope(part.rank).start_send(&buffer(part), owner()) });
        }
        self.has_begun = true;
        Ok(())
    }

    /// Lets the messages make progress, and tells whether [`HaloExchange::finish`] would go ahead without waiting.
    ///
    /// Many MPIs move a large message only within their calls, so call this now and then during a long computation.
    pub fn is_ready(&mut self) -> bool {
        poll_queue();
        self.transfers.iter().all(Operation::is_ready)
    }

    /// Waits for the messages, and writes the ghost cells of `fields`. On a GPU that is queued on the first's stream.
    ///
    /// # Errors
    /// With nothing written, if the exchange has not begun, and those of [`Batch::unpack`](crate::Batch::unpack). The
    /// messages are kept, so the call can be made again.
    pub fn finish(&mut self, fields: &mut [impl AnyBufferMut]) -> Result<(), Error> {
        let staging = self.staging.as_ref().filter(|_| self.has_begun).ok_or(MpiError::NotBegun)?;
        poll_queue();
        self.transfers.iter().try_for_each(|transfer| transfer.wait().map(drop))?;
        self.transfers.clear();
        let plan = &self.plan;
        if let Some(first) = plan.receives.first() {
            staging.sync_from_mpi(first.bytes.start..plan.staging_bytes())?;
        }
        // SAFETY: every transfer is complete, so MPI does not use `staging`, and this is its only slice.
        let message = unsafe { staging.slice::<u8>(plan.unpack_start, plan.unpack.message_bytes()) };
        plan.unpack.unpack(&message, fields)?;
        self.has_begun = false;
        Ok(())
    }
}

/// Checks every message's size and shape with its sender, once. Then all ranks have a plan, or none does.
fn validate_with_peers(communicator: &CartesianCommunicator, plan: Result<HaloPlan, Error>) -> Result<HaloPlan, Error> {
    const NO_PLAN: u64 = u64::MAX;
    // All to all, because ranks that disagree may not even agree on who their neighbours are.
    let summarize = |parts: &[HaloMessage]| {
        let mut summary = vec![[0u64; 2]; communicator.size() as usize];
        parts.iter().for_each(|part| summary[part.rank as usize] = [part.bytes.len() as u64, part.shape]);
        summary
    };
    let mut incoming = summarize(&[]);
    let outgoing = plan.as_ref().map_or(vec![[NO_PLAN; 2]; incoming.len()], |plan| summarize(&plan.sends));
    communicator.all_to_all_into(outgoing.as_flattened(), incoming.as_flattened_mut());

    let plan = plan.and_then(|plan| {
        let mut pairs = (0..).zip(incoming.into_iter().zip(summarize(&plan.receives)));
        match pairs.find(|(_, (sent, expected))| sent != expected && sent[0] != NO_PLAN) {
            Some((from, ([bytes, _], [expected, _]))) if bytes != expected => {
                Err(MpiError::WrongSize { from, bytes: bytes as usize, expected: expected as usize }.into())
            }
            Some((from, _)) => Err(MpiError::WrongShape { from }.into()),
            None => Ok(plan),
        }
    });
    let (own, mut first_failed) = (if plan.is_ok() { Rank::MAX } else { communicator.rank() }, Rank::MAX);
    communicator.all_reduce_into(&own, &mut first_failed, SystemOperation::min());
    let plan = plan?;
    if first_failed == Rank::MAX { Ok(plan) } else { Err(MpiError::FailedElsewhere { rank: first_failed }.into()) }
}

/// An unfinished exchange goes on in the background, as a dropped request does.
impl Drop for HaloExchange {
    fn drop(&mut self) {
        shrink_pool();
        self.transfers.drain(..).for_each(|transfer| _ = enqueue(transfer));
        // MPI lets requests outlive their communicator, but aborts if that is freed after finalisation.
        if require_running().is_err() {
            std::mem::forget(self.communicator.clone());
        }
    }
}

impl fmt::Debug for HaloExchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let sent: Vec<_> = self.plan.sends.iter().map(|part| (part.rank, part.bytes.len())).collect();
        f.debug_struct("HaloExchange").field("ranks_and_bytes", &sent).field("has_begun", &self.has_begun).finish()
    }
}
