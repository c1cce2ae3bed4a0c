//! Reading a tensor, and borrowing its elements.

use std::iter::FusedIterator;

use super::Tensor;
use super::repr::Held;
use crate::backend::{Array, Backend, Cpu, Primitives};
use crate::cpu::arrange::copy;
use crate::cpu::strings;
use crate::dtype::{DType, Element};
use crate::error::{Report, Result, error, fallible};
use crate::shape::{AxisOf, Dim, HasRank, Len, Length, SameShape, Shape, ShapeOf, Structure};
use crate::storage::{Layout, Offsets, Output, Stack, out_of_memory};

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the length of each axis.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].dims(), [2, 3]);
    /// ```
    #[must_use]
    #[inline]
    pub fn dims(&self) -> &[usize] {
        match self.held() {
            Held::Shared(shared) if S::COUNT.is_none() => &shared.dims,
            _ => S::DIMS,
        }
    }

    /// Returns the length of each axis in an array, which a pattern can take apart.
    ///
    /// # Panics
    ///
    /// If a `DynShape` turns out to have another rank.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let [rows, columns] = tensor![[1, 2, 3], [4, 5, 6]].dims_array();
    /// assert_eq!((rows, columns), (2, 3));
    /// ```
    #[fallible]
    #[inline]
    pub fn dims_array<const R: usize>(&self) -> Result<[usize; R]>
    where
        S: HasRank<R>,
    {
        let dims = self.dims();
        dims.try_into().map_err(|_| error!(Shape, "expected rank {R}, but the shape is {dims:?}"))
    }

    /// Returns the lengths together with the shape's type, to build another tensor like this one.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mask: Tensor<bool, shape![2]> = Tensor::full(tensor![1, 2].shape(), true);
    /// assert_eq!(mask, tensor![true, true]);
    /// ```
    #[must_use]
    #[inline]
    pub fn shape(&self) -> ShapeOf<S> {
        ShapeOf::new(self.dims())
    }

    /// Returns the length of one axis, together with its type.
    ///
    /// # Panics
    ///
    /// If an axis given at run time is not there. [`Self::try_dim`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let columns = tensor![[1, 2, 3]].dim(Axis::<-1>);
    /// assert_eq!(columns.get(), 3);
    /// let row: Tensor<f32, shape![3]> = Tensor::zeros(shape![columns]);
    /// ```
    #[fallible]
    #[inline]
    pub fn dim<At, D: Dim>(&self, axis: impl AxisOf<S, At, Dim = D>) -> Result<Length<D>> {
        Ok(Length::of(self.dims()[axis.resolve(self.dims())?]))
    }

    /// Returns the number of axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2, 3]].rank(), 2);
    /// ```
    #[must_use]
    #[inline]
    #[doc(alias("ndim"))]
    pub fn rank(&self) -> usize {
        self.dims().len()
    }

    /// Returns the number of elements, over all axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2, 3], [4, 5, 6]].len(), 6);
    /// ```
    #[must_use]
    #[inline]
    #[doc(alias("numel", "size"))]
    pub fn len(&self) -> usize {
        self.dims().iter().product()
    }

    /// Returns whether some axis has length 0.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert!(tensor![[], []].is_empty());
    /// ```
    #[must_use]
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Returns the element type as a value.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![0.5].dtype(), DType::F32);
    /// ```
    #[must_use]
    #[inline]
    pub fn dtype(&self) -> DType {
        T::DTYPE
    }

    /// Returns the same elements side by side in row-major order, copying them unless they already are.
    /// A small part of a large buffer is copied too, so that the result does not keep the rest alive.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let columns = Tensor::from_fn([2, 3], |[i, j]| (3 * i + j) as u8).transpose();
    /// assert_eq!(columns.as_slice(), None);
    /// assert_eq!(columns.contiguous().as_slice(), Some(&[0, 3, 1, 4, 2, 5][..]));
    /// ```
    #[must_use]
    #[track_caller]
    pub fn contiguous(&self) -> Self {
        if Self::INLINE {
            self.clone()
        } else {
            Self::finish("contiguous", self.array().contiguous().and_then(Array::compact)).or_panic()
        }
    }

    /// Returns a contiguous copy in a buffer of its own, as NumPy's `copy` and PyTorch's `clone` do. A tensor's
    /// `clone` shares the buffer, and so keeps all of it alive. Gradients flow through the copy.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let big = Tensor::from_fn([1000, 100], |[i, j]| (i + j) as f32);
    /// let row = big.slice(s![2]).copy();
    /// drop(big); // This frees the 1,000 rows.
    /// assert_eq!(row[[3]], 5.0);
    /// ```
    #[must_use]
    #[track_caller]
    pub fn copy(&self) -> Self {
        if const { Self::FIXED } {
            return Self::fixed_from_slice(self.row_major(&mut Stack::new())).in_op("copy").or_panic();
        }
        Self::finish("copy", B::copy(&self.array())).or_panic()
    }
}

