//! Reading and writing at positions that a tensor of integers gives. Negative ones count from the end.

use crate::backend::{Array, Backend, Cpu, JoinBackend, Lookup, SortOrder, resolve_index};
use crate::cpu::indexing::fixed;
use crate::cpu::indexing::gather::scatter;
use crate::cpu::traversal::fixed::gather;
use crate::dtype::{BinaryOp, Comparison, DType, Element, Integer, Number, Scalar, Stays};
use crate::error::{Result, ensure, error, fallible};
use crate::ops::elementwise::broadcast::fitted;
use crate::ops::elementwise::operand::{Operand, Side};
use crate::shape::{
    AxisOf, Broadcast, BroadcastTo, IntoLength, One, Pattern, Shape, Structure, broadcast_dims,
    check_broadcast_to,
};
use crate::storage::{AxisSet, Dims, FIXED_LEN, FIXED_RANK, Slabs, Stack, count};
use crate::tensor::{Tensor, checked_dims};

pub fn as_i64<B: Backend>(indices: Array<B>) -> Result<Array<B>> {
    if indices.dtype == DType::U64 {
        // Otherwise the largest would wrap to negative, and so into range.
        return indices.binary_scalar(BinaryOp::Minimum, Scalar::Signed(i64::MAX))?.cast(DType::I64);
    }
    indices.cast(DType::I64)
}

/// The CPU converts narrow indices as it reads them.
fn as_indices<B: Backend>(indices: Array<B>) -> Result<Array<B>> {
    if B::HOST.is_some() && indices.dtype != DType::U64 { Ok(indices) } else { as_i64(indices) }
}

fn check_range<B: Backend>(indices: &Array<B>, len: usize) -> Result<()> {
    indices
        .to_cpu()?
        .distinct()
        .cast(DType::I64)?
        .elements()
        .try_for_each(|&index| resolve_index(index, len).map(drop))
}

/// Puts `x`, and indices along its `axis`, on one backend. They become `i64` first, since a device may lack their
/// dtype, and those from the CPU are checked first, since a device would report them only at its next read.
pub fn with_indices<B: Backend + JoinBackend<D>, D: Backend>(
    x: Array<B>,
    axis: usize,
    indices: Array<D>,
) -> Result<[Array<<B as JoinBackend<D>>::Output>; 2]> {
    let indices = if B::HOST.is_some() { as_indices(indices)? } else { as_i64(indices)? };
    if D::HOST.is_some() && B::HOST.is_none() {
        check_range(&indices, x.dims()[axis])?;
    }
    <B as JoinBackend<D>>::join(x, indices)
}

/// Lays `i64` indices of any shape along `axis` of `dims`, and repeats them over the other axes. Also returns
/// `dims` with the indices' own shape in the place of `axis`.
pub(super) fn spread<B: Backend>(indices: Array<B>, axis: usize, dims: &[usize]) -> Result<(Array<B>, Dims)> {
    let spliced = dims[..axis].iter().chain(indices.dims()).chain(&dims[axis + 1..]).copied().collect();
    let (mut along, mut all) = (Dims::from_elem(1, dims.len()), Dims::from_slice(dims));
    (along[axis], all[axis]) = (indices.len(), indices.len());
    if dims.iter().enumerate().any(|(other, &len)| other != axis && len == 0) {
        // Repeating them zero times would hide those that are out of range.
        check_range(&indices, dims[axis])?;
    }
    Ok((indices.reshape(&along)?.broadcast(&all)?, spliced))
}

pub fn take<B: Backend>(x: &Array<B>, axis: usize, indices: Array<B>) -> Result<Array<B>> {
    // A few columns of many rows are joined faster than they are looked up.
    let is_few = matches!(indices.dims(), [1..=8]) && indices.dtype != DType::U64;
    if B::HOST.is_some() && is_few && axis + 1 == x.rank() && x.len() / 1024 > x.dims()[axis] {
        let column = |&index: &i64| Ok(x.clone().narrow(axis, resolve_index(index, x.dims()[axis])?, 1));
        let columns =
            indices.to_cpu()?.cast(DType::I64)?.elements().map(column).collect::<Result<Vec<_>>>()?;
        return B::concat(&columns, axis)?.compact()?.contiguous();
    }
    let (indices, dims) = spread(indices, axis, x.dims())?;
    B::gather(x, axis, &indices)?.reshape(&dims)
}

