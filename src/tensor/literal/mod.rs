//! `tensor!`, and what it expands to. Users reach this module only as `__private::literal`.

mod checks;
mod elements;
mod table;

pub use std::string::String;

use num_complex::Complex;

use self::checks::Holds;
pub use self::checks::{Differ, INF, NAN, Row, Suffix, assert_differ, check_row, check_suffix};
pub use self::elements::{Item, Parts};
pub use self::table::{Bools, ByPrecision, Complexes, Floats, Integers, Packed, Strings, Table, Values};
use super::Tensor;
use crate::dtype::Element;
use crate::error::Report;
use crate::shape::Shape;
use crate::storage::count;

/// Builds a tensor from nested rows, finding its rank, shape and dtype at compile time.
///
/// The macro's own brackets are the first axis, and up to five more nest inside. For rank 0, use
/// [`Tensor::scalar`]. A literal of up to 16 elements, strings aside, does not allocate.
///
/// ```
/// use tenshape::prelude::*;
///
/// let x: Tensor<f32, shape![2, 3]> = tensor![[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]];
/// assert_eq!(x[[1, 0]], 4.0);
/// ```
///
/// # The dtype
///
/// | elements | example | dtype |
/// |---|---|---|
/// | integers | `tensor![1, -2, 1 << 4]` | `i32` |
/// | floats, with or without integers | `tensor![1, 1.0 / 3.0]` | `f32` |
/// | complex numbers, with or without others | `tensor![1.0 + 2.0j, 3]` | `Complex<f32>` |
/// | `bool`s, or strings | `tensor![true]`, `tensor!["a"]` | `bool`, `String` |
/// | none | `tensor![]`, `tensor![[], []]` | `f32` |
/// | one with a suffix | `tensor![1.0f64, 2]` | the suffix |
/// | any, after a prefix | `tensor![f16: 1, 2]`, `tensor![Complex<f64>: 1]` | the prefix |
///
/// **An annotation does not set the dtype**: `let x: Tensor<f64, _> = tensor![1.0]` is a type error. Write
/// `tensor![f64: 1.0]`, or import [`prelude64`](crate::prelude64). Arithmetic on literals is Rust's, so `7 / 2` is 3; among floats it is refused.
///
/// A prefix may be an alias or a type parameter. Integers need `T: Number`, and floats `T: Float`.
///
/// ```
/// use tenshape::prelude::*;
///
/// fn smoothing<T: Float>() -> Tensor<T, shape![3]> {
///     tensor![T: 0.25, 0.5, 0.25]
/// }
/// assert_eq!(smoothing::<f64>()[[1]], 0.5);
/// ```
///
/// # Expressions and repeats
///
/// Any other expression may be an element. Each is evaluated once, in order, and none is converted. The
/// defaults above then give way to Rust's rules for an array: `tensor![x, 1.0]` has the type of `x`, and
/// only after a prefix may `1` stand for a float. Text must be a string literal or a `String`.
///
/// `[item; count]` repeats an element or a row, at any depth. The count is a constant.
///
/// ```
/// use tenshape::prelude::*;
///
/// let (sin, cos) = 0.5f64.sin_cos();
/// let rotation: Tensor<f64, shape![2, 2]> = tensor![[cos, -sin], [sin, cos]];
/// assert_eq!(rotation[[0, 1]], -sin);
///
/// const ROWS: usize = 2;
/// assert_eq!(tensor![[7; 3]; ROWS], tensor![[7, 7, 7], [7, 7, 7]]);
/// ```
///
/// # Tensors as elements
///
/// An element may also be a tensor of rank 0, or a reference to one. It counts as an expression of its dtype. The result is on
/// the backend of those tensors, so gradients flow through the literal. Numbers and tensors on the CPU go with any backend.
///
/// ```
/// use tenshape::prelude::*;
///
/// let (_, slope) = value_and_grad(&Tensor::scalar(0.0f64), |angle| {
///     let (c, s) = (angle.cos(), angle.sin());
///     let rotation = tensor![[&c, -&s, 0.0], [&s, &c, 0.0], [0.0, 0.0, 1.0]];
///     rotation.matmul(&tensor![f64: 2, 0, 0]).sum()
/// });
/// assert_eq!(slope.item(), 2.0);
/// ```
///
/// To join tensors that have axes, use [`Tensor::stack`]. A literal with more than 256 expressions takes only plain values; for
/// that many tensors, use [`Tensor::stack_all`].
///
/// # Pasting from NumPy
///
/// Paste what `repr(x)` prints inside `array(..)`, or `x.tolist()`. Numbers may be written as NumPy writes them:
///
/// ```
/// use tenshape::prelude::*;
///
/// assert_eq!(tensor![1.e-05, .5, 1.+2.j], tensor![0.00001, 0.5, 1.0 + 2.0j]);
/// ```
///
/// `nan`, `inf`, `True` and `False` are ordinary names, as they may be your own variables. Replace them with `f32::NAN`,
/// `f32::INFINITY`, `true` and `false`, or define them before the literal: `let nan = f32::NAN;`.
///
/// `print(x)` leaves out the commas. That is a compile error, except where a row is also valid arithmetic:
/// **`tensor![1 -2]` has the one element -1**.
///
/// # Compile errors
///
/// A ragged row, a mix of kinds (`[true, 2]`), a number that the dtype cannot hold, or a rank above 6 is
/// one error, on the token at fault:
///
/// ```compile_fail
/// tenshape::tensor![[1, 2], [3]]; // element [1] should have 2 elements, but has 1
/// ```
///
/// Whether a number fits a type parameter is known only once the function is instantiated, so that one
/// error comes from `cargo build`, not `cargo check`:
///
/// ```compile_fail,E0080
/// use tenshape::prelude::*;
///
/// fn limits<T: Number>() -> Tensor<T, shape![2]> {
///     tensor![T: 0, 300]
/// }
/// limits::<u8>(); // `300` does not fit in `u8`, which holds 0 to 255
/// ```
///
/// # Panics
///
/// If a repeat asks for more elements than memory can hold, or the tensors among the elements are on two devices.
#[macro_export]
macro_rules! tensor {
    ($($rows:tt)*) => { $crate::__private::tensor!($crate $($rows)*) };
}

