//! The run-time form of every strided view, and its queries.

use crate::error::LayoutError;
use crate::error::message::const_try;
use crate::layout::analysis::overlap::{Overlap, find_overlap, find_self_overlap};
use crate::layout::shape::{compute_size, is_index, is_row_major, packed_strides};
use crate::layout::{Interval, MAX_RANK, evaluate};
use crate::seq::algorithms::{const_for, copy};

/// A strided view of a buffer: index `i` is at address `offset + Σ i[k] · stride(k)`. All units are elements.
///
/// A descriptor is always valid: its size fits an `isize`, and each of its addresses is in `0..=isize::MAX`. Two
/// descriptors are equal when their extents, strides and offsets are.
///
/// ```
/// let rotated = seqpack::Descriptor::new(&[4, 3], &[-1, 4], 3)?;
/// assert_eq!((rotated.size(), rotated.span()), (12, 12));
/// assert!(rotated.is_contiguous() && !rotated.is_packed());
/// # Ok::<(), seqpack::LayoutError>(())
/// ```
#[derive(Clone, Copy)]
pub struct Descriptor {
    rank: usize,
    offset: usize,
    pub(super) size: usize,
    lowest_address: usize,
    required_len: usize,
    is_packed: bool,
    overlap: Overlap,
    extents: [usize; MAX_RANK],
    strides: [isize; MAX_RANK],
}

impl Descriptor {
    /// The view with these extents and strides whose index zero is at `offset`.
    ///
    /// # Errors
    /// If the lists differ in length or are longer than [`MAX_RANK`], if the view reaches below address zero, or
    /// if a number overflows.
    #[inline(always)]
    pub const fn new(extents: &[usize], strides: &[isize], offset: usize) -> Result<Self, LayoutError> {
        let rank = extents.len();
        let size = const_try!(compute_size(extents));
        if strides.len() != rank {
            return Err(LayoutError::WrongCount { what: "strides", len: strides.len(), rank });
        }
        if offset > isize::MAX as usize {
            return Err(LayoutError::Overflow { what: "the offset" });
        }

        let (mut lowest_address, mut required_len, mut is_packed, mut overlap) = (0, 0, true, Overlap::None);
        if size > 0 {
            let Interval { min: lowest, max: highest } =
                const_try!(Interval::try_new(offset as isize, strides, extents));
            if lowest < 0 {
                return Err(LayoutError::BelowZero { lowest });
            }
            (lowest_address, required_len) = (lowest as usize, highest as usize + 1);
            is_packed = is_row_major(extents, strides);
            if !is_packed {
                overlap = find_self_overlap(extents, strides, size, required_len - lowest_address);
            }
        }

        let mut new = Self { rank, offset, size, lowest_address, required_len, is_packed, overlap, ..Self::SCALAR };
        const_for!(0..rank, |axis| (new.extents[axis], new.strides[axis]) = (extents[axis], strides[axis]));
        Ok(new)
    }

    const SCALAR: Self = Self {
        rank: 0,
        offset: 0,
        size: 1,
        lowest_address: 0,
        required_len: 1,
        is_packed: true,
        overlap: Overlap::None,
        extents: [0; MAX_RANK],
        strides: [0; MAX_RANK],
    };

    /// A whole buffer of this shape, with the last axis fastest, as in C.
    ///
    /// # Errors
    /// If there are more than [`MAX_RANK`] extents, or the size overflows.
    #[inline]
    pub const fn row_major(extents: &[usize]) -> Result<Self, LayoutError> {
        Ok(Self::packed_with_size(extents, const_try!(compute_size(extents))))
    }

    #[inline(always)]
    pub(in crate::layout) const fn packed_with_size(extents: &[usize], size: usize) -> Self {
        let mut packed = Self { rank: extents.len(), size, required_len: size, ..Self::SCALAR };
        copy(extents, packed.rank, &mut packed.extents, 0);
        packed_strides(extents, &mut packed.strides);
        packed
    }

    /// The number of axes.
    #[inline]
    pub const fn rank(&self) -> usize {
        self.rank
    }

    /// The distance from the lowest address to the highest, both counted; 0 when empty.
    #[inline]
    pub const fn span(&self) -> usize {
        self.required_len - self.lowest_address
    }

    /// The address of index zero.
    #[inline]
    pub const fn offset(&self) -> usize {
        self.offset
    }

    /// How far the address moves for one step along `axis`.
    ///
    /// # Panics
    /// If `axis` is not below the rank.
    #[inline]
    #[track_caller]
    pub const fn stride(&self, axis: usize) -> isize {
        self.strides()[axis]
    }

    /// Every axis's extent.
    #[inline]
    pub const fn extents(&self) -> &[usize] {
        self.extents.split_at(self.rank).0
    }

    /// Every axis's stride.
    #[inline]
    pub const fn strides(&self) -> &[isize] {
        self.strides.split_at(self.rank).0
    }

    /// The address of an element, or `None` if `index` is not an index of this view.
    #[inline]
    pub const fn address(&self, index: &[usize]) -> Option<usize> {
        if is_index(index, self.extents()) {
            Some(evaluate(self.offset as isize, &self.strides, index) as usize)
        } else {
            None
        }
    }

    /// The lowest address in the view; 0 when empty.
    #[inline]
    pub const fn lowest_address(&self) -> usize {
        self.lowest_address
    }

    /// The length of the shortest buffer that holds the view: its highest address plus one, or 0 when empty.
    #[inline]
    pub const fn required_len(&self) -> usize {
        self.required_len
    }

    /// Whether memory order is already packed order, so that packing is a `memcpy`.
    #[inline]
    pub const fn is_packed(&self) -> bool {
        self.is_packed
    }

    /// Whether it is proven that no two indices share an address. See [`Self::check_unique`].
    #[inline]
    pub const fn is_unique(&self) -> bool {
        matches!(self.overlap, Overlap::None)
    }

    /// Whether the view is unique and fills its span, in any order. A transpose is contiguous.
    #[inline]
    pub const fn is_contiguous(&self) -> bool {
        self.size == self.span() && self.is_unique()
    }

    /// Succeeds if no two indices share an address, as a destination needs.
    ///
    /// # Errors
    /// [`LayoutError::NotUnique`] if two do. The problem is NP-hard, so a search that exceeds its iteration limit
    /// gives [`LayoutError::UniquenessUnproven`].
    #[inline]
    pub const fn check_unique(&self) -> Result<(), LayoutError> {
        self.overlap.check_unique()
    }

    #[inline]
    pub(in crate::layout) const fn overlap(&self) -> Overlap {
        self.overlap
    }

    /// Succeeds if the two views, applied to one buffer, share no address.
    ///
    /// # Errors
    /// [`LayoutError::NotDisjoint`] if they do, or [`LayoutError::DisjointnessUnproven`] if the search exceeds
    /// its iteration limit.
    #[inline]
    pub const fn check_disjoint(&self, other: &Self) -> Result<(), LayoutError> {
        // An empty view has the bounds 0..0, so it ends before any other begins.
        if self.required_len <= other.lowest_address || other.required_len <= self.lowest_address {
            return Ok(());
        }
        match find_overlap(self, other) {
            Overlap::None => Ok(()),
            Overlap::Found => Err(LayoutError::NotDisjoint),
            Overlap::Unproven => Err(LayoutError::DisjointnessUnproven),
        }
    }

    #[inline]
    pub(super) fn get_comparison_key(&self) -> (usize, &[usize], &[isize]) {
        (self.offset, self.extents(), self.strides())
    }
}
