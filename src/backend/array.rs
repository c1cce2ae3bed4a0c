//! A tensor without its static types: what primitives take, and what ops are composed on.
//!
//! Code here is compiled once for each backend, not for each shape and dtype. Callers have checked shapes
//! and axes.

use std::any::Any;

use smallvec::SmallVec;

use super::{Cpu, FusedOp, Primitives, ReduceOp, Triangle, UnaryOp};
use crate::dtype::{BinaryOp, Comparison, Convert, DType, Element, Scalar, with_dtype};
use crate::error::Result;
use crate::storage::{AxisSet, Buffer, Dims, Layout, Output, Slice, Span, View, count, infallible};

#[derive(Clone)]
pub struct Array<B: Primitives> {
    pub(crate) buffer: B::Buffer,
    pub(crate) dtype: DType,
    pub(crate) layout: Layout,
}

impl Array<Cpu> {
    /// Gives row-major elements a shape, checking that it holds them.
    pub(crate) fn from_vec<T: Element>(dims: &[usize], elements: Vec<T>) -> Result<Self> {
        let layout = Layout::checked(dims, elements.len())?;
        Ok(Self { buffer: Buffer::from_vec(elements), dtype: T::DTYPE, layout })
    }

    /// A contiguous array in aligned memory of its own, all of which `fill` writes unless it is empty.
    #[inline]
    pub(crate) fn build(
        dtype: DType,
        dims: &[usize],
        fill: impl FnOnce(&mut Output<'_>) -> Result<()>,
    ) -> Result<Self> {
        let (buffer, layout) = Buffer::build(dtype, dims, fill)?;
        Ok(Self { buffer, dtype, layout })
    }

    /// Takes as many elements as the shape holds, in row-major order. Panics if there are too few.
    pub(crate) fn from_iter<T: Element>(
        dims: &[usize],
        elements: impl IntoIterator<Item = T>,
    ) -> Result<Self> {
        Self::build(T::DTYPE, dims, infallible(|output| output.writer().extend(elements.into_iter())))
    }

    pub(crate) fn from_element<T: Element>(element: T) -> Self {
        let (buffer, layout) = if const { matches!(T::DTYPE, DType::String) } {
            (Buffer::from_vec(vec![element]), Layout::row_major(&[], 0))
        } else {
            Buffer::copy_of(Slice::new(&[element]), &[])
        };
        Self { buffer, dtype: T::DTYPE, layout }
    }

    pub(crate) fn from_scalar(scalar: Scalar, dtype: DType) -> Self {
        with_dtype!(dtype, T in numeric => Self::from_element(T::from_scalar(scalar)))
    }

    /// Zero, `false` or the empty string.
    fn default_of(dtype: DType) -> Self {
        with_dtype!(dtype, T => Self::from_element(T::default()))
    }

    /// The elements, if they are contiguous.
    pub(crate) fn as_slice<T: Element>(&self) -> Option<&[T]> {
        Some(&self.buffer.as_slice()[self.layout.contiguous_range()?])
    }

    /// The elements, if they are contiguous and nothing else can see them.
    pub(crate) fn as_mut_slice<T: Element>(&mut self) -> Option<&mut [T]> {
        Some(&mut self.buffer.as_mut_slice()?[self.layout.contiguous_range()?])
    }

    /// The elements in row-major order, one at a time.
    pub(crate) fn elements<T: Element>(&self) -> impl ExactSizeIterator<Item = &T> + Clone {
        let elements = self.buffer.as_slice();
        self.layout.offsets().map(|offset| &elements[offset])
    }
}

impl<B: Primitives> Array<B> {
    #[inline]
    pub(crate) fn dims(&self) -> &[usize] {
        &self.layout.dims
    }

    #[inline]
    pub(crate) fn rank(&self) -> usize {
        self.layout.dims.len()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.layout.len()
    }

    #[inline]
    pub(crate) fn backend(&self) -> &B {
        B::owner(&self.buffer)
    }

    /// Shows the compiler that `C` is this array's backend, if it is.
    pub(crate) fn downcast<C: Primitives>(self) -> Option<Array<C>> {
        (&mut Some(self) as &mut dyn Any).downcast_mut().and_then(Option::take)
    }

    pub(crate) fn to_cpu(&self) -> Result<Array<Cpu>> {
        Ok(B::download(vec![self.clone()])?.swap_remove(0))
    }

    /// Puts a host array on this one's backend.
    pub(crate) fn constant(&self, x: Array<Cpu>) -> Result<Self> {
        B::upload(self.backend(), x)
    }

    /// A number of rank 0, in this array's dtype and on its backend.
    pub(crate) fn scalar(&self, scalar: Scalar) -> Result<Self> {
        self.constant(Array::from_scalar(scalar, self.dtype))
    }

