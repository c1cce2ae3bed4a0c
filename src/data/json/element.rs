//! One JSON value as an element of each dtype.

use std::cmp::Ordering;
use std::str::FromStr;

use half::{bf16, f16};
use num_complex::Complex;

use super::decimal::Decimal;
use crate::dtype::{DType, Element, Float, convert};

/// Why a value is not an element.
pub(super) enum Refusal {
    /// It is of another kind than this.
    Expected(&'static str),
    /// It is of the right kind, but outside this dtype.
    Unfit(DType),
}

pub(super) trait FromJson: Element {
    /// Converts the text of one value, which is known to be JSON.
    fn from_token(token: &str) -> Result<Self, Refusal>;
}

#[inline]
fn number<T: Element>(token: &str, parse: impl FnOnce(&str) -> Option<T>) -> Result<T, Refusal> {
    match token.as_bytes().first() {
        Some(b'-' | b'0'..=b'9') => parse(token).ok_or(Refusal::Unfit(T::DTYPE)),
        _ => Err(Refusal::Expected("a number")),
    }
}

#[inline]
fn integer<T: FromStr + TryFrom<i128>>(token: &str) -> Option<T> {
    token.parse().ok().or_else(|| Decimal::new(token).to_integer()?.try_into().ok())
}

#[inline]
fn float<T: Float + FromStr>(token: &str) -> Option<T> {
    token.parse().ok().filter(|x: &T| x.is_finite())
}

#[inline]
fn complex<T: Float + FromStr>(token: &str) -> Option<Complex<T>> {
    float(token).map(|re| Complex::new(re, T::zero()))
}

/// Rounding to `f64` first misleads only if it lands on a tie of the half type; the digits then break the tie.
fn half<T: Float>(token: &str) -> Option<T> {
    let near: f64 = token.parse().ok()?;
    let (inner, outer) = (near.abs().next_down().copysign(near), near.abs().next_up().copysign(near));
    let is_tie = f64::from(near as f32) == near && convert::<_, T>(&inner) != convert::<_, T>(&outer);
    // No `f32` has more than 112 significant digits, so these are all of them.
    let order = is_tie.then(|| Decimal::new(token).cmp_magnitude(&Decimal::new(&format!("{near:.112e}"))));
    let rounded: T = convert(&match order {
        Some(Ordering::Less) => inner,
        Some(Ordering::Greater) => outer,
        _ => near,
    });
    rounded.is_finite().then_some(rounded)
}

macro_rules! numbers {
    ($($parse:ident: $($type:ty),+;)+) => {$($(
        impl FromJson for $type {
            #[inline]
            fn from_token(token: &str) -> Result<Self, Refusal> {
                number(token, $parse)
            }
        }
    )+)+};
}

numbers! {
    integer: i8, i16, i32, i64, u8, u16, u32, u64;
    half: f16, bf16;
    float: f32, f64;
    complex: Complex<f32>, Complex<f64>;
}

impl FromJson for bool {
    fn from_token(token: &str) -> Result<Self, Refusal> {
        token.parse().map_err(|_| Refusal::Expected("true or false"))
    }
}

impl FromJson for String {
    fn from_token(token: &str) -> Result<Self, Refusal> {
        if !token.starts_with('"') {
            return Err(Refusal::Expected("a string"));
        }
        // JSON can spell half of a surrogate pair, which is no character.
        serde_json::from_str(token).map_err(|_| Refusal::Unfit(DType::String))
    }
}
