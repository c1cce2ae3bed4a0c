//! Reading and writing regions, and cutting a tensor into parts.

use crate::backend::{Array, Backend, WritesInto};
use crate::dtype::{Element, Stays};
use crate::error::{Result, ensure, fallible};
use crate::ops::elementwise::broadcast::fitted;
use crate::ops::elementwise::operand::{Operand, Side};
use crate::shape::{
    AxisOf, BroadcastTo, Cursor, CutRange, Dim, Dyn, IntoLength, Len, Pattern, Plan, Position, SameShape,
    Shape, SlicePlan, check_broadcast_to,
};
use crate::storage::{AxisSet, Dims, FIXED_RANK, Stack, View, count, fixed};
use crate::tensor::{Tensor, checked_dims};

fn slice<B: Backend>(x: Array<B>, plan: &Plan) -> Result<Array<B>> {
    let region = plan.region(x.dims())?;
    let part = x.slice(&region.spans).spend_copy_credit()?;
    Ok(if region.keeps_axes() { part } else { B::view(part, View::Reshape(&region.dims())) })
}

fn assign<B: Backend, R: Backend>(
    target: &mut Array<B>,
    plan: &Plan,
    (value, pattern): (Array<R>, Pattern),
) -> Result<()> {
    let region = plan.region(target.dims())?;
    let dims: Dims = region.spans.iter().map(|span| span.len).collect();
    let fitted = fitted(target, &region.dims(), (value.apart_from(target)?, pattern))?.reshape(&dims)?;
    target.write_region(|target| B::assign(target, &region.spans, &fitted))
}

/// As `check_broadcast_to` the first `rank` of `dims`, with no call for a value that has the last of those lengths.
#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn check_fit(
    (own, pattern): (&[usize], Pattern),
    dims: [usize; FIXED_RANK],
    rank: usize,
) -> Result<()> {
    #[inline(never)]
    fn stretch(value: (&[usize], Pattern), dims: [usize; FIXED_RANK], rank: usize) -> Result<()> {
        check_broadcast_to(value, &dims[..rank])
    }
    let mut is_equal = own.len() <= rank;
    for axis in 0..own.len().min(rank) {
        is_equal &= own[own.len() - 1 - axis] == dims[rank - 1 - axis];
    }
    if is_equal { Ok(()) } else { stretch((own, pattern), dims, rank) }
}

fn check_parts(lengths: &[usize], axis: usize, dims: &[usize]) -> Result<()> {
    let total = lengths.iter().try_fold(0usize, |total, &len| total.checked_add(len));
    ensure!(
        total == Some(dims[axis]),
        Shape,
        "lengths {lengths:?} do not add up to axis {axis} of shape {dims:?}"
    );
    Ok(())
}

/// The lengths of the parts of [`Tensor::split`]: an array, which gives an array of tensors, or a `&[usize]`
/// or `Vec`, which gives a `Vec`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of lengths",
    note = "write `[2, 3]` or `[Len::<4>; 3]`"
)]
pub trait PartLengths {
    /// The axis of each part.
    type Dim: Dim;
    /// The collection of parts.
    type Output<Part>;

    #[doc(hidden)]
    fn lengths(&self) -> Result<Dims>;

    /// Whether there are `count` lengths, each of them `len`.
    #[doc(hidden)]
    fn are(&self, _count: usize, _len: usize) -> bool {
        false
    }

    #[doc(hidden)]
    fn map_lengths<Part>(self, part: impl FnMut(usize) -> Part) -> Self::Output<Part>;
}

#[diagnostic::do_not_recommend]
impl<L: IntoLength, const N: usize> PartLengths for [L; N] {
    type Dim = L::Output;
    type Output<Part> = [Part; N];

    fn lengths(&self) -> Result<Dims> {
        self.iter().map(|&len| Ok(checked_dims(&(len,))?[0])).collect()
    }

    #[inline]
    fn are(&self, count: usize, len: usize) -> bool {
        N == count && self.iter().all(|own| own.length() == len)
    }

    #[inline]
    fn map_lengths<Part>(self, part: impl FnMut(usize) -> Part) -> [Part; N] {
        self.map(L::length).map(part)
    }
}

#[diagnostic::do_not_recommend]
impl<L: AsRef<[usize]> + ?Sized> PartLengths for &L {
    type Dim = Dyn;
    type Output<Part> = Vec<Part>;

    fn lengths(&self) -> Result<Dims> {
        Ok(Dims::from_slice(self.as_ref()))
    }

    fn map_lengths<Part>(self, part: impl FnMut(usize) -> Part) -> Vec<Part> {
        self.as_ref().iter().copied().map(part).collect()
    }
}

#[diagnostic::do_not_recommend]
impl PartLengths for Vec<usize> {
    type Dim = Dyn;
    type Output<Part> = Vec<Part>;

    fn lengths(&self) -> Result<Dims> {
        Ok(Dims::from_slice(self))
    }

