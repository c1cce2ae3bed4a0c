//! What `s![..]` expands to.
//!
//! The macro makes a closure that walks a [`Cursor`] over the source's axes. As with `to![..]`, method
//! resolution picks an [`AxisProbe`]'s inherent methods if its length is on the table, and otherwise those
//! of [`MeasureLater`], so no caller needs a bound.

use std::marker::PhantomData;
use std::ops::{Add, Div, Sub};

use smallvec::SmallVec;
use typenum::{B1, GrEq, IsGreaterOrEqual, Max, Quot, Sub1, Sum, True};

use super::lengths::{Tabled, ToDim};
use super::message::Message;
use super::rank::{HasFirst, Then};
use super::{Cut, Dim, Dyn, Shape};
use crate::error::{Error, Result, ensure};
use crate::storage::{AxisSet, FIXED_LEN, FIXED_RANK, Span};

/// Writes the region of [`Tensor::slice`](crate::Tensor::slice) and [`Tensor::assign`](crate::Tensor::assign):
/// one entry for each leading axis. The axes left out stay whole.
///
/// | entry | the axis becomes |
/// |---|---|
/// | `..` | Itself, name included |
/// | `2`, `-1`, `i` | Dropped |
/// | `1..4`, `..=2`, `-3..`, `1..7;2`, `..{N}` | A static length |
/// | `1..`, `..-1`, `..;2` | A static length if the axis has one on the [table](crate::manual::shapes#computed-lengths), else `Dyn` |
/// | `i..j`, `range`, `..;step` | `Dyn` |
///
/// Negative positions count from the end. A bound past the end is an error, never clamped, and so is a
/// range that starts after its end. A step is positive; `flip` reverses. Literal bounds are checked by
/// `cargo check` against a length on the table, by `cargo build` against another static length, and
/// otherwise at run time. Write the macro in the call: it reads the tensor's type.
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

/// What is left of shape `S` holds the axis at `POSITION`.
#[diagnostic::on_unimplemented(
    message = "shape `{S}` has no axis {POSITION} to slice",
    label = "more entries than the shape is known to have axes"
)]
pub trait HasNext<S, const POSITION: usize> {
    type Dim;
    type Rest;
}

#[diagnostic::do_not_recommend]
impl<S, const POSITION: usize, Rest: HasFirst> HasNext<S, POSITION> for Rest {
    type Dim = Rest::First;
    type Rest = Rest::Rest;
}

/// The verdict of [`AxisProbe::__reaches`] that lets a slice compile.
#[diagnostic::on_unimplemented(
    message = "position {AT} is out of range for axis {POSITION} of shape `{S}`",
    label = "slices are never clamped"
)]
pub trait InRange<S, const POSITION: usize, const AT: i128> {}

#[diagnostic::do_not_recommend]
impl<S, const POSITION: usize, const AT: i128> InRange<S, POSITION, AT> for True {}

impl<S, Done: Shape, Rest> Cursor<S, Done, Rest> {
    pub fn enter<const POSITION: usize, D, After>(self) -> (AxisProbe<D>, Cursor<S, Done, After>)
    where
        Rest: HasNext<S, POSITION, Dim = D, Rest = After>,
    {
        (AxisProbe(PhantomData), Cursor(PhantomData))
    }

    pub fn check<const POSITION: usize, const AT: i128>(&self, _: impl InRange<S, POSITION, AT>) {}

    pub fn push<D: Dim>(self, _: PhantomData<D>) -> Cursor<S, Done::Push<D>, Rest> {
        Cursor(PhantomData)
    }

    pub fn push_all<More: Shape>(self, _: PhantomData<More>) -> Cursor<S, Then<Done, More>, Rest> {
        Cursor(PhantomData)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn finish(self, cuts: &[Cut]) -> SlicePlan<Then<Done, Rest>>
    where
        S: Shape,
        Rest: Shape,
    {
        let plan = if const { matches!(S::COUNT, Some(..=FIXED_LEN)) } {
            Plan::checked(cuts, S::DIMS)
        } else {
            Plan::unchecked(cuts)
        };
        SlicePlan(plan, PhantomData)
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

/// The closure's result: the cuts, and the shape that they give.
pub struct SlicePlan<Output>(pub(crate) Plan, PhantomData<Output>);

pub enum Plan {
    Unchecked(SmallVec<[Cut; 4]>),
    /// The cuts fit a small static shape. If they are literals, nothing is left of the check at run time.
    Checked(FixedRegion),
}

/// A [`Region`] of a small static shape. The spans past its rank mean nothing.
#[derive(Clone, Copy)]
pub struct FixedRegion {
    pub spans: [Span; FIXED_RANK],
    pub dropped: AxisSet,
}

impl Plan {
    fn unchecked(cuts: &[Cut]) -> Self {
        Self::Unchecked(SmallVec::from_slice(cuts))
    }

    /// Cuts that do not fit stay unchecked, and so give the same error as for any shape. There is at most one for each axis.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn checked(cuts: &[Cut], dims: &[usize]) -> Self {
        let mut region = FixedRegion { spans: [Span::new(0, 0); FIXED_RANK], dropped: AxisSet::EMPTY };
        for (axis, &len) in dims.iter().enumerate() {
            region.spans[axis] = Span::new(0, len);
        }
        for (axis, cut) in cuts.iter().enumerate() {
            let Ok(span) = cut.span(dims[axis]) else { return Self::unchecked(cuts) };
            region.spans[axis] = span;
            if let Cut::Index(_) = cut {
                region.dropped = region.dropped.with(axis);
            }
        }
        Self::Checked(region)
    }

    /// The region of the shape that the plan was made for, whose lengths are `dims`.
    pub(crate) fn region(&self, dims: &[usize]) -> Result<Region> {
        match *self {
            Self::Unchecked(ref cuts) => Region::new(cuts, dims),
            Self::Checked(FixedRegion { ref spans, dropped }) => {
                Ok(Region { spans: SmallVec::from_slice(&spans[..dims.len()]), dropped })
            }
        }
    }

    /// As [`Self::region`], for a small static shape.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn fixed_region(self, dims: &[usize]) -> Result<FixedRegion> {
        #[cold]
        fn fault(cuts: SmallVec<[Cut; 4]>, dims: &[usize]) -> Error {
            Region::new(&cuts, dims).err().expect("cuts that fit have been checked")
        }
        match self {
            Self::Checked(region) => Ok(region),
            Self::Unchecked(cuts) => Err(fault(cuts, dims)),
        }
    }
}

/// A checked region of a tensor.
pub struct Region {
    pub spans: SmallVec<[Span; 6]>,
    /// The axes that an index drops.
    pub dropped: AxisSet,
}

impl Region {
    fn new(cuts: &[Cut], dims: &[usize]) -> Result<Self> {
        ensure!(cuts.len() <= dims.len(), Shape, "shape {dims:?} has no axis {} to slice", dims.len());
        let span =
            |axis| cuts.get(axis).map_or(Ok(Span::new(0, dims[axis])), |cut: &Cut| cut.resolve(axis, dims));
        let dropped = (0..cuts.len()).filter(|&axis| matches!(cuts[axis], Cut::Index(_))).collect();
        Ok(Self { spans: (0..dims.len()).map(span).collect::<Result<_>>()?, dropped })
    }
}
