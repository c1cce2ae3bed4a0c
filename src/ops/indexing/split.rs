//! Cutting a tensor into parts along an axis. The parts share its buffer.

use crate::backend::Backend;
use crate::dtype::Element;
use crate::error::{Result, ensure, fallible};
use crate::shape::{AxisOf, Dim, Dyn, IntoLength, Len, SameShape, Shape};
use crate::storage::{AxisSet, Dims, View, count};
use crate::tensor::{Tensor, checked_dims};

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
