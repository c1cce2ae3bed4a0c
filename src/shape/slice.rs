//! What `s![..]` expands to.
//!
//! The macro makes a closure that walks a [`Cursor`] over the source's axes. As with `to![..]`, method
//! resolution picks an [`AxisProbe`]'s inherent methods if its length is on the table, and otherwise those
//! of [`MeasureLater`], so no caller needs a bound.

use std::marker::PhantomData;
use std::ops::{Add, Div, Sub};

use typenum::{B1, GrEq, IsGreaterOrEqual, Max, Quot, Sub1, Sum, True};

use super::Structure;
use super::lengths::{Tabled, ToDim};
use super::message::Message;
use super::rank::{HasFirst, Then};
use super::region::{Placement, Plan};
use super::{Cut, Dim, Dyn, DynShape, Shape};
use crate::storage::FIXED_LEN;

/// Writes the region of [`Tensor::slice`](crate::Tensor::slice) and [`Tensor::assign`](crate::Tensor::assign):
/// one entry for each leading axis. The axes left out stay whole. After a `...`, the entries are for the last axes.
///
/// | entry | the axis becomes |
/// |---|---|
/// | `..`, `..;-1` | Itself, name included |
/// | `2`, `-1`, `i` | Dropped |
/// | `1..4`, `..=2`, `-3..`, `1..7;2`, `..{N}` | A static length |
/// | `1..`, `..-1`, `..;2` | A static length if the axis has one on the [table](crate::manual::shapes#computed-lengths), else `Dyn` |
/// | `i..j`, `range`, `..;step` | `Dyn` |
/// | `None` | A new axis of length 1. It uses up no axis of the tensor |
/// | `...` | As many `..` as it takes for the entries to cover every axis. It may appear once |
///
/// Negative positions count from the end. A bound past the end is an error, never clamped, and so is a
/// range that starts after its end. Literal bounds are checked by `cargo check` against a length on the table,
/// by `cargo build` against another static length, and otherwise at run time. Write the macro in the call: it
/// reads the tensor's type.
///
/// A negative step goes backwards from the last position of the range, as in ndarray. The range itself is still written
/// forwards, so NumPy's `x[3:0:-1]` is `s![1..4;-1]`. The result has the length that the positive step gives.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let x = tensor![[0, 1, 2, 3], [4, 5, 6, 7], [8, 9, 10, 11]];
/// let corner: Tensor<i32, shape![2, 2]> = x.slice(s![1.., ..;2]);
/// assert_eq!(corner, tensor![[4, 6], [8, 10]]);
/// let n = 3;
/// let start_of_last_row: Tensor<i32, shape![Dyn]> = x.slice(s![-1, ..n]);
/// assert_eq!(start_of_last_row, tensor![8, 9, 10]);
///
/// assert_eq!(x.slice(s![0, 1..4;-1]), tensor![3, 2, 1]);
/// let last_column: Tensor<i32, shape![3, 1]> = x.slice(s![..., -1, None]);
/// assert_eq!(last_column, tensor![[3], [7], [11]]);
/// ```
#[macro_export]
macro_rules! s {
    ($($entries:tt)*) => { $crate::__private::s!($crate $($entries)*) };
}

/// A walk over shape `S`, which has produced the axes `Done` and has `Rest` to go.
pub struct Cursor<S, Done, Rest>(PhantomData<(S, Done, Rest)>);

impl<S> Cursor<S, (), S> {
    pub(crate) const START: Self = Self(PhantomData);
}

/// What is left of shape `S` holds the axis at `POSITION`, which counts from the end if it is negative.
#[diagnostic::on_unimplemented(
    message = "shape `{S}` has no axis {POSITION} to slice",
    label = "more entries than the shape is known to have axes"
)]
pub trait HasNext<S, const POSITION: isize> {
    type Dim;
    type Rest;
}

#[diagnostic::do_not_recommend]
impl<S, const POSITION: isize, Rest: HasFirst> HasNext<S, POSITION> for Rest {
    type Dim = Rest::First;
    type Rest = Rest::Rest;
}

/// What is left of shape `S` ends with `COUNT` axes. The entries need `S` to have `RANK` in all.
#[diagnostic::on_unimplemented(
    message = "these entries need a rank of at least {RANK}, but the shape is `{S}`",
    label = "more entries than the shape is known to have axes"
)]
pub trait HasLast<S, const COUNT: usize, const RANK: usize> {
    type Front: Shape;
    type Back;
}

/// Implements [`HasLast`] for every way to split some axes that leaves one or more at the back.
macro_rules! splits {
    ($([$($axis:ident)+])+) => { $(splits!(@ [] [$($axis)+]);)+ };
    (@ $front:tt []) => {};
    (@ [$($front:ident)*] [$next:ident $($back:ident)*]) => {
        #[diagnostic::do_not_recommend]
        impl<S, const RANK: usize, $($front: Dim,)* $next, $($back),*>
            HasLast<S, { [stringify!($next), $(stringify!($back)),*].len() }, RANK> for ($($front,)* $next, $($back,)*)
        {
            type Front = ($($front,)*);
            type Back = ($next, $($back,)*);
        }
        splits!(@ [$($front)* $next] [$($back)*]);
    };
}

