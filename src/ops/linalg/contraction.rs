//! Products over chosen axes: `vecdot`, `tensordot` and `kron`.

use super::product::factors;
use crate::backend::{Array, Backend, JoinBackend, ReduceOp, UnaryOp};
use crate::cpu::linalg::matmul::fixed::multiply;
use crate::cpu::traversal::fixed::gather;
use crate::dtype::{BinaryOp, DType, Element, Number, NumberOrBool, Scalar, Upcast};
use crate::error::{Result, ensure, error, fallible};
use crate::ops::elementwise::broadcast::meet;
use crate::shape::{
    AxisOf, Broadcast, Kron, LastAxis, ListedAxes, Pattern, SameDim, SameShape, Shape, broadcast_dims,
};
use crate::storage::{AxisSet, Dims, FixedLayout, Stack, count, index_at};
use crate::tensor::Tensor;

fn vecdot<B: Backend>([a, b]: [Array<B>; 2], [of_a, of_b]: [Pattern; 2]) -> Result<Array<B>> {
    let unfit = || {
        error!(
            Shape,
            "the last axes of {:?} and {:?} must be equal, and the others broadcast",
            a.dims(),
            b.dims()
        )
    };
    let ((&len, a_batch), (&other, b_batch)) =
        a.dims().split_last().zip(b.dims().split_last()).ok_or_else(unfit)?;
    let batch =
        broadcast_dims((a_batch, of_a), (b_batch, of_b)).ok().filter(|_| len == other).ok_or_else(unfit)?;
    let (dtype, last) = (a.dtype, batch.len());
    let a = if dtype.is_complex() { a.unary(UnaryOp::Conj)? } else { a };
    let [a, b] = Array::broadcast_together([a, b])?;
    // The CPU has a kernel for the dot products of contiguous rows. Otherwise `matmul` would be all overhead.
    let has_rows = [&a, &b].iter().all(|x| x.layout.strides[last] == 1);
    let products = if B::HOST.is_some() && dtype.is_float() && has_rows && len > 4 {
        B::matmul(&a.unsqueeze(last), &b.unsqueeze(last + 1))?
    } else {
        let terms = a.cast(dtype.working())?.binary(BinaryOp::Mul, b.cast(dtype.working())?)?;
        terms.reduce(ReduceOp::Sum, AxisSet::one(last))?.cast(dtype)?
    };
    products.reshape(&batch)
}

/// One operand of `tensordot`, as a matrix: the order of its axes, and the lengths of those that stay.
struct Factor {
    order: Dims,
    kept: Dims,
}

impl Factor {
    /// The summed axes go last in the left operand, and first in the right.
    #[inline]
    fn pair([(a, a_axes), (b, b_axes)]: [(&[usize], &[usize]); 2]) -> Result<([Self; 2], usize)> {
        let lengths = |dims: &[usize], axes: &[usize]| axes.iter().map(|&axis| dims[axis]).collect::<Dims>();
        let others = |dims: &[usize], axes: &[usize]| {
            (0..dims.len()).filter(|axis| !axes.contains(axis)).collect::<Dims>()
        };
        let (summed, a_others, b_others) = (lengths(a, a_axes), others(a, a_axes), others(b, b_axes));
        ensure!(
            summed == lengths(b, b_axes),
            Shape,
            "axes {a_axes:?} of shape {a:?} do not match axes {b_axes:?} of shape {b:?}"
        );
        let left =
            Self { kept: lengths(a, &a_others), order: a_others.iter().chain(a_axes).copied().collect() };
        let right =
            Self { kept: lengths(b, &b_others), order: b_axes.iter().chain(&b_others).copied().collect() };
        Ok(([left, right], summed.iter().product()))
    }

    #[inline]
    fn len(&self) -> usize {
        self.kept.iter().product()
    }

    /// Reorders the row-major elements of the shape `dims`.
    #[inline]
    fn gather<'a, U: Element>(
        &self,
        elements: &[impl Element],
        dims: &[usize],
        stack: &'a mut Stack<U>,
    ) -> &'a [U] {
        let moved: Dims = self.order.iter().map(|&axis| dims[axis]).collect();
        gather(elements, &moved, &FixedLayout::row_major(dims).permute(&self.order), stack)
    }
}

