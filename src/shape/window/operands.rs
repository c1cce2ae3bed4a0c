//! The kinds of op that take a window, and the axes of their operands.

use crate::seal::Seal;
use crate::shape::rank::HasFirst;
use crate::shape::{Dim, Dyn, DynShape, SameShape, Shape};

pub struct Conv;
pub struct ConvTranspose;
pub struct MaxPool;
pub struct AvgPool;

pub trait Kind {
    /// The first type, unless the op is a transposed convolution.
    type Pick<Forward, Transposed>;
    /// The result's channels, from those of the input and the first two axes of the weight.
    type Channels<Input: Dim, First: Dim, Second: Dim>: Dim;
}

macro_rules! kinds {
    ($($Kind:ident: $picked:ident, $channels:ident;)+) => {$(
        impl Kind for $Kind {
            type Pick<Forward, Transposed> = $picked;
            type Channels<Input: Dim, First: Dim, Second: Dim> = $channels;
        }
    )+};
}

kinds! {
    Conv: Forward, First;
    ConvTranspose: Transposed, Second;
    MaxPool: Forward, Input;
    AvgPool: Forward, Input;
}

/// The shape of an input with `N` spatial axes.
#[diagnostic::on_unimplemented(
    message = "a {N}-d window cannot slide over an input of shape `{Self}`",
    label = "expected an optional batch axis, the channels, and {N} more"
)]
pub trait Input<const N: usize> {
    type Passed<P>;
    type Channels: Dim;
    /// Three axes, of which those after the first `N` are `Dyn`.
    type Lengths: Default;
    /// This shape with other channels, and the first `N` of the other lengths.
    type With<C: Dim, X: Dim, Y: Dim, Z: Dim>: Shape;
}

/// The shape of the weight of a convolution along `N` axes. A pool has `DynShape` in its place.
#[diagnostic::on_unimplemented(
    message = "a {N}-d convolution cannot take a weight of shape `{Self}`",
    label = "expected two axes of channels, and {N} more"
)]
pub trait Weight<const N: usize> {
    type Passed<P>;
    type First: Dim;
    type Second: Dim;
    /// As [`Input::Lengths`].
    type Sizes: Default;
}

macro_rules! ranks {
    (@input $n:literal [$($batch:ident)?] [$($axis:ident)+] $lengths:ty, [$($new:ident)+]) => {
        #[diagnostic::do_not_recommend]
        impl<$($batch: Dim,)? I: Dim, $($axis: Dim),+> Input<$n> for ($($batch,)? I, $($axis),+) {
            type Passed<P> = P;
            type Channels = I;
            type Lengths = $lengths;
            type With<C: Dim, X: Dim, Y: Dim, Z: Dim> = ($($batch,)? C, $($new),+);
        }
    };
    ($($n:literal [$($axis:ident)+] $lengths:ty, $new:tt;)+) => {$(
        ranks!(@input $n [] [$($axis)+] $lengths, $new);
        ranks!(@input $n [Batch] [$($axis)+] $lengths, $new);

        #[diagnostic::do_not_recommend]
        impl<First: Dim, Second: Dim, $($axis: Dim),+> Weight<$n> for (First, Second, $($axis),+) {
            type Passed<P> = P;
            type First = First;
            type Second = Second;
            type Sizes = $lengths;
        }
    )+};
}

ranks! {
    1 [W] (W, Dyn, Dyn), [X];
    2 [H W] (H, W, Dyn), [X Y];
    3 [D H W] (D, H, W), [X Y Z];
}

#[diagnostic::do_not_recommend]
impl<const N: usize> Input<N> for DynShape {
    type Passed<P> = P;
    type Channels = Dyn;
    type Lengths = (Dyn, Dyn, Dyn);
    type With<C: Dim, X: Dim, Y: Dim, Z: Dim> = Self;
}

#[diagnostic::do_not_recommend]
impl<const N: usize> Weight<N> for DynShape {
    type Passed<P> = P;
    type First = Dyn;
    type Second = Dyn;
    type Sizes = (Dyn, Dyn, Dyn);
}

/// The shape of the bias of a convolution whose weight has the shape `Z`: a vector as long as the weight's first axis.
#[diagnostic::on_unimplemented(
    message = "a bias of shape `{Self}` does not fit a weight of shape `{Z}`",
    label = "expected a vector as long as the weight's first axis"
)]
pub trait BiasFor<Z>: Shape {
    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<H: Shape, Z: HasFirst> BiasFor<Z> for H
where
    (Z::First,): SameShape<H>,
{
    const SEAL: Seal = Seal;
}

/// The shape of the bias of a transposed convolution along `N` axes, whose result has the shape `O`: a vector with an
/// element for each of the result's channels.
#[diagnostic::on_unimplemented(
    message = "a bias of shape `{Self}` does not fit a result of shape `{O}`",
    label = "expected a vector with an element for each channel"
)]
pub trait BiasForResult<const N: usize, O>: Shape {
    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<const N: usize, H: Shape, O: Input<N>> BiasForResult<N, O> for H
where
    (O::Channels,): SameShape<H>,
{
    const SEAL: Seal = Seal;
}
