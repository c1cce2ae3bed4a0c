//! The kinds of axis.

use std::fmt::{self, Debug};

use super::SameDim;
use super::broadcast::{Stretch, StretchTo};
use crate::seal::Seal;

/// An axis whose length the compiler knows. In `shape![..]` it is written `384`, or `{N}` for a constant.
///
/// `Len<1>` arises only from a const parameter or an array. It adds to, compares and multiplies with
/// [`One`], but it never stretches, and a function over `{N}` does not take a `One`. Prefer `R: Dim` to a
/// const parameter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Len<const N: usize>;

/// An axis of length 1 that stretches in broadcasting. In `shape![..]` it is written `1`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct One;

/// An axis whose length is known at run time. It matches any axis and is checked then; if its length is 1
/// it stretches, as in NumPy.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dyn;

/// Any axis: [`Len`], [`One`], [`Dyn`] or a name from [`axes!`](crate::axes). The trait is sealed.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn centre<R: Dim, C: Dim>(x: &Tensor<f32, shape![R, C]>) -> Tensor<f32, shape![R, C]> {
///     x - x.mean_axis(Keep(Axis::<0>))
/// }
/// assert_eq!(centre(&tensor![[1.0, 5.0], [3.0, 5.0]]), tensor![[-1.0, 0.0], [1.0, 0.0]]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an axis",
    note = "an axis is a number, `{{N}}` for a constant, `Dyn`, or a name declared with `axes!`"
)]
pub trait Dim:
    HasKind
    + Stretch<Self, Output = Self>
    + Stretch<One, Output = Self>
    + Stretch<Dyn>
    + StretchTo<Self>
    + StretchTo<Dyn>
    + SameDim<Self, Output = Self>
    + SameDim<Dyn, Output = Self>
{
}

/// An axis type as a value, for the run-time checks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AxisKind {
    Len(usize),
    One,
    Named(&'static str),
    Dyn,
}

impl AxisKind {
    pub(crate) const fn len(self) -> Option<usize> {
        match self {
            Self::Len(len) => Some(len),
            Self::One => Some(1),
            Self::Named(_) | Self::Dyn => None,
        }
    }
}

impl fmt::Display for AxisKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Len(len) => write!(f, "{len}"),
            Self::One => f.write_str("1"),
            Self::Named(name) => f.write_str(name),
            Self::Dyn => f.write_str("Dyn"),
        }
    }
}

/// Users cannot name this trait, so it seals `Dim`.
pub trait HasKind: Copy + Debug + Default + Send + Sync + Unpin + 'static {
    #[doc(hidden)]
    const KIND: AxisKind;
    /// The axis that results when `Dyn` is broadcast with this one.
    #[doc(hidden)]
    type MetByDyn: Dim;
}

/// An axis declared by [`axes!`](crate::axes), which is the only way to implement this trait.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an axis name", note = "declare names with `axes!`")]
pub trait Named: Copy + Debug + Default + Send + Sync + Unpin + 'static {
    #[doc(hidden)]
    const NAME: &'static str;
}

macro_rules! dims {
    ($([$($generics:tt)*] $dim:ty => $kind:expr, $met:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> Dim for $dim {}
        impl<$($generics)*> HasKind for $dim {
            const KIND: AxisKind = $kind;
            type MetByDyn = $met;
        }
    )+};
}

dims! {
    [const N: usize] Len<N> => AxisKind::Len(N), Self;
    [] One => AxisKind::One, Dyn;
    [] Dyn => AxisKind::Dyn, Self;
    [A: Named] A => AxisKind::Named(A::NAME), Self;
}

/// An axis whose length the compiler knows: [`Len`] or [`One`].
#[diagnostic::on_unimplemented(
    message = "the length of the axis `{Self}` is not known at compile time",
    label = "this needs a static length",
    note = "`eye(n)` takes the length as an argument"
)]
pub trait StaticLen: Dim {
    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<const N: usize> StaticLen for Len<N> {
    const SEAL: Seal = Seal;
}
#[diagnostic::do_not_recommend]
impl StaticLen for One {
    const SEAL: Seal = Seal;
}

/// Declares axis names: run-time lengths that cannot be mixed up.
///
/// A name matches only itself, `1` and `Dyn`, and never stretches; lengths are still compared at run time.
/// As a value, it picks its axis, unless the shape holds it twice. Each name is a unit struct, and may have
/// doc comments. It is `pub`, so that it can appear in any signature, unless it has a visibility such as `pub(crate)`.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// axes!(Batch, pub(crate) Seq);
///
/// fn pool(x: &Tensor<f32, shape![Batch, Seq, 4]>) -> Tensor<f32, shape![Batch, 4]> {
///     x.mean_axis(Seq)
/// }
/// assert_eq!(pool(&Tensor::ones(shape![Batch = 2, Seq = 7, 4])).dims(), [2, 4]);
/// ```
#[macro_export]
macro_rules! axes {
    ($($names:tt)*) => { $crate::__private::axes! { $crate $($names)* } };
}
