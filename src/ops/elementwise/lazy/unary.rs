//! The unary methods and operators of an expression, generated from the table of kernels.

use std::ops::{Neg, Not};

use tenshape_macros::bounds_at;

use super::Lazy;
use super::node::{Given, Unary};
use crate::backend::builtin::{self, Attributes};
use crate::backend::{Backend, unary_kernels};
use crate::dtype::{Bits, Element, Number, Plain, Real, RealToFloat, ToFloat, ToReal};
use crate::ops::elementwise::unary::signature;
use crate::shape::Shape;
#[cfg(doc)]
use crate::tensor::Tensor;

macro_rules! lazy_method {
    (
        [$here:ident $Op:ident $name:ident($($attribute:ident: $V:ident),*)]
        $example:tt [$($generics:tt)*] $U:ty, $Bound:path
    ) => {
        #[doc = concat!("Records [`Tensor::", stringify!($name), "`].")]
        #[bounds_at($here $name)]
        #[inline]
        pub fn $name<$($generics)* $($V),*>(
            self $(, $attribute: $V)*
        ) -> Lazy<$U, S, B, Unary<builtin::$Op, Self, Given<($($V,)*), Attributes<$U>>>>
        where
            T: $Bound,
            $($V: Plain<$U>,)*
        {
            let attributes = Given(($($attribute,)*), |($($attribute,)*)| {
                Ok(builtin::pad([$(Plain::<$U>::into_element($attribute)?),*], <$U>::default()))
            });
            Lazy::new(self.unary(builtin::$Op, attributes))
        }
    };
}

macro_rules! define_methods {
    ($here:ident $(
        $(#[$doc:meta])*
        $Op:ident: $name:ident $attributes:tt $(or $twin:ident)?
        for $Rule:ident $(, $exact:ident)? $({ $($example:tt)+ })?;
    )+) => {
        /// # Elementwise functions
        impl<T: Element, S: Shape, B: Backend, E> Lazy<T, S, B, E> {
            $(signature!(lazy_method [$here $Op $name $attributes] $Rule [$($($example)+)?]);)+
        }
    };
}
unary_kernels!(define_methods, here);

macro_rules! operators {
    ($($Op:ident $name:ident for $Class:ident),+) => {$(
        impl<T: $Class, S: Shape, B: Backend, E> $Op for Lazy<T, S, B, E> {
            type Output = Lazy<T, S, B, Unary<builtin::$Op, Self, Given<(), Attributes<T>>>>;

            #[inline]
            fn $name(self) -> Self::Output {
                Lazy::new(self.unary(builtin::$Op, Given((), |()| Ok(Default::default()))))
            }
        }
    )+};
}
operators!(Neg neg for Number, Not not for Bits);
