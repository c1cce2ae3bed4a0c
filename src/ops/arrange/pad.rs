//! Padding.

use crate::backend::{Array, Backend};
use crate::dtype::Element;
use crate::error::{Result, ensure, error, fallible};
use crate::ops::indexing::gather::take;
use crate::shape::{AxisOf, Dyn, ListedAxes, Shape};
use crate::storage::{Dims, Span};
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

/// One pair of widths for each axis of a tensor, given those of some of them.
fn widths_along(axes: &[usize], widths: &[(usize, usize)], rank: usize) -> Result<Vec<(usize, usize)>> {
    ensure!(
        widths.len() == axes.len(),
        Shape,
        "widths {widths:?} are not one pair for each of the axes {axes:?}"
    );
    let mut all = vec![(0, 0); rank];
    axes.iter().zip(widths).for_each(|(&axis, &pair)| all[axis] = pair);
    Ok(all)
}

/// Allocates the result once, so that a size that cannot be had is refused before any work.
fn pad<B: Backend>(x: Array<B>, widths: &[(usize, usize)], fill: Pad<Array<B>>) -> Result<Array<B>> {
    let own = || x.dims().iter().copied().zip(widths);
    let dims: Dims =
        own().map(|(len, &(before, after))| len.saturating_add(before).saturating_add(after)).collect();
    if &dims[..] == x.dims() {
        return x.compact();
    }
    let (background, grown_axes) = match &fill {
        Pad::Constant(value) => (value.clone(), 0..0),
        Pad::Edge | Pad::Reflect => (x.zeros(&[])?, 0..x.rank()),
    };
    if let Some(axis) = grown_axes.clone().find(|&axis| x.dims()[axis] == 0 && dims[axis] != 0) {
        return Err(error!(Shape, "axis {axis} of shape {:?} has no edge to pad from", x.dims()));
    }
    if x.len() == 0 {
        return B::copy(&background.broadcast(&dims)?);
    }
    let mut filled: Vec<Span> = own().map(|(len, &(before, _))| Span::new(before, len)).collect();
    let mut padded = B::pad(&x, &dims, &filled, background)?;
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

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Adds `(before, after)` positions around each axis, first axis first, filled as [`Pad`] says.
    ///
    /// Every axis of the result is `Dyn`. [`Self::pad_axis`] and [`Self::pad_axes`] keep the axes that they do not pad.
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

    /// As [`Self::pad`], around a tuple of axes, with one pair of widths for each. The other axes keep their types.
    ///
    /// # Panics
    ///
    /// If there is not one pair for each of the axes, an empty axis is to be padded from its edge, or an axis given at
    /// run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// axes!(Batch);
    /// let images = Tensor::<f32, _>::ones(shape![Batch = 2, 3, 8, 8]);
    /// let framed: Tensor<f32, shape![Batch, 3, Dyn, Dyn]> =
    ///     images.pad_axes((Axis::<2>, Axis::<3>), &[(1, 1), (0, 4)], Pad::Edge);
    /// assert_eq!(framed.dims(), [2, 3, 10, 12]);
    /// ```
    #[fallible]
    pub fn pad_axes<At, O: Shape>(
        &self,
        axes: impl ListedAxes<S, At, Resized = O>,
        widths: &[(usize, usize)],
        fill: Pad<T>,
    ) -> Result<Tensor<T, O, B>> {
        let (x, axes) = (self.array(), axes.resolve_list(self.dims())?);
        let fill = fill.on(&x)?;
        let all = widths_along(&axes, widths, x.rank())?;
        Tensor::typed(pad(x, &all, fill)?)
    }
}
