//! Converts a box of in-bounds elements. Where its runs are too short for vectors, unconverted copies gather it into a
//! staging buffer, or scatter it from one.

use core::mem::MaybeUninit;

use super::context::{BoxContext, for_each_layer};
use crate::cpu::execute::scratch::{StagingBuffer, with_buffers};
use crate::cpu::isa::with_isa;
use crate::cpu::kernels::convert::{Scaling, convert_rows};
use crate::cpu::kernels::offsets::{OffsetPair, PointerPair, StridedOffsets};
use crate::cpu::schedule::limits::CONVERSION_STAGING_BYTES;
use crate::cpu::schedule::{IndexBox, find_dense_run, get_dense_stride};
use crate::element::DType;

/// A run of this many elements amortises its loop.
const MIN_RUN_LEN: usize = 16;
/// Where the channel changes within such a run, the scale and the bias are expanded to one value for each element.
const MAX_EXPANDED_LEN: usize = 512;
/// A shorter expansion is repeated up to this length.
const TARGET_EXPANDED_LEN: usize = 192;
/// Staging this many elements costs more than converting them one by one.
const MAX_UNSTAGED_ELEMENTS: usize = 64;

type Staging = StagingBuffer<CONVERSION_STAGING_BYTES>;

/// The channel index within a box.
#[derive(Clone, Copy, Default)]
struct Channel {
    first: isize,
    /// The axis along which it changes, and its step.
    axis: Option<(usize, isize)>,
}

/// # Safety
/// The box is accessible from `context`, and all of it is in bounds in both operands. `dtypes` are the plan's.
#[inline(never)]
pub(super) unsafe fn convert_box(context: &BoxContext<'_>, dtypes: (DType, DType), index_box: &mut IndexBox<'_>) {
    let (extents, axes, [src_bytes, dst_bytes]) = (index_box.extents(), index_box.axes, context.element_bytes());
    let channel = context.plan.predicates.channel().map(|index| Channel {
        first: index_box.evaluate(index),
        axis: (0..axes.len()).map(|i| (i, index.steps[i])).find(|&(i, step)| step != 0 && extents[i] > 1),
    });
    if let Some(Channel { axis: Some((axis, _)), .. }) = channel
        && let inner_len @ ..MIN_RUN_LEN = get_dense_stride(extents, axis) as usize
        && inner_len * extents[axis] > MAX_EXPANDED_LEN
    {
        let starts = (0..extents[axis]).step_by(MAX_EXPANDED_LEN / inner_len);
        // SAFETY: each part lies within the box, so it is accessible and in bounds too.
        return index_box.for_each_slice(axis, starts, |part| unsafe { convert_box(context, dtypes, part) });
    }

    let can_stage = index_box.size() > MAX_UNSTAGED_ELEMENTS
        && index_box.size() * src_bytes.max(dst_bytes) <= CONVERSION_STAGING_BYTES;
    let needs_staging = |(rank, len): (usize, usize)| can_stage && len < MIN_RUN_LEN && rank < extents.len();
    let gathers = needs_staging(find_dense_run(extents, |i, stride| axes[i].src == stride));
    let scatters = needs_staging(find_dense_run(extents, |i, stride| axes[i].dst == stride));
    let (origin, get_dense) = (context.locate(index_box), |i| get_dense_stride(extents, i));
    let get_strides =
        |i| [if gathers { get_dense(i) } else { axes[i].src }, if scatters { get_dense(i) } else { axes[i].dst }];
    if !gathers && !scatters {
        // SAFETY: these are the box's own addresses and strides, so its elements are copyable.
        return unsafe { convert_runs(context, dtypes, extents, channel, origin, get_strides) };
    }
    with_buffers(|(input, output): &mut (Staging, Staging)| {
        let gathered = PointerPair { dst: input.as_mut_ptr(), ..origin };
        let scattered = PointerPair { src: output.as_mut_ptr(), ..origin };
        let mut staged = origin;
        // SAFETY: the box's elements are valid in both operands. `can_stage` shows that it fits densely in each
        // buffer, and each buffer that is used is written completely before it is read.
        unsafe {
            if gathers {
                context.copy_box(extents, src_bytes, gathered, |i| [axes[i].src, get_dense(i)]);
                staged.src = gathered.dst;
            }
            staged.dst = if scatters { scattered.src.cast_mut() } else { origin.dst };
            convert_runs(context, dtypes, extents, channel, staged, get_strides);
            if scatters {
                context.copy_box(extents, dst_bytes, scattered, |i| [get_dense(i), axes[i].dst]);
            }
        }
    })
}

/// # Safety
/// The elements of `dtypes` with these `extents` and strides from `origin` are copyable.
#[inline(never)]
unsafe fn convert_runs(
    context: &BoxContext<'_>,
    dtypes: (DType, DType),
    extents: &[usize],
    channel: Option<Channel>,
    origin: PointerPair,
    get_strides: impl Fn(usize) -> [isize; 2],
) {
    let (Channel { first, axis: channel_axis }, scale, bias) =
        (channel.unwrap_or_default(), context.arguments.scale, context.arguments.bias);
    let (mut run_rank, mut run_len) = find_dense_run(extents, |i, stride| get_strides(i) == [stride; 2]);
    let (mut memory, mut expanded) = ([const { [const { MaybeUninit::uninit() }; MAX_EXPANDED_LEN] }; 2], None);
    if let Some((axis, step)) = channel_axis.filter(|&(axis, _)| axis < run_rank) {
        let inner_len = get_dense_stride(extents, axis) as usize;
        if inner_len >= MIN_RUN_LEN {
            (run_rank, run_len) = (axis, inner_len);
        } else {
            let period = inner_len * extents[axis];
            let (len, [scale_memory, bias_memory]) =
                ((TARGET_EXPANDED_LEN / period).clamp(1, run_len / period) * period, &mut memory);
            let [scale, bias] = [(scale_memory, scale), (bias_memory, bias)].map(|(list, values)| {
                for (index, repeats) in list[..period].chunks_mut(inner_len).enumerate() {
                    repeats.fill(MaybeUninit::new(values[(first + index as isize * step) as usize]));
                }
                (period..len).for_each(|i| list[i] = list[i - period]);
                // SAFETY: the first loop initialised `period` items, and the second the rest of `len`.
                unsafe { list[..len].assume_init_ref() }
            });
            expanded = Some(Scaling::PerElement([scale, bias]));
        }
    }

    let get_steps = |i| {
        let ([src, dst], channel_step) =
            (get_strides(i), channel_axis.filter(|&(axis, _)| axis == i).map_or(0, |(_, step)| step));
        [src * dtypes.0.size() as isize, dst * dtypes.1.size() as isize, channel_step]
    };
    for_each_layer(extents, run_rank, get_steps, |[src, dst, channel_offset], len, [src_step, dst_step, step]| {
        let per_row = channel.map(|_| Scaling::PerRow([scale, bias], first + channel_offset, step));
        let (rows, scaling) =
            (StridedOffsets { len, step: OffsetPair { src: src_step, dst: dst_step } }, expanded.or(per_row));
        let (scaling, origin) = (&scaling.unwrap_or(Scaling::None), origin.offset(OffsetPair { src, dst }));
        // SAFETY: the axes below `run_rank` are contiguous, so each row is `run_len` of the copyable elements.
        with_isa!(context.cpu.level, |isa| unsafe { convert_rows(isa, dtypes, run_len, rows, scaling, origin) })
    });
}
