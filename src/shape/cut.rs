//! What a slice takes from one axis, at run time.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};

use super::axis::within;
use super::{Dyn, Position, Shape};
use crate::error::{Result, error};
use crate::storage::Span;

/// One entry of `s![..]`, as written. Negative positions count from the end.
#[derive(Clone, Copy, Debug)]
pub enum Cut {
    Index(i128),
    Range { start: Option<i128>, end: Bound<i128>, step: i128 },
}

impl Cut {
    /// The positions that this cut takes from an axis of length `len`. A bound past the end is a fault, never clamped.
    ///
    /// A negative step starts from the last position of the range, as in ndarray.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn span(self, len: usize) -> Result<Span, Fault> {
        let (start, end, step) = match self {
            Self::Index(index) => return within(index, len).map(|at| Span::new(at, 1)).ok_or(Fault::Outside),
            Self::Range { start, end, step } => (start.unwrap_or(0), end, step),
        };
        if step == 0 {
            return Err(Fault::Step);
        }
        let edge = |bound: i128| if bound == len as i128 { Some(len) } else { within(bound, len) };
        let end = match end {
            Bound::Unbounded => Some(len),
            Bound::Excluded(end) => edge(end),
            Bound::Included(last) => within(last, len).map(|last| last + 1),
        };
        let (start, end) = edge(start).zip(end).ok_or(Fault::Outside)?;
        let step = step.clamp(-(isize::MAX as i128), isize::MAX as i128) as isize;
        let distance = end.checked_sub(start).ok_or(Fault::Reversed)?;
        let start = if step < 0 && distance > 0 { end - 1 } else { start };
        Ok(Span { start, len: distance.div_ceil(step.unsigned_abs()), step })
    }

    /// As [`Self::span`], with the fault in words.
    pub(crate) fn resolve(self, axis: usize, dims: &[usize]) -> Result<Span> {
        self.span(dims[axis]).map_err(|fault| match fault {
            Fault::Outside => error!(Index, "{self} is out of range for axis {axis} of shape {dims:?}"),
            Fault::Step => error!(Value, "the step of {self} cannot be zero"),
            Fault::Reversed if matches!(self, Self::Range { step: ..0, .. }) => error!(
                Index,
                "{self} starts after its end on axis {axis} of shape {dims:?}; write the range forwards, and the \
                 negative step reverses it"
            ),
            Fault::Reversed => error!(Index, "{self} starts after its end on axis {axis} of shape {dims:?}"),
        })
    }
}

/// Why a cut does not fit an axis.
pub(super) enum Fault {
    Outside,
    Step,
    Reversed,
}

impl fmt::Display for Cut {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (start, end, step) = match *self {
            Self::Index(index) => return write!(f, "index {index}"),
            Self::Range { start, end, step } => (start, end, step),
        };
        write!(f, "range {}..", start.map_or_else(String::new, |start| start.to_string()))?;
        match end {
            Bound::Unbounded => {}
            Bound::Excluded(end) => write!(f, "{end}")?,
            Bound::Included(last) => write!(f, "={last}")?,
        }
        if step == 1 { Ok(()) } else { write!(f, ";{step}") }
    }
}

/// A range of any of `std`'s kinds, over any integer type. Negative bounds count from the end.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a range of integers")]
pub trait CutRange {
    #[doc(hidden)]
    fn by(&self, step: i128) -> Cut;
}

/// An entry of `s![..]` that is not written as a range, so that its type says whether the axis stays.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither an index nor a range",
    label = "for a list of indices use `take_list`, and for a mask `filter`"
)]
pub trait AnyCut {
    type Output: Shape;

    fn cut(&self) -> (Cut, PhantomData<Self::Output>);
}

/// Reads an entry by its type. The result is a named parameter, so that a wrong type is one error.
#[inline]
pub fn index_or_range<Kept>(entry: &impl AnyCut<Output = Kept>) -> (Cut, PhantomData<Kept>) {
    entry.cut()
}

#[diagnostic::do_not_recommend]
impl<P: Position> AnyCut for P {
    type Output = ();

    #[inline]
    fn cut(&self) -> (Cut, PhantomData<Self::Output>) {
        (Cut::Index(self.widen()), PhantomData)
    }
}

fn cut_of<P: Position>(range: &impl RangeBounds<P>, step: i128) -> Cut {
    let start = if let Bound::Included(start) = range.start_bound() { Some(start.widen()) } else { None };
    Cut::Range { start, end: range.end_bound().map(|end| end.widen()), step }
}

macro_rules! ranges {
    ($([$($generics:tt)*] $range:ty, $position:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> CutRange for $range {
            fn by(&self, step: i128) -> Cut {
                cut_of::<$position>(self, step)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> AnyCut for $range {
            type Output = (Dyn,);

            fn cut(&self) -> (Cut, PhantomData<Self::Output>) {
                (self.by(1), PhantomData)
            }
        }
    )+};
}

ranges! {
    [P: Position] Range<P>, P;
    [P: Position] RangeFrom<P>, P;
    [P: Position] RangeTo<P>, P;
    [P: Position] RangeInclusive<P>, P;
    [P: Position] RangeToInclusive<P>, P;
    [] RangeFull, usize;
}
