//! Average pooling to a given size.

use super::ResizeTo;
use super::resize::{Resize, lengths, resize};
use crate::backend::{Array, Backend};
use crate::dtype::{Element, Float};
use crate::error::{Result, ensure, fallible};
use crate::shape::{HasRank, IntoShape, Shape};
use crate::tensor::Tensor;

fn pool<B: Backend>(x: Array<B>, size: &[usize], axes: usize) -> Result<Array<B>> {
    ensure!(size.len() == axes, Shape, "the size {size:?} has {} axes, but must have {axes}", size.len());
    resize(x, size, Resize::area())
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the means of as many windows along the last axis as `size` says.
    ///
    /// From `n` elements to `m`, window `i` runs from `floor(i * n / m)` to `ceil((i + 1) * n / m)`, as in PyTorch. So windows
    /// may overlap, and differ in length.
    ///
    /// # Panics
    ///
    /// If the tensor or `size` turns out to have the wrong rank, or if an empty tensor is to become one with elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1.0, 3.0, 9.0]].adaptive_avg_pool1d(shape![2]), tensor![[2.0, 6.0]]);
    /// ```
    #[fallible]
    pub fn adaptive_avg_pool1d<Z: Shape, O: Shape>(
        &self,
        size: impl IntoShape<Output = Z>,
    ) -> Result<Tensor<T, O, B>>
    where
        T: Float,
        Z: HasRank<1>,
        S: ResizeTo<Z, Output = O>,
    {
        Tensor::typed(pool(self.array(), &lengths(size)?, 1)?)
    }

    /// As [`adaptive_avg_pool1d`](Self::adaptive_avg_pool1d), along the last two axes. A size of `shape![1, 1]` is global
    /// average pooling.
    ///
    /// # Panics
    ///
    /// If the tensor or `size` turns out to have the wrong rank, or if an empty tensor is to become one with elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[[1.0, 2.0], [3.0, 6.0]]];
    /// assert_eq!(x.adaptive_avg_pool2d(shape![1, 1]), tensor![[[3.0]]]);
    /// ```
    #[doc(alias = "global_avg_pool")]
    #[fallible]
    pub fn adaptive_avg_pool2d<Z: Shape, O: Shape>(
        &self,
        size: impl IntoShape<Output = Z>,
    ) -> Result<Tensor<T, O, B>>
    where
        T: Float,
        Z: HasRank<2>,
        S: ResizeTo<Z, Output = O>,
    {
        Tensor::typed(pool(self.array(), &lengths(size)?, 2)?)
    }

    /// As [`adaptive_avg_pool1d`](Self::adaptive_avg_pool1d), along the last three axes.
    ///
    /// # Panics
    ///
    /// If the tensor or `size` turns out to have the wrong rank, or if an empty tensor is to become one with elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[[1.0, 2.0]], [[3.0, 6.0]]];
    /// assert_eq!(x.adaptive_avg_pool3d(shape![1, 1, 2]), tensor![[[2.0, 4.0]]]);
    /// ```
    #[fallible]
    pub fn adaptive_avg_pool3d<Z: Shape, O: Shape>(
        &self,
        size: impl IntoShape<Output = Z>,
    ) -> Result<Tensor<T, O, B>>
    where
        T: Float,
        Z: HasRank<3>,
        S: ResizeTo<Z, Output = O>,
    {
        Tensor::typed(pool(self.array(), &lengths(size)?, 3)?)
    }
}