/// Broadcasts `x` and `indices`, of one rank, against each other on every axis but one.
fn paired<B: Backend>(
    [x, indices]: [Array<B>; 2],
    axis: usize,
    [pattern, indices_pattern]: [Pattern; 2],
) -> Result<[Array<B>; 2]> {
    let unfit = || {
        error!(
            Shape,
            "indices of shape {:?} do not match {:?} apart from axis {axis}",
            indices.dims(),
            x.dims()
        )
    };
    if indices.rank() != x.rank() {
        return Err(unfit());
    }
    let [others, indices_others] = [&x, &indices].map(|side| AxisSet::one(axis).collapse(side.dims()));
    let mut dims =
        broadcast_dims((&others, pattern), (&indices_others, indices_pattern)).map_err(|_| unfit())?;
    dims[axis] = x.dims()[axis];
    let x = x.broadcast(&dims)?;
    dims[axis] = indices.dims()[axis];
    Ok([x, indices.broadcast(&dims)?])
}

/// Finds which value each place of `x` gets, and gathers those. That takes any dtype, and has a gradient.
pub(super) fn put_along<B: Backend>([x, indices, values]: [Array<B>; 3], axis: usize) -> Result<Array<B>> {
    let (len, count) = (x.dims()[axis], indices.dims()[axis]);
    if indices.len() == 0 {
        return Ok(x);
    }
    if x.dtype != DType::String
        && let [Some(target), Some(indices), Some(values)] =
            [&x, &indices, &values].map(|x| x.clone().downcast::<Cpu>())
    {
        return x.constant(scatter(target, &Lookup { axis, indices }, &values)?);
    }
    // Looking them up checks their range, and counts the negative ones from the end.
    let places = take(&x.positions(len)?, 0, indices)?;
    let order = B::argsort(&places, axis, SortOrder::Ascending, count)?;
    let places = B::gather(&places, axis, &order)?;
    // Of the values for one place, the last wins. Each is numbered from 1, so that 0 means none.
    let end = places.clone().narrow(axis, 0, 1).binary_scalar(BinaryOp::Sub, Scalar::Signed(len as i64))?;
    let next = B::concat(&[places.clone().narrow(axis, 1, count - 1), end], axis)?;
    let none = places.zeros(&[])?;
    let numbers = order.binary_scalar(BinaryOp::Add, Scalar::Signed(1))?;
    let winners = places.clone().compare(Comparison::Equal, next)?.select(none.clone(), numbers)?;
    let numbers = B::scatter_add(places.zeros(x.dims())?, axis, &places, &winners)?;
    let written =
        B::gather(&values, axis, &numbers.clone().binary_scalar(BinaryOp::Sub, Scalar::Signed(1))?)?;
    numbers.compare(Comparison::Equal, none)?.select(x, written)
}

fn index_add<B: Backend, R: Backend>(
    [x, indices]: [Array<B>; 2],
    axis: usize,
    values: (Array<R>, Pattern),
) -> Result<Array<B>> {
    let (indices, dims) = spread(indices, axis, x.dims())?;
    let values = fitted(&x, &dims, values)?.reshape(indices.dims())?;
    B::scatter_add(x, axis, &indices, &values)
}

fn one_hot<B: Backend>(labels: Array<B>, classes: usize) -> Result<Array<B>> {
    let all = labels.positions(classes)?;
    let all = match classes {
        ..=0x100 if B::HOST.is_some() => all.cast(DType::U8)?,
        ..=0x1_0000 if B::HOST.is_some() => all.cast(DType::U16)?,
        _ => all,
    };
    // Looking the labels up checks their range, and counts the negative ones from the end.
    let (last, labels) = (labels.rank(), take(&all, 0, as_indices(labels)?)?);
    labels.unsqueeze(last).compare(Comparison::Equal, all)
}

