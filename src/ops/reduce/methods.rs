//! The reducing methods: `sum()` gives rank 0, and `sum_axis(axes)` keeps the other axes.

use tenshape_macros::bounds_at;

use super::ddof::IntoDdof;
use super::formulas::Reduction::{self, Primitive, Quantile};
use crate::backend::Statistic::{LogSumExp, Mean, Norm, Std, Var};
use crate::backend::{Backend, ReduceOp};
use crate::cpu::reduce::reduce_small;
use crate::cpu::traversal::fixed::gather;
use crate::dtype::{
    Element, Float, Inexact, Logical, Number, Ordered, RealToFloat, ToFloat, ToReal, ToTotal,
};
use crate::error::{Report, Result, fallible};
use crate::shape::{AxesOf, Shape};
use crate::storage::{AxisSet, FIXED_RANK, FixedLayout, Output, Slabs, Stack};
use crate::tensor::lane::{self, Formula, Lane};
use crate::tensor::{Tensor, statistics};

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// `formula`, with its `argument`, is `reduction` on one lane of a fixed tensor.
    #[inline(always)]
    fn reduce_all<U: Element, X>(
        &self,
        reduction: Reduction,
        formula: Formula<T, X, U>,
        argument: X,
    ) -> Result<Tensor<U, (), B>> {
        if const { Self::FIXED } {
            if const { Self::FIXED_COUNT == 0 || size_of::<X>() != 0 } {
                reduction.check(S::DIMS, AxisSet::all(S::DIMS.len()))?;
            }
            let stack = &mut Stack::new();
            return Tensor::fixed_full(formula(
                &Lane::new(self.row_major(stack), 0, 1, Self::FIXED_COUNT),
                argument,
            ));
        }
        if const { Self::MAY_BE_SMALL && !T::DTYPE.is_half() }
            && let Primitive(
                op @ (ReduceOp::Sum | ReduceOp::Max | ReduceOp::Min | ReduceOp::Any | ReduceOp::All),
            ) = reduction
            && let Some(elements) = self.small_elements()
        {
            let mut result = Tensor::inline_from_fn(|_| U::default());
            Output::overwrite(result.inline_elements_mut(), |output| reduce_small(op, elements, output));
            return Ok(result);
        }
        reduction.run(self.array(), AxisSet::all(self.rank()), false, U::DTYPE).map(Tensor::from_array)
    }

    #[inline(always)]
    fn reduce_along<At, A: AxesOf<S, At>, U: Element, X: Copy>(
        &self,
        reduction: Reduction,
        axes: A,
        formula: Formula<T, X, U>,
        argument: X,
    ) -> Result<Tensor<U, A::Output, B>> {
        let axes = axes.resolve_set(self.dims())?;
        if const { Self::FIXED && Tensor::<U, A::Output, B>::FIXED } {
            if const { Self::FIXED_COUNT == 0 || size_of::<X>() != 0 } {
                reduction.check(S::DIMS, axes)?;
            }
            let (stack, moved) = (&mut Stack::new(), &mut Stack::new());
            let (mut elements, slabs) = (self.row_major(stack), Slabs::new(S::DIMS, axes));
            if const { S::DIMS.len() > 2 } && !axes.is_adjacent() {
                elements = moved_last(elements, S::DIMS, axes, moved);
            }
            return Tensor::fixed_with(
                #[inline(always)]
                |results| lane::reduce(elements, slabs, results, formula, argument),
            );
        }
        reduction.run(self.array(), axes, A::KEEP, U::DTYPE).map(Tensor::from_array)
    }
}

/// Copies the row-major elements of the shape `dims`, with `axes` moved after the others.
fn moved_last<'a, T: Element>(
    elements: &[T],
    dims: &[usize],
    axes: AxisSet,
    stack: &'a mut Stack<T>,
) -> &'a [T] {
    let (mut order, mut moved) = ([0; FIXED_RANK], [0; FIXED_RANK]);
    for (place, axis) in (0..dims.len()).filter(|&axis| !axes.contains(axis)).chain(axes.iter()).enumerate() {
        (order[place], moved[place]) = (axis, dims[axis]);
    }
    gather(elements, &moved[..dims.len()], &FixedLayout::row_major(dims).permute(&order), stack)
}

#[inline(always)]
fn var<T: Element, U: Element>(lane: &Lane<'_, T>, (ddof,): (impl IntoDdof,)) -> U {
    statistics::var(lane, (ddof.into_ddof(),))
}

#[inline(always)]
fn std<T: Element, U: Element>(lane: &Lane<'_, T>, (ddof,): (impl IntoDdof,)) -> U {
    statistics::std(lane, (ddof.into_ddof(),))
}

