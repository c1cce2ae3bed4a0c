//! Matrix products: the walk over a batch, and the choice of kernel for its matrices.

mod blocks;
mod complex;
mod dots;
mod loops;
mod matrix;
mod strip;
mod tiny;

use std::borrow::Cow;

use self::matrix::Matrix;
use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::Units;
use crate::cpu::traversal::reader::Block;
use crate::error::Result;
use crate::storage::nest::Nest;
use crate::storage::{Dims, Output};

/// The elements of a matrix that costs less to multiply than to prepare.
const SMALL: usize = 256;

/// Appends the product of two matrices, neither of them empty, in row-major order.
type Product = fn(Matrix<'_>, Matrix<'_>, &mut Output<'_>) -> Result<()>;

pub(crate) fn matmul(a: &Array<Cpu>, b: &Array<Cpu>) -> Result<Array<Cpu>> {
    let (dtype, last) = (a.dtype, a.rank() - 1);
    let mut dims = Dims::from_slice(a.dims());
    dims[last] = b.dims()[last];
    if a.len() == 0 || b.len() == 0 {
        return a.zeros(&dims)?.contiguous();
    }
    if dtype.working() != dtype {
        let widen = |x: &Array<Cpu>| x.distinct().cast(dtype.working())?.broadcast(x.dims());
        return matmul(&widen(a)?, &widen(b)?)?.cast(dtype);
    }
    if dtype.is_complex() {
        return complex::matmul(a, b);
    }
    let a = &dense_if_small(a)?;
    let mut batch = Nest::new(&[&a.layout, &b.layout], 0..last - 1);
    let (mut a, b) = (Matrix::last_axes(a), Matrix::last_axes(b));
    // Matrices that share one right-hand side are the rows of a single taller product.
    while let Some(axis) = batch.axes.last().filter(|axis| axis.strides[1] == 0) {
        let Some(taller) = a.stacked(axis.len, axis.strides[0]) else { break };
        a = taller;
        batch.axes.pop();
    }
    let (product, work) = (choose(a, b), work(a, b).saturating_mul(batch.len()));
    Array::build(dtype, &dims, |output| {
        Units { count: batch.len(), len: a.rows * b.columns, work }.fill(output, &|range, output| {
            batch.positions(range).try_for_each(|at| product(a.at(at[0]), b.at(at[1]), output))
        })
    })
}

/// A batch of small matrices is rearranged once, which is cheaper than rearranging each.
fn dense_if_small(x: &Array<Cpu>) -> Result<Cow<'_, Array<Cpu>>> {
    let matrix = Matrix::last_axes(x);
    Ok(if matrix.column_stride != 1 && matrix.rows * matrix.columns <= SMALL {
        Cow::Owned(x.distinct().contiguous()?.broadcast(x.dims())?)
    } else {
        Cow::Borrowed(x)
    })
}

/// The choice depends only on dtypes and layouts, never on the number of threads.
fn choose(a: Matrix<'_>, b: Matrix<'_>) -> Product {
    let (m, k, n) = (a.rows, a.columns, b.columns);
    if !a.values.dtype().is_float() {
        loops::product
    } else if tiny::takes(b) {
        tiny::product
    } else if dots::takes(a, b) {
        dots::product
    } else if b.row_stride == 1 && m <= n / 4 && m <= k / 2 || n == 1 && m > 1 && a.row_stride == 1 && k > 1 {
        transposed_product
    } else {
        blocks::product
    }
}

/// Few rows times a transposed weight, as the weight times their transpose. The weight is then read once, in
/// the order in which it lies, and only the small operand and the result are rearranged.
fn transposed_product(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    let (rows, columns) = (a.rows, b.columns);
    let transpose = Block::new(output.dtype(), rows * columns, &mut |output| {
        let (a, b) = (b.transposed(), a.transposed());
        if dots::takes(a, b) { dots::product(a, b, output) } else { blocks::product(a, b, output) }
    })?;
    Matrix::row_major(transpose.values(), columns, rows).transposed().append(output);
    Ok(())
}

/// The work in a product, counted in `f32` additions: its multiplications, or else reading its operands.
fn work(a: Matrix<'_>, b: Matrix<'_>) -> usize {
    let (results, depth) = (a.rows * b.columns, a.columns);
    let multiplications = results.saturating_mul(depth) / 32 * a.values.dtype().element_size();
    multiplications.max((a.rows + b.columns).saturating_mul(depth) / 2)
}
