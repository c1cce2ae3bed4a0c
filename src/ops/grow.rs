//! Ops that lay a tensor's elements out again, more often or shifted: padding, tiling, repeating and rolling.

use std::iter::repeat_n;

use super::gather::take;
use super::join::concat;
use crate::backend::{Array, Backend};
use crate::dtype::Element;
use crate::error::{Result, ensure, error, fallible};
use crate::shape::{AxisOf, Dyn, Position, Shape};
use crate::storage::{Dims, Layout, Span, count};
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

/// Allocates the result once, so that a size that cannot be had is refused before any work.
fn pad<B: Backend>(x: Array<B>, widths: &[(usize, usize)], fill: Pad<Array<B>>) -> Result<Array<B>> {
    let own = || x.dims().iter().copied().zip(widths);
    let dims: Dims =
        own().map(|(len, &(before, after))| len.saturating_add(before).saturating_add(after)).collect();
    if &dims[..] == x.dims() {
        return Ok(x);
    }
    let (background, grown_axes) = match &fill {
        Pad::Constant(value) => (value.clone(), 0..0),
        Pad::Edge | Pad::Reflect => (x.zeros(&[])?, 0..x.rank()),
    };
    if let Some(axis) = grown_axes.clone().find(|&axis| x.dims()[axis] == 0 && dims[axis] != 0) {
        return Err(error!(Shape, "axis {axis} of shape {:?} has no edge to pad from", x.dims()));
    }
    let mut padded = B::copy(&background.broadcast(&dims)?)?;
    if x.len() == 0 {
        return Ok(padded);
    }
    let mut filled: Vec<Span> = own().map(|(len, &(before, _))| Span::new(before, len)).collect();
    B::assign(&mut padded, &filled, &x)?;
    for axis in grown_axes {
        let Span { start, len, .. } = filled[axis];
        for (from, width, edge) in [(0, start, 0), (start + len, widths[axis].1, len - 1)] {
            if width == 0 {
                continue;
            }
            let band = {
                let inside = padded.clone().slice(&filled);
                if let (Pad::Reflect, 2..) = (&fill, len) {
                    let period = 2 * (len - 1);
                    let phases = (from..from + width).map(|position| position.abs_diff(start) % period);
                    let sources = phases.map(|phase| phase.min(period - phase) as i64);
                    take(&inside, axis, x.constant(Array::from_iter(&[width], sources)?)?)?
                } else {
                    // A view of `padded` would make the write below copy all of it.
                    let dims = with_len(inside.dims(), axis, width);
                    B::copy(&inside.narrow(axis, edge, 1))?.broadcast(&dims)?
                }
            };
            let mut region = filled.clone();
            region[axis] = Span::new(from, width);
            B::assign(&mut padded, &region, &band)?;
        }
        filled[axis] = Span::new(0, dims[axis]);
    }
    Ok(padded)
}

/// Repeats along each axis as often as `times` says, in one copy: each element in a row, or else the whole axis.
fn stretch<B: Backend>(x: Array<B>, times: &[usize], in_a_row: bool) -> Result<Array<B>> {
    let pairs = || x.dims().iter().copied().zip(times.iter().copied());
    let merged: Dims = pairs().map(|(len, times)| len.saturating_mul(times)).collect();
    if count(&merged)? == 0 {
        return x.zeros(&merged);
    }
    let ordered = |len, times| if in_a_row { [len, times] } else { [times, len] };
    let spaced: Dims = pairs().flat_map(|(len, _)| ordered(len, 1)).collect();
    let stretched: Dims = pairs().flat_map(|(len, times)| ordered(len, times)).collect();
    x.reshape(&spaced)?.broadcast(&stretched)?.reshape(&merged)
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
        Tensor::typed(pad(x, widths, fill)?)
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
        let (x, mut all) = (self.array(), vec![(0, 0); self.rank()]);
        all[axis.resolve(self.dims())?] = widths;
        let fill = fill.on(&x)?;
        Tensor::typed(pad(x, &all, fill)?)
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
    pub fn roll<At>(&self, axis: impl AxisOf<S, At>, shift: impl Position) -> Result<Self> {
        Self::typed(roll(self.array(), axis.resolve(self.dims())?, shift.widen())?)
    }
}
