//! Constructors. They build on the CPU, so the backend never needs annotating.

use smallvec::smallvec;

use super::Tensor;
use crate::backend::{Array, Backend, Cpu, Primitives};
use crate::dtype::{Element, NumberOrBool, Plain, convert};
use crate::error::{Report, Result, fallible};
use crate::shape::{Dim, Dyn, IntoLength, IntoShape, Length, Shape, ShapeOf, StaticLen, Structure};
use crate::storage::{Buffer, Dims, Layout, count};

/// The lengths of a shape argument, checked against its type and the limits.
#[inline]
pub(crate) fn checked_dims<S: Shape>(shape: &impl IntoShape<Output = S>) -> Result<Dims> {
    let dims = shape.lengths();
    // For a small static shape, the optimiser settles this comparison, and nothing is left of the checks.
    if !matches!(S::COUNT, Some(1..=0xffff)) || dims[..] != *S::DIMS {
        Layout::check_rank(dims.len())?;
        S::PATTERN.check(&dims)?;
        count(&dims)?;
    }
    Ok(dims)
}

impl<T: Element, S: Shape> Tensor<T, S> {
    /// Builds a tensor of a checked shape from each element's row-major position, in order.
    #[inline]
    pub(crate) fn from_positions(dims: &[usize], element: impl FnMut(usize) -> T) -> Result<Self> {
        if const { Self::FIXED } {
            return Self::try_fixed_from_fn(element);
        }
        Array::from_iter(dims, (0..dims.iter().product()).map(element)).map(Self::from_array)
    }

    #[inline]
    fn filled(shape: &impl IntoShape<Output = S>, value: T) -> Result<Self> {
        let dims = checked_dims(shape)?;
        if const { Self::FIXED } {
            return Self::fixed_full(value);
        }
        Self::typed(Cpu::copy(&Array::from_element(value).broadcast(&dims)?)?)
    }

    /// Returns a tensor with `value` in every place.
    ///
    /// # Panics
    ///
    /// If the rank is above 32, or memory cannot hold the elements. [`Self::try_full`] returns that as an
    /// error. The same goes for the other constructors.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(Tensor::full(shape![2, 2], 7), tensor![[7, 7], [7, 7]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn full(shape: impl IntoShape<Output = S>, value: T) -> Result<Self> {
        Self::filled(&shape, value)
    }

    /// Returns a tensor of zeros: `false` for `bool`, and empty strings for `String`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(Tensor::<f32, _>::zeros(shape![3]), tensor![0.0, 0.0, 0.0]);
    /// ```
    #[fallible]
    #[inline]
    pub fn zeros(shape: impl IntoShape<Output = S>) -> Result<Self> {
        Self::filled(&shape, T::default())
    }

    /// Returns a tensor of ones.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(Tensor::<i32, _>::ones([1, 2]), tensor![[1, 1]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn ones(shape: impl IntoShape<Output = S>) -> Result<Self>
    where
        T: NumberOrBool,
    {
        Self::filled(&shape, convert(&true))
    }

    /// Calls `element` with each index, in row-major order: a `[usize; R]`, or for `DynShape` a `&[usize]`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let table = Tensor::from_fn(shape![2, 3], |[i, j]| (10 * i + j) as i32);
    /// assert_eq!(table, tensor![[0, 1, 2], [10, 11, 12]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn from_fn(
        shape: impl IntoShape<Output = S>,
        mut element: impl FnMut(S::Index<'_>) -> T,
    ) -> Result<Self> {
        let dims = checked_dims(&shape)?;
        let mut index: Dims = smallvec![0; dims.len()];
        // At a known rank the slices have a constant length, so the odometer unrolls.
        let rank = S::PATTERN.0.map_or(dims.len(), <[_]>::len);
        let (index, dims) = (&mut index[..rank], &dims[..rank]);
        Self::from_positions(dims, |_| {
            let value = element(S::index(index));
            for (at, &len) in index.iter_mut().zip(dims).rev() {
                *at += 1;
                if *at < len {
                    break;
                }
                *at = 0;
            }
            value
        })
    }

    /// Takes over the row-major `elements`, without a copy.
    ///
    /// # Errors
    ///
    /// If the shape holds another number of elements, or its rank is above 32.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let rows = 2;
    /// let x = Tensor::from_vec(shape![rows, 2], vec![1, 2, 3, 4])?;
    /// assert_eq!(x, tensor![[1, 2], [3, 4]]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn from_vec(shape: impl IntoShape<Output = S>, elements: Vec<T>) -> Result<Self> {
        if Self::INLINE {
            return Self::from_slice(shape, &elements).in_op("from_vec");
        }
        Self::finish("from_vec", checked_dims(&shape).and_then(|dims| Array::from_vec(&dims, elements)))
    }

    /// Copies the row-major `elements`.
    ///
    /// # Errors
    ///
    /// As [`Self::from_vec`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(Tensor::from_slice(shape![2, 1], &[1, 2])?, tensor![[1], [2]]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[inline]
    pub fn from_slice(shape: impl IntoShape<Output = S>, elements: &[T]) -> Result<Self> {
        let dims = checked_dims(&shape).in_op("from_slice")?;
        if dims.iter().product::<usize>() != elements.len() {
            Layout::checked(&dims, elements.len()).in_op("from_slice")?;
        }
        if const { Self::FIXED } {
            return Self::fixed_from_slice(elements).in_op("from_slice");
        }
        Self::finish("from_slice", Array::from_iter(&dims, elements.iter().cloned()))
    }

    /// Shares the row-major elements of `owner`, such as an `Arc<[T]>` or a memory map, and keeps it alive.
    /// It is never written to: a write copies first. Its `as_ref` is called once, after it has been boxed.
    ///
    /// # Errors
    ///
    /// As [`Self::from_vec`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let shared: std::sync::Arc<[f32]> = vec![0.5; 64].into();
    /// let x = Tensor::from_owner(shape![8, 8], shared.clone())?;
    /// assert!(std::ptr::eq(&x[[0, 0]], &shared[0]));
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn from_owner(
        shape: impl IntoShape<Output = S>,
        owner: impl AsRef<[T]> + Send + Sync + 'static,
    ) -> Result<Self> {
        let buffer = Buffer::from_owner(owner);
        let layout = checked_dims(&shape).and_then(|dims| Layout::checked(&dims, buffer.len()));
        Self::finish("from_owner", layout.map(|layout| Array { buffer, dtype: T::DTYPE, layout }))
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns `value` in every place of a tensor with this one's dtype, shape and backend.
    ///
    /// # Panics
    ///
    /// If `value` is an integer that the dtype cannot hold.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 2].full_like(7), tensor![7, 7]);
    /// assert_eq!(tensor![f16: 1, 2].full_like(0.5), tensor![f16: 0.5, 0.5]);
    /// ```
    #[fallible]
    #[inline]
    pub fn full_like(&self, value: impl Plain<T>) -> Result<Self> {
        let value = value.into_element()?;
        if const { Self::FIXED } {
            return Self::fixed_full(value);
        }
        let one = B::upload(self.backend(), Array::from_element(value))?;
        Self::typed(B::copy(&one.broadcast(self.dims())?)?)
    }

    /// Returns zeros with this tensor's dtype, shape and backend.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 2].zeros_like(), tensor![0, 0]);
    /// ```
    #[must_use]
    #[inline]
    #[track_caller]
    pub fn zeros_like(&self) -> Self {
        self.full_like(T::default())
    }

    /// Returns ones with this tensor's dtype, shape and backend.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![4, 2].ones_like(), tensor![1, 1]);
    /// ```
    #[must_use]
    #[inline]
    #[track_caller]
    pub fn ones_like(&self) -> Self
    where
        T: NumberOrBool,
    {
        self.full_like(convert::<bool, T>(&true))
    }
}

