//! Compiled pipelines, and the batch of commands that is not yet submitted.

use std::collections::HashMap;
use std::num::NonZero;

use wgpu::{BufferBindingType, BufferUsages};

/// The dispatches in a batch. More would leave the device idle for longer at the start.
const BATCH: usize = 32;

/// The room for a batch's parameters.
const PARAMETER_BYTES: usize = 64 << 10;

/// A multiple of every adapter's alignment for them.
const ALIGNMENT: usize = 256;

/// The size of the record of the first fault that a shader met; `fault.wgsl` has its fields.
pub(super) const FAULT_BYTES: u64 = 16;

/// A storage buffer of a dispatch, and whether the shader writes to it.
pub(super) type Binding = (wgpu::Buffer, bool);

pub(super) struct Pipeline(wgpu::ComputePipeline, wgpu::BindGroupLayout);

impl Pipeline {
    /// Binding 0 is the parameters, and `bindings` follow.
    pub(super) fn compile(device: &wgpu::Device, source: &str, bindings: &[Binding]) -> Self {
        let storage = bindings.iter().map(|&(_, writes)| BufferBindingType::Storage { read_only: !writes });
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
    pub(super) fault: wgpu::Buffer,
    /// Whether a shader that can fault has run since the record was last read.
    pub(super) may_have_faulted: bool,
    parameter_buffer: wgpu::Buffer,
    parameters: Vec<u32>,
    // The pass is declared first so that it is dropped first.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    dispatches: usize,
}

impl Queue {
    pub(super) fn new(device: &wgpu::Device, raw: wgpu::Queue) -> Self {
        let buffer = |size, usage| {
            let usage = usage | BufferUsages::COPY_DST;
            device.create_buffer(&wgpu::BufferDescriptor {
                label: None,
                size,
                usage,
                mapped_at_creation: false,
            })
        };
        Self {
            device: device.clone(),
            raw,
            pipelines: HashMap::new(),
            fault: buffer(FAULT_BYTES, BufferUsages::STORAGE | BufferUsages::COPY_SRC),
            may_have_faulted: false,
            parameter_buffer: buffer(PARAMETER_BYTES as u64, BufferUsages::UNIFORM),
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
        self.raw.write_buffer(buffer, offset, bytes);
    }

    /// Hands the batch to the device, without waiting.
    pub(super) fn submit(&mut self) -> Option<wgpu::SubmissionIndex> {
        (self.pass, self.dispatches) = (None, 0);
        if !self.parameters.is_empty() {
            self.raw.write_buffer(&self.parameter_buffer, 0, bytemuck::cast_slice(&self.parameters));
            self.parameters.clear();
        }
        self.raw.submit(self.encoder.take().map(wgpu::CommandEncoder::finish))
    }
}
