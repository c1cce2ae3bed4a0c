//! Where the elements of an array on the GPU backend lie.

use std::sync::Arc;

use super::device::Gpu;
use super::pool::Allocation;
use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::{Result, ensure};
use crate::storage::{Buffer, Footprint, Layout, count};

/// The most elements that a kernel walks. Shaders count in 32 bits, with room to step past the end.
const MOST_ELEMENTS: usize = i32::MAX as usize;

#[derive(Clone)]
pub struct Stored {
    pub(super) gpu: Gpu,
    pub(super) place: Place,
}

#[derive(Clone)]
pub(super) enum Place {
    Device(Arc<Allocation>),
    /// A dtype that the device lacks; or at most one number, which shaders take as a parameter.
    Host(Buffer),
}

/// The bytes of an element on the device. A `bool` takes a word, the least that a shader can write alone.
pub(super) fn element_bytes(dtype: DType) -> u64 {
    if dtype == DType::Bool { 4 } else { dtype.element_size() as u64 }
}

impl Stored {
    pub(super) fn footprint(&self, dtype: DType) -> Footprint<'_> {
        match &self.place {
            Place::Device(memory) => Footprint {
                len: (memory.buffer.size() / element_bytes(dtype)) as usize,
                copy_credit: &memory.copy_credit,
            },
            Place::Host(buffer) => buffer.footprint(),
        }
    }
}

impl Gpu {
    /// Refuses a shape that shaders cannot count.
    pub(super) fn check_len(&self, dims: &[usize]) -> Result<usize> {
        let len = count(dims)?;
        ensure!(
            len <= MOST_ELEMENTS,
            Memory,
            "shape {dims:?} has {len} elements, but a GPU op takes at most {MOST_ELEMENTS}"
        );
        Ok(len)
    }

    /// The most elements that an array on the device can have.
    pub(super) fn most_elements(&self, dtype: DType) -> usize {
        (self.0.limits.tensor_bytes() / element_bytes(dtype)).min(MOST_ELEMENTS as u64) as usize
    }

    /// A contiguous array on the device, for a kernel to fill. It is not empty.
    pub(super) fn blank(&self, dtype: DType, dims: &[usize]) -> Result<Array<Self>> {
        self.check()?;
        let (bytes, limit) =
            (self.check_len(dims)? as u64 * element_bytes(dtype), self.0.limits.tensor_bytes());
        ensure!(
            bytes <= limit,
            Memory,
            "shape {dims:?} of {dtype} takes {bytes} bytes, but the GPU {} allows a tensor at most {limit}",
            self.name()
        );
        let place = Place::Device(Arc::new(self.allocate(bytes)?));
        Ok(Array { buffer: Stored { gpu: self.clone(), place }, dtype, layout: Layout::row_major(dims, 0) })
    }

    /// Takes a host array as it is.
    pub(super) fn keep_on_host(&self, x: Array<Cpu>) -> Array<Self> {
        Array {
            buffer: Stored { gpu: self.clone(), place: Place::Host(x.buffer) },
            dtype: x.dtype,
            layout: x.layout,
        }
    }
}

impl Array<Gpu> {
    /// This array, if its elements are in host memory.
    pub(super) fn on_host(&self) -> Option<Array<Cpu>> {
        let Place::Host(buffer) = &self.buffer.place else { return None };
        Some(Array { buffer: buffer.clone(), dtype: self.dtype, layout: self.layout.clone() })
    }

    /// Whether a kernel may write to it in place.
    pub(super) fn is_writable(&self) -> bool {
        self.is_sole_user() && self.layout.is_contiguous()
    }

    /// Whether it is on the device, and no other array has its buffer.
    pub(super) fn is_sole_user(&self) -> bool {
        matches!(&self.buffer.place, Place::Device(memory) if Arc::strong_count(memory) == 1)
    }
}
