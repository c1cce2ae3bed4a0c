//! Broadcasting: axes are paired from the right, and `One` and `Dyn` stretch.

use super::{AxisKind, Dim, Dyn, DynShape, Len, Named, One, Pattern, SameDim, Shape, for_each_rank};
use crate::error::{Error, Result, error};
use crate::storage::Dims;

/// The shape of an elementwise op on two tensors.
///
/// Axes are paired from the right. Each pair must be equal, unless one of the two is `1` or `Dyn`. The
/// result keeps all that the compiler knew: `Dyn` with `3` is `3`.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn gap<L: Shape + Broadcast<R>, R: Shape>(
///     a: &Tensor<i32, L>,
///     b: &Tensor<i32, R>,
/// ) -> Tensor<i32, <L as Broadcast<R>>::Output> {
///     (a - b).abs()
/// }
/// assert_eq!(gap(&tensor![[1], [5]], &tensor![2, 4]), tensor![[1, 3], [3, 1]]);
/// ```
#[diagnostic::on_unimplemented(
    message = "cannot broadcast shape `{Self}` with `{Rhs}`",
    label = "these shapes do not match",
    note = "axes are paired from the right; each pair must be equal, or one of the two must be 1"
)]
pub trait Broadcast<Rhs> {
    /// The result's shape.
    type Output: Shape;
}

/// A shape that stretches to `Target` while `Target` stays as it is, as in `+=` and `broadcast_to`.
#[diagnostic::on_unimplemented(
    message = "cannot broadcast shape `{Self}` to `{Target}`",
    label = "this shape does not fit the target",
    note = "axes are paired from the right; each must equal the target's, or be 1"
)]
pub trait BroadcastTo<Target> {}

/// [`Broadcast`] for one pair of axes.
pub trait Stretch<Rhs> {
    type Output: Dim;
}

/// [`BroadcastTo`] for one pair of axes.
pub trait StretchTo<Target> {}

macro_rules! stretches {
    ($([$($generics:tt)*] $left:ty, $right:ty => $output:ty;)+) => {$(
        impl<$($generics)*> Stretch<$right> for $left {
            type Output = $output;
        }
    )+};
}

stretches! {
    [D: Dim] One, D => D;
    [D: Dim] Dyn, D => D::MetByDyn;
    [const N: usize] Len<N>, Len<N> => Self;
    [const N: usize] Len<N>, One => Self;
    [const N: usize] Len<N>, Dyn => Self;
    [A: Named] A, A => Self;
    [A: Named] A, One => Self;
    [A: Named] A, Dyn => Self;
}

impl<D> StretchTo<D> for One {}
impl<D> StretchTo<D> for Dyn {}
impl<const N: usize, D> StretchTo<D> for Len<N> where Self: SameDim<D> {}
impl<A: Named + SameDim<D>, D> StretchTo<D> for A {}

#[diagnostic::do_not_recommend]
impl<S: Shape> Broadcast<S> for () {
    type Output = S;
}
#[diagnostic::do_not_recommend]
impl<S: Shape> Broadcast<S> for DynShape {
    type Output = Self;
}
#[diagnostic::do_not_recommend]
impl<S> BroadcastTo<S> for () {}
#[diagnostic::do_not_recommend]
impl<S> BroadcastTo<S> for DynShape {}

/// For each rank of the longer shape, moves its axes one by one from "paired" to "leading".
macro_rules! broadcasts {
    ($rank:literal [$(($a:ident $b:ident $position:tt))+]) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($a: Dim),+> Broadcast<()> for ($($a,)+) {
            type Output = Self;
        }
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($a: Dim),+> Broadcast<DynShape> for ($($a,)+) {
            type Output = DynShape;
        }
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($a),+> BroadcastTo<DynShape> for ($($a,)+) {}
        broadcasts!([] $(($a $b))+);
    };
    ([$($lead:ident)*]) => {};
    ([$($lead:ident)*] ($a:ident $b:ident) $($pair:tt)*) => {
        broadcasts!(@shorter [$($lead)*] ($a $b) $($pair)*);
        broadcasts!(@longer [$($lead)*] ($a $b) $($pair)*);
        broadcasts!([$($lead)* $a] $($pair)*);
    };
    (@shorter [$($lead:ident)*] $(($a:ident $b:ident))+) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($lead: Dim,)* $($a: Stretch<$b>, $b),+> Broadcast<($($lead,)* $($b,)+)> for ($($a,)+) {
            type Output = ($($lead,)* $($a::Output,)+);
        }
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($lead,)* $($a: StretchTo<$b>, $b),+> BroadcastTo<($($lead,)* $($b,)+)> for ($($a,)+) {}
    };
    (@longer [] $($pair:tt)+) => {};
    (@longer [$($lead:ident)+] $(($a:ident $b:ident))+) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($lead: Dim,)+ $($a: Stretch<$b>, $b),+> Broadcast<($($b,)+)> for ($($lead,)+ $($a,)+) {
            type Output = ($($lead,)+ $($a::Output,)+);
        }
    };
}
for_each_rank!(broadcasts);

/// The run-time lengths of an operand's leading axes, beside its shape type.
pub type Side<'a> = (&'a [usize], Pattern);

/// Why a pair of axes does not broadcast: the one of length 1 that may not stretch, if that is the reason.
type Refusal = Option<AxisKind>;

fn stretch((dims, pattern): Side<'_>, axis: usize, len: usize) -> Result<(), Refusal> {
    match (dims[axis], pattern.axis(axis)) {
        (own, _) if own == len => Ok(()),
        (1, AxisKind::One | AxisKind::Dyn) => Ok(()),
        (1, rigid) => Err(Some(rigid)),
        _ => Err(None),
    }
}

fn stretch_all(side: Side<'_>, target: &[usize]) -> Result<(), Refusal> {
    let lead = target.len().checked_sub(side.0.len()).ok_or(None)?;
    target[lead..].iter().enumerate().try_for_each(|(axis, &len)| stretch(side, axis, len))
}

#[cold]
fn refused(a: &[usize], relation: &str, b: &[usize], refusal: Refusal) -> Error {
    let reason = match refusal {
        Some(AxisKind::Named(name)) => format!(": the named axis `{name}` does not stretch"),
        Some(_) => ": `Len<1>` does not stretch".to_owned(),
        None => String::new(),
    };
    error!(Shape, "cannot broadcast shape {a:?} {relation} {b:?}{reason}")
}

/// The run-time part of [`Broadcast`].
pub fn broadcast_dims(a: Side<'_>, b: Side<'_>) -> Result<Dims> {
    let (long, short) = if a.0.len() >= b.0.len() { (a.0, b.0) } else { (b.0, a.0) };
    let mut dims = Dims::from_slice(long);
    let pairs = dims.iter_mut().rev().zip(short.iter().rev());
    pairs.filter(|(len, _)| **len == 1).for_each(|(len, &other)| *len = other);
    match stretch_all(a, &dims).and_then(|()| stretch_all(b, &dims)) {
        Ok(()) => Ok(dims),
        Err(refusal) => Err(refused(a.0, "with", b.0, refusal)),
    }
}

/// The run-time part of [`BroadcastTo`].
pub fn check_broadcast_to(source: Side<'_>, target: &[usize]) -> Result<()> {
    stretch_all(source, target).map_err(|refusal| refused(source.0, "to", target, refusal))
}
