//! Memory use: the heap allocations of a call, and the peak of a whole process.
#![allow(unsafe_code)]

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;
use std::process::Command;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicUsize};
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

/// The system's allocator, which counts only while asked to. The crates that count do so always, which would
/// slow the peers that allocate most.
struct Counting;

#[global_allocator]
static ALLOCATOR: Counting = Counting;
static WATCHING: AtomicBool = AtomicBool::new(false);
static COUNT: AtomicUsize = AtomicUsize::new(0);
static BYTES: AtomicUsize = AtomicUsize::new(0);
/// The bytes held now and at most, beyond those held when the watch began.
static HELD: AtomicIsize = AtomicIsize::new(0);
static PEAK: AtomicIsize = AtomicIsize::new(0);

#[inline]
fn record(bytes: usize) {
    if WATCHING.load(Relaxed) {
        COUNT.fetch_add(1, Relaxed);
        BYTES.fetch_add(bytes, Relaxed);
        PEAK.fetch_max(HELD.fetch_add(bytes as isize, Relaxed) + bytes as isize, Relaxed);
    }
}

#[inline]
fn record_free(bytes: usize) {
    if WATCHING.load(Relaxed) {
        HELD.fetch_sub(bytes as isize, Relaxed);
    }
}

// SAFETY: every method passes its arguments to `System` unchanged, and recording does not allocate.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        record(layout.size());
        // SAFETY: the caller meets the same contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        record(layout.size());
        // SAFETY: the caller meets the same contract.
        unsafe { System.alloc_zeroed(layout) }
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        record_free(layout.size());
        record(size);
        // SAFETY: the caller meets the same contract, and the block came from `System`.
        unsafe { System.realloc(block, layout, size) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        record_free(layout.size());
        // SAFETY: the caller meets the same contract, and the block came from `System`.
        unsafe { System.dealloc(block, layout) }
    }
}

/// What was asked of the heap, on all threads, whether or not it was freed again.
#[derive(Clone, Copy, Default)]
pub struct Allocations {
    pub count: usize,
    pub bytes: usize,
}

pub fn allocations<R>(call: impl FnOnce() -> R) -> Allocations {
    WATCHING.store(true, Relaxed);
    black_box(&call());
    WATCHING.store(false, Relaxed);
    Allocations { count: COUNT.swap(0, Relaxed), bytes: BYTES.swap(0, Relaxed) }
}

/// The result of a call, and the most bytes that it held on the heap at once.
pub fn peak<R>(call: impl FnOnce() -> R) -> (R, usize) {
    let mut result = None;
    HELD.store(0, Relaxed);
    PEAK.store(0, Relaxed);
    allocations(|| result = Some(call()));
    (result.expect("the call was made"), PEAK.load(Relaxed).unsigned_abs())
}

/// Frees one large block. That raises glibc's threshold for mapping fresh pages, as happens in any
/// long-running program, so that a time does not depend on which workloads came before.
pub fn warm_allocator() {
    black_box(vec![0u8; 31 << 20]);
}

/// The cost of a finished process, in any language.
pub struct Usage {
    pub seconds: f64,
    /// The most resident memory that it, or one of its children, held. Linux starts this count at the
    /// parent's own peak, so measure before loading anything large.
    pub peak_bytes: u64,
}

/// Runs a command, which must succeed.
pub fn usage(command: &mut Command) -> Result<Usage> {
    let start = Instant::now();
    let ended = command.spawn().with_context(|| format!("cannot start {command:?}"))?.wait4()?;
    ensure!(ended.status.success(), "{command:?} ended with {}", ended.status);
    Ok(Usage { seconds: start.elapsed().as_secs_f64(), peak_bytes: ended.rusage.maxrss })
}
