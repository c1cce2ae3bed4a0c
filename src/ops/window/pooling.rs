//! Max and average pooling.

use super::frame::{Frame, window_axis};
use crate::backend::pooling::{Counted, PoolOp};
use crate::backend::window::{WindowAxes, WindowAxis};
use crate::backend::{Array, Backend, FusedOp};
use crate::dtype::{DType, Element, Real, RealToFloat};
use crate::error::{Result, fallible};
use crate::shape::Shape;
use crate::shape::window::{AvgPoolWindow, MaxPoolWindow, Settings, settings_of};
use crate::storage::count;
use crate::tensor::Tensor;

fn pool<B: Backend>(
    x: Array<B>,
    spatial: usize,
    settings: &Settings,
    op: fn(WindowAxes, Counted) -> PoolOp,
) -> Result<Array<B>> {
    let frame = Frame::of(x.dims(), spatial)?;
    let (mut axes, mut counted) = ([WindowAxis::UNIT; 3], [(0, 0); 3]);
    for ((axis, place), given) in frame.spatial_axes().zip(settings.axes) {
        let passage = given.slide(axis, x.dims()[axis], settings.ceil)?;
        axes[place] = window_axis(&given, &passage);
        if !settings.exclude_pad {
            counted[place] = (passage.before, passage.after);
        }
    }
    let (x, [depth, height, width]) = (frame.widen(x)?, axes.map(|axis| axis.output));
    count(&[x.dims()[0], x.dims()[1], depth, height, width])?;
    frame.narrow(Array::fused(FusedOp::Pool(op(axes, counted)), &[&x])?)
}

fn max_pool<B: Backend>(x: Array<B>, spatial: usize, settings: &Settings) -> Result<Array<B>> {
    pool(x, spatial, settings, |axes, _| PoolOp::Max(axes))
}

