//! The discrete Fourier transforms.

use crate::backend::fourier::{FourierOp, Transform, real_and_complex};
use crate::backend::{Array, Backend, FusedOp};
use crate::dtype::{Element, Float, Inexact, RealToFloat, ToComplex, ToReal};
use crate::error::{Result, ensure, error, fallible};
use crate::shape::{BinsLen, Dim, IntoLength, ListedAxes, Shape, SpectrumAxes};
use crate::storage::{Dims, Span};
use crate::tensor::{Tensor, checked_dims};

pub(super) fn check_not_empty(dims: &[usize], axes: &[usize]) -> Result<()> {
    let empty = axes.iter().find(|&&axis| dims[axis] == 0);
    empty.map_or(Ok(()), |axis| {
        Err(error!(Shape, "axis {axis} of shape {dims:?} is empty, so it has no transform"))
    })
}

/// Converts to single or double precision, real or complex.
pub(super) fn to_working<B: Backend>(x: Array<B>) -> Result<Array<B>> {
    let [real, complex] = real_and_complex(x.dtype);
    if x.dtype == complex { Ok(x) } else { x.cast(real) }
}

/// One transform of signals of length `len`, scaled as NumPy's is.
pub(super) fn transform<B: Backend>(
    x: Array<B>,
    transform: Transform,
    axis: usize,
    len: usize,
) -> Result<Array<B>> {
    let is_inverse = matches!(transform, Transform::Backward | Transform::ToReal);
    let op = FourierOp { transform, axis, len, scale: if is_inverse { (len as f64).recip() } else { 1.0 } };
    // The CPU makes real numbers complex as it reads them. A gradient needs that step recorded.
    let dtype = transform.dtypes(x.dtype)[0];
    let x = if B::NESTING == 0 { to_working(x)? } else { x.cast(dtype)? };
    Array::fused(FusedOp::Fourier(op), &[&x])
}

/// Cuts an axis to `len`, or adds zeros at its end.
pub(super) fn fitted<B: Backend>(x: Array<B>, axis: usize, len: usize) -> Result<Array<B>> {
    if x.dims()[axis] >= len {
        return Ok(x.narrow(axis, 0, len));
    }
    let mut dims = Dims::from_slice(x.dims());
    dims[axis] = len;
    if x.len() == 0 {
        return x.zeros(&dims);
    }
    B::pad(&x, &dims, &Span::new(0, x.dims()[axis]).along(axis, x.dims()), x.zeros(&[])?)
}

fn along_each<B: Backend>(x: Array<B>, direction: Transform, axes: &[usize]) -> Result<Array<B>> {
    check_not_empty(x.dims(), axes)?;
    let complex = real_and_complex(x.dtype)[1];
    let step = |x: Array<B>, &axis: &usize| {
        let len = x.dims()[axis];
        transform(x, direction, axis, len)
    };
    axes.iter().rev().try_fold(x, step)?.cast(complex)
}

fn split_last(axes: &[usize]) -> Result<(&usize, &[usize])> {
    axes.split_last().ok_or_else(|| error!(Shape, "needs at least one axis, but the list is empty"))
}

fn rfft<B: Backend>(x: Array<B>, axes: &[usize]) -> Result<Array<B>> {
    check_not_empty(x.dims(), axes)?;
    let (&last, others) = split_last(axes)?;
    let len = x.dims()[last];
    along_each(transform(x, Transform::FromReal, last, len)?, Transform::Forward, others)
}

fn irfft<B: Backend>(x: Array<B>, axes: &[usize], len: usize) -> Result<Array<B>> {
    check_not_empty(x.dims(), axes)?;
    ensure!(len != 0, Value, "`len` must be at least 1, but is 0");
    let (&last, others) = split_last(axes)?;
    let bins = along_each(fitted(x, last, len / 2 + 1)?, Transform::Backward, others)?;
    transform(bins, Transform::ToReal, last, len)
}

