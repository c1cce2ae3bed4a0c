//! What the rules need for complex values.
//!
//! As in PyTorch, the gradient by `z = a + bi` is `dL/da + i dL/db`. The rule of a holomorphic op is then the real one,
//! with the conjugate of the slope. Our ops all commute with conjugation, so that is the slope at the conjugate operands.

use crate::backend::{Array, Backend, Term, UnaryOp};
use crate::dtype::{DType, Scalar};
use crate::error::Result;

/// Whether values of this dtype vary with small changes in the parameters.
pub fn is_traced(dtype: DType) -> bool {
    dtype.is_float() || dtype.is_complex()
}

/// The conjugates. Real values are handed back, and what a broadcast repeats is conjugated only once.
pub fn conjugate<B: Backend>(x: Array<B>) -> Result<Array<B>> {
    if !x.dtype.is_complex() {
        return Ok(x);
    }
    let (dims, repeated) = (x.layout.dims.clone(), B::repeated_axes(&x));
    x.first_along(repeated).unary(UnaryOp::Conj)?.broadcast(&dims)
}

impl<B: Backend> Term<B> {
    pub(super) fn then(self, step: impl FnOnce(Array<B>) -> Result<Array<B>>) -> Self {
        Self(self.0.and_then(step))
    }

    pub(super) fn conj(self) -> Self {
        self.then(conjugate)
    }

    /// The real parts, in a real dtype.
    pub(super) fn re(self) -> Self {
        self.then(|x| if x.dtype.is_complex() { x.unary(UnaryOp::Re) } else { Ok(x) })
    }

    /// Sets the imaginary parts to zero, and keeps the dtype.
    pub(super) fn without_imaginary(self) -> Self {
        self.then(|x| Self::of(&x).re().0?.cast(x.dtype))
    }

    /// Sets the real parts of complex values to zero.
    pub(super) fn without_real(self) -> Self {
        self.then(|x| Self::of(&x).unary(UnaryOp::Im).times_i().0)
    }

    /// Converts to the dtype of `other`.
    pub(super) fn like(self, other: &Array<B>) -> Self {
        self.then(|x| x.cast(other.dtype.working()))
    }

    /// Makes imaginary numbers of real ones.
    pub(super) fn times_i(self) -> Self {
        let complex = |dtype| if dtype == DType::F64 { DType::C128 } else { DType::C64 };
        self.then(|x| x.clone().cast(complex(x.dtype))) * Scalar::Complex(0.0, 1.0)
    }
}
