//! An array of plain values as an operand. Like a single value, it takes the dtype of the tensor that it meets.

use super::operand::{Anchor, Classify, IsValue, Side, Value};
use crate::backend::{Array, Backend, Cpu};
use crate::dtype::{Absorb, Element, convert};
use crate::error::Result;
use crate::shape::{Len, Shape, Structure};
use crate::storage::{Stack, fixed};
use crate::tensor::Tensor;

/// A vector or a matrix of plain values.
pub trait Values {
    type Value: Clone;
    type Shape: Shape;

    fn row_major(&self) -> &[Self::Value];
}

impl<V: IsValue, const N: usize> Values for [V; N] {
    type Value = V;
    type Shape = (Len<N>,);

    #[inline(always)]
    fn row_major(&self) -> &[V] {
        self
    }
}

impl<V: IsValue, const M: usize, const N: usize> Values for [[V; N]; M] {
    type Value = V;
    type Shape = (Len<M>, Len<N>);

    #[inline(always)]
    fn row_major(&self) -> &[V] {
        self.as_flattened()
    }
}

impl<A: Values> Values for &A {
    type Value = A::Value;
    type Shape = A::Shape;

    #[inline(always)]
    fn row_major(&self) -> &[A::Value] {
        A::row_major(self)
    }
}

pub struct Listed<A>(A);

macro_rules! arrays {
    ($($array:ty),+) => {$(
        impl<V, const N: usize> Classify for $array {
            type Side = Listed<Self>;

            #[inline(always)]
            fn classify(self) -> Listed<Self> {
                Listed(self)
            }
        }
    )+};
}
arrays!([V; N], &[V; N]);

impl<T: Element + Absorb<A::Value>, A: Values> Side<T> for Listed<A> {
    type Common = T;
    type Shape = A::Shape;
    type Backend = Cpu;
    const INLINE: bool = Tensor::<T, A::Shape>::INLINE;
    const FIXED: bool = Tensor::<T, A::Shape>::FIXED;

    #[inline(always)]
    fn element<U: Element>(&self, position: usize) -> Result<U> {
        <T as Absorb<A::Value>>::absorb(self.0.row_major()[position].clone()).map(|value| convert(&value))
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn stretched<'a, U: Element, O: Shape>(&'a self, stack: &'a mut Stack<U>) -> Result<&'a [U]> {
        let own = &mut Stack::<U>::new();
        let elements = own.zeros(self.0.row_major().len());
        for (position, slot) in elements.iter_mut().enumerate() {
            *slot = Side::<T>::element(self, position)?;
        }
        let slots = stack.zeros(Tensor::<U, O>::FIXED_COUNT);
        let from = A::Shape::ROW_MAJOR.broadcast(A::Shape::DIMS, O::DIMS.len());
        fixed::copy(O::DIMS, elements, &from, slots, &O::ROW_MAJOR);
        Ok(slots)
    }

    fn into_array(self) -> Result<Array<Cpu>> {
        let elements = self.0.row_major().iter().cloned().map(<T as Absorb<A::Value>>::absorb);
        Array::from_vec(A::Shape::DIMS, elements.collect::<Result<_>>()?)
    }
}

/// In `select`, an array takes the dtype of the other branch if that is a tensor, and otherwise shares its type.
macro_rules! anchors {
    ($([$($generics:tt)+] $first:ty, $second:ty => $dtype:ty;)+) => {$(
        impl<A: Values, $($generics)+> Anchor<$second> for $first {
            type Output = $dtype;
        }
    )+};
}

anchors! {
    [U: Element, S: Shape, B: Backend] Listed<A>, Tensor<U, S, B> => U;
    [U: Element, S: Shape, B: Backend] Listed<A>, &Tensor<U, S, B> => U;
    [Z: Values<Value = A::Value>] Listed<A>, Listed<Z> => A::Value;
    [V] Listed<A>, Value<V> => A::Value;
    [V] Value<V>, Listed<A> => A::Value;
}
