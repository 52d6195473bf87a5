//! The operations in which the kernels are written.

use crate::cpu::schedule::limits::LANE_BYTES;
use crate::element::Numeric;

pub(in crate::cpu) type Lane = [u8; LANE_BYTES];

/// A zero-sized proof that the CPU has an instruction set. No pointer argument needs any alignment, unless stated.
pub(in crate::cpu) trait Isa: Copy + Send + Sync {
    /// The number of values in [`Self::Floats`].
    const FLOAT_COUNT: usize;
    /// A register of `f32` values.
    type Floats: Copy;

    fn name(self) -> &'static str;

    /// Compiles `kernel`, which must be `#[inline(always)]`, as a separate function for this instruction set.
    fn call<R>(self, kernel: impl FnOnce() -> R) -> R;

    fn splat_float(self, value: f32) -> Self::Floats;

    /// `values · scale + bias`, rounded once.
    fn mul_add(self, values: Self::Floats, scale: Self::Floats, bias: Self::Floats) -> Self::Floats;

    /// # Safety
    /// `src` is valid for reads of [`Self::FLOAT_COUNT`] elements.
    unsafe fn load_floats<T: Numeric>(self, src: *const T) -> Self::Floats;

    /// # Safety
    /// `dst` is valid for writes of [`Self::FLOAT_COUNT`] elements.
    unsafe fn store_floats<T: Numeric>(self, values: Self::Floats, dst: *mut T);
}

/// An instruction set with byte shuffles and non-temporal stores, on vectors of two [`Lane`]s.
pub(in crate::cpu) trait VectorIsa: Isa {
    type Vector: Copy;

    fn splat_lane(self, lane: &Lane) -> Self::Vector;

    fn split_lanes(self, vector: Self::Vector) -> [Lane; 2];

    /// Within each lane, interleaves the units of `UNIT` bytes of the low halves, and those of the high halves.
    fn zip<const UNIT: usize>(self, a: Self::Vector, b: Self::Vector) -> (Self::Vector, Self::Vector);

    /// Byte `i` of each lane becomes that lane's byte `indices[i]`, or zero if the index has its top bit set.
    fn shuffle(self, vector: Self::Vector, indices: Self::Vector) -> Self::Vector;

    fn or(self, a: Self::Vector, b: Self::Vector) -> Self::Vector;

    /// Selects the bytes of `b` where those of `mask` are 0xFF, and those of `a` where they are 0.
    fn blend(self, a: Self::Vector, b: Self::Vector, mask: Self::Vector) -> Self::Vector;

    /// # Safety
    /// `src` is valid for reads of one vector.
    unsafe fn load(self, src: *const u8) -> Self::Vector;

    /// # Safety
    /// Each pointer is valid for reads of one lane.
    unsafe fn load_lanes(self, low: *const u8, high: *const u8) -> Self::Vector;

    /// [`Self::load`], where some bytes may be uninitialised or belong to another thread. Those get unspecified values.
    /// Rust code may not read such bytes, so an implementation must use assembly.
    ///
    /// # Safety
    /// One vector at `src` is mapped.
    unsafe fn load_with_overread(self, src: *const u8) -> Self::Vector;

    /// The same for two lanes, each given as a base and a byte offset.
    ///
    /// # Safety
    /// Both lanes are mapped.
    unsafe fn load_lanes_with_overread(self, low: (*const u8, isize), high: (*const u8, isize)) -> Self::Vector;

    /// # Safety
    /// `dst` is valid for writes of one vector.
    unsafe fn store(self, vector: Self::Vector, dst: *mut u8);

    /// # Safety
    /// `dst` is valid for writes of one vector, and aligned to its size. This thread calls
    /// [`Self::fence_nontemporal_stores`] before any other access to those bytes, even if it unwinds.
    unsafe fn store_nontemporal(self, vector: Self::Vector, dst: *mut u8);

    fn fence_nontemporal_stores(self);
}