impl<T: Element, S: Shape> Tensor<T, S> {
    /// The whole buffer, and where this tensor's elements lie in it.
    #[cfg(feature = "ndarray")]
    pub(crate) fn strided(&self) -> (&[T], Layout) {
        match self.held() {
            Held::Inline(elements) => (elements, Layout::row_major(S::DIMS, 0)),
            Held::Shared(shared) => (shared.buffer.as_slice(), shared.layout()),
        }
    }

    /// Returns the element of a tensor that has exactly one, whatever its rank.
    ///
    /// # Panics
    ///
    /// If it has more or fewer. [`Self::try_item`] returns that as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 2, 3].sum().item(), 6);
    /// ```
    #[fallible]
    #[inline]
    pub fn item(&self) -> Result<T> {
        match self.as_slice() {
            Some([item]) => Ok(item.clone()),
            _ => Err(error!(Shape, "expected one element, but shape {:?} has {}", self.dims(), self.len())),
        }
    }

    /// Iterates over references to the elements, in row-major order.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert!(tensor![[1, 2], [3, 4]].transpose().iter().eq(&[1, 3, 2, 4]));
    /// ```
    #[inline]
    pub fn iter(&self) -> Iter<'_, T> {
        Iter(match (self.as_slice(), self.held()) {
            (None, Held::Shared(shared)) => {
                Walk::Strided(shared.buffer.as_slice(), shared.layout().offsets())
            }
            (elements, _) => Walk::Contiguous(elements.unwrap_or_default().iter()),
        })
    }

    /// Returns the elements in row-major order if they lie that way, as they do after [`Self::contiguous`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].as_slice(), Some(&[1, 2, 3, 4][..]));
    /// ```
    #[must_use]
    #[inline]
    pub fn as_slice(&self) -> Option<&[T]> {
        match self.held() {
            Held::Inline(elements) => Some(elements),
            Held::Shared(shared) => Layout::are_contiguous(&shared.dims, &shared.strides)
                .then(|| &shared.buffer.as_slice()[shared.offset..][..self.len()]),
        }
    }

    /// Returns the elements in row-major order for writing, after copying them unless they lie that way and
    /// this tensor has them to itself.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut x = tensor![[3, 1], [4, 2]];
    /// x.as_mut_slice().sort();
    /// assert_eq!(x, tensor![[1, 2], [3, 4]]);
    /// ```
    #[inline]
    #[track_caller]
    pub fn as_mut_slice(&mut self) -> &mut [T] {
        let len = self.len();
        let (elements, offset) = self.writable().in_op("as_mut_slice").or_panic();
        &mut elements[offset..][..len]
    }

    /// The whole buffer and the place where the row-major elements start, after copying them if need be.
    #[inline(always)]
    pub(super) fn writable(&mut self) -> Result<(&mut [T], usize)> {
        if let Held::Shared(shared) = self.held()
            && !(shared.buffer.is_writable() && Layout::are_contiguous(&shared.dims, &shared.strides))
        {
            self.unshare()?;
        }
        Ok(match self.held_mut() {
            Held::Inline(elements) => (elements, 0),
            Held::Shared(shared) => {
                (shared.buffer.as_mut_slice().expect("a fresh copy is writable"), shared.offset)
            }
        })
    }

    #[cold]
    fn unshare(&mut self) -> Result<()> {
        let shared = self.array();
        let copy = Cpu::copy(&shared)?;
        if shared.layout.is_contiguous() {
            copy.grant_copy_credit();
        }
        *self = Self::from_array(copy);
        Ok(())
    }

    /// Copies the elements out, in row-major order.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1, 2], [3, 4]].transpose().to_vec(), [1, 3, 2, 4]);
    /// ```
    #[must_use]
    #[track_caller]
    pub fn to_vec(&self) -> Vec<T> {
        match self.as_slice() {
            Some(elements) => elements.to_vec(),
            None => vec_of(self.array()).in_op("to_vec").or_panic(),
        }
    }

    /// Copies the elements of a vector into an array, which a pattern can take apart.
    ///
    /// # Panics
    ///
    /// If a length or a rank known only at run time turns out to differ.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let [x, y, z] = tensor![1.0, 2.0, 3.0].to_array();
    /// assert_eq!(x + y, z);
    /// ```
    #[fallible]
    #[inline]
    pub fn to_array<const N: usize>(&self) -> Result<[T; N]>
    where
        S: SameShape<(Len<N>,)>,
    {
        if const { S::COUNT.is_none() } {
            <(Len<N>,)>::PATTERN.check(self.dims())?;
        }
        Ok(std::array::from_fn(|position| self.element_at(&[position]).clone()))
    }

    /// Returns the elements in row-major order, in the tensor's own allocation if nothing shares it.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let elements = vec![0.5; 100];
    /// let address = elements.as_ptr();
    /// let back = Tensor::from_vec([10, 10], elements)?.into_vec();
    /// assert_eq!(back.as_ptr(), address);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    #[track_caller]
    pub fn into_vec(self) -> Vec<T> {
        if Self::INLINE { self.to_vec() } else { vec_of(self.into_array()).in_op("into_vec").or_panic() }
    }
}

