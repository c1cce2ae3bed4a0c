//! The binary operators, in all their forms, and their `try_` twins.

use std::ops::{
    Add, AddAssign, BitAnd, BitAndAssign, BitOr, BitOrAssign, BitXor, BitXorAssign, Div, DivAssign, Mul,
    MulAssign, Rem, RemAssign, Shl, ShlAssign, Shr, ShrAssign, Sub, SubAssign,
};

use half::{bf16, f16};
use num_complex::Complex;
use tenshape_macros::bounds_at;

use super::broadcast::{binary, binary_assign};
use super::lazy::{Binary, Expression, Lazy, Term, lazy_operator, ops};
use super::operand::{Operand, Side, Value};
use crate::backend::{Backend, JoinBackend, WritesInto};
use crate::dtype::{Absorb, BinaryOp, Bits, Element, Float, Integer, Number, NumberOrBool, Real, Stays};
use crate::error::{Report, Result};
use crate::shape::{Broadcast, BroadcastTo, Shape, Structure};
use crate::tensor::Tensor;

/// An operator of up to this many static elements is always inlined, since a call would be much of its time.
const MOST_INLINED: usize = 64;

/// The body of an operator whose result has the shape `$O`. The optimiser chooses whether to inline a larger one.
macro_rules! operate {
    ($op:ident $method:ident, $T:ty, $O:ty, $a:expr, $b:expr) => {
        if const { cfg!(debug_assertions) || matches!(<$O>::COUNT, Some(..=MOST_INLINED)) } {
            binary::<$T, _, _, _, _, _>(BinaryOp::$op, $a, $b).in_op(stringify!($method)).or_panic()
        } else {
            $method::<$T, _, _, _, _, _>($a, $b)
        }
    };
}

macro_rules! operators {
    ($($symbol:literal $op:ident, $class:ident: $Trait:ident $method:ident $twin:ident,
        $Assign:ident $assign:ident $assign_twin:ident;)+) => {$(
        #[inline]
        #[track_caller]
        fn $method<T, A, Z, U: Element, O: Shape, C: Backend>(a: A, b: Z) -> Tensor<U, O, C>
        where
            A: Side<T, Backend: JoinBackend<Z::Backend, Output = C>>,
            Z: Side<T>,
        {
            binary(BinaryOp::$op, a, b).in_op(stringify!($method)).or_panic()
        }

        operators!(@for Tensor<T, S, B>, $op $class $Trait $method);
        operators!(@for &Tensor<T, S, B>, $op $class $Trait $method);
        lazy_operator!($op $class $Trait $method);

        impl<T: $class, S: Shape, B: Backend, R: Operand<T>> $Assign<R> for Tensor<T, S, B>
        where
            R::Output: Stays<T>,
            R::Shape: BroadcastTo<S>,
            R::Backend: WritesInto<B>,
        {
            #[inline]
            #[track_caller]
            fn $assign(&mut self, other: R) {
                binary_assign(BinaryOp::$op, self, other.into_side()).in_op(stringify!($assign)).or_panic();
            }
        }

        #[diagnostic::do_not_recommend]
        impl<T: $class, S: Shape, B: Backend, U: Element, Z, D, E> $Assign<Lazy<U, Z, D, E>> for Tensor<T, S, B>
        where
            Tensor<U, Z, D>: Operand<T, Output: Stays<T>>,
            Z: Shape + BroadcastTo<S>,
            D: WritesInto<B>,
            E: Expression<U, Z, D>,
        {
            #[inline]
            #[track_caller]
            fn $assign(&mut self, other: Lazy<U, Z, D, E>) {
                other.update(BinaryOp::$op, self).in_op(stringify!($assign)).or_panic();
            }
        }

        impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
            #[doc = concat!("As `&self ", $symbol, " other`, but returns an error where that panics.")]
            #[bounds_at($twin $twin)]
            #[inline]
            pub fn $twin<R, Z, D, U, O, C>(&self, other: R) -> Result<Tensor<U, O, C>>
            where
                R: Operand<T, Output = U, Shape = Z, Backend = D>,
                S: Broadcast<Z, Output = O>,
                B: JoinBackend<D, Output = C>,
                U: $class,
                O: Shape,
                C: Backend,
                D: Backend,
            {
                binary::<T, _, _, U, O, C>(BinaryOp::$op, self, other.into_side()).in_op(stringify!($method))
            }

            #[doc = concat!("As `self ", $symbol, "= other`, but returns an error where that panics. ")]
            #[doc = "Either way, a failure leaves this tensor as it was."]
            #[bounds_at($assign_twin $assign_twin)]
            #[inline]
            pub fn $assign_twin<R, Z, D, U>(&mut self, other: R) -> Result<()>
            where
                R: Operand<T, Output = U, Shape = Z, Backend = D>,
                T: $class,
                U: Stays<T>,
                Z: BroadcastTo<S>,
                D: WritesInto<B>,
            {
                binary_assign(BinaryOp::$op, self, other.into_side()).in_op(stringify!($assign))
            }
        }
    )+};
    (@for $left:ty, $op:ident $class:ident $Trait:ident $method:ident) => {
        impl<T: Element, S: Shape, B: Backend, R: Operand<T>> $Trait<R> for $left
        where
            R::Output: $class,
            S: Broadcast<R::Shape>,
            B: JoinBackend<R::Backend>,
        {
            type Output =
                Tensor<R::Output, <S as Broadcast<R::Shape>>::Output, <B as JoinBackend<R::Backend>>::Output>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $method(self, other: R) -> Self::Output {
                operate!($op $method, T, <S as Broadcast<R::Shape>>::Output, self, other.into_side())
            }
        }
    };
}

