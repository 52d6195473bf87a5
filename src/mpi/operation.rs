//! The point-to-point calls that rsmpi offers only with a borrow or a panic attached.

use std::any::Any;
use std::cell::{Cell, RefCell};
use std::ffi::c_int;
use std::mem;
use std::rc::Rc;
use std::sync::atomic::Ordering;

use ::mpi::raw::AsRaw;
use ::mpi::{Rank, Tag, ffi};

use super::datatype::MessageBuffer;
use super::environment::{IS_OPEN_MPI, abort_on_error, require_running};
use super::error_handler::catch_error;
use super::queue::{PENDING_COUNT, register_finalize_callback};
use crate::error::MpiError;

/// The owner of a message's memory. It is `None` if that memory is borrowed.
pub type BufferOwner = Option<Rc<dyn Any>>;

/// What matches a send with a receive. It is made on a thread that may call MPI, and is not `Send`.
#[derive(Clone)]
pub struct Envelope {
    pub communicator: Rc<dyn AsRaw<Raw = ffi::MPI_Comm>>,
    pub peer: Rank,
    pub tag: Tag,
}

impl Envelope {
    /// # Safety
    /// MPI is running. Until the operation is complete, it is not dropped, and `buffer` stays readable and unchanged.
    pub unsafe fn start_send(&self, buffer: &MessageBuffer, owner: BufferOwner) -> Operation {
        let (address, count, datatype) = buffer.as_raw();
        // SAFETY: MPI is running, `self` owns the communicator, and `datatype` is committed. The memory that it
        // describes outlives the request.
        Operation::start(owner, None, |request| unsafe {
            ffi::MPI_Isend(address, count, datatype, self.peer, self.tag, self.communicator.as_raw(), request)
        })
    }

    /// Posts a receive for the `probed` message, or else for the next one that matches.
    ///
    /// # Safety
    /// MPI is running. Until the operation is complete, it is not dropped, and `buffer` stays writable and otherwise
    /// unused. Either the message fits in `buffer`, or `buffer` comes from [`MessageBuffer::append_guard`].
    pub unsafe fn start_receive(
        &self,
        buffer: &MessageBuffer,
        owner: BufferOwner,
        probed: Option<ProbedMessage>,
    ) -> Operation {
        let ((address, count, datatype), communicator) = (buffer.as_raw(), self.communicator.as_raw());
        // SAFETY: MPI is running, `self` owns `communicator`, and `datatype` is committed. MPI writes only the memory
        // that it describes, which nothing else uses. A `ProbedMessage` is not `Clone`, so its handle is used once.
        Operation::start(owner, buffer.has_guard.then(|| self.clone()), |request| unsafe {
            let post = || ffi::MPI_Irecv(address, count, datatype, self.peer, self.tag, communicator, request);
            match probed {
                Some(mut message) => ffi::MPI_Imrecv(address, count, datatype, &mut message.handle, request),
                None if !buffer.has_guard => post(),
                // If the message has arrived, MPICH 3.4 raises its size error here, and again in `MPI_Test`.
                None => match catch_error(communicator, post) {
                    code if *request == ffi::RSMPI_REQUEST_NULL => code,
                    _ => ffi::MPI_SUCCESS as c_int,
                },
            }
        })
    }

    /// Waits for the next message that no posted receive matches, and claims it.
    ///
    /// # Safety
    /// MPI is running.
    pub unsafe fn probe_message(&self) -> ProbedMessage {
        // SAFETY: MPI is running, `self` owns the communicator, the outputs are live, and a status is plain integers.
        unsafe {
            let (mut handle, mut status) = (ffi::RSMPI_MESSAGE_NULL, mem::zeroed());
            abort_on_error(ffi::MPI_Mprobe(self.peer, self.tag, self.communicator.as_raw(), &mut handle, &mut status));
            ProbedMessage { handle, bytes: count_bytes(&status) }
        }
    }
}

fn count_bytes(status: &ffi::MPI_Status) -> usize {
    let mut bytes = 0;
    // SAFETY: `status` is initialised, the datatype is predefined, and `bytes` is a live integer.
    abort_on_error(unsafe { ffi::MPI_Get_elements_x(status, ffi::RSMPI_UINT8_T, &mut bytes) });
    bytes as usize
}

/// A message that no other receive can match. Its sender may block until it is received.
pub struct ProbedMessage {
    handle: ffi::MPI_Message,
    pub bytes: usize,
}

