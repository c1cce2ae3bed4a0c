//! The shape of tensors joined along an axis.

use super::{AxisOf, Dim, Dyn, SameShape, Shape};
use crate::error::{Result, ensure};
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

/// The run-time part of [`Concat`], for one or more shapes of which the first has the axis. Returns the joined shape.
pub fn check_concat<'a>(mut shapes: impl Iterator<Item = &'a [usize]>, axis: usize) -> Result<Dims> {
    let first = shapes.next().unwrap_or_default();
    let mut joined = Dims::from_slice(first);
    for other in shapes {
        let agree = first.len() == other.len() && (0..first.len()).all(|k| k == axis || first[k] == other[k]);
        ensure!(agree, Shape, "shapes {first:?} and {other:?} differ other than along axis {axis}");
        joined[axis] = joined[axis].saturating_add(other[axis]);
    }
    count(&joined).map(|_| joined)
}
