//! Shapes and lengths as values, for the functions that build tensors.

use std::fmt;
use std::marker::PhantomData;
use std::ops::Deref;

use super::rank::PerAxis;
use super::{Dim, Dyn, DynShape, Len, One, Position, Shape, for_each_rank};
use crate::storage::Dims;

/// Writes a shape, as a type or as an argument.
///
/// | axis | meaning |
/// |---|---|
/// | `384`, or `{N}` for a constant | [`Len`]: known to the compiler |
/// | `1` | [`One`]: stretches in broadcasting |
/// | `Batch`, `Dyn`, `R` | In a type: a name from [`axes!`](crate::axes), [`Dyn`], or any `R: Dim` |
/// | `Batch = n`, `R = n` | In an argument: that axis, with its length |
/// | `n`, `r` | In an argument: a `usize`, which gives `Dyn`, or a [`Length`], which keeps its axis |
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// axes!(Batch);
/// const WIDTH: usize = 4;
/// let n = 3;
/// let x: Tensor<f32, shape![Batch, Dyn, {WIDTH}, 1]> = Tensor::zeros(shape![Batch = 2, n, {WIDTH}, 1]);
/// let y: Tensor<f32, shape![Batch, 5]> = Tensor::zeros(shape![x.dim(Batch), 5]);
/// assert_eq!((x.dims(), y.dims()), (&[2, 3, 4, 1][..], &[2, 5][..]));
/// ```
#[macro_export]
macro_rules! shape {
    ($($axes:tt)*) => { $crate::__private::shape!($crate $($axes)*) };
}

/// The length of an axis, together with its type. [`Tensor::dim`](crate::Tensor::dim) returns it, and
/// [`shape!`](crate::shape) takes it. It also serves as a number: as a bound in `s![..]`, on the right of a tensor, and
/// on the left of `+`, `-`, `*`, `/`, `%` and comparisons. Elsewhere, [`get`](Self::get) gives the `usize`.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let rows = tensor![[1], [2], [3]].dim(Axis::<0>);
/// let identity: Tensor<f32, shape![3, 3]> = Tensor::eye(rows);
/// assert_eq!(identity.len(), rows * rows);
/// assert_eq!(identity.slice(s![..rows - 1]).sum() * rows, Tensor::scalar(6.0));
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Length<D>(usize, PhantomData<D>);

impl<D: Dim> Length<D> {
    /// What `D = len` in `shape!` expands to. The op that takes it checks `len` against a static `D`.
    #[doc(hidden)]
    #[inline]
    pub fn of(len: impl IntoLength) -> Self {
        Self(len.length(), PhantomData)
    }

    /// Returns the length as a number.
    #[must_use]
    #[inline]
    pub fn get(self) -> usize {
        self.0
    }
}

impl<D> Deref for Length<D> {
    type Target = usize;

    fn deref(&self) -> &usize {
        &self.0
    }
}

impl<D> From<Length<D>> for usize {
    fn from(length: Length<D>) -> Self {
        length.0
    }
}

impl<D> PartialEq<usize> for Length<D> {
    fn eq(&self, other: &usize) -> bool {
        self.0 == *other
    }
}

impl<D> PartialOrd<usize> for Length<D> {
    fn partial_cmp(&self, other: &usize) -> Option<std::cmp::Ordering> {
        self.0.partial_cmp(other)
    }
}

/// Arithmetic gives a plain `usize`. One on the left would spoil the inference of users' own `usize` sums.
macro_rules! arithmetic {
    ($($Op:ident $op:ident),+) => {$(
        impl<D, R: IntoLength> std::ops::$Op<R> for Length<D> {
            type Output = usize;

            fn $op(self, other: R) -> usize {
                self.0.$op(other.length())
            }
        }
    )+};
}
arithmetic!(Add add, Sub sub, Mul mul, Div div, Rem rem);

impl<D> super::axis::Sealed for Length<D> {}

#[diagnostic::do_not_recommend]
impl<D: Dim> Position for Length<D> {
    const SEAL: crate::seal::Seal = crate::seal::Seal;

    fn widen(self) -> i128 {
        self.0.widen()
    }
}

impl<D> fmt::Debug for Length<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

impl<D> fmt::Display for Length<D> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

