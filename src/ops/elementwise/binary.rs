//! The elementwise methods that take a second operand. Each broadcasts and upcasts as the operators do.

use super::broadcast::{binary, compare};
use super::operand::Operand;
use crate::backend::{Backend, JoinBackend};
use crate::dtype::{BinaryOp, Comparison, Element, Float, Number, Ordered, Real, RealToFloat};
use crate::error::{Result, fallible};
use crate::shape::{Broadcast, Shape};
use crate::tensor::Tensor;

/// A row is the docs and the example, the method, the bounds on the common dtype `U`, the result's dtype,
/// and the body.
macro_rules! binary_methods {
    ($($(#[$doc:meta])+ $example:literal $name:ident $(<$more:ident>)? where [$($bounds:tt)+] -> $dtype:ty
        = $run:ident::<$working:ty>($($arguments:expr),+);)+) => {
        impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {$(
            $(#[$doc])+
            ///
            /// # Panics
            ///
            /// If lengths known only at run time do not broadcast, or a plain integer does not fit the dtype.
            ///
            /// # Examples
            ///
            /// ```
            /// # use tenshape::prelude::*;
            #[doc = $example]
            /// ```
            #[fallible]
            #[inline]
            pub fn $name<R, Z, D, U, O, C, $($more)?>(&self, other: R) -> Result<Tensor<$dtype, O, C>>
            where
                R: Operand<T, Output = U, Shape = Z, Backend = D>,
                S: Broadcast<Z, Output = O>,
                B: JoinBackend<D, Output = C>,
                $($bounds)+,
                O: Shape,
                C: Backend,
                D: Backend,
            {
                $run::<T, _, _, $working, O, C>($($arguments,)+ self, other.into_side())
            }
        )+}
    };
}

binary_methods! {
    /// Returns the greater of each pair. NaN on either side gives NaN.
    "assert_eq!(tensor![1, 5].maximum(3), tensor![3, 5]);"
    maximum where [U: Ordered] -> U = binary::<U>(BinaryOp::Maximum);

    /// Returns the lesser of each pair. NaN on either side gives NaN.
    "assert_eq!(tensor![1, 5].minimum(&tensor![2, 4]), tensor![1, 4]);"
    minimum where [U: Ordered] -> U = binary::<U>(BinaryOp::Minimum);

    /// Raises each element to a power. Integers wrap, and refuse a negative exponent.
    "assert_eq!(tensor![-3.0, -2.0, 0.0].pow(&tensor![2, 3, 0]), tensor![9.0, -8.0, 1.0]);"
    pow where [U: Number] -> U = binary::<U>(BinaryOp::Pow);

    /// Returns the remainders that are never negative. Rust's `%`, which tensors have too, takes the sign of the
    /// dividend, and [`Self::remainder`] that of the divisor. An integer divisor of zero is refused.
    "assert_eq!(tensor![-7, 7].rem_euclid(3), tensor![2, 1]);"
    rem_euclid where [U: Real] -> U = binary::<U>(BinaryOp::RemEuclid);

    /// Returns the quotients rounded down: Python's `//`. An integer divisor of zero is refused.
    #[doc(alias("floor_div", "div_floor"))]
    "assert_eq!(tensor![-7, 7].floor_divide(2), tensor![-4, 3]);"
    floor_divide where [U: Real] -> U = binary::<U>(BinaryOp::FloorDiv);

    /// Returns the remainders of [`Self::floor_divide`], which have the sign of the divisor: Python's `%`. An
    /// integer divisor of zero is refused.
    #[doc(alias("mod"))]
    "assert_eq!(tensor![-7, 7].remainder(&tensor![3, -3]), tensor![2, -2]);"
    remainder where [U: Real] -> U = binary::<U>(BinaryOp::FloorRem);

    /// Returns `ln(exp(self) + exp(other))`, without overflow on the way. Integers give `f32`.
    "assert_eq!(tensor![1000.0, 0.0].logaddexp(0.0), tensor![1000.0, std::f32::consts::LN_2]);"
    logaddexp<F> where [U: RealToFloat<Output = F>, F: Float] -> F = binary::<F>(BinaryOp::LogAddExp);

    /// Returns the size of each element with the sign bit of `other`. Integers give `f32`.
    "assert_eq!(tensor![2.0, -3.0].copysign(&tensor![-0.0, 5.0]), tensor![-2.0, 3.0]);"
    copysign<F> where [U: RealToFloat<Output = F>, F: Float] -> F = binary::<F>(BinaryOp::CopySign);

    /// Returns the float that comes next after each element in the direction of `other`, or `other` if the two are equal.
    #[doc(alias("next_after"))]
    "assert_eq!(tensor![1.0, 2.0].nextafter(2.0), tensor![1.0 + f32::EPSILON, 2.0]);"
    nextafter where [U: Float] -> U = binary::<U>(BinaryOp::NextAfter);

    /// Returns the angle of each point `(other, self)`, in radians from -π to π. Integers give `f32`.
    "assert_eq!(tensor![1.0, 0.0].atan2(0.0), tensor![std::f32::consts::FRAC_PI_2, 0.0]);"
    atan2<F> where [U: RealToFloat<Output = F>, F: Float] -> F = binary::<F>(BinaryOp::Atan2);

    /// Returns `sqrt(self² + other²)`, without overflow on the way. Integers give `f32`.
    "assert_eq!(tensor![3.0, 0.0].hypot(4), tensor![5.0, 4.0]);"
    hypot<F> where [U: RealToFloat<Output = F>, F: Float] -> F = binary::<F>(BinaryOp::Hypot);

    /// Returns `self == other` for each pair. NaN equals nothing. `==` compares whole tensors.
    "assert_eq!(tensor![1, 2].equal(2), tensor![false, true]);"
    equal where [U: Element] -> bool = compare::<U>(Comparison::Equal, false);

    /// Returns `self != other` for each pair.
    "assert_eq!(tensor![\"a\", \"b\"].not_equal(\"a\"), tensor![false, true]);"
    not_equal where [U: Element] -> bool = compare::<U>(Comparison::NotEqual, false);

    /// Returns `self < other` for each pair. It is false if either is NaN, as are the three below.
    "assert_eq!(tensor![1, 2, 3].less(2), tensor![true, false, false]);"
    less where [U: Ordered] -> bool = compare::<U>(Comparison::Less, false);

    /// Returns `self <= other` for each pair.
    "assert_eq!(tensor![1, 2, 3].less_equal(2), tensor![true, true, false]);"
    less_equal where [U: Ordered] -> bool = compare::<U>(Comparison::LessEqual, false);

    /// Returns `self > other` for each pair.
    "assert_eq!(tensor![1, 2, 3].greater(2), tensor![false, false, true]);"
    greater where [U: Ordered] -> bool = compare::<U>(Comparison::Less, true);

    /// Returns `self >= other` for each pair.
    "assert_eq!(tensor![1, 2, 3].greater_equal(2), tensor![false, true, true]);"
    greater_equal where [U: Ordered] -> bool = compare::<U>(Comparison::LessEqual, true);
}
