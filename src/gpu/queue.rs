//! Compiled pipelines, and the batch of commands that is not yet submitted.

use std::collections::{HashMap, VecDeque};
use std::num::NonZero;

use wgpu::{BufferBindingType, BufferUsages, SubmissionIndex};

use super::fault::OpenRecords;

/// The dispatches in a batch. More would leave the device idle for longer at the start.
const BATCH: usize = 32;

/// The room for a batch's parameters.
const PARAMETER_BYTES: usize = 64 << 10;

/// A multiple of every adapter's alignment for them.
const ALIGNMENT: usize = 256;

/// The most batches that may be unfinished. Metal loses the device if there are thousands.
const IN_FLIGHT: usize = 64;

/// The most memory that may wait for queued work to let go of it: the copies of uploads, and discarded buffers.
const TRANSIENT_BYTES: u64 = 128 << 20;

/// An upload is staged in pieces of this size.
const PIECE_BYTES: usize = 16 << 20;

/// A storage buffer of a dispatch, and whether the shader writes to it.
pub(super) type Binding = (wgpu::Buffer, bool);

pub(super) struct Pipeline(wgpu::ComputePipeline, wgpu::BindGroupLayout);

impl Pipeline {
    /// Binding 0 is the parameters, and the storage buffers follow, of which the shader `writes` to some.
    pub(super) fn compile(device: &wgpu::Device, source: &str, writes: impl Iterator<Item = bool>) -> Self {
        let storage = writes.map(|writes| BufferBindingType::Storage { read_only: !writes });
        let entry = |(binding, ty)| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None },
            count: None,
        };
        let entries: Vec<_> =
            (0..).zip([BufferBindingType::Uniform].into_iter().chain(storage)).map(entry).collect();
        let layout = device
            .create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries });
        let layouts =
            wgpu::PipelineLayoutDescriptor { bind_group_layouts: &[Some(&layout)], ..Default::default() };
        let module =
            wgpu::ShaderModuleDescriptor { label: None, source: wgpu::ShaderSource::Wgsl(source.into()) };
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: None,
            layout: Some(&device.create_pipeline_layout(&layouts)),
            module: &device.create_shader_module(module),
            entry_point: None,
            // Every kernel writes its shared memory before it reads it.
            compilation_options: wgpu::PipelineCompilationOptions {
                zero_initialize_workgroup_memory: false,
                ..Default::default()
            },
            cache: None,
        });
        Self(pipeline, layout)
    }
}

pub(super) struct Queue {
    device: wgpu::Device,
    raw: wgpu::Queue,
    /// By the part of their source that varies.
    pub(super) pipelines: HashMap<String, Pipeline>,
    pub(super) records: OpenRecords,
    in_flight: VecDeque<SubmissionIndex>,
    transient_bytes: u64,
    parameter_buffer: wgpu::Buffer,
    parameters: Vec<u32>,
    // The pass is declared first so that it is dropped first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    dispatches: usize,
}

impl Queue {
    pub(super) fn new(device: &wgpu::Device, raw: wgpu::Queue) -> Self {
        let parameter_buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: PARAMETER_BYTES as u64,
            usage: BufferUsages::UNIFORM | BufferUsages::COPY_DST,
            mapped_at_creation: false,
        });
        Self {
            device: device.clone(),
            raw,
            pipelines: HashMap::new(),
            records: OpenRecords::default(),
            in_flight: VecDeque::new(),
            transient_bytes: 0,
            parameter_buffer,
            parameters: Vec::new(),
            pass: None,
            encoder: None,
            dispatches: 0,
        }
    }

    /// The batch's encoder, between passes.
    pub(super) fn encoder(&mut self) -> &mut wgpu::CommandEncoder {
        self.pass = None;
        self.encoder.get_or_insert_with(|| self.device.create_command_encoder(&Default::default()))
    }

    /// Queues the pipeline that is filed under `key`.
    pub(super) fn dispatch(&mut self, key: &str, parameters: &[u32], bindings: &[Binding], [x, y]: [u32; 2]) {
        if size_of_val(&self.parameters[..]) + size_of_val(parameters) > PARAMETER_BYTES {
            self.submit();
        }
        let own = wgpu::BindingResource::Buffer(wgpu::BufferBinding {
            buffer: &self.parameter_buffer,
            offset: size_of_val(&self.parameters[..]) as u64,
            size: NonZero::new(size_of_val(parameters) as u64),
        });
        let resources =
            [own].into_iter().chain(bindings.iter().map(|(buffer, _)| buffer.as_entire_binding()));
        let entries: Vec<_> = (0..)
            .zip(resources)
            .map(|(binding, resource)| wgpu::BindGroupEntry { binding, resource })
            .collect();
        let layout = &self.pipelines[key].1;
        let group = self.device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout,
            entries: &entries,
        });
        self.parameters.extend(parameters);
        self.parameters.resize(self.parameters.len().next_multiple_of(ALIGNMENT / 4), 0);

        let mut pass = match self.pass.take() {
            Some(pass) => pass,
            None => self.encoder().begin_compute_pass(&Default::default()).forget_lifetime(),
        };
        pass.set_pipeline(&self.pipelines[key].0);
        pass.set_bind_group(0, &group, &[]);
        pass.dispatch_workgroups(x, y, 1);
        self.pass = Some(pass);
        self.dispatches += 1;
        if self.dispatches == BATCH {
            self.submit();
        }
    }

    /// Queues a write of a whole number of words.
    pub(super) fn write(&mut self, buffer: &wgpu::Buffer, offset: u64, bytes: &[u8]) {
        // A write runs ahead of the batch, which may yet read what a reused buffer holds.
        if self.encoder.is_some() {
            self.submit();
        }
        for (offset, piece) in (offset..).step_by(PIECE_BYTES).zip(bytes.chunks(PIECE_BYTES)) {
            self.raw.write_buffer(buffer, offset, piece);
            self.release(piece.len() as u64);
        }
    }

    /// Counts memory that is freed only once the queued work has run, and runs that if there is too much.
    pub(super) fn release(&mut self, bytes: u64) {
        self.transient_bytes += bytes;
        if self.transient_bytes > TRANSIENT_BYTES {
            let all = self.flush();
            self.catch_up(all);
        }
    }

    /// Hands over the batch for a caller that will wait for it.
    pub(super) fn flush(&mut self) -> Option<SubmissionIndex> {
        self.submit();
        self.transient_bytes = 0;
        self.in_flight.drain(..).next_back()
    }

    fn submit(&mut self) {
        (self.pass, self.dispatches) = (None, 0);
        if !self.parameters.is_empty() {
            self.raw.write_buffer(&self.parameter_buffer, 0, bytemuck::cast_slice(&self.parameters));
            self.parameters.clear();
        }
        self.in_flight.extend(self.raw.submit(self.encoder.take().map(wgpu::CommandEncoder::finish)));
        if self.in_flight.len() > IN_FLIGHT {
            let oldest = self.in_flight.pop_front();
            self.catch_up(oldest);
        }
    }

    /// Holds back a program that is far ahead of the device. A failure here is a loss, which every op reports.
    fn catch_up(&self, submission_index: Option<SubmissionIndex>) {
        _ = self.device.poll(wgpu::PollType::Wait { submission_index, timeout: None });
    }
}
