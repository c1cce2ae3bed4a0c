//! Products of vectors and matrices.

use crate::backend::{Array, Backend, JoinBackend};
use crate::cpu::linalg::matmul::fixed::multiply;
use crate::dtype::{BinaryOp, DType, Element, Number, Upcast};
use crate::error::{Result, ensure, error, fallible};
use crate::ops::elementwise::broadcast::{align, meet};
use crate::shape::{
    AxisOf, Broadcast, Dim, LastAxis, Len, MatMul, Pattern, SameDim, Shape, Vector, as_matrix,
    broadcast_dims, check_vector,
};
use crate::storage::{Dims, FixedLayout, Stack, count};
use crate::tensor::{Tensor, inline};

fn with_matrix(batch: &[usize], rows: usize, columns: usize) -> Dims {
    batch.iter().copied().chain([rows, columns]).collect()
}

/// Converts the operands of a product to `dtype`. The kernels widen half precision as they read it, so the
/// larger operand may stay as it is.
#[inline]
pub fn factors<B: Backend>([a, b]: [Array<B>; 2], dtype: DType) -> Result<[Array<B>; 2]> {
    if a.dtype == dtype && b.dtype == dtype {
        return Ok([a, b]);
    }
    let may_stay = |x: &Array<B>| x.dtype.is_half() && matches!(dtype, DType::F32 | DType::F64);
    Ok(match (may_stay(&a), may_stay(&b)) {
        (true, other) if !other || a.len() >= b.len() => [a, b.cast(dtype)?],
        (_, true) => [a.cast(dtype)?, b],
        _ => [a.cast(dtype)?, b.cast(dtype)?],
    })
}

pub fn matmul<B: Backend>([a, b]: [Array<B>; 2], [of_a, of_b]: [Pattern; 2]) -> Result<Array<B>> {
    if let (&[m, k], &[rows, n]) = (a.dims(), b.dims())
        && k == rows
    {
        count(&[m, n])?;
        return B::matmul(&a, &b);
    }
    let unfit = |why: &str| error!(Shape, "cannot multiply shapes {:?} and {:?}: {why}", a.dims(), b.dims());
    let ((a_batch, [m, k]), (b_batch, [rows, n])) = match (a.dims(), b.dims()) {
        ([], _) | (_, []) => return Err(unfit("one has no axis")),
        (left, right) => {
            (as_matrix(left).unwrap_or((&[], [1, left[0]])), as_matrix(right).unwrap_or((&[], [right[0], 1])))
        }
    };
    if k != rows {
        return Err(unfit(&format!("the inner lengths are {k} and {rows}")));
    }
    let batch = broadcast_dims((a_batch, of_a), (b_batch, of_b))
        .map_err(|_| unfit("the leading axes do not broadcast"))?;
    let mut dims = batch.clone();
    dims.extend([(a.rank(), m), (b.rank(), n)].into_iter().filter(|&(rank, _)| rank > 1).map(|(_, len)| len));
    count(&dims)?;
    let (a_dims, b_dims) = (with_matrix(a_batch, m, k), with_matrix(b_batch, k, n));
    let product = if b_batch.iter().all(|&len| len == 1) {
        // A stack times one matrix is one tall product, which is much faster than many short ones.
        let tall = a_batch.iter().product::<usize>() * m;
        B::matmul(&a.reshape(&[tall, k])?, &b.reshape(&[k, n])?)
    } else {
        let a = a.reshape(&a_dims)?.broadcast(&with_matrix(&batch, m, k))?;
        B::matmul(&a, &b.reshape(&b_dims)?.broadcast(&with_matrix(&batch, k, n))?)
    };
    product?.reshape(&dims)
}