    /// The `i64` vector `0..len`, on this array's backend.
    pub(crate) fn positions(&self, len: usize) -> Result<Self> {
        self.constant(Array::from_iter(&[len], (0..len).map(|position| position as i64))?)
    }

    /// A broadcast zero, in this array's dtype and on its backend.
    pub(crate) fn zeros(&self, dims: &[usize]) -> Result<Self> {
        self.constant(Array::default_of(self.dtype))?.broadcast(dims)
    }

    pub(crate) fn contiguous(self) -> Result<Self> {
        if self.layout.is_contiguous() { Ok(self) } else { B::copy(&self) }
    }

    /// This array with each broadcast axis cut to length 1. No gradient may flow through it.
    pub(crate) fn distinct(&self) -> Self {
        let mut x = self.clone();
        let axes = x.layout.dims.iter_mut().zip(&x.layout.strides);
        axes.filter(|&(_, &stride)| stride == 0).for_each(|(len, _)| *len = 1.min(*len));
        x
    }

    /// Converts, unless the dtype is already right.
    pub(crate) fn cast(self, dtype: DType) -> Result<Self> {
        if self.dtype == dtype { Ok(self) } else { B::cast(&self, dtype) }
    }

    /// Keeps the row-major order, and copies only if no strides can express it.
    pub(crate) fn reshape(self, dims: &[usize]) -> Result<Self> {
        if self.dims() == dims {
            return Ok(self);
        }
        let in_place = self.layout.is_contiguous() || self.layout.reshaped_strides(dims).is_some();
        Ok(B::view(if in_place { self } else { B::copy(&self)? }, View::Reshape(dims)))
    }

    /// Drops axes of length 1.
    pub(crate) fn squeeze(self, axes: AxisSet) -> Self {
        let dims = axes.remove(self.dims());
        B::view(self, View::Reshape(&dims))
    }

    /// Inserts an axis of length 1, which will be at `axis`.
    pub(crate) fn unsqueeze(self, axis: usize) -> Self {
        let mut dims = Dims::from_slice(self.dims());
        dims.insert(axis, 1);
        B::view(self, View::Reshape(&dims))
    }

    pub(crate) fn permute(self, order: &[usize]) -> Self {
        B::view(self, View::Permute(order))
    }

    /// Undoes [`Self::permute`] with the same `order`.
    pub(crate) fn unpermute(self, order: &[usize]) -> Self {
        let mut inverse = Dims::from_slice(order);
        order.iter().enumerate().for_each(|(place, &axis)| inverse[axis] = place);
        self.permute(&inverse)
    }

    /// Moves one axis, so that it ends up at `to`.
    pub(crate) fn move_axis(self, from: usize, to: usize) -> Self {
        if from == to {
            return self;
        }
        let mut order: Dims = (0..self.rank()).filter(|&axis| axis != from).collect();
        order.insert(to, from);
        self.permute(&order)
    }

    /// Swaps the last two axes.
    pub(crate) fn transpose(self) -> Self {
        let last = self.rank() - 1;
        self.move_axis(last, last - 1)
    }

    pub(crate) fn slice(self, spans: &[Span]) -> Self {
        B::view(self, View::Slice(spans))
    }

    pub(crate) fn slice_axis(self, axis: usize, span: Span) -> Self {
        let spans = span.along(axis, self.dims());
        self.slice(&spans)
    }

    pub(crate) fn narrow(self, axis: usize, start: usize, len: usize) -> Self {
        self.slice_axis(axis, Span::new(start, len))
    }

    /// The first position along each of `axes`, which stay at length 1.
    pub(crate) fn first_along(self, axes: AxisSet) -> Self {
        if axes == AxisSet::EMPTY {
            return self;
        }
        let spans: SmallVec<[_; 6]> =
            axes.collapse(self.dims()).iter().map(|&len| Span::new(0, len)).collect();
        self.slice(&spans)
    }

    /// Lays the positions of `axes` end to end along `axis`, and leaves those axes at length 1. What is only
    /// repeated along the other axes is copied at most once.
    pub(crate) fn merge_into(self, axes: AxisSet, axis: usize) -> Result<Self> {
        let mut dims = axes.collapse(self.dims());
        dims[axis] *= axes.len_in(self.dims());
        let stays = |other: &usize| !axes.with(axis).contains(*other);
        let repeated: AxisSet = B::repeated_axes(&self).iter().filter(stays).collect();
        let (before, after) = ((0..axis).filter(stays), (axis..self.rank()).filter(stays));
        let order: Dims = before.chain(axes.iter()).chain([axis]).chain(after).collect();
        self.first_along(repeated).permute(&order).reshape(&repeated.collapse(&dims))?.broadcast(&dims)
    }

