//! The short-time Fourier transform.

use super::fourier::{fitted, to_working, transform};
use crate::backend::fourier::Transform;
use crate::backend::{Array, Backend, JoinBackend, Term};
use crate::dtype::{BinaryOp, Element, Float, Inexact, RealToFloat, ToComplex, ToReal};
use crate::error::{Result, ensure, fallible};
use crate::ops::Pad;
use crate::shape::{
    AxisOf, BinsLen, Dim, Dyn, IntoLength, LastAxis, Matrix, SameDim, Shape, Vector, check_matrix,
    check_vector,
};
use crate::storage::{Dims, Layout, View, count};
use crate::tensor::{Tensor, checked_dims};

/// Where the frames of [`Tensor::stft_with`] lie, and what they hold past the ends of the signal.
///
/// # Examples
///
/// ```
/// use tenshape::{Framing, prelude::*};
///
/// let (x, window) = (tensor![1.0, 2.0, 3.0, 4.0], tensor![1.0, 1.0]);
/// let sums = |framing| x.stft_with(&window, 2, framing).slice(s![.., 0]).re();
/// assert_eq!(sums(Framing::Reflect), tensor![3.0, 5.0, 7.0]);
/// assert_eq!(sums(Framing::Zeros), tensor![1.0, 5.0, 4.0]);
/// assert_eq!(sums(Framing::Valid), tensor![3.0, 7.0]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Framing {
    /// Frame `t` is centred on sample `t * hop`, and the signal is mirrored about its ends, as in `torch.stft`.
    #[default]
    Reflect,
    /// The frames are centred in the same way, and the signal is padded with zeros, as in librosa.
    Zeros,
    /// Frame `t` starts at sample `t * hop`, and only whole frames count. This is `center=False`, and TensorFlow's rule.
    Valid,
}

impl Framing {
    /// How many samples are added at each end.
    fn margin(self, size: usize) -> usize {
        if self == Self::Valid { 0 } else { size / 2 }
    }
}

/// Returns the length of the window.
fn check_window(dims: &[usize], hop: usize) -> Result<usize> {
    check_vector(dims).map_err(|error| error.argument("window", "stft"))?;
    ensure!(dims[0] != 0, Shape, "the window is empty");
    ensure!(hop != 0, Value, "`hop` must be at least 1, but is 0");
    Ok(dims[0])
}

/// `x` has its margins.
fn stft<B: Backend>([x, window]: [Array<B>; 2], hop: usize) -> Result<Array<B>> {
    let (last, size) = (x.rank() - 1, window.len());
    ensure!(size <= x.dims()[last], Shape, "a window of {size} does not fit {} samples", x.dims()[last]);
    let mut dims: Dims = x.dims().iter().copied().chain([size]).collect();
    dims[last] = (dims[last] - size) / hop + 1;
    count(&dims)?;
    let frames = B::view(to_working(x)?, View::Windows { axis: last, size, step: hop });
    transform(frames.binary(BinaryOp::Mul, to_working(window)?)?, Transform::FromReal, last + 1, size)
}

/// Adds up frames that start `hop` apart, which is at most their length.
fn overlap_add<B: Backend>(frames: &Array<B>, hop: usize) -> Result<Array<B>> {
    let (batch, [count, size]) = check_matrix(frames.dims())?;
    let dims: Dims = batch.iter().copied().chain([(count - 1) * hop + size]).collect();
    let region = Layout::row_major(&dims, 0).view(View::Windows { axis: batch.len(), size, step: hop });
    B::add_at(frames.zeros(&dims)?, &region, None, frames)
}

fn istft<B: Backend>(
    [x, window]: [Array<B>; 2],
    hop: usize,
    len: usize,
    framing: Framing,
) -> Result<Array<B>> {
    let (size, (batch, [frames, bins])) = (check_window(window.dims(), hop)?, check_matrix(x.dims())?);
    let (last, wanted) = (batch.len(), size / 2 + 1);
    ensure!(bins == wanted, Shape, "a window of {size} has {wanted} bins, but the shape is {:?}", x.dims());
    ensure!(hop <= size, Value, "a `hop` of {hop} leaves gaps between windows of {size}");
    let window = to_working(window)?;
    if x.len() == 0 {
        return window.zeros(&batch.iter().copied().chain([len]).collect::<Dims>())?.contiguous();
    }
    let pieces = transform(x, Transform::ToReal, last + 1, size)?.binary(BinaryOp::Mul, window.clone())?;
    let squares = Term::new(window).square().0?.broadcast(&[frames, size])?;
    let (sums, weights) = (overlap_add(&pieces, hop)?, overlap_add(&squares, hop)?);
    let start = framing.margin(size);
    let kept = len.min(weights.len() - start);
    let weights = weights.narrow(0, start, kept);
    let divisors = Term::of(&weights).unless(Term::new(weights).equal(0.0), 1.0);
    fitted((Term::new(sums.narrow(last, start, kept)) / divisors).0?, last, len)?.contiguous()
}

