//! The errors of sequence operations.

use core::fmt;

use super::message::{Message, message, raise_error};

/// The start of a list, kept to name it in an error. It is short so that a `Result` stays small.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Excerpt {
    len: usize,
    head: [i64; Self::SHOWN],
}

impl Excerpt {
    const SHOWN: usize = 8;

    pub const fn of(list: &[i64]) -> Self {
        let (mut head, shown) = ([0; _], if list.len() < Self::SHOWN { list.len() } else { Self::SHOWN });
        head.split_at_mut(shown).0.copy_from_slice(list.split_at(shown).0);
        Self { len: list.len(), head }
    }

    const fn text(&self) -> Message {
        if self.len <= Self::SHOWN {
            return message!(self.head.split_at(self.len).0);
        }
        let closed = message!(&self.head);
        message!(closed.to_str().split_at(closed.len() - 1).0, ", ..]")
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fault {
    Index { index: i128, list: Excerpt },
    SplitPosition { at: usize, list: Excerpt },
    Repeated { value: i64, map: Excerpt },
    OutOfRange { value: i64, map: Excerpt },
    Lengths { left: usize, right: Excerpt },
    Empty { action: &'static str },
    Overflow { left: i64, operator: &'static str, right: i64 },
    Total { name: &'static str, list: Excerpt },
    DivisionByZero { left: i64, operator: &'static str },
    TooLong { len: u128, limit: usize },
    ZeroStep,
    NotANumber { list: Excerpt },
    NotASequence { value: i64 },
    Mask { value: i64, mask: Excerpt },
    DoesNotFit { value: i128, target: &'static str },
}

impl Fault {
    pub const fn error(self) -> SequenceError {
        SequenceError(self)
    }
}

/// Why an operation on a sequence failed. It prints the same message as the corresponding compile error.
#[derive(Clone, Copy, PartialEq, Eq, thiserror::Error)]
#[error("{}", self.message().to_str())]
pub struct SequenceError(Fault);

impl SequenceError {
    pub(crate) const fn message(&self) -> Message {
        match self.0 {
            Fault::Index { index, list } => {
                message!("index ", index, " is out of range for ", list.text(), ", whose length is ", list.len)
            }
            Fault::SplitPosition { at, list } => {
                message!("position ", at, " is out of range for ", list.text(), ", whose length is ", list.len)
            }
            Fault::Repeated { value, map } => message!(map.text(), " is not a permutation: ", value, " appears twice"),
            Fault::OutOfRange { value, map } => {
                message!(map.text(), " is not a permutation: ", value, " is outside 0..", map.len)
            }
            Fault::Lengths { left, right } => {
                message!("lengths differ: ", right.text(), " has length ", right.len, ", but ", left, " is needed")
            }
            Fault::Empty { action } => message!("cannot ", action, " of an empty sequence"),
            Fault::Overflow { left, operator, right } => {
                message!("overflow: ", left, " ", operator, " ", right, " does not fit in an i64")
            }
            Fault::Total { name, list } => {
                message!("overflow: the ", name, " of ", list.text(), " does not fit in an i64")
            }
            Fault::DivisionByZero { left, operator } => message!("division by zero: ", left, " ", operator, " 0"),
            Fault::TooLong { len, limit } => {
                message!("too long: ", len, " values, but a sequence holds at most ", limit)
            }
            Fault::ZeroStep => message!("the step of a range cannot be 0"),
            Fault::NotASequence { value } => message!("expected a sequence, found the number ", value),
            Fault::NotANumber { list } => message!("expected a number, found the sequence ", list.text()),
            Fault::Mask { value, mask } => message!(mask.text(), " is not a mask: ", value, " is neither 0 nor 1"),
            Fault::DoesNotFit { value, target } => message!(value, " is out of range for ", target),
        }
    }

    #[cold]
    #[track_caller]
    pub(crate) const fn raise(&self) -> ! {
        raise_error(self.message())
    }
}

impl fmt::Debug for SequenceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("SequenceError").field(&self.message()).finish()
    }
}
