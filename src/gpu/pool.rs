//! Device buffers that are kept for reuse, by size.

use std::collections::HashMap;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex};

use super::fault::Records;
use super::lock::lock;

/// The buffers that no tensor holds. Commands run in order, so one may be handed out while queued work still
/// reads it.
#[derive(Default)]
pub(super) struct Pool {
    pub(super) idle: HashMap<u64, Vec<wgpu::Buffer>>,
    pub(super) idle_bytes: u64,
    pub(super) held_bytes: u64,
    pub(super) most_held_bytes: u64,
}

impl Pool {
    /// Returns the bytes that it let go of.
    pub(super) fn empty(&mut self) -> u64 {
        self.idle.clear();
        std::mem::take(&mut self.idle_bytes)
    }
}

/// A buffer that returns to its pool.
pub(super) struct Allocation {
    pub(super) buffer: wgpu::Buffer,
    /// Of the faults that its contents may depend on.
    pub(super) records: Mutex<Records>,
    pub(super) copy_credit: AtomicUsize,
    pub(super) pool: Arc<Mutex<Pool>>,
}

impl std::panic::UnwindSafe for Allocation {}
impl std::panic::RefUnwindSafe for Allocation {}

impl Drop for Allocation {
    fn drop(&mut self) {
        let (mut pool, size) = (lock(&self.pool), self.buffer.size());
        pool.held_bytes -= size;
        pool.idle_bytes += size;
        pool.idle.entry(size).or_default().push(self.buffer.clone());
    }
}
