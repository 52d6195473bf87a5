//! Converts rows that are contiguous in both operands.

use core::mem::{DropGuard, MaybeUninit};

use super::nontemporal_runs::copy_line_nontemporal;
use super::offsets::{PointerPair, StridedOffsets};
use crate::cpu::isa::{Isa, Portable, VectorIsa, prefetch};
use crate::cpu::schedule::limits::LINE_BYTES;
use crate::element::{DType, Numeric, with_element_types};

/// The hardware prefetcher stops at each page boundary.
const PREFETCH_DISTANCE_BYTES: usize = 8 << 10;

/// A scale and a bias of equal lengths.
type Coefficients<'a> = [&'a [f32]; 2];

/// Which scale and bias apply to an element.
#[derive(Clone, Copy)]
pub(in crate::cpu) enum Scaling<'a> {
    None,
    /// Given `first` and `step`, row `i` uses the values at index `first + i * step`.
    PerRow(Coefficients<'a>, isize, isize),
    /// Element `i` of each row uses the values at index `i` modulo their length.
    PerElement(Coefficients<'a>),
}

/// Converts `len` elements at each offset of `rows` from `origin`.
///
/// # Safety
/// Those elements, of the types `dtypes`, are copyable.
#[inline(always)]
pub(in crate::cpu) unsafe fn convert_rows(
    isa: impl Isa,
    dtypes: (DType, DType),
    len: usize,
    rows: StridedOffsets,
    scaling: &Scaling<'_>,
    origin: PointerPair,
) {
    with_element_types!(dtypes, |S, D| isa.call(
        #[inline(always)]
        move || {
            for row in 0..rows.len {
                let PointerPair { src, dst } = origin.offset(rows.get(row));
                let (src, dst) = (src.cast::<S>(), dst.cast::<D>());
                // SAFETY: `row` is below `rows.len`, so its `len` elements are copyable. Each part of a row ends within
                // it, and is no longer than its slices of the scale and the bias.
                unsafe {
                    match *scaling {
                        Scaling::None => convert_run(isa, src, dst, len, ()),
                        Scaling::PerRow([scale, bias], first, step) => {
                            let channel = (first + row as isize * step) as usize;
                            convert_run(isa, src, dst, len, [scale[channel], bias[channel]])
                        }
                        Scaling::PerElement([scale, bias]) => {
                            for start in (0..len).step_by(scale.len()) {
                                let part_len = scale.len().min(len - start);
                                convert_run(isa, src.add(start), dst.add(start), part_len, [scale, &bias[..part_len]]);
                            }
                        }
                    }
                }
            }
        }
    ))
}

/// Casts `len` contiguous elements.
///
/// # Safety
/// Those elements, of the types `dtypes`, are copyable.
#[inline(always)]
pub(in crate::cpu) unsafe fn cast_run(isa: impl Isa, dtypes: (DType, DType), len: usize, origin: PointerPair) {
    with_element_types!(dtypes, |S, D| isa.call(
        #[inline(always)]
        // SAFETY: `S` and `D` are `dtypes`, so the `len` elements are copyable.
        move || unsafe { convert_run(isa, origin.src.cast::<S>(), origin.dst.cast::<D>(), len, ()) }
    ))
}

/// [`cast_run`], with non-temporal stores for the destination's whole cache lines.
///
/// # Safety
/// The `len` elements, of the types `dtypes`, are copyable.
pub(in crate::cpu) unsafe fn cast_run_nontemporal<I: VectorIsa>(
    isa: I,
    dtypes: (DType, DType),
    len: usize,
    origin: PointerPair,
) {
    let (element_bytes, line_len) = ([dtypes.0.size(), dtypes.1.size()], LINE_BYTES / dtypes.1.size());
    let is_aligned = origin.dst.addr().is_multiple_of(element_bytes[1]);
    let start =
        if is_aligned { (origin.dst.addr().wrapping_neg() % LINE_BYTES / element_bytes[1]).min(len) } else { len };
    let end = start + (len - start) / line_len * line_len;
    let skip = |count: usize| origin.offset_elements([count as isize; 2], element_bytes);
    let _fence = DropGuard::new(isa, I::fence_nontemporal_stores);
    // SAFETY: the three parts divide the `len` elements, which are copyable. The middle one is whole aligned lines of
    // the destination, each of which is converted into `line` in whole registers first, and `_fence` fences them.
    unsafe {
        cast_run(isa, dtypes, start, origin);
        with_element_types!(dtypes, |S, D| isa.call(
            #[inline(always)]
            move || {
                const LINE_LEN: usize = LINE_BYTES / size_of::<D>();
                const { assert!(LINE_LEN.is_multiple_of(I::FLOAT_COUNT)) };
                for first in (start..end).step_by(LINE_LEN) {
                    let (src, mut line) = (origin.src.cast::<S>().add(first), MaybeUninit::<[D; LINE_LEN]>::uninit());
                    for index in (0..LINE_LEN / I::FLOAT_COUNT).map(|register| register * I::FLOAT_COUNT) {
                        prefetch(src.add(index).cast::<u8>().wrapping_add(PREFETCH_DISTANCE_BYTES));
                        isa.store_floats(isa.load_floats(src.add(index)), line.as_mut_ptr().cast::<D>().add(index));
                    }
                    copy_line_nontemporal(isa, line.as_ptr().cast(), origin.dst.cast::<D>().add(first).cast());
                }
            }
        ));
        cast_run(isa, dtypes, len - end, skip(end));
    }
}

/// The arithmetic between the load and the store of a register.
trait Transform: Copy {
    /// # Safety
    /// Any slices in `self` have a register of values from `index`.
    unsafe fn apply<I: Isa>(self, isa: I, values: I::Floats, index: usize) -> I::Floats;
}

impl Transform for () {
    #[inline(always)]
    unsafe fn apply<I: Isa>(self, _: I, values: I::Floats, _: usize) -> I::Floats {
        values
    }
}

impl Transform for [f32; 2] {
    #[inline(always)]
    unsafe fn apply<I: Isa>(self, isa: I, values: I::Floats, _: usize) -> I::Floats {
        isa.mul_add(values, isa.splat_float(self[0]), isa.splat_float(self[1]))
    }
}

impl Transform for [&[f32]; 2] {
    #[inline(always)]
    unsafe fn apply<I: Isa>(self, isa: I, values: I::Floats, index: usize) -> I::Floats {
        // SAFETY: both slices have `FLOAT_COUNT` values from `index`.
        let (scale, bias) =
            unsafe { (isa.load_floats(self[0].as_ptr().add(index)), isa.load_floats(self[1].as_ptr().add(index))) };
        isa.mul_add(values, scale, bias)
    }
}

/// # Safety
/// `len` elements at `src` and `dst` are copyable, and any slices in `transform` have at least `len` values.
#[inline(always)]
unsafe fn convert_run<I: Isa, S: Numeric, D: Numeric>(
    isa: I,
    src: *const S,
    dst: *mut D,
    len: usize,
    transform: impl Transform,
) {
    macro_rules! convert_at {
        ($isa:expr, $index:expr) => {{
            let index = $index;
            $isa.store_floats(transform.apply($isa, $isa.load_floats(src.add(index)), index), dst.add(index))
        }};
    }
    // SAFETY: each register ends at or before `len`, so its elements are copyable and have their scale and bias.
    unsafe {
        if len < I::FLOAT_COUNT {
            for index in 0..len {
                convert_at!(Portable, index);
            }
            return;
        }
        // In a long run, the wider operand's accesses are aligned, so that they do not cross cache lines.
        let mut start = 0;
        if len >= 32 * I::FLOAT_COUNT {
            let first =
                if size_of::<S>() > size_of::<D>() { src.addr() / size_of::<S>() } else { dst.addr() / size_of::<D>() };
            start = first.wrapping_neg() % I::FLOAT_COUNT;
            convert_at!(isa, 0);
        }
        for register in 0..(len - start) / I::FLOAT_COUNT {
            convert_at!(isa, start + register * I::FLOAT_COUNT);
        }
        if !(len - start).is_multiple_of(I::FLOAT_COUNT) {
            convert_at!(isa, len - I::FLOAT_COUNT);
        }
    }
}
