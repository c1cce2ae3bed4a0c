//! Counting values: by the interval that they lie in, or as integers.

#![allow(clippy::type_complexity, reason = "an alias would hide the shapes of the results")]

use std::ops::RangeInclusive;

use crate::backend::{Array, Backend, Cpu, JoinBackend, ReduceOp};
use crate::cpu::indexing::ravel::extremes;
use crate::cpu::order::bins::{Bins, occurrences, weigh};
use crate::dtype::{DType, Element, Float, Integer, Number, Real, RealToFloat, ToTotal};
use crate::error::{Result, ensure, error, fallible};
use crate::ops::checks::{check_ascending, check_finite};
use crate::shape::{AddLen, Dim, Dyn, IntoLength, One, SameShape, Shape, Vector, check_vector};
use crate::storage::AxisSet;
use crate::tensor::{Tensor, checked_dims};

/// The least and the greatest element, or 0 and 1 if there are none.
fn range_of(x: &Array<Cpu>) -> Result<[f64; 2]> {
    let extreme = |op| {
        Tensor::<f64, ()>::from_array(x.reduce(op, AxisSet::all(x.rank()))?.cast(DType::F64)?.reshape(&[])?)
            .try_item()
    };
    if x.len() == 0 {
        return Ok([0.0, 1.0]);
    }
    let [low, high] = [extreme(ReduceOp::Min)?, extreme(ReduceOp::Max)?];
    if !(low.is_finite() && high.is_finite()) {
        check_finite("the tensor", x)
            .map_err(|cause| error!(Value, "{cause}, so give a range to `histogram_in`"))?;
    }
    Ok([low, high])
}

/// The counts of `bins` equal intervals, and their edges in `dtype`.
fn histogram<B: Backend>(
    x: &Array<B>,
    bins: usize,
    range: Option<[f64; 2]>,
    dtype: DType,
) -> Result<[Array<B>; 2]> {
    let host = x.to_cpu()?;
    let [low, high] = range.map_or_else(|| range_of(&host), Ok)?;
    ensure!(bins != 0, Value, "`bins` must be at least 1");
    ensure!(
        low.is_finite() && high.is_finite() && low <= high,
        Value,
        "`range` must be finite and in order, but is {low}..={high}"
    );
    let (low, high) = if low == high { (low - 0.5, high + 0.5) } else { (low, high) };
    let mut edges = Tensor::try_linspace(low, high, bins.saturating_add(1))?.into_array();
    if x.dtype == DType::F32 {
        // The counts must be those of the edges as they are returned.
        edges = edges.cast(DType::F32)?.cast(DType::F64)?;
    }
    let rounded = edges.clone().cast(dtype)?;
    let cure = if dtype == DType::F64 { "" } else { "; cast the elements to `f64`" };
    ensure!(
        rounded.clone().cast(DType::F64)?.elements::<f64>().is_sorted_by(|a, b| a < b),
        Value,
        "the range {low}..={high} is too narrow for {bins} bins in {dtype}{cure}"
    );
    let counts = Bins { edges: edges.as_slice().unwrap_or_default(), is_even: true }.counts(&host)?;
    Ok([x.constant(counts)?, x.constant(rounded)?])
}