impl<T: Element> Tensor<T, ()> {
    /// Returns a tensor of rank 0.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(Tensor::scalar(2.5).item(), 2.5);
    /// ```
    #[must_use]
    #[inline]
    pub fn scalar(value: T) -> Self {
        if Self::INLINE {
            Self::inline_from_fn(|_| value.clone())
        } else {
            Self::from_array(Array::from_element(value))
        }
    }
}

impl<T: Element, N: Dim> Tensor<T, (N, N)> {
    /// Returns the identity matrix of `len` rows. If the type gives the size, call [`Self::identity`].
    ///
    /// `len` is a `usize`, which gives `Dyn` axes, or `Len::<3>`, `shape![3]` or `x.dim(axis)`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let identity: Tensor<f32, shape![2, 2]> = Tensor::eye(Len::<2>);
    /// assert_eq!(identity, tensor![[1.0, 0.0], [0.0, 1.0]]);
    /// assert_eq!(Tensor::<f32, _>::eye(5).dims(), [5, 5]);
    /// ```
    #[fallible]
    #[inline]
    pub fn eye(len: impl IntoLength<Output = N>) -> Result<Self>
    where
        T: NumberOrBool,
    {
        if const { Self::FIXED } {
            let len = checked_dims(&(len, len))?[0];
            return Self::fixed_with(
                #[inline(always)]
                |elements| (0..len).for_each(|k| elements[k * (len + 1)] = convert(&true)),
            );
        }
        Self::try_from_fn((len, len), |[i, j]| convert(&(i == j)))
    }

    /// Returns the identity matrix of the static size that its type gives. [`Self::eye`] takes the size as an argument.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let pose: Tensor<f64, shape![2, 2]> = Tensor::identity();
    /// assert_eq!(pose, tensor![f64: [1, 0], [0, 1]]);
    /// ```
    #[must_use]
    #[inline]
    #[track_caller]
    pub fn identity() -> Self
    where
        T: NumberOrBool,
        N: StaticLen,
    {
        Self::try_eye(Length::<N>::of(<(N,)>::DIMS[0])).in_op("identity").or_panic()
    }
}

/// Zeros. An axis whose length is known only at run time has length 0, and a `DynShape` has one such axis.
///
/// # Examples
///
/// ```
/// # use tenshape::prelude::*;
/// assert_eq!(Tensor::<i32, shape![2]>::default(), tensor![0, 0]);
/// assert_eq!(Tensor::<f32, shape![Dyn, 3]>::default().dims(), [0, 3]);
/// ```
impl<T: Element, S: Shape> Default for Tensor<T, S> {
    #[inline]
    #[track_caller]
    fn default() -> Self {
        let dims = if S::PATTERN.0.is_some() { S::DIMS } else { &[0] };
        Self::filled(&ShapeOf::new(dims), T::default()).in_op("default").or_panic()
    }
}

/// Collects elements into a vector.
impl<T: Element> FromIterator<T> for Tensor<T, (Dyn,)> {
    fn from_iter<I: IntoIterator<Item = T>>(elements: I) -> Self {
        let elements = Vec::from_iter(elements);
        Self::from_vec([elements.len()], elements).or_panic()
    }
}