/// The shape of the writes to a fixed tensor, which has `spliced` in the place of `axis`, if it is small and not empty.
fn fixed_writes(dims: &[usize], axis: usize, spliced: &[usize]) -> Option<Dims> {
    let dims: Dims = dims[..axis].iter().chain(spliced).chain(&dims[axis + 1..]).copied().collect();
    (dims.len() <= FIXED_RANK && matches!(count(&dims), Ok(1..=FIXED_LEN))).then_some(dims)
}

/// A fixed operand, broadcast to `dims`, in row-major order.
fn spread_values<'a, T: Element, X: Side<T>>(
    values: &X,
    dims: &[usize],
    stack: &'a mut Stack<T>,
) -> Result<&'a [T]> {
    check_broadcast_to((X::Shape::DIMS, X::Shape::PATTERN), dims)?;
    let layout = X::Shape::ROW_MAJOR.broadcast(X::Shape::DIMS, dims.len());
    Ok(gather(values.stretched::<T, X::Shape>(&mut Stack::new())?, dims, &layout, stack))
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Picks positions along an axis. The whole shape of `indices` takes the place of that axis, so a matrix
    /// of token ids looks up rows of an embedding. For positions in an array or a `Vec`, use [`Self::take_list`].
    ///
    /// # Panics
    ///
    /// If an index is out of range, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let table = tensor![[0.0, 0.5], [1.0, 1.5], [2.0, 2.5]];
    /// assert_eq!(table.take(Axis::<0>, &tensor![[-1, 0]]), tensor![[[2.0, 2.5], [0.0, 0.5]]]);
    /// ```
    #[fallible]
    #[doc(alias("index_select", "embedding"))]
    #[inline]
    #[rustfmt::skip] // An error quotes the next line, with its comment.
    pub fn take<At, I: Integer, Z: Shape, D: Backend, O: Shape, C: Backend>( // For an array or a `Vec`: `take_list`.
        &self,
        axis: impl AxisOf<S, At, Splice<Z> = O>,
        indices: &Tensor<I, Z, D>,
    ) -> Result<Tensor<T, O, C>>
    where
        B: JoinBackend<D, Output = C>,
    {
        let axis = axis.resolve(self.dims())?;
        if const { Self::FIXED && Tensor::<I, Z, D>::FIXED && Tensor::<T, O, C>::FIXED } {
            let (stack, resolved, slabs) =
                (&mut Stack::new(), &mut Stack::new(), Slabs::new(S::DIMS, AxisSet::one(axis)));
            let positions = fixed::resolve(indices.row_major(&mut Stack::new()), slabs.len, resolved)?;
            let elements = self.row_major(stack);
            return Tensor::fixed_with(
                #[inline(always)]
                |results| fixed::take(elements, slabs, positions, results),
            );
        }
        let [x, indices] = with_indices(self.array(), axis, indices.array())?;
        Tensor::typed(take(&x, axis, indices)?)
    }

    /// Picks, in each lane along an axis, the positions that the same lane of `indices` gives: NumPy's
    /// `take_along_axis` and PyTorch's `gather`. The ranks are equal, and the other axes broadcast.
    ///
    /// # Panics
    ///
    /// If an index is out of range, the shapes turn out not to match, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let scores = tensor![[0.1, 0.9], [0.6, 0.4]];
    /// assert_eq!(scores.take_along(Axis::<1>, &tensor![[1], [1]]), tensor![[0.9], [0.4]]);
    /// ```
    #[fallible]
    #[doc(alias("gather", "take_along_axis"))]
    #[inline]
    pub fn take_along<At, Others, I: Integer, Z: Shape, D: Backend, O: Shape, C: Backend>(
        &self,
        axis: impl AxisOf<S, At, Splice<(One,)> = Others>,
        indices: &Tensor<I, Z, D>,
    ) -> Result<Tensor<T, O, C>>
    where
        Others: Broadcast<Z, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        let axis = axis.resolve(self.dims())?;
        if const {
            Self::FIXED
                && Tensor::<I, Z, D>::FIXED
                && Tensor::<T, O, C>::FIXED
                && S::DIMS.len() == Z::DIMS.len()
                && !matches!(O::COUNT, Some(0))
        } {
            let (stack, resolved, rank) = (&mut Stack::new(), &mut Stack::new(), S::DIMS.len());
            let positions = fixed::resolve(indices.row_major(&mut Stack::new()), S::DIMS[axis], resolved)?;
            let (x, lanes) = (self.row_major(stack), S::ROW_MAJOR.broadcast(S::DIMS, rank));
            let positions = (positions, Z::ROW_MAJOR.broadcast(Z::DIMS, rank));
            return Tensor::fixed_with(
                #[inline(always)]
                |results| {
                    fixed::along(O::DIMS, lanes, axis, positions, |k, place| results[k] = x[place].clone())
                },
            );
        }
        let operands = with_indices(self.array(), axis, indices.array())?;
        let [x, indices] = paired(operands, axis, [S::PATTERN, Z::PATTERN])?;
        Tensor::typed(C::gather(&x, axis, &indices)?)
    }

    /// Returns a copy with `values` at the positions that [`Self::take_along`] would read: NumPy's `put_along_axis`
    /// and PyTorch's `scatter`. They broadcast to the shape that it would give. At a repeated position the last wins.
    ///
    /// # Panics
    ///
    /// If an index is out of range, the shapes turn out not to match, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let x = tensor![[1, 2, 3], [4, 5, 6]];
    /// assert_eq!(x.put_along(Axis::<1>, &tensor![[2], [0]], 0), tensor![[1, 2, 0], [0, 5, 6]]);
    /// ```
    #[fallible]
    #[doc(alias("scatter", "put_along_axis"))]
    pub fn put_along<
        At,
        Others,
        Taken,
        I: Integer,
        Z: Shape,
        D: Backend,
        R,
        U,
        W,
        E: Backend,
        J: Backend,
        C: Backend,
    >(
        &self,
        axis: impl AxisOf<S, At, Splice<(One,)> = Others>,
        indices: &Tensor<I, Z, D>,
        values: R,
    ) -> Result<Tensor<T, S, C>>
    where
        Others: Broadcast<Z, Output = Taken>,
        R: Operand<T, Output = U, Shape = W, Backend = E>,
        U: Stays<T>,
        W: Shape + BroadcastTo<Taken>,
        B: JoinBackend<D, Output = J>,
        J: JoinBackend<E, Output = C>,
    {
        let (axis, values) = (axis.resolve(self.dims())?, values.into_side());
        if const { Self::FIXED && Tensor::<I, Z, D>::FIXED && <R::Side>::FIXED && S::DIMS.len() == Z::DIMS.len() }
            && (0..S::DIMS.len()).all(|k| k == axis || Z::DIMS[k] == 1 || Z::DIMS[k] == S::DIMS[k])
            && let Some(dims) = fixed_writes(S::DIMS, axis, &Z::DIMS[axis..=axis])
        {
            let (resolved, stack) = (&mut Stack::new(), &mut Stack::new());
            let positions = fixed::resolve(indices.row_major(&mut Stack::new()), S::DIMS[axis], resolved)?;
            let positions = (positions, Z::ROW_MAJOR.broadcast(Z::DIMS, dims.len()));
            let values = spread_values(&values, &dims, stack)?;
            return Tensor::fixed_with(|results| {
                self.read_fixed(results);
                fixed::along(&dims, S::ROW_MAJOR, axis, positions, |k, place| {
                    results[place] = values[k].clone()
                });
            });
        }
        let [x, indices] =
            paired(with_indices(self.array(), axis, indices.array())?, axis, [S::PATTERN, Z::PATTERN])?;
        ensure!(
            x.dims() == self.dims(),
            Shape,
            "indices of shape {:?} would stretch {:?}",
            indices.dims(),
            self.dims()
        );
        let [x, values] = <J as JoinBackend<E>>::join(x, values.into_array()?)?;
        let (values, indices) =
            (fitted(&x, indices.dims(), (values, W::PATTERN))?, C::receive(x.backend(), &indices)?);
        Tensor::typed(put_along([x, indices, values], axis)?)
    }

    /// Returns a copy with `values` added at the positions that [`Self::take`] would read; they broadcast to
    /// the shape that it would give. A position that is repeated gets all of its values.
    ///
    /// # Panics
    ///
    /// If an index is out of range, the values do not fit, or an axis given at run time is not there.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let counts = tensor![0, 0, 0].index_add(Axis::<0>, &tensor![2, 0, 2], 1);
    /// assert_eq!(counts, tensor![1, 0, 2]);
    /// ```
    #[fallible]
    #[doc(alias("scatter_add"))]
    pub fn index_add<
        At,
        Taken,
        I: Integer,
        Z: Shape,
        D: Backend,
        R,
        U,
        W,
        E: Backend,
        J: Backend,
        C: Backend,
    >(
        &self,
        axis: impl AxisOf<S, At, Splice<Z> = Taken>,
        indices: &Tensor<I, Z, D>,
        values: R,
    ) -> Result<Tensor<T, S, C>>
    where
        T: Number,
        R: Operand<T, Output = U, Shape = W, Backend = E>,
        U: Stays<T>,
        W: Shape + BroadcastTo<Taken>,
        B: JoinBackend<D, Output = J>,
        J: JoinBackend<E, Output = C>,
    {
        let (axis, values) = (axis.resolve(self.dims())?, values.into_side());
        if const { Self::FIXED && Tensor::<I, Z, D>::FIXED && <R::Side>::FIXED }
            && let Some(dims) = fixed_writes(S::DIMS, axis, Z::DIMS)
        {
            let (resolved, stack, slabs) =
                (&mut Stack::new(), &mut Stack::new(), Slabs::new(S::DIMS, AxisSet::one(axis)));
            let positions = fixed::resolve(indices.row_major(&mut Stack::new()), slabs.len, resolved)?;
            let values = spread_values(&values, &dims, stack)?;
            let add = if const { T::DTYPE.is_half() } { fixed::add::<T, f32> } else { fixed::add::<T, T> };
            return Tensor::fixed_with(|results| {
                self.read_fixed(results);
                add(results, slabs, positions, values);
            });
        }
        let [x, indices] = with_indices(self.array(), axis, indices.array())?;
        let [x, values] = <J as JoinBackend<E>>::join(x, values.into_array()?)?;
        let indices = C::receive(x.backend(), &indices)?;
        Tensor::typed(index_add::<C, C>([x, indices], axis, (values, W::PATTERN))?)
    }

    /// Adds a last axis of length `classes`, true at each element's value and false elsewhere. `bool` meets
    /// any numbers as 0 and 1. `classes` is a `usize`, or `Len::<10>` for a static length.
    ///
    /// # Panics
    ///
    /// If an element is out of range.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let targets: Tensor<bool, shape![2, 3]> = tensor![2, 0].one_hot(Len::<3>);
    /// assert_eq!(targets.cast::<i32>(), tensor![[0, 0, 1], [1, 0, 0]]);
    /// ```
    #[fallible]
    pub fn one_hot<L: IntoLength, O: Shape>(&self, classes: L) -> Result<Tensor<bool, O, B>>
    where
        T: Integer,
        S: Shape<Push<L::Output> = O>,
    {
        let classes = checked_dims(&(classes,))?[0];
        if const { Self::FIXED && Tensor::<bool, O, B>::FIXED } {
            let resolved = &mut Stack::new();
            let labels = fixed::resolve(self.row_major(&mut Stack::new()), classes, resolved)?.iter();
            return Tensor::fixed_with(|results| {
                labels.enumerate().for_each(|(row, label)| results[row * classes + label] = true)
            });
        }
        Tensor::typed(one_hot(self.array(), classes)?)
    }
}
