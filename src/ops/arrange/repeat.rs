//! Laying a tensor's elements out several times, or shifted: tiling, repeating and rolling.

use std::iter::repeat_n;

use super::join::concat;
use crate::backend::{Array, Backend, Cpu};
use crate::cpu::arrange::roll as kernels;
use crate::cpu::indexing::ravel::extremes;
use crate::dtype::{DType, Element, Integer};
use crate::error::{Report, Result, ensure, fallible};
use crate::ops::indexing::gather::take;
use crate::shape::{AxisOf, Dyn, ListedAxes, Position, SameShape, Shape};
use crate::storage::{AxisSet, Dims, Layout, Output, Slabs, Slice, Stack, count, infallible};
use crate::tensor::Tensor;

/// Repeats along each axis as often as `times` says: each element in a row, or else the whole axis.
fn stretch<B: Backend>(x: Array<B>, times: &[usize], in_a_row: bool) -> Result<Array<B>> {
    let pairs = || x.dims().iter().copied().zip(times.iter().copied());
    let merged: Dims = pairs().map(|(len, times)| len.saturating_mul(times)).collect();
    if count(&merged)? == 0 {
        return x.zeros(&merged);
    }
    let ordered = |len, times| if in_a_row { [len, times] } else { [times, len] };
    let spaced: Dims = pairs().flat_map(|(len, _)| ordered(len, 1)).collect();
    let stretched: Dims = pairs().flat_map(|(len, times)| ordered(len, times)).collect();
    let is_view =
        pairs().zip(&x.layout.strides).all(|((len, times), &stride)| len == 1 || times == 1 || stride == 0);
    // Gathering short rows once is faster than gathering them for each repeat.
    let x = if is_view { x } else { x.contiguous()? };
    x.reshape(&spaced)?.broadcast(&stretched)?.reshape(&merged)?.compact()
}

fn tile<B: Backend>(x: Array<B>, reps: &[usize], may_add_axes: bool) -> Result<Array<B>> {
    let fits = reps.len() <= x.rank() || may_add_axes;
    ensure!(fits, Shape, "{reps:?} has more entries than shape {:?} has axes", x.dims());
    Layout::check_rank(reps.len())?;
    let rank = x.rank().max(reps.len());
    let [dims, reps]: [Dims; 2] =
        [x.dims(), reps].map(|list| repeat_n(1, rank - list.len()).chain(list.iter().copied()).collect());
    stretch(x.reshape(&dims)?, &reps, false)
}