fn tensordot<B: Backend>(
    [a, b]: [Array<B>; 2],
    [left, right]: [Factor; 2],
    inner: usize,
    dtype: DType,
) -> Result<Array<B>> {
    let dims: Dims = left.kept.iter().chain(&right.kept).copied().collect();
    count(&dims)?;
    let a = a.permute(&left.order).reshape(&[left.len(), inner])?;
    let [a, b] = factors([a, b.permute(&right.order).reshape(&[inner, right.len()])?], dtype)?;
    B::matmul(&a, &b)?.reshape(&dims)
}

fn kron<B: Backend>([a, b]: [Array<B>; 2]) -> Result<Array<B>> {
    let rank = a.rank().max(b.rank());
    let [outer, inner]: [Dims; 2] =
        [&a, &b].map(|x| std::iter::repeat_n(1, rank - x.rank()).chain(x.dims().iter().copied()).collect());
    let dims: Dims = outer.iter().zip(&inner).map(|(outer, &inner)| outer.saturating_mul(inner)).collect();
    count(&dims)?;
    let spaced = |lengths: &Dims, pair: fn(usize) -> [usize; 2]| {
        lengths.iter().copied().flat_map(pair).collect::<Dims>()
    };
    let (a, b) = (a.reshape(&spaced(&outer, |len| [len, 1]))?, b.reshape(&spaced(&inner, |len| [1, len]))?);
    a.binary(BinaryOp::Mul, b)?.reshape(&dims)
}

