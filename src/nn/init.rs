//! Drawing the first weights of a layer.

use crate::dtype::{Float, convert};
use crate::error::Result;
use crate::ops::Generator;
use crate::shape::{DynShape, Shape};
use crate::tensor::Tensor;

/// Draws from `-bound..bound`, where `bound` is `1 / sqrt(fan)`. Of a fan of 0 it gives zeros.
///
/// With the number of inputs to each output as the fan, this is PyTorch's `kaiming_uniform_` at `a = sqrt(5)`.
pub fn uniform<T: Float, S: Shape>(
    dims: &[usize],
    fan: f64,
    generator: &mut Generator,
) -> Result<Tensor<T, S>> {
    if fan == 0.0 {
        return Tensor::<T, DynShape>::try_zeros(dims)?.try_into_shape();
    }
    let bound: T = convert(&fan.sqrt().recip());
    Tensor::<T, DynShape>::try_uniform(dims, -bound..bound, generator)?.try_into_shape()
}
