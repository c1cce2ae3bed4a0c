//! Reading images at arbitrary points.

use super::GridFor;
use crate::backend::resample::{Interpolation, Outside, ResampleOp, Sampling};
use crate::backend::{Array, Backend, FusedOp, JoinBackend};
use crate::dtype::{Element, Float};
use crate::error::{Result, ensure, fallible};
use crate::shape::Shape;
use crate::storage::{Dims, count};
use crate::tensor::Tensor;

/// How [`Tensor::grid_sample`] interpolates, and what it reads beyond the edges: zeros, unless told otherwise.
///
/// # Examples
///
/// ```
/// use tenshape::{GridSample, prelude::*};
///
/// let (image, beyond) = (tensor![[[[1.0, 2.0, 3.0]]]], tensor![[[[2.0, 0.0]]]]);
/// let read = |method: GridSample| image.grid_sample(&beyond, method.align_corners())[[0, 0, 0, 0]];
/// assert_eq!(read(GridSample::linear()), 0.0);
/// assert_eq!(read(GridSample::linear().edge()), 3.0);
/// assert_eq!(read(GridSample::linear().reflect()), 2.0);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct GridSample {
    interpolation: Interpolation,
    outside: Outside,
    align_corners: bool,
}

impl GridSample {
    const fn new(interpolation: Interpolation) -> Self {
        Self { interpolation, outside: Outside::Zeros, align_corners: false }
    }

    /// Reads the nearest element. A point halfway between two reads the one at the even position.
    pub const fn nearest() -> Self {
        Self::new(Interpolation::Nearest)
    }

    /// Interpolates between the two nearest elements along each axis.
    #[doc(alias = "bilinear")]
    pub const fn linear() -> Self {
        Self::new(Interpolation::Linear)
    }

    /// Interpolates between the four nearest elements along each axis.
    #[doc(alias = "bicubic")]
    pub const fn cubic() -> Self {
        Self::new(Interpolation::Cubic)
    }

    /// Extends the image with the elements at its edges, as [`Pad::Edge`](crate::Pad::Edge) does.
    #[doc(alias = "border")]
    pub const fn edge(self) -> Self {
        Self { outside: Outside::Border, ..self }
    }

    /// Extends the image with its reflections in the coordinates -1 and 1.
    #[doc(alias = "reflection")]
    pub const fn reflect(self) -> Self {
        Self { outside: Outside::Reflection, ..self }
    }

    /// Puts -1 and 1 at the centres of the first and last elements, and not at their outer edges.
    pub const fn align_corners(self) -> Self {
        Self { align_corners: true, ..self }
    }
}

fn grid_sample<B: Backend>([x, grid]: [Array<B>; 2], method: GridSample) -> Result<Array<B>> {
    let (rank, dtype) = (x.rank(), x.dtype);
    ensure!(matches!(rank, 4 | 5), Shape, "the images need 4 or 5 axes, but have shape {:?}", x.dims());
    ensure!(
        grid.rank() == rank
            && [1, x.dims()[0]].contains(&grid.dims()[0])
            && grid.dims()[rank - 1] == rank - 2,
        Shape,
        "images of shape {:?} need a grid of shape [{}, {}{}], but it has shape {:?}",
        x.dims(),
        x.dims()[0],
        "_, ".repeat(rank - 2),
        rank - 2,
        grid.dims()
    );
    let dims: Dims = x.dims()[..2].iter().chain(&grid.dims()[1..rank - 1]).copied().collect();
    if count(&dims)? == 0 {
        return x.zeros(&dims);
    }
    ensure!(x.len() > 0, Shape, "images of shape {:?} have no elements to sample", x.dims());
    let GridSample { interpolation, outside, align_corners } = method;
    let op = ResampleOp::Sample(Sampling { interpolation, outside, align_corners, derivatives: [0; 3] });
    let (x, grid) = (x.cast(dtype.working())?, grid.cast(dtype.working())?);
    let batched: Dims = [dims[0]].into_iter().chain(grid.dims()[1..].iter().copied()).collect();
    Array::fused(FusedOp::Resample(op), &[&x, &grid.broadcast(&batched)?])?.cast(dtype)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Reads each image of a batch at the points of its own grid, as PyTorch's `grid_sample` does.
    ///
    /// | images | grid | result |
    /// |---|---|---|
    /// | `[N, C, H, W]` | `[N, Rows, Columns, 2]` | `[N, C, Rows, Columns]` |
    /// | `[N, C, D, H, W]` | `[N, Layers, Rows, Columns, 3]` | `[N, C, Layers, Rows, Columns]` |
    ///
    /// A grid with a batch of 1 serves every image.
    ///
    /// A point is `(x, y)` or `(x, y, z)`, so its first coordinate runs along the last axis. Each runs from -1 to 1 across
    /// the image. A point with a NaN reads NaN. Gradients pass to both the images and the grid.
    ///
    /// # Panics
    ///
    /// If the shapes turn out not to fit, or the images have no elements to read.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{GridSample, prelude::*};
    ///
    /// let image = tensor![[[[1.0, 2.0], [3.0, 4.0]]]];
    /// let centre_and_top_right = tensor![[[[0.0, 0.0], [0.5, -0.5]]]];
    /// assert_eq!(image.grid_sample(&centre_and_top_right, GridSample::linear()), tensor![[[[2.5, 2.0]]]]);
    /// ```
    #[doc(alias = "remap", alias = "warp", alias = "map_coordinates")]
    #[fallible]
    pub fn grid_sample<G: Shape, O: Shape, D: Backend, C: Backend>(
        &self,
        grid: &Tensor<T, G, D>,
        method: GridSample,
    ) -> Result<Tensor<T, O, C>>
    where
        T: Float,
        G: GridFor<S, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(grid_sample(B::join(self.array(), grid.array())?, method)?)
    }
}
