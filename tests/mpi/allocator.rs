//! An allocator that counts allocations, and can reject large ones.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::Cell;

use seqpack_testkit::allocations::Counter;

thread_local! {
    /// Larger allocations on this thread fail.
    pub static MAX_ALLOCATION_BYTES: Cell<usize> = const { Cell::new(usize::MAX) };
}

struct LimitedAllocator;

#[global_allocator]
static ALLOCATOR: LimitedAllocator = LimitedAllocator;

// SAFETY: every block comes from `Counter` and returns to it, and a null result is how an allocator reports failure.
unsafe impl GlobalAlloc for LimitedAllocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `GlobalAlloc::alloc` requires a non-zero size, which is all that `Counter` requires.
        if layout.size() > MAX_ALLOCATION_BYTES.get() { std::ptr::null_mut() } else { unsafe { Counter.alloc(layout) } }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        // SAFETY: `alloc` got `pointer` from `Counter` with this `layout`.
        unsafe { Counter.dealloc(pointer, layout) }
    }
}
