//! What `to![..]` expands to.
//!
//! A reshape must not need a bound from generic callers, yet should be checked by `cargo check` where it
//! can be. So the macro makes a closure, in which method resolution picks the inherent `__compare` if both
//! shapes are on the table of lengths, and otherwise the one of [`CountLater`].

use std::marker::PhantomData;
use std::ops::Rem;

use typenum::{Eq, IsEqual, True, U0};

use super::argument::Sealed;
use super::lengths::Counted;
use super::message::Message;
use super::rank::{HasFirst, Then};
use super::{Dyn, IntoLength, IntoShape, Pattern, SameDim, Shape, for_each_rank};
use crate::error::{Result, ensure, error};
use crate::storage::{Dims, count};

/// Writes the target of [`Tensor::reshape`](crate::Tensor::reshape).
///
/// | axis | meaning |
/// |---|---|
/// | `12`, `1`, `{N}` | A static length |
/// | `Batch`, `Dyn`, `R`, before any other kind | The source's axis at that position stays |
/// | `Batch = n`, or a [`Length`](crate::Length) | That axis, with its length |
/// | `n` | A `usize`, which gives `Dyn` |
/// | `_` | At most once: whatever is left, as `Dyn` |
///
/// `cargo check` compares the element counts if the axes that do not stay are all on the
/// [table of computed lengths](crate::manual::shapes#computed-lengths). `cargo build` does for other static
/// lengths, and the rest is checked at run time. Write the macro in the call: it reads the tensor's type.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// axes!(Batch, Seq);
/// let x = Tensor::<f32, _>::zeros(shape![Batch = 2, Seq = 5, 384]);
/// let heads: Tensor<f32, shape![Batch, Seq, 12, 32]> = x.reshape(to![Batch, Seq, 12, 32]);
/// let rows: Tensor<f32, shape![Dyn, 384]> = heads.reshape(to![_, 384]);
/// assert_eq!(rows.dims(), [10, 384]);
/// ```
#[macro_export]
macro_rules! to {
    ($($axes:tt)*) => { $crate::__private::to!($crate $($axes)*) };
}

/// The `_` of a target.
#[derive(Clone, Copy)]
pub struct Inferred;

impl Sealed for Inferred {}
impl IntoLength for Inferred {
    type Output = Dyn;

    fn length(self) -> usize {
        1
    }
}

/// A shape whose first axes are `Kept`.
#[diagnostic::on_unimplemented(
    message = "shape `{Self}` does not begin with the axes `{Kept}`",
    label = "leading names keep the source's axes at those positions",
    note = "to move axes use `permute`; to give an axis a new length write `Name = n`"
)]
pub trait BeginsWith<Kept> {
    type Kept: Shape;
    type Rest: Shape;
}

#[diagnostic::do_not_recommend]
impl<S: Strip<Names, Kept = Kept, Rest = Rest>, Names, Kept: Shape, Rest: Shape> BeginsWith<Names> for S {
    type Kept = Kept;
    type Rest = Rest;
}

/// The recursion behind [`BeginsWith`], apart from it so that a failure is reported once, for whole shapes.
pub trait Strip<Names> {
    type Kept: Shape;
    type Rest: Shape;
}

impl<S: Shape> Strip<()> for S {
    type Kept = ();
    type Rest = S;
}

macro_rules! strips {
    ($rank:literal [$first:tt $(($axis:ident $other:ident $position:tt))*]) => {
        impl<S, A, $($axis),*> Strip<(A, $($axis,)*)> for S
        where
            S: HasFirst<First: SameDim<A>, Rest: Strip<($($axis,)*)>>,
        {
            type Kept = Then<(<S::First as SameDim<A>>::Output,), <S::Rest as Strip<($($axis,)*)>>::Kept>;
            type Rest = <S::Rest as Strip<($($axis,)*)>>::Rest;
        }
    };
}
for_each_rank!(strips);

/// The closure's argument, which carries the source's shape.
pub struct ReshapeProbe<S>(pub(crate) PhantomData<S>);

impl<S> ReshapeProbe<S> {
    pub fn keep<Names, Kept, Rest>(self, _: PhantomData<Names>) -> Split<Kept, Rest>
    where
        S: BeginsWith<Names, Kept = Kept, Rest = Rest>,
    {
        Split(PhantomData)
    }
}

pub struct Split<Kept, Rest>(PhantomData<(Kept, Rest)>);

impl<Kept: Shape, Rest> Split<Kept, Rest> {
    #[inline]
    pub fn then<New>(
        self,
        new: impl IntoShape<Output = New>,
        inferred: Option<usize>,
    ) -> Counts<Kept, Rest, New> {
        let kept = Kept::DIMS.len();
        Counts(Lengths { kept, new: new.lengths(), inferred }, PhantomData)
    }
}

