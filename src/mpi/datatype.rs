//! Describes views and contiguous runs of any length to MPI.

use std::ffi::c_void;

use ::mpi::datatype::{
    DatatypeRef, Equivalence, SystemDatatype, UncommittedDatatype, UncommittedUserDatatype, UserDatatype,
};
use ::mpi::raw::AsRaw;
use ::mpi::{Address, Count, ffi};
use bytemuck::Pod;

use super::environment::{IS_OPEN_MPI, require_mpi_thread};
use super::staging::MemorySpace;
use crate::element::ElementOp;
use crate::error::CopyError;
use crate::layout::DescriptorRef;
use crate::plan::{CopyBounds, CopyOperands, InlinePlan, StaticMask};
use crate::view::{AsView, Packer, Storage};
use crate::{Descriptor, Error, Layout};

/// The memory that [`MessageBuffer::append_guard`] needs: the size of the widest basic type.
pub(super) const GUARD_BYTES: usize = 8;
/// MPI counts in `int`s, so longer runs are split into chunks of this length.
const CHUNK_LEN: usize = 1 << 30;
/// The chunk length of a run whose displacements are listed.
const INDEXED_CHUNK_LEN: usize = 64;

/// The packer that leaves a view where it is, and gives MPI a derived [`datatype`] of its strides.
///
/// Where MPI cannot borrow the memory, as on a GPU, it is the deep copy. The message is the same either way.
#[derive(Clone, Copy, Debug, Default)]
pub struct DerivedDatatype;

impl<B: Storage + ?Sized> Packer<B> for DerivedDatatype {
    const PASSES_STRIDES: bool = true;
}

/// A datatype of which one item, at the start of a buffer of `T`, is the view `layout` in packed order.
///
/// If `T` is `f32`, `f64`, an integer of up to 64 bits or an array of those, it is made of the matching MPI type, so
/// `MPI_Accumulate` can combine it. Any other `T` is opaque unsigned integers as wide as its alignment, up to 64 bits.
///
/// # Errors
/// If the layout is invalid or too large for any buffer, MPI is not running, or this thread may not call it.
pub fn datatype<T: Pod>(layout: &(impl Layout<Descriptor = Descriptor> + ?Sized)) -> Result<UserDatatype, Error> {
    require_mpi_thread()?;
    let view = layout.descriptor()?;
    let operands = CopyOperands::Pack(DescriptorRef::Strided(&view));
    let mut plan = <InlinePlan>::scalar(ElementOp::identity::<T>());
    let bounds = CopyBounds::without_buffers(operands, plan.op)?;
    plan.add_strided_axes(CopyOperands::Pack(&view), StaticMask::NONE, &bounds);
    let (basic_type, element_bytes) = (BasicType::of::<T>(), size_of::<T>() as Address);
    if bounds.is_empty {
        return Ok(UserDatatype::contiguous(0, &basic_type.datatype));
    }

    let (run, outer) = match plan.nest.axes.as_slice() {
        [inner, outer @ ..] if inner.src == 1 => (inner.extent, outer),
        axes => (1, axes),
    };
    let scalar_count = run * size_of::<T>() / basic_type.bytes;
    let mut whole = repeat_datatype(scalar_count, basic_type.bytes as Address, &basic_type.datatype);
    for axis in outer {
        whole = repeat_datatype(axis.extent, axis.src as Address * element_bytes, &whole);
    }
    Ok(UserDatatype::heterogeneous_indexed_block(1, &[view.offset() as Address * element_bytes], &whole))
}

/// `count` of `inner`, `stride` bytes apart.
fn repeat_datatype(count: usize, stride: Address, inner: &impl UncommittedDatatype) -> UncommittedUserDatatype {
    // Open MPI takes a stride of −1 to mean "no stride given", and goes forwards. So list the displacements.
    let chunk_len = if stride == -1 { INDEXED_CHUNK_LEN } else { CHUNK_LEN };
    if count <= chunk_len && stride == -1 {
        let displacements: Vec<_> = (0..count as Address).map(|index| -index).collect();
        return UncommittedUserDatatype::heterogeneous_indexed_block(1, &displacements, inner);
    }
    if count <= chunk_len {
        return UncommittedUserDatatype::heterogeneous_vector(count as Count, 1, stride, inner);
    }
    let chunk_count = (count - 1) / chunk_len;
    let body = repeat_datatype(chunk_count, stride * chunk_len as Address, &repeat_datatype(chunk_len, stride, inner));
    let rest = repeat_datatype(count - chunk_count * chunk_len, stride, inner);
    UncommittedUserDatatype::structured(&[1, 1], &[0, stride * (chunk_count * chunk_len) as Address], &[body, rest])
}

/// The predefined datatype that a message is made of. Both packers use the same one, as MPI's type matching requires.
#[derive(Clone, Copy)]
pub(super) struct BasicType {
    datatype: SystemDatatype,
    bytes: usize,
}

impl BasicType {
    fn new<T: Equivalence<Out = SystemDatatype>>() -> Self {
        Self { datatype: T::equivalent_datatype(), bytes: size_of::<T>() }
    }

