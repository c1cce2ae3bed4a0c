//! An allocator that keeps a tally for each thread, so that tests can run side by side.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    pub allocations: usize,
    pub allocated_bytes: usize,
    pub freed_bytes: usize,
    /// The most that `live_bytes` has been.
    pub peak_bytes: isize,
}

impl Tally {
    pub fn live_bytes(self) -> isize {
        self.allocated_bytes as isize - self.freed_bytes as isize
    }
}

thread_local! {
    static LIMIT: Cell<isize> = const { Cell::new(isize::MAX) };
    static TALLY: Cell<Tally> = const { Cell::new(Tally { allocations: 0, allocated_bytes: 0, freed_bytes: 0, peak_bytes: 0 }) };
}

struct Counter;

#[global_allocator]
static COUNTER: Counter = Counter;

// SAFETY: every call is refused, or passed on to the system's allocator unchanged.
unsafe impl GlobalAlloc for Counter {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let is_too_much = TALLY.get().live_bytes().saturating_add_unsigned(layout.size()) > LIMIT.get();
        // A panic that could not print its backtrace would hang.
        if is_too_much && !std::thread::panicking() {
            return std::ptr::null_mut();
        }
        TALLY.with(|tally| {
            tally.update(|t| Tally {
                allocations: t.allocations + 1,
                allocated_bytes: t.allocated_bytes + layout.size(),
                peak_bytes: t.peak_bytes.max(t.live_bytes() + layout.size() as isize),
                ..t
            });
        });
        // SAFETY: the caller meets the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, pointer: *mut u8, layout: Layout) {
        TALLY.with(|tally| tally.update(|t| Tally { freed_bytes: t.freed_bytes + layout.size(), ..t }));
        // SAFETY: the caller meets the same contract.
        unsafe { System.dealloc(pointer, layout) }
    }
}

/// Runs `work`, and returns its result with what this thread allocated and freed meanwhile.
pub fn tally<R>(work: impl FnOnce() -> R) -> (R, Tally) {
    TALLY.set(Tally::default());
    let result = work();
    (result, TALLY.get())
}

/// Runs `work` as if this thread had only `bytes` of memory left.
pub fn within<R>(bytes: isize, work: impl FnOnce() -> R) -> R {
    LIMIT.set(bytes);
    let (result, _) = tally(work);
    LIMIT.set(isize::MAX);
    result
}