/// `Rest` and `New` must hold as many elements as each other.
pub struct Counts<Kept, Rest, New>(Lengths, PhantomData<(Kept, Rest, New)>);

impl<Kept: Shape, Rest: Counted<Number: IsEqual<New::Number>>, New: Counted + Shape> Counts<Kept, Rest, New> {
    pub fn __compare(self) -> ReshapeTarget<Then<Kept, New>, Eq<Rest::Number, New::Number>> {
        ReshapeTarget(self.0, PhantomData)
    }
}

impl<Kept, Rest, New> Counts<Kept, Rest, New> {
    /// For a target with `_`. `known` is the same, with `1` in its place.
    pub fn beside<Known>(self, _known: impl IntoShape<Output = Known>) -> Quotient<Kept, Rest, New, Known> {
        Quotient(self.0, PhantomData)
    }
}

/// The count of `Known` must divide that of `Rest`.
pub struct Quotient<Kept, Rest, New, Known>(Lengths, PhantomData<(Kept, Rest, New, Known)>);

impl<Kept: Shape, Rest, New: Shape, Known: Counted, Left: IsEqual<U0>> Quotient<Kept, Rest, New, Known>
where
    Rest: Counted<Number: Rem<Known::Number, Output = Left>>,
{
    pub fn __compare(self) -> ReshapeTarget<Then<Kept, New>, Eq<Left, U0>> {
        ReshapeTarget(self.0, PhantomData)
    }
}

impl<Kept: Shape, Rest: Shape, New: Shape, Known: Shape> CountLater for Quotient<Kept, Rest, New, Known> {
    type Target = Then<Kept, New>;

    fn __compare(self) -> ReshapeTarget<Self::Target, True> {
        const {
            if matches!((Rest::COUNT, Known::COUNT), (Some(from), Some(part)) if !from.is_multiple_of(part)) {
                Message::new("cannot reshape ")
                    .dims(Rest::DIMS)
                    .text(" into parts of ")
                    .dims(Known::DIMS)
                    .fail()
            }
        }
        ReshapeTarget(self.0, PhantomData)
    }
}

pub trait CountLater {
    type Target;

    fn __compare(self) -> ReshapeTarget<Self::Target, True>;
}

impl<Kept: Shape, Rest: Shape, New: Shape> CountLater for Counts<Kept, Rest, New> {
    type Target = Then<Kept, New>;

    fn __compare(self) -> ReshapeTarget<Self::Target, True> {
        const {
            if matches!((Rest::COUNT, New::COUNT), (Some(from), Some(to)) if from != to) {
                Message::new("cannot reshape ").dims(Rest::DIMS).text(" into ").dims(New::DIMS).fail()
            }
        }
        ReshapeTarget(self.0, PhantomData)
    }
}

/// The closure's result: the target's type and lengths, and whether the counts are equal.
pub struct ReshapeTarget<Target, Equal>(pub(crate) Lengths, PhantomData<(Target, Equal)>);

/// The verdict of `to![..]` that lets a reshape compile.
#[diagnostic::on_unimplemented(
    message = "cannot reshape `{Source}` into `{Target}`",
    label = "the element counts differ"
)]
pub trait SameCount<Source, Target> {}

#[diagnostic::do_not_recommend]
impl<Source, Target> SameCount<Source, Target> for True {}

pub struct Lengths {
    /// How many leading axes stay.
    kept: usize,
    new: Dims,
    /// The position of `_` in `new`, where it stands as 1.
    inferred: Option<usize>,
}

impl Lengths {
    /// Checks these against a static target of `dims` and `pattern`. Only a `Length` can claim an axis that it does not have.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(crate) fn check(self, source: &[usize], dims: &[usize], pattern: Pattern) -> Result<()> {
        if self.new[..] == dims[self.kept..] { Ok(()) } else { pattern.check(&self.resolve(source)?) }
    }

    /// The target's lengths, which the caller still compares with the source's count.
    pub(crate) fn resolve(mut self, source: &[usize]) -> Result<Dims> {
        let (kept, rest) = (source.split_at_checked(self.kept))
            .ok_or_else(|| error!(Shape, "shape {source:?} does not have {} axes to keep", self.kept))?;
        if let Some(inferred) = self.inferred {
            let (have, known) = (count(rest)?, count(&self.new)?);
            ensure!(known != 0 && have % known == 0, Shape, "cannot reshape {source:?} into {}", {
                let mut axes: Vec<_> = kept.iter().chain(&self.new).map(usize::to_string).collect();
                axes[self.kept + inferred] = "_".to_owned();
                format!("[{}]: no one length for `_` gives as many elements", axes.join(", "))
            });
            self.new[inferred] = have / known;
        }
        Ok(kept.iter().chain(&self.new).copied().collect())
    }
}
