//! Copies of so few elements that a call, or any set-up, would cost more than the loads and stores.

use core::mem::MaybeUninit;

use super::offsets::PointerPair;
use crate::cpu::isa::hide_from_optimizer;
use crate::cpu::schedule::{PredicatedScalarLoops, ScalarLoopNest};
use crate::plan::Axis;

/// The maximum rank of [`copy_unrolled`].
pub(in crate::cpu) const MAX_UNROLLED_RANK: usize = 6;

/// Copies in loops that the compiler unrolls, given that `axes` is a constant.
///
/// # Safety
/// The elements that `axes` visits from `src` and `dst` are copyable and aligned. No destination stride is negative,
/// and there are at most [`MAX_UNROLLED_RANK`] axes.
#[inline(always)]
pub(in crate::cpu) unsafe fn copy_unrolled<T>(axes: &[Axis], src: *const T, dst: *mut T) {
    macro_rules! nest_loops {
        ($axes:ident, $src:ident, $dst:ident; $axis:literal $($inner:literal)*) => {
            for index in 0..$axes[$axis].extent as isize {
                let ($src, $dst) = ($src.offset(index * $axes[$axis].src), $dst.offset(index * $axes[$axis].dst));
                nest_loops!($axes, $src, $dst; $($inner)*);
            }
        };
        ($axes:ident, $src:ident, $dst:ident;) => {
            $src.copy_to_nonoverlapping($dst, 1)
        };
    }
    /// The reference tells the compiler that no store affects a load, so it can combine them into vectors.
    #[inline(always)]
    unsafe fn copy_to_slice<T>(axes: [Axis; MAX_UNROLLED_RANK], src: *const T, dst: &mut [MaybeUninit<T>]) {
        let dst = dst.as_mut_ptr().cast::<T>();
        // SAFETY: each index is below its extent, so each address is that of a copyable element.
        unsafe { nest_loops!(axes, src, dst; 5 4 3 2 1 0) }
    }

    let (mut size, mut last_offset) = (1, 0);
    for axis in axes {
        size *= axis.extent;
        last_offset += (axis.extent - 1) * axis.dst as usize;
    }
    // No loop reads this array, so its values become constants before the compiler decides what to unroll.
    let get_axis = |i: usize| axes.get(i).copied().unwrap_or(Axis::UNIT);
    let axes = [get_axis(0), get_axis(1), get_axis(2), get_axis(3), get_axis(4), get_axis(5)];
    // SAFETY: each index is below its extent, so each address is that of a copyable element. A destination without gaps
    // consists of those elements alone, so the slice contains no source element and no other thread's.
    unsafe {
        if last_offset + 1 == size {
            // Called through a pointer, it is inlined by LLVM, which keeps that information, and not by rustc.
            let copy = const { copy_to_slice::<T> as unsafe fn(_, _, &mut _) };
            copy(axes, src, core::slice::from_raw_parts_mut(dst.cast(), size));
        } else {
            nest_loops!(axes, src, dst; 5 4 3 2 1 0);
        }
    }
}

/// # Safety
/// The elements that `loops` visits from `src` and `dst` are copyable and aligned, and no extent is 0.
#[inline(always)]
pub(in crate::cpu) unsafe fn copy_scalar<T>(loops: &ScalarLoopNest, src: *const T, dst: *mut T) {
    let row = loops.0[0];
    macro_rules! select_row_len {
        ($($len:literal)*) => {
            match row.extent {
                $($len => for_each_row(loops, src, dst, #[inline(always)] |src, dst| {
                    for i in 0..$len {
                        src.offset(i * row.src).copy_to_nonoverlapping(dst.offset(i * row.dst), 1);
                    }
                }),)*
                _ => for_each_row(loops, src, dst, #[inline(always)] |src, dst| copy_row(row, src, dst)),
            }
        };
    }
    // SAFETY: `for_each_row` passes the start of each row, and `i` is below its extent, so each element is copyable.
    unsafe { select_row_len!(1 2 3 4 5 6 7 8) }
}

