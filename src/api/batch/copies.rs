//! Regions copied onto other regions, with no message between.

use std::fmt;
use std::sync::OnceLock;

use bytemuck::Pod;

use super::disjoint::check_disjoint;
use super::plan::BatchPlan;
use super::regions::Regions;
use crate::api::execute::{Queue, execute_batch};
use crate::api::operands::read_descriptor;
use crate::buffer::{AnyBuffer, AnyBufferMut, ElementType};
use crate::element::{Conversion, ZeroFill};
use crate::error::{CopyError, Error};
use crate::layout::{Layout, SealedDescriptor};
use crate::plan::{BufferLocation, CopyOperands, CopySpec, StaticInfo};

/// Many [`copy`](crate::copy) calls as one, with the limits and guarantees of a [`Batch`](crate::Batch).
///
/// This fills a periodic grid's ghost cells in one pass:
///
/// ```
/// # use seqpack::{CopyBatch, Descriptor, Neighbors, halo_regions};
/// let regions = halo_regions(&Descriptor::row_major(&[5])?, &[1], Neighbors::All)?;
/// let mut wrap = CopyBatch::new();
/// for (region, opposite) in regions.iter().zip(regions.iter().rev()) {
///     wrap.push::<i32>(0, &region.send, 0, &opposite.receive)?;
/// }
/// let mut line = [0, 1, 2, 3, 0];
/// wrap.run_within(&mut [&mut line])?;
/// assert_eq!(line, [3, 1, 2, 3, 1]);
/// # Ok::<(), seqpack::Error>(())
/// ```
#[derive(Default)]
pub struct CopyBatch {
    /// The sources' and the destinations'.
    regions: [Regions; 2],
    plan: BatchPlan,
    /// Of the destinations from each other, and from the sources too.
    disjointness: [OnceLock<Result<(), CopyError>>; 2],
}

impl CopyBatch {
    /// A batch with no copies.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a copy of `T` elements from the view `from` of the source at index `src` to the view `to` of the
    /// destination at index `dst`.
    ///
    /// # Errors
    /// As for [`Plan::copy`](crate::Plan::copy), and if either buffer has regions of another type.
    pub fn push<T: Pod>(
        &mut self,
        src: usize,
        from: &(impl Layout + ?Sized),
        dst: usize,
        to: &(impl Layout + ?Sized),
    ) -> Result<(), Error> {
        self.push_with::<T, T>(src, from, dst, to, ZeroFill)
    }

    /// [`CopyBatch::push`], from `S` elements to `D` elements.
    ///
    /// # Errors
    /// Those of [`CopyBatch::push`] and [`Plan::copy_with`](crate::Plan::copy_with).
    pub fn push_with<S: Pod, D: Pod>(
        &mut self,
        src: usize,
        from: &(impl Layout + ?Sized),
        dst: usize,
        to: &(impl Layout + ?Sized),
        conversion: impl Conversion<S, D>,
    ) -> Result<(), Error> {
        self.push_copy([src, dst], from, to, conversion)
    }

    fn push_copy<S: Pod, D: Pod, A: Layout + ?Sized, B: Layout + ?Sized, C: Conversion<S, D>>(
        &mut self,
        buffers: [usize; 2],
        from: &A,
        to: &B,
        conversion: C,
    ) -> Result<(), Error> {
        let (from_storage, to_storage, elements) =
            (&mut None, &mut None, [ElementType::of::<S>(), ElementType::of::<D>()]);
        let views = [
            read_descriptor(from, from_storage)?.as_descriptor_ref(),
            read_descriptor(to, to_storage)?.as_descriptor_ref(),
        ];
        (0..2)
            .try_for_each(|side| self.regions[side].requirements.check_element_type(buffers[side], elements[side]))?;
        let static_info = const { &StaticInfo::new(CopyOperands::Copy(A::OUTLINE, B::OUTLINE)) };
        let (operands, arguments) = (CopyOperands::Copy(views[0], views[1]), &conversion.to_arguments());
        let [src, dst] = buffers.map(|buffer| BufferLocation { buffer, byte_offset: 0 });
        self.plan.push(&CopySpec { operands, static_info, op: C::OP, arguments }, src, dst)?;
        (0..2).for_each(|side| self.regions[side].push(buffers[side], elements[side], views[side]));
        self.disjointness = Default::default();
        Ok(())
    }

    /// Bakes the copies added so far into the GPU kernel, as [`Plan::baked`](crate::Plan::baked) does.
    #[must_use]
    pub fn baked(mut self) -> Self {
        self.plan.bake();
        self
    }

    /// Runs every copy. On a GPU they are queued on the first destination's stream.
    ///
    /// # Errors
    /// With nothing written, if a buffer is missing, too short, of the wrong type or on another device, or if two
    /// copies write the same element.
    pub fn run(&self, sources: &[impl AnyBuffer], destinations: &mut [impl AnyBufferMut]) -> Result<(), Error> {
        self.run_queued(Some(sources), destinations, None)
    }

    /// Runs every copy, with `buffers` as both the sources and the destinations.
    ///
    /// # Errors
    /// As for [`CopyBatch::run`], and if an element is both read and written.
    pub fn run_within(&self, buffers: &mut [impl AnyBufferMut]) -> Result<(), Error> {
        self.run_queued(None::<&[&[u8]]>, buffers, None)
    }

    /// [`CopyBatch::run`] on `stream`, ordered as [`Plan::run_on`](crate::Plan::run_on) is.
    ///
    /// # Errors
    /// Those of both.
    #[cfg(feature = "cuda")]
    pub fn run_on<'a>(
        &self,
        stream: impl Into<crate::cuda::Queue<'a>>,
        sources: &[impl AnyBuffer],
        destinations: &mut [impl AnyBufferMut],
    ) -> Result<(), Error> {
        self.run_queued(Some(sources), destinations, Some(stream.into()))
    }

    /// [`CopyBatch::run_within`] on `stream`.
    ///
    /// # Errors
    /// Those of [`CopyBatch::run_within`] and [`Plan::run_on`](crate::Plan::run_on).
    #[cfg(feature = "cuda")]
    pub fn run_within_on<'a>(
        &self,
        stream: impl Into<crate::cuda::Queue<'a>>,
        buffers: &mut [impl AnyBufferMut],
    ) -> Result<(), Error> {
        self.run_queued(None::<&[&[u8]]>, buffers, Some(stream.into()))
    }

    /// Without `sources`, the copies read from `destinations`.
    fn run_queued(
        &self,
        sources: Option<&[impl AnyBuffer]>,
        destinations: &mut [impl AnyBufferMut],
        queue: Queue<'_>,
    ) -> Result<(), Error> {
        let ([src_regions, dst_regions], is_in_place) = (&self.regions, sources.is_none());
        let disjointness = &self.disjointness[usize::from(is_in_place)];
        let check_conflicts =
            || *disjointness.get_or_init(|| check_disjoint(dst_regions, is_in_place.then_some(src_regions)));
        let requirements = [&src_regions.requirements, &dst_regions.requirements];
        // SAFETY: the requirements cover every region, and give a buffer one element type in both roles. The check
        // proves the destinations disjoint from each other, and from the sources unless the borrows do.
        unsafe { execute_batch(&self.plan, requirements, check_conflicts, sources, destinations, queue) }
    }
}

impl fmt::Debug for CopyBatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("CopyBatch").field("copies", &self.regions[1].len()).finish()
    }
}
