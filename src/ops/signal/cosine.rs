//! The discrete cosine transform, by way of a real Fourier transform of the same length (Makhoul, 1980).

use std::f64::consts::{FRAC_PI_2, SQRT_2};

use num_complex::Complex;

use super::fourier::{check_not_empty, to_working, transform};
use crate::backend::fourier::{Transform, real_and_complex, table_along};
use crate::backend::{Array, Backend, Term, UnaryOp};
use crate::dtype::{DType, Element, Float, RealToFloat};
use crate::error::{Result, fallible};
use crate::ops::indexing::gather::take;
use crate::shape::{ListedAxes, Shape};
use crate::storage::Span;
use crate::tensor::Tensor;

/// Up to this length, a product with the transform's matrix is faster.
const LONGEST_PRODUCT: usize = 64;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Forward,
    Inverse,
}

#[derive(Clone, Copy)]
enum Norm {
    /// The forward transform doubles the sums.
    Backward,
    Ortho,
}

/// The transform along one axis.
#[derive(Clone, Copy)]
struct Cosines {
    axis: usize,
    len: usize,
    norm: Norm,
}

impl Cosines {
    /// The factor of the sum of `x[j] * cos(π k (2j + 1) / 2N)` in coefficient `k`.
    fn weight(self, k: usize) -> f64 {
        match self.norm {
            Norm::Backward => 2.0,
            Norm::Ortho => (if k == 0 { 1.0 } else { SQRT_2 }) / (self.len as f64).sqrt(),
        }
    }

    /// `π k / 2N`.
    fn angle(self, k: usize) -> f64 {
        FRAC_PI_2 * k as f64 / self.len as f64
    }

    fn by_product<B: Backend>(self, x: Array<B>, direction: Direction) -> Result<Array<B>> {
        let Self { axis, len, .. } = self;
        let cosines: Vec<f64> = (0..4 * len).map(|k| self.angle(k).cos()).collect();
        let row = |k: usize| {
            let weight = match direction {
                Direction::Forward => self.weight(k),
                Direction::Inverse => (if k == 0 { 1.0 } else { 2.0 }) / (len as f64 * self.weight(k)),
            };
            let next =
                move |&at: &usize| Some(if at + 2 * k < 4 * len { at + 2 * k } else { at + 2 * k - 4 * len });
            std::iter::successors(Some(k), next).take(len).map(|at| cosines[at]).map(move |cos| cos * weight)
        };
        let matrix = x.constant(Array::from_iter(&[len, len], (0..len).flat_map(row))?.cast(x.dtype)?)?;
        let matrix = if direction == Direction::Forward { matrix } else { matrix.transpose() };
        let (dims, outer) = (x.layout.dims.clone(), x.dims()[..axis].iter().product());
        match x.len() / (outer * len) {
            1 => B::matmul(&x.reshape(&[outer, len])?, &matrix.transpose()),
            inner => B::matmul(&matrix.broadcast(&[outer, len, len])?, &x.reshape(&[outer, len, inner])?),
        }?
        .reshape(&dims)
    }

    /// Multiplies the bins by a factor each.
    fn turned<B: Backend>(self, bins: Array<B>, factor: impl Fn(usize) -> Complex<f64>) -> Term<B> {
        let complex = real_and_complex(bins.dtype)[1];
        let factors = table_along(self.axis, bins.dims(), (0..).map(factor));
        let factors = factors.and_then(|factors| bins.constant(factors.cast(complex)?));
        Term(bins.cast(complex)) * Term(factors)
    }

    fn forward<B: Backend>(self, x: Array<B>) -> Result<Array<B>> {
        let Self { axis, len, .. } = self;
        let every_other = |start, len| x.clone().slice_axis(axis, Span { start, len, step: 2 });
        let folded = B::concat(&[every_other(0, len.div_ceil(2)), every_other(1, len / 2).flip(axis)], axis)?;
        let bins = transform(folded, Transform::FromReal, axis, len)?;
        // With these factors, the imaginary parts are the lower coefficients, and the real parts the upper ones.
        let bins =
            self.turned(bins, |k| Complex::from_polar(self.weight(k), -self.angle(k)) * Complex::I).0?;
        let upper = bins.clone().unary(UnaryOp::Re)?.narrow(axis, 1, (len - 1) / 2).flip(axis);
        B::concat(&[bins.unary(UnaryOp::Im)?, upper], axis)
    }

