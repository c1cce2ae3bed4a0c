//! Picking several axes: the set that a reduction removes, and the order of a permutation.

use std::ops::{BitAnd, BitOr};

use typenum::{B0, B1, Or, UInt, UTerm, Zero};

use super::axis::{Sealed, resolve_axis};
use super::rank::{HasFirst, Structure, Then};
use super::{AxisOf, Dyn, DynShape, Keep, One, Shape, for_each_rank};
use crate::error::{Error, Result, ensure, error};
use crate::storage::{AxisSet, Dims};

/// The axes of shape `S` that a reduction removes: one [`AxisOf`] argument, a tuple of different ones, or a
/// list of `usize`s, with or without [`Keep`] around it. The compiler infers `At`.
#[diagnostic::on_unimplemented(
    message = "shape `{S}` has no axis `{Self}`",
    label = "no such axis, or one repeated in a tuple"
)]
pub trait AxesOf<S, At>: Copy + Sealed {
    /// The shape after the reduction.
    type Output: Shape;

    #[doc(hidden)]
    const KEEP: bool;

    #[doc(hidden)]
    fn resolve_set(self, dims: &[usize]) -> Result<AxisSet>;
}

/// A new order for all the axes of shape `S`: a tuple of [`AxisOf`] arguments, or `usize`s in an array, a
/// slice or a `Vec`, which are checked at run time. The compiler infers `At`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` does not list each axis of `{S}` exactly once",
    label = "an axis is repeated, missing or not in the shape"
)]
pub trait OrderOf<S, At>: Sealed {
    /// The permuted shape.
    type Output: Shape;

    #[doc(hidden)]
    fn resolve_order(self, dims: &[usize]) -> Result<Dims>;
}

/// The `At` of a single axis, which keeps its impl apart from those for several.
pub struct Single<At>(At);

#[diagnostic::do_not_recommend]
impl<S, At, A: AxisOf<S, At>> AxesOf<S, Single<At>> for A {
    type Output = A::Output;
    const KEEP: bool = A::KEEP;

    #[inline]
    fn resolve_set(self, dims: &[usize]) -> Result<AxisSet> {
        self.resolve(dims).map(AxisSet::one)
    }
}

/// Several different axes, in order.
pub trait AxisList<S, At>: Copy + Sealed {
    type Removed: Shape;
    type Kept: Shape;
    type Resized: Shape;
    /// The listed axes themselves.
    type Listed;

    fn list(self, dims: &[usize]) -> Result<Dims>;
}

/// The `At` of an [`AxisList`].
pub struct Several<At>(At);

#[inline]
pub(super) fn distinct(axes: &[usize], dims: &[usize]) -> Result<AxisSet> {
    #[cold]
    fn repeated(axes: Dims, axis: usize, dims: &[usize]) -> Error {
        error!(Shape, "axes {axes:?} repeat axis {axis} of shape {dims:?}")
    }
    let mut set = AxisSet::EMPTY;
    for &axis in axes {
        if set.contains(axis) {
            return Err(repeated(Dims::from_slice(axes), axis, dims));
        }
        set = set.with(axis);
    }
    Ok(set)
}

fn permutation(order: Dims, dims: &[usize]) -> Result<Dims> {
    distinct(&order, dims)?;
    ensure!(order.len() == dims.len(), Shape, "axes {order:?} leave out some of shape {dims:?}");
    Ok(order)
}

fn resolve_all(axes: &[usize], dims: &[usize]) -> Result<Dims> {
    axes.iter().map(|&axis| resolve_axis(axis as i128, dims)).collect()
}

#[diagnostic::do_not_recommend]
impl<S, At, L: AxisList<S, At>> AxesOf<S, Several<At>> for L {
    type Output = L::Removed;
    const KEEP: bool = false;

    #[inline]
    fn resolve_set(self, dims: &[usize]) -> Result<AxisSet> {
        distinct(&self.list(dims)?, dims)
    }
}

#[diagnostic::do_not_recommend]
impl<S, At, L: AxisList<S, At>> AxesOf<S, Keep<At>> for Keep<L> {
    type Output = L::Kept;
    const KEEP: bool = true;

    #[inline]
    fn resolve_set(self, dims: &[usize]) -> Result<AxisSet> {
        distinct(&self.0.list(dims)?, dims)
    }
}

/// Joins the `Bit`s of a list, which must be disjoint. `Dyn`, a position not yet known, absorbs the rest.
pub trait Union {
    type Output;
}

impl Union for () {
    type Output = UTerm;
}
impl<Rest: Union> Union for (Dyn, Rest) {
    type Output = Dyn;
}
impl<U, B, Rest: Union<Output: Include<UInt<U, B>>>> Union for (UInt<U, B>, Rest) {
    type Output = <Rest::Output as Include<UInt<U, B>>>::Output;
}

pub trait Include<Bit> {
    type Output;
}

