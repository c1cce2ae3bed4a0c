//! Tensors on the CPU whose shapes are static and have up to 256 elements.

use super::Tensor;
use crate::backend::{Array, Backend};
use crate::dtype::{DType, Element, convert};
use crate::error::Report;
use crate::shape::Shape;

/// The most elements of a fixed tensor.
pub(crate) const FIXED_LEN: usize = 256;

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Whether this type is on the CPU, is not of strings, and has a static count of at most [`FIXED_LEN`].
    pub(crate) const FIXED: bool = B::HOST.is_some()
        && !matches!(T::DTYPE, DType::String)
        && matches!(S::COUNT, Some(count) if count <= FIXED_LEN);

    /// Converts the row-major elements of a fixed tensor into a slice of their number.
    #[inline]
    pub(crate) fn read_fixed<U: Element>(&self, into: &mut [U]) {
        assert!(Self::FIXED && into.len() == self.len());
        if Self::INLINE {
            return into.iter_mut().zip(self.inline_elements()).for_each(|(slot, x)| *slot = convert(x));
        }
        let (elements, layout) = self.host_parts();
        let elements = elements.get::<T>();
        into.iter_mut().zip(layout.offsets()).for_each(|(slot, at)| *slot = convert(&elements[at]));
    }

    /// Builds a fixed tensor from each element's row-major position, in order.
    #[inline]
    pub(crate) fn fixed_from_fn(element: impl FnMut(usize) -> T) -> Self {
        assert!(Self::FIXED);
        if Self::INLINE {
            return Self::inline_from_fn(element);
        }
        let array = Array::from_iter(S::DIMS, (0..S::DIMS.iter().product()).map(element)).or_panic();
        Self::from_array(array.downcast().expect("only host tensors are fixed"))
    }
}
