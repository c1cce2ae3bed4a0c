//! The reductions that skip NaN, which stands for a missing value.

use tenshape_macros::bounds_at;

use super::formulas::Reduction::{self, SkipNan};
use super::nan_formulas::SkippingNan::{Mean, Primitive, Quantile, Std, Var};
use super::nan_formulas::{self as formulas, NOWHERE};
use super::table::reductions;
use crate::backend::{Backend, ReduceOp};
use crate::dtype::{Element, Float, Inexact};
use crate::error::{Report, Result, error, fallible};
use crate::shape::{AxesOf, Shape};
use crate::storage::index_at;
use crate::tensor::Tensor;

reductions! {
    /// Returns the sum of the elements that are not NaN, which is 0 if there are none.
    nansum, nansum_axis() where [T: Inexact] -> T = SkipNan(Primitive(ReduceOp::Sum)), formulas::sum;
    "assert_eq!(tensor![1.0, f32::NAN, 2.0].nansum().item(), 3.0);"
    "assert_eq!(tensor![[1.0, f32::NAN], [2.0, 5.0]].nansum_axis(Axis::<0>), tensor![3.0, 5.0]);"

    /// Returns the product of the elements that are not NaN, which is 1 if there are none.
    nanprod, nanprod_axis() where [T: Inexact] -> T = SkipNan(Primitive(ReduceOp::Prod)), formulas::prod;
    "assert_eq!(tensor![3.0, f32::NAN, 2.0].nanprod().item(), 6.0);"
    "assert_eq!(tensor![[3.0, f32::NAN], [2.0, 5.0]].nanprod_axis(Axis::<0>), tensor![6.0, 5.0]);"

    /// Returns the mean of the elements that are not NaN, or NaN if there are none.
    nanmean, nanmean_axis() where [T: Inexact] -> T = SkipNan(Mean), formulas::mean;
    "assert_eq!(tensor![1.0, f32::NAN, 2.0].nanmean().item(), 1.5);"
    "assert_eq!(tensor![[1.0, f32::NAN], [2.0, 5.0]].nanmean_axis(Axis::<0>), tensor![1.5, 5.0]);"

    /// Returns [`Self::var`] of the elements that are not NaN, or NaN unless there are more of them than `ddof`.
    nanvar, nanvar_axis(ddof: usize) where [T: Float] -> T = SkipNan(Var { ddof }), formulas::var;
    "use tenshape::Ddof;\n\nassert_eq!(tensor![1.0, f32::NAN, 3.0].nanvar(Ddof(1)).item(), 2.0);"
    "use tenshape::Ddof;\n\nassert_eq!(tensor![[1.0, f32::NAN], [3.0, 5.0]].nanvar_axis(Axis::<0>, Ddof(0)), tensor![1.0, 0.0]);"

    /// Returns the square root of [`Self::nanvar`].
    nanstd, nanstd_axis(ddof: usize) where [T: Float] -> T = SkipNan(Std { ddof }), formulas::std;
    "use tenshape::Ddof;\n\nassert_eq!(tensor![1.0, f32::NAN, 5.0].nanstd(Ddof(0)).item(), 2.0);"
    "use tenshape::Ddof;\n\nassert_eq!(tensor![[1.0, f32::NAN], [7.0, 5.0]].nanstd_axis(Axis::<0>, Ddof(0)), tensor![3.0, 0.0]);"

    /// Returns [`Self::median`] of the elements that are not NaN, or NaN if there are none.
    nanmedian, nanmedian_axis() where [T: Float] -> T = SkipNan(Quantile(0.5)), formulas::median;
    "assert_eq!(tensor![7.0, f32::NAN, 1.0, 2.0].nanmedian().item(), 2.0);"
    "assert_eq!(tensor![[9.0, f32::NAN, 4.0]].nanmedian_axis(Axis::<1>), tensor![6.5]);"

    /// Returns [`Self::quantile`] of the elements that are not NaN, or NaN if there are none.
    #[doc(alias = "nanpercentile")]
    nanquantile, nanquantile_axis(q: f64) where [T: Float] -> T = SkipNan(Quantile(q)), formulas::quantile,
        fails if "`q` is not from 0 to 1";
    "assert_eq!(tensor![0.0, f32::NAN, 20.0].nanquantile(0.75).item(), 15.0);"
    "assert_eq!(tensor![[0.0, f32::NAN], [8.0, 5.0]].nanquantile_axis(Axis::<0>, 0.25), tensor![2.0, 5.0]);"

    /// Returns the greatest element that is not NaN, or NaN if all are.
    nanmax, nanmax_axis() where [T: Float] -> T = SkipNan(Primitive(ReduceOp::Max)), formulas::best::<true, T>,
        fails if "there is no element to pick";
    "assert_eq!(tensor![4.0, f32::NAN, 2.0].nanmax().item(), 4.0);"
    "assert_eq!(tensor![[1.0, f32::NAN], [3.0, 4.0]].nanmax_axis(Axis::<0>), tensor![3.0, 4.0]);"

    /// Returns the least element that is not NaN, or NaN if all are.
    nanmin, nanmin_axis() where [T: Float] -> T = SkipNan(Primitive(ReduceOp::Min)), formulas::best::<false, T>,
        fails if "there is no element to pick";
    "assert_eq!(tensor![4.0, f32::NAN, 2.0].nanmin().item(), 2.0);"
    "assert_eq!(tensor![[1.0, f32::NAN], [3.0, 4.0]].nanmin_axis(Axis::<0>), tensor![1.0, 4.0]);"
}

