//! Normalising the activations of a network.

use crate::backend::{Array, Backend, FusedOp, JoinBackend};
use crate::cpu::nn::layer_norm::of_rows;
use crate::cpu::traversal::fixed::{convert_into, map_lanes};
use crate::dtype::{Element, Float, Real, convert};
use crate::error::{Result, ensure, fallible};
use crate::ops::precision::in_working_dtype;
use crate::shape::{AxisOf, LastAxis, SameShape, Shape};
use crate::storage::{Slabs, Slice, Stack};
use crate::tensor::Tensor;

pub(super) fn check_eps(eps: f64) -> Result<()> {
    ensure!(eps >= 0.0, Value, "eps must be zero or more, but is {eps}");
    Ok(())
}

pub(super) fn check_fits_rows(name: &str, vector: &[usize], dims: &[usize]) -> Result<()> {
    let fits = matches!((vector, dims), ([len], [.., last]) if len == last);
    ensure!(fits, Shape, "the {name} has shape {vector:?}, not that of the last axis of {dims:?}");
    Ok(())
}

/// Normalises the row-major elements of fixed tensors, in the working dtype `W`.
fn fixed_layer_norm<T: Element, W: Element>([x, gain, bias]: [&[T]; 3], eps: f64, results: &mut [T]) {
    let (first, second, len) = (&mut Stack::<W>::new(), &mut Stack::<W>::new(), gain.len());
    let (wide_gain, wide_bias) = (first.zeros(len), second.zeros(len));
    convert_into(gain, wide_gain);
    convert_into(bias, wide_bias);
    let rows = Slabs { outer: x.len().checked_div(len).unwrap_or(0), len, inner: 1 };
    map_lanes(x, rows, results, |rows, _, output| {
        of_rows([rows, Slice::new(wide_gain), Slice::new(wide_bias)], eps, output);
    });
}

fn layer_norm<B: JoinBackend<D, Output = C>, D: Backend, C: Backend>(
    x: Array<B>,
    [gain, bias]: [Array<D>; 2],
    eps: f64,
) -> Result<Array<C>> {
    check_fits_rows("gain", gain.dims(), x.dims())?;
    check_fits_rows("bias", bias.dims(), x.dims())?;
    check_eps(eps)?;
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
        if const { Self::FIXED && Tensor::<T, G, D>::FIXED && Tensor::<T, H, D>::FIXED } {
            check_eps(convert(&eps))?;
            let (first, second, third) = (&mut Stack::new(), &mut Stack::new(), &mut Stack::new());
            let operands = [self.row_major(first), gain.row_major(second), bias.row_major(third)];
            let run = if const { T::DTYPE.is_half() } {
                fixed_layer_norm::<T, f32>
            } else {
                fixed_layer_norm::<T, T>
            };
            return Tensor::fixed_with(|results| run(operands, convert(&eps), results));
        }
        Tensor::typed(layer_norm(self.array(), [gain.array(), bias.array()], convert(&eps))?)
    }
}
