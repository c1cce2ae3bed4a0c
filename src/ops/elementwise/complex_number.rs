//! Arithmetic between real floats and a plain complex number of their precision, which gives complex numbers.
//!
//! The number is no [`Operand`](super::operand::Operand) of such a tensor, since those keep its dtype. It is treated as
//! a tensor of rank 0. Tying its precision to the tensor's lets the compiler infer the type of `Complex::I`.

use std::ops::{Add, Div, Mul, Sub};

use half::{bf16, f16};
use num_complex::Complex;

use super::lazy::Lazy;
use crate::backend::Backend;
use crate::shape::Shape;
use crate::tensor::Tensor;

macro_rules! operators {
    ($($dtype:ty => $part:ty),+) => {$(
        operators!(@each [] Tensor<$dtype, S, B>, $part);
        operators!(@each ['a,] &'a Tensor<$dtype, S, B>, $part);
        operators!(@each [E,] Lazy<$dtype, S, B, E>, $part);
    )+};
    (@each $generics:tt $real:ty, $part:ty) => {
        operators!(@impl $generics $real, $part, Add add);
        operators!(@impl $generics $real, $part, Sub sub);
        operators!(@impl $generics $real, $part, Mul mul);
        operators!(@impl $generics $real, $part, Div div);
    };
    (@impl [$($generics:tt)*] $real:ty, $part:ty, $Trait:ident $method:ident) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)* S: Shape, B: Backend> $Trait<Complex<$part>> for $real {
            type Output = <Self as $Trait<Tensor<Complex<$part>, ()>>>::Output;

            #[inline]
            #[track_caller]
            fn $method(self, other: Complex<$part>) -> Self::Output {
                $Trait::$method(self, Tensor::scalar(other))
            }
        }

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($generics)* S: Shape, B: Backend> $Trait<$real> for Complex<$part> {
            type Output = <Tensor<Self, ()> as $Trait<$real>>::Output;

            #[inline]
            #[track_caller]
            fn $method(self, other: $real) -> Self::Output {
                $Trait::$method(Tensor::scalar(self), other)
            }
        }
    };
}

operators!(f16 => f32, bf16 => f32, f32 => f32, f64 => f64);