splits!([A] [A B] [A B C] [A B C D] [A B C D E] [A B C D E F]);

#[diagnostic::do_not_recommend]
impl<S, const COUNT: usize, const RANK: usize> HasLast<S, COUNT, RANK> for DynShape {
    type Front = Self;
    type Back = Self;
}

/// The verdict of [`AxisProbe::__reaches`] that lets a slice compile.
#[diagnostic::on_unimplemented(
    message = "position {AT} is out of range for axis {POSITION} of shape `{S}`",
    label = "slices are never clamped"
)]
pub trait InRange<S, const POSITION: isize, const AT: i128> {}

#[diagnostic::do_not_recommend]
impl<S, const POSITION: isize, const AT: i128> InRange<S, POSITION, AT> for True {}

impl<S, Done: Shape, Rest> Cursor<S, Done, Rest> {
    pub fn enter<const POSITION: isize, D, After>(self) -> (AxisProbe<D>, Cursor<S, Done, After>)
    where
        Rest: HasNext<S, POSITION, Dim = D, Rest = After>,
    {
        (AxisProbe(PhantomData), Cursor(PhantomData))
    }

    pub fn check<const POSITION: isize, const AT: i128>(&self, _: impl InRange<S, POSITION, AT>) {}

    pub fn push<D: Dim>(self, _: PhantomData<D>) -> Cursor<S, Done::Push<D>, Rest> {
        Cursor(PhantomData)
    }

    pub fn push_all<More: Shape>(self, _: PhantomData<More>) -> Cursor<S, Then<Done, More>, Rest> {
        Cursor(PhantomData)
    }

    /// Passes over the axes of a `...` that `COUNT` cuts follow.
    pub fn keep_all_but<const COUNT: usize, const RANK: usize, Front: Shape, Back>(
        self,
    ) -> Cursor<S, Then<Done, Front>, Back>
    where
        Rest: HasLast<S, COUNT, RANK, Front = Front, Back = Back>,
    {
        Cursor(PhantomData)
    }

    /// Passes over the axes of a `...` that no cut follows.
    pub fn keep_rest(self) -> Cursor<S, Then<Done, Rest>, ()>
    where
        Rest: Shape,
    {
        Cursor(PhantomData)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(self, cuts: &[Cut], placement: Placement) -> SlicePlan<Then<Done, Rest>>
    where
        S: Shape,
        Rest: Shape,
    {
        let plan = if const { matches!(S::COUNT, Some(..=FIXED_LEN)) } {
            Plan::checked(cuts, placement, S::DIMS)
        } else {
            Plan::unchecked(cuts, placement)
        };
        SlicePlan(plan, const { <Then<Done, Rest> as Structure>::PATTERN.0.is_some() }, PhantomData)
    }
}

/// The axis under a [`Cursor`].
pub struct AxisProbe<D>(pub PhantomData<D>);

impl<D: Tabled> AxisProbe<D> {
    /// Whether the length is at least `Need`, which is also `NEED`, as the bound `AT` requires.
    pub fn __reaches<Need, const NEED: u128, const AT: i128>(&self) -> GrEq<D::Number, Need>
    where
        D::Number: IsGreaterOrEqual<Need, Output: Default>,
    {
        Default::default()
    }

    /// The number of steps in the length less `Cut`.
    pub fn __less<Cut, Step>(&self) -> PhantomData<<(D::Number, Cut) as Steps<Step>>::Output>
    where
        (D::Number, Cut): Steps<Step>,
    {
        PhantomData
    }

    /// The number of steps in `Total` less the length.
    pub fn __taken_from<Total, Step>(&self) -> PhantomData<<(Total, D::Number) as Steps<Step>>::Output>
    where
        (Total, D::Number): Steps<Step>,
    {
        PhantomData
    }
}

/// For the pair `(End, Start)`, the axis of `Start..End;Step`. It is empty, not undefined, if the range is
/// reversed, so that this adds no error to the one from `__reaches`.
pub trait Steps<Step> {
    type Output: Dim;
}

impl<End, Start, Step, Len> Steps<Step> for (End, Start)
where
    End: Max<Start, Output: Sub<Start, Output = Len>>,
    Len: Add<Step, Output: Sub<B1, Output: Div<Step, Output: ToDim>>>,
{
    type Output = <Quot<Sub1<Sum<Len, Step>>, Step> as ToDim>::Output;
}

pub trait MeasureLater {
    fn __reaches<Need, const NEED: u128, const AT: i128>(&self) -> True;

    fn __less<Cut, Step>(&self) -> PhantomData<Dyn> {
        PhantomData
    }

    fn __taken_from<Total, Step>(&self) -> PhantomData<Dyn> {
        PhantomData
    }
}

impl<D: Dim> MeasureLater for AxisProbe<D> {
    fn __reaches<Need, const NEED: u128, const AT: i128>(&self) -> True {
        const {
            if let Some(len) = D::KIND.len()
                && NEED > len as u128
            {
                let message =
                    Message::new("position ").number(AT).text(" is out of range for an axis of length ");
                message.number(len as i128).fail()
            }
        }
        True::new()
    }
}

/// The closure's result: the cuts, whether the shape that they give has a typed rank, and that shape.
pub struct SlicePlan<Output>(pub(crate) Plan, pub(crate) bool, PhantomData<Output>);
