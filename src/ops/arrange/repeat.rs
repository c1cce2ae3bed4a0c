//! Laying a tensor's elements out several times, or shifted: tiling, repeating and rolling.

use std::iter::repeat_n;

use super::join::concat;
use crate::backend::{Array, Backend};
use crate::dtype::Element;
use crate::error::{Result, ensure, fallible};
use crate::shape::{AxisOf, Dyn, Position, Shape};
use crate::storage::{AxisSet, Dims, Layout, Slabs, Stack, count};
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
}
