//! The shapes of convolution and pooling, and what `window![..]` expands to.
//!
//! The macro makes a closure, to which an op passes a [`Probe`] that carries the op's kind and its operands' shapes. Every
//! check is in that closure, so a function that passes a window on needs no bound but the one on the window.

#[allow(missing_docs, reason = "public only for the macros")]
mod formula;
#[allow(missing_docs, reason = "public only for the macros")]
mod operands;
#[allow(missing_docs, reason = "public only for the macros")]
mod probe;
#[allow(missing_docs, reason = "public only for the macros")]
mod settings;

use super::DynShape;
use operands::{AvgPool, Conv, ConvTranspose, MaxPool};
pub use operands::{BiasFor, BiasForResult};
use probe::{Plan, Probe};
pub(crate) use settings::{AxisSettings, Passage, Settings};

/// What the expansion names.
pub mod sliding {
    pub use super::formula::{EvaluateLater, TakeComputed};
    pub use super::probe::Probe;
    pub use super::settings::{AxisSettings, Padding, Settings};
}

/// Describes the sliding window of a convolution or a pool, such as [`conv2d`](crate::Tensor::conv2d) and
/// [`max_pool2d`](crate::Tensor::max_pool2d).
///
/// | setting | for | values | default |
/// |---|---|---|---|
/// | `size` | Pools, which require it | `2`, or one for each axis: `[2, 1]` | |
/// | `stride` | All | The same | A pool's size, and 1 in a convolution |
/// | `dilation` | All | The same | 1 |
/// | `pad` | All | `1`; one for each axis, as a number or as the padding before and after: `[(1, 2), 0]`; or `same` | 0 |
/// | `output_pad` | Transposed convolutions | As for `size`. It lengthens the end of the result, and must be less than the stride or the dilation | 0 |
/// | `groups` | Convolutions | A number | 1 |
/// | `ceil` | Pools | A flag, PyTorch's `ceil_mode`. It adds a last window that overhangs the padded input, unless that would start after the input | Off |
/// | `exclude_pad` | Average pools | A flag, PyTorch's `count_include_pad=False`. Padding does not count towards the divisor | Off |
///
/// `pad = same` follows TensorFlow. The result's length is the input's divided by the stride and rounded up, and an odd
/// element of padding goes at the end. In a transposed convolution the length is the input's times the stride.
///
/// Any number may be a `usize` expression, and a flag may be given a `bool`, as in `ceil = config.ceil`. A length of the result is
/// static if all that it depends on is a literal, a constant in braces or a static length, on the
/// [table of computed lengths](crate::manual::shapes#computed-lengths). Otherwise it is `Dyn`, except that `pad = same` at
/// stride 1 keeps any axis as it is. `cargo check` catches the mistakes in static lengths, and the rest are found at run time.
///
/// Write the macro in the call, because it reads the operands' types. To pass a window through a function of your own, see
/// [`ConvWindow`](crate::bounds::ConvWindow).
///
/// # Examples
///
/// ```
/// use tenshape::{prelude::*, window};
///
/// axes!(Batch);
/// let x = Tensor::<f32, _>::ones(shape![Batch = 2, 3, 32, 32]);
/// let w = Tensor::<f32, _>::ones(shape![8, 3, 7, 7]);
/// let y: Tensor<f32, shape![Batch, 8, 16, 16]> = x.conv2d(&w, window![stride = 2, pad = 3]);
/// let z: Tensor<f32, shape![Batch, 8, 8, 8]> = y.max_pool2d(window![size = 3, stride = 2, pad = 1]);
/// assert_eq!(z.max().item(), 147.0);
///
/// let stride = 4;
/// let rows: Tensor<f32, shape![Batch, 8, Dyn, 32]> = x.conv2d(&w, window![stride = [stride, 1], pad = same]);
/// assert_eq!(rows.dims(), [2, 8, 8, 32]);
/// ```
#[macro_export]
macro_rules! window {
    ($($settings:tt)*) => { $crate::__private::window!($crate $($settings)*) };
}

/// Each trait is another name for a closure's signature, which rustc finds among its supertraits.
macro_rules! windows {
    ($($(#[$doc:meta])* $Window:ident<$($shape:ident),+> = $Kind:ident, $weight:ty;)+) => {$(
        $(#[$doc])*
        #[diagnostic::on_unimplemented(
            message = "`{Self}` is not a window for this op",
            label = "write `tenshape::window![..]` here"
        )]
        pub trait $Window<const N: usize, $($shape,)+ O>: Copy + FnOnce(Probe<$Kind, N, S, $weight>) -> Plan<O> {}

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<const N: usize, $($shape,)+ O, F> $Window<N, $($shape,)+ O> for F
        where
            F: Copy + FnOnce(Probe<$Kind, N, S, $weight>) -> Plan<O>,
        {}
    )+};
}

windows! {
    /// A [`window![..]`](crate::window) for a convolution along `N` axes, with which an input of shape `S` and a weight of shape
    /// `Z` give a result of shape `O`. It is the only bound that a function needs to pass a window on.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::{Activation, bounds::ConvWindow, prelude::*, window};
    ///
    /// struct Layer<In: Dim, Out: Dim> {
    ///     weight: Tensor<f32, shape![Out, In, 3, 3]>,
    ///     bias: Tensor<f32, shape![Out]>,
    /// }
    ///
    /// impl<In: Dim, Out: Dim> Layer<In, Out> {
    ///     fn forward<S: Shape, O: Shape>(
    ///         &self,
    ///         x: &Tensor<f32, S>,
    ///         window: impl ConvWindow<2, S, shape![Out, In, 3, 3], O>,
    ///     ) -> Tensor<f32, O> {
    ///         x.conv2d_with(&self.weight, &self.bias, Activation::Relu, window)
    ///     }
    /// }
    ///
    /// let layer = Layer { weight: Tensor::ones(shape![4, 2, 3, 3]), bias: Tensor::ones(shape![4]) };
    /// let y: Tensor<f32, shape![4, 3, 3]> = layer.forward(&Tensor::ones(shape![2, 7, 7]), window![stride = 2]);
    /// assert_eq!(y[[0, 0, 0]], 19.0);
    /// ```
    ConvWindow<S, Z> = Conv, Z;

    /// As [`ConvWindow`], for a transposed convolution.
    ConvTransposeWindow<S, Z> = ConvTranspose, Z;

    /// A [`window![..]`](crate::window) for a max pool along `N` axes, with which an input of shape `S` gives a result of shape `O`.
    MaxPoolWindow<S> = MaxPool, DynShape;

    /// As [`MaxPoolWindow`], for an average pool.
    AvgPoolWindow<S> = AvgPool, DynShape;
}

/// Runs the closure of `window![..]`.
pub(crate) fn settings_of<Kind, const N: usize, S, Z, O>(
    window: impl FnOnce(Probe<Kind, N, S, Z>) -> Plan<O>,
) -> Settings {
    window(Probe::default()).0
}
