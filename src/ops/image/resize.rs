//! Changing the lengths of the last axes by interpolation.

use super::ResizeTo;
use crate::backend::resample::{Filter, Method, ResampleOp, Resizing};
use crate::backend::{Array, Backend, FusedOp, Statistic};
use crate::dtype::{Element, Real};
use crate::error::{Result, ensure, fallible};
use crate::shape::{IntoShape, Shape};
use crate::storage::{AxisSet, Dims, count};
use crate::tensor::Tensor;

/// How [`Tensor::resize`] finds each result.
///
/// | method | PyTorch's `interpolate` | Pillow's `resize` |
/// |---|---|---|
/// | `nearest()` | `nearest-exact` | `NEAREST` |
/// | `legacy_nearest()` | `nearest` | |
/// | `linear()` | `linear`, `bilinear`, `trilinear` | |
/// | `linear().antialias()` | `bilinear`, `antialias=True` | `BILINEAR` |
/// | `cubic()` | `bicubic` | |
/// | `cubic().antialias()` | `bicubic`, `antialias=True` | `BICUBIC` |
/// | `area()` | `area` | |
///
/// # Examples
///
/// ```
/// use tenshape::{Resize, prelude::*};
///
/// let x = tensor![2.0, 8.0];
/// assert_eq!(x.resize(shape![4], Resize::nearest()), tensor![2.0, 2.0, 8.0, 8.0]);
/// assert_close!(x.resize(shape![4], Resize::linear().align_corners()), tensor![2.0, 4.0, 6.0, 8.0]);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[must_use]
pub struct Resize(Method);

impl Resize {
    const fn new(filter: Filter) -> Self {
        Self(Method { filter, antialias: false, align_corners: false })
    }

    /// Copies the element under the result's centre.
    #[doc(alias = "nearest-exact")]
    pub const fn nearest() -> Self {
        Self::new(Filter::Nearest)
    }

    /// Copies the element under the result's leading edge, which shifts the image. This is the default of PyTorch's
    /// `interpolate`, and so what many models were trained with.
    pub const fn legacy_nearest() -> Self {
        Self::new(Filter::LegacyNearest)
    }

    /// Interpolates between the two nearest elements along each axis.
    #[doc(alias = "bilinear", alias = "trilinear")]
    pub const fn linear() -> Self {
        Self::new(Filter::Linear)
    }

    /// Interpolates between the four nearest elements along each axis. The result may overshoot them.
    #[doc(alias = "bicubic")]
    pub const fn cubic() -> Self {
        Self::new(Filter::Cubic)
    }

    /// Takes the mean of all the elements that the result overlaps, as adaptive average pooling does.
    pub const fn area() -> Self {
        Self::new(Filter::Area)
    }

    /// Widens the linear or cubic filter along an axis that shrinks, so that every element counts. As in PyTorch, this
    /// also selects Pillow's cubic, with `a = -0.5` in place of `-0.75`.
    pub const fn antialias(self) -> Self {
        Self(Method { antialias: true, ..self.0 })
    }

    /// Lines up the centres of the first and last elements with those of the results, and not their outer edges. It is
    /// for the linear and cubic filters.
    pub const fn align_corners(self) -> Self {
        Self(Method { align_corners: true, ..self.0 })
    }
}

/// The lengths of a size argument, checked against its type.
pub(super) fn lengths<Z: Shape>(size: impl IntoShape<Output = Z>) -> Result<Dims> {
    let size = size.lengths();
    Z::PATTERN.check(&size).map(|()| size)
}

pub(super) fn resize<B: Backend>(
    mut x: Array<B>,
    size: &[usize],
    Resize(method): Resize,
) -> Result<Array<B>> {
    for (is_set, setting) in [(method.antialias, "antialias"), (method.align_corners, "align_corners")] {
        let is_allowed = !is_set || matches!(method.filter, Filter::Linear | Filter::Cubic);
        ensure!(
            is_allowed,
            Value,
            "`{setting}` needs the filter `linear` or `cubic`, not {:?}",
            method.filter
        );
    }
    let (rank, dtype) = (x.rank(), x.dtype);
    ensure!(
        (1..=rank).contains(&size.len()),
        Shape,
        "the size {size:?} must have at least one axis, and no more than shape {:?}",
        x.dims()
    );
    let first = rank - size.len();
    let dims: Dims = x.dims()[..first].iter().chain(size).copied().collect();
    if count(&dims)? == 0 {
        return x.zeros(&dims);
    }
    ensure!(x.len() > 0, Shape, "shape {:?} has no elements from which to make the size {size:?}", x.dims());
    if method.filter == Filter::Area && dtype.is_float() && size.iter().all(|&len| len == 1) {
        let axes: AxisSet = (first..rank).collect();
        return Array::fused(FusedOp::Statistic(Statistic::Mean, axes), &[&x])?.cast(dtype);
    }

    // The kernels take two neighbouring axes at a time. Those that shrink the most go first.
    let mut passes: Vec<_> =
        (first..rank).rev().step_by(2).map(|last| first.max(last.saturating_sub(1))..last + 1).collect();
    passes.retain(|axes| x.dims()[axes.clone()] != dims[axes.clone()]);
    let growth = |axes: &std::ops::Range<usize>| {
        axes.clone().map(|axis| dims[axis] as f64 / x.dims()[axis] as f64).product::<f64>()
    };
    passes.sort_by(|a, b| growth(a).total_cmp(&growth(b)));
    for axes in passes {
        let (axis, is_alone) = (axes.start, axes.len() == 1);
        let pair = |dims: &[usize]| [if is_alone { 1 } else { dims[axis] }, dims[axes.end - 1]];
        let op = FusedOp::Resample(ResampleOp::Resize(Resizing {
            method,
            axis,
            from: pair(x.dims()),
            to: pair(&dims),
        }));
        x = if is_alone {
            Array::fused(op, &[&x.unsqueeze(axis)])?.squeeze(AxisSet::one(axis))
        } else {
            Array::fused(op, &[&x])?
        };
    }
    Ok(x)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the tensor with its last axes stretched or shrunk to `size`, which says how many they are.
    ///
    /// Elements are taken to lie at the centres of their pixels. The dtype stays: integers are rounded, and held within
    /// their range. As in Pillow, the linear and cubic filters also round `u8` between the last two axes. An image whose
    /// channels are last comes in by `permute`, is read where it lies, and gives a result that lies the same way.
    ///
    /// # Panics
    ///
    /// If `size` turns out to have no axes or too many, if an empty tensor is to become one with elements, or if `method`
    /// has a setting that its filter does not take.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{Resize, prelude::*};
    ///
    /// assert_eq!(tensor![2.0, 8.0].resize(shape![4], Resize::linear()), tensor![2.0, 3.5, 6.5, 8.0]);
    ///
    /// let (height, width) = (48, 64);
    /// let photo: Tensor<u8, shape![3, Dyn, Dyn]> = Tensor::full(shape![3, height, width], 200);
    /// let small: Tensor<u8, shape![3, 24, 24]> = photo.resize(shape![24, 24], Resize::cubic().antialias());
    /// assert_eq!(small[[0, 5, 5]], 200);
    /// ```
    #[doc(alias = "interpolate", alias = "upsample", alias = "zoom")]
    #[fallible]
    pub fn resize<Z: Shape, O: Shape>(
        &self,
        size: impl IntoShape<Output = Z>,
        method: Resize,
    ) -> Result<Tensor<T, O, B>>
    where
        T: Real,
        S: ResizeTo<Z, Output = O>,
    {
        Tensor::typed(resize(self.array(), &lengths(size)?, method)?)
    }
}
