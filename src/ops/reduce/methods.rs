//! The reducing methods: `sum()` gives rank 0, and `sum_axis(axes)` keeps the other axes.

use tenshape_macros::bounds_at;

use super::formulas::Reduction::{CountNonzero, Primitive, Quantile, VectorNorm};
use super::norms;
use super::table::reductions;
use crate::backend::Statistic::{LogSumExp, Mean, Norm, Std, Var};
use crate::backend::{Backend, ReduceOp};
use crate::dtype::{
    Element, Float, Inexact, Logical, Number, NumberOrBool, Ordered, RealToFloat, ToFloat, ToReal, ToTotal,
};
use crate::error::{Report, Result, fallible};
use crate::shape::{AxesOf, Shape};
use crate::tensor::{Tensor, lane, statistics};

reductions! {
    /// Returns the sum of all elements. Floats are summed pairwise or better, and half precision in `f32`.
    /// `bool` and the 8- and 16-bit integers give `i64`; wider integers wrap.
    sum, sum_axis()<U> where [T: ToTotal<Output = U>, U: Number] -> U = Primitive(ReduceOp::Sum),
        lane::sum;
    "assert_eq!(tensor![u8: 200, 100].sum().item(), 300i64);"
    "assert_eq!(tensor![[1, 2], [3, 4]].sum_axis(Axis::<0>), tensor![4, 6]);"

    /// Returns the product of all elements, in the dtype of [`Self::sum`]. A product of floats overflows or
    /// underflows only if its result does.
    prod, prod_axis()<U> where [T: ToTotal<Output = U>, U: Number] -> U = Primitive(ReduceOp::Prod),
        lane::prod;
    "assert_eq!(tensor![2, 3, 4].prod().item(), 24);"
    "assert_eq!(tensor![[1, 2], [3, 4]].prod_axis(Axis::<1>), tensor![2, 12]);"

    /// Returns the mean of all elements, or NaN if there are none. Integers give `f32`.
    mean, mean_axis()<F> where [T: ToFloat<Output = F>, F: Inexact] -> F = Mean,
        statistics::mean;
    "assert_eq!(tensor![1, 2].mean().item(), 1.5);"
    "assert_eq!(tensor![[1, 2], [3, 5]].mean_axis(Keep(Axis::<1>)), tensor![[1.5], [4.0]]);"

    /// Returns the variance of all elements: their squared distances from the mean, summed and divided by
    /// their number less `ddof`. NumPy's default is [`Ddof(0)`](crate::Ddof), and PyTorch's is `Ddof(1)`. The
    /// argument is not an axis: for that, use `var_axis`. Integers give `f32`.
    var, // Takes `Ddof(0)` or `Ddof(1)`. For an axis, use `var_axis`.
    var_axis(ddof: usize)<F> where [T: RealToFloat<Output = F>, F: Float] -> F =
        Var { ddof }, statistics::var;
    "use tenshape::Ddof;\n\nassert_eq!(tensor![1.0, 3.0].var(Ddof(1)).item(), 2.0);"
    "use tenshape::Ddof;\n\nassert_eq!(tensor![[1.0, 5.0], [3.0, 5.0]].var_axis(Axis::<0>, Ddof(0)), tensor![1.0, 0.0]);"

    /// Returns the standard deviation of all elements: the square root of [`Self::var`].
    std, // Takes `Ddof(0)` or `Ddof(1)`. For an axis, use `std_axis`.
    std_axis(ddof: usize)<F> where [T: RealToFloat<Output = F>, F: Float] -> F =
        Std { ddof }, statistics::std;
    "use tenshape::Ddof;\n\nassert_eq!(tensor![1.0, 5.0].std(Ddof(0)).item(), 2.0);"
    "use tenshape::Ddof;\n\nassert_eq!(tensor![[1.0, 5.0], [7.0, 5.0]].std_axis(Axis::<0>, Ddof(0)), tensor![3.0, 0.0]);"

    /// Returns `ln(sum(exp(x)))` over all elements, without overflow on the way. It is `-inf` if all of them
    /// are, or if there are none.
    logsumexp, logsumexp_axis()<F> where [T: RealToFloat<Output = F>, F: Float] -> F = LogSumExp,
        statistics::logsumexp;
    "assert_eq!(tensor![1000.0, 0.0].logsumexp().item(), 1000.0);"
    "assert_eq!(tensor![[1000.0, 0.0], [0.0, 500.0]].logsumexp_axis(Axis::<1>), tensor![1000.0, 500.0]);"

    /// Returns the Euclidean norm of all elements (of a matrix, the Frobenius norm), without overflow or
    /// underflow on the way. It is real, and integers give `f32`.
    norm, norm_axis()<P, F> where [T: ToReal<Output = P>, P: RealToFloat<Output = F>, F: Float] -> F = Norm,
        statistics::norm;
    "assert_eq!(tensor![3.0, -4.0].norm().item(), 5.0);"
    "assert_eq!(tensor![[3.0, 4.0], [0.0, 2.0]].norm_axis(Axis::<1>), tensor![5.0, 2.0]);"

    /// Returns the norm of order `ord` of all elements: `sum(|x|^ord)^(1 / ord)`, without overflow on the way. An order
    /// of `f64::INFINITY` gives the greatest size, its negative the least, and 0 the number of elements that are not
    /// zero. It is real, and integers give `f32`.
    vector_norm, vector_norm_axis(ord: f64)<P, F> where [T: ToReal<Output = P>, P: RealToFloat<Output = F>, F: Float] -> F =
        VectorNorm(ord), norms::norm_of_lane, fails if "`ord` is NaN";
    "assert_eq!(tensor![3.0, -4.0].vector_norm(1.0).item(), 7.0);"
    "assert_eq!(tensor![[3.0, -4.0], [0.0, 2.0]].vector_norm_axis(Axis::<1>, f64::INFINITY), tensor![4.0, 2.0]);"

    /// Returns how many elements are not zero or false. NaN counts.
    count_nonzero, count_nonzero_axis() where [T: NumberOrBool] -> i64 = CountNonzero, norms::count_in_lane;
    "assert_eq!(tensor![3, 0, -1].count_nonzero().item(), 2);"
    "assert_eq!(tensor![[3, 0], [1, 1]].count_nonzero_axis(Axis::<0>), tensor![i64: 2, 1]);"

    /// Returns the middle element, or the mean of the two in the middle, as NumPy does; PyTorch takes the lower.
    /// It is NaN if an element is, or if there are none. Integers give `f32`.
    median, median_axis()<F> where [T: RealToFloat<Output = F>, F: Float] -> F = Quantile(0.5),
        statistics::median;
    "assert_eq!(tensor![7, 1, 4, 2].median().item(), 3.0);"
    "assert_eq!(tensor![[9.0, 1.0, 4.0]].median_axis(Axis::<1>), tensor![4.0]);"

    /// Returns the value that lies the fraction `q` of the way through the sorted elements, interpolating linearly
    /// between two. It is NaN if an element is, or if there are none. Integers give `f32`.
    #[doc(alias = "percentile")]
    quantile, quantile_axis(q: f64)<F> where [T: RealToFloat<Output = F>, F: Float] -> F = Quantile(q),
        statistics::quantile,
        fails if "`q` is not from 0 to 1";
    "assert_eq!(tensor![0.0, 20.0, 10.0].quantile(0.75).item(), 15.0);"
    "assert_eq!(tensor![[0.0, 1.0], [8.0, 5.0]].quantile_axis(Axis::<0>, 0.25), tensor![2.0, 2.0]);"

    /// Returns the greatest element, or NaN if there is one.
    max, max_axis() where [T: Ordered] -> T = // To compare with another value, call `maximum`.
        Primitive(ReduceOp::Max), lane::extreme::<true, T>, fails if "there is no element to pick";
    "assert_eq!(tensor![4, 9, 2].max().item(), 9);"
    "assert_eq!(tensor![[1, 8], [3, 4]].max_axis(Axis::<0>), tensor![3, 8]);"

    /// Returns the least element, or NaN if there is one.
    min, min_axis() where [T: Ordered] -> T = // To compare with another value, call `minimum`.
        Primitive(ReduceOp::Min), lane::extreme::<false, T>, fails if "there is no element to pick";
    "assert_eq!(tensor![4, 9, 2].min().item(), 2);"
    "assert_eq!(tensor![[1, 8], [3, 4]].min_axis(Axis::<0>), tensor![1, 4]);"

    /// Returns the row-major position of the first greatest element, or of the first NaN.
    argmax, argmax_axis() where [T: Ordered] -> i64 = Primitive(ReduceOp::ArgMax),
        lane::position::<true, T>, fails if "there is no element to pick";
    "assert_eq!(tensor![[4, 2], [9, 9]].argmax().item(), 2);"
    "assert_eq!(tensor![[1, 8], [4, 3]].argmax_axis(Axis::<1>), tensor![i64: 1, 0]);"

    /// Returns the row-major position of the first least element, or of the first NaN.
    argmin, argmin_axis() where [T: Ordered] -> i64 = Primitive(ReduceOp::ArgMin),
        lane::position::<false, T>, fails if "there is no element to pick";
    "assert_eq!(tensor![[4, 2], [9, 2]].argmin().item(), 1);"
    "assert_eq!(tensor![[1, 8], [4, 3]].argmin_axis(Axis::<1>), tensor![i64: 0, 1]);"

    /// Returns whether some element is true.
    any, any_axis() where [T: Logical] -> bool = Primitive(ReduceOp::Any),
        lane::any;
    "assert!(tensor![false, true].any().item());"
    "assert_eq!(tensor![[false, true], [false, false]].any_axis(Axis::<1>), tensor![true, false]);"

    /// Returns whether no element is false.
    all, all_axis() where [T: Logical] -> bool = Primitive(ReduceOp::All),
        lane::all;
    "assert!(!tensor![false, true].all().item());"
    "assert_eq!(tensor![[true, true], [true, false]].all_axis(Axis::<1>), tensor![true, false]);"
}
