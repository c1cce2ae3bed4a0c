//! Classes of dtypes. An op is bounded by the class that it is defined on, and that class words the error.

use std::fmt::Display;
use std::iter::{Product, Sum};

use half::{bf16, f16};
use num_complex::Complex;

use super::{Element, RealToFloat, ToFloat, ToReal, ToTotal};

/// Every dtype but `String`: those that have `+` and `*`. On `bool` these are "or" and "and".
#[diagnostic::on_unimplemented(
    message = "this op needs numbers or `bool`, but the dtype is `{Self}`",
    label = "not defined for `{Self}`",
    note = "`map` and `apply` take any dtype"
)]
pub trait NumberOrBool: Element + Copy + Display + ToTotal {}

/// The dtypes that have an order: all but the complex ones.
#[diagnostic::on_unimplemented(
    message = "`{Self}` values have no order",
    label = "this op compares elements",
    note = "compare `abs()`, `re()` or `im()` instead"
)]
pub trait Ordered: Element + PartialOrd {}

/// The dtypes that have `&`, `|`, `^` and `!`: `bool` and the integers.
#[diagnostic::on_unimplemented(
    message = "bitwise ops need `bool` or integers, but the dtype is `{Self}`",
    label = "not defined for `{Self}`",
    note = "a comparison such as `not_equal(0)` gives a `bool` tensor"
)]
pub trait Bits: NumberOrBool + Ordered {}

/// The dtype of masks: `bool` alone.
#[diagnostic::on_unimplemented(
    message = "this op needs `bool`, but the dtype is `{Self}`",
    label = "not a mask",
    note = "a comparison such as `not_equal(0)` gives a `bool` tensor; to pick by position, use `take` or `slice`"
)]
pub trait Logical: Bits {}

/// The integer, float and complex dtypes.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn twice_less_one<T: Number, S: Shape>(x: &Tensor<T, S>) -> Tensor<T, S> {
///     x + x - 1
/// }
/// assert_eq!(twice_less_one(&tensor![1, 2]), tensor![1, 3]);
/// ```
#[diagnostic::on_unimplemented(
    message = "this op needs numbers, but the dtype is `{Self}`",
    label = "not defined for `{Self}`",
    note = "`cast::<i32>()` or `cast::<f32>()` turns `bool` into 0 and 1"
)]
pub trait Number: NumberOrBool + num_traits::NumAssign + Sum + Product + ToFloat + ToReal {}

/// The integer and float dtypes.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn range<T: Real, S: Shape>(x: &Tensor<T, S>) -> T {
///     (x.max() - x.min()).item()
/// }
/// assert_eq!(range(&tensor![4, -1, 2]), 5);
/// ```
#[diagnostic::on_unimplemented(
    message = "this op needs real numbers, but the dtype is `{Self}`",
    label = "not defined for `{Self}`",
    note = "`cast` turns `bool` into numbers; `re()` and `abs()` make complex numbers real"
)]
pub trait Real: Number + Ordered + num_traits::NumCast + RealToFloat + ToReal<Output = Self> {}

/// The integer dtypes, `i8` to `i64` and `u8` to `u64`.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn is_odd<T: Integer, S: Shape>(x: &Tensor<T, S>) -> Tensor<bool, S> {
///     (x & 1).equal(1)
/// }
/// assert_eq!(is_odd(&tensor![3, 4]), tensor![true, false]);
/// ```
#[diagnostic::on_unimplemented(
    message = "expected integers, but the dtype is `{Self}`",
    label = "not an integer dtype",
    note = "`cast::<i64>()` converts; to pick elements by a `bool` mask, use `filter` or `select`"
)]
pub trait Integer:
    Real + Bits + num_traits::PrimInt + ToFloat<Output = f32> + RealToFloat<Output = f32>
{
}

/// The float and complex dtypes.
#[diagnostic::on_unimplemented(
    message = "this op needs floats or complex numbers, but the dtype is `{Self}`",
    label = "not defined for `{Self}`",
    note = "`cast::<f32>()` the tensor first"
)]
pub trait Inexact: Number + ToFloat<Output = Self> + ToTotal<Output = Self> {}

/// The real float dtypes: [`f16`](struct@f16), [`bf16`], `f32` and `f64`.
///
/// It is the only bound that generic numeric code needs: a `T: Float` tensor takes every real op, meets
/// plain numbers, and meets `bool` and integer tensors as `T`.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn masked_half<T: Float, S: Shape>(x: &Tensor<T, S>, keep: &Tensor<bool, S>) -> Tensor<T, S> {
///     x * keep * 0.5
/// }
/// assert_eq!(masked_half(&tensor![f64: 4, 6], &tensor![true, false]), tensor![f64: 2, 0]);
/// ```
#[diagnostic::on_unimplemented(
    message = "this op needs real floats, but the dtype is `{Self}`",
    label = "not defined for `{Self}`",
    note = "write a plain number as a float, `0.0` and not `0`; a tensor needs `cast::<f32>()` first"
)]
pub trait Float:
    Real
    + Inexact
    + num_traits::Float
    + num_traits::FloatConst
    + num_traits::FromPrimitive
    + RealToFloat<Output = Self>
{
}

macro_rules! classes {
    ($([$($type:ty),+]: $classes:tt;)+) => {$($(classes!(@one $type: $classes);)+)+};
    (@one $type:ty: [$($class:ident)+]) => {$(
        #[diagnostic::do_not_recommend]
        impl $class for $type {}
    )+};
}

classes! {
    [bool]: [NumberOrBool Ordered Bits Logical];
    [i8, i16, i32, i64, u8, u16, u32, u64]: [NumberOrBool Ordered Bits Number Real Integer];
    [f16, bf16, f32, f64]: [NumberOrBool Ordered Number Real Inexact Float];
    [Complex<f32>, Complex<f64>]: [NumberOrBool Number Inexact];
    [String]: [Ordered];
}
