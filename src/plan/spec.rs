//! What a caller asks a copy to do.

use crate::element::{ElementArguments, ElementOp};
use crate::layout::{BoundsPredicate, Descriptor, DescriptorRef, Outline};

/// The input of the planner. Every public call builds one.
#[derive(Clone, Copy)]
pub(crate) struct CopySpec<'a> {
    pub operands: CopyOperands<DescriptorRef<'a>>,
    pub static_info: &'static StaticInfo,
    pub op: ElementOp,
    pub arguments: &'a ElementArguments<'a>,
}

/// The layouts of a copy. The other operand of a pack or an unpack is row-major, with the same extents.
#[derive(Clone, Copy, Debug)]
pub(crate) enum CopyOperands<A, B = A> {
    Pack(A),
    Unpack(A),
    Copy(A, B),
}

impl<L> CopyOperands<L> {
    #[inline(always)]
    pub fn map<M>(self, mut transform: impl FnMut(L) -> M) -> CopyOperands<M> {
        match self {
            Self::Pack(src) => CopyOperands::Pack(transform(src)),
            Self::Unpack(dst) => CopyOperands::Unpack(transform(dst)),
            Self::Copy(src, dst) => CopyOperands::Copy(transform(src), transform(dst)),
        }
    }
}

impl<L: Copy> CopyOperands<L> {
    /// The first explicit layout, which has the extents of the copy.
    #[inline(always)]
    pub const fn first(self) -> L {
        let (Self::Pack(layout) | Self::Unpack(layout) | Self::Copy(layout, _)) = self;
        layout
    }

    /// The source's layout and the destination's, or `None` for the packed operand.
    #[inline(always)]
    pub const fn to_array(self) -> [Option<L>; 2] {
        match self {
            Self::Pack(src) => [Some(src), None],
            Self::Unpack(dst) => [None, Some(dst)],
            Self::Copy(src, dst) => [Some(src), Some(dst)],
        }
    }
}

impl<'a> CopyOperands<DescriptorRef<'a>> {
    /// `None` if an operand is padded.
    #[inline(always)]
    pub const fn as_strided(self) -> Option<CopyOperands<&'a Descriptor>> {
        match self {
            Self::Pack(DescriptorRef::Strided(src)) => Some(CopyOperands::Pack(src)),
            Self::Unpack(DescriptorRef::Strided(dst)) => Some(CopyOperands::Unpack(dst)),
            Self::Copy(DescriptorRef::Strided(src), DescriptorRef::Strided(dst)) => Some(CopyOperands::Copy(src, dst)),
            _ => None,
        }
    }
}

/// One operand's map from indices to addresses, which holds where all of its predicates do.
#[derive(Clone, Copy)]
pub(crate) struct AddressMap<'a> {
    pub offset: isize,
    pub strides: &'a [isize],
    pub predicates: &'a [BoundsPredicate],
}

impl<'a> AddressMap<'a> {
    #[inline(always)]
    pub fn new(descriptor: DescriptorRef<'a>) -> Self {
        match descriptor {
            DescriptorRef::Strided(view) => {
                Self { offset: view.offset() as isize, strides: view.strides(), predicates: &[] }
            }
            DescriptorRef::Padded(view) => {
                Self { offset: view.raw_offset(), strides: view.raw_strides(), predicates: view.predicates() }
            }
        }
    }
}

/// Which values of a copy are the same on every call. A GPU kernel may have those as literals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct StaticMask {
    /// One bit for each axis.
    pub extents: u32,
    /// One bit for each axis, covering both operands' strides and each predicate's step.
    pub strides: u32,
    /// Covers the predicates' starts and limits, the nest's starts, and the source's span.
    pub predicates: bool,
}

impl StaticMask {
    pub const NONE: Self = Self { extents: 0, strides: 0, predicates: false };
    pub const ALL: Self = Self { extents: u32::MAX, strides: u32::MAX, predicates: true };

    pub const fn has_extent(self, axis: usize) -> bool {
        self.extents >> axis & 1 == 1
    }

    pub const fn has_stride(self, axis: usize) -> bool {
        self.strides >> axis & 1 == 1
    }
}

/// What the compiler knows of a copy's layouts. It affects speed and the lookup of axis names, but never safety.
pub(crate) struct StaticInfo {
    pub outlines: CopyOperands<&'static Outline>,
    pub mask: StaticMask,
}

impl StaticInfo {
    pub const fn new(outlines: CopyOperands<&'static Outline>) -> Self {
        const fn is_static(outline: &Outline) -> bool {
            outline.descriptor().is_some() || outline.padded_descriptor().is_some()
        }
        let mask = match outlines {
            CopyOperands::Pack(outline) | CopyOperands::Unpack(outline) => {
                let (extents, axes) = match outline.rank() {
                    Some(rank) => (outline.known_extents(), ((1u64 << rank) - 1) as u32),
                    None => (0, 0),
                };
                // A packed stride is the product of the extents after its axis.
                let packed_strides = u32::MAX << (axes & !extents).bit_width().saturating_sub(1);
                let strides = outline.known_strides() & packed_strides;
                StaticMask { extents, strides, predicates: is_static(outline) }
            }
            CopyOperands::Copy(src, dst) => StaticMask {
                extents: src.known_extents() | dst.known_extents(),
                strides: src.known_strides() & dst.known_strides(),
                predicates: is_static(src) && is_static(dst),
            },
        };
        Self { outlines, mask }
    }
}
