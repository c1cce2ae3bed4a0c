//! The losses that compare each element with a target of its own.

use crate::backend::{Array, Backend, JoinBackend, Term, UnaryOp, WritesInto};
use crate::dtype::{DType, Element, Float, Real, Scalar, convert};
use crate::error::{Result, ensure, fallible};
use crate::ops::elementwise::broadcast::{fitted, meet};
use crate::ops::elementwise::operand::{Operand, Side};
use crate::shape::{BroadcastTo, SameShape, Shape};
use crate::storage::AxisSet;
use crate::tensor::Tensor;

/// Puts predictions and their targets on one backend, in the working dtype of the predictions. They do not broadcast: a
/// column against a vector would silently compare every pair.
fn paired<B: JoinBackend<D>, D: Backend>(x: Array<B>, targets: Array<D>) -> Result<[Array<B::Output>; 2]> {
    let (dims, own, dtype) = (x.dims(), targets.dims(), x.dtype.working());
    ensure!(own == dims, Shape, "`targets` has shape {own:?}, but the predictions have shape {dims:?}");
    meet(x, targets, dtype)
}

fn mean<B: Backend>(losses: Array<B>, dtype: DType) -> Result<Array<B>> {
    losses.mean(AxisSet::all(losses.rank()))?.reshape(&[])?.cast(dtype)
}

fn squared_errors<B: Backend>([x, targets]: [Array<B>; 2]) -> Result<Array<B>> {
    (Term::new(x) - Term::new(targets)).square().0
}

fn huber<B: Backend>([x, targets]: [Array<B>; 2], delta: f64) -> Result<Array<B>> {
    ensure!(delta > 0.0, Value, "`delta` must be positive, but is {delta}");
    let errors = (Term::new(x) - Term::new(targets)).0?;
    let slopes =
        errors.clone().unary(UnaryOp::Clamp { min: Scalar::Float(-delta), max: Scalar::Float(delta) })?;
    // The loss is stationary in the slopes, so only a higher derivative needs to follow them.
    let slopes = if B::NESTING <= 1 { B::detach(slopes) } else { slopes };
    ((Term::of(&slopes) * -0.5 + Term::new(errors)) * Term::new(slopes)).0
}