impl<Bit> Include<Bit> for Dyn {
    type Output = Self;
}
impl<Bit> Include<Bit> for UTerm {
    type Output = Bit;
}
impl<U, B, Bit> Include<Bit> for UInt<U, B>
where
    Self: BitAnd<Bit, Output: Zero> + BitOr<Bit>,
{
    type Output = Or<Self, Bit>;
}

/// Reduces the axes of `S` whose bits are set. If they are not known, the result is `Loose`.
pub trait Mask<S, Loose> {
    type Removed: Shape;
    type Kept: Shape;
    type Resized: Shape;
}

impl<S: Shape, Loose: Shape> Mask<S, Loose> for Dyn {
    type Removed = Loose;
    type Kept = S::Loose;
    type Resized = S::Loose;
}
impl<S: Shape, Loose> Mask<S, Loose> for UTerm {
    type Removed = S;
    type Kept = S;
    type Resized = S;
}
impl<S: HasFirst, Loose, U: Mask<S::Rest, Loose>> Mask<S, Loose> for UInt<U, B0> {
    type Removed = Then<(S::First,), U::Removed>;
    type Kept = Then<(S::First,), U::Kept>;
    type Resized = Then<(S::First,), U::Resized>;
}
impl<S: HasFirst, Loose, U: Mask<S::Rest, Loose>> Mask<S, Loose> for UInt<U, B1> {
    type Removed = U::Removed;
    type Kept = Then<(One,), U::Kept>;
    type Resized = Then<(Dyn,), U::Resized>;
}

macro_rules! tuples {
    (@bits) => { () };
    (@bits $first:ident $($axis:ident)*) => { ($first::Bit, tuples!(@bits $($axis)*)) };
    (@lower $shape:ty;) => { $shape };
    (@lower $shape:ty; $first:ident $($axis:ident)*) => { tuples!(@lower <$shape as Structure>::Lower; $($axis)*) };
    ($rank:literal [$(($axis:ident $at:ident $position:tt))+]) => {
        impl<$($axis),+> Sealed for ($($axis,)+) {}

        impl<S: Shape, Set, $($axis: AxisOf<S, $at>, $at),+> AxisList<S, ($($at,)+)> for ($($axis,)+)
        where
            tuples!(@bits $($axis)+): Union<Output = Set>,
            Set: Mask<S, tuples!(@lower S; $($axis)+)>,
        {
            type Removed = Set::Removed;
            type Kept = Set::Kept;
            type Resized = Set::Resized;
            type Listed = ($($axis::Dim,)+);

            #[inline]
            fn list(self, dims: &[usize]) -> Result<Dims> {
                Ok(Dims::from_slice(&[$(self.$position.resolve(dims)?),+]))
            }
        }

        #[diagnostic::do_not_recommend]
        impl<S, At, $($axis),+> OrderOf<S, At> for ($($axis,)+)
        where
            Self: AxisList<S, At>,
            S: Permuted<<Self as AxisList<S, At>>::Listed>,
        {
            type Output = S::Output;

            #[inline]
            fn resolve_order(self, dims: &[usize]) -> Result<Dims> {
                // Only static axes give a static shape, and the bounds have checked those.
                if const { <S::Output as Structure>::COUNT.is_some() } {
                    return self.list(dims);
                }
                permutation(self.list(dims)?, dims)
            }
        }

        impl<$($axis,)+ $($at: super::Dim),+> Permuted<($($at,)+)> for ($($axis,)+) {
            type Output = ($($at,)+);
        }
    };
}
for_each_rank!(tuples);

/// Checks that a list of axes is as long as this shape.
pub trait Permuted<Listed> {
    type Output: Shape;
}

impl<Listed> Permuted<Listed> for DynShape {
    type Output = Self;
}

macro_rules! run_time_lists {
    ($([$($generics:tt)*] $list:ty;)+) => {$(
        impl<S: Shape, $($generics)*> AxisList<S, ()> for $list {
            type Removed = DynShape;
            type Kept = S::Loose;
            type Resized = S::Loose;
            type Listed = DynShape;

            fn list(self, dims: &[usize]) -> Result<Dims> {
                resolve_all(&self[..], dims)
            }
        }
    )+};
}

run_time_lists! {
    [] &[usize];
    [] &Vec<usize>;
    [const N: usize] [usize; N];
    [const N: usize] &[usize; N];
}

macro_rules! run_time_orders {
    ($([$($generics:tt)*] $list:ty;)+) => {$(
        impl<$($generics)*> Sealed for $list {}

        #[diagnostic::do_not_recommend]
        impl<S: Shape, $($generics)*> OrderOf<S, ()> for $list {
            type Output = S::Loose;

            fn resolve_order(self, dims: &[usize]) -> Result<Dims> {
                permutation(resolve_all(&self[..], dims)?, dims)
            }
        }
    )+};
}

run_time_orders! {
    [] &[usize];
    [] Vec<usize>;
    [] &Vec<usize>;
    [const N: usize] [usize; N];
    [const N: usize] &[usize; N];
}
