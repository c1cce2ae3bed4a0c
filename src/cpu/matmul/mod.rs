//! Matrix products: the walk over a batch, and the choice of kernel for its matrices.

mod gemm;
mod loops;
mod matrix;

use self::matrix::Matrix;
use super::nest::Nest;
use super::parallel::Units;
use super::reader::distinct;
use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::{Dims, Output};

/// Appends the product of two matrices, neither of them empty, in row-major order.
type Product = fn(Matrix<'_>, Matrix<'_>, &mut Output<'_>) -> Result<()>;

pub(super) fn matmul(a: &Array<Cpu>, b: &Array<Cpu>) -> Result<Array<Cpu>> {
    let (dtype, last) = (a.dtype, a.rank() - 1);
    let mut dims = Dims::from_slice(a.dims());
    dims[last] = b.dims()[last];
    if a.len() == 0 || b.len() == 0 {
        return a.zeros(&dims)?.contiguous();
    }
    if dtype.working() != dtype {
        let widen = |x: &Array<Cpu>| distinct(x).cast(dtype.working())?.broadcast(x.dims());
        return matmul(&widen(a)?, &widen(b)?)?.cast(dtype);
    }
    let mut batch = Nest::new(&[&a.layout, &b.layout], 0..last - 1);
    let (mut a, b) = (Matrix::last_axes(a), Matrix::last_axes(b));
    // Matrices that share one right-hand side are the rows of a single taller product.
    while let Some(axis) = batch.axes.last().filter(|axis| axis.strides[1] == 0) {
        let Some(taller) = a.stacked(axis.len, axis.strides[0]) else { break };
        a = taller;
        batch.axes.pop();
    }
    let product: Product =
        if dtype.is_float() || dtype.is_complex() { gemm::product } else { loops::product };
    Array::build(dtype, &dims, |output| {
        let units = Units {
            count: batch.len(),
            len: a.rows * b.columns,
            work: work(a, b).saturating_mul(batch.len()),
        };
        units.fill(output, &|range, output| {
            batch.positions(range).try_for_each(|at| product(a.at(at[0]), b.at(at[1]), output))
        })
    })
}

/// The work in a product, counted in `f32` additions: its multiplications, or else reading its operands.
fn work(a: Matrix<'_>, b: Matrix<'_>) -> usize {
    let (results, depth) = (a.rows * b.columns, a.columns);
    let multiplications = results.saturating_mul(depth) / 32 * a.values.dtype().element_size();
    multiplications.max((a.rows + b.columns).saturating_mul(depth) / 2)
}