// One call for each, since rustc may quote a whole call in an error.
operators! { "+" Add, NumberOrBool: Add add try_add, AddAssign add_assign try_add_assign; }
operators! { "-" Sub, Number: Sub sub try_sub, SubAssign sub_assign try_sub_assign; }
operators! { "*" Mul, NumberOrBool: Mul mul try_mul, MulAssign mul_assign try_mul_assign; }
operators! { "/" Div, Number: Div div try_div, DivAssign div_assign try_div_assign; }
operators! { "%" Rem, Real: Rem rem try_rem, RemAssign rem_assign try_rem_assign; }
operators! { "&" And, Bits: BitAnd bitand try_bitand, BitAndAssign bitand_assign try_bitand_assign; }
operators! { "|" Or, Bits: BitOr bitor try_bitor, BitOrAssign bitor_assign try_bitor_assign; }
operators! { "^" Xor, Bits: BitXor bitxor try_bitxor, BitXorAssign bitxor_assign try_bitxor_assign; }
operators! { "<<" Shl, Integer: Shl shl try_shl, ShlAssign shl_assign try_shl_assign; }
operators! { ">>" Shr, Integer: Shr shr try_shr, ShrAssign shr_assign try_shr_assign; }

/// A number on the left. For each dtype, a literal must match exactly one of these impls, or the result's type
/// stays open and no method can be chained on.
macro_rules! number_on_the_left {
    ($([$($generics:tt $number:ty => $dtype:ty),+]: $operators:tt;)+) => {
        $($(number_on_the_left!(@each $generics $number, $dtype, $operators);)+)+
    };
    (@each $generics:tt $number:ty, $dtype:ty, [$($op:ident $Trait:ident $method:ident),+]) => {$(
        number_on_the_left!(@impl $generics $number, $dtype, Tensor<$dtype, S, B>, $op $Trait $method);
        number_on_the_left!(@impl $generics $number, $dtype, &Tensor<$dtype, S, B>, $op $Trait $method);
        lazy_operator!(@number #[diagnostic::do_not_recommend] $generics $number, $dtype, $op $Trait $method);
    )+};
    (@impl [$($generics:tt)*] $number:ty, $dtype:ty, $tensor:ty, $op:ident $Trait:ident $method:ident) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<S: Shape, B: Backend, $($generics)*> $Trait<$tensor> for $number {
            type Output = Tensor<$dtype, S, B>;

            #[cfg_attr(not(debug_assertions), inline(always))]
            #[track_caller]
            fn $method(self, other: $tensor) -> Self::Output {
                operate!($op $method, $dtype, S, Value(self), other)
            }
        }
    };
}

number_on_the_left! {
    [[] bool => bool]: [And BitAnd bitand, Or BitOr bitor, Xor BitXor bitxor];
    [
        [] i8 => i8, [] i16 => i16, [] i32 => i32, [] i64 => i64,
        [] u8 => u8, [] u16 => u16, [] u32 => u32, [] u64 => u64
    ]: [
        Add Add add, Sub Sub sub, Mul Mul mul, Div Div div, Rem Rem rem,
        And BitAnd bitand, Or BitOr bitor, Xor BitXor bitxor, Shl Shl shl, Shr Shr shr
    ];
    [
        [] f16 => f16, [] bf16 => bf16, [] f32 => f32, [] f64 => f64,
        [] f64 => f16, [] f64 => bf16, [T: Float] i32 => T
    ]: [Add Add add, Sub Sub sub, Mul Mul mul, Div Div div, Rem Rem rem];
    [
        [] Complex<f32> => Complex<f32>, [] f32 => Complex<f32>, [] i32 => Complex<f32>,
        [] Complex<f64> => Complex<f64>, [] f64 => Complex<f64>, [] i32 => Complex<f64>
    ]: [Add Add add, Sub Sub sub, Mul Mul mul, Div Div div];
}

/// No dtype implements this. It words the error for a float on the left of a tensor that has no impl above.
#[diagnostic::on_unimplemented(
    message = "a float cannot stand on the left of a tensor of `{Self}`",
    label = "a plain number takes the tensor's dtype",
    note = "`.cast::<f32>()` the tensor first; in code over `T: Float`, put the number on the right"
)]
pub trait AfterFloat: NumberOrBool + Absorb<f64> {}

/// Impls that never apply, without which rustc would list every other impl of the operator.
macro_rules! refused_floats {
    ($($Trait:ident $method:ident),+) => {$(
        refused_floats!(@impl Tensor<T, S, B>, $Trait $method);
        refused_floats!(@impl &Tensor<T, S, B>, $Trait $method);
        lazy_operator!(@number [T: AfterFloat] f64, T, $Trait $Trait $method);
    )+};
    (@impl $tensor:ty, $Trait:ident $method:ident) => {
        #[doc(hidden)]
        impl<T: AfterFloat, S: Shape, B: Backend> $Trait<$tensor> for f64 {
            type Output = Tensor<T, S, B>;

            fn $method(self, other: $tensor) -> Self::Output {
                binary::<T, _, _, _, _, _>(BinaryOp::$Trait, Value(self), other).or_panic()
            }
        }
    };
}

refused_floats!(Add add, Sub sub, Mul mul, Div div, Rem rem);
