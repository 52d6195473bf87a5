//! Loads a builder from a descriptor, and validates a builder to make one.

use super::arithmetic::{DYNAMIC, check_min};
use super::{AffineExpr, LayoutBuilder, Padding};
use crate::error::LayoutError;
use crate::error::message::const_try;
use crate::layout::analysis::bounds::{BoundingView, Region, Slopes};
use crate::layout::shape::compute_size;
use crate::layout::{
    AnyDescriptor, BoundsPredicate, Descriptor, Interval, Layout, MAX_PADS, MAX_RANK, PaddedDescriptor,
    SealedDescriptor,
};
use crate::seq::algorithms::const_for;

/// Converts a static number, or returns an error. A function would add two slow calls per axis to const evaluation.
macro_rules! to_isize {
    ($value:expr, $what:literal) => {
        match $value {
            value if value != DYNAMIC && value as isize as i64 == value => value as isize,
            _ => return Err(LayoutError::Overflow { what: $what }),
        }
    };
}

const STATIC: &str = "a static layout's outline holds a descriptor of its `Descriptor` type";

impl LayoutBuilder {
    /// Starts from another layout.
    #[inline(always)]
    pub fn of<L: Layout + ?Sized>(&mut self, layout: &L) -> Result<(), LayoutError> {
        match layout.stored() {
            Some(descriptor) => descriptor.load_into(self),
            None => layout.descriptor()?.load_into(self),
        }
        Ok(())
    }

    /// Starts from a static layout.
    #[inline(always)]
    pub fn of_static<L: Layout>(&mut self) {
        Self::get_static_descriptor::<L>().expect(STATIC).load_into(self);
    }

    /// The descriptor of a layout, if it is static.
    #[inline(always)]
    pub fn get_static_descriptor<L: Layout>() -> Option<&'static L::Descriptor> {
        L::Descriptor::from_outline(L::OUTLINE)
    }

    /// [`Layout::descriptor`] for a static layout.
    #[inline(always)]
    pub fn copy_static_descriptor<L: Layout>() -> Result<L::Descriptor, LayoutError> {
        Ok(*Self::get_static_descriptor::<L>().expect(STATIC))
    }

    /// Validates the result.
    #[inline(always)]
    pub fn finish<D: AnyDescriptor>(&self) -> Result<D, LayoutError> {
        D::from_builder(self)
    }

    /// Rejects a layout that is invalid even with every dynamic extent 1 and every dynamic stride 0.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub const fn check(&self) -> Result<(), LayoutError> {
        let (mut extents, mut strides) = ([1; MAX_RANK], [0; MAX_RANK]);
        let has_offset = self.address.start != DYNAMIC && self.padding.is_none();
        const_for!(0..self.rank, |axis| {
            if self.extents[axis] != DYNAMIC {
                extents[axis] = to_isize!(self.extents[axis], "an extent") as usize;
            }
            if self.address.steps[axis] != DYNAMIC {
                strides[axis] = to_isize!(self.address.steps[axis], "a stride");
            }
        });
        let extents = extents.split_at(self.rank).0;
        if const_try!(compute_size(extents)) > 0 {
            let offset = if has_offset { to_isize!(self.address.start, "the offset") } else { 0 };
            let lowest = const_try!(Interval::try_new(offset, &strides, extents)).min;
            if has_offset && lowest < 0 {
                return Err(LayoutError::BelowZero { lowest });
            }
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) const fn load(&mut self, descriptor: &Descriptor) {
        self.load_strided(descriptor.extents(), descriptor.strides(), descriptor.offset() as isize);
    }

    #[inline(always)]
    const fn load_strided(&mut self, extents: &[usize], strides: &[isize], offset: isize) {
        self.rank = extents.len();
        const_for!(0..self.rank, |axis| self.extents[axis] = extents[axis] as i64);
        self.address.load(offset, strides);
    }

    #[inline]
    pub(crate) const fn load_padded(&mut self, padded: &PaddedDescriptor) {
        self.load_strided(padded.extents(), padded.raw_strides(), padded.raw_offset());
        let predicates = padded.predicates();
        if predicates.is_empty() {
            return;
        }
        self.padding = Some(Padding::NONE);
        let Some(padding) = &mut self.padding else { unreachable!() };
        (padding.count, padding.slopes) = (predicates.len(), padded.slopes);
        const_for!(0..padding.count, |pad| {
            padding.positions[pad].load(predicates[pad].start, predicates[pad].steps.split_at(self.rank).0);
            padding.limits[pad] = predicates[pad].limit as i64;
        });
    }

    /// The view, ignoring any padding. No number may be dynamic.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) const fn build(&self) -> Result<Descriptor, LayoutError> {
        let (mut extents, mut strides) = ([0; MAX_RANK], [0; MAX_RANK]);
        const_try!(self.store_extents(&mut extents));
        let offset = match const_try!(self.address.store(self.rank, &mut strides)) {
            offset @ 0.. => offset as usize,
            _ if self.is_empty() => 0,
            lowest => return Err(LayoutError::BelowZero { lowest }),
        };
        Descriptor::new(extents.split_at(self.rank).0, strides.split_at(self.rank).0, offset)
    }

    /// The view with its padding. No number may be dynamic.
    pub(crate) const fn build_padded(&self) -> Result<PaddedDescriptor, LayoutError> {
        let region = Region {
            rank: self.rank,
            extents: [1; _],
            predicate_count: 0,
            functions: [BoundsPredicate::ALWAYS_FALSE; _],
        };
        let mut padded = PaddedDescriptor { size: 0, region, slopes: [[0; _]; _], bounds: BoundingView::EMPTY };
        let region = &mut padded.region;
        const_try!(self.store_extents(&mut region.extents));
        region.functions[0].start = const_try!(self.address.store(self.rank, &mut region.functions[0].steps));
        padded.size = const_try!(compute_size(region.extents()));
        if padded.size == 0 {
            if region.functions[0].start < 0 {
                region.functions[0].start = 0;
            }
            return Ok(padded);
        }
        const_try!(region.check_interval(0));
        if let Some(padding) = &self.padding {
            const_try!(padding.store(region, &mut padded.slopes));
        }
        padded.bounds = const_try!(region.compute_bounding_view(&padded.slopes));
        Ok(padded)
    }

    /// The packed layout that has one axis for each output group of a final `rearrange`.
    pub(crate) const fn build_packed_shape(&self) -> Result<Descriptor, LayoutError> {
        let mut extents = [0; MAX_RANK];
        const_try!(self.store_extents(&mut extents));
        // `grouped` may come from an outline whose rank differs from the descriptor's.
        let (grouped, mut rank, mut axis) = (self.grouped as u64 & ((1 << self.rank) - 1), 0, 0);
        while axis < self.rank {
            let len = 1 + (grouped >> (axis + 1)).trailing_ones() as usize;
            extents[rank] = match len {
                1 => extents[axis],
                _ => const_try!(compute_size(extents.split_at(axis).1.split_at(len).0)),
            };
            (rank, axis) = (rank + 1, axis + len);
        }
        Descriptor::row_major(extents.split_at(rank).0)
    }

    #[inline(always)]
    const fn store_extents(&self, extents: &mut [usize; MAX_RANK]) -> Result<(), LayoutError> {
        const_for!(0..self.rank, |k| extents[k] = to_isize!(self.extents[k], "an extent") as usize);
        Ok(())
    }
}

