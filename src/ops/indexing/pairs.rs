//! Indices of several axes at once: reading and writing at pairs of them, and `unravel_index`.

use super::gather::{put_along, spread, take};
use crate::backend::{Array, Backend, Cpu, JoinBackend};
use crate::cpu::indexing::ravel::{extremes, ravel, unravel, unravel_one};
use crate::dtype::{Element, Integer, Stays};
use crate::error::{Result, ensure, fallible};
use crate::ops::elementwise::broadcast::fitted;
use crate::ops::elementwise::operand::{Operand, Side};
use crate::seal::Seal;
use crate::shape::{
    Broadcast, BroadcastTo, Dim, DynShape, IntoShape, Pattern, Shape, broadcast_dims, check_matrix,
};
use crate::storage::{Dims, Stack};
use crate::tensor::{Tensor, checked_dims};

/// A shape of rank 2 or more, whose first two axes are indexed together.
#[diagnostic::on_unimplemented(
    message = "pairs of indices need at least two axes, but the shape is `{Self}`",
    label = "not a matrix",
    note = "`take` picks positions along one axis"
)]
pub trait IndexedByPairs: Shape {
    /// The axes after the first two.
    type Rest: Shape;

    #[doc(hidden)]
    const SEAL: Seal;
}

macro_rules! shapes {
    ($([$($axis:ident)*] $shape:ty => $rest:ty;)+) => {$(
        #[diagnostic::do_not_recommend]
        impl<$($axis: Dim),*> IndexedByPairs for $shape {
            type Rest = $rest;

            const SEAL: Seal = Seal;
        }
    )+};
}

shapes! {
    [A B] (A, B) => ();
    [A B C] (A, B, C) => (C,);
    [A B C D] (A, B, C, D) => (C, D);
    [A B C D E] (A, B, C, D, E) => (C, D, E);
    [A B C D E F] (A, B, C, D, E, F) => (C, D, E, F);
    [] DynShape => DynShape;
}

/// The row-major position of each pair in the first two axes of `dims`, or in their transpose.
fn positions(pair: [(Array<Cpu>, Pattern); 2], dims: &[usize], transposed: bool) -> Result<Array<Cpu>> {
    check_matrix(dims)?;
    let [(rows, of_rows), (columns, of_columns)] = pair;
    broadcast_dims((rows.dims(), of_rows), (columns.dims(), of_columns))?;
    for (axis, indices) in [&rows, &columns].into_iter().enumerate() {
        for index in extremes(indices)?.into_iter().flatten() {
            let len = dims[axis] as i128;
            ensure!(
                (-len..len).contains(&index),
                Index,
                "index {index} is out of range for axis {axis} of shape {dims:?}"
            );
        }
    }
    let [rows, columns] = Array::broadcast_together([rows, columns])?;
    if transposed {
        ravel([&columns, &rows], [dims[1], dims[0]])
    } else {
        ravel([&rows, &columns], [dims[0], dims[1]])
    }
}

/// Merges the first two axes.
fn merged<B: Backend>(x: Array<B>) -> Result<Array<B>> {
    let dims: Dims = [x.dims()[0] * x.dims()[1]].into_iter().chain(x.dims()[2..].iter().copied()).collect();
    x.reshape(&dims)
}

fn take_pairs<B: Backend>(x: Array<B>, pair: [(Array<Cpu>, Pattern); 2]) -> Result<Array<B>> {
    // A transposed matrix is read where it lies.
    let transposed =
        matches!(x.layout.strides[..], [first, second, ..] if first.unsigned_abs() < second.unsigned_abs());
    let positions = x.constant(positions(pair, x.dims(), transposed)?)?;
    take(&merged(x.move_axis(usize::from(transposed), 0))?, 0, positions)
}

fn put_pairs<B: Backend>(
    x: Array<B>,
    pair: [(Array<Cpu>, Pattern); 2],
    values: (Array<B>, Pattern),
) -> Result<Array<B>> {
    let positions = x.constant(positions(pair, x.dims(), false)?)?;
    let (dims, x) = (Dims::from_slice(x.dims()), merged(x)?);
    let (positions, taken) = spread(positions, 0, x.dims())?;
    let values = fitted(&x, &taken, values)?.reshape(positions.dims())?;
    put_along([x, positions, values], 0)?.reshape(&dims)
}

