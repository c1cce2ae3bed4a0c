//! The trait of all element types.

use std::fmt::Debug;
use std::panic::{RefUnwindSafe, UnwindSafe};

use half::{bf16, f16};
use num_complex::Complex;

use super::{Absorb, Arithmetic, Convert, DType};

/// A type that a tensor can hold: `bool`, `i8` to `i64`, `u8` to `u64`, [`f16`](struct@f16), [`bf16`],
/// `f32`, `f64`, `Complex<f32>`, `Complex<f64>` or `String`. The trait is sealed.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn first<T: Element, N: Dim>(x: &Tensor<T, shape![N]>) -> T {
///     x[[0]].clone()
/// }
/// assert_eq!(first(&tensor!["a", "b"]), "a");
/// assert_eq!(u8::DTYPE, DType::U8);
/// ```
#[diagnostic::on_unimplemented(
    message = "a tensor cannot hold `{Self}`",
    label = "not a dtype",
    note = "the dtypes are `bool`, `i8` to `i64`, `u8` to `u64`, `f16`, `bf16`, `f32`, `f64`, `Complex<f32>`, `Complex<f64>` and `String`",
    note = "convert a `usize` with `as i64`"
)]
pub trait Element:
    Clone
    + Debug
    + Default
    + PartialEq
    + Send
    + Sync
    + Unpin
    + UnwindSafe
    + RefUnwindSafe
    + 'static
    + Absorb<Self>
    + Convert
    + Arithmetic
{
    /// This type as a value.
    const DTYPE: DType;
}

macro_rules! elements {
    ($($type:ty => $dtype:ident),+) => {$(
        #[diagnostic::do_not_recommend]
        impl Element for $type {
            const DTYPE: DType = DType::$dtype;
        }
    )+};
}

elements! {
    bool => Bool, i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64,
    f16 => F16, bf16 => BF16, f32 => F32, f64 => F64, Complex<f32> => C64, Complex<f64> => C128,
    String => String
}