fn avg_pool<B: Backend>(x: Array<B>, dtype: DType, spatial: usize, settings: &Settings) -> Result<Array<B>> {
    pool(x.cast(dtype)?, spatial, settings, PoolOp::Mean)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// As [`Self::max_pool2d`], along the last axis of `[batch, channels, length]`.
    ///
    /// # Panics
    ///
    /// As [`Self::max_pool2d`] does.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{prelude::*, window};
    ///
    /// assert_eq!(tensor![[1, 5, 3, 2, 4]].max_pool1d(window![size = 2, ceil]), tensor![[5, 3, 4]]);
    /// ```
    #[fallible]
    pub fn max_pool1d<O: Shape>(&self, window: impl MaxPoolWindow<1, S, O>) -> Result<Tensor<T, O, B>>
    where
        T: Real,
    {
        Tensor::typed(max_pool(self.array(), 1, &settings_of(window))?)
    }

    /// Returns the greatest element of each window of images `[batch, channels, height, width]`. The batch axis may be left out.
    /// [`window![..]`](crate::window) gives the size, which is also the default stride.
    ///
    /// A window that holds NaN gives NaN. Padding is ignored, and a window that holds nothing else gives `-inf`, or the least
    /// integer. The gradient goes to the first of equal maxima, as in PyTorch.
    ///
    /// # Panics
    ///
    /// If a rank, a length or a setting known only at run time is wrong: the window is larger than the padded input, or a size, a
    /// stride or a dilation is 0.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{prelude::*, window};
    ///
    /// let x = tensor![[[1, 2, 8, 4], [5, 6, 7, 3]]];
    /// assert_eq!(x.max_pool2d(window![size = 2]), tensor![[[6, 8]]]);
    /// ```
    #[fallible]
    #[doc(alias("max_pool", "maximum_filter"))]
    pub fn max_pool2d<O: Shape>(&self, window: impl MaxPoolWindow<2, S, O>) -> Result<Tensor<T, O, B>>
    where
        T: Real,
    {
        Tensor::typed(max_pool(self.array(), 2, &settings_of(window))?)
    }

    /// As [`Self::max_pool2d`], along the last three axes of `[batch, channels, depth, height, width]`.
    ///
    /// # Panics
    ///
    /// As [`Self::max_pool2d`] does.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{prelude::*, window};
    ///
    /// let x = tensor![[[[1, 2], [3, 4]], [[8, 7], [6, 5]]]];
    /// assert_eq!(x.max_pool3d(window![size = [2, 2, 1]]), tensor![[[[8, 7]]]]);
    /// ```
    #[fallible]
    pub fn max_pool3d<O: Shape>(&self, window: impl MaxPoolWindow<3, S, O>) -> Result<Tensor<T, O, B>>
    where
        T: Real,
    {
        Tensor::typed(max_pool(self.array(), 3, &settings_of(window))?)
    }

    /// As [`Self::avg_pool2d`], along the last axis of `[batch, channels, length]`.
    ///
    /// # Panics
    ///
    /// As [`Self::max_pool2d`] does.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{prelude::*, window};
    ///
    /// assert_eq!(tensor![[1, 2, 4, 8]].avg_pool1d(window![size = 2, stride = 1]), tensor![[1.5, 3.0, 6.0]]);
    /// ```
    #[fallible]
    #[doc(alias("moving_average"))]
    pub fn avg_pool1d<U: Element, O: Shape>(
        &self,
        window: impl AvgPoolWindow<1, S, O>,
    ) -> Result<Tensor<U, O, B>>
    where
        T: RealToFloat<Output = U>,
    {
        Tensor::typed(avg_pool(self.array(), U::DTYPE, 1, &settings_of(window))?)
    }

    /// Returns the mean of each window of images `[batch, channels, height, width]`. The batch axis may be left out.
    /// [`window![..]`](crate::window) gives the size, which is also the default stride. Integers give `f32`, and half precision
    /// accumulates in `f32`.
    ///
    /// Padding counts as zeros, as in PyTorch. With `exclude_pad` it does not count, as in TensorFlow, and a window that holds
    /// nothing else gives 0. The part of a `ceil` window that overhangs the padding never counts.
    ///
    /// # Panics
    ///
    /// As [`Self::max_pool2d`] does.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{prelude::*, window};
    ///
    /// let x = tensor![[[2.0, 4.0, 6.0]]];
    /// assert_eq!(x.avg_pool2d(window![size = [1, 2], pad = [0, 1]]), tensor![[[1.0, 5.0]]]);
    /// assert_eq!(x.avg_pool2d(window![size = [1, 2], pad = [0, 1], exclude_pad]), tensor![[[2.0, 5.0]]]);
    /// ```
    #[fallible]
    #[doc(alias("avg_pool", "mean_pool", "uniform_filter"))]
    pub fn avg_pool2d<U: Element, O: Shape>(
        &self,
        window: impl AvgPoolWindow<2, S, O>,
    ) -> Result<Tensor<U, O, B>>
    where
        T: RealToFloat<Output = U>,
    {
        Tensor::typed(avg_pool(self.array(), U::DTYPE, 2, &settings_of(window))?)
    }

    /// As [`Self::avg_pool2d`], along the last three axes of `[batch, channels, depth, height, width]`.
    ///
    /// # Panics
    ///
    /// As [`Self::max_pool2d`] does.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{prelude::*, window};
    ///
    /// let x = tensor![[[[1, 2], [3, 4]], [[8, 7], [6, 5]]]];
    /// assert_eq!(x.avg_pool3d(window![size = 2]), tensor![[[[4.5]]]]);
    /// ```
    #[fallible]
    pub fn avg_pool3d<U: Element, O: Shape>(
        &self,
        window: impl AvgPoolWindow<3, S, O>,
    ) -> Result<Tensor<U, O, B>>
    where
        T: RealToFloat<Output = U>,
    {
        Tensor::typed(avg_pool(self.array(), U::DTYPE, 3, &settings_of(window))?)
    }
}
