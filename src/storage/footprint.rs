//! What is known of the whole buffer behind an array, on any backend.

use std::sync::atomic::AtomicUsize;

/// A view of one buffer's bookkeeping. Two are of the same buffer if their `copy_credit` is the same counter.
#[derive(Clone, Copy)]
pub struct Footprint<'a> {
    /// The elements that the buffer keeps alive, or zero if its memory is someone else's.
    pub(crate) len: usize,
    /// How many elements small slices may still copy out of it, so as not to share it.
    pub(crate) copy_credit: &'a AtomicUsize,
}
