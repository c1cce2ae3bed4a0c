//! The lengths that `rearrange!` computes.
//!
//! As in `to![..]`, method resolution picks an inherent method if the lengths are on the table, and otherwise
//! the one of [`Uncomputed`], so generic callers need no bound.

use std::marker::PhantomData;
use std::ops::{Div, Rem};

use typenum::{Eq, IsEqual, True, U0, UInt};

use super::Marker;
use crate::shape::lengths::{Counted, Tabled, ToDim};
use crate::shape::message::Message;
use crate::shape::{Dim, Dyn, Flatten, SameDim, Shape};

/// An axis, and what the call says of its length.
pub struct Pair<D, Given>(PhantomData<(D, Given)>);

/// The axis `O` that comes of a [`Pair`], provided that `Outcome` is `True`.
pub struct Verdict<D, Given, Outcome, O>(PhantomData<(D, Given, Outcome, O)>);

/// Division, dispatched on the divisor, which is not zero.
pub trait Divides<Number> {
    type Quotient;
    /// Whether nothing is left over.
    type Exact;
}

impl<High, Bit, Number: Div<Self, Output: ToDim> + Rem<Self, Output: IsEqual<U0>>> Divides<Number>
    for UInt<High, Bit>
{
    type Quotient = <<Number as Div<Self>>::Output as ToDim>::Output;
    type Exact = Eq<<Number as Rem<Self>>::Output, U0>;
}

impl<X> Marker<X> {
    pub fn with<Given>(self, _: Marker<Given>) -> Pair<X, Given> {
        Pair(PhantomData)
    }

    pub fn factors(self) -> Pair<(), X> {
        Pair(PhantomData)
    }
}

impl<Factors: Flatten> Pair<(), Factors> {
    pub fn __product(self) -> Marker<Factors::Output> {
        Marker::NEW
    }
}

impl<D: Tabled, Given: Counted<Number = Divisor>, Divisor: Divides<D::Number>> Pair<D, Given> {
    pub fn __divide(self) -> Verdict<D, Given, Divisor::Exact, Divisor::Quotient> {
        Verdict(PhantomData)
    }
}

impl<D: Tabled<Number: IsEqual<Given::Number>>, Given: Counted> Pair<D, Given> {
    pub fn __compare(self) -> Verdict<D, Given, Eq<D::Number, Given::Number>, D> {
        Verdict(PhantomData)
    }
}

impl<D: SameDim<Given>, Given> Pair<D, Given> {
    /// The one of two axes that says more.
    pub fn __refine(self) -> Marker<D::Output> {
        Marker::NEW
    }
}

/// What is left to `cargo build` if the lengths are static, and otherwise to the run time.
pub trait Uncomputed<D, Given>: Sized {
    fn __product(self) -> Marker<Dyn> {
        Marker::NEW
    }

    fn __refine(self) -> Marker<D> {
        Marker::NEW
    }

    fn __divide(self) -> Verdict<D, Given, True, Dyn>
    where
        D: Dim,
        Given: Shape,
    {
        const {
            if let (Some(len), Some(given)) = (D::KIND.len(), Given::COUNT)
                && !len.is_multiple_of(given)
            {
                Message::new("an axis of ")
                    .number(len as i128)
                    .text(" does not divide by ")
                    .dims(Given::DIMS)
                    .fail()
            }
        }
        Verdict(PhantomData)
    }

    fn __compare(self) -> Verdict<D, Given, True, D>
    where
        D: Dim,
        Given: Shape,
    {
        const {
            if let (Some(len), Some(given)) = (D::KIND.len(), Given::COUNT)
                && len != given
            {
                Message::new("an axis of ")
                    .number(len as i128)
                    .text(" does not match ")
                    .dims(Given::DIMS)
                    .fail()
            }
        }
        Verdict(PhantomData)
    }
}

impl<D, Given> Uncomputed<D, Given> for Pair<D, Given> {}

#[diagnostic::on_unimplemented(
    message = "an axis of `{D}` does not divide by the lengths `{Given}`",
    label = "no whole length is left for the other axis in the parentheses"
)]
pub trait NoRemainder<D, Given, O> {
    type Output;
}

#[diagnostic::do_not_recommend]
impl<D, Given, O> NoRemainder<D, Given, O> for True {
    type Output = O;
}

#[diagnostic::on_unimplemented(
    message = "an axis of `{D}` does not match the lengths `{Given}`",
    label = "the lengths given for an axis must multiply to its own"
)]
pub trait Matches<D, Given> {
    type Output;
}

#[diagnostic::do_not_recommend]
impl<D, Given> Matches<D, Given> for True {
    type Output = D;
}

impl<D, Given, Outcome, Q> Verdict<D, Given, Outcome, Q> {
    pub fn without_remainder<O>(self) -> Marker<O>
    where
        Outcome: NoRemainder<D, Given, Q, Output = O>,
    {
        Marker::NEW
    }

    pub fn equal<O>(self) -> Marker<O>
    where
        Outcome: Matches<D, Given, Output = O>,
    {
        Marker::NEW
    }
}