/// Multiplies the row-major elements of fixed operands of the shapes `L` and `R`, over the zeros of a result of the shape `O`.
#[inline(always)]
fn fixed_products<L: Shape, R: Shape, O: Shape, U: Element>(a: &[U], b: &[U], c: &mut [U]) {
    let ((a_batch, m, k), (b_batch, _, n)) =
        const { (inline::matrix(L::DIMS, true), inline::matrix(R::DIMS, false)) };
    if c.is_empty() || k == 0 {
        return;
    }
    if const { R::DIMS.len() <= 2 } {
        // A stack times one matrix is one tall product.
        return multiply(a, b, c, a.len() / k, k, n);
    }
    let (batch, mut results) = (&O::DIMS[..a_batch.len().max(b_batch.len())], c.chunks_exact_mut(m * n));
    let [in_a, in_b] = [(L::ROW_MAJOR, a_batch), (R::ROW_MAJOR, b_batch)]
        .map(|(layout, own)| layout.broadcast(own, batch.len()));
    FixedLayout::walk(
        batch,
        &in_a,
        &in_b,
        #[inline(always)]
        |from_a, from_b| {
            let c = results.next().expect("there is a result for each pair");
            multiply(&a[from_a..][..m * k], &b[from_b..][..k * n], c, m, k, n);
        },
    );
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn fixed_outer<U: Element>(a: &[U], b: &[U], results: &mut [U]) {
    for (row, factor) in a.iter().enumerate() {
        for (column, other) in b.iter().enumerate() {
            results[row * b.len() + column] = U::binary(BinaryOp::Mul, factor, other);
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn fixed_cross<U: Element>(a: &[U], b: &[U], results: &mut [U]) {
    for (vector, result) in results.as_chunks_mut().0.iter_mut().enumerate() {
        let term = |i: usize, j: usize| U::binary(BinaryOp::Mul, &a[3 * vector + i], &b[3 * vector + j]);
        let part = |i: usize, j: usize| U::binary(BinaryOp::Sub, &term(i, j), &term(j, i));
        *result = [part(1, 2), part(2, 0), part(0, 1)];
    }
}

fn cross<B: Backend>([a, b]: [Array<B>; 2]) -> Result<Array<B>> {
    let term = |[i, j]: [usize; 2]| {
        let part = |x: &Array<B>, at| x.clone().narrow(x.rank() - 1, at, 1);
        part(&a, i).binary(BinaryOp::Mul, part(&b, j))
    };
    let parts = [[1, 2], [2, 0], [0, 1]].map(|[i, j]| term([i, j])?.binary(BinaryOp::Sub, term([j, i])?));
    B::concat(&parts.into_iter().collect::<Result<Vec<_>>>()?, a.rank().max(b.rank()) - 1)
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    #[inline(always)]
    fn product<V: Element, Z: Shape, D: Backend, U: Element, O: Shape, C: Backend>(
        &self,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, O, C>>
    where
        B: JoinBackend<D, Output = C>,
    {
        if const { Self::INLINE && Tensor::<V, Z, D>::INLINE && Tensor::<U, O, C>::INLINE } {
            return Ok(inline::matmul::<S, Z, U, O, C>(self.inline_elements(), other.inline_elements()));
        }
        if const { Self::FIXED && Tensor::<V, Z, D>::FIXED && Tensor::<U, O, C>::FIXED } {
            let (left, right) = (&mut Stack::new(), &mut Stack::new());
            let (a, b) = (self.row_major_as(left), other.row_major_as(right));
            return Tensor::fixed_with(
                #[inline(always)]
                |c| fixed_products::<S, Z, O, U>(a, b, c),
            );
        }
        let operands = factors(<B as JoinBackend<D>>::join(self.array(), other.array())?, U::DTYPE)?;
        Tensor::typed(matmul(operands, [S::PATTERN, Z::PATTERN])?)
    }

    /// Returns the matrix product, in the common dtype, by NumPy's rules: a vector is a row on the left and a
    /// column on the right, and leading axes broadcast. Half precision accumulates in `f32`; integers wrap.
    ///
    /// # Panics
    ///
    /// If lengths known only at run time do not match.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let a = tensor![[1.0, 2.0], [3.0, 4.0]];
    /// assert_eq!(a.matmul(&a), tensor![[7.0, 10.0], [15.0, 22.0]]);
    /// assert_eq!(a.matmul(&tensor![1, -1]), tensor![-1.0, -1.0]);
    /// ```
    #[fallible]
    #[inline]
    #[doc(alias("bmm", "mm"))]
    pub fn matmul<V: Element, Z: Shape, D: Backend, U: Number, O: Shape, C: Backend>(
        &self,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, O, C>>
    where
        T: Upcast<V, Output = U>,
        S: MatMul<Z, Output = O>,
        B: JoinBackend<D, Output = C>,
    {
        self.product(other)
    }

    /// Returns the inner product of two vectors; zero if both are empty. Neither is conjugated.
    ///
    /// # Panics
    ///
    /// If a length known only at run time differs from the other, or a `DynShape` is not a vector.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![2.0, 0.5].dot(&tensor![3.0, 4.0]).item(), 8.0);
    /// ```
    #[fallible]
    #[inline]
    pub fn dot<V: Element, Z, D: Backend, N, M, U: Number, C: Backend>(
        &self,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, (), C>>
    where
        T: Upcast<V, Output = U>,
        S: Vector<Dim = N>,
        Z: Vector<Dim = M>,
        N: SameDim<M>,
        B: JoinBackend<D, Output = C>,
    {
        let (a, b) = (self.dims(), other.dims());
        ensure!(
            matches!((a, b), ([a], [b]) if a == b),
            Shape,
            "expected vectors of one length, but the shapes are {a:?} and {b:?}"
        );
        self.product(other)
    }

    /// Returns the matrix of every product of an element of this vector and one of `other`.
    ///
    /// # Panics
    ///
    /// If a `DynShape` is not a vector.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1, 2].outer(&tensor![1, 10, 100]), tensor![[1, 10, 100], [2, 20, 200]]);
    /// ```
    #[fallible]
    #[inline]
    pub fn outer<V: Element, Z, D: Backend, N: Dim, M: Dim, U: Number, C: Backend>(
        &self,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, (N, M), C>>
    where
        T: Upcast<V, Output = U>,
        S: Vector<Dim = N>,
        Z: Vector<Dim = M>,
        B: JoinBackend<D, Output = C>,
    {
        if const { Self::FIXED && Tensor::<V, Z, D>::FIXED && Tensor::<U, (N, M), C>::FIXED } {
            let (left, right) = (&mut Stack::new(), &mut Stack::new());
            let (a, b) = (self.row_major_as(left), other.row_major_as(right));
            return Tensor::fixed_with(
                #[inline(always)]
                |results| fixed_outer(a, b, results),
            );
        }
        check_vector(self.dims()).and(check_vector(other.dims()))?;
        let [a, b] = meet(self.array(), other.array(), U::DTYPE)?;
        Tensor::typed(a.unsqueeze(1).binary(BinaryOp::Mul, b)?)
    }

    /// Returns the cross products of the 3-vectors along the last axis. The other axes broadcast.
    ///
    /// # Panics
    ///
    /// If a last axis turns out not to have length 3, or lengths known only at run time do not broadcast.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// assert_eq!(tensor![1.0, 0.0, 0.0].cross(&tensor![0.0, 2.0, 0.0]), tensor![0.0, 0.0, 2.0]);
    /// ```
    #[fallible]
    #[inline]
    pub fn cross<V: Element, Z: Shape, D: Backend, N, U: Number, O: Shape, C: Backend>(
        &self,
        other: &Tensor<V, Z, D>,
    ) -> Result<Tensor<U, O, C>>
    where
        T: Upcast<V, Output = U>,
        S: Broadcast<Z, Output = O>,
        LastAxis: AxisOf<O, Dim = N>,
        N: SameDim<Len<3>>,
        B: JoinBackend<D, Output = C>,
    {
        let (a, b) = (self.dims(), other.dims());
        let fits = matches!((a, b), ([.., 3], [.., 3]));
        ensure!(fits, Shape, "expected last axes of length 3, but the shapes are {a:?} and {b:?}");
        if const { Self::FIXED && Tensor::<V, Z, D>::FIXED && Tensor::<U, O, C>::FIXED } {
            let (left, right) = (&mut Stack::new(), &mut Stack::new());
            let (a, b) = (self.broadcast_as::<U, O>(left), other.broadcast_as::<U, O>(right));
            return Tensor::fixed_with(
                #[inline(always)]
                |results| fixed_cross(a, b, results),
            );
        }
        Tensor::typed(cross(align((self.array(), S::PATTERN), (other.array(), Z::PATTERN), U::DTYPE)?)?)
    }
}
