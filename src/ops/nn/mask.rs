//! The masks of attention.

use crate::backend::{Backend, Cpu};
use crate::dtype::{Element, Float};
use crate::seal::Seal;
use crate::shape::Shape;
use crate::tensor::Tensor;

/// Which keys each query of [`attention`](Tensor::attention) sees, by their positions alone.
///
/// # Examples
///
/// ```
/// use tenshape::{Mask, prelude::*};
///
/// let (q, k) = (Tensor::<f32, _>::zeros(shape![2, 1]), Tensor::<f32, _>::zeros(shape![4, 1]));
/// let v = tensor![[1.0], [2.0], [3.0], [4.0]];
/// assert_eq!(q.attention(&k, &v, Mask::None), tensor![[2.5], [2.5]]);
/// assert_close!(q.attention(&k, &v, Mask::Causal), tensor![[2.0], [2.5]]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Mask {
    /// Every query sees every key.
    #[default]
    None,
    /// A query sees the keys up to its own position. The last query lines up with the last key, so queries that follow a
    /// cache see all of it. PyTorch's `is_causal` lines up the first ones instead, which differs if the lengths do.
    Causal,
}

/// What [`attention`](Tensor::attention) takes as a mask: a [`Mask`], a reference to a tensor, or a pair of the two.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a mask for attention",
    label = "expected `Mask::None`, `Mask::Causal`, `&tensor` or `(Mask::Causal, &tensor)`"
)]
pub trait AttentionMask {
    /// The tensor's dtype, or `bool` if there is none.
    type Element: Element;
    /// The tensor's shape, or rank 0 if there is none.
    type Shape: Shape;
    /// The tensor's backend, or [`Cpu`] if there is none.
    type Backend: Backend;

    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn parts(&self) -> (Mask, Option<&TensorOf<Self>>);
}

type TensorOf<M> =
    Tensor<<M as AttentionMask>::Element, <M as AttentionMask>::Shape, <M as AttentionMask>::Backend>;

#[diagnostic::do_not_recommend]
impl AttentionMask for Mask {
    type Element = bool;
    type Shape = ();
    type Backend = Cpu;
    const SEAL: Seal = Seal;

    fn parts(&self) -> (Mask, Option<&TensorOf<Self>>) {
        (*self, None)
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, S: Shape, B: Backend> AttentionMask for &Tensor<T, S, B> {
    type Element = T;
    type Shape = S;
    type Backend = B;
    const SEAL: Seal = Seal;

    fn parts(&self) -> (Mask, Option<&TensorOf<Self>>) {
        (Mask::None, Some(self))
    }
}

#[diagnostic::do_not_recommend]
impl<T: Element, S: Shape, B: Backend> AttentionMask for (Mask, &Tensor<T, S, B>) {
    type Element = T;
    type Shape = S;
    type Backend = B;
    const SEAL: Seal = Seal;

    fn parts(&self) -> (Mask, Option<&TensorOf<Self>>) {
        (self.0, Some(self.1))
    }
}

/// The dtypes of a mask for [`attention`](Tensor::attention): `bool` and the floats.
#[diagnostic::on_unimplemented(
    message = "a mask for attention is `bool` or floats, but the dtype is `{Self}`",
    label = "not a mask",
    note = "`not_equal(0)` turns ones and zeros into `bool`"
)]
pub trait BoolOrFloat: Element {}

#[diagnostic::do_not_recommend]
impl BoolOrFloat for bool {}
#[diagnostic::do_not_recommend]
impl<T: Float> BoolOrFloat for T {}
