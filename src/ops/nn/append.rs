//! Growing a tensor in place, as a cache of keys and values does.

use crate::backend::{Array, Backend, WritesInto};
use crate::dtype::Element;
use crate::error::{Result, ensure, fallible};
use crate::shape::{AxisOf, Concat, Dim, Dyn, Named, Shape, check_concat};
use crate::tensor::Tensor;

/// An axis whose length is not part of its type: a name, or [`Dyn`].
#[diagnostic::on_unimplemented(
    message = "cannot append along an axis of `{Self}`",
    label = "only a named or `Dyn` axis can grow",
    note = "`concat` joins static lengths into a new tensor"
)]
pub trait Growable: Dim {}

#[diagnostic::do_not_recommend]
impl Growable for Dyn {}
#[diagnostic::do_not_recommend]
impl<A: Named> Growable for A {}

fn append<B: Backend>(target: &mut Array<B>, axis: usize, value: &Array<B>) -> Result<()> {
    let dims = check_concat([target.dims(), value.dims()].into_iter(), axis)?;
    match value.len() {
        0 if value.dims()[axis] == 0 => Ok(()),
        0 => target.zeros(&dims).map(|empty| *target = empty),
        _ => B::append(target, axis, value),
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Adds `other` to the end of a named or `Dyn` axis, in place. The time is that of copying `other`, amortised.
    ///
    /// Like a `Vec`, the tensor keeps spare capacity, up to half its length. Clones and slices that were taken earlier
    /// never change: while one is alive, appending first copies the tensor.
    ///
    /// # Panics
    ///
    /// If another axis turns out to differ, or an axis given at run time is not there or has a static length.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// axes!(Past);
    /// let mut cache: Tensor<i32, shape![2, Past]> = Tensor::zeros(shape![2, Past = 0]);
    /// cache.append(Past, &tensor![[1, 2], [4, 5]]);
    /// cache.append(Past, &tensor![[3], [6]]);
    /// assert_eq!(cache.into_dyn(), tensor![[1, 2, 3], [4, 5, 6]]);
    /// ```
    #[doc(alias("push", "extend", "kv_cache"))]
    #[fallible]
    pub fn append<At, P, A: Growable, Z: Shape, D: WritesInto<B>>(
        &mut self,
        axis: impl AxisOf<S, At, Place = P, Dim = A>,
        other: &Tensor<T, Z, D>,
    ) -> Result<()>
    where
        S: Concat<Z, P>,
    {
        let axis = axis.resolve(self.dims())?;
        ensure!(
            S::PATTERN.axis(axis).len().is_none(),
            Shape,
            "axis {axis} of shape {} has a static length, and cannot grow",
            S::PATTERN
        );
        let value = B::receive(self.backend(), &other.array())?;
        self.update(|target| append(target, axis, &value))
    }
}