#[derive(Clone, Copy)]
pub enum Completion {
    /// A send, or a receive whose size was known beforehand.
    Unchecked,
    /// The size of the message in bytes.
    Received(usize),
    /// Open MPI reports the bytes of the whole message or of the buffer. MPICH may report any value, so it is `None`.
    Truncated(Option<usize>),
    /// The message fits, but ends within an element of a non-contiguous datatype. MPICH does not report its size.
    PartialElement,
    Cancelled,
}

/// A send or receive that this thread has started. It drops `source` and `owner` on completion.
pub struct Operation {
    handle: Cell<ffi::MPI_Request>,
    completion: Cell<Option<Completion>>,
    /// `Some` for a pending receive whose message may have any size.
    source: RefCell<Option<Envelope>>,
    owner: Cell<BufferOwner>,
}

impl Operation {
    fn start(owner: BufferOwner, source: Option<Envelope>, call: impl FnOnce(*mut ffi::MPI_Request) -> c_int) -> Self {
        // SAFETY: this static is a constant that is never written.
        let handle = Cell::new(unsafe { ffi::RSMPI_REQUEST_NULL });
        abort_on_error(call(handle.as_ptr()));
        register_finalize_callback();
        PENDING_COUNT.fetch_add(1, Ordering::Relaxed);
        Self { handle, completion: Cell::new(None), source: RefCell::new(source), owner: Cell::new(owner) }
    }

    pub fn is_complete(&self) -> bool {
        self.completion.get().is_some()
    }

    /// Makes progress, and returns the completion if there is one. Any error but a wrong size aborts the job.
    pub fn test(&self) -> Result<Option<Completion>, MpiError> {
        if !self.is_complete()
            && let Some(completion) = self.test_request()?
        {
            self.completion.set(Some(completion));
            PENDING_COUNT.fetch_sub(1, Ordering::Relaxed);
            drop((self.source.take(), self.owner.take()));
        }
        Ok(self.completion.get())
    }

    /// MPI raises a request's error only in the call that completes the request, whichever call transferred the data.
    fn test_request(&self) -> Result<Option<Completion>, MpiError> {
        require_running()?;
        let (mut is_complete, mut is_cancelled, mut class) = (0, 0, 0);
        // SAFETY: MPI is running, and this thread started the request, which is active. `source` owns the communicator
        // of the request. Every output is live, and a status is plain integers.
        unsafe {
            let mut status = mem::zeroed();
            let mut test = || ffi::MPI_Test(self.handle.as_ptr(), &mut is_complete, &mut status);
            let Some(source) = &*self.source.borrow() else {
                abort_on_error(test());
                return Ok((is_complete != 0).then_some(Completion::Unchecked));
            };
            let code = catch_error(source.communicator.as_raw(), test);
            abort_on_error(ffi::MPI_Error_class(code, &mut class));
            Ok(match class as u32 {
                ffi::MPI_ERR_TRUNCATE => Some(Completion::Truncated(IS_OPEN_MPI.then(|| count_bytes(&status)))),
                ffi::MPI_ERR_TYPE => Some(Completion::PartialElement),
                ffi::MPI_SUCCESS if is_complete == 0 => None,
                _ => {
                    abort_on_error(code);
                    abort_on_error(ffi::MPI_Test_cancelled(&status, &mut is_cancelled));
                    let received = Completion::Received(count_bytes(&status));
                    Some(if is_cancelled != 0 { Completion::Cancelled } else { received })
                }
            })
        }
    }

    /// Whether [`Self::wait`] would return at once.
    pub fn is_ready(&self) -> bool {
        !matches!(self.test(), Ok(None))
    }

    /// Spins, as MPI's own waits do. MPI yields the core where ranks share one.
    pub fn wait(&self) -> Result<Completion, MpiError> {
        loop {
            if let Some(completion) = self.test()? {
                return Ok(completion);
            }
        }
    }

    /// Waits until MPI no longer uses the memory. A receive that has not matched is cancelled, and its source returned.
    pub fn cancel_or_wait(&self) -> Result<Option<Envelope>, MpiError> {
        self.test()?;
        let source = self.source.borrow().clone();
        if source.is_some() {
            // SAFETY: `test` found MPI running and the request active, since it takes `source` on completion.
            abort_on_error(unsafe { ffi::MPI_Cancel(self.handle.as_ptr()) });
        }
        Ok(if let Completion::Cancelled = self.wait()? { source } else { None })
    }
}
