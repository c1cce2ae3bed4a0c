//! The product with a transposed weight, which may be narrow or quantised.

use std::sync::Arc;

use super::quantized::Quantized;
use crate::backend::{Array, Backend, Cpu, JoinBackend, Packed, PackedProduct};
use crate::dtype::{Element, Float};
use crate::error::{Result, error, fallible};
use crate::shape::{LinearShape, Shape};
use crate::storage::{Dims, count};
use crate::tensor::Tensor;

/// A weight without its static types.
pub enum Stored<'a, B: Backend> {
    Tensor(Array<B>),
    Packed(&'a Packed),
}

/// What [`Tensor::linear`] takes: a tensor of floats or a [`Quantized`], or a pointer to either. The trait is sealed.
///
/// # Examples
///
/// ```
/// use tenshape::{BlockFormat, bounds::LinearWeight, prelude::*};
///
/// fn score(weight: &impl LinearWeight<Shape = shape![1, 2], Backend = Cpu>) -> f32 {
///     tensor![1.0, 10.0].linear(weight)[0]
/// }
/// let weight = tensor![[2.0, 3.0]];
/// assert_eq!([score(&weight), score(&weight.quantize(BlockFormat::F16))], [32.0; 2]);
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tensor of floats or a `Quantized`",
    label = "not a weight",
    note = "`cast::<f32>()` converts a tensor of integers"
)]
pub trait LinearWeight {
    /// The weight's shape.
    type Shape: Shape;
    /// The backend of a tensor. It is `Cpu` for a `Quantized`, which so joins an input on any backend.
    type Backend: Backend;

    #[doc(hidden)]
    fn __stored(&self) -> Stored<'_, Self::Backend>;
}

#[diagnostic::do_not_recommend]
impl<T: Float, S: Shape, B: Backend> LinearWeight for Tensor<T, S, B> {
    type Shape = S;
    type Backend = B;

    fn __stored(&self) -> Stored<'_, B> {
        Stored::Tensor(self.array())
    }
}

#[diagnostic::do_not_recommend]
impl<S: Shape> LinearWeight for Quantized<S> {
    type Shape = S;
    type Backend = Cpu;

    fn __stored(&self) -> Stored<'_, Cpu> {
        Stored::Packed(&self.packed)
    }
}

macro_rules! pointers {
    ($($pointer:ty),+) => {$(
        #[diagnostic::do_not_recommend]
        impl<W: LinearWeight> LinearWeight for $pointer {
            type Shape = W::Shape;
            type Backend = W::Backend;

            fn __stored(&self) -> Stored<'_, W::Backend> {
                W::__stored(self)
            }
        }
    )+};
}

pointers!(&W, Box<W>, Arc<W>);

/// The input as a matrix, and the shape of the result.
fn as_rows<B: Backend>(x: Array<B>, weight: &[usize]) -> Result<(Array<B>, Dims)> {
    let unfit = |why: &str| {
        error!(Shape, "a weight of shape {weight:?} does not fit an input of shape {:?}: {why}", x.dims())
    };
    let (leading, [outputs, inputs]) = match (x.dims(), weight) {
        ([leading @ .., last], &[outputs, inputs]) if *last == inputs => (leading, [outputs, inputs]),
        ([.., last], [_, inputs]) => {
            return Err(unfit(&format!("the inner lengths are {inputs} and {last}")));
        }
        ([], _) => return Err(unfit("the input has no axis")),
        _ => return Err(unfit("the weight must have two axes")),
    };
    let (rows, mut dims) = (leading.iter().product(), Dims::from_slice(x.dims()));
    dims[leading.len()] = outputs;
    count(&dims)?;
    Ok((x.reshape(&[rows, inputs])?, dims))
}

pub(crate) fn linear<B: Backend + JoinBackend<D, Output = C>, D: Backend, C: Backend>(
    x: Array<B>,
    weight: Stored<'_, D>,
) -> Result<Array<C>> {
    match weight {
        Stored::Tensor(weight) => {
            let (x, dims) = as_rows(x, weight.dims())?;
            let [x, weight] = <B as JoinBackend<D>>::join(x, weight)?;
            x.times_weight(&weight.transpose())?.reshape(&dims)
        }
        Stored::Packed(weight) => {
            let (x, dims) = as_rows(x, &weight.dims)?;
            let y = B::packed_matmul(&x, weight, PackedProduct::Quick)?.reshape(&dims)?;
            Ok(y.downcast().expect("the CPU joins every backend"))
        }
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns this tensor times the transpose of `weight`, which is `[Out, In]`.
    ///
    /// The last axis, `In`, becomes `Out`, and the dtype stays. The weight is a tensor of any float dtype or a [`Quantized`].
    /// Half precision and blocks are read where they lie, and sums are kept in at least `f32`. Before a product with blocks, an
    /// input other than `f64` is rounded to 8 bits, with a scale for each 32 elements, much as in llama.cpp.
    ///
    /// # Panics
    ///
    /// If inner lengths known only at run time differ, or a `DynShape` weight is not a matrix.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let weight = tensor![bf16: [1, 0], [0, 2], [1, 1]];
    /// assert_eq!(tensor![[3.0, 4.0]].linear(&weight), tensor![[3.0, 8.0, 7.0]]);
    /// ```
    #[fallible]
    #[doc(alias("dense", "mul_mat", "matmul_transposed"))]
    pub fn linear<W, Z: Shape, D: Backend, O: Shape, C: Backend>(&self, weight: &W) -> Result<Tensor<T, O, C>>
    where
        T: Float,
        W: LinearWeight<Shape = Z, Backend = D>,
        S: LinearShape<Z, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        Tensor::typed(linear(self.array(), weight.__stored())?)
    }
}
