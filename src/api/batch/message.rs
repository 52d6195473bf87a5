//! Regions packed into one message.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;

use bytemuck::Pod;

use super::disjoint::check_disjoint;
use super::plan::BatchPlan;
use super::regions::Regions;
use super::requirements::BufferRequirements;
use crate::api::execute::{Queue, execute_batch};
use crate::api::operands::read_descriptor;
use crate::buffer::{AnyBuffer, AnyBufferMut, ElementType};
use crate::element::{Conversion, ElementArguments, ZeroFill};
use crate::error::{CopyError, Error};
use crate::layout::{Layout, SealedDescriptor};
use crate::plan::{BufferLocation, CopyOperands, CopySpec, StaticInfo};

/// Regions of any layouts, buffers and element types, packed into one message or unpacked from it.
///
/// On a GPU a call is one launch for as many regions as fit in a kernel's parameters. A batch holds no buffer, and
/// threads can share it. After a thread's first call, calls that run on one thread or on a GPU allocate nothing, take
/// no lock and do not block.
///
/// ```
/// # use seqpack::{AnyBuffer, Batch, Descriptor};
/// let mut batch = Batch::new();
/// batch.push::<u8>(0, &Descriptor::new(&[2], &[2], 0)?)?;
/// assert_eq!(batch.push::<[u8; 2]>(1, &Descriptor::new(&[2], &[-1], 1)?)?, 2..6);
///
/// let (gray, pairs) = ([1u8, 2, 3], [[4u8, 5], [6, 7]]);
/// let mut message = vec![0u8; batch.message_bytes()];
/// batch.pack(&[&gray as &dyn AnyBuffer, &pairs], &mut message)?;
/// assert_eq!(message, [1, 3, 6, 7, 4, 5]);
/// # Ok::<(), seqpack::Error>(())
/// ```
#[derive(Default)]
pub struct Batch {
    regions: Regions,
    message_bytes: usize,
    pack: BatchPlan,
    unpack: BatchPlan,
    /// Why some region cannot be a destination. It can still be packed.
    unpack_error: Option<CopyError>,
    disjointness: OnceLock<Result<(), CopyError>>,
}

impl Batch {
    /// A batch with no regions.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a view of `T` elements in the buffer at index `buffer` of each call's list.
    ///
    /// Returns the region's bytes in the message. It follows the previous region, at the next multiple of `T`'s
    /// alignment; the bytes skipped for that are never read or written.
    ///
    /// # Errors
    /// If the layout is invalid, the message would overflow, or that buffer has regions of another type.
    pub fn push<T: Pod>(&mut self, buffer: usize, layout: &(impl Layout + ?Sized)) -> Result<Range<usize>, Error> {
        self.push_with::<T, T>(buffer, layout, ZeroFill)
    }

    /// [`Batch::push`], for a view of `T` elements that are `M` elements in the message.
    ///
    /// Packing applies `conversion`. Unpacking drops the padding and casts back, which is rejected if `T` is `u8` and
    /// `M` is not.
    ///
    /// # Errors
    /// Those of [`Batch::push`] and [`Plan::pack_with`](crate::Plan::pack_with).
    pub fn push_with<T: Pod, M: Pod>(
        &mut self,
        buffer: usize,
        layout: &(impl Layout + ?Sized),
        conversion: impl Conversion<T, M>,
    ) -> Result<Range<usize>, Error> {
        self.push_region(buffer, layout, conversion)
    }

    fn push_region<T: Pod, M: Pod, L: Layout + ?Sized, C: Conversion<T, M>>(
        &mut self,
        buffer: usize,
        layout: &L,
        conversion: C,
    ) -> Result<Range<usize>, Error> {
        let (storage, element, region) = (&mut None, ElementType::of::<T>(), self.regions.len());
        let view = read_descriptor(layout, storage)?.as_descriptor_ref();
        self.regions.requirements.check_element_type(buffer, element)?;
        let start = self.message_bytes.next_multiple_of(align_of::<M>());
        let end = start.saturating_add(view.size().saturating_mul(size_of::<M>()));
        (end <= isize::MAX as usize).ok_or(CopyError::TooLarge { elements: end, element_bytes: 1 })?;

        let (field, message) =
            (BufferLocation { buffer, byte_offset: 0 }, BufferLocation { buffer: 0, byte_offset: start });
        // A pack and an unpack have the same static information.
        let static_info = const { &StaticInfo::new(CopyOperands::Pack(L::OUTLINE)) };
        let (operands, arguments) = (CopyOperands::Pack(view), &conversion.to_arguments());
        self.pack.push(&CopySpec { operands, static_info, op: C::OP, arguments }, field, message)?;
        let (operands, arguments) = (CopyOperands::Unpack(view), &ElementArguments::DEFAULT);
        let unpacked = match C::OP.reverse() {
            Ok(op) => self.unpack.push(&CopySpec { operands, static_info, op, arguments }, message, field),
            Err((src, dst)) => Err(CopyError::IrreversibleConversion { region, src: src.name(), dst: dst.name() }),
        };
        self.unpack_error = self.unpack_error.or(unpacked.err());
        self.regions.push(buffer, element, view);
        (self.message_bytes, self.disjointness) = (end, OnceLock::new());
        Ok(start..end)
    }

