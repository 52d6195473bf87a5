//! Instructions that change only the speed of a kernel, and that every CPU of an architecture has.

/// Prefetches the line at any `address` into the level-2 cache, on the architectures where stable Rust can.
#[inline(always)]
pub(in crate::cpu) fn prefetch(address: *const u8) {
    cfg_select! {
        all(target_arch = "x86_64", target_feature = "sse") => {
            // SAFETY: the target has SSE, and a prefetch does not fault at any address.
            unsafe { core::arch::x86_64::_mm_prefetch::<{ core::arch::x86_64::_MM_HINT_T1 }>(address.cast()) }
        }
        target_arch = "aarch64" => {
            // SAFETY: a prefetch does not fault at any address, and changes no register, flag or memory.
            unsafe { core::arch::asm!("prfm pldl2keep, [{}]", in(reg) address, options(readonly, nostack, preserves_flags)) }
        }
        _ => {}
    }
}

/// Returns `value`, which the compiler can then not use to unroll or strength-reduce a short loop.
#[inline(always)]
pub(in crate::cpu) fn hide_from_optimizer(mut value: usize) -> usize {
    #[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
    // SAFETY: the assembly has no instruction, so it satisfies every option.
    unsafe {
        core::arch::asm!("/* {} */", inout(reg) value, options(pure, nomem, nostack, preserves_flags))
    };
    value
}
