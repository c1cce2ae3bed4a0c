//! Fixed tensors: those on the CPU whose shapes are static and have up to 256 elements.
//!
//! An op on them takes each operand as a row-major slice, runs a loop whose lengths are constants, and builds its
//! result inline or in one allocation. The loops are generic over the dtype alone, and are inlined only in an optimised
//! build.

use std::any::Any;

use super::Tensor;
use super::repr::{Held, Shared};
use crate::backend::Backend;
use crate::cpu::traversal::fixed::{convert_into, gather, gather_into, map_lanes};
use crate::dtype::{DType, Element};
use crate::error::{Report, Result};
use crate::shape::{PerAxis, Shape};
use crate::storage::{
    AxisSet, Buffer, FIXED_LEN, FixedLayout, Fresh, Layout, Output, Slabs, Slice, Stack, fixed, out_of_memory,
};

/// A buffer that is written in place keeps no more than this alive beside the tensor's own elements.
const SLACK_BYTES: usize = 512;

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Whether this type is on the CPU, is not of strings, and has a static count of at most [`FIXED_LEN`].
    pub(crate) const FIXED: bool = B::HOST.is_some()
        && !matches!(T::DTYPE, DType::String)
        && matches!(S::COUNT, Some(count) if count <= FIXED_LEN);

    /// Whether this type is fixed, and too large to be inline.
    pub(crate) const FIXED_IN_BUFFER: bool = Self::FIXED && !Self::INLINE;

    /// The element count of a fixed tensor.
    pub(crate) const FIXED_COUNT: usize =
        if let (true, Some(count)) = (Self::FIXED, S::COUNT) { count } else { 0 };

    /// The row-major elements of a fixed tensor. They are copied to `stack` unless they lie that way.
    #[inline(always)]
    pub(crate) fn row_major<'a>(&'a self, stack: &'a mut Stack<T>) -> &'a [T] {
        self.row_major_as(stack)
    }

    /// As [`Self::row_major`], converted to `U`.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn row_major_as<'a, U: Element>(&'a self, stack: &'a mut Stack<U>) -> &'a [U] {
        if const { Self::INLINE } {
            return converted(self.inline_elements(), stack);
        }
        let Shared { buffer, strides, offset, .. } = self.shared();
        row_major::<T, U>(on_host(buffer), S::DIMS, strides, *offset, Self::FIXED_COUNT, stack)
    }

    /// As [`Self::row_major_as`], stretched to the fixed shape `O`. A single element stays single.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn broadcast_as<'a, U: Element, O: Shape>(&'a self, stack: &'a mut Stack<U>) -> &'a [U] {
        if const { Self::FIXED_COUNT == 1 || Self::FIXED_COUNT == Tensor::<U, O>::FIXED_COUNT } {
            return self.row_major_as(stack);
        }
        let (own, slots) = (&mut Stack::new(), stack.zeros(Tensor::<U, O>::FIXED_COUNT));
        let from = S::ROW_MAJOR.broadcast(S::DIMS, O::DIMS.len());
        fixed::copy(O::DIMS, self.row_major_as(own), &from, slots, &O::ROW_MAJOR);
        slots
    }

    /// Converts the row-major elements of a fixed tensor into a slice of their number.
    #[inline]
    pub(crate) fn read_fixed<U: Element>(&self, into: &mut [U]) {
        convert_into(self.row_major(&mut Stack::new()), into);
    }

    /// Builds a fixed tensor from each element's row-major position, in order.
    #[inline(always)]
    pub(crate) fn fixed_from_fn(element: impl FnMut(usize) -> T) -> Self {
        Self::try_fixed_from_fn(element).or_panic()
    }

    /// As [`Self::fixed_from_fn`], but returns a lack of memory as an error.
    #[inline(always)]
    pub(crate) fn try_fixed_from_fn(element: impl FnMut(usize) -> T) -> Result<Self> {
        if const { Self::INLINE } {
            return Ok(Self::inline_from_fn(element));
        }
        Self::from_fresh(Fresh::from_fn(Self::FIXED_COUNT, element))
    }

    /// A fixed tensor with `value` in every place.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fixed_full(value: T) -> Result<Self> {
        if const { Self::INLINE } {
            return Ok(Self::inline_full(value));
        }
        Self::from_fresh(Fresh::full(Self::FIXED_COUNT, value))
    }

    /// A fixed tensor with a copy of some row-major elements.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fixed_from_slice(elements: &[T]) -> Result<Self> {
        if const { Self::INLINE } {
            let mut tensor = Self::inline_full(T::default());
            tensor.inline_elements_mut().clone_from_slice(elements);
            return Ok(tensor);
        }
        Self::from_fresh(Fresh::from_slice(&elements[..Self::FIXED_COUNT]))
    }

    /// Builds a fixed tensor by letting `fill` write over its row-major elements, which start as zeros.
    #[inline(always)]
    pub(crate) fn fixed_with(fill: impl FnOnce(&mut [T])) -> Result<Self> {
        if const { Self::INLINE } {
            let mut tensor = Self::inline_full(T::default());
            fill(tensor.inline_elements_mut());
            return Ok(tensor);
        }
        let mut fresh = Fresh::full(Self::FIXED_COUNT, T::default());
        if let Some(fresh) = &mut fresh {
            fixed::exclusively(fresh.elements(), fill);
        }
        Self::from_fresh(fresh)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from_fresh(fresh: Option<Fresh<T>>) -> Result<Self> {
        let Some(fresh) = fresh else { return Err(out_of_memory(T::DTYPE, S::DIMS)) };
        Ok(Self::from_layout(retyped(fresh.into_buffer()), &S::ROW_MAJOR))
    }

    /// Gives this shape to the last elements of a buffer. `None` stands for one that memory could not hold.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn from_fixed_buffer(buffer: Option<Buffer>) -> Result<Self> {
        let Some(buffer) = buffer else { return Err(out_of_memory(T::DTYPE, S::DIMS)) };
        let offset = buffer.len() - Self::FIXED_COUNT;
        Ok(Self::from_layout(retyped(buffer), &FixedLayout { offset, ..S::ROW_MAJOR }))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn from_layout(buffer: B::Buffer, layout: &FixedLayout) -> Self {
        let (dims, strides) = (PerAxis::copy_of(S::DIMS), PerAxis::copy_of(&layout.strides[..S::DIMS.len()]));
        Self::from_shared(Shared { buffer, dims, strides, offset: layout.offset })
    }

    /// The row-major elements of a fixed tensor for writing, after copying them if need be.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn row_major_mut(&mut self) -> Result<&mut [T]> {
        let Shared { buffer, strides, offset, .. } = match self.held_mut() {
            Held::Inline(elements) => return Ok(elements),
            Held::Shared(shared) => shared,
        };
        let buffer = on_host_mut(buffer);
        if reusable::<T>(buffer, S::DIMS, strides, *offset, Self::FIXED_COUNT).is_none() {
            let copy = copy::<T>(buffer.as_slice(), S::DIMS, FixedLayout::new(strides, *offset))?;
            (*buffer, *strides, *offset) =
                (copy, PerAxis::copy_of(&S::ROW_MAJOR.strides[..S::DIMS.len()]), 0);
        }
        Ok(writable(buffer, *offset, Self::FIXED_COUNT))
    }

    /// Lets `update` write over the row-major elements of a tensor that is [`Self::FIXED_IN_BUFFER`]. It is as
    /// [`Self::row_major_mut`], but moves no tensor, which is as large as an inline one.
    #[inline(always)]
    pub(crate) fn updated(self, update: impl FnOnce(&mut [T]) -> Result<()>) -> Result<Self> {
        let Shared { buffer, strides, offset, .. } = self.into_shared();
        let (mut buffer, mut offset): (Buffer, _) = (retyped(buffer), offset);
        let elements = match reusable(&mut buffer, S::DIMS, &strides, offset, Self::FIXED_COUNT) {
            Some(elements) => elements,
            None => {
                (buffer, offset) = (replace::<T>(buffer, S::DIMS, FixedLayout::new(&strides, offset))?, 0);
                writable(&mut buffer, 0, Self::FIXED_COUNT)
            }
        };
        update(elements)?;
        Ok(Self::from_layout(retyped(buffer), &FixedLayout { offset, ..S::ROW_MAJOR }))
    }

    /// Gives a tensor that is [`Self::FIXED_IN_BUFFER`] other types, which stand for the same dtype, lengths and backend.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn into_fixed<U: Element, O: Shape, C: Backend>(self) -> Tensor<U, O, C> {
        let Shared { buffer, strides, offset, .. } = self.into_shared();
        Tensor::from_layout(retyped(buffer), &FixedLayout::new(&strides, offset))
    }

    /// Runs one of the CPU's kernels on the lanes along an axis, as [`map_lanes`] does. It also gets their length.
    #[inline]
    pub(crate) fn map_fixed_lanes<U: Element>(
        &self,
        axis: usize,
        kernel: impl Fn(Slice<'_>, usize, &mut Output<'_>),
    ) -> Result<Tensor<U, S, B>> {
        let (stack, slabs) = (&mut Stack::new(), Slabs::new(S::DIMS, AxisSet::one(axis)));
        let elements = self.row_major(stack);
        Tensor::fixed_with(|results| map_lanes(elements, slabs, results, kernel))
    }

    /// Whether [`Self::fixed_view`] can give the shape `O`.
    pub(crate) const fn has_fixed_view<O: Shape>() -> bool {
        Self::FIXED && Tensor::<T, O, B>::INLINE || Self::FIXED_IN_BUFFER && Tensor::<T, O, B>::FIXED
    }

    /// The elements at the layout that `view` makes of this tensor's. They share its buffer unless they are inline.
    #[inline(always)]
    pub(crate) fn fixed_view<O: Shape>(
        &self,
        view: impl FnOnce(&FixedLayout) -> FixedLayout,
    ) -> Tensor<T, O, B> {
        if const { Tensor::<T, O, B>::INLINE } {
            let mut result = Tensor::inline_full(T::default());
            let (stack, from) = (&mut Stack::new(), view(&S::ROW_MAJOR));
            fixed::copy(O::DIMS, self.row_major(stack), &from, result.inline_elements_mut(), &O::ROW_MAJOR);
            return result;
        }
        let Shared { buffer, strides, offset, .. } = self.shared();
        Tensor::from_layout(buffer.clone(), &view(&FixedLayout::new(strides, *offset)))
    }

    /// The row-major elements of a fixed tensor, in a shape of the same count.
    #[inline]
    pub(crate) fn fixed_reshape<O: Shape>(&self) -> Result<Tensor<T, O, B>> {
        if const { Self::INLINE } {
            return Tensor::fixed_from_slice(self.inline_elements());
        }
        let Shared { buffer, strides, offset, .. } = self.shared();
        if Layout::are_contiguous(S::DIMS, strides) {
            return Ok(Tensor::from_layout(buffer.clone(), &FixedLayout { offset: *offset, ..O::ROW_MAJOR }));
        }
        let (buffer, layout) =
            reshape::<T>(on_host(buffer), S::DIMS, FixedLayout::new(strides, *offset), O::DIMS)?;
        Ok(Tensor::from_layout(retyped(buffer), &layout))
    }
}