    pub(crate) fn flip(self, axis: usize) -> Self {
        let len = self.dims()[axis];
        self.slice_axis(axis, Span { start: len.saturating_sub(1), len, step: -1 })
    }

    /// Fails only if the element count overflows.
    pub(crate) fn broadcast(self, dims: &[usize]) -> Result<Self> {
        if self.dims() == dims {
            return Ok(self);
        }
        count(dims)?;
        Ok(B::view(self, View::Broadcast(dims)))
    }

    /// Broadcasts arrays, known to be compatible, to their common shape.
    pub(crate) fn broadcast_together<const N: usize>(arrays: [Self; N]) -> Result<[Self; N]> {
        if arrays.iter().all(|x| x.dims() == arrays[0].dims()) {
            return Ok(arrays);
        }
        let mut dims: Dims = SmallVec::from_elem(1, arrays.iter().map(Self::rank).max().unwrap_or(0));
        for x in &arrays {
            let pairs = dims.iter_mut().rev().zip(x.dims().iter().rev());
            pairs.filter(|(_, len)| **len != 1).for_each(|(common, &len)| *common = len);
        }
        count(&dims)?;
        Ok(arrays.map(|x| if x.dims() == &dims[..] { x } else { B::view(x, View::Broadcast(&dims)) }))
    }

    pub(crate) fn unary(self, op: UnaryOp) -> Result<Self> {
        B::unary(op, self)
    }

    /// Broadcasts two arrays of one dtype and combines them.
    pub(crate) fn binary(self, op: BinaryOp, other: Self) -> Result<Self> {
        let [a, b] = Self::broadcast_together([self, other])?;
        B::binary(op, a, b)
    }

    pub(crate) fn binary_scalar(self, op: BinaryOp, scalar: Scalar) -> Result<Self> {
        let scalar = self.scalar(scalar)?;
        self.binary(op, scalar)
    }

    /// Broadcasts two arrays of one dtype and compares them.
    pub(crate) fn compare(self, op: Comparison, other: Self) -> Result<Self> {
        let [a, b] = Self::broadcast_together([self, other])?;
        B::compare(op, &a, &b)
    }

    /// Broadcasts this mask and two arrays of one dtype, and picks from them.
    pub(crate) fn select(self, a: Self, b: Self) -> Result<Self> {
        let [mask, a, b] = Self::broadcast_together([self, a, b])?;
        B::select(&mask, &a, &b)
    }

    /// The primitive `triangle`, by way of a mask.
    pub(crate) fn masked_triangle(&self, triangle: Triangle) -> Result<Self> {
        let &[rows, columns] = self.dims().last_chunk().expect("a matrix has two axes");
        // Each row of the mask is the one below it, moved left by one, so all are windows of one long row.
        let kept = triangle.columns_of(rows - 1, rows - 1 + columns);
        let long = Array::from_iter(&[rows - 1 + columns], (0..).map(|column| kept.contains(&column)))?;
        let mask = B::view(self.constant(long)?, View::Windows { axis: 0, size: columns, step: 1 }).flip(0);
        mask.select(self.clone(), self.zeros(&[])?)
    }

    /// The dtype that the primitive `matmul` gives.
    pub(crate) fn product_dtype(&self, other: &Self) -> DType {
        if self.dtype.is_half() { other.dtype } else { self.dtype }
    }

    /// This matrix of real floats times another, in this one's dtype. The other is never converted from half precision.
    pub(crate) fn times_weight(self, weight: &Self) -> Result<Self> {
        let (own, stored) = (self.dtype, weight.dtype);
        let dtype = match (own, stored) {
            _ if own == stored => return B::matmul(&self, weight),
            (DType::F64, _) | (_, DType::F64) => DType::F64,
            _ => DType::F32,
        };
        let weight = weight.clone().cast(if stored.is_half() { stored } else { dtype })?;
        B::matmul(&self.cast(dtype)?, &weight)?.cast(own)
    }

    /// The result of a fused op that has only one.
    pub(crate) fn fused(op: FusedOp, inputs: &[&Self]) -> Result<Self> {
        Ok(B::fused_op(op, inputs)?.swap_remove(0))
    }

    /// Leaves the reduced axes in place, at length 1.
    pub(crate) fn reduce(&self, op: ReduceOp, axes: AxisSet) -> Result<Self> {
        B::reduce(op, self, axes)
    }

    /// Of floats or complex numbers, in their working dtype, with the reduced axes left in place.
    pub(crate) fn mean(&self, axes: AxisSet) -> Result<Self> {
        let count = Scalar::Unsigned(axes.len_in(self.dims()) as u64);
        self.reduce(ReduceOp::Sum, axes)?.binary_scalar(BinaryOp::Div, count)
    }
}
