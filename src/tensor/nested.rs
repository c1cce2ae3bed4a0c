//! Tensors from nested arrays and nested `Vec`s.

use super::Tensor;
use crate::backend::{Array, Cpu};
use crate::dtype::Element;
use crate::error::{Error, Report, Result, ensure};
use crate::shape::{Dyn, Len, Pattern, Push, SameShape, Shape};
use crate::storage::{Dims, Layout};

macro_rules! from_arrays {
    (@type $element:ty;) => { $element };
    (@type $element:ty; $outer:ident $($inner:ident)*) => { [from_arrays!(@type $element; $($inner)*); $outer] };
    ($([$($len:ident)+] $(.$flatten:ident())*;)+) => {$(
        /// The lengths are static. One of 1 gives `Len<1>`, which does not stretch; `tensor!` gives `One`.
        impl<T: Element, $(const $len: usize),+> From<from_arrays!(@type T; $($len)+)> for Tensor<T, ($(Len<$len>,)+)> {
            #[inline]
            fn from(rows: from_arrays!(@type T; $($len)+)) -> Self {
                Self::from_slice(($(Len::<$len>,)+), rows.as_slice()$(.$flatten())*).or_panic()
            }
        }
    )+};
}

from_arrays! {
    [A];
    [A B].as_flattened();
    [A B C].as_flattened().as_flattened();
    [A B C D].as_flattened().as_flattened().as_flattened();
    [A B C D E].as_flattened().as_flattened().as_flattened().as_flattened();
    [A B C D E F].as_flattened().as_flattened().as_flattened().as_flattened().as_flattened();
}

/// An element, or `Vec`s of elements nested to any depth. The trait is sealed.
#[diagnostic::on_unimplemented(message = "`{Self}` is neither a dtype nor nested `Vec`s of one")]
pub trait Nested: Rows {
    /// The dtype of the innermost elements.
    type Element: Element;
    /// A `Dyn` axis for each level of nesting.
    type Shape: Shape;

    #[doc(hidden)]
    fn move_into(self, elements: &mut Vec<Self::Element>);
}

/// Users cannot name this trait, so it seals `Nested`.
pub trait Rows: Sized {
    #[doc(hidden)]
    const RANK: usize;

    /// Appends the lengths along the first elements, as far as there are any.
    #[doc(hidden)]
    fn measure(&self, _dims: &mut Dims) {}

    /// Checks that the element at `path` has the shape `dims`.
    #[doc(hidden)]
    fn check(&self, _dims: &[usize], _path: &mut Dims) -> Result<()> {
        Ok(())
    }
}

impl<T: Element> Rows for T {
    const RANK: usize = 0;
}

#[diagnostic::do_not_recommend]
impl<T: Element> Nested for T {
    type Element = T;
    type Shape = ();

    #[inline]
    fn move_into(self, elements: &mut Vec<T>) {
        elements.push(self);
    }
}

impl<N: Rows> Rows for Vec<N> {
    const RANK: usize = N::RANK + 1;

    fn measure(&self, dims: &mut Dims) {
        dims.push(self.len());
        self.first().inspect(|first| first.measure(dims));
    }

    fn check(&self, dims: &[usize], path: &mut Dims) -> Result<()> {
        ensure!(self.len() == dims[0], Shape, "{}", wrong_length(path, dims[0], self.len()));
        for (position, row) in self.iter().enumerate().take_while(|_| N::RANK > 0) {
            path.push(position);
            row.check(&dims[1..], path)?;
            path.pop();
        }
        Ok(())
    }
}

#[diagnostic::do_not_recommend]
impl<N: Nested> Nested for Vec<N> {
    type Element = N::Element;
    type Shape = Push<N::Shape, Dyn>;

    fn move_into(self, elements: &mut Vec<N::Element>) {
        self.into_iter().for_each(|row| row.move_into(elements));
    }
}

/// The sentence for a ragged row, as `tensor!` words it.
pub(crate) fn wrong_length(path: &[usize], wanted: usize, found: usize) -> String {
    format!("{} should have {}, but has {found}", element_name(path), elements(wanted))
}

pub(crate) fn element_name(path: &[usize]) -> String {
    let path: String = path.iter().map(|position| format!("[{position}]")).collect();
    if path.is_empty() { "the value".to_owned() } else { format!("element {path}") }
}

pub(crate) fn elements(count: usize) -> String {
    if count == 1 { "1 element".to_owned() } else { format!("{count} elements") }
}

/// Flattens nested rows. The axes below an empty one have the length that `wanted` gives them, or 0.
pub(crate) fn array_of<N: Nested>(rows: N, wanted: Pattern) -> Result<Array<Cpu>> {
    Layout::check_rank(N::RANK)?;
    let mut dims = Dims::new();
    rows.measure(&mut dims);
    dims.extend((dims.len()..N::RANK).map(|axis| wanted.axis(axis).len().unwrap_or(0)));
    rows.check(&dims, &mut Dims::new())?;
    wanted.check(&dims)?;
    let (len, mut elements) = (crate::storage::count(&dims)?, Vec::new());
    ensure!(elements.try_reserve_exact(len).is_ok(), Memory, "not enough memory for shape {dims:?}");
    rows.move_into(&mut elements);
    Array::from_vec(&dims, elements)
}

/// Fails on a ragged row, with its path, and on a length other than a static one in `S`.
///
/// # Examples
///
/// ```
/// # use tenshape::prelude::*;
/// let x = Tensor::<i32, shape![Dyn, 2]>::try_from(vec![vec![1, 2], vec![3, 4]])?;
/// assert_eq!(x, tensor![[1, 2], [3, 4]]);
///
/// let ragged = Tensor::<i32, DynShape>::try_from(vec![vec![1, 2], vec![3]]).unwrap_err();
/// assert_eq!(ragged.to_string(), "try_from: element [1] should have 2 elements, but has 1");
/// # Ok::<(), tenshape::Error>(())
/// ```
impl<T: Element, S: Shape, N: Nested<Element = T>> TryFrom<Vec<N>> for Tensor<T, S>
where
    Push<N::Shape, Dyn>: SameShape<S>,
{
    type Error = Error;

    fn try_from(rows: Vec<N>) -> Result<Self> {
        Self::finish("try_from", array_of(rows, S::PATTERN))
    }
}
