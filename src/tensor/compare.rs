//! `==` between whole tensors, and comparisons of rank 0.

use std::cmp::Ordering;

use super::Tensor;
use crate::backend::Backend;
use crate::dtype::{Element, Ordered};
use crate::shape::{SameShape, Shape};

/// Whole tensors are equal if their lengths and all their elements are. `equal` compares element by element.
impl<T: Element, S: Shape + SameShape<R>, R: Shape, B: Backend> PartialEq<Tensor<T, R, B>>
    for Tensor<T, S, B>
{
    #[track_caller]
    fn eq(&self, other: &Tensor<T, R, B>) -> bool {
        self.dims() == other.dims() && {
            let (a, b) = (self.to_cpu(), other.to_cpu());
            a.as_slice().zip(b.as_slice()).map_or_else(|| a.iter().eq(&b), |(a, b)| a == b)
        }
    }
}

impl<T: Element + Eq, S: Shape, B: Backend> Eq for Tensor<T, S, B> {}

/// A tensor of rank 0 is equal to its element.
impl<T: Element, B: Backend> PartialEq<T> for Tensor<T, (), B> {
    #[inline]
    #[track_caller]
    fn eq(&self, other: &T) -> bool {
        self.to_cpu().item() == *other
    }
}

/// A tensor of rank 0 is ordered as its element is. The number goes on the right. On a GPU, this waits for the result.
///
/// # Examples
///
/// ```
/// # use tenshape::prelude::*;
/// let error = tensor![1e-9, -3e-8];
/// assert!(error.abs().max() < 1e-6);
/// assert!(error.min() < error.max());
/// assert_eq!(error.less(0).sum(), 1);
/// ```
impl<T: Ordered, B: Backend> PartialOrd<T> for Tensor<T, (), B> {
    #[inline]
    #[track_caller]
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        self.to_cpu().item().partial_cmp(other)
    }
}

/// Tensors of rank 0 are ordered as their elements are.
impl<T: Ordered, B: Backend> PartialOrd for Tensor<T, (), B> {
    #[inline]
    #[track_caller]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.to_cpu().item().partial_cmp(&other.to_cpu().item())
    }
}
