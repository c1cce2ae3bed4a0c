//! Allocating device memory, from the pool where it can.

use std::sync::Mutex;

use wgpu::BufferUsages;

use super::device::Gpu;
use super::lock::lock;
use super::pool::Allocation;
use super::queue::OutOfMemory;
use super::raw::{self, Submission};
use crate::error::{Error, Result, error};

/// Idle buffers up to this size in all are never worth freeing.
const SPARE_BYTES: u64 = 64 << 20;

impl Gpu {
    /// Returns at least `bytes`, which is within the limit for a tensor, holding anything.
    pub(super) fn allocate(&self, bytes: u64) -> Result<Allocation> {
        // Eight sizes to each doubling waste at most an eighth.
        let size = bytes
            .next_multiple_of((bytes.next_power_of_two() / 16).max(256))
            .min(self.0.limits.tensor_bytes());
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
        Ok(Allocation { buffer, records: Mutex::default(), copy_credit: 0.into(), pool: self.0.pool.clone() })
    }

    pub(super) fn create(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let buffer = lock(&self.0.queue).create(size, usage);
        buffer.map_err(|shortage| self.out_of_memory(shortage))
    }

    pub(super) fn out_of_memory(&self, OutOfMemory(size): OutOfMemory) -> Error {
        self.check().err().unwrap_or_else(|| {
            let (name, held) = (self.name(), lock(&self.0.pool).held_bytes);
            error!(Memory, "the GPU {name} has no memory for {size} more bytes; tensors hold {held}")
        })
    }

    /// Waits until a submission has run.
    pub(super) fn wait(&self, submission: Submission) -> Result<()> {
        #[cfg(test)]
        super::tests::WAITS.set(super::tests::WAITS.get() + 1);
        let outcome = raw::wait(&self.0.raw, submission);
        self.check()?;
        outcome.map_err(|cause| error!(Device, "the GPU {} does not answer: {cause}", self.name()))
    }
}
