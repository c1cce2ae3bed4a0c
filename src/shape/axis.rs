//! Picking one axis: by position, by name, or at run time.

use typenum::{U1, U2, U4, U8, U16, U32};

use super::rank::{Structure, Then};
use super::{Dim, Dyn, DynShape, Len, Named, One, Push, Shape};
use crate::error::{Result, error};
use crate::seal::Seal;

/// An axis by its position, checked at compile time. Negative positions count from the end.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let rows: Tensor<i32, shape![2]> = tensor![[1, 2, 3], [4, 5, 6]].sum_axis(Axis::<-1>);
/// assert_eq!(rows, tensor![6, 15]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Axis<const I: isize>;

/// For the bounds of a `#[fallible]` method, in which rustdoc would misprint a negative number.
pub(crate) type LastAxis = Axis<-1>;

/// Makes a reduction leave an axis of length 1 in the place of each that it removes: NumPy's `keepdims`.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let rows: Tensor<i32, shape![2, 1]> = tensor![[1, 2, 3], [4, 5, 6]].sum_axis(Keep(Axis::<1>));
/// assert_eq!(rows, tensor![[6], [15]]);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Keep<A>(pub A);

/// A primitive integer or a [`Length`](crate::Length), as an axis, an index or a slice bound. Negative ones count from the end.
#[diagnostic::on_unimplemented(message = "`{Self}` is not an integer position")]
pub trait Position: Copy + Sealed {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn widen(self) -> i128;
}

/// Users cannot name this trait, so it seals those that axis arguments implement.
pub trait Sealed {}
impl<const I: isize> Sealed for Axis<I> {}
impl<A> Sealed for Keep<A> {}
impl<A: Named> Sealed for A {}

macro_rules! positions {
    ($($type:ty),+) => {$(
        impl Sealed for $type {}
        #[diagnostic::do_not_recommend]
        impl Position for $type {
            const SEAL: Seal = Seal;

            #[inline(always)]
            fn widen(self) -> i128 {
                self as i128
            }
        }
    )+};
}
positions!(i8, i16, i32, i64, isize, u8, u16, u32, u64, usize);

/// An argument that picks an axis of shape `S`: an [`Axis`], a name, an integer, or one of these in [`Keep`].
///
/// An integer is checked at run time, and if the op changes the shape, the result's lengths are all `Dyn`.
/// The compiler infers `At`, which only tells where a name was found.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// fn row_sums<S: Shape>(x: &Tensor<i32, S>) -> Tensor<i32, <Axis<-1> as AxisOf<S>>::Output>
/// where
///     Axis<-1>: AxisOf<S>,
/// {
///     x.sum_axis(Axis::<-1>)
/// }
/// assert_eq!(row_sums(&tensor![[1, 2], [3, 4]]), tensor![3, 7]);
/// ```
#[diagnostic::on_unimplemented(message = "shape `{S}` has no axis `{Self}`", label = "no such axis")]
pub trait AxisOf<S, At = ()>: Copy + Sealed {
    /// The shape after a reduction along this axis.
    type Output: Shape;

    /// The axis itself.
    type Dim: Dim;
    /// The shape with the axes of `With` in the place of this one.
    type Splice<With: Shape>: Shape;
    /// An argument that picks the same position in another shape.
    #[doc(hidden)]
    type Place;
    /// Two to the power of the position, as a typenum number, or `Dyn`.
    #[doc(hidden)]
    type Bit;
    #[doc(hidden)]
    const KEEP: bool = false;

    #[doc(hidden)]
    fn resolve(self, dims: &[usize]) -> Result<usize>;
}

/// An axis that `squeeze` can remove.
#[diagnostic::on_unimplemented(
    message = "cannot squeeze an axis of `{Self}`",
    label = "this axis is not known to have length 1",
    note = "to check a generic axis at run time, give it as a `usize`"
)]
pub trait MayBeOne {}

#[diagnostic::do_not_recommend]
impl MayBeOne for One {}
#[diagnostic::do_not_recommend]
impl MayBeOne for Len<1> {}
#[diagnostic::do_not_recommend]
impl MayBeOne for Dyn {}
#[diagnostic::do_not_recommend]
impl<A: Named> MayBeOne for A {}

/// An argument that says where a new axis goes in shape `S`: an [`Axis`] or an integer, which is the
/// position that the axis will have in the result.
#[diagnostic::on_unimplemented(
    message = "a new axis cannot go at `{Self}` in shape `{S}`",
    label = "no such position in the result",
    note = "a shape holds up to 6 axes; beyond that, use `into_dyn()`"
)]
pub trait NewAxisOf<S>: Copy + Sealed {
    /// The shape with `D` inserted.
    type Output<D: Dim>: Shape;

    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn position(self) -> i128;

    #[doc(hidden)]
    #[inline]
    fn resolve_new(self, dims: &[usize]) -> Result<usize> {
        let axis = self.position();
        within(axis, dims.len() + 1)
            .ok_or_else(|| error!(Shape, "a new axis cannot go at position {axis} in shape {dims:?}"))
    }
}

