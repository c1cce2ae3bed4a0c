//! Where values would go among sorted ones.

use crate::backend::{Array, Backend, JoinBackend};
use crate::cpu::order::fixed;
use crate::cpu::order::search::{self, End};
use crate::dtype::{Element, Ordered};
use crate::error::{Result, fallible};
use crate::ops::elementwise::broadcast::meet;
use crate::ops::elementwise::operand::{Operand, Side};
use crate::shape::{Shape, Vector, check_vector};
use crate::storage::Stack;
use crate::tensor::Tensor;

fn search<B: Backend>(among: &Array<B>, values: &Array<B>, end: End) -> Result<Array<B>> {
    check_vector(among.dims())?;
    among.constant(search::search(among.to_cpu()?, values.to_cpu()?, end)?)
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
}
