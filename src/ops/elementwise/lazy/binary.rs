//! The ops on two operands, of which at least one is an expression.

use tenshape_macros::bounds_at;

use super::Lazy;
use super::node::{Binary, Constant, Given};
use crate::backend::{Backend, Cpu, JoinBackend};
use crate::cpu::elementwise::fused::Operation;
use crate::dtype::{BinaryOp, Element, Float, Number, Ordered, Real, RealToFloat};
use crate::error::Result;
use crate::ops::elementwise::operand::{IsValue, Operand, Side};
use crate::shape::{Broadcast, Shape};
use crate::tensor::Tensor;

pub mod ops {
    macro_rules! operations {
        ($($op:ident)+) => {$(
            #[derive(Clone, Copy)]
            pub struct $op;

            impl super::Operation for $op {
                const OP: super::BinaryOp = super::BinaryOp::$op;
            }
        )+};
    }
    operations!(Add Sub Mul Div Rem And Or Xor Maximum Minimum RemEuclid Pow Atan2 Hypot);
    operations!(FloorDiv FloorRem LogAddExp CopySign NextAfter Shl Shr);
}

/// What a [`Lazy`] of dtype `T` can meet: another one, or any [`Operand`]. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a lazy expression cannot take `{Self}` as an operand",
    label = "expected a tensor, a plain value, or another expression by value"
)]
#[expect(private_bounds, reason = "this seals the trait")]
pub trait Term<T>: Sealed {
    /// The operand that stands for this one in the same op on tensors, whose rules apply.
    type Eager;
    /// This operand as an expression.
    type Output;

    #[doc(hidden)]
    fn into_lazy(self) -> Self::Output
    where
        Self::Eager: Operand<T>;
}

trait Sealed {}

#[inline(always)]
fn convert<T, V: Operand<T>>(value: V) -> Result<T> {
    value.into_side().into_value()
}

#[inline(always)]
fn factor<T, V: Operand<T>>(value: V) -> Result<Option<f32>> {
    value.into_side().factor()
}

macro_rules! terms {
    ($([$($generics:tt)+] $term:ty as $eager:ty => $lazy:ty = $make:expr;)+) => {$(
        impl<$($generics)+> Sealed for $term {}

        #[diagnostic::do_not_recommend]
        impl<T, $($generics)+> Term<T> for $term {
            type Eager = $eager;
            type Output = $lazy;

            #[inline(always)]
            fn into_lazy(self) -> Self::Output
            where
                $eager: Operand<T>,
            {
                $make(self)
            }
        }
    )+};
}

terms! {
    [V: IsValue] V as V => Lazy<T, (), Cpu, Constant<V, T>> =
        |value| Lazy::new(Constant(Given(value, convert::<T, V>), factor::<T, V>));
    [U: Element, S: Shape, B: Backend] Tensor<U, S, B> as Self => Lazy<U, S, B, Self> = Lazy::new;
    [U: Element, S: Shape, B: Backend] &Tensor<U, S, B> as Self => Lazy<U, S, B, Self> = Lazy::new;
    [U: Element, S: Shape, B: Backend, E] Lazy<U, S, B, E> as Tensor<U, S, B> => Self = Self::from;
}

/// Implements an operator for an expression on the left of anything, or on the right of a tensor or a number.
macro_rules! lazy_operator {
    ($op:ident $class:ident $Trait:ident $method:ident) => {
        lazy_operator!(@impl [E, R: Term<T, Eager = X>, X] Lazy<T, S, B, E>, R as X,
            $op $class $Trait $method);
        lazy_operator!(@right Tensor<T, S, B>, $op $class $Trait $method);
        lazy_operator!(@right &Tensor<T, S, B>, $op $class $Trait $method);
    };
    (@right $left:ty, $($operator:tt)+) => {
        lazy_operator!(@impl #[diagnostic::do_not_recommend] [U: Element, Z: Shape, D: Backend, E] $left, Lazy<U, Z, D, E> as Tensor<U, Z, D>,
            $($operator)+);
    };
    (@impl $(#[$quiet:meta])? [$($generics:tt)+] $left:ty, $right:ty as $eager:ty,
        $op:ident $class:ident $Trait:ident $method:ident) => {
        $(#[$quiet])?
        impl<T: Element, S: Shape, B: Backend, $($generics)+> $Trait<$right> for $left
        where
            $eager: Operand<T, Output: $class>,
            S: Broadcast<<$eager as Operand<T>>::Shape>,
            B: JoinBackend<<$eager as Operand<T>>::Backend>,
        {
            type Output = Lazy<
                <$eager as Operand<T>>::Output,
                <S as Broadcast<<$eager as Operand<T>>::Shape>>::Output,
                <B as JoinBackend<<$eager as Operand<T>>::Backend>>::Output,
                Binary<ops::$op, <Self as Term<T>>::Output, <$right as Term<T>>::Output>,
            >;

            #[inline]
            fn $method(self, other: $right) -> Self::Output {
                Lazy::new(Term::<T>::into_lazy(self).binary(ops::$op, Term::<T>::into_lazy(other)))
            }
        }
    };
    (@number $(#[$quiet:meta])? [$($generics:tt)*] $number:ty, $dtype:ty, $op:ident $Trait:ident $method:ident) => {
        #[doc(hidden)]
        $(#[$quiet])?
        impl<S: Shape, B: Backend, E, $($generics)*> $Trait<Lazy<$dtype, S, B, E>> for $number {
            type Output =
                Lazy<$dtype, S, B, Binary<ops::$op, <Self as Term<$dtype>>::Output, Lazy<$dtype, S, B, E>>>;

            #[inline]
            fn $method(self, other: Lazy<$dtype, S, B, E>) -> Self::Output {
                Lazy::new(Term::<$dtype>::into_lazy(self).binary(ops::$op, other))
            }
        }
    };
}
pub(in crate::ops) use lazy_operator;

macro_rules! methods {
    ($($name:ident $(<$F:ident>)? $op:ident where [$($bounds:tt)+] -> $dtype:ty;)+) => {
        impl<T: Element, S: Shape, B: Backend, E> Lazy<T, S, B, E> {$(
            #[doc = concat!("Records [`Tensor::", stringify!($name), "`].")]
            #[bounds_at($name $name)]
            #[inline]
            pub fn $name<R, X, L, Z, D, U, O, C, $($F)?>(self, other: R) -> Lazy<$dtype, O, C, Binary<ops::$op, Self, L>>
            where
                R: Term<T, Eager = X, Output = L>,
                X: Operand<T, Output = U, Shape = Z, Backend = D>,
                S: Broadcast<Z, Output = O>,
                B: JoinBackend<D, Output = C>,
                $($bounds)+,
                D: Backend,
            {
                Lazy::new(self.binary(ops::$op, other.into_lazy()))
            }
        )+}
    };
}
methods! {
    maximum Maximum where [U: Ordered] -> U;
    minimum Minimum where [U: Ordered] -> U;
    pow Pow where [U: Number] -> U;
    rem_euclid RemEuclid where [U: Real] -> U;
    floor_divide FloorDiv where [U: Real] -> U;
    remainder FloorRem where [U: Real] -> U;
    logaddexp<F> LogAddExp where [U: RealToFloat<Output = F>, F: Float] -> F;
    copysign<F> CopySign where [U: RealToFloat<Output = F>, F: Float] -> F;
    nextafter NextAfter where [U: Float] -> U;
    atan2<F> Atan2 where [U: RealToFloat<Output = F>, F: Float] -> F;
    hypot<F> Hypot where [U: RealToFloat<Output = F>, F: Float] -> F;
}
