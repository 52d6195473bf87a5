//! Counts a thread's heap allocations, and their size.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static COUNT: Cell<usize> = const { Cell::new(0) };
    /// The bytes allocated and not freed, and their maximum.
    static BYTES: Cell<(isize, isize)> = const { Cell::new((0, 0)) };
}

/// The system's allocator, counting. A test binary installs it with `#[global_allocator]`.
pub struct Counter;

// SAFETY: every call goes to the system's allocator, and counting allocates nothing.
unsafe impl GlobalAlloc for Counter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        COUNT.set(COUNT.get() + 1);
        add_bytes(layout.size() as isize);
        // SAFETY: `GlobalAlloc::alloc` requires `layout` to have a non-zero size.
        unsafe { System.alloc(layout) }
    }

    unsafe fn realloc(&self, pointer: *mut u8, layout: Layout, new_size: usize) -> *mut u8 {
        COUNT.set(COUNT.get() + 1);
        add_bytes(new_size as isize - layout.size() as isize);
        // SAFETY: this allocator returned `pointer` for `layout`, so `System` did, and `new_size` is valid for it.
        unsafe { System.realloc(pointer, layout, new_size) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        add_bytes(-(layout.size() as isize));
        // SAFETY: this allocator returned `pointer` for `layout`, so `System` did.
        unsafe { System.dealloc(pointer, layout) }
    }
}

fn add_bytes(change: isize) {
    BYTES.update(|(bytes, peak)| {
        let bytes = bytes.wrapping_add(change);
        (bytes, peak.max(bytes))
    });
}

/// The most heap memory that `work` holds at once on this thread. Panics unless [`Counter`] is installed.
pub fn measure_peak_bytes(work: impl FnOnce()) -> usize {
    BYTES.set((0, 0));
    allocations_in(work);
    BYTES.get().1 as usize
}

/// How many allocations `work` makes on this thread. Panics unless [`Counter`] is installed.
pub fn allocations_in(work: impl FnOnce()) -> usize {
    let start = COUNT.get();
    drop(std::hint::black_box(Box::new(0u8)));
    assert_eq!(COUNT.get(), start + 1, "the counting allocator is not installed");
    work();
    COUNT.get() - start - 1
}