    /// Bakes the regions added so far into the GPU kernel, as [`Plan::baked`](crate::Plan::baked) does.
    #[must_use]
    pub fn baked(mut self) -> Self {
        self.pack.bake();
        self.unpack.bake();
        self
    }

    /// The size of the message, whose own element type does not matter.
    pub fn message_bytes(&self) -> usize {
        self.message_bytes
    }

    /// Packs every region into `message`. On a GPU the copy is queued on the message's stream.
    ///
    /// # Errors
    /// With nothing written, if a buffer is missing, too short, of the wrong type or on another device, or the message
    /// has the wrong size.
    pub fn pack(&self, buffers: &[impl AnyBuffer], message: &mut (impl AnyBufferMut + ?Sized)) -> Result<(), Error> {
        self.pack_queued(buffers, message, None)
    }

    /// Unpacks every region from `message`. On a GPU the copy is queued on the first buffer's stream.
    ///
    /// # Errors
    /// As for [`Batch::pack`], and if a region overlaps itself or another.
    pub fn unpack(&self, message: &(impl AnyBuffer + ?Sized), buffers: &mut [impl AnyBufferMut]) -> Result<(), Error> {
        self.unpack_queued(message, buffers, None)
    }

    /// [`Batch::pack`] on `stream`, ordered as [`Plan::run_on`](crate::Plan::run_on) is.
    ///
    /// # Errors
    /// Those of both.
    #[cfg(feature = "cuda")]
    pub fn pack_on<'a>(
        &self,
        stream: impl Into<crate::cuda::Queue<'a>>,
        buffers: &[impl AnyBuffer],
        message: &mut (impl AnyBufferMut + ?Sized),
    ) -> Result<(), Error> {
        self.pack_queued(buffers, message, Some(stream.into()))
    }

    /// [`Batch::unpack`] on `stream`, ordered as [`Plan::run_on`](crate::Plan::run_on) is.
    ///
    /// # Errors
    /// Those of both.
    #[cfg(feature = "cuda")]
    pub fn unpack_on<'a>(
        &self,
        stream: impl Into<crate::cuda::Queue<'a>>,
        message: &(impl AnyBuffer + ?Sized),
        buffers: &mut [impl AnyBufferMut],
    ) -> Result<(), Error> {
        self.unpack_queued(message, buffers, Some(stream.into()))
    }

    fn pack_queued(
        &self,
        buffers: &[impl AnyBuffer],
        message: &mut (impl AnyBufferMut + ?Sized),
        queue: Queue<'_>,
    ) -> Result<(), Error> {
        self.check_message_len(message)?;
        let requirements = [&self.regions.requirements, BufferRequirements::NONE];
        // SAFETY: the requirements cover every region, the message has been checked to hold every region's part of it,
        // and those parts are disjoint.
        unsafe { execute_batch(&self.pack, requirements, || Ok(()), Some(buffers), &mut [message], queue) }
    }

    fn unpack_queued(
        &self,
        message: &(impl AnyBuffer + ?Sized),
        buffers: &mut [impl AnyBufferMut],
        queue: Queue<'_>,
    ) -> Result<(), Error> {
        self.unpack_error.map_or(Ok(()), Err)?;
        self.check_message_len(message)?;
        let check_conflicts = || *self.disjointness.get_or_init(|| check_disjoint(&self.regions, None));
        let requirements = [BufferRequirements::NONE, &self.regions.requirements];
        // SAFETY: the message has been checked to hold every region's part of it, the requirements cover every region,
        // and the check proves the regions disjoint.
        unsafe { execute_batch(&self.unpack, requirements, check_conflicts, Some(&[message]), buffers, queue) }
    }

    fn check_message_len(&self, message: &(impl AnyBuffer + ?Sized)) -> Result<(), CopyError> {
        let given = message.element_count() * message.element_type().bytes;
        (given == self.message_bytes).ok_or(CopyError::MessageLength { bytes: self.message_bytes, given })
    }
}

impl fmt::Debug for Batch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Batch")
            .field("regions", &self.regions.len())
            .field("message_bytes", &self.message_bytes)
            .finish()
    }
}
