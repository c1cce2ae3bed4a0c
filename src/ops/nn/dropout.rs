//! Dropout.

use crate::backend::dropout::Dropout;
use crate::backend::{Array, Backend, FusedOp, Term};
use crate::dtype::{Element, Float, Real, convert};
use crate::error::{Result, ensure, fallible};
use crate::ops::random::Generator;
use crate::shape::Shape;
use crate::tensor::Tensor;

fn dropout<B: Backend>(x: Array<B>, p: f64, generator: &mut Generator) -> Result<Array<B>> {
    ensure!((0.0..=1.0).contains(&p), Value, "`p` must be from 0 to 1, but is {p}");
    if p == 0.0 {
        return Ok(x);
    }
    let (op, dtype) = (FusedOp::Dropout(Dropout::new(p, generator.next_u64())), x.dtype);
    if x.len() == 0 { Ok(x) } else { Array::fused(op, &[&Term::new(x).0?])?.cast(dtype) }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Zeroes each element with probability `p`, and divides the others by `1 - p`. It needs the feature `rand`.
    ///
    /// There is no global mode: for evaluation, leave the call out or pass 0, which returns this tensor and draws nothing.
    /// Any other `p` draws one number from the generator. That number and each element's row-major position decide the mask,
    /// so it is the same on every platform and backend, and the gradient needs no stored mask. A dropped element is zero
    /// even if it was infinite or NaN.
    ///
    /// # Panics
    ///
    /// If `p` is not from 0 to 1.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut generator = Generator::new(7);
    /// let y = Tensor::<f32, _>::ones(shape![10_000]).dropout(0.75, &mut generator);
    /// assert!((y.equal(0) | y.equal(4)).all().item());
    /// assert_close!(y.mean(), Tensor::scalar(1.0f32), atol = 0.05);
    /// ```
    #[doc(alias = "Dropout")]
    #[fallible]
    pub fn dropout(&self, p: impl Real, generator: &mut Generator) -> Result<Self>
    where
        T: Float,
    {
        Tensor::typed(dropout(self.array(), convert(&p), generator)?)
    }
}
