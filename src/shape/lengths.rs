//! Arithmetic on static lengths.
//!
//! Stable Rust cannot compute with const parameters, so lengths go through typenum. `build.rs` writes a row
//! for each common length: its typenum number, and the axes of twice it and of twice it plus one. The table
//! is closed under halving, so reading a number's bits from the top walks these links back to an axis, and
//! falls into `Dyn` for good once it leaves the table.

use std::ops::{Add, Mul};

use typenum::{B0, B1, Min, U1, UInt, UTerm};

use super::{Dim, Dyn, DynShape, Len, Named, One, for_each_rank};
use crate::seal::Seal;

/// One associated type and not three keeps the thousands of impls quick to compile.
pub trait Row {
    type Entry;
}

include!(concat!(env!("OUT_DIR"), "/lengths.rs"));

impl Row for One {
    type Entry = (U1, Len<2>, Len<3>);
}

/// A length on the table.
pub trait Tabled {
    type Number;
}

impl<D: Row<Entry = (Number, Even, Odd)>, Number, Even, Odd> Tabled for D {
    type Number = Number;
}

/// The axis whose length, in binary, is this one's followed by `Bit`.
pub trait Append<Bit> {
    type Output;
}

impl<Bit> Append<Bit> for Dyn {
    type Output = Self;
}
impl<D: Row<Entry = (Number, Even, Odd)>, Number, Even, Odd> Append<B0> for D {
    type Output = Even;
}
impl<D: Row<Entry = (Number, Even, Odd)>, Number, Even, Odd> Append<B1> for D {
    type Output = Odd;
}

/// The axis of a typenum number, or `Dyn` if it is off the table.
pub trait ToDim {
    type Output: Dim;
}

impl ToDim for UTerm {
    type Output = Len<0>;
}
impl<High: ToDim<Output: Append<Bit, Output: Dim>>, Bit> ToDim for UInt<High, Bit> {
    type Output = <High::Output as Append<Bit>>::Output;
}

/// An operation on two typenum numbers.
pub trait Apply<A, B> {
    type Output: Dim;
}

pub struct Plus;
pub struct Times;

impl<A: Add<B, Output: ToDim>, B> Apply<A, B> for Plus {
    type Output = <A::Output as ToDim>::Output;
}
impl<A: Mul<B, Output: ToDim>, B> Apply<A, B> for Times {
    type Output = <A::Output as ToDim>::Output;
}

pub struct Least;

impl<A: Min<B, Output: ToDim>, B> Apply<A, B> for Least {
    type Output = <A::Output as ToDim>::Output;
}

/// `Op` on two axes: `Dyn` if either is known only at run time, and otherwise both must be on the table.
pub trait Compute<Op, Rhs> {
    type Output: Dim;
}

/// [`Compute`], dispatched on the right axis once the left is known to be static.
pub trait ComputeAfter<Op, Left> {
    type Output: Dim;
}

macro_rules! computes {
    (run_time: $([$($generics:tt)*] $dim:ty),+; static: $([$($constants:tt)*] $fixed:ty),+) => {
        $(impl<Op, Rhs, $($generics)*> Compute<Op, Rhs> for $dim {
            type Output = Dyn;
        }
        impl<Op, Left, $($generics)*> ComputeAfter<Op, Left> for $dim {
            type Output = Dyn;
        })+
        $(impl<Op, Rhs: ComputeAfter<Op, Self>, $($constants)*> Compute<Op, Rhs> for $fixed {
            type Output = Rhs::Output;
        }
        impl<Op, Left: Tabled, $($constants)*> ComputeAfter<Op, Left> for $fixed
        where
            Self: Tabled,
            Op: Apply<Left::Number, <Self as Tabled>::Number>,
        {
            type Output = Op::Output;
        })+
    };
}

computes!(run_time: [] Dyn, [A: Named] A; static: [const N: usize] Len<N>, [] One);

/// The length of two axes end to end. It is `Dyn` if either is known only at run time, or if the sum is off
/// the [table of computed lengths](crate::manual::shapes#computed-lengths).
#[diagnostic::on_unimplemented(
    message = "the compiler cannot add the lengths `{Self}` and `{Rhs}`",
    label = "a length here is generic, or off the table of computed lengths",
    note = "`tenshape::concatenate![axis, a, b]` takes any lengths; the joined axis is then `Dyn`"
)]
pub trait AddLen<Rhs> {
    /// The sum.
    type Output: Dim;
}

#[diagnostic::do_not_recommend]
impl<D: Compute<Plus, Rhs, Output = Sum>, Rhs, Sum: Dim> AddLen<Rhs> for D {
    type Output = Sum;
}

/// The shorter of two axes, where the compiler can tell what it is: a static length if both are on the
/// [table of computed lengths](crate::manual::shapes#computed-lengths), a name if both have that name, and `Dyn` if
/// only one has a name or either is `Dyn`.
pub trait MinLen<Rhs> {
    /// The shorter axis.
    type Output: Dim;

    #[doc(hidden)]
    const SEAL: Seal;
}

macro_rules! least_lengths {
    ($([$($generics:tt)*] $left:ty, $right:ty => $output:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> MinLen<$right> for $left {
            type Output = $output;
            const SEAL: Seal = Seal;
        }
    )+};
}

least_lengths! {
    [const N: usize, D: ComputeAfter<Least, Self>] Len<N>, D => D::Output;
    [D: ComputeAfter<Least, Self>] One, D => D::Output;
    [D] Dyn, D => Dyn;
    [A: Named] A, A => A;
    [A: Named] A, Dyn => Dyn;
    [A: Named] A, One => Dyn;
    [A: Named, const N: usize] A, Len<N> => Dyn;
}

/// The length of a shape's elements in one row. It is `Dyn` if an axis is known only at run time, or if the
/// product is off the [table of computed lengths](crate::manual::shapes#computed-lengths).
#[diagnostic::on_unimplemented(
    message = "the compiler cannot multiply the lengths of `{Self}`",
    label = "a length here is generic, or off the table of computed lengths",
    note = "`reshape(to![_])` takes any shape, and gives a `Dyn` axis"
)]
pub trait Flatten {
    /// The product.
    type Output: Dim;
}

#[diagnostic::do_not_recommend]
impl Flatten for () {
    type Output = One;
}
#[diagnostic::do_not_recommend]
impl Flatten for DynShape {
    type Output = Dyn;
}

/// The element count of a shape whose axes are all on the table, as a typenum number of any size.
pub trait Counted {
    type Number;
}

impl Counted for () {
    type Number = U1;
}

macro_rules! products {
    (1 $axes:tt) => {
        #[diagnostic::do_not_recommend]
        impl<A: Dim> Flatten for (A,) {
            type Output = A;
        }
        impl<A: Tabled> Counted for (A,) {
            type Number = A::Number;
        }
    };
    ($rank:literal [$first:tt $second:tt $(($axis:ident $other:ident $position:tt))*]) => {
        #[diagnostic::do_not_recommend]
        impl<A: Compute<Times, B>, B, $($axis),*> Flatten for (A, B, $($axis),*)
        where
            (A::Output, $($axis),*): Flatten,
        {
            type Output = <(A::Output, $($axis),*) as Flatten>::Output;
        }
        impl<A: Tabled<Number: Mul<Rest>>, B, Rest, $($axis),*> Counted for (A, B, $($axis),*)
        where
            (B, $($axis),*): Counted<Number = Rest>,
        {
            type Number = <A::Number as Mul<Rest>>::Output;
        }
    };
}
for_each_rank!(products);
