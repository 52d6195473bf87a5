//! The checks of a copy's layouts, and the buffer bounds that follow from them.

use super::spec::{CopyOperands, StaticInfo};
use crate::element::ElementOp;
use crate::error::message::{const_try, const_unwrap};
use crate::error::{CopyError, Side};
use crate::layout::{DescriptorRef, Outline};
use crate::seq::algorithms::const_for;

/// The addresses that one operand covers in its buffer, in elements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct OperandBounds {
    /// The lowest address, from which a plan's offsets count.
    pub start: usize,
    pub required_len: usize,
    /// Whether the buffer must have exactly `required_len` elements.
    is_packed: bool,
}

impl OperandBounds {
    #[inline(always)]
    const fn of_view(view: DescriptorRef<'_>) -> Self {
        Self {
            start: view.bounding_view().lowest_address(),
            required_len: view.bounding_view().required_len(),
            is_packed: false,
        }
    }

    #[inline(always)]
    const fn of_packed(view: DescriptorRef<'_>) -> Self {
        Self { start: 0, required_len: view.size(), is_packed: true }
    }

    #[inline(always)]
    pub const fn check_buffer_len(&self, side: Side, len: usize) -> Result<(), CopyError> {
        if self.is_packed && len != self.required_len {
            Err(CopyError::PackedLength { side, size: self.required_len, len })
        } else if len < self.required_len {
            Err(CopyError::BufferTooShort { side, needed: self.required_len, len })
        } else {
            Ok(())
        }
    }
}

/// The bounds of both operands of a copy whose layouts are valid.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CopyBounds {
    pub src: OperandBounds,
    pub dst: OperandBounds,
    /// Whether the copy writes no byte.
    pub is_empty: bool,
}

impl CopyBounds {
    /// Checks that the operands have equal extents, and that no two destination indices share an address.
    #[inline(always)]
    pub const fn new(operands: CopyOperands<DescriptorRef<'_>>, op: ElementOp) -> Result<Self, CopyError> {
        let (src, dst) = match operands {
            CopyOperands::Pack(src) => (OperandBounds::of_view(src), OperandBounds::of_packed(src)),
            CopyOperands::Unpack(dst) => {
                const_try!(check_unique(dst));
                (OperandBounds::of_packed(dst), OperandBounds::of_view(dst))
            }
            CopyOperands::Copy(src, dst) => {
                let (from, to) = (src.extents(), dst.extents());
                const_try!(check_ranks(from.len(), to.len()));
                const_for!(0..from.len(), |axis| const_try!(check_extents(axis, from[axis], to[axis])));
                const_try!(check_unique(dst));
                (OperandBounds::of_view(src), OperandBounds::of_view(dst))
            }
        };
        Ok(Self { src, dst, is_empty: dst.required_len == 0 || op.dst_bytes() == 0 })
    }

    /// [`Self::new`], for a copy that is planned before its buffers exist: no byte offset may overflow either.
    pub const fn without_buffers(operands: CopyOperands<DescriptorRef<'_>>, op: ElementOp) -> Result<Self, CopyError> {
        let bounds = const_try!(Self::new(operands, op));
        const_try!(check_byte_size(bounds.src.required_len, op.src_bytes()));
        const_try!(check_byte_size(bounds.dst.required_len, op.dst_bytes()));
        Ok(bounds)
    }

    /// The lowest address of the source and of the destination, in bytes.
    #[inline(always)]
    pub const fn start_bytes(&self, op: ElementOp) -> [usize; 2] {
        [self.src.start * op.src_bytes(), self.dst.start * op.dst_bytes()]
    }
}

impl StaticInfo {
    /// [`Self::new`] for constants: an error that does not depend on run-time values stops the build.
    #[track_caller]
    pub const fn validated(outlines: CopyOperands<&'static Outline>) -> Self {
        const_unwrap!(check_outlines(outlines));
        Self::new(outlines)
    }
}

const fn check_outlines(outlines: CopyOperands<&Outline>) -> Result<(), CopyError> {
    if let CopyOperands::Copy(src, dst) = outlines
        && let (Some(src_rank), Some(dst_rank)) = (src.rank(), dst.rank())
    {
        const_try!(check_ranks(src_rank, dst_rank));
        const_for!(0..src_rank, |axis| if let (Some(from), Some(to)) = (src.extent(axis), dst.extent(axis)) {
            const_try!(check_extents(axis, from, to));
        });
    }
    match outlines.to_array()[1] {
        Some(dst) if let Some(dst) = dst.descriptor() => check_unique(DescriptorRef::Strided(dst)),
        Some(dst) if let Some(dst) = dst.padded_descriptor() => check_unique(DescriptorRef::Padded(dst)),
        _ => Ok(()),
    }
}

/// Rejects more elements than any buffer can hold.
pub(super) const fn check_byte_size(elements: usize, element_bytes: usize) -> Result<(), CopyError> {
    match elements.saturating_mul(element_bytes) > isize::MAX as usize {
        true => Err(CopyError::TooLarge { elements, element_bytes }),
        false => Ok(()),
    }
}

#[inline(always)]
const fn check_ranks(src: usize, dst: usize) -> Result<(), CopyError> {
    if src == dst { Ok(()) } else { Err(CopyError::RanksDiffer { src, dst }) }
}

#[inline(always)]
const fn check_extents(axis: usize, src: usize, dst: usize) -> Result<(), CopyError> {
    if src == dst { Ok(()) } else { Err(CopyError::ExtentsDiffer { axis, src, dst }) }
}

#[inline(always)]
const fn check_unique(dst: DescriptorRef<'_>) -> Result<(), CopyError> {
    match dst.check_unique() {
        Ok(()) => Ok(()),
        Err(error) => Err(CopyError::Overlap(error)),
    }
}
