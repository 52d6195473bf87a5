//! A plan that is run on layouts other than those it was made from.

use core::fmt;

use bytemuck::Pod;

use super::execute::{Operand, PlanSource, Queue, execute_copy};
use super::plan::Plan;
use crate::buffer::{Buffer, BufferMut};
use crate::element::ElementOp;
use crate::error::{CopyError, Error};
use crate::layout::{Descriptor, Layout};
use crate::plan::{CopyBounds, CopyOperands, CopySpec, StaticInfo};

impl<T: Pod, U: Pod> Plan<T, U> {
    /// The same pack or unpack with new run-time values in its layout, which each run reads.
    ///
    /// If only the offset has changed, as for the next slot of a cache, an unpadded copy is not planned again. New extents
    /// or strides are planned as [`pack`](crate::pack) would, and are passed to the kernel as arguments.
    ///
    /// # Errors
    /// If the plan is of a copy between two layouts.
    #[inline]
    pub fn with<'a, L: Layout + ?Sized>(&'a self, layout: &'a L) -> Result<Retargeted<'a, T, U, L>, Error> {
        let layouts = match self.operands {
            CopyOperands::Pack(_) => CopyOperands::Pack(layout),
            CopyOperands::Unpack(_) => CopyOperands::Unpack(layout),
            CopyOperands::Copy(..) => return Err(CopyError::LayoutCount { planned: 2 }.into()),
        };
        // A pack and an unpack have the same static information.
        Ok(Retargeted { plan: self, layouts, static_info: const { &StaticInfo::new(CopyOperands::Pack(L::OUTLINE)) } })
    }

    /// [`Plan::with`], for a copy between two layouts.
    ///
    /// # Errors
    /// If the plan is of a pack or an unpack.
    #[inline]
    pub fn with_both<'a, A: Layout + ?Sized, B: Layout + ?Sized>(
        &'a self,
        from: &'a A,
        to: &'a B,
    ) -> Result<Retargeted<'a, T, U, A, B>, Error> {
        let CopyOperands::Copy(..) = self.operands else { return Err(CopyError::LayoutCount { planned: 1 }.into()) };
        let static_info = const { &StaticInfo::validated(CopyOperands::Copy(A::OUTLINE, B::OUTLINE)) };
        Ok(Retargeted { plan: self, layouts: CopyOperands::Copy(from, to), static_info })
    }
}

/// A [`Plan`] with new run-time values, from [`Plan::with`].
pub struct Retargeted<'a, T, U = T, A: ?Sized = Descriptor, B: ?Sized = A> {
    plan: &'a Plan<T, U>,
    layouts: CopyOperands<&'a A, &'a B>,
    static_info: &'static StaticInfo,
}

impl<T: Pod, U: Pod, A: Layout + ?Sized, B: Layout + ?Sized> Retargeted<'_, T, U, A, B> {
    /// As [`Plan::run`].
    ///
    /// # Errors
    /// Those of [`Plan::run`], and those of making a plan.
    #[inline]
    pub fn run<S, D>(&self, src: &S, dst: &mut D) -> Result<(), Error>
    where
        S: Buffer<Element = T> + ?Sized,
        D: BufferMut<Element = U> + ?Sized,
    {
        self.run_queued(src, dst, None)
    }

    /// As [`Plan::run_on`].
    ///
    /// # Errors
    /// Those of [`Plan::run_on`], and those of making a plan.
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
        let (stored, mut first, mut second) = (&self.plan.stored, None, None);
        let (operands, op) = (self.layouts.read_descriptors(&mut first, &mut second)?, stored.plan.op);
        let (src, dst) = (Some(Operand::source(src)), Operand::destination(dst));
        // SAFETY: `op` converts `T` to `U`, which the buffers hold, and their borrows make them disjoint. The stored
        // plan is used directly only if planning would reproduce it: it has no predicates, and the strides are equal.
        unsafe {
            if !self.plan.is_padded
                && !matches!(op, ElementOp::Normalize { .. })
                && operands.as_strided().is_some_and(|operands| has_same_strides(operands, &self.plan.operands))
            {
                return execute_copy::<T>(PlanSource::Stored(stored, &CopyBounds::new(operands, op)?), src, dst, queue);
            }
            let spec = CopySpec { operands, static_info: self.static_info, op, arguments: &stored.arguments.as_ref() };
            execute_copy::<T>(PlanSource::Unplanned(&spec, Some(stored)), src, dst, queue)
        }
    }
}

/// Whether the operands differ at most in their offsets.
#[inline]
fn has_same_strides(new: CopyOperands<&Descriptor>, planned: &CopyOperands<Descriptor>) -> bool {
    // A loop over a few numbers is faster than a call to `memcmp`.
    let is_same = |a: &Descriptor, b: &Descriptor| {
        a.rank() == b.rank()
            && (0..a.rank()).all(|axis| (a.extent(axis), a.stride(axis)) == (b.extent(axis), b.stride(axis)))
    };
    match (new, planned) {
        (CopyOperands::Pack(a), CopyOperands::Pack(b)) | (CopyOperands::Unpack(a), CopyOperands::Unpack(b)) => {
            is_same(a, b)
        }
        (CopyOperands::Copy(src, dst), CopyOperands::Copy(a, b)) => is_same(src, a) && is_same(dst, b),
        _ => false,
    }
}

impl<T, U, A: ?Sized, B: ?Sized> fmt::Debug for Retargeted<'_, T, U, A, B> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Retargeted").field("plan", self.plan).finish_non_exhaustive()
    }
}
