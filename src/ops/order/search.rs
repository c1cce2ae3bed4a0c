//! Ops on sorted values: the distinct ones, and where others would go among them.

use crate::backend::{Array, Backend, Cpu, JoinBackend, SortOrder};
use crate::cpu::order::search::{self, End};
use crate::cpu::order::{fixed, runs};
use crate::dtype::{BinaryOp, Element, Ordered};
use crate::error::{Report, Result, fallible};
use crate::ops::elementwise::broadcast::meet;
use crate::ops::elementwise::operand::{Operand, Side};
use crate::shape::{Dyn, Shape, Vector, check_vector};
use crate::storage::Stack;
use crate::tensor::Tensor;

fn search<B: Backend>(among: &Array<B>, values: &Array<B>, end: End) -> Result<Array<B>> {
    check_vector(among.dims())?;
    among.constant(search::search(among.to_cpu()?, values.to_cpu()?, end)?)
}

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
    let [starts, ends] = [0, 1].map(|first| bounds.clone().narrow(0, first, distinct.len()));
    let counts = distinct.constant(ends.binary(BinaryOp::Sub, starts)?)?;
    Ok([distinct, counts])
}

macro_rules! searches {
    ($($(#[$doc:meta])+ $example:literal $name:ident, $end:expr;)+) => {$(
        $(#[$doc])+
        ///
        /// # Panics
        ///
        /// If a `DynShape` is not a vector, or a plain integer does not fit the dtype.
        ///
        /// # Examples
        ///
        /// ```
        /// # use tenshape::prelude::*;
        #[doc = $example]
        /// ```
        #[fallible]
        pub fn $name<R, U: Ordered, Z: Shape, D: Backend, C: Backend>(&self, values: R) -> Result<Tensor<i64, Z, C>>
        where
            S: Vector,
            R: Operand<T, Output = U, Shape = Z, Backend = D>,
            B: JoinBackend<D, Output = C>,
        {
            let values = values.into_side();
            if const { Self::FIXED && <R::Side>::FIXED } {
                let (first, second) = (&mut Stack::new(), &mut Stack::new());
                let (among, values) = (self.row_major_as(first), values.stretched::<U, Z>(second)?);
                return Tensor::fixed_with(|results| fixed::search(among, values, $end, results));
            }
            let [among, values] = meet(self.array(), values.into_array()?, U::DTYPE)?;
            Tensor::typed(search(&among, &values, $end)?)
        }
    )+};
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    searches! {
        /// Returns, for each of `values`, the first position in this sorted vector at which it could be
        /// inserted: the number of elements that are less. That the vector is sorted is not checked.
        "assert_eq!(tensor![1, 2, 2, 5].searchsorted(&tensor![2, 9]), tensor![i64: 1, 4]);"
        searchsorted, End::Left;

        /// As [`Self::searchsorted`], but the last such position: NumPy's `side="right"`.
        "assert_eq!(tensor![1, 2, 2, 5].searchsorted_right(2).item(), 3);"
        searchsorted_right, End::Right;
    }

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
    pub fn unique(&self) -> Tensor<T, (Dyn,), B>
    where
        T: Ordered,
    {
        Tensor::finish("unique", distinct(self.array())).or_panic()
    }

    /// Returns [`Self::unique`], and how often each value occurs. For NumPy's `return_inverse`, use
    /// `x.unique().searchsorted(&x)`.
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
    #[allow(clippy::type_complexity, reason = "a pair of tensors")]
    pub fn unique_counts(&self) -> (Tensor<T, (Dyn,), B>, Tensor<i64, (Dyn,), B>)
    where
        T: Ordered,
    {
        let [values, counts] = distinct_and_counts(self.array()).in_op("unique_counts").or_panic();
        (Tensor::from_array(values), Tensor::from_array(counts))
    }
}
