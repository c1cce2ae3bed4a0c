//! One element, by its index.

use std::ops::{Index, IndexMut};

use super::Tensor;
use super::repr::Held;
use crate::dtype::Element;
use crate::error::{Error, Report, Result, error};
use crate::shape::{DynShape, Shape, for_each_rank};

/// An index of one element of shape `S`: a `[usize; R]` of its rank, or a `&[usize]`, whose length is checked
/// at run time. A vector takes a plain `usize` too. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index of shape `{S}`",
    label = "expected an array with one `usize` for each axis",
    note = "to take rows or ranges, use `slice(s![..])`",
    note = "for one element at a signed position or a tensor of rank 0, use `at(..)`",
    note = "to pick by a `bool` mask, use `filter(&mask)`; by a tensor of positions, `take(axis, &positions)`"
)]
pub trait IndexOf<S>: Coordinates {}

pub trait Coordinates: Copy {
    #[doc(hidden)]
    fn coordinates(&self) -> &[usize];
}

impl Coordinates for usize {
    #[inline(always)]
    fn coordinates(&self) -> &[usize] {
        std::slice::from_ref(self)
    }
}

impl<const N: usize> Coordinates for [usize; N] {
    #[inline(always)]
    fn coordinates(&self) -> &[usize] {
        self
    }
}

impl Coordinates for &Vec<usize> {
    #[inline(always)]
    fn coordinates(&self) -> &[usize] {
        self
    }
}

impl Coordinates for &[usize] {
    #[inline(always)]
    fn coordinates(&self) -> &[usize] {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<A> IndexOf<(A,)> for usize {}
#[diagnostic::do_not_recommend]
impl<S> IndexOf<S> for &[usize] {}
#[diagnostic::do_not_recommend]
impl<S> IndexOf<S> for &Vec<usize> {}
#[diagnostic::do_not_recommend]
impl IndexOf<DynShape> for usize {}
#[diagnostic::do_not_recommend]
impl<const N: usize> IndexOf<DynShape> for [usize; N] {}

macro_rules! arrays {
    ($rank:literal [$(($axis:ident $other:ident $position:tt))*]) => {
        #[diagnostic::do_not_recommend]
        impl<$($axis),*> IndexOf<($($axis,)*)> for [usize; $rank] {}
    };
}
arrays!(0 []);
for_each_rank!(arrays);

#[inline(always)]
fn check(index: impl Coordinates, dims: &[usize]) -> Result<()> {
    // By value, so that the index goes to memory only when it is wrong.
    #[cold]
    #[inline(never)]
    fn out_of_range(index: impl Coordinates, dims: &[usize]) -> Error {
        error!(Index, "{:?} is out of range for shape {dims:?}", index.coordinates()).in_op("index")
    }
    let places = index.coordinates();
    let inside = places.len() == dims.len() && places.iter().zip(dims).all(|(at, len)| at < len);
    if inside { Ok(()) } else { Err(out_of_range(index, dims)) }
}

#[inline(always)]
fn row_major_position(index: &[usize], dims: &[usize]) -> usize {
    index.iter().zip(dims).fold(0, |position, (at, len)| position * len + at)
}

impl<T: Element, S: Shape> Tensor<T, S> {
    /// As `t[[i, j]]`, but returns an index that is out of range as an error.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[1, 2], [3, 4]];
    /// assert_eq!(x.try_index([1, 0])?, &3);
    /// assert!(x.try_index([2, 0]).is_err());
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[inline]
    pub fn try_index(&self, index: impl IndexOf<S>) -> Result<&T> {
        check(index, self.dims())?;
        Ok(self.element_at(index.coordinates()))
    }

    /// The element at an index that is in range.
    #[inline(always)]
    pub(super) fn element_at(&self, index: &[usize]) -> &T {
        match self.held() {
            Held::Inline(elements) => &elements[row_major_position(index, S::DIMS)],
            Held::Shared(shared) => {
                let steps = index.iter().zip(&*shared.strides);
                let distance: isize = steps.map(|(&at, stride)| at as isize * stride).sum();
                &shared.buffer.as_slice()[shared.offset.wrapping_add_signed(distance)]
            }
        }
    }

    /// As `&mut t[[i, j]]`, but returns an error for an index that is out of range, or if memory cannot hold
    /// the copy that a shared or broadcast tensor needs.
    ///
    /// Each write checks whether the elements must be copied first. In a loop, prefer [`Self::from_fn`] or
    /// [`Self::as_mut_slice`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut x = tensor![[1, 2], [3, 4]];
    /// x[[0, 0]] = 7;
    /// *x.try_index_mut([1, 1])? = 9;
    /// assert_eq!(x, tensor![[7, 2], [3, 9]]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[inline]
    pub fn try_index_mut(&mut self, index: impl IndexOf<S>) -> Result<&mut T> {
        check(index, self.dims())?;
        let position = row_major_position(index.coordinates(), self.dims());
        let (elements, offset) = self.writable().in_op("index")?;
        Ok(&mut elements[offset + position])
    }
}

impl<T: Element, S: Shape, I: IndexOf<S>> Index<I> for Tensor<T, S> {
    type Output = T;

    #[inline]
    #[track_caller]
    fn index(&self, index: I) -> &T {
        self.try_index(index).or_panic()
    }
}

impl<T: Element, S: Shape, I: IndexOf<S>> IndexMut<I> for Tensor<T, S> {
    #[inline]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut T {
        self.try_index_mut(index).or_panic()
    }
}
