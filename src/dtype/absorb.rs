//! Plain numbers, which take the dtype of the tensor that they meet.

use half::{bf16, f16};
use num_complex::Complex;

use super::{Convert, DType, Element, Inexact, Number, convert};
use crate::error::{Error, Result, error};
use crate::seal::Seal;

/// The plain values of type `V` that can stand for an element of this dtype.
///
/// Every number takes integers, floats and complex numbers take floats, and `String` takes `&str`.
#[diagnostic::on_unimplemented(
    message = "a plain `{V}` does not fit a tensor of `{Self}`",
    label = "a plain value takes the tensor's dtype",
    note = "`.cast::<f32>()` the tensor first, or write a value of its dtype"
)]
pub trait Absorb<V>: Convert {
    #[doc(hidden)]
    const SEAL: Seal;

    /// Converts the value, or fails if it is an integer outside this dtype's range.
    #[doc(hidden)]
    fn absorb(value: V) -> Result<Self>;

    /// The value, if it is a number, as the factor or the divisor of half precision.
    #[doc(hidden)]
    fn factor(value: &V) -> Option<f32>;
}

/// A plain value that can stand for an element of `T`: [`Absorb`] seen from the value's side.
///
/// Parameters are bounded by this one. Under `T: Float`, the bound `T: Absorb<V>` would infer `V` to be `T`
/// before looking at the argument.
pub trait Plain<T> {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn into_element(self) -> Result<T>;
}

impl<V, T: Absorb<V>> Plain<T> for V {
    const SEAL: Seal = Seal;

    #[inline(always)]
    fn into_element(self) -> Result<T> {
        T::absorb(self)
    }
}

#[cold]
fn out_of_range(value: i128, dtype: DType) -> Error {
    error!(Value, "{value} does not fit the tensor's dtype, {dtype}")
}

macro_rules! integers {
    ($($value:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<T: Number> Absorb<$value> for T {
            const SEAL: Seal = Seal;

            #[inline(always)]
            fn absorb(value: $value) -> Result<T> {
                let element: T = convert(&value);
                let held = match T::DTYPE {
                    DType::U64 => i128::from(convert::<T, u64>(&element)),
                    _ => i128::from(convert::<T, i64>(&element)),
                };
                let overflows = T::DTYPE == DType::F16 && convert::<T, f32>(&element).is_infinite();
                if overflows || (T::DTYPE.is_integer() && held != value as i128) {
                    return Err(out_of_range(value as i128, T::DTYPE));
                }
                Ok(element)
            }

            #[inline(always)]
            fn factor(value: &$value) -> Option<f32> {
                Some(*value as f32)
            }
        }
    )+};
}

integers!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

macro_rules! infallible {
    ($([$($generics:tt)*] $dtype:ty: $value:ty => $convert:expr, $factor:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Absorb<$value> for $dtype {
            const SEAL: Seal = Seal;

            #[inline(always)]
            fn absorb(value: $value) -> Result<Self> {
                Ok($convert(value))
            }

            #[inline(always)]
            fn factor(value: &$value) -> Option<f32> {
                $factor(value)
            }
        }
    )+};
}

#[inline(always)]
fn cast<V: Element, T: Element>(value: V) -> T {
    convert(&value)
}

#[inline(always)]
fn real<V: Element>(value: &V) -> Option<f32> {
    Some(convert(value))
}

infallible! {
    [T: Inexact] T: f16 => cast, real;
    [T: Inexact] T: bf16 => cast, real;
    [T: Inexact] T: f32 => cast, real;
    [T: Inexact] T: f64 => cast, real;
    [] Complex<f32>: Complex<f32> => cast, |_| None;
    [] Complex<f32>: Complex<f64> => cast, |_| None;
    [] Complex<f64>: Complex<f32> => cast, |_| None;
    [] Complex<f64>: Complex<f64> => cast, |_| None;
    [] bool: bool => Self::from, |_| None;
    [] String: String => Self::from, |_| None;
    [] String: &str => Self::from, |_| None;
}
