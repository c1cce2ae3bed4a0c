//! The lengths after a sliding window, as formulas on types. `settings.rs` has the same ones on numbers.
//!
//! A formula has a value only if all its axes are on the table. Method resolution then picks the inherent `__evaluate`,
//! and otherwise that of [`EvaluateLater`], so no caller needs a bound.

use std::marker::PhantomData;
use std::ops::{Add, Div, Mul, Rem, Sub};

use typenum::{Max, Min, UInt, UTerm};

use crate::shape::lengths::{Tabled, ToDim};
use crate::shape::{Dim, Dyn, Len, One};

/// A formula whose value the compiler can work out, as a typenum number.
pub trait Evaluate {
    type Number;
}

/// The length of an axis.
pub struct Of<D>(D);

impl<D: Tabled> Evaluate for Of<D> {
    type Number = D::Number;
}

macro_rules! operations {
    ($($Operation:ident $Trait:ident),+) => {$(
        pub struct $Operation<A, B>(A, B);

        impl<A: Evaluate<Number: $Trait<B::Number>>, B: Evaluate> Evaluate for $Operation<A, B> {
            type Number = <A::Number as $Trait<B::Number>>::Output;
        }
    )+};
}

operations!(Sum Add, Product Mul, Quotient Div, Remainder Rem, Least Min, Greatest Max);

/// `A - B`, or zero if that is negative.
pub struct Excess<A, B>(A, B);

impl<A: Evaluate, B: Evaluate, Difference> Evaluate for Excess<A, B>
where
    A::Number: Max<B::Number, Output: Sub<B::Number, Output = Difference>>,
{
    type Number = Difference;
}

pub type Distance<A, B> = Sum<Excess<A, B>, Excess<B, A>>;
pub type RoundedUp<A, Step> = Quotient<Excess<Sum<A, Of<Step>>, Of<One>>, Of<Step>>;

/// The length from a window's first tap to its last.
pub type Extent<Size, Dilation> = Sum<Product<Excess<Of<Size>, Of<One>>, Of<Dilation>>, Of<One>>;

/// One stride more than the room that a window has to move in.
type Room<Input, Extent, Stride, Before, After> =
    Excess<Sum<Sum<Of<Input>, Of<Stride>>, Sum<Of<Before>, Of<After>>>, Extent>;

pub type Floor<Input, Extent, Stride, Before, After> =
    Quotient<Room<Input, Extent, Stride, Before, After>, Of<Stride>>;

pub type Ceil<Input, Extent, Stride, Before, After> = Greatest<
    Floor<Input, Extent, Stride, Before, After>,
    RoundedUp<Least<Room<Input, Extent, Stride, Before, After>, Sum<Of<Input>, Of<Before>>>, Stride>,
>;

pub type Spread<Input, Extent, Stride, Before, After, Extra> = Excess<
    Sum<Product<Excess<Of<Input>, Of<One>>, Of<Stride>>, Sum<Extent, Of<Extra>>>,
    Sum<Of<Before>, Of<After>>,
>;

/// What is known of a formula's value, for the checks.
pub struct Zero;
pub struct Positive;
pub struct Unknown;

pub trait Signed {
    type Sign;
}

impl Signed for UTerm {
    type Sign = Zero;
}
impl<High, Bit> Signed for UInt<High, Bit> {
    type Sign = Positive;
}

pub struct Formula<E>(pub(super) PhantomData<E>);

impl<E: Evaluate<Number = Number>, Number: ToDim + Signed> Formula<E> {
    pub fn __evaluate(self) -> Value<Number::Output, Number::Sign> {
        Value(PhantomData)
    }
}

pub trait EvaluateLater: Sized {
    fn __evaluate(self) -> Value<Dyn, Unknown> {
        Value(PhantomData)
    }
}

impl<E> EvaluateLater for Formula<E> {}

/// The value of a formula, as the axis `D` and its sign.
pub struct Value<D, Sign>(PhantomData<(D, Sign)>);

impl<D, Sign> Clone for Value<D, Sign> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<D, Sign> Copy for Value<D, Sign> {}

impl<D: Dim, Sign> Value<D, Sign> {
    pub fn axis(self) -> D {
        D::default()
    }

    pub fn or_kept<Input, Factor>(self, input: Input, _: Factor) -> Choice<Input, Factor, D> {
        Choice(input, PhantomData)
    }
}

/// An axis that a stride or a count of groups scales: `Input` itself if `Factor` is known to be 1, and otherwise `Computed`.
pub struct Choice<Input, Factor, Computed>(Input, PhantomData<(Factor, Computed)>);

pub trait IsOne {}

impl IsOne for One {}
impl IsOne for Len<1> {}

impl<Input, Factor: IsOne, Computed> Choice<Input, Factor, Computed> {
    pub fn __choose(self) -> Input {
        self.0
    }
}

pub trait TakeComputed: Sized {
    type Computed: Dim;

    fn __choose(self) -> Self::Computed {
        Default::default()
    }
}

impl<Input, Factor, Computed: Dim> TakeComputed for Choice<Input, Factor, Computed> {
    type Computed = Computed;
}
