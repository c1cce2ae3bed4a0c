//! The types of `einsum!` and `rearrange!`.
//!
//! A macro cannot see its operands' types. So it takes each shape apart, checks the axes and puts the result
//! together by calling methods of a zero-sized [`Marker`], and leaves the rest to inference. A check that fails
//! leaves its result's type unknown, which silences everything that depends on it.

mod factors;

use std::marker::PhantomData;

pub use factors::Uncomputed;

use super::rank::{HasFirst, Then};
use super::{Broadcast, Dim, Dyn, DynShape, IntoLength, One, Push, SameDim, Shape, for_each_rank};

/// An axis or a shape, as a value.
pub struct Marker<X>(PhantomData<X>);

pub const NO_AXES: Marker<()> = Marker::NEW;
pub const UNIT_AXIS: Marker<One> = Marker::NEW;

impl<X> Clone for Marker<X> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<X> Copy for Marker<X> {}

/// A length that `rearrange!` was given, and its axis.
pub fn given<D>(length: impl IntoLength<Output = D>) -> (usize, Marker<D>) {
    (length.length(), Marker::NEW)
}

impl<X> Marker<X> {
    pub(crate) const NEW: Self = Self(PhantomData);

    /// This marker, whose type stays unknown for as long as that of `Earlier` does.
    pub fn after<Earlier: Release<X, Output = O>, O>(self, _: Marker<Earlier>) -> Marker<O> {
        Marker::NEW
    }

    pub fn with_rank<const N: usize, O>(self) -> Marker<O>
    where
        X: HasRank<N, Output = O>,
    {
        Marker::NEW
    }

    pub fn with_least_rank<const N: usize, O>(self) -> Marker<O>
    where
        X: HasLeastRank<N, Output = O>,
    {
        Marker::NEW
    }

    pub fn split_first(self) -> (Marker<X::First>, Marker<X::Rest>)
    where
        X: HasFirst,
    {
        (Marker::NEW, Marker::NEW)
    }

    pub fn split_last(self) -> (Marker<X::Last>, Marker<X::Rest>)
    where
        X: HasLast,
    {
        (Marker::NEW, Marker::NEW)
    }

    pub fn same<const LETTER: char, D: SameLetter<X, LETTER, Output = O>, O>(
        self,
        _: Marker<D>,
    ) -> Marker<O> {
        Marker::NEW
    }

    pub fn broadcast<S, O>(self, _: Marker<S>) -> Marker<O>
    where
        X: Broadcast<S, Output = O>,
    {
        Marker::NEW
    }

    pub fn push<D: Dim>(self, _: Marker<D>) -> Marker<Push<X, D>>
    where
        X: Shape,
    {
        Marker::NEW
    }

    pub fn extend<S: Shape>(self, _: Marker<S>) -> Marker<Then<X, S>>
    where
        X: Shape,
    {
        Marker::NEW
    }
}

/// The compiler picks no impl, not even a blanket one, until it knows `Self`.
pub trait Release<X> {
    type Output;
}

impl<Earlier, X> Release<X> for Earlier {
    type Output = X;
}

#[diagnostic::on_unimplemented(
    message = "the pattern is for rank {N}, but the shape is `{Self}`",
    label = "this must list each axis of its operand, or use `...`"
)]
pub trait HasRank<const N: usize> {
    type Output;
}

#[diagnostic::on_unimplemented(
    message = "the pattern is for rank {N} or more, but the shape is `{Self}`",
    label = "this lists more axes than its operand is known to have"
)]
pub trait HasLeastRank<const N: usize> {
    type Output;
}

#[diagnostic::on_unimplemented(
    message = "axis {LETTER} cannot be both `{Earlier}` and `{Self}`",
    label = "a letter has the same length wherever it stands"
)]
pub trait SameLetter<Earlier, const LETTER: char> {
    type Output;
}

#[diagnostic::do_not_recommend]
impl<D, Earlier: SameDim<D>, const LETTER: char> SameLetter<Earlier, LETTER> for D {
    type Output = Earlier::Output;
}

/// Splits off the last axis. Of `DynShape` that is checked at run time.
pub trait HasLast {
    type Last: Dim;
    type Rest: Shape;
}

impl HasLast for DynShape {
    type Last = Dyn;
    type Rest = Self;
}

macro_rules! ranks {
    (@is $trait:ident<$rank:tt> [$($generics:tt)*] $shape:ty) => {
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> $trait<$rank> for $shape {
            type Output = Self;
        }
    };
    (@at_least $generics:tt $shape:ty; $($rank:tt)+) => {
        $(ranks!(@is HasLeastRank<$rank> $generics $shape);)+
    };
    ($rank:tt [($first:ident $($_:tt)+) $(($axis:ident $other:ident $position:tt))*]) => {
        ranks!(@is HasRank<$rank> [$first, $($axis),*] ($first, $($axis,)*));
        ranks!(@at_least [$first, $($axis),*] ($first, $($axis,)*); $($position)* $rank);
        impl<$($axis: Dim,)* Last: Dim> HasLast for ($($axis,)* Last,) {
            type Last = Last;
            type Rest = ($($axis,)*);
        }
    };
}
for_each_rank!(ranks);
ranks!(@is HasRank<0> [] ());
ranks!(@is HasRank<N> [const N: usize] DynShape);
ranks!(@is HasLeastRank<N> [const N: usize] DynShape);
