//! Allocating device memory, from the pool where it can.

use std::sync::Mutex;

use wgpu::BufferUsages;

use super::device::Gpu;
use super::lock::lock;
use super::pool::Allocation;
use crate::error::{Result, error};

/// Idle buffers up to this size in all are never worth freeing.
const SPARE_BYTES: u64 = 64 << 20;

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
