//! The batch of commands that is not yet submitted, and the memory that waits for earlier ones.

use std::collections::{HashMap, VecDeque};
use std::num::NonZero;
use std::sync::{Arc, Mutex};

use wgpu::BufferUsages;

use super::fault::{OpenRecords, Record};
use super::limits::ACCESS_WORK;
use super::lock::lock;
use super::pipeline::Pipeline;
use super::pool::Pool;
use super::raw::{self, STAGING, Submission};

/// The dispatches in a batch. More would leave the device idle for longer at the start.
const BATCH: usize = 32;

/// The most that one dispatch's parameters may take: the least limit of any adapter.
pub(super) const PARAMETER_BYTES: usize = 16 << 10;

/// A multiple of every adapter's alignment for them.
const ALIGNMENT: usize = 256;

/// The most batches that may be unfinished. Metal loses the device if there are thousands.
const IN_FLIGHT: usize = 64;

/// The most memory that may wait for queued work to let go of it: the copies of uploads, and discarded buffers.
const TRANSIENT_BYTES: u64 = 128 << 20;

/// Uploads are staged, and copies queued, in pieces of this size.
const PIECE_BYTES: usize = 16 << 20;

/// A storage buffer of a dispatch, and whether the shader writes to it.
pub(super) type Binding = (wgpu::Buffer, bool);

/// The bytes that there was no room for. The device works on.
pub(super) struct OutOfMemory(pub(super) u64);

/// One run of the pipeline that is filed under `key`.
pub(super) struct Dispatch<'a> {
    pub(super) key: &'a str,
    pub(super) parameters: &'a [u32],
    pub(super) bindings: &'a [Binding],
    pub(super) grid: [u32; 2],
    pub(super) work: u64,
}

pub(super) struct Queue {
    device: wgpu::Device,
    raw: wgpu::Queue,
    pool: Arc<Mutex<Pool>>,
    /// By the part of their source that varies.
    pub(super) pipelines: HashMap<String, Pipeline>,
    pub(super) records: OpenRecords,
    in_flight: VecDeque<u64>,
    transient_bytes: u64,
    most_work: u64,
    parameter_buffer: wgpu::Buffer,
    batch: Batch,
    /// The work in each submission so far.
    #[cfg(test)]
    pub(super) submitted: Vec<u64>,
}

#[derive(Default)]
struct Batch {
    // The pass is declared first so that it is dropped first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    parameters: Vec<u32>,
    /// Copied to the parameter buffer ahead of the first dispatch, and filled when the batch is submitted.
    staging: Option<wgpu::Buffer>,
    dispatches: usize,
    work: u64,
}

impl Queue {
    pub(super) fn new(
        device: &wgpu::Device,
        raw: wgpu::Queue,
        pool: Arc<Mutex<Pool>>,
        most_work: u64,
    ) -> Result<Self, OutOfMemory> {
        let (size, usage) = (PARAMETER_BYTES as u64, BufferUsages::UNIFORM | BufferUsages::COPY_DST);
        Ok(Self {
            device: device.clone(),
            raw,
            pool,
            pipelines: HashMap::new(),
            records: OpenRecords::default(),
            in_flight: VecDeque::new(),
            transient_bytes: 0,
            most_work,
            parameter_buffer: raw::create(device, size, usage).ok_or(OutOfMemory(size))?,
            batch: Batch::default(),
            #[cfg(test)]
            submitted: Vec::new(),
        })
    }

    /// Makes a buffer. If memory is short, it frees the idle ones, runs all that is queued, and tries again.
    pub(super) fn create(&mut self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer, OutOfMemory> {
        let buffer = raw::create(&self.device, size, usage).or_else(|| {
            lock(&self.pool).empty();
            self.finish();
            raw::create(&self.device, size, usage)
        });
        buffer.ok_or(OutOfMemory(size))
    }

    /// The record that this thread's shaders write their faults to.
    pub(super) fn fault_record(&mut self) -> Result<Arc<Record>, OutOfMemory> {
        if let Some(record) = self.records.of_this_thread() {
            return Ok(record);
        }
        let buffer = self.create(Record::BYTES, BufferUsages::STORAGE | BufferUsages::COPY_SRC)?;
        Ok(self.records.open(buffer))
    }

    /// The batch's encoder, between passes.
    fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.batch.pass = None;
        self.batch.encoder.get_or_insert_with(|| self.device.create_command_encoder(&Default::default()))
    }

    /// Submits the batch if `work` more would make it too long.
    fn make_room(&mut self, work: u64) {
        if self.batch.work > 0 && self.batch.work + work > self.most_work {
            self.submit();
        }
    }

