//! A copy that is planned once and run many times.

use core::fmt;
use core::marker::PhantomData;

use bytemuck::Pod;

use super::execute::{Operand, PlanSource, Queue, execute_copy};
use super::stored_plan::StoredPlan;
use crate::buffer::{Buffer, BufferMut};
use crate::element::{Conversion, ZeroFill};
use crate::error::Error;
use crate::layout::{Descriptor, Layout, Outline};
use crate::plan::{CopyOperands, CopySpec, StaticInfo};

/// A copy from `T` elements to `U` elements, checked and planned once. It holds no buffer, and threads can share it.
///
/// The first run on a GPU compiles the kernel, or finds it compiled. Later runs with buffers that are aligned alike
/// allocate nothing, take no lock and do not block.
///
/// ```
/// # use seqpack::{Descriptor, Plan};
/// let column = |x| Descriptor::new(&[2], &[3], x);
/// let plan = Plan::pack(&column(0)?)?;
/// let (grid, mut packed) = ([1, 2, 3, 4, 5, 6], [0; 2]);
/// plan.run(&grid, &mut packed)?;
/// assert_eq!(packed, [1, 4]);
/// plan.with(&column(2)?)?.run(&grid, &mut packed)?;
/// assert_eq!(packed, [3, 6]);
/// # Ok::<(), seqpack::Error>(())
/// ```
pub struct Plan<T, U = T> {
    /// Its operation converts `T` to `U`.
    pub(super) stored: StoredPlan,
    /// For a padded layout, its bounding view.
    pub(super) operands: CopyOperands<Descriptor>,
    pub(super) is_padded: bool,
    elements: PhantomData<fn(T) -> U>,
}

impl<T: Pod> Plan<T> {
    /// Plans a [`pack`](crate::pack).
    ///
    /// # Errors
    /// If the layout is invalid, or too large for any buffer.
    pub fn pack<L: Layout + ?Sized>(layout: &L) -> Result<Self, Error> {
        let static_info = const { &StaticInfo::validated(CopyOperands::Pack(get_plannable_outline::<L>())) };
        Self::new(static_info, CopyOperands::<_>::Pack(layout), ZeroFill)
    }

    /// Plans an [`unpack`](crate::unpack).
    ///
    /// # Errors
    /// As for [`Plan::pack`], and if two of the view's indices share an address.
    pub fn unpack<L: Layout + ?Sized>(layout: &L) -> Result<Self, Error> {
        let static_info = const { &StaticInfo::validated(CopyOperands::Unpack(get_plannable_outline::<L>())) };
        Self::new(static_info, CopyOperands::<_>::Unpack(layout), ZeroFill)
    }

    /// Plans a [`copy`](crate::copy).
    ///
    /// # Errors
    /// As for [`Plan::unpack`], and if the layouts' extents differ.
    pub fn copy<A: Layout + ?Sized, B: Layout + ?Sized>(from: &A, to: &B) -> Result<Self, Error> {
        let static_info = const {
            &StaticInfo::validated(CopyOperands::Copy(get_plannable_outline::<A>(), get_plannable_outline::<B>()))
        };
        Self::new(static_info, CopyOperands::Copy(from, to), ZeroFill)
    }
}

/// The outline of a layout that this build can store a plan for.
const fn get_plannable_outline<L: Layout + ?Sized>() -> &'static Outline {
    #[cfg(not(feature = "std"))]
    assert!(
        !<L::Descriptor as crate::layout::SealedDescriptor>::IS_PADDED,
        "a plan for a padded layout needs seqpack's `std` feature"
    );
    L::OUTLINE
}

#[cfg(feature = "std")]
impl<T: Pod, U: Pod> Plan<T, U> {
    /// Plans a [`pack_with`](crate::pack_with). The plan has its own copy of any scale and bias.
    ///
    /// # Errors
    /// As for [`Plan::pack`], and if a scale and bias do not fit their axis.
    pub fn pack_with<L: Layout + ?Sized>(layout: &L, conversion: impl Conversion<T, U>) -> Result<Self, Error> {
        let static_info = const { &StaticInfo::validated(CopyOperands::Pack(L::OUTLINE)) };
        Self::new(static_info, CopyOperands::<_>::Pack(layout), conversion)
    }

