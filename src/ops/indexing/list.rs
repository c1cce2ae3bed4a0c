//! Positions that a Rust array, slice or `Vec` lists.

use crate::backend::{Backend, Cpu};
use crate::dtype::Element;
use crate::error::{Result, error, fallible};
use crate::seal::Seal;
use crate::shape::{AxisOf, Dim, Dyn, Len, Position, Shape};
use crate::tensor::Tensor;

/// Integers in an array, which gives a static length, or in a slice or a `Vec`, which give `Dyn`. Each may be borrowed.
/// The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a list of positions",
    label = "expected an array, a slice or a `Vec` of integers",
    note = "for a tensor of positions, use `take`"
)]
pub trait IndexList {
    /// The axis that is as long as the list.
    type Dim: Dim;

    #[doc(hidden)]
    const SEAL: Seal;
    #[doc(hidden)]
    fn listed_positions(&self) -> &[impl Position];
}

macro_rules! lists {
    ($([$($generics:tt)*] $list:ty => $dim:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<P: Position, $($generics)*> IndexList for $list {
            type Dim = $dim;
            const SEAL: Seal = Seal;

            #[inline(always)]
            fn listed_positions(&self) -> &[impl Position] {
                &self[..]
            }
        }
    )+};
}

lists! {
    [const N: usize] [P; N] => Len<N>;
    [const N: usize] &[P; N] => Len<N>;
    [] &[P] => Dyn;
    [] Vec<P> => Dyn;
    [] &Vec<P> => Dyn;
}

impl<N: Dim> Tensor<i64, (N,)> {
    /// Returns the positions in an array, a slice or a `Vec` as a vector, for the ops that take indices, such as
    /// [`Self::index_add`]. The positions may be any integers, including `usize`, which is not a dtype.
    ///
    /// # Panics
    ///
    /// If a position does not fit `i64`.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let seen: Vec<usize> = vec![2, 0, 2];
    /// assert_eq!(tensor![0, 0, 0].index_add(0, &Tensor::from_indices(&seen), 1), tensor![1, 0, 2]);
    /// ```
    #[fallible]
    #[inline]
    pub fn from_indices(indices: impl IndexList<Dim = N>) -> Result<Self> {
        let indices = indices.listed_positions();
        if let Some(index) = indices.iter().map(|index| index.widen()).find(|&index| index > i64::MAX.into())
        {
            return Err(error!(Index, "index {index} is out of range for any axis"));
        }
        Self::from_positions(&[indices.len()], |k| indices[k].widen() as i64)
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Picks the positions along an axis that an array, a slice or a `Vec` lists: NumPy's `x[:, [0, 2]]`.
    ///
    /// Negative positions count from the end. With an array, the axis gets a static length. For positions in a tensor,
    /// use [`Self::take`].
    ///
    /// # Panics
    ///
    /// If a position is out of range, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[1, 2, 3], [4, 5, 6]];
    /// let ends: Tensor<i32, shape![2, 2]> = x.take_list(Axis::<1>, [0, -1]);
    /// assert_eq!(ends, tensor![[1, 3], [4, 6]]);
    /// let order: Vec<usize> = vec![1, 0];
    /// assert_eq!(x.take_list(Axis::<0>, &order), tensor![[4, 5, 6], [1, 2, 3]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn take_list<At, N: Dim, O: Shape>(
        &self,
        axis: impl AxisOf<S, At, Splice<(N,)> = O>,
        indices: impl IndexList<Dim = N>,
    ) -> Result<Tensor<T, O, B>> {
        self.try_take::<At, i64, (N,), Cpu, O, B>(axis, &Tensor::try_from_indices(indices)?)
    }
}