// These three show the compiler that the backend of a fixed tensor is the CPU.

#[inline]
fn on_host(buffer: &impl Any) -> &Buffer {
    (buffer as &dyn Any).downcast_ref().expect("only host tensors are fixed")
}

#[inline]
fn on_host_mut(buffer: &mut impl Any) -> &mut Buffer {
    (buffer as &mut dyn Any).downcast_mut().expect("only host tensors are fixed")
}

#[inline]
fn retyped<From: Any, To: Any>(buffer: From) -> To {
    let buffer = &mut std::mem::ManuallyDrop::new(Some(buffer));
    (&mut **buffer as &mut dyn Any)
        .downcast_mut()
        .and_then(Option::take)
        .expect("only host tensors are fixed")
}

/// The `len` elements, if they may be written where they lie.
#[cfg_attr(not(debug_assertions), inline(always))]
fn reusable<'a, T: Element>(
    buffer: &'a mut Buffer,
    dims: &[usize],
    strides: &[isize],
    offset: usize,
    len: usize,
) -> Option<&'a mut [T]> {
    let fits = Layout::are_contiguous(dims, strides) && buffer.len() <= len + SLACK_BYTES / size_of::<T>();
    if fits { buffer.part_mut(offset, len) } else { None }
}

#[cold]
#[inline(never)]
fn replace<T: Element>(buffer: Buffer, dims: &[usize], layout: FixedLayout) -> Result<Buffer> {
    copy::<T>(buffer.as_slice(), dims, layout)
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn writable<T: Element>(buffer: &mut Buffer, offset: usize, len: usize) -> &mut [T] {
    buffer.part_mut(offset, len).expect("a reusable buffer is writable")
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn converted<'a, T: Element, U: Element>(elements: &'a [T], stack: &'a mut Stack<U>) -> &'a [U] {
    if const { T::DTYPE as u8 == U::DTYPE as u8 } {
        return Slice::new(elements).get();
    }
    let converted = stack.zeros(elements.len());
    convert_into(elements, converted);
    converted
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn row_major<'a, T: Element, U: Element>(
    buffer: &'a Buffer,
    dims: &[usize],
    strides: &[isize],
    offset: usize,
    len: usize,
    stack: &'a mut Stack<U>,
) -> &'a [U] {
    #[cold]
    #[inline(never)]
    fn strided<'a, T: Element, U: Element>(
        buffer: &Buffer,
        dims: &[usize],
        strides: &[isize],
        offset: usize,
        stack: &'a mut Stack<U>,
    ) -> &'a [U] {
        gather(buffer.as_slice::<T>(), dims, &FixedLayout::new(strides, offset), stack)
    }
    if Layout::are_contiguous(dims, strides)
        && let Some(elements) = buffer.part::<T>(offset, len)
    {
        return converted(elements, stack);
    }
    &strided::<T, U>(buffer, dims, strides, offset, stack)[..len]
}

#[inline(never)]
fn copy<T: Element>(elements: &[T], dims: &[usize], layout: FixedLayout) -> Result<Buffer> {
    let len = dims.iter().product();
    let copy = if Layout::are_contiguous(dims, &layout.strides[..dims.len()]) {
        Fresh::from_slice(&elements[layout.offset..][..len])
    } else {
        let mut copy = Fresh::full(len, T::default());
        copy.iter_mut().for_each(|copy| gather_into(elements, dims, &layout, copy.elements()));
        copy
    };
    copy.map(Fresh::into_buffer).ok_or_else(|| out_of_memory(T::DTYPE, dims))
}

/// Gives strided elements the shape `to`, and copies them only if no strides can express it.
#[inline(never)]
fn reshape<T: Element>(
    buffer: &Buffer,
    dims: &[usize],
    layout: FixedLayout,
    to: &[usize],
) -> Result<(Buffer, FixedLayout)> {
    Ok(match Layout::new(dims, &layout.strides[..dims.len()], layout.offset).reshaped_strides(to) {
        Some(strides) => (buffer.clone(), FixedLayout::new(&strides, layout.offset)),
        None => (copy::<T>(buffer.as_slice(), dims, layout)?, FixedLayout::row_major(to)),
    })
}