    pub(super) fn dispatch(&mut self, dispatch: &Dispatch<'_>) -> Result<(), OutOfMemory> {
        let Dispatch { key, parameters, bindings, grid: [x, y], work } = *dispatch;
        self.make_room(work);
        if size_of_val(&self.batch.parameters[..]) + size_of_val(parameters) > PARAMETER_BYTES {
            self.submit();
        }
        if self.batch.staging.is_none() {
            let (staging, target) =
                (self.create(PARAMETER_BYTES as u64, STAGING)?, self.parameter_buffer.clone());
            self.encoder().copy_buffer_to_buffer(&staging, 0, &target, 0, staging.size());
            self.batch.staging = Some(staging);
        }
        let own = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.parameter_buffer,
            offset: size_of_val(&self.batch.parameters[..]) as u64,
            size: NonZero::new(size_of_val(parameters) as u64),
        });
        let resources =
            [own].into_iter().chain(bindings.iter().map(|(buffer, _)| buffer.as_entire_binding()));
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipelines[key].layout,
            entries: &entries,
        });
        let mut pass = match self.batch.pass.take() {
            Some(pass) => pass,
            None => self.encoder().begin_compute_pass(&Default::default()).forget_lifetime(),
        };
        pass.set_pipeline(&self.pipelines[key].raw);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(x, y, 1);

        let batch = &mut self.batch;
        batch.parameters.extend(parameters);
        batch.parameters.resize(batch.parameters.len().next_multiple_of(ALIGNMENT / 4), 0);
        (batch.pass, batch.dispatches, batch.work) = (Some(pass), batch.dispatches + 1, batch.work + work);
        if batch.dispatches == BATCH {
            self.submit();
        }
        Ok(())
    }

    /// Queues a copy of a whole number of words, from a buffer and an offset to another.
    pub(super) fn copy(&mut self, from: (&wgpu::Buffer, u64), to: (&wgpu::Buffer, u64), bytes: u64) {
        for done in (0..bytes).step_by(PIECE_BYTES) {
            let piece = (bytes - done).min(PIECE_BYTES as u64);
            let work = piece / 4 * 2 * ACCESS_WORK;
            self.make_room(work);
            self.encoder().copy_buffer_to_buffer(from.0, from.1 + done, to.0, to.1 + done, piece);
            self.batch.work += work;
        }
    }

    /// Queues a write of a whole number of words.
    pub(super) fn write(
        &mut self,
        buffer: &wgpu::Buffer,
        offset: u64,
        bytes: &[u8],
    ) -> Result<(), OutOfMemory> {
        // A copy ends the pass, and each pass takes command buffers of its own, which `IN_FLIGHT` must bound.
        if self.batch.dispatches > 0 {
            self.submit();
        }
        for (offset, piece) in (offset..).step_by(PIECE_BYTES).zip(bytes.chunks(PIECE_BYTES)) {
            let staging = self.create(piece.len() as u64, STAGING)?;
            raw::fill(&staging, piece);
            self.copy((&staging, 0), (buffer, offset), staging.size());
            drop(staging);
            self.release(piece.len() as u64);
        }
        Ok(())
    }

    /// Counts memory that is freed only once the queued work has run, and runs that if there is too much.
    pub(super) fn release(&mut self, bytes: u64) {
        self.transient_bytes += bytes;
        if self.transient_bytes > TRANSIENT_BYTES {
            self.finish();
        }
    }

    /// Hands over the batch for a caller that will wait for it.
    pub(super) fn flush(&mut self) -> Submission {
        self.submit();
        self.transient_bytes = 0;
        self.in_flight.drain(..).next_back()
    }

    fn finish(&mut self) {
        let all = self.flush();
        self.catch_up(all);
    }

    fn submit(&mut self) {
        self.batch.pass = None;
        let batch = std::mem::take(&mut self.batch);
        #[cfg(test)]
        self.submitted.push(batch.work);
        if let Some(staging) = batch.staging {
            raw::fill(&staging, bytemuck::cast_slice(&batch.parameters));
        }
        self.in_flight.extend(raw::submit(&self.raw, batch.encoder));
        if self.in_flight.len() > IN_FLIGHT {
            let oldest = self.in_flight.pop_front();
            self.catch_up(oldest);
        }
    }

    /// Holds back a program that is far ahead of the device. A failure here is a loss, which every op reports.
    fn catch_up(&self, submission: Submission) {
        _ = raw::wait(&self.device, submission);
    }
}
