//! Normalising by the root mean square.

use super::norm::{check_eps, check_fits_rows};
use crate::backend::{Array, Backend, FusedOp, JoinBackend};
use crate::cpu::nn::rms_norm::of_rows;
use crate::cpu::traversal::fixed::{convert_into, map_lanes};
use crate::dtype::{Element, Float, Real, convert};
use crate::error::{Result, fallible};
use crate::ops::precision::in_working_dtype;
use crate::shape::{AxisOf, LastAxis, SameShape, Shape};
use crate::storage::{Slabs, Slice, Stack};
use crate::tensor::Tensor;

/// Normalises the row-major elements of fixed tensors, in the working dtype `W`.
fn fixed_rms_norm<T: Element, U: Element, W: Element>(x: &[T], gain: &[U], eps: f64, results: &mut [T]) {
    let (stack, len) = (&mut Stack::<W>::new(), gain.len());
    let wide_gain = stack.zeros(len);
    convert_into(gain, wide_gain);
    let rows = Slabs { outer: x.len().checked_div(len).unwrap_or(0), len, inner: 1 };
    map_lanes(x, rows, results, |rows, _, output| of_rows([rows, Slice::new(wide_gain)], eps, output));
}

fn rms_norm<B: Backend>([x, gain]: [Array<B>; 2], eps: f64) -> Result<Array<B>> {
    check_fits_rows("gain", gain.dims(), x.dims())?;
    let dtype = x.dtype;
    let gain = gain.cast(dtype.working())?;
    in_working_dtype(x, dtype, |x| Array::fused(FusedOp::RmsNorm { eps }, &[x, &gain]))
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns `x / sqrt(mean(x²) + eps) * gain` along the last axis, in this tensor's dtype. The gain may have any float
    /// dtype. The squares neither overflow nor underflow.
    ///
    /// # Panics
    ///
    /// If `gain` turns out not to have the last axis's length, or `eps` is negative or NaN.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_close!(tensor![[1.0, -7.0]].rms_norm(&tensor![5.0, 10.0], 0.0), tensor![[1.0, -14.0]]);
    /// ```
    #[doc(alias = "RMSNorm")]
    #[fallible]
    pub fn rms_norm<Last, U: Float, G: Shape, D: Backend, C: Backend>(
        &self,
        gain: &Tensor<U, G, D>,
        eps: impl Real,
    ) -> Result<Tensor<T, S, C>>
    where
        T: Float,
        LastAxis: AxisOf<S, Dim = Last>,
        (Last,): SameShape<G>,
        B: JoinBackend<D, Output = C>,
    {
        let eps = convert(&eps);
        check_eps(eps)?;
        if const { Self::FIXED && Tensor::<U, G, D>::FIXED } {
            let (first, second) = (&mut Stack::new(), &mut Stack::new());
            let (x, gain) = (self.row_major(first), gain.row_major(second));
            let run = if const { T::DTYPE.is_half() } {
                fixed_rms_norm::<T, U, f32>
            } else {
                fixed_rms_norm::<T, U, T>
            };
            return Tensor::fixed_with(|results| run(x, gain, eps, results));
        }
        Tensor::typed(rms_norm(B::join(self.array(), gain.array())?, eps)?)
    }
}
