//! Copies out of and into views.

use super::View;
#[cfg(feature = "std")]
use super::owned::OwnedBuffer;
use super::storage::{Access, Storage, StorageMut};
use crate::api::{Operand, StaticPlan, copy_once};
use crate::buffer::{Memory, MemoryMut};
use crate::element::ZeroFill;
use crate::plan::CopyOperands;
use crate::{Buffer, BufferMut, Descriptor, Error, Layout};

impl<B: Storage, L: Layout<Descriptor = Descriptor> + ?Sized, P> View<B, L, P> {
    /// [`pack`](crate::pack), with this view as the source.
    ///
    /// # Errors
    /// Those of [`pack`](crate::pack).
    #[inline]
    pub fn pack_into<D: BufferMut<Element = B::Element> + ?Sized>(&self, packed: &mut D) -> Result<(), Error> {
        // SAFETY: `packed` is a buffer of this element type, and its mutable borrow is disjoint from the view.
        unsafe { self.pack_into_operand(Operand::destination(packed)) }
    }

    /// # Safety
    /// `dst` is valid for writes of its elements, which have the view's element type and are disjoint from the view.
    #[inline(always)]
    unsafe fn pack_into_operand(&self, dst: Operand<MemoryMut<'_>>) -> Result<(), Error> {
        let plan = const { &StaticPlan::new::<B::Element>(CopyOperands::Pack(L::OUTLINE)) };
        let (layouts, src) = (CopyOperands::<_>::Pack(&self.layout), Some(to_source(&self.buffer, self.descriptor())));
        // SAFETY: `plan` is for this layout and element type, which both operands hold. The storage holds the view, and
        // `dst` is writable and disjoint from it.
        unsafe { copy_once::<B::Element, _, _, _, _>(plan, layouts, ZeroFill, src, dst) }
    }

    /// [`unpack`](crate::unpack), with this view as the destination.
    ///
    /// # Errors
    /// Those of [`unpack`](crate::unpack).
    #[inline]
    pub fn unpack_from<S: Buffer<Element = B::Element> + ?Sized>(&mut self, packed: &S) -> Result<(), Error>
    where
        B: StorageMut,
    {
        let plan = const { &StaticPlan::new::<B::Element>(CopyOperands::Unpack(L::OUTLINE)) };
        let (layouts, dst) =
            (CopyOperands::<_>::Unpack(&self.layout), to_destination(&mut self.buffer, self.layout.get()));
        // SAFETY: `plan` is for this layout and element type, which both operands hold. The storage holds the view, and
        // the borrows make the operands disjoint.
        unsafe { copy_once::<B::Element, _, _, _, _>(plan, layouts, ZeroFill, Some(Operand::source(packed)), dst) }
    }

    /// [`copy`](crate::copy), from another view to this one.
    ///
    /// # Errors
    /// Those of [`copy`](crate::copy).
    #[inline]
    pub fn copy_from<S, K, Q>(&mut self, other: &View<S, K, Q>) -> Result<(), Error>
    where
        B: StorageMut,
        S: Storage<Element = B::Element>,
        K: Layout<Descriptor = Descriptor> + ?Sized,
    {
        let plan = const { &StaticPlan::new::<B::Element>(CopyOperands::Copy(K::OUTLINE, L::OUTLINE)) };
        let (src, layouts) =
            (to_source(&other.buffer, other.descriptor()), CopyOperands::Copy(&other.layout, &self.layout));
        let dst = to_destination(&mut self.buffer, self.layout.get());
        // SAFETY: `plan` is for these layouts and this element type, which both operands hold. Each storage holds its
        // view, and the borrows make their elements disjoint.
        unsafe { copy_once::<B::Element, _, _, _, _>(plan, layouts, ZeroFill, Some(src), dst) }
    }

    /// A buffer of [`View::size`] zeros on the view's device, ready to receive its packed form.
    ///
    /// # Errors
    /// If there is no memory for it.
    #[cfg(feature = "std")]
    pub fn allocate_packed(&self) -> Result<B::Owned, Error> {
        B::Owned::allocate_zeroed(self.get_memory(), self.size())
    }

    /// A packed copy in a new buffer. On a GPU it is allocated and filled on the stream of the view's buffer.
    ///
    /// # Errors
    /// If there is no memory for it, or the device fails.
    #[cfg(feature = "std")]
    #[inline]
    pub fn to_packed(&self) -> Result<B::Owned, Error> {
        // SAFETY: the operand is a new allocation of this element type. A pack reads none of its destination, and writes
        // all of it unless it returns an error.
        unsafe { B::Owned::allocate_with(self.get_memory(), self.size(), |dst| self.pack_into_operand(dst)) }
    }
}

#[inline(always)]
fn to_source<'a, B: Storage + ?Sized>(storage: &'a B, view: &Descriptor) -> Operand<Memory<'a>> {
    match storage.access() {
        Access::Buffer(buffer) => Operand::source(buffer),
        Access::Pointer(address) => Operand::host_source(address, view.required_len()),
    }
}

#[inline(always)]
fn to_destination<'a, B: StorageMut>(storage: &'a mut B, view: &Descriptor) -> Operand<MemoryMut<'a>> {
    match storage.access_mut() {
        Access::Buffer(buffer) => Operand::destination(buffer),
        Access::Pointer(address) => Operand::host_destination(address, view.required_len()),
    }
}
