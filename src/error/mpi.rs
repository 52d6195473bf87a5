//! Errors of messages and halo exchanges between ranks.

use super::Error;

/// Why a message or a halo exchange was rejected.
///
/// The destination is unchanged, unless a scope was receiving into it in place with the `DerivedDatatype` packer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant's text explains its fields")]
pub enum MpiError {
    /// MPI is not initialised, or is finalised.
    #[error("MPI is not running: initialise it, and keep its `Universe` alive")]
    NotRunning,
    /// This thread did not initialise MPI, and the threading level is below `Multiple`.
    #[error("only the thread that initialised MPI may use it here, unless the level is `Multiple`")]
    WrongThread,
    /// There is no `rank` among the communicator's `size`.
    #[error("there is no rank {rank} in a communicator of {size}")]
    NoSuchRank { rank: i32, size: i32 },
    /// The `tag` is not in `0..=limit`.
    #[error("tag {tag} is outside this MPI's range of 0 to {limit}")]
    BadTag { tag: i32, limit: i32 },
    /// Rank `from` sends `bytes` bytes to a destination of `expected` bytes.
    #[error("rank {from} sends {bytes} bytes, but the destination has {expected}")]
    WrongSize { from: i32, bytes: usize, expected: usize },
    /// Rank `from` sends a message that does not have the `expected` bytes, and MPI does not report its size.
    #[error("rank {from} sends {} bytes than the destination's {expected}", if *.is_longer { "more" } else { "fewer" })]
    WrongUnknownSize { from: i32, expected: usize, is_longer: bool },
    /// Rank `from` sends more than `max_bytes` to a non-blocking receive with a custom packer.
    #[error(
        "rank {from} sends more than the {max_bytes} bytes reserved for a custom packer: \
         call `Channel::set_max_packed_bytes`, or use a blocking receive"
    )]
    PackedMessageTooLong { from: i32, max_bytes: usize },
    /// Rank `from` sends `bytes` bytes to a packer that takes any number of elements of `element_bytes`.
    #[error("rank {from} sends {bytes} bytes, which is not whole elements of {element_bytes} bytes")]
    PartialElement { from: i32, bytes: usize, element_bytes: usize },
    /// Rank `from` sends a halo of the right size, but of other extents, fields or elements.
    #[error("rank {from} sends a halo whose extents, fields or element sizes differ from this rank's")]
    WrongShape { from: i32 },
    /// A `field` has ghost cells along some `axes`, which have no unique pairing with the communicator's `dimensions`.
    #[error(
        "field {field} has ghost cells along {axes} axes, and the communicator has {dimensions} dimensions: \
         specify which axes are split with `HaloField::with_split_axes`"
    )]
    GhostAxes { field: usize, axes: usize, dimensions: usize },
    /// A `field` with `axis_count` axes lists a split `axis` that is out of range or repeated.
    #[error("field {field} lists split axis {axis}, but split axes must be distinct and less than {axis_count}")]
    InvalidSplitAxis { field: usize, axis: usize, axis_count: usize },
    /// A `field` lists `count` split axes, which is more than the communicator's `dimensions`.
    #[error("field {field} lists {count} split axes, but the communicator has {dimensions} dimensions")]
    TooManySplitAxes { field: usize, count: usize, dimensions: usize },
    /// Another `rank` could not set up its part of the halo exchange.
    #[error("rank {rank} could not set up the halo exchange, and says why")]
    FailedElsewhere { rank: i32 },
    /// The variable `SEQPACK_CUDA_AWARE_MPI` is neither 0 nor 1.
    #[error("SEQPACK_CUDA_AWARE_MPI must be 0 or 1, or unset to ask MPI")]
    CudaAwareSetting,
    /// `begin` was called twice with no `finish` between.
    #[error("the halo exchange has begun already: call `finish` first")]
    AlreadyBegun,
    /// `finish` was called without `begin`.
    #[error("the halo exchange has not begun: call `begin` first")]
    NotBegun,
}

impl From<MpiError> for Error {
    fn from(error: MpiError) -> Self {
        Self::Mpi(error)
    }
}
