//! The scratch memory of a product, which its caller keeps from one block to the next.

use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Scratch;

/// Aligned elements of one dtype: on the stack if they fit, and otherwise on the heap, allocated when first needed.
pub(in crate::cpu::linalg) struct Workspace<'a> {
    stack: &'a mut Scratch,
    heap: Option<Array<Cpu>>,
}

impl Workspace<'_> {
    #[inline]
    pub(in crate::cpu::linalg) fn with<R>(dtype: DType, visit: impl FnOnce(&mut Workspace<'_>) -> R) -> R {
        visit(&mut Workspace { stack: &mut Scratch::new(dtype), heap: None })
    }

    /// Lends `len` elements, which hold any values.
    pub(in crate::cpu::linalg) fn slots<T: Lane>(&mut self, len: usize) -> Result<&mut [T]> {
        if len * size_of::<T>() <= Scratch::BYTES {
            return Ok(self.stack.slots(len));
        }
        let heap = match self.heap.take().filter(|heap| heap.len() >= len) {
            Some(heap) => heap,
            None => Array::build(T::DTYPE, &[len], |output| Ok(_ = output.writer::<T>().slots(len)))?,
        };
        let Array { buffer, layout, .. } = self.heap.insert(heap);
        Ok(&mut buffer.as_mut_slice().expect("the buffer is never shared")[layout.offset..][..len])
    }
}
