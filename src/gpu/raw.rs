//! The calls to wgpu that must fail gently. Its own `poll` panics if the device is lost during the wait, and its
//! `write_buffer` loses the device if memory is short.

use wgpu::BufferUsages;

/// The number of a submission. Waiting for `None` waits for all.
pub(super) type Submission = Option<u64>;

/// A buffer in host memory that the device copies from. It is mapped until [`fill`] has been called.
pub(super) const STAGING: BufferUsages = BufferUsages::MAP_WRITE.union(BufferUsages::COPY_SRC);

const NATIVE: &str = "every backend but the browser's is in wgpu-core";

pub(super) fn submit(queue: &wgpu::Queue, encoder: Option<wgpu::CommandEncoder>) -> Submission {
    let commands = encoder.map(|encoder| encoder.finish().as_core().expect(NATIVE));
    queue.as_core().expect(NATIVE).submit(commands.as_slice())
}

pub(super) fn wait(device: &wgpu::Device, submission_index: Submission) -> Result<(), String> {
    let until = wgpu::wgt::PollType::Wait { submission_index, timeout: None };
    device.as_core().expect(NATIVE).poll(until).map(drop).map_err(|cause| cause.to_string())
}

/// Returns `None` if memory is short.
pub(super) fn create(device: &wgpu::Device, size: u64, usage: BufferUsages) -> Option<wgpu::Buffer> {
    let scope = device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
    let buffer = device.create_buffer(&wgpu::BufferDescriptor {
        label: None,
        size,
        usage,
        mapped_at_creation: usage == STAGING,
    });
    pollster::block_on(scope.pop()).is_none().then_some(buffer)
}

/// Writes the start of a [`STAGING`] buffer, and hands it to the device.
pub(super) fn fill(staging: &wgpu::Buffer, bytes: &[u8]) {
    // It is mapped unless the device is lost, which every op reports.
    if let Ok(mut view) = staging.get_mapped_range_mut(..) {
        view.slice(..bytes.len()).copy_from_slice(bytes);
    }
    staging.unmap();
}