/// Refuses the position of a lane that has only NaNs.
fn found<S: Shape, B: Backend>(positions: Tensor<i64, S, B>) -> Result<Tensor<i64, S, B>> {
    match positions.try_to_cpu()?.iter().position(|&position| position == NOWHERE) {
        None => Ok(positions),
        Some(_) if positions.rank() == 0 => Err(error!(Value, "every element is NaN")),
        Some(lane) => {
            Err(error!(Value, "every element for result {:?} is NaN", index_at(lane, positions.dims())))
        }
    }
}

macro_rules! positions {
    ($($whole:ident, $along:ident = $op:ident, $is_max:literal, $word:literal, $first:literal, $second:literal;)+) => {
        impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {$(
            #[doc = concat!("Returns the row-major position of the first ", $word, " element that is not NaN.")]
            ///
            /// # Panics
            ///
            /// If there is none.
            ///
            /// # Examples
            ///
            /// ```
            /// # use tenshape::prelude::*;
            #[doc = concat!("assert_eq!(tensor![f32::NAN, 2.0, 9.0].", stringify!($whole), "().item(), ", $first, ");")]
            /// ```
            #[fallible]
            pub fn $whole(&self) -> Result<Tensor<i64, (), B>>
            where
                T: Float,
            {
                let reduction = Reduction::SkipNan(Primitive(ReduceOp::$op));
                found(self.reduce_all(reduction, formulas::position::<$is_max, T>, ())?)
            }

            #[doc = concat!("As [`Self::", stringify!($whole), "`], along one axis or a tuple of them.")]
            ///
            /// # Panics
            ///
            /// If a lane has only NaNs, or an axis given at run time is not there or is repeated.
            ///
            /// # Examples
            ///
            /// ```
            /// # use tenshape::prelude::*;
            /// let x = tensor![[1.0, f32::NAN], [3.0, 4.0]];
            #[doc = concat!("assert_eq!(x.", stringify!($along), "(Axis::<0>), tensor![i64: ", $second, "]);")]
            /// ```
            #[fallible]
            pub fn $along<At, O: Shape>(&self, axes: impl AxesOf<S, At, Output = O>) -> Result<Tensor<i64, O, B>>
            where
                T: Float,
            {
                let reduction = Reduction::SkipNan(Primitive(ReduceOp::$op));
                found(self.reduce_along(reduction, axes, formulas::position::<$is_max, T>, ())?)
            }
        )+}
    };
}

positions! {
    nanargmax, nanargmax_axis = ArgMax, true, "greatest", "2", "1, 1";
    nanargmin, nanargmin_axis = ArgMin, false, "least", "1", "0, 1";
}
