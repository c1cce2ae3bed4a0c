//! Device memory, pooled by size.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use wgpu::BufferUsages;

use super::device::{Gpu, lock};
use super::fault::Records;
use crate::error::{Result, error};

/// Idle buffers up to this size in all are never worth freeing.
const SPARE_BYTES: u64 = 64 << 20;

/// The buffers that no tensor holds. Commands run in order, so one may be handed out while queued work still
/// reads it.
#[derive(Default)]
pub(super) struct Pool {
    idle: HashMap<u64, Vec<wgpu::Buffer>>,
    pub(super) idle_bytes: u64,
    pub(super) held_bytes: u64,
    most_held_bytes: u64,
}

impl Pool {
    /// Returns the bytes that it let go of.
    fn empty(&mut self) -> u64 {
        self.idle.clear();
        std::mem::take(&mut self.idle_bytes)
    }
}

/// A buffer that returns to its pool.
pub(super) struct Allocation {
    pub(super) buffer: wgpu::Buffer,
    /// Of the faults that its contents may depend on.
    pub(super) records: Mutex<Records>,
    pool: Arc<Mutex<Pool>>,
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

impl Gpu {
    /// The most that one tensor may take.
    pub(super) fn most_bytes(&self) -> u64 {
        self.0.limits.max_buffer_size.min(self.0.limits.max_storage_buffer_binding_size) / 256 * 256
    }

    /// Returns at least `bytes`, which is at most [`Self::most_bytes`], holding anything.
    pub(super) fn allocate(&self, bytes: u64) -> Result<Allocation> {
        // Eight sizes to each doubling waste at most an eighth.
        let size = bytes.next_multiple_of((bytes.next_power_of_two() / 16).max(256)).min(self.most_bytes());
        let mut pool = lock(&self.0.pool);
        let buffer = if let Some(buffer) = pool.idle.get_mut(&size).and_then(Vec::pop) {
            pool.idle_bytes -= size;
            buffer
        } else {
            // The program has moved on to other sizes.
            let is_stale = pool.idle_bytes > SPARE_BYTES.max(2 * pool.most_held_bytes);
            let discarded = if is_stale { pool.empty() } else { 0 };
            drop(pool);
            lock(&self.0.queue).release(discarded);
            let buffer =
                self.create(size, BufferUsages::STORAGE | BufferUsages::COPY_SRC | BufferUsages::COPY_DST)?;
            pool = lock(&self.0.pool);
            buffer
        };
        pool.held_bytes += size;
        pool.most_held_bytes = pool.most_held_bytes.max(pool.held_bytes);
        Ok(Allocation { buffer, records: Mutex::default(), pool: self.0.pool.clone() })
    }

    /// Makes a buffer. If memory is short, it frees the idle ones and tries again.
    pub(super) fn create(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let attempt = || {
            let scope = self.0.raw.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
            let buffer = self.0.raw.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            });
            pollster::block_on(scope.pop()).is_none().then_some(buffer)
        };
        if let Some(buffer) = attempt() {
            return Ok(buffer);
        }
        lock(&self.0.pool).empty();
        let submission = lock(&self.0.queue).flush();
        self.wait(submission)?;
        attempt().ok_or_else(|| {
            let (name, held) = (self.name(), lock(&self.0.pool).held_bytes);
            error!(Memory, "the GPU {name} has no memory for {size} more bytes; tensors hold {held}")
        })
    }

    /// Waits until a submission has run.
    pub(super) fn wait(&self, submission: Option<wgpu::SubmissionIndex>) -> Result<()> {
        #[cfg(test)]
        super::tests::WAITS.set(super::tests::WAITS.get() + 1);
        let outcome = self.0.raw.poll(wgpu::PollType::Wait { submission_index: submission, timeout: None });
        self.check()?;
        outcome.map(drop).map_err(|cause| error!(Device, "the GPU {} does not answer: {cause}", self.name()))
    }
}
