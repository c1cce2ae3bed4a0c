//! Normalising the activations of a network.

use crate::backend::{Array, Backend, FusedOp, JoinBackend};
use crate::dtype::{Element, Float, Real, convert};
use crate::error::{Result, ensure, fallible};
use crate::ops::precision::in_working_dtype;
use crate::shape::{AxisOf, LastAxis, SameShape, Shape};
use crate::tensor::Tensor;

fn layer_norm<B: JoinBackend<D, Output = C>, D: Backend, C: Backend>(
    x: Array<B>,
    [gain, bias]: [Array<D>; 2],
    eps: f64,
) -> Result<Array<C>> {
    for (name, vector) in [("gain", &gain), ("bias", &bias)] {
        let fits = matches!((vector.dims(), x.dims()), ([len], [.., last]) if len == last);
        ensure!(
            fits,
            Shape,
            "the {name} has shape {:?}, not that of the last axis of {:?}",
            vector.dims(),
            x.dims()
        );
    }
    ensure!(eps >= 0.0, Value, "eps must be zero or more, but is {eps}");
    let dtype = x.dtype;
    let [x, gain] = B::join(x, gain)?;
    let gain = gain.cast(dtype.working())?;
    let bias = C::receive(x.backend(), &bias)?.cast(dtype.working())?;
    in_working_dtype(x, dtype, |x| Array::fused(FusedOp::LayerNorm { eps }, &[x, &gain, &bias]))
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns `(x - mean) / sqrt(variance + eps) * gain + bias` along the last axis, with the population
    /// variance.
    ///
    /// # Panics
    ///
    /// If `gain` or `bias` turns out not to have the last axis's length, or `eps` is negative or NaN.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let y = tensor![[1.0, 5.0]].layer_norm(&tensor![2.0, 2.0], &tensor![0.0, 10.0], 0.0);
    /// assert_eq!(y, tensor![[-2.0, 12.0]]);
    /// ```
    #[fallible]
    pub fn layer_norm<Last, G: Shape, H: Shape, D: Backend, C: Backend>(
        &self,
        gain: &Tensor<T, G, D>,
        bias: &Tensor<T, H, D>,
        eps: impl Real,
    ) -> Result<Tensor<T, S, C>>
    where
        T: Float,
        LastAxis: AxisOf<S, Dim = Last>,
        (Last,): SameShape<G> + SameShape<H>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(layer_norm(self.array(), [gain.array(), bias.array()], convert(&eps))?)
    }
}
