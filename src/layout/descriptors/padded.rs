//! The run-time form of a view with padding.

use crate::error::LayoutError;
use crate::layout::analysis::bounds::{BoundingView, Region, Slopes};
use crate::layout::analysis::overlap::Overlap;
use crate::layout::builder::LayoutBuilder;
use crate::layout::shape::is_index;
use crate::layout::{BoundsPredicate, Descriptor};

/// A view of which some elements are padding: packing fills them in, and unpacking drops them.
///
/// Padding has no addresses, so there are no strides to ask for. [`Descriptor::pad`] and [`Descriptor::pad_to`]
/// make one, and it takes all the same steps.
///
/// ```
/// let padded = seqpack::Descriptor::row_major(&[2, 3])?.pad(1, 1, 0)?;
/// assert_eq!(padded.extents(), [2, 4]);
/// assert_eq!((padded.address(&[1, 0]), padded.address(&[1, 1])), (None, Some(3)));
/// # Ok::<(), seqpack::LayoutError>(())
/// ```
#[derive(Clone, Copy)]
pub struct PaddedDescriptor {
    pub(in crate::layout) size: usize,
    /// Its predicates' steps are zero beyond the rank and along unit axes.
    pub(in crate::layout) region: Region,
    pub(in crate::layout) slopes: Slopes,
    pub(in crate::layout) bounds: BoundingView,
}

impl PaddedDescriptor {
    /// The number of axes.
    #[inline]
    pub const fn rank(&self) -> usize {
        self.region.rank
    }

    /// Every axis's extent.
    #[inline]
    pub const fn extents(&self) -> &[usize] {
        self.region.extents()
    }

    /// The length that a buffer needs for the in-bounds elements: at most what the view needed before it was padded.
    #[inline]
    pub const fn required_len(&self) -> usize {
        self.bounds.view.required_len()
    }

    /// Whether it is proven that no two in-bounds elements share an address.
    #[inline]
    pub const fn is_unique(&self) -> bool {
        matches!(self.bounds.overlap, Overlap::None)
    }

    /// Succeeds if no two in-bounds elements share an address, as a destination needs.
    ///
    /// # Errors
    /// As [`Descriptor::check_unique`].
    #[inline]
    pub const fn check_unique(&self) -> Result<(), LayoutError> {
        match self.bounds.overlap {
            Overlap::Unproven if self.region.has_overlap_in_bounds() => Err(LayoutError::NotUnique),
            overlap => overlap.check_unique(),
        }
    }

    /// The address of an element, or `None` if it is padding or `index` is not an index of this view.
    #[inline]
    pub const fn address(&self, index: &[usize]) -> Option<usize> {
        if !is_index(index, self.extents()) {
            return None;
        }
        let mut predicates = self.predicates();
        while let [predicate, others @ ..] = predicates {
            if predicate.at(index) as usize >= predicate.limit as usize {
                return None;
            }
            predicates = others;
        }
        Some(self.region.functions[0].at(index) as usize)
    }

    /// The strides among in-bounds elements. With [`Self::raw_offset`], no address overflows, even that of padding.
    #[inline]
    pub(crate) const fn raw_strides(&self) -> &[isize] {
        self.region.functions[0].steps.split_at(self.rank()).0
    }

    /// The address of index zero, ignoring the predicates.
    #[inline]
    pub(crate) const fn raw_offset(&self) -> isize {
        self.region.functions[0].start
    }

    /// The predicates that hold at each in-bounds element. None overflows, and each is false at some index.
    #[inline]
    pub(crate) const fn predicates(&self) -> &[BoundsPredicate] {
        self.region.functions.split_at(1).1.split_at(self.region.predicate_count).0
    }

    /// A view that contains the address of every in-bounds element, and maybe others.
    #[inline]
    pub(crate) const fn bounding_view(&self) -> &Descriptor {
        &self.bounds.view
    }

    /// What equality compares. It omits `slopes` and `bounds`, which depend on the steps that built the view.
    #[inline]
    pub(super) fn get_comparison_key(&self) -> (&[usize], &[isize], isize, &[BoundsPredicate]) {
        (self.extents(), self.raw_strides(), self.raw_offset(), self.predicates())
    }
}

/// The same view, with no padding.
impl From<Descriptor> for PaddedDescriptor {
    fn from(descriptor: Descriptor) -> Self {
        let mut builder = LayoutBuilder::new();
        builder.load(&descriptor);
        builder.build_padded().expect("a descriptor is always valid")
    }
}
