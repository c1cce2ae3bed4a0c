//! The formatting traits of `Tensor`.

use std::fmt::{self, Formatter};

use super::cell::Case;
use crate::backend::{Array, Backend, Cpu};
use crate::dtype::{Element, Number};
use crate::error::Result;
use crate::shape::Shape;
use crate::tensor::Tensor;

/// Prints as TensorFlow.js does, byte for byte: floats to 7 decimals at most, aligned columns, and only the
/// first and last 3 positions of an axis longer than 20.
///
/// `{:#}` adds the dtype, rank and shape. `{:.3}` gives every float that many decimals, as it does a plain
/// `f32`. A tensor on another backend is read back first.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let x = tensor![[1.0, 2.5], [-30.0, 0.1]];
/// assert_eq!(format!("{x}"), "Tensor\n    [[1  , 2.5],\n     [-30, 0.1]]");
///
/// let y = tensor![1.0 / 3.0, 2.0];
/// assert_eq!(format!("{y:.2}"), "Tensor\n    [0.33, 2.00]");
/// assert_eq!(
///     format!("{y:#}"),
///     "Tensor\n  dtype: float32\n  rank: 1\n  shape: [2]\n  values:\n    [0.3333333, 2]"
/// );
/// ```
impl<T: Element, S: Shape, B: Backend> fmt::Display for Tensor<T, S, B> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        show(self.array().to_cpu(), super::display, f)
    }
}

/// Prints as `Display` does, with each number in scientific notation. `{:e}` gives the fewest digits that identify the
/// number, and `{:.3e}` that many decimals.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// let x = tensor![1234.0, -1e-12];
/// assert_eq!(format!("{x:e}"), "Tensor\n    [1.234e3, -1e-12]");
/// assert_eq!(format!("{x:.1e}"), "Tensor\n    [1.2e3, -1.0e-12]");
/// ```
impl<T: Number, S: Shape, B: Backend> fmt::LowerExp for Tensor<T, S, B> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        show(self.array().to_cpu(), |x, f| super::scientific(Case::Lower, x, f), f)
    }
}

/// As `{:e}`, with a capital `E`.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// assert_eq!(format!("{:E}", tensor![1500, 2]), "Tensor\n    [1.5E3, 2E0]");
/// ```
impl<T: Number, S: Shape, B: Backend> fmt::UpperExp for Tensor<T, S, B> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        show(self.array().to_cpu(), |x, f| super::scientific(Case::Upper, x, f), f)
    }
}

/// Shows the dtype, the shape, and elements that read back exactly; a precision is ignored.
///
/// It shows at most 1,000 elements. In a larger tensor, long axes are shortened as `Display` shortens them, and the
/// other axes too if that is not enough. `{:+?}` shows every element, and `{:#?}` gives each row a line.
///
/// # Examples
///
/// ```
/// use tenshape::prelude::*;
///
/// assert_eq!(
///     format!("{:?}", tensor![1.0 / 3.0, 1e-9]),
///     "Tensor { dtype: f32, shape: [2], values: [0.33333334, 1e-9] }"
/// );
///
/// let large = tensor![7; 2000];
/// assert!(format!("{large:?}").ends_with("[7, 7, 7, ..., 7, 7, 7] }"));
/// assert_eq!(format!("{large:+?}").matches('7').count(), 2000);
/// ```
impl<T: Element, S: Shape, B: Backend> fmt::Debug for Tensor<T, S, B> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        show(self.array().to_cpu(), |x, f| super::debug("Tensor", x, f), f)
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Shows the tensor in an [evcxr](https://github.com/evcxr/evcxr) notebook, which calls this on a cell's last
    /// value: as a table shaded by value, with long axes shortened as `Display` shortens them, and at most 1,000 elements.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// // In a notebook, `x` alone on the last line does the same.
    /// let x = tensor![[1.0, -2.0], [0.5, 4.0]];
    /// x.evcxr_display();
    /// ```
    pub fn evcxr_display(&self) {
        match self.array().to_cpu() {
            Ok(x) => super::show_in_notebook(&x),
            Err(error) => println!("Tensor <unreadable: {error}>"),
        }
    }
}

/// A failed read is printed, because a `fmt::Error` would lose its reason and make `to_string` panic.
fn show(
    read: Result<Array<Cpu>>,
    print: fn(&Array<Cpu>, &mut Formatter<'_>) -> fmt::Result,
    f: &mut Formatter<'_>,
) -> fmt::Result {
    match read {
        Ok(x) => print(&x, f),
        Err(error) => write!(f, "Tensor <unreadable: {error}>"),
    }
}
