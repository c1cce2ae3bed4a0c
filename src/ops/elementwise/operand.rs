//! The other side of an elementwise op: a tensor, a reference to one, or a plain value.
//!
//! Each operator has a single impl for all of these, over [`Operand`]. Were there two, rustc would report that
//! neither applies, and drop the message of the rule that was really broken.

use half::{bf16, f16};
use num_complex::Complex;

use crate::backend::{Array, Backend, Cpu};
use crate::dtype::{Absorb, DType, Element, Upcast, convert};
use crate::error::Result;
use crate::shape::{Dim, Length, Shape};
use crate::storage::Stack;
use crate::tensor::{Small, Tensor};

/// What a tensor of dtype `T` can meet in an elementwise op: a tensor, by value or by reference, with which
/// it [upcasts](Upcast), or a plain value, which [takes its dtype](Absorb). So do the values in an array, `[1, 2]`, or in
/// an array of rows, whose lengths are static. The trait is sealed.
///
/// # Examples
///
/// ```
/// # use tenshape::prelude::*;
/// let mut x = tensor![[1.0, 2.0], [3.0, 4.0]] * 2 + [10, 20];
/// x.assign(s![.., 0], [0.5, 1.5]);
/// assert_eq!(x, tensor![[0.5, 24.0], [1.5, 28.0]]);
/// ```
#[diagnostic::on_unimplemented(
    message = "a tensor of `{T}` has no common dtype with `{Self}`",
    label = "expected a tensor that upcasts with `{T}`, or a plain value that fits `{T}`",
    note = "a plain number takes the tensor's dtype; pick another with `.cast::<f32>()` or the like"
)]
pub trait Operand<T>: Eager {
    /// The common dtype.
    type Output: Element;
    /// The operand's own shape; that of a plain value is `()`.
    type Shape: Shape;
    /// The operand's own backend; that of a plain value is `Cpu`.
    type Backend: Backend;

    #[doc(hidden)]
    type Side: Side<T, Shape = Self::Shape, Backend = Self::Backend>;

    #[doc(hidden)]
    fn into_side(self) -> Self::Side;
}

#[diagnostic::do_not_recommend]
impl<T, R, K, U: Element, S: Shape, B: Backend> Operand<T> for R
where
    R: Classify<Side = K>,
    K: Side<T, Common = U, Shape = S, Backend = B>,
{
    type Output = U;
    type Shape = S;
    type Backend = B;
    type Side = K;

    #[inline(always)]
    fn into_side(self) -> K {
        self.classify()
    }
}

/// Seals [`Operand`]. That also proves that no lazy expression is one, so those can have impls of their own.
pub trait Eager {}

impl<R: Classify> Eager for R {}

/// A plain value, wrapped so that it has impls of its own even while a literal's type is still open.
pub struct Value<V>(pub V);

pub trait IsValue: Clone {}

impl<T: Element> IsValue for T {}
impl IsValue for usize {}
impl IsValue for isize {}
impl IsValue for &str {}

/// Tells plain values from tensors.
pub trait Classify {
    type Side;

    fn classify(self) -> Self::Side;
}

impl<V: IsValue> Classify for V {
    type Side = Value<V>;

    #[inline(always)]
    fn classify(self) -> Value<V> {
        Value(self)
    }
}

/// Iterators hand out references, and `std`'s operators take them too. One impl for `&V` would overlap the above.
macro_rules! references {
    ($($value:ty),+) => {$(
        impl Classify for &$value {
            type Side = Value<$value>;

            #[inline(always)]
            fn classify(self) -> Value<$value> {
                Value(self.to_owned())
            }
        }
    )+};
}

references!(bool, i8, i16, i32, i64, isize, u8, u16, u32, u64, usize, f16, bf16, f32, f64);
references!(Complex<f32>, Complex<f64>, String);

impl<D: Dim> Classify for Length<D> {
    type Side = Value<usize>;

    #[inline(always)]
    fn classify(self) -> Value<usize> {
        Value(self.get())
    }
}

/// An operand as the elementwise ops read it, when the other side has dtype `T`.
pub trait Side<T>: Sized {
    type Common: Element;
    type Shape: Shape;
    type Backend: Backend;
    /// Whether `element` may be called.
    const INLINE: bool;
    /// Whether `stretched` may be called.
    const FIXED: bool;
    /// The dtype of a tensor that is passed by value.
    const OWNED: Option<DType> = None;

    /// The element at a row-major position, converted to the dtype in which the op runs.
    fn element<U: Element>(&self, position: usize) -> Result<U>;

    /// As [`Tensor::broadcast_as`]. A plain value is first given the dtype `T`.
    fn stretched<'a, U: Element, O: Shape>(&'a self, stack: &'a mut Stack<U>) -> Result<&'a [U]>;

    fn into_array(self) -> Result<Array<Self::Backend>>;