/// # Short-time Fourier transforms
///
/// These need the feature `fft`.
impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Cuts the last axis into frames that are `hop` apart, multiplies each by `window`, and returns their
    /// [`rfft`](Self::rfft) as `[.., frames, bins]`.
    ///
    /// The frames are centred as [`Framing::Reflect`] says, so the result is that of `torch.stft`, transposed. For a
    /// transform longer than the window, pad the window with zeros.
    ///
    /// # Panics
    ///
    /// If `hop` is zero, or the window or the last axis is empty.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let tone = (Tensor::<f32, _>::linspace_exclusive(0.0, 1.0, 16_000) * (440.0 * std::f32::consts::TAU)).cos();
    /// let spectra: Tensor<Complex<f32>, shape![Dyn, 201]> = tone.stft(&Tensor::hann_window(Len::<400>), 160);
    /// assert_eq!(spectra.dims(), [101, 201]);
    /// assert_eq!(spectra.slice(s![50]).abs().argmax().item() * 16_000 / 400, 440);
    /// ```
    #[fallible]
    #[doc(alias("spectrogram"))]
    pub fn stft<Z, W, K: Dim, P: Float, F: Inexact, O: Shape, D: Backend, C: Backend>(
        &self,
        window: &Tensor<P, Z, D>,
        hop: usize,
    ) -> Result<Tensor<F, O, C>>
    where
        T: RealToFloat<Output = P>,
        P: ToComplex<Output = F>,
        Z: Vector<Dim = W>,
        W: BinsLen<Output = K>,
        LastAxis: AxisOf<S, Splice<(Dyn, K)> = O>,
        B: JoinBackend<D, Output = C>,
    {
        self.try_stft_with::<Z, W, K, P, F, O, D, C>(window, hop, Framing::Reflect)
    }

    /// As [`Self::stft`], with a choice of where the frames lie.
    ///
    /// # Panics
    ///
    /// If `hop` is zero, the window is empty, or the signal is too short for one frame.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{Framing, prelude::*};
    ///
    /// let spectra = Tensor::<f32, _>::ones([2, 1000]).stft_with(&Tensor::hann_window(400), 160, Framing::Valid);
    /// assert_eq!(spectra.dims(), [2, 4, 201]);
    /// ```
    #[fallible]
    pub fn stft_with<Z, W, K: Dim, P: Float, F: Inexact, O: Shape, D: Backend, C: Backend>(
        &self,
        window: &Tensor<P, Z, D>,
        hop: usize,
        framing: Framing,
    ) -> Result<Tensor<F, O, C>>
    where
        T: RealToFloat<Output = P>,
        P: ToComplex<Output = F>,
        Z: Vector<Dim = W>,
        W: BinsLen<Output = K>,
        LastAxis: AxisOf<S, Splice<(Dyn, K)> = O>,
        B: JoinBackend<D, Output = C>,
    {
        let margin = framing.margin(check_window(window.dims(), hop)?);
        let fill = if framing == Framing::Reflect { Pad::Reflect } else { Pad::Constant(T::default()) };
        let padded = Tensor::<T, crate::DynShape, B>::from_array(self.array()).try_pad_axis(
            -1,
            (margin, margin),
            fill,
        )?;
        Tensor::typed(stft(B::join(padded.into_array(), window.array())?, hop)?)
    }

    /// Returns the first `len` samples of the signal whose [`stft`](Self::stft) is nearest to these `[.., frames, bins]`.
    /// `len` is a `usize` or a `Len<N>`.
    ///
    /// A sample that lies past the last frame, or that the window makes zero in every frame, comes back as zero.
    ///
    /// # Panics
    ///
    /// If `hop` is zero or longer than the window, or the number of bins turns out not to be the window's.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (x, window) = (Tensor::<f32, _>::linspace(1.0, 14.0, 14), Tensor::hann_window(8));
    /// assert_close!(x.stft(&window, 2).istft(&window, 2, 14), x);
    /// ```
    #[fallible]
    pub fn istft<Batch, Bins, Z, W, K, N: Dim, P: Float, O: Shape, D: Backend, C: Backend>(
        &self,
        window: &Tensor<P, Z, D>,
        hop: usize,
        len: impl IntoLength<Output = N>,
    ) -> Result<Tensor<P, O, C>>
    where
        T: ToReal<Output = P>,
        S: Matrix<Batch = Batch, Columns = Bins>,
        Z: Vector<Dim = W>,
        W: BinsLen<Output = K>,
        Bins: SameDim<K>,
        Batch: Shape<Push<N> = O>,
        B: JoinBackend<D, Output = C>,
    {
        self.try_istft_with::<Batch, Bins, Z, W, K, N, P, O, D, C>(window, hop, len, Framing::Reflect)
    }

    /// As [`Self::istft`], for the frames of [`Self::stft_with`].
    ///
    /// # Panics
    ///
    /// If `hop` is zero or longer than the window, or the number of bins turns out not to be the window's.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{Framing::Valid, prelude::*};
    ///
    /// let (x, window) = (Tensor::<f32, _>::linspace(1.0, 8.0, 8), Tensor::hamming_window(4));
    /// assert_close!(x.stft_with(&window, 2, Valid).istft_with(&window, 2, 8, Valid), x);
    /// ```
    #[fallible]
    pub fn istft_with<Batch, Bins, Z, W, K, N: Dim, P: Float, O: Shape, D: Backend, C: Backend>(
        &self,
        window: &Tensor<P, Z, D>,
        hop: usize,
        len: impl IntoLength<Output = N>,
        framing: Framing,
    ) -> Result<Tensor<P, O, C>>
    where
        T: ToReal<Output = P>,
        S: Matrix<Batch = Batch, Columns = Bins>,
        Z: Vector<Dim = W>,
        W: BinsLen<Output = K>,
        Bins: SameDim<K>,
        Batch: Shape<Push<N> = O>,
        B: JoinBackend<D, Output = C>,
    {
        let operands = B::join(self.array(), window.array())?;
        Tensor::typed(istft(operands, hop, checked_dims(&(len,))?[0], framing)?.cast(P::DTYPE)?)
    }
}
