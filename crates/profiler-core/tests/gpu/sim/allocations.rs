//! Counts what each thread allocates, leaving out the simulation's own needs.

#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

thread_local! {
    static CALLS: Cell<u64> = const { Cell::new(0) };
    static BYTES: Cell<isize> = const { Cell::new(0) };
    static PAUSES: Cell<u32> = const { Cell::new(0) };
}

struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;

// SAFETY: every call is passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        CALLS.set(CALLS.get() + u64::from(PAUSES.get() == 0));
        BYTES.set(BYTES.get() + layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        BYTES.set(BYTES.get() - layout.size() as isize);
        // SAFETY: the caller keeps the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// This thread's allocations so far, outside any [`Uncounted`].
pub(crate) fn allocations() -> u64 {
    CALLS.get()
}

/// The bytes that this thread has allocated and not freed.
pub(crate) fn bytes_held() -> isize {
    BYTES.get()
}

pub(super) struct Uncounted(());

impl Uncounted {
    pub(super) fn begin() -> Self {
        PAUSES.set(PAUSES.get() + 1);
        Self(())
    }
}

impl Drop for Uncounted {
    fn drop(&mut self) {
        PAUSES.set(PAUSES.get() - 1);
    }
}