/// As [`tensor!`](crate::tensor!), but floats are `f64` and complex numbers `Complex<f64>`, unless a prefix or a suffix
/// says otherwise. An empty literal is `f64` too.
///
/// # Examples
///
/// ```
/// use tenshape::{prelude::*, prelude64::tensor};
///
/// assert_eq!(tensor![1, 0.1].to_vec(), [1.0f64, 0.1]);
/// assert_eq!(tensor![0.1j].item(), Complex::<f64>::new(0.0, 0.1));
/// assert_eq!(tensor![f32: 0.1].item(), 0.1f32);
/// ```
#[doc(hidden)]
#[macro_export]
macro_rules! __tensor64 {
    ($($rows:tt)*) => { $crate::__private::tensor64!($crate $($rows)*) };
}

/// `(written, axis)`: once `written` elements have been given, the last block along `axis` is the only one
/// of its row, and stands for all of them. Inner repeats come first.
type Repeat = (usize, usize);

/// Builds a literal whose elements are all constants.
#[must_use]
#[inline]
#[track_caller]
pub fn from_table<T: Element, S: Shape>(table: impl Table<T>, repeats: &[Repeat]) -> Tensor<T, S> {
    build(table.elements(), repeats)
}

/// The elements of a literal that has an expression among them.
#[inline]
pub fn values<X, T: Element, const N: usize>(all: [X; N]) -> Values<T, N>
where
    (): Holds<X, T>,
{
    Values(<()>::elements(all))
}

#[inline]
#[track_caller]
fn build<T: Element, S: Shape>(mut elements: impl Iterator<Item = T>, repeats: &[Repeat]) -> Tensor<T, S> {
    if repeats.is_empty() {
        let next = |_| elements.next().expect("the macro has counted the elements");
        return Tensor::from_positions(S::DIMS, next).in_op("tensor!").or_panic();
    }
    let blank = count(S::DIMS).and_then(|_| Tensor::from_positions(S::DIMS, |_| T::default()));
    let mut tensor = blank.in_op("tensor!").or_panic();
    if !tensor.is_empty() {
        fill(tensor.as_mut_slice(), S::DIMS, elements, repeats);
    }
    tensor
}

/// Writes `elements` and their repeats over the whole of `out`, which has the shape `dims` and is not empty.
#[inline]
fn fill<T: Clone>(out: &mut [T], dims: &[usize], mut elements: impl Iterator<Item = T>, repeats: &[Repeat]) {
    let (mut end, mut taken) = (0, 0);
    for &(written, axis) in repeats {
        let fresh = &mut out[end..end + written - taken];
        (end, taken) = (end + fresh.len(), written);
        fresh.iter_mut().zip(&mut elements).for_each(|(slot, element)| *slot = element);

        let block: usize = dims[axis + 1..].iter().product();
        let row = &mut out[end - block..][..block * dims[axis]];
        end += row.len() - block;
        // Doubling what is there makes the copies long, however short the block.
        let mut done = block;
        while done < row.len() {
            let (source, rest) = row.split_at_mut(done);
            let len = done.min(rest.len());
            rest[..len].clone_from_slice(&source[..len]);
            done += len;
        }
    }
    out[end..].iter_mut().zip(elements).for_each(|(slot, element)| *slot = element);
}

/// The element of a table of one: a constant among expressions, after a prefix.
#[must_use]
#[inline]
pub fn only<T>(table: impl Table<T>) -> T {
    table.elements().next().expect("the macro writes one element")
}

/// A string literal among expressions.
#[must_use]
pub fn string(text: &str) -> String {
    text.to_owned()
}

/// A complex literal among expressions.
#[must_use]
#[inline]
pub fn complex<F>([re, im]: [F; 2]) -> Complex<F> {
    Complex::new(re, im)
}