/// # Fourier transforms
///
/// These need the feature `fft`. They take any length, and are scaled as NumPy's are. `axes` is an axis, or a tuple or
/// a list of them. Integers and half precision are computed in `f32`.
impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the discrete Fourier transform along each of `axes`, with no scaling.
    ///
    /// # Panics
    ///
    /// If one of the axes is empty, or an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(tensor![0.0, 1.0, 0.0, 0.0].fft(0), tensor![1.0, -1.0j, -1.0, 1.0j]);
    /// let plane = tensor![[1, 2], [3, 4]].fft((Axis::<0>, Axis::<1>));
    /// assert_close!(plane.re(), tensor![[10.0, -2.0], [-4.0, 0.0]]);
    /// ```
    #[fallible]
    #[doc(alias("fft2", "fftn", "dft"))]
    pub fn fft<At, F: Inexact>(&self, axes: impl ListedAxes<S, At>) -> Result<Tensor<F, S, B>>
    where
        T: ToComplex<Output = F>,
    {
        Tensor::typed(along_each(self.array(), Transform::Forward, &axes.resolve_list(self.dims())?)?)
    }

    /// Returns the inverse of [`Self::fft`], which divides by the length of each of `axes`.
    ///
    /// # Panics
    ///
    /// If one of the axes is empty, or an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let z = tensor![1.0 + 2.0j, 3.0, -1.0j];
    /// assert_close!(z.fft(0).ifft(0), z);
    /// ```
    #[fallible]
    #[doc(alias("ifft2", "ifftn"))]
    pub fn ifft<At, F: Inexact>(&self, axes: impl ListedAxes<S, At>) -> Result<Tensor<F, S, B>>
    where
        T: ToComplex<Output = F>,
    {
        Tensor::typed(along_each(self.array(), Transform::Backward, &axes.resolve_list(self.dims())?)?)
    }

    /// Returns the [`fft`](Self::fft) of a real signal, without the half that mirrors the rest. The last of `axes`
    /// goes from length `N` to `N / 2 + 1`.
    ///
    /// # Panics
    ///
    /// If one of the axes is empty, or an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let bins: Tensor<Complex<f32>, shape![3]> = tensor![0.0, 1.0, 0.0, 0.0].rfft(Axis::<0>);
    /// assert_close!(bins, tensor![1.0, -1.0j, -1.0]);
    /// ```
    #[fallible]
    #[doc(alias("rfft2", "rfftn"))]
    pub fn rfft<At, A, N, K: Dim, P, F: Inexact, O: Shape>(&self, axes: A) -> Result<Tensor<F, O, B>>
    where
        A: SpectrumAxes<S, At, Last = N, With<K> = O>,
        N: BinsLen<Output = K>,
        T: RealToFloat<Output = P>,
        P: ToComplex<Output = F>,
    {
        Tensor::typed(rfft(self.array(), &axes.resolve_list(self.dims())?)?)
    }

    /// Returns the real signal whose [`rfft`](Self::rfft) this is. `len` is the length that the last of `axes` gets: a
    /// `usize`, or a `Len<N>` for a static one.
    ///
    /// As in NumPy, that axis is first cut or padded with zeros to `len / 2 + 1` bins, and the imaginary parts that a
    /// real signal cannot have are ignored.
    ///
    /// # Panics
    ///
    /// If `len` is zero, one of the axes is empty, or an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![1.0, 2.0, 3.0, 4.0, 5.0];
    /// let back: Tensor<f32, shape![5]> = x.rfft(Axis::<0>).irfft(Axis::<0>, Len::<5>);
    /// assert_close!(back, x);
    /// ```
    #[fallible]
    #[doc(alias("irfft2", "irfftn"))]
    pub fn irfft<At, N: Dim, P, F: Float, O: Shape>(
        &self,
        axes: impl SpectrumAxes<S, At, With<N> = O>,
        len: impl IntoLength<Output = N>,
    ) -> Result<Tensor<F, O, B>>
    where
        T: ToReal<Output = P>,
        P: RealToFloat<Output = F>,
    {
        let (axes, len) = (axes.resolve_list(self.dims())?, checked_dims(&(len,))?[0]);
        Tensor::typed(irfft(self.array(), &axes, len)?.cast(F::DTYPE)?)
    }
}
