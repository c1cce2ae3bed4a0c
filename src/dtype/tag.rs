//! Dtypes as run-time values.

use std::fmt;

/// The element type of a tensor, as a value. It displays as the Rust type is written.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// assert_eq!(tensor![1, 2].dtype(), DType::I32);
/// assert_eq!(DType::C64.to_string(), "Complex<f32>");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum DType {
    /// `bool`
    Bool,
    /// `i8`
    I8,
    /// `i16`
    I16,
    /// `i32`
    I32,
    /// `i64`
    I64,
    /// `u8`
    U8,
    /// `u16`
    U16,
    /// `u32`
    U32,
    /// `u64`
    U64,
    /// [`f16`](struct@crate::f16), IEEE half precision
    F16,
    /// [`bf16`](crate::bf16), the upper half of an `f32`
    BF16,
    /// `f32`
    F32,
    /// `f64`
    F64,
    /// `Complex<f32>`, NumPy's `complex64`
    C64,
    /// `Complex<f64>`, NumPy's `complex128`
    C128,
    /// `String`
    String,
}

impl DType {
    /// Returns whether this is an integer dtype, signed or not.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert!(DType::U8.is_integer() && !DType::Bool.is_integer());
    /// ```
    #[must_use]
    #[inline]
    pub const fn is_integer(self) -> bool {
        matches!(
            self,
            Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::U8 | Self::U16 | Self::U32 | Self::U64
        )
    }

    /// Returns whether this is a real float dtype, of any precision.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert!(DType::BF16.is_float() && !DType::C64.is_float());
    /// ```
    #[must_use]
    #[inline]
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::BF16 | Self::F32 | Self::F64)
    }

    #[inline]
    pub(crate) const fn is_half(self) -> bool {
        matches!(self, Self::F16 | Self::BF16)
    }

    /// Returns whether this is a complex dtype.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert!(DType::C64.is_complex() && !DType::F64.is_complex());
    /// ```
    #[must_use]
    #[inline]
    pub const fn is_complex(self) -> bool {
        matches!(self, Self::C64 | Self::C128)
    }

    /// The dtype in which arithmetic on this one runs: `f32` for half precision.
    pub(crate) const fn working(self) -> Self {
        match self {
            Self::F16 | Self::BF16 => Self::F32,
            other => other,
        }
    }

    /// A float or complex dtype that holds this one's values exactly, or as nearly as any does.
    pub(crate) const fn widened(self) -> Self {
        match self {
            Self::Bool | Self::I8 | Self::I16 | Self::U8 | Self::U16 => Self::F32,
            Self::I32 | Self::I64 | Self::U32 | Self::U64 => Self::F64,
            other => other.working(),
        }
    }

    /// The dtype in which sums and products of this one accumulate.
    pub(crate) const fn accumulator(self) -> Self {
        match self {
            Self::Bool | Self::I8 | Self::I16 | Self::U8 | Self::U16 => Self::I64,
            other => other.working(),
        }
    }
}

impl fmt::Display for DType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Bool => "bool",
            Self::I8 => "i8",
            Self::I16 => "i16",
            Self::I32 => "i32",
            Self::I64 => "i64",
            Self::U8 => "u8",
            Self::U16 => "u16",
            Self::U32 => "u32",
            Self::U64 => "u64",
            Self::F16 => "f16",
            Self::BF16 => "bf16",
            Self::F32 => "f32",
            Self::F64 => "f64",
            Self::C64 => "Complex<f32>",
            Self::C128 => "Complex<f64>",
            Self::String => "String",
        })
    }
}

/// Evaluates an expression with a type alias bound to the element type of a run-time dtype.
///
/// `with_dtype!(dtype, T => size_of::<T>())` covers every dtype. `with_dtype!(dtype, T in real => ..)`
/// covers one class (`integer`, `float`, `real`, `number`, `numeric`, `ordered`, `bits`) or a list
/// (`[F32 F64]`); the caller has ruled the others out.
macro_rules! with_dtype {
    ($dtype:expr, $T:ident => $body:expr) => {
        with_dtype!($dtype, $T in [Bool I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64 C64 C128 String] => $body)
    };
    ($dtype:expr, $T:ident in integer => $body:expr) => {
        with_dtype!($dtype, $T in [I8 I16 I32 I64 U8 U16 U32 U64] => $body)
    };
    ($dtype:expr, $T:ident in bits => $body:expr) => {
        with_dtype!($dtype, $T in [Bool I8 I16 I32 I64 U8 U16 U32 U64] => $body)
    };
    ($dtype:expr, $T:ident in float => $body:expr) => {
        with_dtype!($dtype, $T in [F16 BF16 F32 F64] => $body)
    };
    ($dtype:expr, $T:ident in real => $body:expr) => {
        with_dtype!($dtype, $T in [I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64] => $body)
    };
    ($dtype:expr, $T:ident in number => $body:expr) => {
        with_dtype!($dtype, $T in [I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64 C64 C128] => $body)
    };
    ($dtype:expr, $T:ident in numeric => $body:expr) => {
        with_dtype!($dtype, $T in [Bool I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64 C64 C128] => $body)
    };
    ($dtype:expr, $T:ident in ordered => $body:expr) => {
        with_dtype!($dtype, $T in [Bool I8 I16 I32 I64 U8 U16 U32 U64 F16 BF16 F32 F64 String] => $body)
    };
    ($dtype:expr, $T:ident in [$($variant:ident)+] => $body:expr) => {
        match $dtype {
            $($crate::dtype::DType::$variant => {
                type $T = with_dtype!(@type $variant);
                $body
            })+
            #[allow(unreachable_patterns)]
            other => unreachable!("the typed front end admits no {other} here"),
        }
    };
    (@type Bool) => { bool };
    (@type I8) => { i8 };
    (@type I16) => { i16 };
    (@type I32) => { i32 };
    (@type I64) => { i64 };
    (@type U8) => { u8 };
    (@type U16) => { u16 };
    (@type U32) => { u32 };
    (@type U64) => { u64 };
    (@type F16) => { ::half::f16 };
    (@type BF16) => { ::half::bf16 };
    (@type F32) => { f32 };
    (@type F64) => { f64 };
    (@type C64) => { ::num_complex::Complex<f32> };
    (@type C128) => { ::num_complex::Complex<f64> };
    (@type String) => { String };
}
pub(crate) use with_dtype;