#[inline(always)]
fn for_each_row<T>(
    &ScalarLoopNest([_, rows, layers]): &ScalarLoopNest,
    src: *const T,
    dst: *mut T,
    visit: impl Fn(*const T, *mut T),
) {
    let (mut layer, mut layers_left) = ((src, dst), layers.extent);
    loop {
        let (mut row, mut rows_left) = (layer, rows.extent);
        loop {
            visit(row.0, row.1);
            row = (row.0.wrapping_offset(rows.src), row.1.wrapping_offset(rows.dst));
            rows_left = hide_from_optimizer(rows_left - 1);
            if rows_left == 0 {
                break;
            }
        }
        layers_left -= 1;
        if layers_left == 0 {
            return;
        }
        layer = (layer.0.wrapping_offset(layers.src), layer.1.wrapping_offset(layers.dst));
    }
}

/// Copies four elements at a time.
///
/// # Safety
/// The elements that `row` visits from `src` and `dst` are copyable and aligned.
#[inline(always)]
unsafe fn copy_row<T>(row: Axis, mut src: *const T, mut dst: *mut T) {
    // The compiler would otherwise add one step to the previous address, so that each copy waits for the last.
    let list_offsets = |stride: isize| {
        let step = stride * size_of::<T>() as isize;
        let multiply = |count: isize| hide_from_optimizer(step.wrapping_mul(count) as usize) as isize;
        [0, step, multiply(2), multiply(3), multiply(4)]
    };
    let (src_offsets, dst_offsets, mut remaining) = (list_offsets(row.src), list_offsets(row.dst), row.extent);
    let mut copy_next = |count: usize| {
        for k in 0..count {
            // SAFETY: the counts add up to the extent, so this is an element of the row.
            unsafe { src.byte_offset(src_offsets[k]).copy_to_nonoverlapping(dst.byte_offset(dst_offsets[k]), 1) };
        }
        (src, dst) = (src.wrapping_byte_offset(src_offsets[count]), dst.wrapping_byte_offset(dst_offsets[count]));
    };
    while remaining >= 4 {
        copy_next(4);
        remaining = hide_from_optimizer(remaining - 4);
    }
    if remaining & 2 != 0 {
        copy_next(2);
    }
    if remaining & 1 != 0 {
        copy_next(1);
    }
}

/// Stores `convert` of each source element for which the predicates hold, and `fill`, or zeros if it is empty, where
/// the source's fail.
///
/// # Safety
/// From `lowest`, the elements for which the predicates hold are copyable as `S` and `D`. If the predicates are the
/// source's, every destination element is valid for writes.
#[inline(always)]
pub(in crate::cpu) unsafe fn copy_predicated<S, D: bytemuck::Pod>(
    nest: &PredicatedScalarLoops,
    lowest: PointerPair,
    fill: &[u8],
    convert: impl Fn(S) -> D,
) {
    let PredicatedScalarLoops { loops: ScalarLoopNest(axes), starts, predicates: [a, b], writes_fill } = *nest;
    let fill = if fill.is_empty() { D::zeroed() } else { bytemuck::pod_read_unaligned(fill) };
    // The addresses of padding, and the values after the last index, are arbitrary, so this arithmetic wraps.
    let advance = |values: &mut [isize; 4], i: usize| {
        let steps = [axes[i].src, axes[i].dst, a.steps[i], b.steps[i]];
        values.iter_mut().zip(steps).for_each(|(value, step)| *value = value.wrapping_add(step));
    };
    let mut layer = [starts[0], starts[1], a.start, b.start];
    for _ in 0..axes[2].extent {
        let mut row = layer;
        for _ in 0..axes[1].extent {
            let mut element = row;
            for _ in 0..axes[0].extent {
                let src = lowest.src.cast::<S>().wrapping_offset(element[0]);
                let dst = lowest.dst.cast::<D>().wrapping_offset(element[1]);
                if (element[2] as usize) < a.limit as usize && (element[3] as usize) < b.limit as usize {
                    // SAFETY: both predicates hold, so the element is copyable.
                    unsafe { dst.write_unaligned(convert(src.read_unaligned())) };
                } else if writes_fill {
                    // SAFETY: the predicates are the source's, so the destination element is valid for writes.
                    unsafe { dst.write_unaligned(fill) };
                }
                advance(&mut element, 0);
            }
            advance(&mut row, 1);
        }
        advance(&mut layer, 2);
    }
}