/// The position that `index`, negative from the end, means among `len`.
#[inline]
pub(crate) fn within(index: i128, len: usize) -> Option<usize> {
    usize::try_from(if index < 0 { index + len as i128 } else { index }).ok().filter(|&index| index < len)
}

pub fn resolve_axis(axis: i128, dims: &[usize]) -> Result<usize> {
    within(axis, dims.len()).ok_or_else(|| error!(Shape, "shape {dims:?} has no axis {axis}"))
}

macro_rules! static_axes {
    ($([$($before:ident)*] $axis:ident [$($after:ident)*] $front:literal $back:literal $bit:ident;)+) => {$(
        static_axes!(@pick Axis<$front>, (), Dim, [$($before)*] $axis [$($after)*] $front $bit);
        static_axes!(@pick Axis<$back>, (), Dim, [$($before)*] $axis [$($after)*] $front $bit);
        static_axes!(@pick $axis, Axis<$front>, Named, [$($before)*] $axis [$($after)*] $front $bit);
        static_axes!(@insert $front [$($before)*] [$($after)*]);
        static_axes!(@insert $back [$($before)*] [$($after)*]);
    )+};
    (@pick $argument:ty, $at:ty, $bound:ident, [$($before:ident)*] $axis:ident [$($after:ident)*]
        $position:literal $bit:ident) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($before: Dim,)* $axis: $bound, $($after: Dim),*> AxisOf<($($before,)* $axis, $($after,)*), $at>
            for $argument
        {
            type Output = ($($before,)* $($after,)*);
            type Dim = $axis;
            type Splice<With: Shape> = Then<Then<($($before,)*), With>, ($($after,)*)>;
            type Place = Axis<$position>;
            type Bit = $bit;

            #[inline(always)]
            fn resolve(self, _: &[usize]) -> Result<usize> {
                Ok($position)
            }
        }
    };
    (@insert $position:literal [$($before:ident)*] [$($after:ident)*]) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($before: Dim,)* $($after: Dim),*> NewAxisOf<($($before,)* $($after,)*)> for Axis<$position> {
            type Output<New: Dim> = ($($before,)* New, $($after,)*);
            const SEAL: Seal = Seal;

            #[inline(always)]
            fn position(self) -> i128 {
                $position
            }
        }
    };
}

static_axes! {
    [] A [] 0 -1 U1;
    [] A [B] 0 -2 U1;
    [A] B [] 1 -1 U2;
    [] A [B C] 0 -3 U1;
    [A] B [C] 1 -2 U2;
    [A B] C [] 2 -1 U4;
    [] A [B C D] 0 -4 U1;
    [A] B [C D] 1 -3 U2;
    [A B] C [D] 2 -2 U4;
    [A B C] D [] 3 -1 U8;
    [] A [B C D E] 0 -5 U1;
    [A] B [C D E] 1 -4 U2;
    [A B] C [D E] 2 -3 U4;
    [A B C] D [E] 3 -2 U8;
    [A B C D] E [] 4 -1 U16;
    [] A [B C D E F] 0 -6 U1;
    [A] B [C D E F] 1 -5 U2;
    [A B] C [D E F] 2 -4 U4;
    [A B C] D [E F] 3 -3 U8;
    [A B C D] E [F] 4 -2 U16;
    [A B C D E] F [] 5 -1 U32;
}

macro_rules! run_time_axes {
    ($([$($generics:tt)*] $argument:ty, $shape:ty => |$value:pat_param| $position:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> AxisOf<$shape> for $argument {
            type Output = <$shape as Structure>::Lower;
            type Dim = Dyn;
            type Splice<With: Shape> = Then<Self::Output, With::Loose>;
            type Place = isize;
            type Bit = Dyn;

            fn resolve(self, dims: &[usize]) -> Result<usize> {
                resolve_axis(NewAxisOf::<$shape>::position(self), dims)
            }
        }

        #[diagnostic::do_not_recommend]
        impl<$($generics)*> NewAxisOf<$shape> for $argument {
            type Output<New: Dim> = Push<<$shape as Structure>::Loose, Dyn>;
            const SEAL: Seal = Seal;

            fn position(self) -> i128 {
                let $value = self;
                $position
            }
        }
    )+};
}

run_time_axes! {
    [P: Position, S: Shape] P, S => |axis| axis.widen();
    [const I: isize] Axis<I>, DynShape => |_| I.widen();
}

#[diagnostic::do_not_recommend]
impl<S, At, A: AxisOf<S, At>> AxisOf<S, At> for Keep<A> {
    type Output = A::Splice<(One,)>;
    type Dim = A::Dim;
    type Splice<With: Shape> = A::Splice<With>;
    type Place = A::Place;
    // No tuple takes this, so `Keep` goes around a tuple and is never ignored inside one.
    type Bit = Self;
    const KEEP: bool = true;

    #[inline(always)]
    fn resolve(self, dims: &[usize]) -> Result<usize> {
        self.0.resolve(dims)
    }
}
