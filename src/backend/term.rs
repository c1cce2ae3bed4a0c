//! Arrays with operators, so that a rule reads as its formula. A failure is carried along to the end.

use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Sub};

use super::{Array, Primitives, ReduceOp, UnaryOp};
use crate::dtype::{BinaryOp, Comparison, Scalar};
use crate::error::Result;
use crate::storage::AxisSet;

pub struct Term<B: Primitives>(pub Result<Array<B>>);

/// A term, or a number that takes the dtype and backend of the array that it meets.
pub trait Beside<B: Primitives> {
    fn beside(self, other: &Array<B>) -> Result<Array<B>>;
}

impl<B: Primitives> Beside<B> for Term<B> {
    fn beside(self, _: &Array<B>) -> Result<Array<B>> {
        self.0
    }
}

impl<B: Primitives> Beside<B> for Scalar {
    fn beside(self, other: &Array<B>) -> Result<Array<B>> {
        other.scalar(self)
    }
}

impl<B: Primitives> Beside<B> for f64 {
    fn beside(self, other: &Array<B>) -> Result<Array<B>> {
        other.scalar(Scalar::Float(self))
    }
}

impl<B: Primitives> Term<B> {
    /// Takes an array, in its working dtype. Its buffer may be reused.
    pub fn new(x: Array<B>) -> Self {
        let working = x.dtype.working();
        Self(x.cast(working))
    }

    pub fn of(x: &Array<B>) -> Self {
        Self::new(x.clone())
    }

    fn with(self, other: impl Beside<B>, op: impl FnOnce(Array<B>, Array<B>) -> Result<Array<B>>) -> Self {
        Self(self.0.and_then(|x| other.beside(&x).and_then(|other| op(x, other))))
    }

    pub fn unary(self, op: UnaryOp) -> Self {
        Self(self.0.and_then(|x| x.unary(op)))
    }

    pub fn binary(self, op: BinaryOp, other: impl Beside<B>) -> Self {
        self.with(other, |a, b| a.binary(op, b))
    }

    /// The product of the chain rule, which is zero if either factor is, whatever the other.
    pub fn times(self, other: impl Beside<B>) -> Self {
        self.binary(BinaryOp::MulOrZero, other)
    }

    /// As [`Self::times`], by the reciprocal.
    pub fn over(self, other: impl Beside<B>) -> Self {
        self.binary(BinaryOp::DivOrZero, other)
    }

    pub fn square(self) -> Self {
        self.unary(UnaryOp::Square)
    }

    pub fn equal(self, other: impl Beside<B>) -> Self {
        self.with(other, |a, b| a.compare(Comparison::Equal, b))
    }

    pub fn less(self, other: impl Beside<B>) -> Self {
        self.with(other, |a, b| a.compare(Comparison::Less, b))
    }

    pub fn at_most(self, other: impl Beside<B>) -> Self {
        self.with(other, |a, b| a.compare(Comparison::LessEqual, b))
    }

    pub fn at_least(self, other: impl Beside<B>) -> Self {
        self.with(other, |a, b| b.compare(Comparison::LessEqual, a))
    }

    /// This term where `mask` is true, and `other` elsewhere. Unlike a product with the mask, it drops NaN.
    pub fn if_else(self, mask: Self, other: impl Beside<B>) -> Self {
        self.with(other, |a, b| mask.0?.select(a, b))
    }

    /// This term where `mask` is false, and `other` elsewhere.
    pub fn unless(self, mask: Self, other: impl Beside<B>) -> Self {
        self.with(other, |a, b| mask.0?.select(b, a))
    }

    /// Leaves the axes in place, as does `mean`.
    pub fn sum(self, axes: AxisSet) -> Self {
        Self(self.0.and_then(|x| x.reduce(ReduceOp::Sum, axes)))
    }

    pub fn mean(self, axes: AxisSet) -> Self {
        Self(self.0.and_then(|x| x.mean(axes)))
    }
}

impl<B: Primitives> Neg for Term<B> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary(UnaryOp::Neg)
    }
}

macro_rules! operators {
    ($($Trait:ident $method:ident $op:ident),+) => {$(
        impl<B: Primitives, R: Beside<B>> $Trait<R> for Term<B> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.binary(BinaryOp::$op, other)
            }
        }
    )+};
}

operators!(Add add Add, Sub sub Sub, Mul mul Mul, Div div Div, BitAnd bitand And, BitOr bitor Or);

impl<B: Primitives> Term<B> {
    /// `number - self`. An operator on `f64` would be listed in users' compile errors.
    pub fn taken_from(self, number: f64) -> Self {
        self.with(number, |x, number| number.binary(BinaryOp::Sub, x))
    }
}
