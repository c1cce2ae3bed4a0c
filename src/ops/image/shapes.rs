//! The shapes of resized and sampled images.

use crate::seal::Seal;
use crate::shape::{BroadcastTo, Dim, Dyn, DynShape, Len, SameDim, Shape};

/// A shape whose last axes can be replaced with those of `Size`, as `resize` and the adaptive pools do.
#[diagnostic::on_unimplemented(
    message = "cannot resize the last axes of `{Self}` to `{Size}`",
    label = "the size needs at least one axis, and no more than the tensor has"
)]
pub trait ResizeTo<Size> {
    /// The resized shape.
    type Output: Shape;

    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<Size: Shape> ResizeTo<Size> for DynShape {
    type Output = Self;
    const SEAL: Seal = Seal;
}

/// Takes the axes that stay, and a pair of names for each of the others. Then lets one more stay.
macro_rules! resize_to {
    ([$($kept:ident)+]) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($kept: Dim),+> ResizeTo<DynShape> for ($($kept,)+) {
            type Output = ($(resize_to!(@dyn $kept),)+);
            const SEAL: Seal = Seal;
        }
    };
    (@dyn $axis:ident) => { Dyn };
    ([$($kept:ident)*] $first:ident $first_new:ident $($old:ident $new:ident)*) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($kept: Dim,)* $first: Dim, $first_new: Dim, $($old: Dim, $new: Dim),*>
            ResizeTo<($first_new, $($new,)*)> for ($($kept,)* $first, $($old,)*)
        {
            type Output = ($($kept,)* $first_new, $($new,)*);
            const SEAL: Seal = Seal;
        }
        resize_to!([$($kept)* $first] $($old $new)*);
    };
}
resize_to!([] A Z);
resize_to!([] A Z B Y);
resize_to!([] A Z B Y C X);
resize_to!([] A Z B Y C X D W);
resize_to!([] A Z B Y C X D W E V);
resize_to!([] A Z B Y C X D W E V F U);

/// The shape of a grid of points at which `grid_sample` can read images of shape `Images`.
#[diagnostic::on_unimplemented(
    message = "a grid of shape `{Self}` cannot sample images of shape `{Images}`",
    label = "[N, C, H, W] takes a grid of [N, _, _, 2], and [N, C, D, H, W] one of [N, _, _, _, 3]"
)]
pub trait GridFor<Images> {
    /// The shape of the samples.
    type Output: Shape;

    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<Images: Shape> GridFor<Images> for DynShape {
    type Output = Self;
    const SEAL: Seal = Seal;
}

macro_rules! grid_for {
    ($axes:literal: $($length:ident $points:ident),+) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<N: Dim, M, C: Dim, $($length, $points: Dim,)+ Last: SameDim<Len<$axes>>>
            GridFor<(N, C, $($length),+)> for (M, $($points,)+ Last)
        where
            (M,): BroadcastTo<(N,)>,
        {
            type Output = (N, C, $($points),+);
            const SEAL: Seal = Seal;
        }

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<M: Dim, $($points: Dim,)+ Last: SameDim<Len<$axes>>> GridFor<DynShape> for (M, $($points,)+ Last) {
            type Output = (Dyn, Dyn, $($points),+);
            const SEAL: Seal = Seal;
        }
    };
}
grid_for!(2: H Y, W X);
grid_for!(3: D Z, H Y, W X);