    /// Plans an [`unpack_with`](crate::unpack_with).
    ///
    /// # Errors
    /// Those of [`Plan::unpack`] and [`Plan::pack_with`].
    pub fn unpack_with<L: Layout + ?Sized>(layout: &L, conversion: impl Conversion<T, U>) -> Result<Self, Error> {
        let static_info = const { &StaticInfo::validated(CopyOperands::Unpack(L::OUTLINE)) };
        Self::new(static_info, CopyOperands::<_>::Unpack(layout), conversion)
    }

    /// Plans a [`copy_with`](crate::copy_with).
    ///
    /// # Errors
    /// Those of [`Plan::copy`] and [`Plan::pack_with`].
    pub fn copy_with<A: Layout + ?Sized, B: Layout + ?Sized>(
        from: &A,
        to: &B,
        conversion: impl Conversion<T, U>,
    ) -> Result<Self, Error> {
        let static_info = const { &StaticInfo::validated(CopyOperands::Copy(A::OUTLINE, B::OUTLINE)) };
        Self::new(static_info, CopyOperands::Copy(from, to), conversion)
    }
}

impl<T: Pod, U: Pod> Plan<T, U> {
    fn new<A: Layout + ?Sized, B: Layout + ?Sized, C: Conversion<T, U>>(
        static_info: &'static StaticInfo,
        layouts: CopyOperands<&A, &B>,
        conversion: C,
    ) -> Result<Self, Error> {
        let (mut first, mut second) = (None, None);
        let operands = layouts.read_descriptors(&mut first, &mut second)?;
        let stored =
            StoredPlan::new(&CopySpec { operands, static_info, op: C::OP, arguments: &conversion.to_arguments() })?;
        let (is_padded, operands) = (operands.as_strided().is_none(), operands.map(|view| *view.bounding_view()));
        Ok(Self { stored, operands, is_padded, elements: PhantomData })
    }

    /// Bakes the run-time extents and strides into the GPU kernel, as a static layout's are. That costs a compile for
    /// each new shape, and saves a few percent on each run.
    #[must_use]
    pub fn baked(mut self) -> Self {
        self.stored.bake();
        self
    }

    /// Runs the copy. On a GPU it is queued on `dst`'s stream.
    ///
    /// # Errors
    /// With nothing written, if a buffer has the wrong length or the two are on different devices.
    #[inline]
    pub fn run<S, D>(&self, src: &S, dst: &mut D) -> Result<(), Error>
    where
        S: Buffer<Element = T> + ?Sized,
        D: BufferMut<Element = U> + ?Sized,
    {
        self.run_queued(src, dst, None)
    }

    /// Queues the copy on `stream`, after the work already queued on each buffer's own stream,
    /// and before any that follows there.
    ///
    /// # Errors
    /// As for [`Plan::run`], and if the stream is on another device or is being captured.
    #[cfg(feature = "cuda")]
    #[inline]
    pub fn run_on<'a, S, D>(&self, stream: impl Into<crate::cuda::Queue<'a>>, src: &S, dst: &mut D) -> Result<(), Error>
    where
        S: Buffer<Element = T> + ?Sized,
        D: BufferMut<Element = U> + ?Sized,
    {
        self.run_queued(src, dst, Some(stream.into()))
    }

    #[inline]
    fn run_queued<S, D>(&self, src: &S, dst: &mut D, queue: Queue<'_>) -> Result<(), Error>
    where
        S: Buffer<Element = T> + ?Sized,
        D: BufferMut<Element = U> + ?Sized,
    {
        let source = PlanSource::Stored(&self.stored, &self.stored.bounds);
        // SAFETY: the plan converts `T` to `U`, which the buffers hold, and their borrows make them disjoint.
        unsafe { execute_copy::<T>(source, Some(Operand::source(src)), Operand::destination(dst), queue) }
    }

    /// Describes the fused axes, the executor that this CPU runs, and the GPU kernel. For the GPU, it assumes an H100
    /// and buffers that start at an allocation.
    pub fn explain(&self) -> impl fmt::Display + '_ {
        &self.stored
    }
}

impl<T, U> fmt::Debug for Plan<T, U> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Plan").field(&self.operands).finish()
    }
}