fn check_position(position: i128, dims: &[usize]) -> Result<()> {
    let len = dims.iter().product::<usize>() as i128;
    ensure!((0..len).contains(&position), Index, "position {position} is out of range for shape {dims:?}");
    Ok(())
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Picks from the first two axes at pairs of indices: `x[rows, columns]` in NumPy. The indices broadcast, and
    /// their shape takes the place of those axes. Negative ones count from the end.
    ///
    /// # Panics
    ///
    /// If an index is out of range, the indices turn out not to broadcast, or a `DynShape` has fewer than two axes.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(x.take_pairs(&tensor![0, 1], &tensor![2, 0]), tensor![3, 4]);
    /// assert_eq!(x.take_pairs(&tensor![[1], [0]], &tensor![0, -1]), tensor![[4, 6], [1, 3]]);
    /// ```
    #[fallible]
    #[doc(alias("gather_nd", "ix_"))]
    pub fn take_pairs<
        I: Integer,
        Z: Shape,
        D: Backend,
        J: Integer,
        W: Shape,
        E: Backend,
        Rest,
        P: Shape,
        O: Shape,
    >(
        &self,
        rows: &Tensor<I, Z, D>,
        columns: &Tensor<J, W, E>,
    ) -> Result<Tensor<T, O, B>>
    where
        S: IndexedByPairs<Rest = Rest>,
        Z: Broadcast<W, Output = P>,
        Rest: Shape<After<P> = O>,
    {
        let pair = [(rows.array().to_cpu()?, Z::PATTERN), (columns.array().to_cpu()?, W::PATTERN)];
        Tensor::typed(take_pairs(self.array(), pair)?)
    }

    /// Returns a copy with `values` at the places that [`Self::take_pairs`] would read: `x[rows, columns] = values`
    /// in NumPy. They broadcast to the shape that it would give. At a repeated place the last wins.
    ///
    /// # Panics
    ///
    /// As [`Self::take_pairs`] does, or if the values do not fit.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let edges = Tensor::<i32, _>::zeros(shape![2, 3]).put_pairs(&tensor![0, 1], &tensor![2, 0], 1);
    /// assert_eq!(edges, tensor![[0, 0, 1], [1, 0, 0]]);
    /// ```
    #[fallible]
    #[doc(alias("index_put", "scatter_nd"))]
    pub fn put_pairs<
        I: Integer,
        Z: Shape,
        D: Backend,
        J: Integer,
        W: Shape,
        E: Backend,
        Rest,
        P: Shape,
        Taken,
        R,
        U,
        V,
        F: Backend,
        C: Backend,
    >(
        &self,
        rows: &Tensor<I, Z, D>,
        columns: &Tensor<J, W, E>,
        values: R,
    ) -> Result<Tensor<T, S, C>>
    where
        S: IndexedByPairs<Rest = Rest>,
        Z: Broadcast<W, Output = P>,
        Rest: Shape<After<P> = Taken>,
        R: Operand<T, Output = U, Shape = V, Backend = F>,
        U: Stays<T>,
        V: Shape + BroadcastTo<Taken>,
        B: JoinBackend<F, Output = C>,
    {
        let pair = [(rows.array().to_cpu()?, Z::PATTERN), (columns.array().to_cpu()?, W::PATTERN)];
        let [x, values] = <B as JoinBackend<F>>::join(self.array(), values.into_side().into_array()?)?;
        Tensor::typed(put_pairs(x, pair, (values, V::PATTERN))?)
    }

    /// Turns each row-major position in `shape`, such as `argmax` gives, into an index along a new last axis.
    /// `unstack(-1)` then gives NumPy's tuple.
    ///
    /// # Panics
    ///
    /// If a position is negative or past the end.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[1, 2, 3], [9, 5, 6]];
    /// assert_eq!(x.argmax().unravel_index(x.shape()), tensor![i64: 1, 0]);
    /// ```
    #[fallible]
    pub fn unravel_index<Z, N: Dim, O: Shape>(
        &self,
        shape: impl IntoShape<Output = Z>,
    ) -> Result<Tensor<i64, O, B>>
    where
        T: Integer,
        Z: Shape<RankAxis = N>,
        S: Shape<Push<N> = O>,
    {
        let dims = checked_dims(&shape)?;
        if const { Self::FIXED && Tensor::<i64, O, B>::FIXED && !Z::DIMS.is_empty() } {
            let stack = &mut Stack::new();
            let positions = self.row_major(stack).iter().map(|position| position.to_i128().unwrap_or(-1));
            positions.clone().try_for_each(|position| check_position(position, &dims))?;
            return Tensor::fixed_with(|indices| {
                let indices = indices.chunks_exact_mut(dims.len());
                indices
                    .zip(positions)
                    .for_each(|(index, position)| unravel_one(position as i64, &dims, index));
            });
        }
        let (x, host) = (self.array(), self.array().to_cpu()?);
        extremes(&host)?.into_iter().flatten().try_for_each(|position| check_position(position, &dims))?;
        Tensor::typed(x.constant(unravel(&host, &dims)?)?)
    }
}
