//! Weighted means.

use crate::backend::{Array, Backend, JoinBackend, Term};
use crate::dtype::{DType, Element, Inexact, ToFloat, Upcast};
use crate::error::{Result, ensure, fallible};
use crate::ops::arrange::grid::along;
use crate::ops::elementwise::broadcast::meet;
use crate::seal::Seal;
use crate::shape::{AxisOf, DynShape, SameDim, SameShape, Shape};
use crate::storage::AxisSet;
use crate::tensor::Tensor;

/// The shape of the weights for a mean along the axis `N` of shape `S`: a vector of that length, or `S` itself.
#[diagnostic::on_unimplemented(
    message = "weights of shape `{Self}` do not fit the axis `{N}` of shape `{S}`",
    label = "expected a vector as long as the axis, or the tensor's own shape"
)]
pub trait WeightsFor<S, N> {
    #[doc(hidden)]
    const SEAL: Seal;
}

macro_rules! weights {
    ($([$($generics:tt)*] $shape:ty $(where $bounded:ty: $bound:path)?;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<S, N, $($generics)*> WeightsFor<S, N> for $shape $(where $bounded: $bound)? {
            const SEAL: Seal = Seal;
        }
    )+};
}

weights! {
    [] DynShape;
    [A] (A,) where N: SameDim<A>;
    [A, B] (A, B) where S: SameShape<Self>;
    [A, B, C] (A, B, C) where S: SameShape<Self>;
    [A, B, C, D] (A, B, C, D) where S: SameShape<Self>;
    [A, B, C, D, E] (A, B, C, D, E) where S: SameShape<Self>;
    [A, B, C, D, E, F] (A, B, C, D, E, F) where S: SameShape<Self>;
}

/// The operands have one rank, and are in the working dtype of `dtype`. Leaves the axes at length 1.
fn average<B: Backend>([x, weights]: [Array<B>; 2], axes: AxisSet, dtype: DType) -> Result<Array<B>> {
    ((Term::new(x) * Term::of(&weights)).sum(axes) / Term::new(weights).sum(axes)).0?.cast(dtype)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the mean of all elements, each weighted by the one at its place in `weights`. It is NaN or infinite if
    /// the weights add up to zero. Integers give `f32`.
    ///
    /// # Panics
    ///
    /// If the shapes turn out to differ.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1.0, 5.0].average(&tensor![3, 1]).item(), 2.0);
    /// ```
    #[fallible]
    #[doc(alias("weighted_mean"))]
    pub fn average<V: Element, Z: Shape, D: Backend, U, F: Inexact, C: Backend>(
        &self,
        weights: &Tensor<V, Z, D>,
    ) -> Result<Tensor<F, (), C>>
    where
        T: Upcast<V, Output = U>,
        U: ToFloat<Output = F>,
        S: SameShape<Z>,
        B: JoinBackend<D, Output = C>,
    {
        let (dims, own) = (self.dims(), weights.dims());
        ensure!(own == dims, Shape, "`weights` has shape {own:?}, not {dims:?}");
        let operands = meet(self.array(), weights.array(), F::DTYPE.working())?;
        Tensor::typed(average(operands, AxisSet::all(dims.len()), F::DTYPE)?.reshape(&[])?)
    }

    /// As [`Self::average`], along an axis. `weights` is a vector as long as that axis, or has this tensor's shape.
    ///
    /// # Panics
    ///
    /// If `weights` turns out to have another shape, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (positions, masses) = (tensor![[0.0, 0.0, 0.0], [4.0, 8.0, 0.0]], tensor![3.0, 1.0]);
    /// assert_eq!(positions.average_axis(Axis::<0>, &masses), tensor![1.0, 2.0, 0.0]);
    /// ```
    #[fallible]
    pub fn average_axis<At, A, N, V: Element, Z: Shape, D: Backend, U, F: Inexact, O: Shape, C: Backend>(
        &self,
        axis: A,
        weights: &Tensor<V, Z, D>,
    ) -> Result<Tensor<F, O, C>>
    where
        A: AxisOf<S, At, Dim = N, Output = O>,
        T: Upcast<V, Output = U>,
        U: ToFloat<Output = F>,
        Z: WeightsFor<S, N>,
        B: JoinBackend<D, Output = C>,
    {
        let (axis, dims, own) = (axis.resolve(self.dims())?, self.dims(), weights.dims());
        let fits = own == dims || own == [dims[axis]];
        ensure!(
            fits,
            Shape,
            "`weights` has shape {own:?}, which is neither {dims:?} nor that of its axis {axis}"
        );
        let weights = if own == dims { weights.array() } else { along(weights.array(), axis, dims.len())? };
        let means = average(meet(self.array(), weights, F::DTYPE.working())?, AxisSet::one(axis), F::DTYPE)?;
        Tensor::typed(if A::KEEP { means } else { means.squeeze(AxisSet::one(axis)) })
    }
}
