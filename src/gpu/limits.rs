//! What an adapter allows, and how much work its driver lets run at a time.

use crate::error::{Result, ensure};

/// The invocations in a workgroup: the most that WebGPU promises.
pub(super) const GROUP: usize = 256;

/// Work is counted in arithmetic operations. Reading or writing an element of a buffer takes about this many.
pub(super) const ACCESS_WORK: u64 = 32;

/// Drivers reset a device whose submission runs for long: two seconds on Windows, and less elsewhere. This is
/// about a fifth of a second on a slow integrated GPU, at 50 billion operations or 6 GB a second.
const SUBMISSION_WORK: u64 = 1 << 33;

/// What the two tiles of a product of `i64` take, with no padding.
const WIDE_TILE_BYTES: u32 = 16 << 10;

pub(super) struct Limits {
    pub(super) adapter: wgpu::Limits,
    /// The most work in one submission, unless a single workgroup has more.
    pub(super) work: u64,
}

impl Limits {
    pub(super) fn of(adapter: &wgpu::Adapter) -> Self {
        // A card is faster, and needs more workgroups at once to be busy.
        let is_card = adapter.get_info().device_type == wgpu::DeviceType::DiscreteGpu;
        Self { adapter: adapter.limits(), work: SUBMISSION_WORK * if is_card { 4 } else { 1 } }
    }

    /// Refuses an adapter that has less than the kernels cannot do without.
    pub(super) fn check(&self, name: &str) -> Result<()> {
        let Self { adapter, .. } = self;
        let invocations =
            adapter.max_compute_invocations_per_workgroup.min(adapter.max_compute_workgroup_size_x);
        for (what, has, needed) in [
            ("invocations in a workgroup", invocations as usize, GROUP),
            ("bytes of workgroup memory", self.workgroup_bytes(), 12 << 10),
            ("storage buffers in a shader", self.storage_buffers(), 4),
        ] {
            ensure!(has >= needed, Device, "the GPU {name} allows {has} {what}, but tenshape needs {needed}");
        }
        Ok(())
    }

    /// The features whose kernels would not fit.
    pub(super) fn unusable_features(&self) -> wgpu::Features {
        if self.adapter.max_compute_workgroup_storage_size < WIDE_TILE_BYTES {
            wgpu::Features::SHADER_INT64
        } else {
            wgpu::Features::empty()
        }
    }

    pub(super) fn workgroup_bytes(&self) -> usize {
        self.adapter.max_compute_workgroup_storage_size as usize
    }

    /// The most that a shader can bind. On Metal they share one table with the parameters.
    pub(super) fn storage_buffers(&self) -> usize {
        let shared = self.adapter.max_buffers_and_acceleration_structures_per_shader_stage.saturating_sub(1);
        self.adapter.max_storage_buffers_per_shader_stage.min(shared) as usize
    }

    /// The most that one tensor may take.
    pub(super) fn tensor_bytes(&self) -> u64 {
        self.adapter.max_buffer_size.min(self.adapter.max_storage_buffer_binding_size) / 256 * 256
    }
}
