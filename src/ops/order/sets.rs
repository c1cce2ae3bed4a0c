//! Tensors as sets: their distinct elements, and membership.

#![allow(clippy::type_complexity, reason = "an alias would hide the shapes of the results")]

use crate::backend::{Array, Backend, Cpu, JoinBackend, SortOrder};
use crate::cpu::order::{membership, runs};
use crate::dtype::{BinaryOp, Element, Ordered, Upcast};
use crate::error::{Report, Result, fallible};
use crate::ops::elementwise::broadcast::meet;
use crate::shape::{Dyn, Shape};
use crate::tensor::Tensor;

fn sort_all<B: Backend>(x: Array<B>) -> Result<Array<B>> {
    let len = x.len();
    B::sort(x.reshape(&[len])?, 0, SortOrder::Ascending)
}

fn distinct<B: Backend>(x: Array<B>) -> Result<Array<B>> {
    let sorted = sort_all(x)?;
    match sorted.clone().downcast::<Cpu>() {
        Some(vector) => sorted.constant(runs::firsts(vector)?),
        None => Ok(distinct_and_bounds(&sorted)?.0),
    }
}

/// The distinct elements in order, and the bounds of each one's run among all the sorted elements.
fn distinct_and_bounds<B: Backend>(sorted: &Array<B>) -> Result<(Array<B>, Array<Cpu>)> {
    let bounds = runs::bounds(sorted.to_cpu()?)?;
    let starts = sorted.constant(bounds.clone().narrow(0, 0, bounds.len() - 1))?;
    Ok((B::gather(sorted, 0, &starts)?, bounds))
}

fn distinct_and_counts<B: Backend>(x: Array<B>) -> Result<[Array<B>; 2]> {
    let (distinct, bounds) = distinct_and_bounds(&sort_all(x)?)?;
    let counts = distinct.constant(run_lengths(&bounds)?)?;
    Ok([distinct, counts])
}

fn run_lengths(bounds: &Array<Cpu>) -> Result<Array<Cpu>> {
    let [starts, ends] = [0, 1].map(|first| bounds.clone().narrow(0, first, bounds.len() - 1));
    ends.binary(BinaryOp::Sub, starts)
}

/// The results of `unique_all`.
fn distinct_and_places<B: Backend>(x: Array<B>) -> Result<[Array<B>; 4]> {
    let flat = x.clone().reshape(&[x.len()])?;
    let order = B::argsort(&flat, 0, SortOrder::Ascending, x.len())?;
    let (distinct, bounds) = distinct_and_bounds(&B::gather(&flat, 0, &order)?)?;
    let firsts = B::gather(&order, 0, &x.constant(bounds.clone().narrow(0, 0, distinct.len()))?)?;
    let inverse = runs::numbers(order.to_cpu()?, bounds.clone())?.reshape(x.dims())?;
    Ok([distinct, firsts, x.constant(inverse)?, x.constant(run_lengths(&bounds)?)?])
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the distinct elements in ascending order. As in NumPy, all NaNs count as one, which comes last.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[3, 1], [3, 2]].unique(), tensor![1, 2, 3]);
    /// ```
    #[must_use]
    #[track_caller]
    #[doc(alias("unique_values"))]
    pub fn unique(&self) -> Tensor<T, (Dyn,), B>
    where
        T: Ordered,
    {
        Tensor::finish("unique", distinct(self.array())).or_panic()
    }

    /// Returns [`Self::unique`], and how often each value occurs.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (values, counts) = tensor!["b", "a", "b"].unique_counts();
    /// assert_eq!(values, tensor!["a", "b"]);
    /// assert_eq!(counts, tensor![i64: 1, 2]);
    /// ```
    #[must_use]
    #[track_caller]
    pub fn unique_counts(&self) -> (Tensor<T, (Dyn,), B>, Tensor<i64, (Dyn,), B>)
    where
        T: Ordered,
    {
        let [values, counts] = distinct_and_counts(self.array()).in_op("unique_counts").or_panic();
        (Tensor::from_array(values), Tensor::from_array(counts))
    }

    /// Returns [`Self::unique`], and the position in it of each element, so that `values.take(0, &inverse)` is this
    /// tensor.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (values, inverse) = tensor!["b", "a", "b"].unique_inverse();
    /// assert_eq!((values.to_vec(), inverse), (vec!["a".into(), "b".into()], tensor![i64: 1, 0, 1]));
    /// ```
    #[must_use]
    #[track_caller]
    pub fn unique_inverse(&self) -> (Tensor<T, (Dyn,), B>, Tensor<i64, S, B>)
    where
        T: Ordered,
    {
        let [values, _, inverse, _] = distinct_and_places(self.array()).in_op("unique_inverse").or_panic();
        (Tensor::from_array(values), Tensor::from_array(inverse))
    }

    /// Returns `(values, indices, inverse, counts)`: [`Self::unique`], the row-major position at which each value first
    /// occurs, and the second results of [`Self::unique_inverse`] and [`Self::unique_counts`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (values, indices, inverse, counts) = tensor![7, 5, 7].unique_all();
    /// assert_eq!((values.to_vec(), indices.to_vec()), (vec![5, 7], vec![1, 0]));
    /// assert_eq!((inverse.to_vec(), counts.to_vec()), (vec![1, 0, 1], vec![1, 2]));
    /// ```
    #[must_use]
    #[track_caller]
    pub fn unique_all(
        &self,
    ) -> (Tensor<T, (Dyn,), B>, Tensor<i64, (Dyn,), B>, Tensor<i64, S, B>, Tensor<i64, (Dyn,), B>)
    where
        T: Ordered,
    {
        let [values, firsts, inverse, counts] =
            distinct_and_places(self.array()).in_op("unique_all").or_panic();
        (
            Tensor::from_array(values),
            Tensor::from_array(firsts),
            Tensor::from_array(inverse),
            Tensor::from_array(counts),
        )
    }

    /// Tells which elements equal some element of `set`, which has any shape. NaN is in no set.
    ///
    /// # Panics
    ///
    /// If a device fails.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].isin(&tensor![4, 1]), tensor![[true, false], [false, true]]);
    /// ```
    #[fallible]
    #[doc(alias("in1d", "contains"))]
    pub fn isin<V: Element, Z: Shape, D: Backend, U: Ordered, C: Backend>(
        &self,
        set: &Tensor<V, Z, D>,
    ) -> Result<Tensor<bool, S, C>>
    where
        T: Upcast<V, Output = U>,
        B: JoinBackend<D, Output = C>,
    {
        let [x, members] = meet(self.array(), set.array().reshape(&[set.len()])?, U::DTYPE)?;
        Tensor::typed(x.constant(membership::is_in(x.to_cpu()?, members.to_cpu()?)?)?)
    }
}
