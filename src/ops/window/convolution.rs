//! Convolutions and transposed convolutions.

use smallvec::SmallVec;

use super::Activation;
use super::frame::{Frame, window_axis};
use crate::backend::convolution::{Convolution, ConvolutionOp};
use crate::backend::window::WindowAxis;
use crate::backend::{Array, Backend, FusedOp, JoinBackend};
use crate::dtype::{DType, Element, Float, Number, Upcast};
use crate::error::{Result, ensure, fallible};
use crate::shape::Shape;
use crate::shape::window::{
    AxisSettings, BiasFor, BiasForResult, ConvTransposeWindow, ConvWindow, Settings, settings_of,
};
use crate::storage::count;
use crate::tensor::Tensor;

/// Which method was called.
#[derive(Clone, Copy)]
enum Op {
    /// A convolution along this many axes.
    Forward(usize),
    Transposed(usize),
}

/// Checks the channels of an input against a weight, and gives those of the result.
fn result_channels(op: Op, channels: usize, weight: &[usize], groups: usize) -> Result<usize> {
    ensure!(groups > 0, Value, "groups must be at least 1, but is 0");
    ensure!(
        channels.is_multiple_of(groups),
        Shape,
        "the input's {channels} channels do not divide into {groups} groups"
    );
    let (first, all_groups) = (weight[0], weight[1] as u128 * groups as u128);
    let taken = if let Op::Forward(_) = op { all_groups } else { first as u128 };
    ensure!(
        taken == channels as u128,
        Shape,
        "the input has {channels} channels, but a weight of shape {weight:?} takes {taken}{}",
        if groups > 1 { format!(" in {groups} groups") } else { String::new() }
    );
    ensure!(
        first.is_multiple_of(groups),
        Shape,
        "the result's {first} channels do not divide into {groups} groups"
    );
    if let Op::Forward(_) = op { Ok(first) } else { count(&[weight[1], groups]) }
}

fn convolve<B: Backend>(
    op: Op,
    [x, weight]: [Array<B>; 2],
    (bias, activation): (Option<Array<B>>, Activation),
    dtype: DType,
    settings: &Settings,
) -> Result<Array<B>> {
    let (Op::Forward(spatial) | Op::Transposed(spatial)) = op;
    let (frame, rank, sizes) = (Frame::of(x.dims(), spatial)?, spatial + 2, weight.dims());
    ensure!(sizes.len() == rank, Shape, "the weight has shape {sizes:?}, but needs {rank} axes");
    let channels = result_channels(op, x.dims()[frame.channel_axis()], sizes, settings.groups)?;
    if let Some(dims) = bias.as_ref().map(Array::dims) {
        ensure!(
            dims == [channels],
            Shape,
            "the bias has shape {dims:?}, but the result has {channels} channels"
        );
    }

    let mut axes = [WindowAxis::UNIT; 3];
    for (((axis, place), given), &size) in frame.spatial_axes().zip(settings.axes).zip(&sizes[2..]) {
        let (given, len) = (AxisSettings { size, ..given }, x.dims()[axis]);
        let passage = match op {
            Op::Forward(_) => given.slide(axis, len, false),
            Op::Transposed(_) => given.spread(axis, len),
        };
        axes[place] = window_axis(&given, &passage?);
    }
    let (finish, after) = activation.steps();
    let (op, [depth, height, width]) = match op {
        Op::Forward(_) => (ConvolutionOp::Forward(finish), axes.map(|axis| axis.output)),
        Op::Transposed(_) => (ConvolutionOp::Transposed(finish), axes.map(|axis| axis.input)),
    };
    let (x, weight) = (frame.widen(x.cast(dtype)?)?, frame.batched().widen(weight.cast(dtype)?)?);
    count(&[x.dims()[0], channels, depth, height, width])?;

    let bias = bias.map(|bias| bias.cast(dtype)).transpose()?;
    let operands: SmallVec<[_; 3]> = [&x, &weight].into_iter().chain(&bias).collect();
    let y = Array::fused(FusedOp::Convolution(op, Convolution { axes, groups: settings.groups }), &operands)?;
    frame.narrow(after.into_iter().try_fold(y, Array::unary)?)
}

