//! Writes padding, as an unconverted copy from a buffer of repeated fill values.

use core::mem::MaybeUninit;

use super::context::{BoxContext, for_each_layer};
use crate::cpu::kernels::offsets::PointerPair;
use crate::cpu::schedule::limits::{FILL_PATTERN_BYTES, LINE_BYTES};
use crate::cpu::schedule::{IndexBox, get_dense_stride};

static ZEROS: [u8; FILL_PATTERN_BYTES] = [0; _];

/// The fill value, repeated as often as has been needed so far.
pub(super) struct FillPattern<'a> {
    value: &'a [u8],
    /// The first `len` are initialised.
    bytes: &'a mut [MaybeUninit<u8>; FILL_PATTERN_BYTES],
    len: usize,
}

impl FillPattern<'_> {
    /// It is not inlined, so that the frames of its recursive callers stay small.
    #[inline(never)]
    pub fn scope(context: &BoxContext<'_>, work: impl FnOnce(&mut FillPattern<'_>)) {
        let bytes = &mut [const { MaybeUninit::uninit() }; _];
        work(&mut FillPattern { value: context.arguments.fill, bytes, len: 0 })
    }

    /// A pointer to `bytes` of fill values: either one non-zero value, or at most [`FILL_PATTERN_BYTES`].
    pub fn get(&mut self, bytes: usize) -> *const u8 {
        let value = self.value;
        if value.is_empty() {
            return ZEROS[..bytes].as_ptr();
        } else if value.len() == bytes {
            return value.as_ptr();
        } else if self.len == 0 && size_of::<u64>().is_multiple_of(value.len()) {
            // One line at once is enough for most small copies.
            let word: [u8; 8] = core::array::from_fn(|i| value[i & (value.len() - 1)]);
            self.len = self.bytes[..LINE_BYTES].write_copy_of_slice([word; LINE_BYTES / 8].as_flattened()).len();
        } else if self.len == 0 {
            self.len = self.bytes[..value.len()].write_copy_of_slice(value).len();
        }
        while self.len < bytes {
            let added = self.len.min(bytes - self.len);
            self.bytes.copy_within(..added, self.len);
            self.len += added;
        }
        self.bytes.as_ptr().cast()
    }

    /// # Safety
    /// The box is accessible from `context`, and all of it is in bounds in the destination.
    pub unsafe fn fill_box(&mut self, context: &BoxContext<'_>, index_box: &mut IndexBox<'_>) {
        let (element_bytes, axes, extents) = (context.plan.op.dst_bytes(), index_box.axes, index_box.extents());
        let dst = context.locate(index_box).dst;
        if self.value.is_empty() && element_bytes > FILL_PATTERN_BYTES {
            let get_steps = |i: usize| [axes[i].dst * element_bytes as isize];
            return for_each_layer(extents, 0, get_steps, |[offset], count, [step]| {
                // SAFETY: each index is below its extent, so this is a destination element of the box.
                (0..count as isize).for_each(|i| unsafe { dst.offset(offset + i * step).write_bytes(0, element_bytes) })
            });
        }
        // The pattern covers the axes that form one destination run, and is broadcast along the others.
        let (mut run_rank, mut run_len, capacity) = (0, 1, (FILL_PATTERN_BYTES / element_bytes).max(1));
        while run_rank < extents.len() && (extents[run_rank] == 1 || axes[run_rank].dst == run_len as isize) {
            if run_len * extents[run_rank] > capacity {
                let starts = (0..extents[run_rank]).step_by(capacity / run_len);
                // SAFETY: each part lies within the box, so it is accessible and in bounds too.
                return index_box.for_each_slice(run_rank, starts, |part| unsafe { self.fill_box(context, part) });
            }
            run_len *= extents[run_rank];
            run_rank += 1;
        }
        let origin = PointerPair { src: self.get(run_len * element_bytes), dst };
        let get_strides = |i| [if i < run_rank { get_dense_stride(extents, i) } else { 0 }, axes[i].dst];
        // SAFETY: the source strides cover exactly `run_len` elements of the pattern, which is no destination, and the
        // destination's elements are valid and distinct.
        unsafe { context.copy_box(extents, element_bytes, origin, get_strides) }
    }
}