#[inline(always)]
fn conjugate<U: Element>(x: &U) -> U {
    if let Scalar::Complex(re, im) = U::to_scalar(x) {
        U::from_scalar(Scalar::Complex(re, -im))
    } else {
        x.clone()
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Returns the inner products of the vectors along the last axis. The other axes broadcast. Complex elements of
    /// this tensor are conjugated. For another axis, first use [`Self::move_axis`].
    ///
    /// # Panics
    ///
    /// If the last axes turn out to differ, or the others not to broadcast.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![[1.0, 2.0], [3.0, 4.0]].vecdot(&tensor![[1.0, 1.0], [0.0, 2.0]]), tensor![3.0, 8.0]);
    /// ```
    #[fallible]
    #[doc(alias("vdot"))]
    #[inline]
    pub fn vecdot<V: Element, Z: Shape, D: Backend, N, M, P, Q, U: Number, O: Shape, C: Backend>(
        &self,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, O, C>>
    where
        T: Upcast<V, Output = U>,
        LastAxis: AxisOf<S, Dim = N, Output = P> + AxisOf<Z, Dim = M, Output = Q>,
        N: SameDim<M>,
        P: Broadcast<Q, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        if const { Self::FIXED && Tensor::<V, Z, D>::FIXED && Tensor::<U, O, C>::FIXED && !U::DTYPE.is_half() }
            && let (Some((&len, a_batch)), Some((_, b_batch))) = (S::DIMS.split_last(), Z::DIMS.split_last())
        {
            let (left, right, rank) = (&mut Stack::new(), &mut Stack::new(), O::DIMS.len());
            let (a, b) = (self.row_major_as::<U>(left), other.row_major_as::<U>(right));
            let (in_a, in_b) = (S::ROW_MAJOR.broadcast(a_batch, rank), Z::ROW_MAJOR.broadcast(b_batch, rank));
            return Tensor::fixed_with(|results| {
                let mut results = results.iter_mut();
                FixedLayout::walk(O::DIMS, &in_a, &in_b, |from_a, from_b| {
                    let term =
                        |k: usize| U::binary(BinaryOp::Mul, &conjugate(&a[from_a + k]), &b[from_b + k]);
                    let total =
                        (0..len).fold(U::default(), |total, k| U::binary(BinaryOp::Add, &total, &term(k)));
                    *results.next().expect("there is a result for each pair") = total;
                });
            });
        }
        Tensor::typed(vecdot(meet(self.array(), other.array(), U::DTYPE)?, [S::PATTERN, Z::PATTERN])?)
    }

    /// Multiplies, and sums over pairs of axes: each of `axes`, which is one axis or a tuple, with the one at the same
    /// place in `other_axes`. The result has this tensor's remaining axes, and then those of `other`.
    ///
    /// # Panics
    ///
    /// If paired axes turn out to differ, or an axis given at run time is not there or is repeated.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (a, b) = (Tensor::<f32, _>::ones(shape![5, 2, 3]), Tensor::<f32, _>::ones(shape![3, 2, 4]));
    /// let c: Tensor<f32, shape![5, 4]> = a.tensordot((Axis::<1>, Axis::<2>), &b, (Axis::<1>, Axis::<0>));
    /// assert_eq!(c[[0, 0]], 6.0);
    /// ```
    #[fallible]
    pub fn tensordot<
        At,
        Bt,
        V: Element,
        Z: Shape,
        D: Backend,
        L,
        R,
        P: Shape,
        Q,
        U: Number,
        O: Shape,
        C: Backend,
    >(
        &self,
        axes: impl ListedAxes<S, At, Listed = L, Others = P>,
        other: &Tensor<V, Z, D>,
        other_axes: impl ListedAxes<Z, Bt, Listed = R, Others = Q>,
    ) -> Result<Tensor<U, O, C>>
    where
        T: Upcast<V, Output = U>,
        L: SameShape<R>,
        Q: Shape<After<P> = O>,
        B: JoinBackend<D, Output = C>,
    {
        let (axes, other_axes) = (axes.resolve_list(self.dims())?, other_axes.resolve_list(other.dims())?);
        let ([left, right], inner) = Factor::pair([(self.dims(), &axes), (other.dims(), &other_axes)])?;
        if const { Self::FIXED && Tensor::<V, Z, D>::FIXED && Tensor::<U, O, C>::FIXED } {
            let (first, second) = (&mut Stack::new(), &mut Stack::new());
            let a = left.gather::<U>(self.row_major(&mut Stack::new()), S::DIMS, first);
            let b = right.gather::<U>(other.row_major(&mut Stack::new()), Z::DIMS, second);
            return Tensor::fixed_with(|c| {
                if inner != 0 && !c.is_empty() {
                    multiply(a, b, c, left.len(), inner, right.len());
                }
            });
        }
        let operands = <B as JoinBackend<D>>::join(self.array(), other.array())?;
        Tensor::typed(tensordot(operands, [left, right], inner, U::DTYPE)?)
    }

    /// Returns the Kronecker product: a copy of `other` in the place of each element, times that element. A `DynShape`
    /// with fewer axes than the other tensor gains leading ones.
    ///
    /// # Panics
    ///
    /// If memory cannot hold the result.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let blocks: Tensor<i32, shape![2, 4]> = tensor![[1, 0], [0, 2]].kron(&tensor![[1, 10]]);
    /// assert_eq!(blocks, tensor![[1, 10, 0, 0], [0, 0, 2, 20]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn kron<V: Element, Z: Shape, D: Backend, U: NumberOrBool, O: Shape, C: Backend>(
        &self,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, O, C>>
    where
        T: Upcast<V, Output = U>,
        S: Kron<Z, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        if const { Self::FIXED && Tensor::<V, Z, D>::FIXED && Tensor::<U, O, C>::FIXED } {
            let (left, right) = (&mut Stack::new(), &mut Stack::new());
            let (a, b) = (self.row_major_as::<U>(left), other.row_major_as::<U>(right));
            return Tensor::try_fixed_from_fn(|position| {
                let (index, mut in_a, mut in_b) = (index_at(position, O::DIMS), 0, 0);
                for ((at, outer), inner) in index.iter().zip(S::DIMS).zip(Z::DIMS) {
                    (in_a, in_b) = (in_a * outer + at / inner, in_b * inner + at % inner);
                }
                U::binary(BinaryOp::Mul, &a[in_a], &b[in_b])
            });
        }
        Tensor::typed(kron(meet(self.array(), other.array(), U::DTYPE)?)?)
    }
}