/// Declares a convolution, and its form with a bias and an activation.
macro_rules! convolutions {
    ($(
        $(#[$doc:meta])* fn $name:ident;
        $(#[$doc_with:meta])* fn $with:ident: $Op:ident($n:literal), $Window:ident, [$($Bias:tt)+];
    )+) => {$(
        #[fallible]
        $(#[$doc])*
        pub fn $name<V: Element, Z: Shape, D: Backend, U: Number, O: Shape, C: Backend>(
            &self,
            weight: &Tensor<V, Z, D>,
            window: impl $Window<$n, S, Z, O>,
        ) -> Result<Tensor<U, O, C>>
        where
            T: Upcast<V, Output = U>,
            B: JoinBackend<D, Output = C>,
        {
            let operands = <B as JoinBackend<D>>::join(self.array(), weight.array())?;
            let plain = (None, Activation::Identity);
            Tensor::typed(convolve(Op::$Op($n), operands, plain, U::DTYPE, &settings_of(window))?)
        }

        #[fallible]
        #[doc = concat!("Returns [`Self::", stringify!($name), "`] with `bias` added to each channel, and then `activation` applied.")]
        /// It is faster than the three ops apart, and makes no temporary tensors. The bias is on the weight's backend, so to train only
        /// one of them, move the other there with `to`.
        ///
        /// # Panics
        ///
        #[doc = concat!("As [`Self::", stringify!($name), "`] does, or if `bias` turns out not to have an element for each channel of the result.")]
        ///
        $(#[$doc_with])*
        pub fn $with<V: Element, Z: Shape, H: Shape, D: Backend, U: Float, O: Shape, C: Backend>(
            &self,
            weight: &Tensor<V, Z, D>,
            bias: &Tensor<V, H, D>,
            activation: Activation,
            window: impl $Window<$n, S, Z, O>,
        ) -> Result<Tensor<U, O, C>>
        where
            T: Upcast<V, Output = U>,
            H: $($Bias)+,
            B: JoinBackend<D, Output = C>,
        {
            let operands = <B as JoinBackend<D>>::join(self.array(), weight.array())?;
            let ending = (Some(C::receive(operands[0].backend(), &bias.array())?), activation);
            Tensor::typed(convolve(Op::$Op($n), operands, ending, U::DTYPE, &settings_of(window))?)
        }
    )+};
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    convolutions! {
        /// As [`Self::conv2d`], along one axis: the input is `[batch, inputs, length]` and the weight `[outputs, inputs / groups, size]`.
        ///
        /// # Panics
        ///
        /// As [`Self::conv2d`] does.
        ///
        /// # Examples
        ///
        /// ```
        /// use tenshape::{prelude::*, window};
        ///
        /// let differences = tensor![[1, 4, 9, 16]].conv1d(&tensor![[[-1, 1]]], window![]);
        /// assert_eq!(differences, tensor![[3, 5, 7]]);
        /// ```
        #[doc(alias("correlate", "convolve"))]
        fn conv1d;
        /// # Examples
        ///
        /// ```
        /// use tenshape::{Activation, prelude::*, window};
        ///
        /// let (x, w) = (tensor![[1.0, 4.0, 9.0]], tensor![[[-1.0, 1.0]]]);
        /// assert_eq!(x.conv1d_with(&w, &tensor![-4.0], Activation::Relu, window![]), tensor![[0.0, 1.0]]);
        /// ```
        fn conv1d_with: Forward(1), ConvWindow, [BiasFor<Z>];

        /// Returns the convolution of images `[batch, inputs, height, width]` with a weight `[outputs, inputs / groups, height, width]`.
        /// The batch axis may be left out. [`window![..]`](crate::window) gives the stride, the padding, the dilation and the groups.
        ///
        /// As in PyTorch, the weight is not flipped, and the padding is zeros. The result has the common dtype. Half precision
        /// accumulates in `f32`, and integers wrap. Channels-last data needs only a `permute`, which copies nothing.
        ///
        /// # Panics
        ///
        /// If a rank, a length or a setting known only at run time is wrong: the channels do not match the weight's, the groups do not
        /// divide them, the window is larger than the padded input, or a size, a stride, a dilation or the number of groups is 0.
        ///
        /// # Examples
        ///
        /// ```
        /// use tenshape::{prelude::*, window};
        ///
        /// let x = tensor![[[[1, 2, 3], [4, 5, 6], [7, 8, 9]]]];
        /// let y: Tensor<i32, shape![1, 1, 2, 2]> = x.conv2d(&tensor![[[[1, 0], [0, 10]]]], window![]);
        /// assert_eq!(y, tensor![[[[51, 62], [84, 95]]]]);
        /// ```
        #[doc(alias("convolution", "correlate2d", "depthwise_conv2d"))]
        fn conv2d;
        /// # Examples
        ///
        /// ```
        /// use tenshape::{Activation, prelude::*, window};
        ///
        /// let (x, w) = (tensor![[[1.0, 2.0]]], tensor![[[[1.0]]], [[[-1.0]]]]);
        /// let y = x.conv2d_with(&w, &tensor![10.0, 1.5], Activation::Relu, window![]);
        /// assert_eq!(y, tensor![[[11.0, 12.0]], [[0.5, 0.0]]]);
        /// ```
        fn conv2d_with: Forward(2), ConvWindow, [BiasFor<Z>];

        /// As [`Self::conv2d`], along three axes: the input is `[batch, inputs, depth, height, width]`.
        ///
        /// # Panics
        ///
        /// As [`Self::conv2d`] does.
        ///
        /// # Examples
        ///
        /// ```
        /// use tenshape::{prelude::*, window};
        ///
        /// let (x, w) = (Tensor::<f32, _>::ones(shape![2, 4, 6, 6]), Tensor::<f32, _>::ones(shape![5, 2, 3, 3, 3]));
        /// let y: Tensor<f32, shape![5, 2, 2, 2]> = x.conv3d(&w, window![stride = [1, 2, 2]]);
        /// assert_eq!(y[[0, 0, 0, 0]], 54.0);
        /// ```
        fn conv3d;
        /// # Examples
        ///
        /// ```
        /// use tenshape::{Activation, prelude::*, window};
        ///
        /// let (x, w) = (Tensor::<f32, _>::ones(shape![1, 2, 2, 2]), Tensor::<f32, _>::ones(shape![1, 1, 2, 2, 2]));
        /// assert_eq!(x.conv3d_with(&w, &tensor![1.0], Activation::Relu6, window![]), tensor![[[[6.0]]]]);
        /// ```
        fn conv3d_with: Forward(3), ConvWindow, [BiasFor<Z>];

        /// As [`Self::conv_transpose2d`], along one axis.
        ///
        /// # Panics
        ///
        /// As [`Self::conv_transpose2d`] does.
        ///
        /// # Examples
        ///
        /// ```
        /// use tenshape::{prelude::*, window};
        ///
        /// let y = tensor![[1, 10]].conv_transpose1d(&tensor![[[1, 2, 3]]], window![stride = 2]);
        /// assert_eq!(y, tensor![[1, 2, 13, 20, 30]]);
        /// ```
        fn conv_transpose1d;
        /// # Examples
        ///
        /// ```
        /// use tenshape::{Activation, prelude::*, window};
        ///
        /// let (x, w) = (tensor![[1.0, 2.0]], tensor![[[1.0, -1.0]]]);
        /// let y = x.conv_transpose1d_with(&w, &tensor![1.5], Activation::Relu, window![stride = 2]);
        /// assert_eq!(y, tensor![[2.5, 0.5, 3.5, 0.0]]);
        /// ```
        fn conv_transpose1d_with: Transposed(1), ConvTransposeWindow, [BiasForResult<1, O>];

        /// Returns the transposed convolution of images `[batch, inputs, height, width]` with a weight
        /// `[inputs, outputs / groups, height, width]`. It is the gradient of [`Self::conv2d`] by its input, and takes the same dtypes.
        ///
        /// Each input element adds its multiple of the weight to the result, `stride` positions after its neighbour's. Then `pad`
        /// positions are cut from each end, and `output_pad` are put back at the far end.
        ///
        /// # Panics
        ///
        /// If a rank, a length or a setting known only at run time is wrong: as in [`Self::conv2d`], or the padding leaves no result, or
        /// `output_pad` is less than neither the stride nor the dilation.
        ///
        /// # Examples
        ///
        /// ```
        /// use tenshape::{prelude::*, window};
        ///
        /// let y = tensor![[[1, 2]]].conv_transpose2d(&tensor![[[[1, 1], [1, 0]]]], window![stride = 2]);
        /// assert_eq!(y, tensor![[[1, 1, 2, 2], [1, 0, 2, 0]]]);
        /// ```
        #[doc(alias("deconv2d", "deconvolution", "conv2d_transpose"))]
        fn conv_transpose2d;
        /// # Examples
        ///
        /// ```
        /// use tenshape::{Activation, prelude::*, window};
        ///
        /// let (x, w) = (tensor![[[2.0]]], tensor![[[[1.0, 2.0], [3.0, 4.0]]]]);
        /// let y = x.conv_transpose2d_with(&w, &tensor![1.0], Activation::Identity, window![]);
        /// assert_eq!(y, tensor![[[3.0, 5.0], [7.0, 9.0]]]);
        /// ```
        fn conv_transpose2d_with: Transposed(2), ConvTransposeWindow, [BiasForResult<2, O>];

        /// As [`Self::conv_transpose2d`], along three axes.
        ///
        /// # Panics
        ///
        /// As [`Self::conv_transpose2d`] does.
        ///
        /// # Examples
        ///
        /// ```
        /// use tenshape::{prelude::*, window};
        ///
        /// let (x, w) = (Tensor::<f32, _>::ones(shape![4, 3, 3, 3]), Tensor::<f32, _>::ones(shape![4, 2, 2, 2, 2]));
        /// let y: Tensor<f32, shape![2, 6, 6, 6]> = x.conv_transpose3d(&w, window![stride = 2]);
        /// assert_eq!(y[[1, 5, 5, 5]], 4.0);
        /// ```
        fn conv_transpose3d;
        /// # Examples
        ///
        /// ```
        /// use tenshape::{Activation, prelude::*, window};
        ///
        /// let (x, w) = (tensor![[[[2.0]]]], tensor![[[[[1.0, -1.0]]]]]);
        /// let y = x.conv_transpose3d_with(&w, &tensor![1.0], Activation::Relu, window![]);
        /// assert_eq!(y, tensor![[[[3.0, 0.0]]]]);
        /// ```
        fn conv_transpose3d_with: Transposed(3), ConvTransposeWindow, [BiasForResult<3, O>];
    }
}
