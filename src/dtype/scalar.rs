//! One number of any dtype, and the conversions that `cast` is made of.

use half::{bf16, f16};
use num_complex::Complex;

/// A number of any dtype, held exactly. `bool` is 0 or 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Scalar {
    Signed(i64),
    Unsigned(u64),
    Float(f64),
    Complex(f64, f64),
}

/// Conversion through [`Scalar`], which the optimiser reduces to the one `as` between the two types.
///
/// Users cannot name this trait, so it seals `Element`.
pub trait Convert: Sized {
    #[doc(hidden)]
    fn to_scalar(value: &Self) -> Scalar;
    /// Converts as `as` does. To `bool` it is `!= 0`; complex to real keeps the real part.
    #[doc(hidden)]
    fn from_scalar(scalar: Scalar) -> Self;
}

/// Casts one element. Neither side is `String`.
#[inline(always)]
pub fn convert<T: Convert, U: Convert>(value: &T) -> U {
    U::from_scalar(T::to_scalar(value))
}

macro_rules! primitives {
    ($($variant:ident: $($type:ty),+;)+) => {$($(
        impl Convert for $type {
            #[inline(always)]
            fn to_scalar(value: &Self) -> Scalar {
                Scalar::$variant(*value as _)
            }

            #[inline(always)]
            fn from_scalar(scalar: Scalar) -> Self {
                match scalar {
                    Scalar::Signed(x) => x as Self,
                    Scalar::Unsigned(x) => x as Self,
                    Scalar::Float(x) | Scalar::Complex(x, _) => x as Self,
                }
            }
        }
    )+)+};
}

primitives! {
    Signed: i8, i16, i32, i64, isize;
    Unsigned: u8, u16, u32, u64, usize;
    Float: f32, f64;
}

/// Narrows to `f32`, rounding to odd, so that a second rounding to half precision gives what one would.
#[inline(always)]
pub(crate) fn narrow_to_odd(scalar: Scalar) -> f32 {
    // An integer that `f64` cannot hold is first rounded to an odd multiple of 2048, which it can.
    let odd =
        |bits: u64, size: u64| if size >> 53 == 0 { bits } else { (bits | ((bits & 2047) + 2047)) & !2047 };
    let wide = match scalar {
        Scalar::Signed(x) => odd(x as u64, x.unsigned_abs()) as i64 as f64,
        Scalar::Unsigned(x) => odd(x, x) as f64,
        Scalar::Float(x) | Scalar::Complex(x, _) => x,
    };
    let near = wide as f32;
    let (is_over, is_under) = (f64::from(near).abs() > wide.abs(), f64::from(near).abs() < wide.abs());
    f32::from_bits((near.to_bits() - u32::from(is_over)) | u32::from(is_over | is_under))
}

macro_rules! halves {
    ($($type:ty),+) => {$(
        impl Convert for $type {
            #[inline(always)]
            fn to_scalar(value: &Self) -> Scalar {
                Scalar::Float(value.to_f32().into())
            }

            #[inline(always)]
            fn from_scalar(scalar: Scalar) -> Self {
                Self::from_f32(narrow_to_odd(scalar))
            }
        }
    )+};
}

halves!(f16, bf16);

impl<F: Convert + Copy + Default + Into<f64>> Convert for Complex<F> {
    #[inline(always)]
    fn to_scalar(value: &Self) -> Scalar {
        Scalar::Complex(value.re.into(), value.im.into())
    }

    #[inline(always)]
    fn from_scalar(scalar: Scalar) -> Self {
        let im = if let Scalar::Complex(_, im) = scalar { convert(&im) } else { F::default() };
        Self::new(F::from_scalar(scalar), im)
    }
}

impl Convert for bool {
    #[inline(always)]
    fn to_scalar(value: &Self) -> Scalar {
        Scalar::Signed((*value).into())
    }

    #[inline(always)]
    fn from_scalar(scalar: Scalar) -> Self {
        match scalar {
            Scalar::Signed(x) => x != 0,
            Scalar::Unsigned(x) => x != 0,
            Scalar::Float(x) => x != 0.0,
            Scalar::Complex(re, im) => re != 0.0 || im != 0.0,
        }
    }
}

impl Convert for String {
    fn to_scalar(_: &Self) -> Scalar {
        unreachable!("the typed front end never casts a string")
    }

    fn from_scalar(_: Scalar) -> Self {
        unreachable!("the typed front end never casts to a string")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn half_precision_is_rounded_once() {
        let above_a_tie = 1.0 + 2f64.powi(-11) + 2f64.powi(-40);
        assert_eq!(convert::<_, f16>(&above_a_tie).to_f64(), 1.0 + 2f64.powi(-10));
        let below_a_tie = 1.0 + 3.0 * 2f64.powi(-11) - 2f64.powi(-40);
        assert_eq!(convert::<_, f16>(&-below_a_tie).to_f64(), -1.0 - 2f64.powi(-10));
        assert_eq!(
            convert::<i64, bf16>(&((1 << 60) + (1 << 52) + 1)).to_f64(),
            2f64.powi(60) + 2f64.powi(53)
        );
        assert_eq!(convert::<_, bf16>(&1e300), bf16::INFINITY);
        assert_eq!(convert::<_, bf16>(&-1e-300).to_bits(), bf16::NEG_ZERO.to_bits());
        assert!(convert::<_, f16>(&f64::NAN).is_nan());
    }
}