/// A row is the docs, the two methods with any further argument, the dtype bounds, the result's dtype, the
/// reduction and its formula for a lane, what else makes it fail if anything does, and an example for each method.
macro_rules! reductions {
    ($($(#[$doc:meta])+ $whole:ident, $along:ident ($($argument:ident: $Argument:ty)?) $(<$($generic:ident),+>)?
        where [$($bounds:tt)+] -> $dtype:ty = $reduction:expr, $formula:path $(, fails if $cause:literal)?;
        $example:literal $example_along:literal)+) => {
        impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {$(
            reductions! {
                @whole [$($cause)?] [$(#[$doc])+] $example
                $whole [$($($generic),+)?] ($($argument: $Argument)?) [$($bounds)+] $dtype, $reduction, $formula
            }

            #[doc = concat!("As [`Self::", stringify!($whole), "`], along one axis or a tuple of them.")]
            /// They are removed, or with [`Keep`](crate::Keep) around them, left at length 1.
            ///
            /// # Panics
            ///
            /// If an axis given at run time is not there or is repeated.
            $(#[doc = concat!("Also if ", $cause, ".")])?
            ///
            /// # Examples
            ///
            /// ```
            /// # use tenshape::prelude::*;
            #[doc = $example_along]
            /// ```
            #[fallible]
            #[inline]
            pub fn $along<At, O: Shape, $($($generic),+)?>(
                &self,
                axes: impl AxesOf<S, At, Output = O>,
                $($argument: $Argument,)?
            ) -> Result<Tensor<$dtype, O, B>>
            where
                $($bounds)+
            {
                self.reduce_along($reduction.into(), axes, $formula, ($($argument,)?))
            }
        )+}
    };
    (@whole [] [$($docs:tt)+] $example:literal
        $name:ident [$($generic:ident),*] ($($argument:ident: $Argument:ty)?) [$($bounds:tt)+] $dtype:ty, $reduction:expr, $formula:path) => {
        $($docs)+
        #[doc = concat!("\n# Examples\n\n```\n# use tenshape::prelude::*;\n", $example, "\n```")]
        #[bounds_at($name $name)]
        #[must_use]
        #[inline]
        #[track_caller]
        pub fn $name<$($generic),*>(&self $(, $argument: $Argument)?) -> Tensor<$dtype, (), B>
        where
            $($bounds)+
        {
            self.reduce_all($reduction.into(), $formula, ($($argument,)?)).in_op(stringify!($name)).or_panic()
        }
    };
    (@whole [$cause:literal] [$($docs:tt)+] $example:literal
        $name:ident [$($generic:ident),*] ($($argument:ident: $Argument:ty)?) [$($bounds:tt)+] $dtype:ty, $reduction:expr, $formula:path) => {
        $($docs)+
        #[doc = concat!("\n# Panics\n\nIf ", $cause, ".")]
        #[doc = concat!("\n# Examples\n\n```\n# use tenshape::prelude::*;\n", $example, "\n```")]
        #[fallible]
        #[inline]
        pub fn $name<$($generic),*>(&self $(, $argument: $Argument)?) -> Result<Tensor<$dtype, (), B>>
        where
            $($bounds)+
        {
            self.reduce_all($reduction.into(), $formula, ($($argument,)?))
        }
    };
}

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
    /// their number less `ddof`. NumPy's default is [`Ddof(0)`](crate::Ddof), and PyTorch's is `Ddof(1)`. A plain
    /// `usize` means the same, and is not an axis. Integers give `f32`.
    var, var_axis(ddof: impl IntoDdof)<F> where [T: RealToFloat<Output = F>, F: Float] -> F =
        Var { ddof: ddof.into_ddof() }, var;
    "use tenshape::Ddof;\n\nassert_eq!(tensor![1.0, 3.0].var(Ddof(1)).item(), 2.0);"
    "use tenshape::Ddof;\n\nassert_eq!(tensor![[1.0, 5.0], [3.0, 5.0]].var_axis(Axis::<0>, Ddof(0)), tensor![1.0, 0.0]);"

    /// Returns the standard deviation of all elements: the square root of [`Self::var`].
    std, std_axis(ddof: impl IntoDdof)<F> where [T: RealToFloat<Output = F>, F: Float] -> F =
        Std { ddof: ddof.into_ddof() }, std;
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
    max, max_axis() where [T: Ordered] -> T = Primitive(ReduceOp::Max),
        lane::extreme::<true, T>, fails if "there is no element to pick";
    "assert_eq!(tensor![4, 9, 2].max().item(), 9);"
    "assert_eq!(tensor![[1, 8], [3, 4]].max_axis(Axis::<0>), tensor![3, 8]);"

    /// Returns the least element, or NaN if there is one.
    min, min_axis() where [T: Ordered] -> T = Primitive(ReduceOp::Min),
        lane::extreme::<false, T>, fails if "there is no element to pick";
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
