//! Axes and shapes that must be equal, with no stretching.

use super::{Dim, Dyn, DynShape, Len, Named, One, Shape, for_each_rank};
use crate::seal::Seal;

/// Two axes that can have the same length: equal ones, or `Dyn` with any other.
#[diagnostic::on_unimplemented(
    message = "axes `{Self}` and `{Rhs}` differ",
    label = "these must have the same length"
)]
pub trait SameDim<Rhs> {
    /// The one of the two that says more.
    type Output: Dim;

    #[doc(hidden)]
    const SEAL: Seal;
}

macro_rules! same_dims {
    ($([$($generics:tt)*] $left:ty, $right:ty => $output:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> SameDim<$right> for $left {
            type Output = $output;
            const SEAL: Seal = Seal;
        }
    )+};
}

same_dims! {
    [D: Dim] Dyn, D => D;
    [const N: usize] Len<N>, Len<N> => Self;
    [const N: usize] Len<N>, Dyn => Self;
    [] Len<1>, One => Self;
    [] One, Len<1> => Self;
    [] One, One => Self;
    [] One, Dyn => Self;
    [A: Named] A, A => Self;
    [A: Named] A, Dyn => Self;
}

/// Two shapes that can be equal: their ranks agree, and each pair of axes is a [`SameDim`].
#[diagnostic::on_unimplemented(
    message = "shapes `{Self}` and `{Rhs}` differ",
    label = "these must have the same shape"
)]
pub trait SameShape<Rhs> {
    /// All that is known of either.
    type Output: Shape;
}

#[diagnostic::do_not_recommend]
impl<S: Shape> SameShape<S> for DynShape {
    type Output = S;
}

macro_rules! same_shapes {
    ($rank:literal [$(($left:ident $right:ident $position:tt))*]) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($left: SameDim<$right>, $right),*> SameShape<($($right,)*)> for ($($left,)*) {
            type Output = ($($left::Output,)*);
        }
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($left: Dim),*> SameShape<DynShape> for ($($left,)*) {
            type Output = Self;
        }
    };
}
same_shapes!(0 []);
for_each_rank!(same_shapes);
