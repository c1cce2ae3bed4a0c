//! The checks that `tensor!` leaves to the compiler, because it cannot see through a constant or an alias.

use std::marker::PhantomData;
use std::ops::Deref;

use num_complex::Complex;

use crate::dtype::Element;

/// Makes the dtype `T` equal to the elements' type `X`, but only once `X` has proved to be a dtype. Otherwise
/// `T` stays unknown, so that later uses of the tensor raise no more errors.
#[diagnostic::on_unimplemented(
    message = "a tensor cannot hold `{X}`",
    label = "the elements are not of a dtype",
    note = "elements are never converted: write `n as i64` for a `usize`, or `text.to_owned()` for a `&str`"
)]
pub trait Holds<X, T> {
    fn elements<const N: usize>(all: [X; N]) -> [T; N];
}

#[diagnostic::do_not_recommend]
impl<T: Element> Holds<T, T> for () {
    #[inline(always)]
    fn elements<const N: usize>(all: [T; N]) -> [T; N] {
        all
    }
}

/// With a single impl, the compiler would commit to it before looking at its bound. It picks this one when an earlier
/// error has left `X` without a type, and then says nothing more about a dtype that contains `X`.
#[diagnostic::do_not_recommend]
impl<X: Fits> Holds<X, (X,)> for () {
    fn elements<const N: usize>(all: [X; N]) -> [(X,); N] {
        all.map(|x| (x,))
    }
}

/// A row of `N` elements.
pub struct Row<const N: usize>;

#[diagnostic::on_unimplemented(
    message = "this row should have {EXPECTED} elements, but has {FOUND}",
    label = "the rows before it have {EXPECTED}"
)]
pub trait HasLength<const EXPECTED: usize, const FOUND: usize> {}

#[diagnostic::do_not_recommend]
impl<const N: usize> HasLength<N, N> for Row<N> {}

/// Compiles if the row has the length `EXPECTED`.
#[inline(always)]
pub fn check_row<const EXPECTED: usize, const FOUND: usize, R: HasLength<EXPECTED, FOUND>>(_: R) {}

/// An element whose suffix is `D`.
pub struct Suffix<D>(PhantomData<D>);

impl<D> Suffix<D> {
    /// The one value.
    pub const NEW: Self = Self(PhantomData);
}

#[diagnostic::on_unimplemented(
    message = "this element's suffix differs from the prefix, which is `{T}`",
    label = "remove the suffix"
)]
pub trait Suits<T> {}

#[diagnostic::do_not_recommend]
impl<T> Suits<T> for Suffix<T> {}

#[diagnostic::do_not_recommend]
impl<F> Suits<Complex<F>> for Suffix<F> {}

/// Compiles if the suffix agrees with the prefix `T`.
#[inline(always)]
pub fn check_suffix<T>(_: impl Suits<T>) {}

/// `Differ::<T, D>::NEW.__check()` fails to compile if `T` is known to be `D`. For any other type, or a type
/// parameter, the call goes through `Deref` to a method that has no bound.
pub struct Differ<T, D>(PhantomData<(T, D)>);

pub struct Different;

/// Nothing implements this.
#[diagnostic::on_unimplemented(message = "this number does not fit in `{Self}`", label = "out of range")]
pub trait Fits {}

impl<T, D> Differ<T, D> {
    /// The one value.
    pub const NEW: Self = Self(PhantomData);
}

impl<T> Differ<T, T> {
    /// Never compiles.
    pub fn __check(&self)
    where
        T: Fits,
    {
    }
}

impl<T, D> Deref for Differ<T, D> {
    type Target = Different;

    #[inline(always)]
    fn deref(&self) -> &Different {
        &Different
    }
}

impl Different {
    #[inline(always)]
    pub fn __check(&self) {}
}

/// Fails, when it is evaluated as a constant, if a type parameter has turned out to be `D`.
#[track_caller]
pub const fn assert_differ<T: Element, D: Element>(message: &str) {
    assert!(T::DTYPE as u8 != D::DTYPE as u8, "{}", message);
}

/// rustc quotes the next line when it meets NumPy's `nan`.
pub const NAN: () = (); // For NumPy's `nan`, write `f32::NAN` or `f64::NAN`.

/// The same for `inf`.
pub const INF: () = (); // For NumPy's `inf`, write `f32::INFINITY` or `f64::INFINITY`.
