//! Changing a tensor's dtype, its shape's type or its backend.

use super::Tensor;
use crate::backend::{Backend, Cpu};
use crate::dtype::{CastTo, Element, Upcast, convert};
use crate::error::{Report, Result, fallible};
use crate::shape::{DynShape, Shape};

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Converts each element as Rust's `as` does; to `bool` it is `!= 0`. A cast to the same dtype shares
    /// the buffer. Complex to real does not compile: say `re()` or `abs()`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![-1.5, 2.9, 300.0].cast::<u8>(), tensor![u8: 0, 2, 255]);
    /// ```
    #[must_use]
    #[inline]
    #[track_caller]
    #[doc(alias("astype"))]
    pub fn cast<U: Element>(&self) -> Tensor<U, S, B>
    where
        T: CastTo<U>,
    {
        self.converted("cast").or_panic()
    }

    #[inline]
    pub(crate) fn converted<U: Element>(&self, op: &str) -> Result<Tensor<U, S, B>> {
        if Self::INLINE {
            return Ok(Tensor::inline_from_fn(|position| convert(&self.inline_elements()[position])));
        }
        if const { Self::FIXED && T::DTYPE as u8 == U::DTYPE as u8 } {
            return Ok(self.clone().into_fixed());
        }
        if const { Self::FIXED } {
            return Tensor::fixed_with(
                #[inline(always)]
                |results| self.read_fixed(results),
            )
            .in_op(op);
        }
        Tensor::finish(op, self.array().cast(U::DTYPE))
    }

    /// Returns both tensors in their common dtype, which [`Upcast`] gives.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (a, b) = tensor![1, 2].upcast_with(&tensor![0.5]);
    /// assert_eq!((a, b), (tensor![1.0, 2.0], tensor![0.5]));
    /// ```
    #[must_use]
    #[track_caller]
    pub fn upcast_with<U: Element, R: Shape, C: Backend, V: Element>(
        &self,
        other: &Tensor<U, R, C>,
    ) -> (Tensor<V, S, B>, Tensor<V, R, C>)
    where
        T: Upcast<U, Output = V>,
    {
        (self.converted("upcast_with").or_panic(), other.converted("upcast_with").or_panic())
    }

    /// Forgets the shape's type, rank included.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mixed = [tensor![1].into_dyn(), tensor![[1, 2]].into_dyn()];
    /// assert_eq!(mixed.map(|x| x.rank()), [1, 2]);
    /// ```
    #[must_use]
    pub fn into_dyn(self) -> Tensor<T, DynShape, B> {
        Tensor::from_array(self.into_array())
    }

    /// Gives the same lengths another shape type: to make them static, name them, or forget them. To change
    /// the lengths, use [`Self::reshape`].
    ///
    /// # Panics
    ///
    /// If the rank or a static length of `R` differs. [`Self::try_into_shape`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// axes!(Batch);
    /// let x = tensor![[1, 2], [3, 4]].into_shape::<shape![Batch, 2]>();
    /// assert_eq!(x.sum_axis(Batch), tensor![4, 6]);
    /// assert!(x.try_into_shape::<shape![3, 2]>().is_err());
    /// ```
    #[fallible]
    #[inline]
    pub fn into_shape<R: Shape>(self) -> Result<Tensor<T, R, B>> {
        R::PATTERN.check(self.dims())?;
        if const { Self::INLINE && Tensor::<T, R, B>::INLINE } {
            return Ok(Tensor::inline_from_fn(|position| self.inline_elements()[position].clone()));
        }
        if const { Self::FIXED_IN_BUFFER && Tensor::<T, R, B>::FIXED_IN_BUFFER } {
            return Ok(self.into_fixed());
        }
        Ok(Tensor::from_array(self.into_array()))
    }

    /// Returns this tensor on another backend. If it is already there, the buffer is shared.
    ///
    /// # Panics
    ///
    /// If either device fails. [`Self::try_to`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// fn identity_beside<B: Backend>(x: &Tensor<f32, shape![2], B>) -> Tensor<f32, shape![2, 2], B> {
    ///     Tensor::eye(Len::<2>).to(x.backend())
    /// }
    /// assert_eq!(identity_beside(&tensor![1.0, 2.0]).to_cpu().sum().item(), 2.0);
    /// ```
    #[fallible]
    #[inline]
    pub fn to<C: Backend>(&self, backend: &C) -> Result<Tensor<T, S, C>> {
        if const { Self::INLINE && Tensor::<T, S, C>::INLINE } {
            return Ok(Tensor::inline_from_fn(|position| self.inline_elements()[position].clone()));
        }
        if const { Self::FIXED && Tensor::<T, S, C>::FIXED } {
            return Ok(self.clone().into_fixed());
        }
        Tensor::typed(C::relocate(C::receive(backend, &self.array())?, backend)?)
    }

    /// Returns this tensor on the CPU, where its elements can be read. It is `to(&Cpu)`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// fn total<S: Shape, B: Backend>(x: &Tensor<f32, S, B>) -> f32 {
    ///     x.sum().to_cpu().item()
    /// }
    /// assert_eq!(total(&tensor![1.0, 2.0]), 3.0);
    /// ```
    #[fallible]
    #[inline]
    pub fn to_cpu(&self) -> Result<Tensor<T, S>> {
        self.try_to(&Cpu)
    }
}
