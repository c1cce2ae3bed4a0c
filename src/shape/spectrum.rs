//! The shape of the spectrum of a real signal.

use std::ops::{Add, Shr};

use typenum::B1;

use super::axes::{AxisList, Several, Single};
use super::lengths::{Apply, Compute, ToDim};
use super::{AxisOf, Dim, Dyn, ListedAxes, One, Shape};
use crate::seal::Seal;

/// Halves the first number and adds one.
pub struct Bins;

impl<A: Shr<B1, Output: Add<B1, Output: ToDim>>, B> Apply<A, B> for Bins {
    type Output = <<A::Output as Add<B1>>::Output as ToDim>::Output;
}

/// The number of frequencies in the spectrum of a real signal of this length, `N / 2 + 1`. It is `Dyn` if the length
/// is known only at run time, or if the result is off the
/// [table of computed lengths](crate::manual::shapes#computed-lengths).
#[diagnostic::on_unimplemented(
    message = "the compiler cannot count the frequencies of a signal or a window of length `{Self}`",
    label = "this length is generic, or off the table of computed lengths",
    note = "give the axis or the length as a `usize`, as in `rfft(0)` or `hann_window(n)`; the result is then `Dyn`"
)]
pub trait BinsLen {
    /// The axis of the frequencies.
    type Output: Dim;

    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<D: Compute<Bins, One, Output = K>, K: Dim> BinsLen for D {
    type Output = K;
    const SEAL: Seal = Seal;
}

/// The axes of a real Fourier transform of shape `S`, as in [`ListedAxes`]. The last one that is listed changes its
/// length. The compiler infers `At`.
#[diagnostic::on_unimplemented(
    message = "shape `{S}` has no axis `{Self}`",
    label = "no such axis, or one repeated in a tuple"
)]
pub trait SpectrumAxes<S, At>: ListedAxes<S, At> {
    /// The last of the listed axes.
    type Last: Dim;
    /// The shape with `D` in the place of that axis.
    type With<D: Dim>: Shape;
}

#[diagnostic::do_not_recommend]
impl<S, At, A: AxisOf<S, At>> SpectrumAxes<S, Single<At>> for A {
    type Last = A::Dim;
    type With<D: Dim> = A::Splice<(D,)>;
}

#[diagnostic::do_not_recommend]
impl<S: Shape, L: AxisList<S, ()>> SpectrumAxes<S, Several<()>> for L {
    type Last = Dyn;
    type With<D: Dim> = S::Loose;
}

macro_rules! tuples {
    ($([$($axis:ident $at:ident),*])+) => {$(
        #[diagnostic::do_not_recommend]
        impl<S, $($axis, $at,)* L: AxisOf<S, At>, At> SpectrumAxes<S, Several<($($at,)* At,)>> for ($($axis,)* L,)
        where
            Self: AxisList<S, ($($at,)* At,)>,
        {
            type Last = L::Dim;
            type With<New: Dim> = L::Splice<(New,)>;
        }
    )+};
}
tuples!([] [A Z] [A Z, B Y] [A Z, B Y, C X] [A Z, B Y, C X, D W] [A Z, B Y, C X, D W, E V]);
