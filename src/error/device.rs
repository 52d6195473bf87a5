//! Errors in a device's name.

use super::Label;

/// Why some text is not a [`DeviceId`](crate::DeviceId).
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseDeviceError {
    /// As in `gpu:0`.
    #[error("unknown device type: write cpu, cuda, metal or rocm, with an optional index as in cuda:1")]
    UnknownType,
    /// As in `cuda:`.
    #[error("the device index is missing after the colon")]
    MissingIndex,
    /// As in `cuda:-1`.
    #[error("a device index cannot be negative")]
    NegativeIndex,
    /// As in `cuda:1abc` or `cuda:0x10`.
    #[error("the device index is not a decimal number")]
    IndexNotDecimal,
    /// The index does not fit a `u32`.
    #[error("the device index is over the limit of {}", u32::MAX)]
    IndexTooLarge,
    /// As in `cuda:1:2`.
    #[error("a device has one index, but this has a second colon")]
    ExtraColon,
    /// A character that may be invisible or resemble ASCII, such as a byte order mark or a full-width colon.
    #[error("a device's name is printable ASCII, but this has {0}")]
    StrayCharacter(Label),
}
