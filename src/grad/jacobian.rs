//! Whole matrices of derivatives: the Jacobian and the Hessian.

#![allow(clippy::type_complexity, reason = "an alias would hide the shapes of the results")]

use std::sync::Arc;

use super::api::{LossShape, try_value_and_grad};
use super::backward::Gradients;
use super::graph::{Call, Node, Origin};
use super::traced::{Grad, split, traced};
use crate::backend::{Array, Backend};
use crate::dtype::Float;
use crate::error::{Report, Result, attempt};
use crate::shape::Shape;
use crate::storage::{Dims, count};
use crate::tensor::Tensor;

/// Runs `f` once, and walks back through its record once for each element of its result.
fn differentiate<B: Backend>(
    x: Array<B>,
    f: impl FnOnce(Array<Grad<B>>) -> Result<Array<Grad<B>>>,
) -> Result<[Array<B>; 2]> {
    let (x, call) = (x.contiguous()?, Arc::new(Call));
    let parameter = Node::parameter(&x, &call);
    let (y, source) = split(f(traced(x.clone(), Some(Origin::new(parameter.clone(), 0))))?);
    let (dims, len): (Dims, _) = (y.dims().iter().chain(x.dims()).copied().collect(), y.len());
    if count(&dims)? == 0 {
        return Ok([y, x.zeros(&dims)?]);
    }
    // Each seed is a window of one long vector, which has a single 1.
    let pulse = y.constant(Array::from_iter(&[2 * len - 1], (1..).map(|k| k == len))?.cast(y.dtype)?)?;
    let row = |k: usize| {
        let seed = pulse.clone().narrow(0, len - 1 - k, len).reshape(y.dims())?;
        let gradient = Gradients::of([(source.clone(), seed)], &call)?.take(&parameter);
        Ok(gradient.map_or_else(|| x.zeros(x.dims()), |gradient| gradient.cast(x.dtype))?.unsqueeze(0))
    };
    let rows = B::concat(&(0..len).map(row).collect::<Result<Vec<_>>>()?, 0)?;
    Ok([y, rows.reshape(&dims)?])
}

/// Returns the derivative of each element of `f(x)` by each element of `x`. Its axes are those of `f(x)` and then those
/// of `x`, so for vectors, row `i` is the gradient of output `i`.
///
/// `f` runs once, on [`Grad`]. The time is then that of one gradient for each element of its result.
///
/// # Panics
///
/// If `f` uses a parameter of an enclosing call, or memory cannot hold the result. [`try_jacobian`] returns that as an
/// error.
///
/// # Examples
///
/// ```
/// use tenshape::{jacobian, prelude::*};
///
/// let slopes: Tensor<f32, shape![2, 2]> = jacobian(&tensor![2.0, 3.0], |x| x * x.sum());
/// assert_eq!(slopes, tensor![[7.0, 2.0], [3.0, 8.0]]);
/// ```
#[must_use]
#[track_caller]
#[doc(alias("jacrev"))]
pub fn jacobian<T: Float, S: Shape<After<Z> = O>, B: Backend, U: Float, Z: Shape, O: Shape>(
    x: &Tensor<T, S, B>,
    f: impl FnOnce(&Tensor<T, S, Grad<B>>) -> Tensor<U, Z, Grad<B>>,
) -> Tensor<T, O, B> {
    try_jacobian(x, f).or_panic()
}

/// As [`jacobian`], but returns an error where that panics.
pub fn try_jacobian<T: Float, S: Shape<After<Z> = O>, B: Backend, U: Float, Z: Shape, O: Shape>(
    x: &Tensor<T, S, B>,
    f: impl FnOnce(&Tensor<T, S, Grad<B>>) -> Tensor<U, Z, Grad<B>>,
) -> Result<Tensor<T, O, B>> {
    try_value_and_jacobian(x, f).map(|(_, jacobian)| jacobian).in_op("jacobian")
}

/// Returns `f(x)` and its [`jacobian`], as Newton's method and Kalman filters need them.
///
/// # Panics
///
/// As [`jacobian`] does. [`try_value_and_jacobian`] returns that as an error.
///
/// # Examples
///
/// ```
/// use tenshape::{prelude::*, value_and_jacobian};
///
/// let (squares, slopes) = value_and_jacobian(&tensor![2.0, 3.0], |x| x.square());
/// assert_eq!((squares, slopes), (tensor![4.0, 9.0], tensor![[4.0, 0.0], [0.0, 6.0]]));
/// ```
#[must_use]
#[track_caller]
pub fn value_and_jacobian<T: Float, S: Shape<After<Z> = O>, B: Backend, U: Float, Z: Shape, O: Shape>(
    x: &Tensor<T, S, B>,
    f: impl FnOnce(&Tensor<T, S, Grad<B>>) -> Tensor<U, Z, Grad<B>>,
) -> (Tensor<U, Z, B>, Tensor<T, O, B>) {
    try_value_and_jacobian(x, f).or_panic()
}

/// As [`value_and_jacobian`], but returns an error where that panics.
pub fn try_value_and_jacobian<T: Float, S: Shape<After<Z> = O>, B: Backend, U: Float, Z: Shape, O: Shape>(
    x: &Tensor<T, S, B>,
    f: impl FnOnce(&Tensor<T, S, Grad<B>>) -> Tensor<U, Z, Grad<B>>,
) -> Result<(Tensor<U, Z, B>, Tensor<T, O, B>)> {
    attempt("value_and_jacobian", || {
        let [y, jacobian] = differentiate(x.array(), |x| Ok(f(&Tensor::from_array(x)).into_array()))?;
        Ok((Tensor::from_array(y), Tensor::typed(jacobian)?))
    })
}

/// Returns the second derivatives of a function that gives one number. The result has the axes of `x` twice.
///
/// # Panics
///
/// As [`jacobian`] does, or if a `DynShape` result turns out not to have rank 0. [`try_hessian`] returns that as an
/// error.
///
/// # Examples
///
/// ```
/// use tenshape::{hessian, prelude::*};
///
/// let curvature = hessian(&tensor![2.0, 3.0], |x| x.prod() + x.pow(3).sum());
/// assert_eq!(curvature, tensor![[12.0, 1.0], [1.0, 18.0]]);
/// ```
#[must_use]
#[track_caller]
pub fn hessian<T: Float, S: Shape<After<S> = O>, B: Backend, U: Float, Z: LossShape, O: Shape>(
    x: &Tensor<T, S, B>,
    f: impl FnOnce(&Tensor<T, S, Grad<Grad<B>>>) -> Tensor<U, Z, Grad<Grad<B>>>,
) -> Tensor<T, O, B> {
    try_hessian(x, f).or_panic()
}

/// As [`hessian`], but returns an error where that panics.
pub fn try_hessian<T: Float, S: Shape<After<S> = O>, B: Backend, U: Float, Z: LossShape, O: Shape>(
    x: &Tensor<T, S, B>,
    f: impl FnOnce(&Tensor<T, S, Grad<Grad<B>>>) -> Tensor<U, Z, Grad<Grad<B>>>,
) -> Result<Tensor<T, O, B>> {
    let gradient = |x| Ok(try_value_and_grad(&Tensor::<T, S, Grad<B>>::from_array(x), f)?.1.into_array());
    Tensor::finish("hessian", differentiate(x.array(), gradient).map(|[_, hessian]| hessian))
}
