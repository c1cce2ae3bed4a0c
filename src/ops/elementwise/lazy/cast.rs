//! `cast` on an expression.

use tenshape_macros::bounds_at;

use super::node::{Node, fuses};
use super::record::Recorder;
use super::{Expression, Lazy};
use crate::backend::Backend;
use crate::cpu::elementwise::fused::{Formula, Operands, Size};
use crate::dtype::{CastTo, Element};
use crate::error::Result;
use crate::math::Vector;
use crate::shape::Shape;
use crate::storage::Dims;
use crate::tensor::Tensor;

/// The expression `X` in another dtype.
#[derive(Clone, Copy)]
pub struct Cast<X>(X);

impl<T: Element, S: Shape, B: Backend, E> Lazy<T, S, B, E> {
    /// Records [`Tensor::cast`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let pixels = tensor![u8: 0, 51, 255];
    /// assert_eq!((pixels.lazy().cast::<f32>() / 255).eval(), tensor![0.0, 0.2, 1.0]);
    /// ```
    #[bounds_at(cast cast)]
    #[inline]
    pub fn cast<U: Element>(self) -> Lazy<U, S, B, Cast<Self>>
    where
        T: CastTo<U>,
    {
        Lazy::new(Cast(self))
    }
}

impl<T, S, B, E: Formula> Formula for Cast<Lazy<T, S, B, E>> {
    const SIZE: Size = Size::cast(E::SIZE);

    /// The loop's inputs have been converted already.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn compute<V: Vector>(operands: &mut Operands<'_, V>) -> V {
        E::compute(operands)
    }
}

impl<T: Element, U: Element, S: Shape, B: Backend, E: Expression<T, S, B>> Node<U, S, B>
    for Cast<Lazy<T, S, B, E>>
{
    const UNIFORM: bool = fuses::<U, T, S, B, E>();
    const INLINE: bool = E::INLINE;

    #[inline]
    fn eager(&self, _: &str) -> Result<Tensor<U, S, B>> {
        Lazy::evaluate(&self.0.0, "cast")?.converted("cast")
    }

    fn record<'a, C: Backend>(&'a self, recorder: &mut Recorder<'a, C>, _: &str) -> Result<Dims> {
        Lazy::record(&self.0.0, recorder, U::DTYPE, "cast")
    }
}
