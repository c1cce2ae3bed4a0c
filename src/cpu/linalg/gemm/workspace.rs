//! The scratch memory of a product, which its caller keeps from one block to the next.

use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Scratch;

/// Aligned elements of one dtype: on the stack if they fit, and otherwise on the heap, allocated when first needed.
pub(in crate::cpu) struct Workspace<'a> {
    stack: &'a mut Scratch,
    heap: Heap,
}

impl Workspace<'_> {
    #[inline]
    pub(in crate::cpu) fn with<R>(dtype: DType, visit: impl FnOnce(&mut Workspace<'_>) -> R) -> R {
        visit(&mut Workspace { stack: &mut Scratch::new(dtype), heap: Heap::default() })
    }

    /// Lends `len` elements, which hold any values.
    pub(in crate::cpu) fn slots<T: Lane>(&mut self, len: usize) -> Result<&mut [T]> {
        if len * size_of::<T>() <= Scratch::BYTES {
            return Ok(self.stack.slots(len));
        }
        self.heap.slots(len)
    }
}

/// Aligned elements of one dtype, allocated when first needed.
#[derive(Default)]
pub(in crate::cpu) struct Heap(Option<Array<Cpu>>);

impl Heap {
    /// Lends `len` elements. They keep their values unless they are more than ever before.
    pub(in crate::cpu) fn slots<T: Lane>(&mut self, len: usize) -> Result<&mut [T]> {
        let heap = match self.0.take().filter(|heap| heap.len() >= len) {
            Some(heap) => heap,
            None => Array::build(T::DTYPE, &[len], |output| Ok(_ = output.writer::<T>().slots(len)))?,
        };
        let Array { buffer, layout, .. } = self.0.insert(heap);
        Ok(&mut buffer.as_mut_slice().expect("the buffer is never shared")[layout.offset..][..len])
    }
}

/// Cuts scratch memory into parts of these lengths.
pub(in crate::cpu) fn carve<T, const N: usize>(mut slots: &mut [T], lengths: [usize; N]) -> [&mut [T]; N] {
    lengths.map(|len| slots.split_off_mut(..len).expect("the scratch memory holds all its parts"))
}
