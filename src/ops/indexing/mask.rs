//! Choosing elements by a `bool` tensor.

use super::gather::take;
use crate::backend::{Array, Backend, Cpu, JoinBackend};
use crate::cpu::indexing::filter::{coordinates, filter, true_positions};
use crate::dtype::{DType, Element, Logical, NumberOrBool};
use crate::error::{Report, Result, ensure, fallible};
use crate::ops::elementwise::broadcast::select;
use crate::ops::elementwise::fixed;
use crate::ops::elementwise::operand::{Branches, Operand, Side};
use crate::shape::{AxisOf, Broadcast, Dyn, SameShape, Shape};
use crate::tensor::Tensor;

/// Keeps the positions along `axis` at which a mask of that length is true. Their number is a shape, so it is
/// found on the host.
fn compress<B: Backend, M: Backend>(x: &Array<B>, axis: usize, mask: &Array<M>) -> Result<Array<B>> {
    let mask = mask.to_cpu()?;
    match x.clone().downcast::<Cpu>() {
        Some(vector) if x.rank() == 1 && x.dtype != DType::String => x.constant(filter(vector, mask)?),
        _ => take(x, axis, x.constant(true_positions(mask)?)?),
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns `yes` where this mask is true and `no` elsewhere: NumPy's `where`. All three broadcast, and the
    /// branches upcast. Either may be a plain value; if both are, Rust infers their one type, and an open
    /// float literal is `f64`.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not broadcast, or a plain integer does not fit the dtype.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![-1.0, 2.0];
    /// assert_eq!(x.less(0).select(0.5, &x), tensor![0.5, 2.0]);
    /// ```
    #[fallible]
    #[doc(alias("where", "masked_fill"))]
    #[inline]
    pub fn select<Y, N, A, U: Element, Z: Shape, W: Shape, Both: Shape, O: Shape, D, E, J, C>(
        &self,
        yes: Y,
        no: N,
    ) -> Result<Tensor<U, O, C>>
    where
        T: Logical,
        Y: Branches<N, Output = A> + Operand<A, Shape = Z, Backend = D>,
        N: Operand<A, Output = U, Shape = W, Backend = E>,
        Z: Broadcast<W, Output = Both>,
        S: Broadcast<Both, Output = O>,
        D: Backend + JoinBackend<E, Output = J>,
        B: JoinBackend<J, Output = C>,
        E: Backend,
        J: Backend,
        C: Backend,
    {
        let (yes, no) = (yes.into_side(), no.into_side());
        if const { Self::FIXED && <Y::Side>::FIXED && <N::Side>::FIXED && Tensor::<U, O, C>::FIXED } {
            return fixed::select(self, &yes, &no);
        }
        let (yes, no) = (yes.into_array()?, no.into_array()?);
        Tensor::typed(select(
            self.array(),
            yes,
            no,
            U::DTYPE,
            [S::PATTERN, Z::PATTERN, W::PATTERN, Both::PATTERN],
        )?)
    }

    /// Returns the elements at which a mask of the same shape is true, in row-major order: `x[mask]` in NumPy.
    ///
    /// # Panics
    ///
    /// If the shapes turn out to differ.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[1, -2], [-3, 4]];
    /// assert_eq!(x.filter(&x.greater(0)), tensor![1, 4]);
    /// ```
    #[fallible]
    #[doc(alias("masked_select"))]
    pub fn filter<M: Logical, Z: Shape, D: Backend>(
        &self,
        mask: &Tensor<M, Z, D>,
    ) -> Result<Tensor<T, (Dyn,), B>>
    where
        S: SameShape<Z>,
    {
        ensure!(
            mask.dims() == self.dims(),
            Shape,
            "the mask has shape {:?}, not {:?}",
            mask.dims(),
            self.dims()
        );
        Tensor::typed(compress(&self.array().reshape(&[self.len()])?, 0, &mask.array())?)
    }

    /// Keeps the positions along an axis at which a mask of that length is true: `x[mask, :]` in NumPy.
    ///
    /// # Panics
    ///
    /// If the mask turns out to have another shape, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let rows = tensor![[1, 2], [3, 4], [5, 6]].filter_axis(Axis::<0>, &tensor![true, false, true]);
    /// assert_eq!(rows, tensor![[1, 2], [5, 6]]);
    /// ```
    #[fallible]
    #[doc(alias("compress"))]
    pub fn filter_axis<At, N, M: Logical, Z: Shape, D: Backend, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Dim = N, Splice<(Dyn,)> = O>,
        mask: &Tensor<M, Z, D>,
    ) -> Result<Tensor<T, O, B>>
    where
        (N,): SameShape<Z>,
    {
        let (axis, dims) = (axis.resolve(self.dims())?, self.dims());
        let fits = mask.dims() == [dims[axis]];
        ensure!(fits, Shape, "the mask has shape {:?}, not that of axis {axis} of {dims:?}", mask.dims());
        Tensor::typed(compress(&self.array(), axis, &mask.array())?)
    }

    /// Returns the index of each element that is not zero or false, one in each row, in row-major order: as
    /// PyTorch's `nonzero` and NumPy's `argwhere` do.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[0, 7], [5, 0]].nonzero(), tensor![i64: [0, 1], [1, 0]]);
    /// ```
    #[must_use]
    #[track_caller]
    #[doc(alias("argwhere"))]
    pub fn nonzero(&self) -> Tensor<i64, (Dyn, S::RankAxis), B>
    where
        T: NumberOrBool,
    {
        let x = self.array();
        let found = x.to_cpu().and_then(|host| x.constant(coordinates(host.cast(DType::Bool)?)?));
        Tensor::finish("nonzero", found).or_panic()
    }
}