/// Shows `work` the bins between the elements of a vector.
fn with_edges<B: Backend, R>(edges: &Array<B>, work: impl FnOnce(Bins<'_>) -> Result<R>) -> Result<R> {
    check_vector(edges.dims())?;
    let host = edges.to_cpu()?.cast(DType::F64)?.contiguous()?;
    let edges = host.as_slice::<f64>().unwrap_or_default();
    ensure!(edges.len() >= 2, Shape, "`edges` must have at least 2 elements, but has {}", edges.len());
    check_ascending("`edges`", edges)?;
    // Bins that are nearly even are found as quickly as even ones.
    let (len, first) = (edges.len() - 1, edges[0]);
    let width = (edges[len] - first) / len as f64;
    let is_even =
        edges.iter().enumerate().all(|(k, edge)| (edge - first - k as f64 * width).abs() < width / 16.0);
    work(Bins { edges, is_even })
}

/// The sum of the weights, in `dtype`, at each of `len` positions.
fn totals<B: Backend>(
    positions: Array<Cpu>,
    weights: Array<B>,
    len: usize,
    dtype: DType,
) -> Result<Array<B>> {
    let (dims, own) = (positions.dims(), weights.dims());
    ensure!(own == dims, Shape, "`weights` has shape {own:?}, not {dims:?}");
    let flat = [weights.len()];
    let weights = weights.cast(dtype.working())?.reshape(&flat)?;
    let positions = positions.cast(DType::I64)?.reshape(&flat)?;
    if let Some(totals) = weights.clone().downcast::<Cpu>().and_then(|host| weigh(&positions, &host, len)) {
        return weights.constant(totals?);
    }
    let positions = weights.constant(positions)?;
    B::scatter_add(weights.zeros(&[len])?, 0, &positions, &weights)?.cast(dtype)
}

/// The length of a `bincount`.
fn needed_len(x: &Array<Cpu>, min_len: usize) -> Result<usize> {
    let Some([least, greatest]) = extremes(x)? else { return Ok(min_len) };
    ensure!(least >= 0, Value, "the elements must not be negative, but one is {least}");
    ensure!(greatest < isize::MAX as i128, Memory, "not enough memory to count up to {greatest}");
    Ok(min_len.max(greatest as usize + 1))
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Divides the range of the elements into `bins` equal intervals, and returns how many lie in each, and the edges.
    /// A bin holds its lower edge, and the last bin its upper edge too. `bins` is a `usize`, or `Len::<10>` for static
    /// lengths. Integers give `f32` edges.
    ///
    /// # Panics
    ///
    /// If an element is NaN or infinite, `bins` is 0, or the range is too narrow for the edges to differ.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (counts, edges) = tensor![1.0, 1.5, 2.0, 5.0].histogram(2);
    /// assert_eq!(counts, tensor![i64: 3, 1]);
    /// assert_eq!(edges, tensor![1.0, 3.0, 5.0]);
    /// ```
    #[fallible]
    #[doc(alias("histc"))]
    pub fn histogram<N: Dim + AddLen<One, Output = M>, M: Dim, F: Float>(
        &self,
        bins: impl IntoLength<Output = N>,
    ) -> Result<(Tensor<i64, (N,), B>, Tensor<F, (M,), B>)>
    where
        T: RealToFloat<Output = F>,
    {
        let [counts, edges] = histogram(&self.array(), checked_dims(&(bins,))?[0], None, F::DTYPE)?;
        Ok((Tensor::from_array(counts), Tensor::from_array(edges)))
    }

    /// As [`Self::histogram`], over the given range. Elements outside it, and NaN, are not counted.
    ///
    /// # Panics
    ///
    /// If the range is reversed, not finite, or too narrow for the edges to differ, or `bins` is 0.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![0.1, 0.7, 0.9, 3.0].histogram_in(2, 0.0..=1.0).0, tensor![i64: 1, 2]);
    /// ```
    #[fallible]
    pub fn histogram_in<N: Dim + AddLen<One, Output = M>, M: Dim, F: Float>(
        &self,
        bins: impl IntoLength<Output = N>,
        range: RangeInclusive<f64>,
    ) -> Result<(Tensor<i64, (N,), B>, Tensor<F, (M,), B>)>
    where
        T: RealToFloat<Output = F>,
    {
        let range = Some(range.into_inner().into());
        let [counts, edges] = histogram(&self.array(), checked_dims(&(bins,))?[0], range, F::DTYPE)?;
        Ok((Tensor::from_array(counts), Tensor::from_array(edges)))
    }

    /// Returns how many elements lie between each of the ascending `edges` and the next, by the rules of
    /// [`Self::histogram_in`]. Elements and edges are compared as `f64`.
    ///
    /// # Panics
    ///
    /// If `edges` has fewer than two elements, does not ascend, or is a `DynShape` that is not a vector.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![3, 17, 40, 70].histogram_between(&tensor![0, 18, 65]), tensor![i64: 2, 1]);
    /// ```
    #[fallible]
    pub fn histogram_between<V: Real, Z: Vector, D: Backend>(
        &self,
        edges: &Tensor<V, Z, D>,
    ) -> Result<Tensor<i64, (Dyn,), B>>
    where
        T: Real,
    {
        let x = self.array();
        Tensor::typed(x.constant(with_edges(&edges.array(), |bins| bins.counts(&x.to_cpu()?))?)?)
    }

    /// As [`Self::histogram_between`], where each element counts as much as the one at its place in `weights`. The
    /// totals have the dtype of `weights.sum()`.
    ///
    /// # Panics
    ///
    /// As [`Self::histogram_between`] does, or if the shape of `weights` turns out to differ.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (ages, hours) = (tensor![3, 17, 40], tensor![0.5, 2.0, 8.0]);
    /// assert_eq!(ages.histogram_weighted(&tensor![0, 18, 65], &hours), tensor![2.5, 8.0]);
    /// ```
    #[fallible]
    pub fn histogram_weighted<
        V: Real,
        Z: Vector,
        D: Backend,
        W,
        Y: Shape,
        E: Backend,
        U: Number,
        C: Backend,
    >(
        &self,
        edges: &Tensor<V, Z, D>,
        weights: &Tensor<W, Y, E>,
    ) -> Result<Tensor<U, (Dyn,), C>>
    where
        T: Real,
        W: ToTotal<Output = U>,
        S: SameShape<Y>,
        B: JoinBackend<E, Output = C>,
    {
        let [x, weights] = <B as JoinBackend<E>>::join(self.array(), weights.array())?;
        let positions = with_edges(&edges.array(), |bins| bins.positions(&x.to_cpu()?))?;
        // The last total is that of the elements outside the bins.
        Tensor::typed(totals(positions, weights, edges.len(), U::DTYPE)?.narrow(0, 0, edges.len() - 1))
    }

    /// Returns how often each integer occurs, from 0 up to the greatest element. Zeros are added at the end to make at
    /// least `min_len` counts.
    ///
    /// # Panics
    ///
    /// If an element is negative, or memory cannot hold the counts.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![2, 0, 2].bincount(0), tensor![i64: 1, 0, 2]);
    /// ```
    #[fallible]
    pub fn bincount(&self, min_len: usize) -> Result<Tensor<i64, (Dyn,), B>>
    where
        T: Integer,
    {
        let (x, host) = (self.array(), self.array().to_cpu()?);
        Tensor::typed(x.constant(occurrences(&host, needed_len(&host, min_len)?)?)?)
    }

    /// As [`Self::bincount`], where each element counts as much as the one at its place in `weights`. The totals have
    /// the dtype of `weights.sum()`.
    ///
    /// # Panics
    ///
    /// As [`Self::bincount`] does, or if the shape of `weights` turns out to differ.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![2, 0, 2].bincount_weighted(&tensor![0.5, 1.0, 2.0], 4), tensor![1.0, 0.0, 2.5, 0.0]);
    /// ```
    #[fallible]
    pub fn bincount_weighted<W, Y: Shape, E: Backend, U: Number, C: Backend>(
        &self,
        weights: &Tensor<W, Y, E>,
        min_len: usize,
    ) -> Result<Tensor<U, (Dyn,), C>>
    where
        T: Integer,
        W: ToTotal<Output = U>,
        S: SameShape<Y>,
        B: JoinBackend<E, Output = C>,
    {
        let host = self.array().to_cpu()?;
        let [_, weights] = <B as JoinBackend<E>>::join(self.array(), weights.array())?;
        let len = needed_len(&host, min_len)?;
        Tensor::typed(totals(host, weights, len, U::DTYPE)?)
    }
}
