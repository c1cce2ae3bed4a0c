//! The shapes of the Kronecker product and of `tensordot`.

use super::axes::{AxisList, Several, Single};
use super::axis::Sealed;
use super::lengths::{Compute, Times};
use super::{AxisOf, Dyn, DynShape, Shape, for_each_rank};
use crate::error::Result;
use crate::seal::Seal;
use crate::storage::Dims;

/// The shape of `kron`: the ranks are equal, and each length is the product of the two. A length is `Dyn` if either
/// factor is known only at run time, or if it is off the [table](crate::manual::shapes#computed-lengths).
#[diagnostic::on_unimplemented(
    message = "cannot take the Kronecker product of `{Self}` and `{Rhs}`",
    label = "the ranks differ, or a length is generic or off the table of computed lengths",
    note = "`unsqueeze` adds an axis; after `into_dyn()`, any shapes will do"
)]
pub trait Kron<Rhs> {
    /// The product's shape.
    type Output: Shape;

    #[doc(hidden)]
    const SEAL: Seal;
}

#[diagnostic::do_not_recommend]
impl<S: Shape> Kron<S> for DynShape {
    type Output = Self;

    const SEAL: Seal = Seal;
}

macro_rules! krons {
    ($rank:literal [$(($left:ident $right:ident $position:tt))*]) => {
        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($left: Compute<Times, $right>, $right),*> Kron<($($right,)*)> for ($($left,)*) {
            type Output = ($($left::Output,)*);

            const SEAL: Seal = Seal;
        }

        #[doc(hidden)]
        #[diagnostic::do_not_recommend]
        impl<$($left),*> Kron<DynShape> for ($($left,)*) {
            type Output = DynShape;

            const SEAL: Seal = Seal;
        }
    };
}
krons!(0 []);
for_each_rank!(krons);

/// Some axes of shape `S` whose order matters: one [`AxisOf`] argument, a tuple of different ones, or a list of
/// `usize`s. The compiler infers `At`.
#[diagnostic::on_unimplemented(
    message = "shape `{S}` has no axis `{Self}`",
    label = "no such axis, or one repeated in a tuple"
)]
pub trait ListedAxes<S, At>: Copy + Sealed {
    /// The listed axes, as a shape.
    type Listed;
    /// The other axes.
    type Others: Shape;
    /// The shape with `Dyn` in the place of each listed axis.
    type Resized: Shape;

    #[doc(hidden)]
    fn resolve_list(self, dims: &[usize]) -> Result<Dims>;
}

#[diagnostic::do_not_recommend]
impl<S, At, A: AxisOf<S, At>> ListedAxes<S, Single<At>> for A {
    type Listed = (A::Dim,);
    type Others = A::Splice<()>;
    type Resized = A::Splice<(Dyn,)>;

    #[inline]
    fn resolve_list(self, dims: &[usize]) -> Result<Dims> {
        Ok(Dims::from_slice(&[self.resolve(dims)?]))
    }
}

#[diagnostic::do_not_recommend]
impl<S, At, L: AxisList<S, At>> ListedAxes<S, Several<At>> for L {
    type Listed = L::Listed;
    type Others = L::Removed;
    type Resized = L::Resized;

    #[inline]
    fn resolve_list(self, dims: &[usize]) -> Result<Dims> {
        let axes = self.list(dims)?;
        super::axes::distinct(&axes, dims).map(|_| axes)
    }
}
