//! The constants and sequences of a layout that reads no fields.

use core::marker::PhantomData;

use super::builder::LayoutBuilder;
use super::{Descriptor, Layout, MAX_RANK, PaddedDescriptor};
use crate::error::message::const_unwrap;
use crate::seq::{Sequence, Values};

/// The marker that the derive implements for a layout that reads no fields.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a static layout",
    note = "a derived layout is static if it reads none of its fields"
)]
pub trait Static: Layout {}

/// A layout whose every number is a constant. Each derived layout that reads no fields and has no padding is one.
pub trait StaticLayout: Layout<Descriptor = Descriptor> {
    /// The extents.
    type Extents: Sequence;
    /// The strides.
    type Strides: Sequence;
    /// The extents of [`Layout::packed_shape`].
    type PackedShape: Sequence;
    /// The view.
    const DESCRIPTOR: Descriptor;
    /// The number of axes.
    const RANK: usize = Self::DESCRIPTOR.rank();
    /// The number of elements.
    const SIZE: usize = Self::DESCRIPTOR.size();
    /// The distance from the lowest address to the highest, both counted.
    const SPAN: usize = Self::DESCRIPTOR.span();
    /// The address of index zero.
    const OFFSET: usize = Self::DESCRIPTOR.offset();
}

impl<L: Static<Descriptor = Descriptor>> StaticLayout for L {
    type Extents = ExtentsOf<L>;
    type Strides = StridesOf<L>;
    type PackedShape = PackedShapeOf<L>;
    const DESCRIPTOR: Descriptor = *L::OUTLINE.descriptor().unwrap();
}

/// What [`StaticLayout`] is for a layout with padding: the same, without strides and addresses.
pub trait StaticPaddedLayout: Layout<Descriptor = PaddedDescriptor> {
    /// The extents, padding included.
    type Extents: Sequence;
    /// The extents of [`Layout::packed_shape`].
    type PackedShape: Sequence;
    /// The view.
    const DESCRIPTOR: PaddedDescriptor;
    /// The number of axes.
    const RANK: usize = Self::DESCRIPTOR.rank();
    /// The number of elements, padding included.
    const SIZE: usize = Self::DESCRIPTOR.size();
}

impl<L: Static<Descriptor = PaddedDescriptor>> StaticPaddedLayout for L {
    type Extents = ExtentsOf<L>;
    type PackedShape = PackedShapeOf<L>;
    const DESCRIPTOR: PaddedDescriptor = *L::OUTLINE.padded_descriptor().unwrap();
}

/// The extents of a static layout.
pub struct ExtentsOf<L>(PhantomData<L>);
/// The strides of a static layout.
pub struct StridesOf<L>(PhantomData<L>);
/// The extents of a static layout's packed copy.
pub struct PackedShapeOf<L>(PhantomData<L>);

const fn get_builder<L: Static>() -> &'static LayoutBuilder {
    L::OUTLINE.builder.as_ref().unwrap()
}

const fn to_values(numbers: &[i64; MAX_RANK], rank: usize) -> Values {
    Values::new(numbers.split_at(rank).0)
}

impl<L: Static> Sequence for ExtentsOf<L> {
    const VALUES: Values = to_values(&get_builder::<L>().extents, get_builder::<L>().rank);
}

impl<L: Static> Sequence for StridesOf<L> {
    const VALUES: Values = to_values(&get_builder::<L>().address.steps, get_builder::<L>().rank);
}

impl<L: Static> Sequence for PackedShapeOf<L> {
    const VALUES: Values = {
        let mut packed = LayoutBuilder::new();
        packed.load(&const_unwrap!(get_builder::<L>().build_packed_shape()));
        to_values(&packed.extents, packed.rank)
    };
}