    fn map_lengths<Part>(self, part: impl FnMut(usize) -> Part) -> Vec<Part> {
        self.into_iter().map(part).collect()
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the region that [`s![..]`](crate::s) describes. Writing to it never changes this tensor;
    /// [`Self::assign`] does that.
    ///
    /// The slice shares this tensor's buffer and keeps it alive, which [`Self::copy`] ends. Only after a write has
    /// had to copy this tensor are small slices of it copies themselves, so that a loop which reads one row and
    /// writes the next does not copy the whole tensor each time.
    ///
    /// # Panics
    ///
    /// If a bound, an index or a step turns out to be out of range.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(x.slice(s![.., 1..3]), tensor![[2, 3], [5, 6]]);
    /// assert_eq!(x.slice(s![-1]), tensor![4, 5, 6]);
    /// ```
    #[fallible]
    #[inline]
    pub fn slice<O: Shape>(
        &self,
        region: impl FnOnce(Cursor<S, (), S>) -> SlicePlan<O>,
    ) -> Result<Tensor<T, O, B>> {
        let plan = region(Cursor::START).0;
        if const { Self::has_fixed_view::<O>() } {
            let region = plan.fixed_region(S::DIMS)?;
            return Ok(self.fixed_view(|layout| region.layout_in(layout, S::DIMS.len())));
        }
        Tensor::typed(slice(self.array(), &plan)?)
    }

    /// Returns every `step`th position of a range along one axis. Negative bounds count from the end, and a
    /// negative step goes backwards from the last position of the range.
    ///
    /// # Panics
    ///
    /// If the range is out of bounds, the step is zero, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[0, 1, 2, 3, 4]].slice_axis(Axis::<1>, 1.., 2), tensor![[1, 3]]);
    /// assert_eq!(tensor![0, 1, 2, 3, 4].slice_axis(0, 1.., -2), tensor![4, 2]);
    /// ```
    #[fallible]
    #[doc(alias("narrow"))]
    pub fn slice_axis<At, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(Dyn,)> = O>,
        range: impl CutRange,
        step: impl Position,
    ) -> Result<Tensor<T, O, B>> {
        let axis = axis.resolve(self.dims())?;
        let span = range.by(step.widen()).resolve(axis, self.dims())?;
        Tensor::typed(self.array().slice_axis(axis, span).spend_copy_credit()?)
    }

    /// Writes a tensor, an array or a plain value, broadcast, into the region that [`s![..]`](crate::s) describes.
    /// Tensors that shared the buffer do not change. [`Self::add_assign_at`] and its kin update a region, and
    /// [`Self::select`] replaces the elements that a mask picks.
    ///
    /// While another tensor shares the buffer, a write copies all of it. A small slice in the value does no harm. But
    /// a large view, as in `x.assign(s![i], x.transpose().slice(..))`, lives until the statement ends: in a loop, bind
    /// the value with `let` first.
    ///
    /// # Panics
    ///
    /// As [`Self::slice`] does, or if the value does not fit the region or the dtype. The tensor is then
    /// unchanged.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut x = Tensor::<i32, _>::zeros(shape![2, 3]);
    /// x.assign(s![.., 0], tensor![1, 2]);
    /// x.assign(s![1, 1..], 9);
    /// assert_eq!(x, tensor![[1, 0, 0], [2, 9, 9]]);
    /// ```
    #[fallible]
    #[inline]
    #[rustfmt::skip] // An error quotes the next line, with its comment.
    pub fn assign<O, R, U, Z, D>( // For a mask, use `mask.select(value, &x)`. A lazy value needs `eval()`.
        &mut self,
        region: impl FnOnce(Cursor<S, (), S>) -> SlicePlan<O>,
        value: R,
    ) -> Result<()>
    where
        R: Operand<T, Output = U, Shape = Z, Backend = D>,
        U: Stays<T>,
        Z: Shape + BroadcastTo<O>,
        D: WritesInto<B>,
    {
        let (cuts, value) = (region(Cursor::START), value.into_side());
        let (plan, has_rank) = (cuts.0, cuts.1);
        if const { Self::FIXED && <R::Side>::FIXED } && has_rank {
            let stack = &mut Stack::new();
            let (value, region) = (value.stretched::<T, Z>(stack)?, plan.fixed_region(S::DIMS)?);
            let (dims, rank) = region.dims(S::DIMS.len());
            check_fit((Z::DIMS, Z::PATTERN), dims, rank)?;
            let from = Z::ROW_MAJOR.broadcast(Z::DIMS, rank);
            let to = region.layout_in(&S::ROW_MAJOR, S::DIMS.len());
            fixed::copy(&dims[..rank], value, &from, self.row_major_mut()?, &to);
            return Ok(());
        }
        let value = value.into_array()?;
        self.update(|target| assign(target, &plan, (value, Z::PATTERN)))
    }

