//! Uninitialised memory for offset tables and staging buffers, which are too large for a small thread stack.

use core::mem::MaybeUninit;

cfg_select! {
    feature = "std" => {
        use core::cell::RefCell;

        /// Pages that no executor touches are never committed.
        #[repr(align(64))]
        struct Block(#[expect(dead_code)] [u8; 160 << 10]);

        std::thread_local! {
            /// One block for each level of nested calls that this thread has needed.
            static FREE_BLOCKS: RefCell<Vec<Box<MaybeUninit<Block>>>> = const { RefCell::new(Vec::new()) };
        }

        /// Calls `work` with memory that the thread allocates on first use and then keeps.
        #[inline]
        pub(super) fn with_scratch<T>(work: impl FnOnce(&mut MaybeUninit<T>)) {
            const { assert!(size_of::<T>() <= size_of::<Block>() && align_of::<T>() <= align_of::<Block>()) };
            // The list is inaccessible while the thread's destructors run.
            let mut block = FREE_BLOCKS.try_with(|blocks| blocks.borrow_mut().pop()).ok().flatten().unwrap_or_else(Box::new_uninit);
            // SAFETY: the block is large and aligned enough for a `T`, and is owned by this call. `MaybeUninit` needs no
            // initialisation.
            work(unsafe { &mut *block.as_mut_ptr().cast() });
            _ = FREE_BLOCKS.try_with(|blocks| blocks.borrow_mut().push(block));
        }
    }
    _ => {
        /// Calls `work` with memory on the stack, in a frame that only the executors that need it pay for.
        #[inline(never)]
        pub(super) fn with_scratch<T>(work: impl FnOnce(&mut MaybeUninit<T>)) {
            work(&mut MaybeUninit::uninit())
        }
    }
}

/// A type whose every byte may be uninitialised.
///
/// # Safety
/// It consists of `MaybeUninit` values only.
pub(super) unsafe trait Uninitialized {}

/// [`with_scratch`], for a type that needs no initialisation.
#[inline(always)]
pub(super) fn with_buffers<T: Uninitialized>(work: impl FnOnce(&mut T)) {
    // SAFETY: `T` consists of `MaybeUninit` values only, so it is valid while uninitialised.
    with_scratch::<T>(|memory| work(unsafe { memory.assume_init_mut() }))
}

/// A staging buffer that starts at a cache line.
#[repr(align(64))]
pub(super) struct StagingBuffer<const BYTES: usize>([MaybeUninit<u8>; BYTES]);

impl<const BYTES: usize> StagingBuffer<BYTES> {
    #[inline(always)]
    pub fn as_mut_ptr(&mut self) -> *mut u8 {
        self.0.as_mut_ptr().cast()
    }
}

// SAFETY: its only field is an array of `MaybeUninit`.
unsafe impl<const BYTES: usize> Uninitialized for StagingBuffer<BYTES> {}
// SAFETY: its items are `MaybeUninit`.
unsafe impl<T, const LEN: usize> Uninitialized for [MaybeUninit<T>; LEN] {}
// SAFETY: each field consists of `MaybeUninit` values only.
unsafe impl<A: Uninitialized, B: Uninitialized> Uninitialized for (A, B) {}
