//! Runs a copy with no predicates and no conversion.

use super::{loops, threads, tile_cursor, tiles};
use crate::cpu::isa::{IsaLevel, with_vector_isa};
use crate::cpu::kernels::offsets::PointerPair;
use crate::cpu::kernels::scalar::copy_scalar;
use crate::cpu::schedule::tiling::Tiling;
use crate::cpu::schedule::{ChunkLoops, CpuCapabilities, LoopKernel, ScalarLoopNest, StridedSchedule};
use crate::plan::Axis;

/// An instruction set, and what the scheduler may assume with it.
#[derive(Clone, Copy, Debug)]
pub(in crate::cpu) struct Cpu {
    pub level: IsaLevel,
    pub capabilities: CpuCapabilities,
}

impl Cpu {
    #[inline(always)]
    pub fn detect() -> Self {
        let level = IsaLevel::detect();
        Self { level, capabilities: CpuCapabilities::new(level.has_vectors()) }
    }

    /// Schedules and runs a nest.
    ///
    /// # Safety
    /// The elements that `axes` visits from `origin` are copyable and have distinct destinations, and the source's span
    /// is mapped.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub unsafe fn copy_strided(&self, axes: &[Axis], element_bytes: usize, origin: PointerPair) {
        let schedule = StridedSchedule::new(axes, element_bytes, &self.capabilities);
        // SAFETY: the elements are copyable and distinct, the span is mapped, and the schedule is for them and this CPU.
        unsafe { execute_strided(self.level, axes, element_bytes, &schedule, origin) }
    }
}

/// Evaluates `$body` with `$T` as an array of `$bytes` bytes, for the sizes that have a scalar kernel.
macro_rules! with_element_size {
    ($bytes:expr, |$T:ident| $body:expr) => {
        with_element_size!($bytes, $T, $body; 1 2 4 8 16)
    };
    ($bytes:expr, $T:ident, $body:expr; $($size:literal)*) => {
        match $bytes {
            $($size => {
                type $T = [u8; $size];
                $body
            })*
            _ => unreachable!("the scheduler selects another executor for other element sizes"),
        }
    };
}
pub(super) use with_element_size;

/// # Safety
/// The elements that `axes` visits from `origin` are copyable and have distinct destinations, and the source's span is
/// mapped. `schedule` was made for `axes`, `element_bytes` and the capabilities of `level`.
#[inline(always)]
pub(super) unsafe fn execute_strided(
    level: IsaLevel,
    axes: &[Axis],
    element_bytes: usize,
    schedule: &StridedSchedule,
    origin: PointerPair,
) {
    // SAFETY: the elements are copyable and distinct, the span is mapped, and each kernel or tiling is the schedule's.
    unsafe {
        match schedule {
            StridedSchedule::Scalar => execute_scalar(axes, element_bytes, origin),
            StridedSchedule::Loops(kernel) => execute_loops(level, axes, element_bytes, *kernel, origin),
            StridedSchedule::Tiles(tiling) => execute_tiles(level, axes, element_bytes, tiling, origin),
        }
    }
}

/// # Safety
/// `axes` has at most three axes, and the elements that it visits from `origin` are copyable.
#[inline(never)]
pub(super) unsafe fn execute_scalar(axes: &[Axis], element_bytes: usize, origin: PointerPair) {
    let loops = &ScalarLoopNest::from_axes(axes);
    // SAFETY: `loops` is the whole nest, whose elements are copyable, and `T` has their size and alignment 1.
    with_element_size!(element_bytes, |T| unsafe { copy_scalar::<T>(loops, origin.src.cast(), origin.dst.cast()) })
}

/// # Safety
/// The elements that `axes` visits from `origin` are copyable and distinct, and `kernel` was selected for them.
#[cfg_attr(not(debug_assertions), inline(always))]
unsafe fn execute_loops(level: IsaLevel, axes: &[Axis], element_bytes: usize, kernel: LoopKernel, origin: PointerPair) {
    let loops = &ChunkLoops::new(axes, element_bytes);
    // SAFETY: `loops` visits the same elements as `axes`, and is what `kernel` was selected for.
    unsafe {
        with_vector_isa!(
            level,
            |isa| loops::execute_vectorized(isa, loops, kernel, origin),
            loops::execute_portable(loops, kernel, origin)
        )
    }
}

/// # Safety
/// The elements that `axes` visits from `origin` are copyable and distinct, the source's span is mapped, and `tiling`
/// was made for them and for `level`.
#[inline(never)]
unsafe fn execute_tiles(level: IsaLevel, axes: &[Axis], element_bytes: usize, tiling: &Tiling, origin: PointerPair) {
    let tile_count = tile_cursor::count_tiles(tiling.axes());
    // SAFETY: the ranges lie within the tiles and are disjoint, and tiles write disjoint elements, so each range's
    // elements are copyable on its own thread.
    let execute = move |range| unsafe { tiles::execute(level, tiling, range, origin) };
    if !threads::try_share(tiling.traffic_bytes, tile_count, &execute) {
        match tiling.single_thread_kernel {
            // SAFETY: the elements are copyable and distinct, and the tiling has the kernel that was selected for them.
            Some(kernel) => unsafe { execute_loops(level, axes, element_bytes, kernel, origin) },
            None => execute(0..tile_count),
        }
    }
}
