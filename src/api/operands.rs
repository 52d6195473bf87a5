//! Reads the descriptors of a call's layouts. `Layout` is a safe trait that may answer differently each time, so each
//! layout is read once.

use crate::error::LayoutError;
use crate::layout::{DescriptorRef, Layout, SealedDescriptor};
use crate::plan::CopyOperands;

/// Borrows the descriptor of `layout`, which is built in `storage` unless the layout holds one.
#[inline(always)]
pub(crate) fn read_descriptor<'a, L: Layout + ?Sized>(
    layout: &'a L,
    storage: &'a mut Option<L::Descriptor>,
) -> Result<&'a L::Descriptor, LayoutError> {
    match layout.stored() {
        Some(descriptor) => Ok(descriptor),
        None => Ok(storage.insert(layout.descriptor()?)),
    }
}

impl<'a, A: Layout + ?Sized, B: Layout + ?Sized> CopyOperands<&'a A, &'a B> {
    #[inline(always)]
    pub(super) fn read_descriptors(
        self,
        first: &'a mut Option<A::Descriptor>,
        second: &'a mut Option<B::Descriptor>,
    ) -> Result<CopyOperands<DescriptorRef<'a>>, LayoutError> {
        Ok(match self {
            Self::Pack(src) => CopyOperands::Pack(read_descriptor(src, first)?.as_descriptor_ref()),
            Self::Unpack(dst) => CopyOperands::Unpack(read_descriptor(dst, first)?.as_descriptor_ref()),
            Self::Copy(src, dst) => CopyOperands::Copy(
                read_descriptor(src, first)?.as_descriptor_ref(),
                read_descriptor(dst, second)?.as_descriptor_ref(),
            ),
        })
    }
}
