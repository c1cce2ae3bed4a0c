//! Half precision times or over a plain number, which keeps the precision and the range of `f32`.

use super::operand::Side;
use crate::backend::{Backend, Scaling};
use crate::dtype::{Element, convert};
use crate::error::Result;
use crate::shape::Shape;
use crate::tensor::Tensor;

/// `U`, `O` and `C` are the dtype, shape and backend of `x` itself, as the operator's bounds name them.
#[inline(always)]
pub fn scaled<T, X: Side<T>, U: Element, O: Shape, C: Backend>(
    scaling: Scaling,
    x: X,
) -> Result<Tensor<U, O, C>> {
    if const { X::INLINE && Tensor::<U, O, C>::INLINE } {
        return Tensor::try_inline_from_fn(|position| Ok(convert(&scaling.apply(x.element(position)?))));
    }
    let mut x = x.into_array()?.downcast().expect("a plain value changes no backend");
    C::scale(scaling, &mut x)?;
    Ok(Tensor::from_array(x))
}