/// Neither term is negative, so nothing cancels, and an infinite logit on the side of its target gives zero.
fn binary_cross_entropy<B: Backend>(
    [x, targets]: [Array<B>; 2],
    pos_weight: Option<Array<B>>,
) -> Result<Array<B>> {
    let positive =
        pos_weight.into_iter().fold(Term::of(&targets), |targets, weight| targets * Term::new(weight));
    let positive = (-Term::of(&x)).unary(UnaryOp::Softplus).times(positive);
    (positive + Term::new(x).unary(UnaryOp::Softplus).times(Term::new(targets).taken_from(1.0))).0
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the mean of `(x - targets)²`, in this tensor's dtype. The targets have the same shape, and do not broadcast.
    ///
    /// # Panics
    ///
    /// If the shapes turn out to differ.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1.0, 5.0].mse_loss(&tensor![2.0, 2.0]).item(), 5.0);
    /// ```
    #[doc(alias("MSELoss", "mean_squared_error"))]
    #[fallible]
    pub fn mse_loss<U: Float, Z: Shape, D: Backend, C: Backend>(
        &self,
        targets: &Tensor<U, Z, D>,
    ) -> Result<Tensor<T, (), C>>
    where
        T: Float,
        S: SameShape<Z>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(mean(squared_errors(paired(self.array(), targets.array())?)?, T::DTYPE)?)
    }

    /// Returns each element's term of [`mse_loss`](Self::mse_loss): PyTorch's `reduction="none"`.
    ///
    /// # Panics
    ///
    /// If the shapes turn out to differ.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1.0, 5.0].mse_loss_each(&tensor![2.0, 2.0]), tensor![1.0, 9.0]);
    /// ```
    #[fallible]
    pub fn mse_loss_each<U: Float, Z: Shape, D: Backend, O: Shape, C: Backend>(
        &self,
        targets: &Tensor<U, Z, D>,
    ) -> Result<Tensor<T, O, C>>
    where
        T: Float,
        S: SameShape<Z, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(squared_errors(paired(self.array(), targets.array())?)?.cast(T::DTYPE)?)
    }

    /// Returns the mean Huber loss, in this tensor's dtype. An error `e` costs `e² / 2` up to `delta` in size, and
    /// `delta * (|e| - delta / 2)` beyond. The targets have the same shape, and do not broadcast.
    ///
    /// # Panics
    ///
    /// If the shapes turn out to differ, or `delta` is not positive.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1.0, 5.0].huber_loss(&tensor![2.0, 2.0], 1.0).item(), 1.5);
    /// ```
    #[doc(alias("HuberLoss", "smooth_l1_loss"))]
    #[fallible]
    pub fn huber_loss<U: Float, Z: Shape, D: Backend, C: Backend>(
        &self,
        targets: &Tensor<U, Z, D>,
        delta: impl Real,
    ) -> Result<Tensor<T, (), C>>
    where
        T: Float,
        S: SameShape<Z>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(mean(huber(paired(self.array(), targets.array())?, convert(&delta))?, T::DTYPE)?)
    }

    /// Returns each element's term of [`huber_loss`](Self::huber_loss): PyTorch's `reduction="none"`.
    ///
    /// # Panics
    ///
    /// If the shapes turn out to differ, or `delta` is not positive.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1.0, 5.0].huber_loss_each(&tensor![2.0, 2.0], 1.0), tensor![0.5, 2.5]);
    /// ```
    #[fallible]
    pub fn huber_loss_each<U: Float, Z: Shape, D: Backend, O: Shape, C: Backend>(
        &self,
        targets: &Tensor<U, Z, D>,
        delta: impl Real,
    ) -> Result<Tensor<T, O, C>>
    where
        T: Float,
        S: SameShape<Z, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(huber(paired(self.array(), targets.array())?, convert(&delta))?.cast(T::DTYPE)?)
    }

    /// Returns the mean of `-t * ln(sigmoid(x)) - (1 - t) * ln(1 - sigmoid(x))`, where `x` is a logit in this tensor and `t` is
    /// its target, from 0 to 1. It is accurate for logits of any size. The targets have the same shape, and do not broadcast.
    ///
    /// To weight the positive targets, use
    /// [`binary_cross_entropy_with_logits_each`](Self::binary_cross_entropy_with_logits_each).
    ///
    /// # Panics
    ///
    /// If the shapes turn out to differ.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let loss = tensor![1000.0, -1000.0].binary_cross_entropy_with_logits(&tensor![1.0, 1.0]);
    /// assert_eq!(loss.item(), 500.0);
    /// ```
    #[doc(alias("BCEWithLogitsLoss", "bce", "sigmoid_cross_entropy"))]
    #[fallible]
    pub fn binary_cross_entropy_with_logits<U: Float, Z: Shape, D: Backend, C: Backend>(
        &self,
        targets: &Tensor<U, Z, D>,
    ) -> Result<Tensor<T, (), C>>
    where
        T: Float,
        S: SameShape<Z>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(mean(binary_cross_entropy(paired(self.array(), targets.array())?, None)?, T::DTYPE)?)
    }

    /// Returns each element's term of [`binary_cross_entropy_with_logits`](Self::binary_cross_entropy_with_logits): PyTorch's
    /// `reduction="none"`.
    ///
    /// `pos_weight` multiplies the part `-t * ln(sigmoid(x))`. It is a number, which is 1 for the plain loss, or a tensor
    /// that broadcasts to the logits, such as a weight for each class.
    ///
    /// # Panics
    ///
    /// If the shapes turn out to differ, or `pos_weight` does not broadcast to them.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (logits, targets) = (tensor![0.0, 0.0], tensor![1.0, 0.0]);
    /// assert_close!(logits.binary_cross_entropy_with_logits_each(&targets, 3.0), tensor![8.0, 2.0].ln());
    /// ```
    #[doc(alias = "pos_weight")]
    #[fallible]
    pub fn binary_cross_entropy_with_logits_each<
        U: Float,
        Z: Shape,
        D: Backend,
        R,
        V,
        W,
        E,
        O: Shape,
        C: Backend,
    >(
        &self,
        targets: &Tensor<U, Z, D>,
        pos_weight: R,
    ) -> Result<Tensor<T, O, C>>
    where
        T: Float,
        S: SameShape<Z, Output = O>,
        B: JoinBackend<D, Output = C>,
        R: Operand<T, Output = V, Shape = W, Backend = E>,
        V: Float,
        W: Shape + BroadcastTo<O>,
        E: WritesInto<C>,
    {
        let [x, targets] = paired(self.array(), targets.array())?;
        let pos_weight = fitted(&x, x.dims(), (pos_weight.into_side().into_array()?, W::PATTERN))?;
        Tensor::typed(binary_cross_entropy([x, targets], Some(pos_weight))?.cast(T::DTYPE)?)
    }
}