fn vec_of<T: Element>(array: Array<Cpu>) -> Result<Vec<T>> {
    if !array.layout.is_contiguous() {
        strings::check_copies(std::slice::from_ref(&array))?;
        let (mut elements, len) = (Vec::new(), array.len());
        elements.try_reserve_exact(len).map_err(|_| out_of_memory(array.dtype, array.dims()))?;
        return Output::extend_vec(&mut elements, len, |output| copy::append(&array, output))
            .map(|()| elements);
    }
    let Array { buffer, layout, .. } = array;
    let range = layout.offset..layout.offset + layout.len();
    // A small part of a large buffer is copied, so that the result does not keep all of it.
    let owned = if range.len() >= buffer.len() / 2 { buffer.into_vec() } else { Err(buffer) };
    Ok(match owned {
        Ok(mut elements) => {
            elements.truncate(range.end);
            elements.drain(..range.start);
            elements
        }
        Err(buffer) => buffer.as_slice()[range].to_vec(),
    })
}

/// References to a tensor's elements, in row-major order. [`Tensor::iter`] returns it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Iter<'a, T>(Walk<'a, T>);

#[derive(Clone, Debug)]
enum Walk<'a, T> {
    Contiguous(std::slice::Iter<'a, T>),
    Strided(&'a [T], Offsets),
}

impl<'a, T> Iterator for Iter<'a, T> {
    type Item = &'a T;

    #[inline]
    fn next(&mut self) -> Option<&'a T> {
        match &mut self.0 {
            Walk::Contiguous(elements) => elements.next(),
            Walk::Strided(elements, offsets) => offsets.next().map(|offset| &elements[offset]),
        }
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.0 {
            Walk::Contiguous(elements) => elements.size_hint(),
            Walk::Strided(_, offsets) => offsets.size_hint(),
        }
    }

    #[inline]
    fn fold<Total, F: FnMut(Total, &'a T) -> Total>(self, start: Total, step: F) -> Total {
        match self.0 {
            Walk::Contiguous(elements) => elements.fold(start, step),
            Walk::Strided(elements, offsets) => offsets.map(|offset| &elements[offset]).fold(start, step),
        }
    }
}

impl<T> ExactSizeIterator for Iter<'_, T> {}
impl<T> FusedIterator for Iter<'_, T> {}

impl<'a, T: Element, S: Shape> IntoIterator for &'a Tensor<T, S> {
    type Item = &'a T;
    type IntoIter = Iter<'a, T>;

    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}
