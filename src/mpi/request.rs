//! The handle of a send or receive that has started.

use std::fmt;
use std::rc::Rc;

use super::operation::{Completion, Operation};
use super::queue::poll_queue;
use super::receive::discard_message;
use crate::Error;

/// Validates the size of a received message, and unpacks it if it was staged.
pub(super) type Finish<'a> = Box<dyn FnOnce(Completion) -> Result<(), Error> + 'a>;

/// A send or receive that has started. A receive borrows its destination, and writes it only in [`Request::wait`].
///
/// Dropping or forgetting a request neither blocks nor cancels it: a send is still delivered, and a receive still
/// takes its message, which is then discarded.
#[must_use = "a receive writes its destination only in `wait`"]
pub struct Request<'a> {
    /// `None` if the peer is `MPI_PROC_NULL`.
    pub(super) operation: Option<Rc<Operation>>,
    pub(super) finish: Option<Finish<'a>>,
    /// Whether MPI uses borrowed memory. Such a request is never given to the application, which could forget it.
    pub(super) is_borrowing: bool,
}

impl Request<'_> {
    pub(super) const NULL: Self = Self { operation: None, finish: None, is_borrowing: false };

    /// Lets MPI make progress, and tells whether [`Request::wait`] would return at once.
    pub fn is_ready(&self) -> bool {
        poll_queue();
        self.operation.as_deref().is_none_or(Operation::is_ready)
    }

    /// Waits for the transfer, and unpacks a received message. On a GPU the unpack is queued on the buffer's stream.
    ///
    /// # Errors
    /// With nothing written, if the message has the wrong size or no staging buffer could be allocated. That message is
    /// consumed.
    pub fn wait(mut self) -> Result<(), Error> {
        let Some(operation) = &self.operation else { return Ok(()) };
        let completion = operation.wait()?;
        self.finish.take().map_or(Ok(()), |finish| finish(completion))
    }
}

impl Drop for Request<'_> {
    fn drop(&mut self) {
        // An error means that MPI is finalised, and then it uses no memory.
        if self.is_borrowing
            && let Some(Ok(Some(source))) = self.operation.as_deref().map(Operation::cancel_or_wait)
        {
            _ = discard_message(&source, None);
        }
    }
}

impl fmt::Debug for Request<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let is_complete = self.operation.as_deref().is_none_or(Operation::is_complete);
        f.debug_struct("Request").field("is_complete", &is_complete).finish()
    }
}
