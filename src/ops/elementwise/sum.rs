//! `Iterator::sum` of tensors.

use std::borrow::Borrow;
use std::iter::Sum;

use super::broadcast::binary;
use crate::backend::{Backend, Cpu};
use crate::dtype::{BinaryOp, NumberOrBool};
use crate::error::{Report, Result, error};
use crate::shape::Shape;
use crate::tensor::Tensor;

fn zeros<T: NumberOrBool, S: Shape, B: Backend>() -> Result<Tensor<T, S, B>> {
    let unknown = |what| error!(Shape, "there is no tensor to add, and so no {what} for a zero; use `fold`");
    S::COUNT.ok_or_else(|| unknown("shape"))?;
    Ok(Tensor::<T, S, Cpu>::default().to(B::HOST.ok_or_else(|| unknown("device"))?))
}

#[inline]
fn sum<T: NumberOrBool, S: Shape, B: Backend>(
    first: Option<Tensor<T, S, B>>,
    mut rest: impl Iterator<Item: Borrow<Tensor<T, S, B>>>,
) -> Result<Tensor<T, S, B>> {
    let Some(first) = first else { return zeros() };
    rest.try_fold(first, |total, term| binary::<T, _, _, T, S, B>(BinaryOp::Add, total, term.borrow()))
}

/// Adds the tensors in order, as `+` does. With no items, a static shape on the CPU gives zeros.
///
/// # Panics
///
/// If lengths known only at run time do not broadcast. Also if there are no items, and the shape is not static or the
/// backend is not the CPU.
///
/// # Examples
///
/// ```
/// # use tenshape::prelude::*;
/// let total: Tensor<i32, shape![2]> = (1..=3).map(|k| tensor![k, k * k]).sum();
/// assert_eq!(total, tensor![6, 14]);
/// ```
impl<T: NumberOrBool, S: Shape, B: Backend> Sum for Tensor<T, S, B> {
    #[inline]
    #[track_caller]
    fn sum<I: Iterator<Item = Self>>(mut tensors: I) -> Self {
        sum(tensors.next(), tensors).in_op("sum").or_panic()
    }
}

/// As for tensors by value.
impl<'a, T: NumberOrBool, S: Shape, B: Backend> Sum<&'a Self> for Tensor<T, S, B> {
    #[inline]
    #[track_caller]
    fn sum<I: Iterator<Item = &'a Self>>(mut tensors: I) -> Self {
        sum(tensors.next().cloned(), tensors).in_op("sum").or_panic()
    }
}
