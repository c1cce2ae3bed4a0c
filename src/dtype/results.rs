//! The dtype that an op on one tensor returns.

use half::{bf16, f16};
use num_complex::Complex;

use super::{Element, Float, Inexact, Number, NumberOrBool, Real};

/// The dtype of `exp`, `mean` and their kin: `f32` for integers, otherwise the same.
#[diagnostic::on_unimplemented(
    message = "this op needs numbers, but the dtype is `{Self}`",
    label = "not defined for `{Self}`",
    note = "`cast::<f32>()` turns `bool` into 0 and 1"
)]
pub trait ToFloat: Element {
    /// The result's dtype.
    type Output: Inexact;
}

/// As [`ToFloat`], for the ops that complex numbers lack, such as `erf` and `softmax`.
#[diagnostic::on_unimplemented(
    message = "this op needs real numbers, but the dtype is `{Self}`",
    label = "not defined for `{Self}`",
    note = "`cast::<f32>()` turns `bool` into 0 and 1; `re()` and `abs()` make complex numbers real"
)]
pub trait RealToFloat: Element {
    /// The result's dtype.
    type Output: Float;
}

/// The dtype of `abs`, `re` and `im`: that of a complex number's parts, otherwise the same.
#[diagnostic::on_unimplemented(
    message = "this op needs numbers, but the dtype is `{Self}`",
    label = "not defined for `{Self}`",
    note = "`cast::<i32>()` or `cast::<f32>()` turns `bool` into 0 and 1"
)]
pub trait ToReal: Element {
    /// The result's dtype.
    type Output: Real;
}

/// The dtype of `eig` and `fft`: `Complex<f64>` for `f64` and for itself, otherwise `Complex<f32>`.
#[diagnostic::on_unimplemented(
    message = "this op needs numbers, but the dtype is `{Self}`",
    label = "not defined for `{Self}`",
    note = "`cast::<f32>()` turns `bool` into 0 and 1"
)]
pub trait ToComplex: Element {
    /// The result's dtype.
    type Output: Inexact + ToComplex<Output = <Self as ToComplex>::Output>;
}

/// The dtype of sums and products: `i64` for `bool` and the 8- and 16-bit integers, otherwise the same.
#[diagnostic::on_unimplemented(
    message = "this op needs numbers or `bool`, but the dtype is `{Self}`",
    label = "not defined for `{Self}`"
)]
pub trait ToTotal: Element {
    /// The result's dtype.
    type Output: Number;
}

macro_rules! results {
    ($($rule:ident for $($type:ty),+ => $output:ty;)+) => {$($(
        #[diagnostic::do_not_recommend]
        impl $rule for $type {
            type Output = $output;
        }
    )+)+};
}

results! {
    ToFloat for i8, i16, i32, i64, u8, u16, u32, u64 => f32;
    ToFloat for f16, bf16, f32, f64, Complex<f32>, Complex<f64> => Self;
    RealToFloat for i8, i16, i32, i64, u8, u16, u32, u64 => f32;
    RealToFloat for f16, bf16, f32, f64 => Self;
    ToReal for i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64 => Self;
    ToReal for Complex<f32> => f32;
    ToReal for Complex<f64> => f64;
    ToComplex for i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, Complex<f32> => Complex<f32>;
    ToComplex for f64, Complex<f64> => Complex<f64>;
    ToTotal for bool, i8, i16, u8, u16 => i64;
    ToTotal for i32, i64, u32, u64, f16, bf16, f32, f64, Complex<f32>, Complex<f64> => Self;
}

/// The pairs of dtypes that `cast` converts between.
#[diagnostic::on_unimplemented(
    message = "cannot cast `{Self}` to `{U}`",
    label = "no such conversion",
    note = "for complex to real, say which you mean: `re()`, `im()` or `abs()`; for strings, use `map`"
)]
pub trait CastTo<U: Element>: Element {}

#[diagnostic::do_not_recommend]
impl<T: Real, U: NumberOrBool> CastTo<U> for T {}
#[diagnostic::do_not_recommend]
impl<U: NumberOrBool> CastTo<U> for bool {}
#[diagnostic::do_not_recommend]
impl<F, G> CastTo<Complex<G>> for Complex<F>
where
    Self: Element,
    Complex<G>: Element,
{
}
#[diagnostic::do_not_recommend]
impl<F> CastTo<bool> for Complex<F> where Self: Element {}
#[diagnostic::do_not_recommend]
impl CastTo<String> for String {}