    /// As [`Tensor::into_fixed`].
    fn into_fixed<U: Element, O: Shape, C: Backend>(self) -> Tensor<U, O, C> {
        unreachable!("a plain value has no buffer")
    }

    /// The operand, if it is a small tensor of dtype `U`. It is not used again if the op then succeeds.
    #[inline(always)]
    fn small<U: Element>(&mut self) -> Option<Small<'_>> {
        None
    }

    /// A plain value as an element.
    fn into_value(self) -> Result<T> {
        unreachable!("a tensor is not a plain value")
    }

    /// A plain number that meets half precision, unrounded. It fails where `into_value` does.
    #[inline(always)]
    fn factor(&self) -> Result<Option<f32>> {
        Ok(None)
    }
}

impl<T: Element + Absorb<V>, V: Clone> Side<T> for Value<V> {
    type Common = T;
    type Shape = ();
    type Backend = Cpu;
    const INLINE: bool = Tensor::<T, ()>::INLINE;
    const FIXED: bool = Tensor::<T, ()>::FIXED;

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn stretched<'a, U: Element, O: Shape>(&'a self, stack: &'a mut Stack<U>) -> Result<&'a [U]> {
        Ok(stack.filled(1, Side::<T>::element(self, 0)?))
    }

    #[inline(always)]
    fn element<U: Element>(&self, _: usize) -> Result<U> {
        <T as Absorb<V>>::absorb(self.0.clone()).map(|value| convert(&value))
    }

    fn into_array(self) -> Result<Array<Cpu>> {
        <T as Absorb<V>>::absorb(self.0).map(Array::from_element)
    }

    #[inline(always)]
    fn into_value(self) -> Result<T> {
        <T as Absorb<V>>::absorb(self.0)
    }

    #[inline(always)]
    fn factor(&self) -> Result<Option<f32>> {
        if const { !T::DTYPE.is_half() } {
            return Ok(None);
        }
        <T as Absorb<V>>::absorb(self.0.clone()).map(|_| <T as Absorb<V>>::factor(&self.0))
    }
}

/// The dtype that the two branches of `select` meet: a tensor's if there is one.
#[diagnostic::on_unimplemented(
    message = "the two plain values of `select` must have one type",
    note = "write both as floats, or both as integers"
)]
pub trait Branches<Other> {
    /// That dtype.
    type Output;
}

#[diagnostic::do_not_recommend]
impl<A: Classify<Side: Anchor<K, Output = T>>, B: Classify<Side = K>, K, T> Branches<B> for A {
    type Output = T;
}

pub trait Anchor<Other> {
    type Output;
}

impl<V> Anchor<Self> for Value<V> {
    type Output = V;
}

macro_rules! tensor_sides {
    ($($tensor:ty => $into_array:ident, $small:ident, $owned:expr, $to_owned:path;)+) => {$(
        impl<U: Element, S: Shape, B: Backend> Classify for $tensor {
            type Side = Self;

            #[inline(always)]
            fn classify(self) -> Self {
                self
            }
        }

        impl<T: Upcast<U>, U: Element, S: Shape, B: Backend> Side<T> for $tensor {
            type Common = T::Output;
            type Shape = S;
            type Backend = B;
            const INLINE: bool = Tensor::<U, S, B>::INLINE;
            const FIXED: bool = Tensor::<U, S, B>::FIXED;
            const OWNED: Option<DType> = $owned;

            #[inline(always)]
            fn stretched<'a, W: Element, O: Shape>(&'a self, stack: &'a mut Stack<W>) -> Result<&'a [W]> {
                Ok(self.broadcast_as::<W, O>(stack))
            }

            #[inline(always)]
            fn into_fixed<W: Element, O: Shape, C: Backend>(self) -> Tensor<W, O, C> {
                Tensor::into_fixed($to_owned(self))
            }

            #[inline(always)]
            fn element<W: Element>(&self, position: usize) -> Result<W> {
                Ok(convert(&self.inline_elements()[position]))
            }

            #[inline]
            fn into_array(self) -> Result<Array<B>> {
                Ok(Tensor::$into_array(self))
            }

            #[inline(always)]
            fn small<W: Element>(&mut self) -> Option<Small<'_>> {
                if const { W::DTYPE as u8 == U::DTYPE as u8 } { Tensor::$small(self) } else { None }
            }
        }

        impl<Other, U: Element, S: Shape, B: Backend> Anchor<Other> for $tensor {
            type Output = U;
        }

        impl<V, U: Element, S: Shape, B: Backend> Anchor<$tensor> for Value<V> {
            type Output = U;
        }
    )+};
}

tensor_sides! {
    Tensor<U, S, B> => into_array, small_owned, Some(U::DTYPE), std::convert::identity;
    &Tensor<U, S, B> => array, small, None, Tensor::clone;
}
