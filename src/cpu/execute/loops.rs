//! Runs a small copy as untiled loops, with no set-up.

use crate::cpu::isa::{Isa, Portable, VectorIsa};
use crate::cpu::kernels::channels::Channels;
use crate::cpu::kernels::chunks::copy_chunks;
use crate::cpu::kernels::offsets::{PointerPair, StridedOffsets};
use crate::cpu::kernels::transpose::Transpose;
use crate::cpu::schedule::{ChunkLoops, LoopKernel};
use crate::plan::Axis;

/// # Safety
/// The chunks of `loops` from `origin` are copyable and have distinct destinations, and `kernel` was selected for them.
#[inline(always)]
pub(super) unsafe fn execute_vectorized(
    isa: impl VectorIsa,
    loops: &ChunkLoops<'_>,
    kernel: LoopKernel,
    origin: PointerPair,
) {
    // SAFETY: the chunks are copyable and distinct, `kernel` is theirs, and `execute` passes only full transposes of them.
    unsafe {
        execute(
            isa,
            loops,
            kernel,
            origin,
            #[inline(always)]
            move |transpose| transpose.run_full(isa, &mut ()),
        )
    }
}

/// # Safety
/// The chunks of `loops` from `origin` are copyable and have distinct destinations, and `kernel` was selected for them.
#[inline(never)]
pub(super) unsafe fn execute_portable(loops: &ChunkLoops<'_>, kernel: LoopKernel, origin: PointerPair) {
    // SAFETY: the chunks are copyable and distinct, `kernel` is theirs, and `execute` passes only full transposes of them.
    unsafe {
        execute(
            Portable,
            loops,
            kernel,
            origin,
            #[inline(always)]
            |transpose| transpose.run_full_portable(&mut ()),
        )
    }
}

/// # Safety
/// The chunks of `loops` from `origin` are copyable and have distinct destinations, and `kernel` was selected for them.
#[inline(always)]
unsafe fn execute(
    isa: impl Isa,
    loops: &ChunkLoops<'_>,
    kernel: LoopKernel,
    origin: PointerPair,
    run_transpose: impl Fn(Transpose<StridedOffsets, StridedOffsets>),
) {
    let get_offsets = |i| StridedOffsets::from_axis(loops.axes.get(i).unwrap_or(&Axis::UNIT), loops.element_bytes);
    // The kernel takes axis 0, a second axis, and perhaps a third as layers. `for_each_outer_index` takes the rest.
    let second_axis = match kernel {
        LoopKernel::Transpose(axis) | LoopKernel::Deinterleave(axis) | LoopKernel::Chunks(axis) => axis.max(1),
        LoopKernel::Interleave => 1,
    };
    let (chunk_bytes, kernel_axes) = (loops.chunk_bytes, [second_axis, if second_axis == 1 { 2 } else { 1 }]);
    let (first, second, layers) = (get_offsets(0), get_offsets(second_axis), get_offsets(kernel_axes[1]));
    let (start, ascending) = second.sort_by_src();
    macro_rules! run {
        ($axes:expr, $origin:expr, |$name:ident| $body:expr) => {
            for_each_outer_index(
                loops,
                $axes,
                $origin,
                #[inline(always)]
                move |$name| $body,
            )
        };
    }
    // SAFETY: each axis belongs either to the kernel or to the outer loops, so together they visit exactly the chunks
    // of `loops`. Each `LoopKernel` variant states the contiguity and the extents that its kernel assumes.
    unsafe {
        match kernel {
            LoopKernel::Transpose(_) => run!(kernel_axes, origin.offset(start), |origin| {
                run_transpose(Transpose { chunk_bytes, layers, rows: ascending, columns: first, origin })
            }),
            LoopKernel::Interleave => run!(kernel_axes, origin, |origin| {
                Channels { chunk_bytes, channel_count: first.len, pixel_count: second.len, plane_pitch: first.step.src }
                    .copy::<true>(isa, layers, origin, &mut ())
            }),
            LoopKernel::Deinterleave(_) => run!(kernel_axes, origin.offset(start), |origin| {
                let (channel_count, pixel_count, plane_pitch) = (second.len, first.len, ascending.step.dst);
                Channels { chunk_bytes, channel_count, pixel_count, plane_pitch }.copy::<false>(
                    isa,
                    layers,
                    origin,
                    &mut (),
                )
            }),
            LoopKernel::Chunks(inner_axis) => {
                let (inner, outer) = if inner_axis > 0 { (second, first) } else { (first, second) };
                run!([second_axis; 2], origin, |origin| copy_chunks(isa, chunk_bytes, outer, inner, origin, &mut ()))
            }
        }
    }
}

/// Calls `kernel` at every index of the axes other than axis 0 and `kernel_axes`.
#[inline(always)]
fn for_each_outer_index(
    loops: &ChunkLoops<'_>,
    kernel_axes: [usize; 2],
    origin: PointerPair,
    kernel: impl Fn(PointerPair),
) {
    match find_outer_axis(loops.axes.len(), kernel_axes) {
        // With a separate closure here, the other arm keeps the kernel's arguments in registers.
        Some(axis) => loop_over_axis(loops, axis, kernel_axes, origin, &move |origin| kernel(origin)),
        None => kernel(origin),
    }
}

#[inline(always)]
fn find_outer_axis(end: usize, kernel_axes: [usize; 2]) -> Option<usize> {
    (1..end).rfind(|&axis| axis != kernel_axes[0] && axis != kernel_axes[1])
}

#[inline(never)]
fn loop_over_axis(
    loops: &ChunkLoops<'_>,
    axis: usize,
    kernel_axes: [usize; 2],
    origin: PointerPair,
    kernel: &impl Fn(PointerPair),
) {
    let (offsets, next_axis) =
        (StridedOffsets::from_axis(&loops.axes[axis], loops.element_bytes), find_outer_axis(axis, kernel_axes));
    for index in 0..offsets.len {
        match next_axis {
            Some(axis) => loop_over_axis(loops, axis, kernel_axes, origin.offset(offsets.get(index)), kernel),
            None => kernel(origin.offset(offsets.get(index))),
        }
    }
}