impl AffineExpr {
    #[inline(always)]
    const fn load(&mut self, start: isize, steps: &[isize]) {
        self.start = start as i64;
        // `isize::MIN` could equal `DYNAMIC`. A valid view has that stride only where no address depends on it.
        const_for!(0..steps.len(), |k| self.steps[k] = if steps[k] == isize::MIN { 0 } else { steps[k] as i64 });
    }

    /// Writes the first `rank` steps, and returns the start.
    #[inline(always)]
    const fn store(&self, rank: usize, steps: &mut [isize; MAX_RANK]) -> Result<isize, LayoutError> {
        const_for!(0..rank, |axis| steps[axis] = to_isize!(self.steps[axis], "a stride"));
        Ok(to_isize!(self.start, "the offset"))
    }
}

impl Padding {
    /// Adds a predicate to `region` for each pad that is out of bounds at some index.
    const fn store(&self, region: &mut Region, slopes: &mut Slopes) -> Result<(), LayoutError> {
        // For each function of `region`, its index in a row of `self.slopes`.
        let mut origins = [0; 1 + MAX_PADS];
        const_for!(0..self.count, |pad| {
            let kept = region.predicate_count;
            let predicate = &mut region.functions[1 + kept];
            const_try!(check_min(0, self.limits[pad], "an extent"));
            let limit = to_isize!(self.limits[pad], "an extent");
            (predicate.start, predicate.limit) =
                (const_try!(self.positions[pad].store(region.rank, &mut predicate.steps)), limit);
            const_for!(0..region.rank, |axis| predicate.steps[axis] *= (region.extents[axis] > 1) as isize);
            if !const_try!(region.check_interval(1 + kept)).is_always_below(limit) {
                const_for!(0..1 + kept, |function| slopes[kept][function] = self.slopes[pad][origins[function]]);
                (region.predicate_count, origins[1 + kept]) = (1 + kept, 1 + pad);
            }
        });
        Ok(())
    }
}
