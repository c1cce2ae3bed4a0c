//! The common dtype of two tensors: one table, read by the type checker and at run time.

use half::{bf16, f16};
use num_complex::Complex;

use super::{DType, Element, Float, Number};

/// The dtype in which two tensors meet.
///
/// The table is PyTorch's: any float beats any integer, so `i32` with `f32` is `f32`, and within a kind the
/// result is the smallest dtype that holds both. `u64` with a signed integer, and `String` with anything
/// else, have no common dtype and do not compile.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// assert_eq!(<i32 as Upcast<f32>>::Output::DTYPE, DType::F32);
/// assert_eq!(tensor![u8: 200] + tensor![i8: 100], tensor![i16: 300]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` and `{Rhs}` have no common dtype",
    label = "these operands cannot be upcast to one type",
    note = "pick the result type yourself with `.cast::<T>()` on one side"
)]
pub trait Upcast<Rhs: Element>: Element {
    /// The common dtype.
    type Output: Element;
}

#[diagnostic::do_not_recommend]
impl<T: Element> Upcast<T> for T {
    type Output = T;
}

/// A common dtype that is the left operand's own, `T`, so that the result can be stored there.
#[diagnostic::on_unimplemented(
    message = "cannot store `{Self}` results in a tensor of `{T}`",
    label = "the left's dtype stays as it is",
    note = "`.cast::<{T}>()` the right side, or build a new tensor"
)]
pub trait Stays<T> {}

#[diagnostic::do_not_recommend]
impl<T> Stays<T> for T {}

macro_rules! both_ways {
    ([$($generics:tt)*] $left:ty, $right:ty => $output:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Upcast<$right> for $left {
            type Output = $output;
        }
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Upcast<$left> for $right {
            type Output = $output;
        }
    };
}

/// The rows for a whole class are blanket impls, so that generic code can use them with no clause.
macro_rules! table {
    (
        $(any $class:ident (|$dtype:ident| $member:expr) beats $($loser:ty),+;)+
        pairs { $($left:ty, $($right:ty),+ => $output:ty;)+ }
    ) => {
        $($(both_ways!([T: $class] T, $loser => T);)+)+
        $($(both_ways!([] $left, $right => $output);)+)+

        impl DType {
            /// The run-time form of [`Upcast`].
            pub(crate) fn upcast(self, other: Self) -> Option<Self> {
                let row = |a: Self, b: Self| {
                    $(let $dtype = a;
                    if $member && [$(<$loser>::DTYPE),+].contains(&b) {
                        return Some(a);
                    })+
                    $(if a == <$left>::DTYPE && [$(<$right>::DTYPE),+].contains(&b) {
                        return Some(<$output>::DTYPE);
                    })+
                    (a == b).then_some(a)
                };
                row(self, other).or_else(|| row(other, self))
            }
        }
    };
}

table! {
    any Number (|dtype| !matches!(dtype, Self::Bool | Self::String)) beats bool;
    any Float (|dtype| dtype.is_float()) beats i8, i16, i32, i64, u8, u16, u32, u64;
    pairs {
        u16, u8 => u16;
        u32, u8, u16 => u32;
        u64, u8, u16, u32 => u64;
        i16, i8, u8 => i16;
        i32, i8, i16, u8, u16 => i32;
        i64, i8, i16, i32, u8, u16, u32 => i64;
        u8, i8 => i16;
        u16, i8, i16 => i32;
        u32, i8, i16, i32 => i64;
        f16, bf16 => f32;
        f32, f16, bf16 => f32;
        f64, f16, bf16, f32 => f64;
        Complex<f32>, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32 => Complex<f32>;
        Complex<f32>, f64 => Complex<f64>;
        Complex<f64>, i8, i16, i32, i64, u8, u16, u32, u64, f16, bf16, f32, f64, Complex<f32> => Complex<f64>;
    }
}
