//! The shape of tensors joined along an axis.

use super::{AxisOf, Dim, Dyn, SameShape, Shape};
use crate::error::{Result, ensure, error};
use crate::storage::{Dims, count};

/// Two shapes that agree on every axis but the one that `Along` picks.
#[diagnostic::on_unimplemented(
    message = "cannot concatenate `{Self}` and `{Rhs}` along `{Along}`",
    label = "the ranks and all the other axes must be equal"
)]
pub trait Concat<Rhs, Along> {
    /// The result's shape, given the joined axis.
    type Output<Joined: Dim>: Shape;
    #[doc(hidden)]
    type Left: Dim;
    #[doc(hidden)]
    type Right: Dim;
}

/// A shape with `Dyn`, which matches anything, at the axis of the join.
type Masked<Along, S> = <Along as AxisOf<S>>::Splice<(Dyn,)>;

#[diagnostic::do_not_recommend]
impl<S, Rhs, Along, Common> Concat<Rhs, Along> for S
where
    Along: AxisOf<S> + AxisOf<Rhs> + AxisOf<Common>,
    Masked<Along, S>: SameShape<Masked<Along, Rhs>, Output = Common>,
{
    type Output<Joined: Dim> = <Along as AxisOf<Common>>::Splice<(Joined,)>;
    type Left = <Along as AxisOf<S>>::Dim;
    type Right = <Along as AxisOf<Rhs>>::Dim;
}

/// The run-time part of [`Concat`].
pub fn concat_dims(a: &[usize], b: &[usize], axis: usize) -> Result<Dims> {
    let agree = a.len() == b.len() && (0..a.len()).all(|k| k == axis || a[k] == b[k]);
    ensure!(agree, Shape, "shapes {a:?} and {b:?} differ other than along axis {axis}");
    let mut dims = Dims::from_slice(a);
    // Each length is within `isize`, so their sum is within `usize`.
    dims[axis] += b[axis];
    count(&dims)?;
    Ok(dims)
}
