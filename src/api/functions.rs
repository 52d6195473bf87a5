//! The one-call copies.

use super::execute::{Operand, PlanSource, execute_copy};
use super::operands::read_descriptor;
use super::stored_plan::StaticPlan;
use crate::buffer::{Buffer, BufferMut, Memory, MemoryMut};
use crate::element::{Conversion, ZeroFill};
use crate::error::{CopyError, Error};
use crate::layout::{Descriptor, Layout};
use crate::plan::{CopyOperands, CopySpec};

/// Copies the view that `layout` describes out of `src` into `dst`, in row-major order. Padding becomes zeros.
///
/// On a GPU the copy is queued on `dst`'s stream, and the call returns at once.
///
/// ```
/// # use seqpack::{Descriptor, pack};
/// let transposed = Descriptor::new(&[2, 3], &[1, 2], 0)?;
/// let mut packed = [0; 6];
/// pack(&transposed, &[0, 1, 2, 3, 4, 5], &mut packed)?;
/// assert_eq!(packed, [0, 2, 4, 1, 3, 5]);
/// # Ok::<(), seqpack::Error>(())
/// ```
///
/// # Errors
/// With nothing written, if the view does not fit in `src`, `dst` does not have exactly the view's size, or the two
/// are on different devices.
#[inline]
pub fn pack<L, S, D>(layout: &L, src: &S, dst: &mut D) -> Result<(), Error>
where
    L: Layout + ?Sized,
    S: Buffer + ?Sized,
    D: BufferMut<Element = S::Element> + ?Sized,
{
    let plan = const { &StaticPlan::new::<S::Element>(CopyOperands::Pack(L::OUTLINE)) };
    // SAFETY: `plan` is for these layouts and this element type.
    unsafe { copy_buffers(plan, CopyOperands::<_>::Pack(layout), ZeroFill, src, dst) }
}

/// The reverse of [`pack`]: copies the packed `src` into the view of `dst`, and touches nothing else in `dst`.
/// The elements of `src` that correspond to padding are dropped.
///
/// # Errors
/// As for [`pack`], and if two of the view's indices share an address. For a static layout, that does not build.
#[inline]
pub fn unpack<L, S, D>(layout: &L, src: &S, dst: &mut D) -> Result<(), Error>
where
    L: Layout + ?Sized,
    S: Buffer + ?Sized,
    D: BufferMut<Element = S::Element> + ?Sized,
{
    let plan = const { &StaticPlan::new::<S::Element>(CopyOperands::Unpack(L::OUTLINE)) };
    // SAFETY: `plan` is for these layouts and this element type.
    unsafe { copy_buffers(plan, CopyOperands::<_>::Unpack(layout), ZeroFill, src, dst) }
}

/// Copies the view `from` of `src` to the view `to` of `dst`, index by index. Padding in `from` is read as zeros,
/// and padding in `to` is not written.
///
/// # Errors
/// As for [`unpack`], and if the layouts' extents differ. For extents that the compiler knows, that does not build.
#[inline]
pub fn copy<A, B, S, D>(from: &A, src: &S, to: &B, dst: &mut D) -> Result<(), Error>
where
    A: Layout + ?Sized,
    B: Layout + ?Sized,
    S: Buffer + ?Sized,
    D: BufferMut<Element = S::Element> + ?Sized,
{
    let plan = const { &StaticPlan::new::<S::Element>(CopyOperands::Copy(A::OUTLINE, B::OUTLINE)) };
    // SAFETY: `plan` is for these layouts and this element type.
    unsafe { copy_buffers(plan, CopyOperands::Copy(from, to), ZeroFill, src, dst) }
}

/// [`pack`], with a [`Conversion`].
///
/// # Errors
/// As for [`pack`], and if a scale and bias do not fit their axis.
pub fn pack_with<L, S, D>(
    layout: &L,
    src: &S,
    dst: &mut D,
    conversion: impl Conversion<S::Element, D::Element>,
) -> Result<(), Error>
where
    L: Layout + ?Sized,
    S: Buffer + ?Sized,
    D: BufferMut + ?Sized,
{
    let plan = const { &StaticPlan::deferred(CopyOperands::Pack(L::OUTLINE)) };
    // SAFETY: `plan` has no schedule.
    unsafe { copy_buffers(plan, CopyOperands::<_>::Pack(layout), conversion, src, dst) }
}

/// [`unpack`], with a [`Conversion`].
///
/// # Errors
/// Those of [`unpack`] and [`pack_with`].
pub fn unpack_with<L, S, D>(
    layout: &L,
    src: &S,
    dst: &mut D,
    conversion: impl Conversion<S::Element, D::Element>,
) -> Result<(), Error>
where
    L: Layout + ?Sized,
    S: Buffer + ?Sized,
    D: BufferMut + ?Sized,
{
    let plan = const { &StaticPlan::deferred(CopyOperands::Unpack(L::OUTLINE)) };
    // SAFETY: `plan` has no schedule.
    unsafe { copy_buffers(plan, CopyOperands::<_>::Unpack(layout), conversion, src, dst) }
}