    /// Cuts an axis into consecutive parts of the given lengths, as PyTorch's `split` does.
    ///
    /// # Panics
    ///
    /// If they do not add up to the axis's length, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[1, 2, 3, 4]];
    /// let [head, tail] = x.split(Axis::<1>, [1, 3]);
    /// assert_eq!(head, tensor![[1]]);
    /// assert_eq!(tail, tensor![[2, 3, 4]]);
    /// let halves: [Tensor<i32, shape![1, 2]>; 2] = x.split(Axis::<1>, [Len::<2>; 2]);
    /// assert_eq!(halves[1], tensor![[3, 4]]);
    /// ```
    #[fallible]
    #[doc(alias("chunk"))]
    #[inline]
    pub fn split<At, L: PartLengths, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(L::Dim,)> = O>,
        lengths: L,
    ) -> Result<L::Output<Tensor<T, O, B>>> {
        let (axis, mut end) = (axis.resolve(self.dims())?, 0);
        if const { Self::has_fixed_view::<O>() } {
            let (whole, part) = (S::DIMS[axis], O::DIMS[axis]);
            if part == 0 || !whole.is_multiple_of(part) || !lengths.are(whole / part, part) {
                check_parts(&lengths.lengths()?, axis, S::DIMS)?;
            }
            return Ok(lengths.map_lengths(|len| {
                end += len;
                self.fixed_view(|layout| layout.slice_axis(axis, end - len, 1))
            }));
        }
        check_parts(&lengths.lengths()?, axis, self.dims())?;
        let x = self.array();
        Ok(lengths.map_lengths(|len| {
            end += len;
            Tensor::from_array(x.clone().narrow(axis, end - len, len))
        }))
    }

    /// Returns a tensor for each position along an axis, without that axis.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].unstack(Axis::<1>), [tensor![1, 3], tensor![2, 4]]);
    /// ```
    #[fallible]
    #[doc(alias("unbind"))]
    pub fn unstack<At, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<()> = O>,
    ) -> Result<Vec<Tensor<T, O, B>>> {
        let axis = axis.resolve(self.dims())?;
        let (len, mut parts) = (self.dims()[axis], Vec::new());
        ensure!(parts.try_reserve_exact(len).is_ok(), Memory, "not enough memory for {len} tensors");
        parts.extend((0..len).map(|at| self.part_at(axis, at)));
        Ok(parts)
    }

    /// As [`Self::unstack`], in an array that a pattern can take apart: Python's `x, y = points.T`. Unlike
    /// [`Self::to_array`], it gives tensors, so it works on every backend.
    ///
    /// # Panics
    ///
    /// If the axis turns out not to have length `N`, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let [x, y] = tensor![[1, 2], [3, 4], [5, 6]].unstack_array(Axis::<1>);
    /// assert_eq!(y - x, tensor![1, 1, 1]);
    /// ```
    #[fallible]
    #[inline]
    pub fn unstack_array<const N: usize, At, D: Dim, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Dim = D, Splice<()> = O>,
    ) -> Result<[Tensor<T, O, B>; N]>
    where
        (D,): SameShape<(Len<N>,)>,
    {
        let (axis, dims) = (axis.resolve(self.dims())?, self.dims());
        ensure!(dims[axis] == N, Shape, "cannot take {N} parts from axis {axis} of shape {dims:?}");
        Ok(std::array::from_fn(|at| self.part_at(axis, at)))
    }

    #[inline]
    fn part_at<O: Shape>(&self, axis: usize, at: usize) -> Tensor<T, O, B> {
        if const { Self::has_fixed_view::<O>() } {
            return self.fixed_view(|layout| layout.slice_axis(axis, at, 1).squeeze(axis));
        }
        Tensor::from_array(self.array().narrow(axis, at, 1).squeeze(AxisSet::one(axis)))
    }

    /// Returns the windows of `size` elements along an axis, `step` apart, as PyTorch's `unfold` does: the
    /// axis counts the windows, and a new last axis runs along each. `size` is a `usize` or a `Len::<3>`.
    ///
    /// # Panics
    ///
    /// If the axis is shorter than `size`, the step is zero, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let moving_sum = tensor![1, 2, 3, 4].windows(Axis::<0>, 2, 1).sum_axis(Axis::<-1>);
    /// assert_eq!(moving_sum, tensor![3, 5, 7]);
    /// ```
    #[fallible]
    #[doc(alias("unfold", "sliding_window_view"))]
    pub fn windows<At, L: IntoLength, P, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(Dyn,)> = P>,
        size: L,
        step: usize,
    ) -> Result<Tensor<T, O, B>>
    where
        P: Shape<Push<L::Output> = O>,
    {
        let (axis, dims, size) = (axis.resolve(self.dims())?, self.dims(), checked_dims(&(size,))?[0]);
        ensure!(step != 0, Value, "the step must be positive");
        ensure!(size <= dims[axis], Shape, "a window of {size} does not fit axis {axis} of shape {dims:?}");
        let mut result: Dims = dims.iter().copied().chain([size]).collect();
        result[axis] = (dims[axis] - size) / step + 1;
        count(&result)?;
        Tensor::typed(B::view(self.array(), View::Windows { axis, size, step }))
    }
}