    fn inverse<B: Backend>(self, y: Array<B>) -> Result<Array<B>> {
        let Self { axis, len, .. } = self;
        let lower = y.clone().narrow(axis, 0, len / 2 + 1);
        let zero = y.zeros(y.clone().narrow(axis, 0, 1).dims())?;
        let upper = B::concat(&[zero, y.flip(axis).narrow(axis, 0, len / 2)], axis)?;
        let factor = |k: usize| Complex::from_polar(self.weight(k).recip(), self.angle(k));
        let bins = self.turned(lower, factor) - self.turned(upper, |k| factor(k) * Complex::I);
        let folded = transform(bins.0?, Transform::ToReal, axis, len)?;
        let places = (0..len).map(|j| (if j % 2 == 0 { j / 2 } else { len - 1 - j / 2 }) as i64);
        take(&folded, axis, folded.constant(Array::from_iter(&[len], places)?)?)
    }
}

fn dct<B: Backend>(
    x: Array<B>,
    axes: &[usize],
    direction: Direction,
    norm: Norm,
    dtype: DType,
) -> Result<Array<B>> {
    check_not_empty(x.dims(), axes)?;
    if x.len() == 0 {
        return x.cast(dtype);
    }
    let step = |x: Array<B>, &axis: &usize| {
        let cosines = Cosines { axis, len: x.dims()[axis], norm };
        match direction {
            // The matrix takes as long to build as to apply to a few lanes.
            _ if cosines.len <= LONGEST_PRODUCT && (cosines.len <= 32 || x.len() >= cosines.len.pow(2)) => {
                cosines.by_product(x, direction)
            }
            Direction::Forward => cosines.forward(x),
            Direction::Inverse => cosines.inverse(x),
        }
    };
    axes.iter().try_fold(to_working(x)?, step)?.cast(dtype)
}

/// # Cosine transforms
///
/// These need the feature `fft`. `axes` is an axis, or a tuple or a list of them. Integers give `f32`.
impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the discrete cosine transform of type II along each of `axes`, scaled as SciPy's is: coefficient `k` is
    /// twice the sum of `x[j] * cos(π k (2j + 1) / 2N)`.
    ///
    /// # Panics
    ///
    /// If one of the axes is empty, or an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(tensor![1.0, 2.0].dct(0), tensor![6.0, -1.414214]);
    /// ```
    #[fallible]
    #[doc(alias("dctn"))]
    pub fn dct<At, F: Float>(&self, axes: impl ListedAxes<S, At>) -> Result<Tensor<F, S, B>>
    where
        T: RealToFloat<Output = F>,
    {
        let axes = axes.resolve_list(self.dims())?;
        Tensor::typed(dct(self.array(), &axes, Direction::Forward, Norm::Backward, F::DTYPE)?)
    }

    /// Returns the inverse of [`Self::dct`], which is the transform of type III divided by `2N`.
    ///
    /// # Panics
    ///
    /// If one of the axes is empty, or an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![1.0, 2.0, 4.0];
    /// assert_close!(x.dct(0).idct(0), x);
    /// ```
    #[fallible]
    #[doc(alias("idctn"))]
    pub fn idct<At, F: Float>(&self, axes: impl ListedAxes<S, At>) -> Result<Tensor<F, S, B>>
    where
        T: RealToFloat<Output = F>,
    {
        let axes = axes.resolve_list(self.dims())?;
        Tensor::typed(dct(self.array(), &axes, Direction::Inverse, Norm::Backward, F::DTYPE)?)
    }

    /// As [`Self::dct`], scaled to keep the sum of squares: SciPy's `norm="ortho"`, which JPEG and MFCCs use.
    ///
    /// # Panics
    ///
    /// If one of the axes is empty, or an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(tensor![[1.0, 1.0], [3.0, 3.0]].dct_ortho((0, 1)), tensor![[4.0, 0.0], [-2.0, 0.0]]);
    /// ```
    #[fallible]
    pub fn dct_ortho<At, F: Float>(&self, axes: impl ListedAxes<S, At>) -> Result<Tensor<F, S, B>>
    where
        T: RealToFloat<Output = F>,
    {
        let axes = axes.resolve_list(self.dims())?;
        Tensor::typed(dct(self.array(), &axes, Direction::Forward, Norm::Ortho, F::DTYPE)?)
    }

    /// Returns the inverse of [`Self::dct_ortho`].
    ///
    /// # Panics
    ///
    /// If one of the axes is empty, or an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(tensor![2.0, 0.0, 0.0, 0.0].idct_ortho(0), tensor![1.0, 1.0, 1.0, 1.0]);
    /// ```
    #[fallible]
    pub fn idct_ortho<At, F: Float>(&self, axes: impl ListedAxes<S, At>) -> Result<Tensor<F, S, B>>
    where
        T: RealToFloat<Output = F>,
    {
        let axes = axes.resolve_list(self.dims())?;
        Tensor::typed(dct(self.array(), &axes, Direction::Inverse, Norm::Ortho, F::DTYPE)?)
    }
}
