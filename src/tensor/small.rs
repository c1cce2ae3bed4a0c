//! Small contiguous tensors on the CPU, whose commonest ops go straight to their kernels.

use std::any::Any;

use super::Tensor;
use super::repr::{Held, Shared};
use crate::backend::Backend;
use crate::cpu::elementwise::small::{Elements, MOST};
use crate::dtype::{DType, Element};
use crate::shape::{PerAxis, Shape};
use crate::storage::{Buffer, Layout, Slice};

/// A tensor's elements, and the layout of a result that has its shape.
pub struct Small<'a> {
    pub(crate) elements: Elements<'a>,
    pub(crate) dims: &'a [usize],
    pub(crate) strides: &'a [isize],
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Whether a tensor of this type can be [`Small`].
    pub(crate) const MAY_BE_SMALL: bool = B::HOST.is_some()
        && !Self::INLINE
        && !matches!(T::DTYPE, DType::String)
        && !matches!(S::COUNT, Some(count) if count > MOST);

    #[inline(always)]
    pub(crate) fn small_elements(&self) -> Option<Slice<'_>> {
        let Held::Shared(Shared { buffer, dims, strides, offset }) = self.held() else { return None };
        let (buffer, len) = ((buffer as &dyn Any).downcast_ref::<Buffer>()?, self.len());
        let is_small = Self::MAY_BE_SMALL && (1..=MOST).contains(&len);
        (is_small && Layout::are_contiguous(dims, strides)).then(|| buffer.values().part(*offset, len))
    }

    #[inline(always)]
    pub(crate) fn small(&self) -> Option<Small<'_>> {
        let Held::Shared(Shared { dims, strides, .. }) = self.held() else { return None };
        Some(Small { elements: Elements::Borrowed(self.small_elements()?), dims, strides })
    }

    /// As [`Self::small`], of a tensor that is about to be dropped, so that its buffer may become the result.
    #[inline(always)]
    pub(crate) fn small_owned(&mut self) -> Option<Small<'_>> {
        let len = self.small_elements()?.len();
        let Held::Shared(Shared { buffer, dims, strides, offset }) = self.held_mut() else { return None };
        let elements = match (buffer as &mut dyn Any).downcast_mut::<Buffer>()? {
            // What comes before the elements may be padding, but no more than that is kept alive.
            whole if whole.len() == *offset + len && *offset * size_of::<T>() < 512 => {
                Elements::Owned(whole, len)
            }
            buffer => Elements::Borrowed(buffer.values().part(*offset, len)),
        };
        Some(Small { elements, dims, strides })
    }

    /// Gives a result the layout of a [`Small`] operand.
    #[inline(always)]
    pub(crate) fn from_small(buffer: Buffer, dims: &[usize], strides: &[isize]) -> Option<Self> {
        let offset = buffer.len() - dims.iter().product::<usize>();
        let buffer = (&mut Some(buffer) as &mut dyn Any).downcast_mut().and_then(Option::take)?;
        Some(Self::from_shared(Shared {
            buffer,
            dims: PerAxis::copy_of(dims),
            strides: PerAxis::copy_of(strides),
            offset,
        }))
    }
}
