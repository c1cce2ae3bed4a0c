//! Reading and writing regions.

use crate::backend::{Array, Backend, WritesInto};
use crate::dtype::{Element, Stays};
use crate::error::{Result, fallible};
use crate::ops::elementwise::broadcast::fitted;
use crate::ops::elementwise::operand::{Operand, Side};
use crate::shape::{
    AxisOf, BroadcastTo, Cursor, CutRange, Dyn, Pattern, Plan, Position, Shape, SlicePlan, check_broadcast_to,
};
use crate::storage::{Dims, FIXED_RANK, Stack, View, fixed};
use crate::tensor::Tensor;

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
}