/// [`copy`], with a [`Conversion`].
///
/// # Errors
/// Those of [`copy`] and [`pack_with`].
pub fn copy_with<A, B, S, D>(
    from: &A,
    src: &S,
    to: &B,
    dst: &mut D,
    conversion: impl Conversion<S::Element, D::Element>,
) -> Result<(), Error>
where
    A: Layout + ?Sized,
    B: Layout + ?Sized,
    S: Buffer + ?Sized,
    D: BufferMut + ?Sized,
{
    let plan = const { &StaticPlan::deferred(CopyOperands::Copy(A::OUTLINE, B::OUTLINE)) };
    // SAFETY: `plan` has no schedule.
    unsafe { copy_buffers(plan, CopyOperands::Copy(from, to), conversion, src, dst) }
}

/// Copies between two disjoint views of one buffer.
///
/// ```
/// # use seqpack::{Descriptor, copy_within};
/// let mut grid = [1, 2, 0, 3, 4, 0];
/// let column = |x| Descriptor::new(&[2], &[3], x);
/// copy_within(&column(0)?, &column(2)?, &mut grid)?;
/// assert_eq!(grid, [1, 2, 1, 3, 4, 3]);
/// # Ok::<(), seqpack::Error>(())
/// ```
///
/// # Errors
/// As for [`copy`], and if the views share an element.
#[inline]
pub fn copy_within<A, B, D>(from: &A, to: &B, buffer: &mut D) -> Result<(), Error>
where
    A: Layout<Descriptor = Descriptor> + ?Sized,
    B: Layout<Descriptor = Descriptor> + ?Sized,
    D: BufferMut + ?Sized,
{
    let (mut from_storage, mut to_storage) = (None, None);
    let (from, to) = (read_descriptor(from, &mut from_storage)?, read_descriptor(to, &mut to_storage)?);
    from.check_disjoint(to).map_err(CopyError::Overlap)?;
    let plan = const { &StaticPlan::deferred(CopyOperands::Copy(A::OUTLINE, B::OUTLINE)) };
    let (layouts, dst) = (CopyOperands::Copy(from, to), Operand::destination(buffer));
    // SAFETY: `plan` has no schedule, both views are in one borrowed buffer of this element type, and they are disjoint.
    unsafe { copy_once::<D::Element, _, _, _, _>(plan, layouts, ZeroFill, None, dst) }
}

/// # Safety
/// If `plan` has a schedule, it is for `layouts` and `S::Element`, and `conversion` is [`ZeroFill`].
#[inline(always)]
unsafe fn copy_buffers<A: Layout + ?Sized, B: Layout + ?Sized, S: Buffer + ?Sized, D: BufferMut + ?Sized>(
    plan: &'static StaticPlan,
    layouts: CopyOperands<&A, &B>,
    conversion: impl Conversion<S::Element, D::Element>,
    src: &S,
    dst: &mut D,
) -> Result<(), Error> {
    // SAFETY: any schedule matches the call, the conversion has the buffers' types, and the borrows make them disjoint.
    unsafe { copy_once(plan, layouts, conversion, Some(Operand::source(src)), Operand::destination(dst)) }
}

/// # Safety
/// If `plan` has a schedule, it is for `layouts` and `S`, and `conversion` is [`ZeroFill`]. The operands hold `S` and
/// `D`. Each is one allocation, in which the call may access the elements of its view, and those are disjoint.
#[inline(always)]
pub(crate) unsafe fn copy_once<S, D, A: Layout + ?Sized, B: Layout + ?Sized, C: Conversion<S, D>>(
    plan: &'static StaticPlan,
    layouts: CopyOperands<&A, &B>,
    conversion: C,
    src: Option<Operand<Memory<'_>>>,
    dst: Operand<MemoryMut<'_>>,
) -> Result<(), Error> {
    let (mut first, mut second, arguments, spec) = (None, None, &conversion.to_arguments(), &mut None);
    let source = match &plan.scheduled {
        Some(scheduled) => PlanSource::Static(scheduled),
        None => {
            let operands = layouts.read_descriptors(&mut first, &mut second)?;
            let spec = spec.insert(CopySpec { operands, static_info: &plan.info, op: C::OP, arguments });
            PlanSource::Unplanned(spec, None)
        }
    };
    // SAFETY: the schedule's operation and `C::OP` have the operands' types, whose views are accessible and disjoint.
    unsafe { execute_copy::<S>(source, src, dst, None) }
}