/// How many of `len` positions fall off the end in a shift.
#[inline]
fn rolled(shift: i128, len: usize) -> usize {
    shift.checked_rem_euclid(len as i128).unwrap_or(0) as usize
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn fixed_roll<T: Element>(elements: &[T], Slabs { len, inner, .. }: Slabs, moved: usize, results: &mut [T]) {
    let (size, moved) = ((len * inner).max(1), moved * inner);
    for (slab, results) in elements.chunks_exact(size).zip(results.chunks_exact_mut(size)) {
        results[..moved].clone_from_slice(&slab[size - moved..]);
        results[moved..].clone_from_slice(&slab[..size - moved]);
    }
}

fn roll<B: Backend>(x: Array<B>, axis: usize, shift: i128) -> Result<Array<B>> {
    let len = x.dims()[axis];
    match rolled(shift, len) {
        0 => x.compact(),
        moved => concat(&[x.clone().narrow(axis, len - moved, moved), x.narrow(axis, 0, len - moved)], axis),
    }
}

/// `moved` has an entry for each axis.
fn roll_axes<B: Backend>(x: Array<B>, moved: &[usize]) -> Result<Array<B>> {
    // The kernel takes two calls for each row of the last axis that moves.
    let row = moved.iter().rposition(|&moved| moved != 0).map_or(0, |axis| x.dims()[axis..].iter().product());
    match x.clone().downcast::<Cpu>() {
        Some(host) if row >= 32 && x.len() != 0 && x.dtype != DType::String => {
            x.constant(kernels::roll(host, moved)?)
        }
        _ => moved.iter().enumerate().try_fold(x, |x, (axis, &moved)| roll(x, axis, moved as i128)),
    }
}

/// Each position of a vector of integers, as many times as its element says.
fn repeated_positions(counts: Array<Cpu>) -> Result<Array<Cpu>> {
    let [least, greatest] = extremes(&counts)?.unwrap_or_default();
    ensure!(least >= 0, Value, "`counts` must not be negative, but one is {least}");
    ensure!(greatest <= isize::MAX as i128, Memory, "not enough memory for a count of {greatest}");
    let counts = counts.cast(DType::I64)?.contiguous()?;
    let counts = counts.as_slice::<i64>().unwrap_or_default();
    let total = counts.iter().fold(0usize, |total, &count| total.saturating_add(count as usize));
    let fill = infallible(|output| {
        // Each run starts with a step up from the position before. Summing the steps takes no branch.
        let mut writer = output.writer::<i64>();
        let (positions, mut start) = (writer.slots(total), 0);
        for &count in counts {
            start += count as usize;
            if let Some(step) = positions.get_mut(start) {
                *step += 1;
            }
        }
        positions.iter_mut().fold(0, |before, position| {
            *position += before;
            *position
        });
    });
    Array::build(DType::I64, &[total], fill)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Repeats the whole tensor `reps[k]` times along each axis. As in NumPy, `reps` is aligned with the last
    /// axes, and a `DynShape` gains leading axes if it has too few.
    ///
    /// # Panics
    ///
    /// If a shape of known rank has fewer axes than `reps` has entries.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2]].tile(&[2, 2]), tensor![[1, 2, 1, 2], [1, 2, 1, 2]]);
    /// ```
    #[fallible]
    pub fn tile(&self, reps: &[usize]) -> Result<Tensor<T, S::Loose, B>> {
        Tensor::typed(tile(self.array(), reps, S::PATTERN.0.is_none())?)
    }

    /// Repeats each position along an axis `times` times in a row: PyTorch's `repeat_interleave`.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 2].repeat(Axis::<0>, 2), tensor![1, 1, 2, 2]);
    /// ```
    #[fallible]
    #[doc(alias("repeat_interleave"))]
    pub fn repeat<At, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(Dyn,)> = O>,
        times: usize,
    ) -> Result<Tensor<T, O, B>> {
        let mut all = Dims::from_elem(1, self.rank());
        all[axis.resolve(self.dims())?] = times;
        Tensor::typed(stretch(self.array(), &all, true)?)
    }

    /// As [`Self::repeat`], with a count for each position along the axis.
    ///
    /// # Panics
    ///
    /// If a count is negative, `counts` turns out to have another shape, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![7, 8, 9].repeat_each(Axis::<0>, &tensor![2, 0, 1]), tensor![7, 7, 9]);
    /// ```
    #[fallible]
    pub fn repeat_each<At, N, I: Integer, Z: Shape, D: Backend, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Dim = N, Splice<(Dyn,)> = O>,
        counts: &Tensor<I, Z, D>,
    ) -> Result<Tensor<T, O, B>>
    where
        (N,): SameShape<Z>,
    {
        let (axis, dims, x) = (axis.resolve(self.dims())?, self.dims(), self.array());
        let fits = counts.dims() == [dims[axis]];
        ensure!(fits, Shape, "`counts` has shape {:?}, not that of axis {axis} of {dims:?}", counts.dims());
        Tensor::typed(take(&x, axis, x.constant(repeated_positions(counts.array().to_cpu()?)?)?)?)
    }

    /// Moves the elements `shift` places towards the end of an axis; those that fall off come back at the
    /// start. The shift may be negative, and of any size.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 2, 3].roll(Axis::<0>, 1), tensor![3, 1, 2]);
    /// ```
    #[fallible]
    #[inline]
    pub fn roll<At>(&self, axis: impl AxisOf<S, At>, shift: impl Position) -> Result<Self> {
        let axis = axis.resolve(self.dims())?;
        if const { Self::FIXED } {
            let (stack, slabs) = (&mut Stack::new(), Slabs::new(S::DIMS, AxisSet::one(axis)));
            let (elements, moved) = (self.row_major(stack), rolled(shift.widen(), slabs.len));
            return Self::fixed_with(
                #[inline(always)]
                |results| fixed_roll(elements, slabs, moved, results),
            );
        }
        Self::typed(roll(self.array(), axis, shift.widen())?)
    }

    /// As [`Self::roll`], along each of a tuple or a list of axes, by the shift at the same place in `shifts`.
    ///
    /// # Panics
    ///
    /// If there is not one shift for each axis, or an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(x.roll_axes((Axis::<0>, Axis::<1>), &[1, -1]), tensor![[5, 6, 4], [2, 3, 1]]);
    /// ```
    #[fallible]
    pub fn roll_axes<At>(&self, axes: impl ListedAxes<S, At>, shifts: &[impl Position]) -> Result<Self> {
        let (axes, mut moved) = (axes.resolve_list(self.dims())?, Dims::from_elem(0, self.rank()));
        ensure!(
            axes.len() == shifts.len(),
            Shape,
            "`shifts` has length {}, but the axes are {axes:?}",
            shifts.len()
        );
        axes.iter()
            .zip(shifts)
            .for_each(|(&axis, shift)| moved[axis] = rolled(shift.widen(), self.dims()[axis]));
        if const { Self::FIXED && Self::FIXED_COUNT != 0 } {
            let stack = &mut Stack::new();
            let elements = Slice::new(self.row_major(stack));
            return Self::fixed_with(|results| {
                Output::overwrite(results, |output| kernels::append(elements, S::DIMS, &moved, output))
            });
        }
        Self::typed(roll_axes(self.array(), &moved)?)
    }

    /// As [`Self::roll`], of all the elements in row-major order: NumPy's `roll` with no axis.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].roll_flat(1), tensor![[4, 1], [2, 3]]);
    /// ```
    #[must_use]
    #[inline]
    #[track_caller]
    pub fn roll_flat(&self, shift: impl Position) -> Self {
        let len = self.len();
        if const { Self::FIXED } {
            let (stack, slabs) = (&mut Stack::new(), Slabs { outer: 1, len, inner: 1 });
            let (elements, moved) = (self.row_major(stack), rolled(shift.widen(), len));
            return Self::fixed_with(|results| fixed_roll(elements, slabs, moved, results))
                .in_op("roll_flat")
                .or_panic();
        }
        let rolled =
            self.array().reshape(&[len]).and_then(|x| roll(x, 0, shift.widen())?.reshape(self.dims()));
        Self::finish("roll_flat", rolled).or_panic()
    }
}