    /// Its size divides the size of `T`.
    pub fn of<T>() -> Self {
        // Unlike a `TypeId`, the name has the scalar of an array of any length. Other types' names start with a path.
        let scalar_name = std::any::type_name::<T>().trim_start_matches('[').split(';').next();
        match (scalar_name, align_of::<T>()) {
            (Some("f32"), _) => Self::new::<f32>(),
            (Some("f64"), _) => Self::new::<f64>(),
            (Some("i8"), _) => Self::new::<i8>(),
            (Some("i16"), _) => Self::new::<i16>(),
            (Some("i32"), _) | (Some("isize"), 4) => Self::new::<i32>(),
            (Some("i64"), _) | (Some("isize"), 8) => Self::new::<i64>(),
            (Some("u64"), _) | (_, 8..) => Self::new::<u64>(),
            (_, 4) => Self::new::<u32>(),
            (_, 2) => Self::new::<u16>(),
            _ => Self::new::<u8>(),
        }
    }
}

pub(super) fn count_array_bytes<T>(elements: usize) -> Result<usize, CopyError> {
    let too_large = CopyError::TooLarge { elements, element_bytes: size_of::<T>() };
    std::alloc::Layout::array::<T>(elements).map(|array| array.size()).map_err(|_| too_large)
}

/// Whether the message of a `V` is its elements in packed order, so that its packer need not be called.
pub(super) const fn is_standard_packer<V: AsView + ?Sized>() -> bool {
    V::Packer::IS_DEEP_COPY || V::Packer::PASSES_STRIDES
}

/// Whether MPI should use a view's own memory. On a GPU it never should: MPI follows strides there by one copy for
/// each run, and may be unable to share the pools that cudarc allocates from.
pub(super) fn is_usable_in_place<V: AsView + ?Sized>(layout: &Descriptor, space: &MemorySpace) -> bool {
    *space == MemorySpace::Host && (V::Packer::PASSES_STRIDES || V::Packer::IS_DEEP_COPY && layout.is_packed())
}

/// The buffer arguments of an MPI call. It may be dropped as soon as the operation has started.
pub(super) struct MessageBuffer {
    address: *mut u8,
    count: Count,
    basic_type: BasicType,
    /// Replaces `basic_type` as the datatype.
    derived: Option<UserDatatype>,
    pub has_guard: bool,
}

impl MessageBuffer {
    /// `bytes` is a multiple of the size of `basic_type`.
    pub fn contiguous(address: *mut u8, bytes: usize, basic_type: BasicType) -> Self {
        let (len, stride) = (bytes / basic_type.bytes, basic_type.bytes as Address);
        let (count, derived) = match Count::try_from(len) {
            Ok(count) => (count, None),
            Err(_) => (1, Some(repeat_datatype(len, stride, &basic_type.datatype).commit())),
        };
        Self { address, count, basic_type, derived, has_guard: false }
    }

    pub fn of_view<T: Pod>(layout: &Descriptor, index_zero: *mut T) -> Result<Self, Error> {
        let (start, basic_type) = (index_zero.wrapping_sub(layout.offset()), BasicType::of::<T>());
        if !layout.is_packed() {
            let derived = Some(datatype::<T>(layout)?);
            return Ok(Self { address: start.cast(), count: 1, basic_type, derived, has_guard: false });
        }
        // Unlike the offset, the lowest address is within the buffer even when the view is empty.
        let address = start.wrapping_add(layout.lowest_address()).cast();
        Ok(Self::contiguous(address, count_array_bytes::<T>(layout.size())?, basic_type))
    }

    fn datatype(&self) -> DatatypeRef<'_> {
        self.derived.as_ref().map_or(self.basic_type.datatype, UserDatatype::as_ref)
    }

    pub fn as_raw(&self) -> (*mut c_void, Count, ffi::MPI_Datatype) {
        (self.address.cast(), self.count, self.datatype().as_raw())
    }

    /// Extends a receive buffer into the [`GUARD_BYTES`] at `guard`, so that it can truncate a message of any size.
    ///
    /// Open MPI 4.1 and 5.0 write all of a large message to a contiguous buffer that is too short, past its end, so
    /// there the guard has a gap. Other MPIs keep a contiguous buffer, which must not be empty: MPICH 3.4 would hang.
    pub fn append_guard(self, guard: *mut u8) -> Self {
        let (offset, basic_type) = (guard.addr().wrapping_sub(self.address.addr()), self.basic_type);
        if self.derived.is_none() && offset == self.count as usize * basic_type.bytes && !*IS_OPEN_MPI {
            return Self { has_guard: true, ..Self::contiguous(self.address, offset + basic_type.bytes, basic_type) };
        }
        let (offset, byte) = (offset as Address, u8::equivalent_datatype());
        let (counts, displacements) = ([self.count, 1, 1], [0, offset, offset + 2]);
        let derived = Some(UserDatatype::structured(&counts, &displacements, &[self.datatype(), byte, byte]));
        Self { count: 1, derived, has_guard: true, ..self }
    }
}
