//! Copies to and from the device.

use std::sync::mpsc;

use super::device::Gpu;
use super::elementwise;
use super::fault::Records;
use super::lock::lock;
use super::pool::Allocation;
use super::stored::{Place, element_bytes};
use crate::backend::{Array, Cpu};
use crate::dtype::{DType, with_dtype};
use crate::error::{Result, error};
use crate::storage::{Slice, infallible};

/// The dtype in which the device holds `dtype`.
fn held(dtype: DType) -> DType {
    if dtype == DType::Bool { DType::U32 } else { dtype }
}

fn bytes(values: Slice<'_>) -> &[u8] {
    with_dtype!(values.dtype().carrier(), T in [U16 U32 U64] => bytemuck::cast_slice(values.get::<T>()))
}

/// Copies only the visible elements, and those of a broadcast once.
pub(super) fn upload(gpu: &Gpu, x: Array<Cpu>) -> Result<Array<Gpu>> {
    gpu.check()?;
    let once = x.distinct();
    if !gpu.has(x.dtype) || once.len() <= 1 {
        return Ok(gpu.keep_on_host(x));
    }
    let target = gpu.blank(x.dtype, once.dims())?;
    let once = once.cast(held(x.dtype))?.contiguous()?;
    let (words, rest) = bytes(once.buffer.values().part(once.layout.offset, once.len())).as_chunks::<4>();
    let write = |offset: usize, bytes: &[u8]| {
        let written = lock(&gpu.0.queue).write(&memory(&target).buffer, offset as u64, bytes);
        written.map_err(|shortage| gpu.out_of_memory(shortage))
    };
    write(0, words.as_flattened())?;
    if let &[low, high] = rest {
        write(size_of_val(words), &[low, high, 0, 0])?;
    }
    gpu.check()?;
    target.broadcast(x.dims())
}

fn memory(x: &Array<Gpu>) -> &Allocation {
    match &x.buffer.place {
        Place::Device(memory) => memory,
        Place::Host(_) => unreachable!("the array was made on the device"),
    }
}

/// Reads arrays with one wait for each device.
pub(super) fn download(arrays: &[Array<Gpu>]) -> Result<Vec<Array<Cpu>>> {
    let mut results: Vec<_> = arrays.iter().map(Array::on_host).collect();
    let mut done = Vec::new();
    for gpu in arrays.iter().map(Array::backend) {
        if !done.contains(&gpu) {
            done.push(gpu);
            let wanted =
                arrays.iter().zip(&mut results).filter(|(x, read)| x.backend() == gpu && read.is_none());
            read(gpu, wanted.collect())?;
        }
    }
    Ok(results.into_iter().flatten().collect())
}

fn read(gpu: &Gpu, wanted: Vec<(&Array<Gpu>, &mut Option<Array<Cpu>>)>) -> Result<()> {
    gpu.check()?;
    let staging = |bytes: u64| gpu.create(bytes, wgpu::BufferUsages::MAP_READ | wgpu::BufferUsages::COPY_DST);
    let (mut copies, mut records) = (Vec::new(), Records::default());
    for (x, result) in wanted {
        if x.len() == 0 {
            *result = Some(Array::build(x.dtype, x.dims(), |_| Ok(()))?);
            continue;
        }
        let (mut once, size) = (x.distinct(), element_bytes(x.dtype));
        if !once.layout.is_contiguous() || !(once.layout.offset as u64 * size).is_multiple_of(4) {
            once = elementwise::copy(&once)?;
        }
        let buffer = staging((once.len() as u64 * size).next_multiple_of(4))?;
        let source = (&memory(&once).buffer, once.layout.offset as u64 * size);
        lock(&gpu.0.queue).copy(source, (&buffer, 0), buffer.size());
        records.include(&lock(&memory(x).records).0);
        copies.push((x, result, once, buffer));
    }
    if copies.is_empty() {
        return Ok(());
    }
    let reports: Vec<_> =
        records.0.iter().map(|record| staging(record.buffer.size())).collect::<Result<_>>()?;
    let mut queue = lock(&gpu.0.queue);
    for (record, report) in records.0.iter().zip(&reports) {
        queue.records.close(record);
        queue.copy((&record.buffer, 0), (report, 0), report.size());
    }
    let submission = queue.flush();
    drop(queue);

    let (sender, mapped) = mpsc::channel();
    for buffer in copies.iter().map(|(.., buffer)| buffer).chain(&reports) {
        let sender = sender.clone();
        buffer.map_async(wgpu::MapMode::Read, .., move |outcome| _ = sender.send(outcome));
    }
    drop(sender);
    gpu.wait(submission)?;
    // Another thread's wait may be the one that runs the callbacks.
    let unreadable =
        |cause: &dyn std::fmt::Display| error!(Device, "cannot read from the GPU {}: {cause}", gpu.name());
    mapped.iter().try_for_each(|outcome| outcome.map_err(|cause| unreadable(&cause)))?;
    let view = |buffer: &wgpu::Buffer| buffer.get_mapped_range(..).map_err(|cause| unreadable(&cause));
    for (record, report) in records.0.iter().zip(&reports) {
        _ = record.words.set(bytemuck::pod_read_unaligned(&view(report)?));
    }
    records.0.iter().try_for_each(|record| record.check())?;
    for (x, result, once, buffer) in copies {
        let (view, dtype) = (view(&buffer)?, held(x.dtype));
        let copy = infallible(|output| {
            with_dtype!(dtype.carrier(), T in [U16 U32 U64] => {
                output.writer::<T>().extend_from_slice(&bytemuck::cast_slice(&view)[..once.len()]);
            });
        });
        *result = Some(Array::build(dtype, once.dims(), copy)?.cast(x.dtype)?.broadcast(x.dims())?);
    }
    Ok(())
}
