//! One element, by positions that may count from the end.
//!
//! `t[i]` cannot take these. With an impl for a second integer type, a literal there would no longer be a `usize`.

use super::Tensor;
use crate::backend::Backend;
use crate::dtype::{Element, Integer};
use crate::error::{Error, Result, error, fallible};
use crate::seal::Seal;
use crate::shape::{HasRank, Position, Shape, within};

/// An index of one element of shape `S`, whose negative positions count from the end: an array with an integer for
/// each axis. A vector takes one integer too, or an integer tensor of rank 0. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not an index of shape `{S}`",
    label = "expected an array with one integer for each axis",
    note = "a vector also takes one integer, or an integer tensor of rank 0; `flatten()` makes any tensor a vector"
)]
pub trait SignedIndexOf<S> {
    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn element_of<T: Element>(self, x: &Tensor<T, S>) -> Result<T>
    where
        S: Shape;
}

#[inline(always)]
fn element<T: Element, S: Shape, const R: usize>(x: &Tensor<T, S>, index: [i128; R]) -> Result<T> {
    #[cold]
    fn out_of_range(index: &[i128], dims: &[usize]) -> Error {
        error!(Index, "{index:?} is out of range for shape {dims:?}")
    }
    let (dims, mut places) = (x.dims(), [0; R]);
    if dims.len() != R {
        return Err(out_of_range(&index, dims));
    }
    for axis in 0..R {
        places[axis] = within(index[axis], dims[axis]).ok_or_else(|| out_of_range(&index, dims))?;
    }
    Ok(x.element_at(&places).clone())
}

fn read<I: Integer, D: Backend>(position: &Tensor<I, (), D>) -> Result<[i128; 1]> {
    Ok([position.try_to_cpu()?.item().to_i128().expect("every integer dtype fits `i128`")])
}

macro_rules! indices {
    ($([$($generics:tt)+] $index:ty, $rank:tt => |$value:ident| $positions:expr;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<S: HasRank<$rank>, $($generics)+> SignedIndexOf<S> for $index {
            const SEAL: Seal = Seal;

            #[inline]
            fn element_of<T: Element>(self, x: &Tensor<T, S>) -> Result<T> {
                let $value = self;
                element(x, $positions)
            }
        }
    )+};
}

indices! {
    [P: Position] P, 1 => |position| [position.widen()];
    [P: Position, const R: usize] [P; R], R => |positions| positions.map(P::widen);
    [I: Integer, D: Backend] Tensor<I, (), D>, 1 => |position| read(&position)?;
    [I: Integer, D: Backend] &Tensor<I, (), D>, 1 => |position| read(position)?;
}

impl<T: Element, S: Shape> Tensor<T, S> {
    /// Returns the element at an index whose negative positions count from the end.
    ///
    /// Unlike in `t[[i, j]]`, a position may be any integer. A vector also takes a tensor of rank 0, such as the
    /// result of [`Self::argmax`]. To write an element at such a position, use `v.assign(s![-1], 0)`.
    ///
    /// # Panics
    ///
    /// If the index is out of range.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let v = tensor![4, 9, 2];
    /// assert_eq!((v.at(-1), v.at(v.argmax())), (2, 9));
    /// assert_eq!(tensor![[1, 2], [3, 4]].at([-1, 0]), 3);
    /// ```
    #[fallible]
    #[doc(alias("get", "last"))]
    #[inline]
    pub fn at(&self, index: impl SignedIndexOf<S>) -> Result<T> {
        index.element_of(self)
    }
}
