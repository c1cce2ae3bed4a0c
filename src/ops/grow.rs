//! Ops that lay a tensor's elements out again, more often or shifted: padding, tiling, repeating and rolling.

use super::gather::take;
use super::join::concat;
use crate::backend::{Array, Backend};
use crate::dtype::Element;
use crate::error::{Result, ensure, fallible};
use crate::shape::{AxisOf, Dyn, Position, Shape};
use crate::storage::{Dims, Layout, count};
use crate::tensor::Tensor;

/// What [`Tensor::pad`] puts around a tensor.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let x = tensor![1, 2, 3];
/// assert_eq!(x.pad(&[(2, 1)], Pad::Constant(0)), tensor![0, 0, 1, 2, 3, 0]);
/// assert_eq!(x.pad(&[(2, 1)], Pad::Edge), tensor![1, 1, 1, 2, 3, 3]);
/// assert_eq!(x.pad(&[(2, 1)], Pad::Reflect), tensor![3, 2, 1, 2, 3, 2]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pad<T> {
    /// One value.
    Constant(T),
    /// The nearest element.
    Edge,
    /// The elements mirrored about the edge, which is not repeated, as often as the width needs.
    Reflect,
}

impl<T: Element> Pad<T> {
    fn on<B: Backend>(self, x: &Array<B>) -> Result<Pad<Array<B>>> {
        Ok(match self {
            Self::Constant(value) => Pad::Constant(x.constant(Array::from_element(value))?),
            Self::Edge => Pad::Edge,
            Self::Reflect => Pad::Reflect,
        })
    }
}

fn with_len(dims: &[usize], axis: usize, len: usize) -> Dims {
    let mut dims = Dims::from_slice(dims);
    dims[axis] = len;
    dims
}

fn pad<B: Backend>(
    x: Array<B>,
    axis: usize,
    (before, after): (usize, usize),
    fill: &Pad<Array<B>>,
) -> Result<Array<B>> {
    if (before, after) == (0, 0) {
        return Ok(x);
    }
    let len = x.dims()[axis];
    let padded = len.saturating_add(before).saturating_add(after);
    count(&with_len(x.dims(), axis, padded))?;
    let [first, last] = match fill {
        Pad::Constant(value) => [value.clone(), value.clone()],
        Pad::Edge | Pad::Reflect => {
            ensure!(len != 0, Shape, "axis {axis} of shape {:?} has no edge to pad from", x.dims());
            [0, len - 1].map(|at| x.clone().narrow(axis, at, 1))
        }
    };
    if let (Pad::Reflect, 2..) = (fill, len) {
        let period = 2 * (len - 1);
        let phases = (0..padded).map(|position| position.abs_diff(before) % period);
        let sources = Array::from_iter(&[padded], phases.map(|phase| phase.min(period - phase) as i64))?;
        return take(&x, axis, x.constant(sources)?);
    }
    let band = |edge: Array<B>, width| edge.broadcast(&with_len(x.dims(), axis, width));
    concat(&[band(first, before)?, x.clone(), band(last, after)?], axis)
}

/// Stretches a new axis at `new`, just before or just after `axis`, and merges the two.
fn stretch<B: Backend>(x: Array<B>, axis: usize, new: usize, times: usize) -> Result<Array<B>> {
    let merged = with_len(x.dims(), axis, x.dims()[axis].saturating_mul(times));
    count(&merged)?;
    let x = x.unsqueeze(new);
    let dims = with_len(x.dims(), new, times);
    x.broadcast(&dims)?.reshape(&merged)
}

fn tile<B: Backend>(mut x: Array<B>, reps: &[usize], may_add_axes: bool) -> Result<Array<B>> {
    let fits = reps.len() <= x.rank() || may_add_axes;
    ensure!(fits, Shape, "{reps:?} has more entries than shape {:?} has axes", x.dims());
    Layout::check_rank(reps.len())?;
    while x.rank() < reps.len() {
        x = x.unsqueeze(0);
    }
    let mut axes = (0..x.rank()).rev().zip(reps.iter().rev());
    axes.try_fold(x, |x, (axis, &times)| stretch(x, axis, axis, times))
}

fn roll<B: Backend>(x: Array<B>, axis: usize, shift: i128) -> Result<Array<B>> {
    let len = x.dims()[axis];
    match shift.checked_rem_euclid(len as i128).unwrap_or(0) as usize {
        0 => Ok(x),
        moved => concat(&[x.clone().narrow(axis, len - moved, moved), x.narrow(axis, 0, len - moved)], axis),
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Adds `(before, after)` positions around each axis, first axis first, filled as [`Pad`] says.
    ///
    /// # Panics
    ///
    /// If there is not one pair for each axis, or an empty axis is to be padded from its edge.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[5]].pad(&[(0, 1), (1, 0)], Pad::Constant(0)), tensor![[0, 5], [0, 0]]);
    /// ```
    #[fallible]
    pub fn pad(&self, widths: &[(usize, usize)], fill: Pad<T>) -> Result<Tensor<T, S::Loose, B>> {
        let x = self.array();
        ensure!(
            widths.len() == x.rank(),
            Shape,
            "widths {widths:?} are not one pair for each axis of {:?}",
            x.dims()
        );
        let fill = fill.on(&x)?;
        Tensor::typed(
            widths.iter().enumerate().try_fold(x, |x, (axis, &widths)| pad(x, axis, widths, &fill))?,
        )
    }

    /// As [`Self::pad`], around one axis. The others keep their types.
    ///
    /// # Panics
    ///
    /// If an empty axis is to be padded from its edge, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2]].pad_axis(Axis::<1>, (1, 1), Pad::Edge), tensor![[1, 1, 2, 2]]);
    /// ```
    #[fallible]
    pub fn pad_axis<At, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(Dyn,)> = O>,
        widths: (usize, usize),
        fill: Pad<T>,
    ) -> Result<Tensor<T, O, B>> {
        let x = self.array();
        let fill = fill.on(&x)?;
        Tensor::typed(pad(x, axis.resolve(self.dims())?, widths, &fill)?)
    }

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
    pub fn repeat<At, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(Dyn,)> = O>,
        times: usize,
    ) -> Result<Tensor<T, O, B>> {
        let axis = axis.resolve(self.dims())?;
        Tensor::typed(stretch(self.array(), axis, axis + 1, times)?)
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
    pub fn roll<At>(&self, axis: impl AxisOf<S, At>, shift: impl Position) -> Result<Self> {
        Self::typed(roll(self.array(), axis.resolve(self.dims())?, shift.widen())?)
    }
}