/// The lengths of a tensor, together with its shape type. [`Tensor::shape`](crate::Tensor::shape) returns
/// it, every constructor takes it, and it derefs to `[usize]`.
#[derive(Clone)]
pub struct ShapeOf<S: Shape>(S::Dims);

impl<S: Shape> ShapeOf<S> {
    pub(crate) fn new(dims: &[usize]) -> Self {
        Self(PerAxis::copy_of(dims))
    }
}

impl<S: Shape> Deref for ShapeOf<S> {
    type Target = [usize];

    fn deref(&self) -> &[usize] {
        &self.0
    }
}

impl<S: Shape, R: Shape> PartialEq<ShapeOf<R>> for ShapeOf<S> {
    fn eq(&self, other: &ShapeOf<R>) -> bool {
        **self == **other
    }
}

impl<S: Shape> Eq for ShapeOf<S> {}

impl<S: Shape> fmt::Debug for ShapeOf<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}

/// Users cannot name this trait, so it seals `IntoLength` and `IntoShape`.
pub trait Sealed {}

/// The length of one axis, as an argument: a `usize` (which gives `Dyn`), a [`Length`], `Len::<N>`, or a
/// `shape![..]` of one axis.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a length",
    note = "a length is a `usize`, `Len::<3>` or `x.dim(axis)`; give a name one with `shape![Batch = n]`"
)]
pub trait IntoLength: Copy + Sealed {
    /// The axis that it gives.
    type Output: Dim;

    #[doc(hidden)]
    fn length(self) -> usize;
}

/// A shape, as an argument: [`shape![..]`](crate::shape), `x.shape()`, a `[usize; R]` (all `Dyn`), or a
/// `Vec<usize>` or `&[usize]` ([`DynShape`]).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a shape argument",
    label = "every axis needs a length",
    note = "write `shape![2, 3]`, `shape![Batch = n, 3]`, `shape![n, 3]` with a `usize`, or a `Vec<usize>`"
)]
pub trait IntoShape: Sealed {
    /// The shape that it gives.
    type Output: Shape;

    #[doc(hidden)]
    fn lengths(&self) -> Dims;
}

macro_rules! lengths {
    ($([$($generics:tt)*] $type:ty => $output:ty, |$value:pat_param| $length:expr;)+) => {$(
        impl<$($generics)*> Sealed for $type {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoLength for $type {
            type Output = $output;

            #[inline(always)]
            fn length(self) -> usize {
                let $value = self;
                $length
            }
        }
    )+};
}

lengths! {
    [] usize => Dyn, |len| len;
    [const N: usize] Len<N> => Self, |_| N;
    [] One => Self, |_| 1;
    [D: Dim] Length<D> => D, |length| length.0;
}

#[diagnostic::do_not_recommend]
impl<L: IntoLength> IntoLength for (L,) {
    type Output = L::Output;

    fn length(self) -> usize {
        self.0.length()
    }
}

macro_rules! lists {
    ($([$($generics:tt)*] $type:ty => $output:ty;)+) => {$(
        impl<$($generics)*> Sealed for $type {}
        #[diagnostic::do_not_recommend]
        impl<$($generics)*> IntoShape for $type {
            type Output = $output;

            #[inline]
            fn lengths(&self) -> Dims {
                Dims::from_slice(&self[..])
            }
        }
    )+};
}

lists! {
    [S: Shape] ShapeOf<S> => S;
    [S: Shape] &ShapeOf<S> => S;
    [] Vec<usize> => DynShape;
    [] &Vec<usize> => DynShape;
    [] &[usize] => DynShape;
    [const N: usize] &[usize; N] => DynShape;
}

macro_rules! tuples {
    (@dyn $axis:ident) => { Dyn };
    ($rank:literal [$(($axis:ident $other:ident $position:tt))*]) => {
        lists!([] [usize; $rank] => ($(tuples!(@dyn $axis),)*););

        impl<$($axis),*> Sealed for ($($axis,)*) {}
        #[diagnostic::do_not_recommend]
        impl<$($axis: IntoLength),*> IntoShape for ($($axis,)*) {
            type Output = ($($axis::Output,)*);

            #[inline]
            fn lengths(&self) -> Dims {
                Dims::from_slice(&[$(self.$position.length()),*])
            }
        }
    };
}
tuples!(0 []);
for_each_rank!(tuples);
