//! What the regions on one side of a batch require of each buffer.

use std::collections::BTreeMap;

use crate::buffer::{AnyBuffer, ElementType};
use crate::error::CopyError;

#[derive(Default)]
pub(in crate::api) struct BufferRequirements {
    /// A vector is faster to check on each call than a map.
    list: Vec<Requirement>,
    /// From a buffer's index to its requirement's.
    indices: BTreeMap<usize, usize>,
    buffer_count: usize,
}

#[derive(Clone, Copy)]
struct Requirement {
    buffer: usize,
    element: ElementType,
    len: usize,
    /// The region that requires `len`.
    region: usize,
}

impl BufferRequirements {
    pub(super) const NONE: &Self = &Self { list: Vec::new(), indices: BTreeMap::new(), buffer_count: 0 };

    /// Rejects a second element type for one buffer.
    pub(super) fn check_element_type(&self, buffer: usize, element: ElementType) -> Result<(), CopyError> {
        self.indices.get(&buffer).map_or(Ok(()), |&index| self.list[index].check_element_type(element))
    }

    /// `element` must have passed [`Self::check_element_type`].
    pub(super) fn add(&mut self, buffer: usize, element: ElementType, len: usize, region: usize) {
        let (new, index) =
            (Requirement { buffer, element, len, region }, *self.indices.entry(buffer).or_insert(self.list.len()));
        match self.list.get_mut(index) {
            Some(old) if len > old.len => *old = new,
            Some(_) => {}
            None => self.list.push(new),
        }
        self.buffer_count = self.buffer_count.max(buffer.saturating_add(1));
    }

    #[inline]
    pub fn check(&self, buffers: &[impl AnyBuffer]) -> Result<(), CopyError> {
        if buffers.len() < self.buffer_count {
            return Err(CopyError::BufferCount { needed: self.buffer_count, given: buffers.len() });
        }
        for requirement @ &Requirement { buffer, len: needed, region, .. } in &self.list {
            requirement.check_element_type(buffers[buffer].element_type())?;
            let len = buffers[buffer].element_count();
            (needed <= len).ok_or(CopyError::RegionOutOfBounds { region, buffer, needed, len })?;
        }
        Ok(())
    }
}

impl Requirement {
    #[inline]
    fn check_element_type(&self, element: ElementType) -> Result<(), CopyError> {
        let (buffer, expected) = (self.buffer, self.element.name);
        (self.element.id == element.id).ok_or(CopyError::ElementType { buffer, expected, found: element.name })
    }
}
