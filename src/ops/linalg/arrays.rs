//! Factorisations and systems on any backend: their run-time checks, and the broadcasting of their batches.

use smallvec::SmallVec;

use crate::backend::linalg::Sizes;
use crate::backend::{Array, Backend, FusedOp, LinalgOp, Outputs, UnaryOp};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::shape::{Pattern, broadcast_dims, check_matrix};
use crate::storage::{AxisSet, Dims};

fn check_sides(op: LinalgOp, dims: &[usize]) -> Result<(&[usize], [usize; 2])> {
    let (batch, [rows, columns]) = check_matrix(dims)?;
    ensure!(rows == columns || !op.needs_square(), Shape, "shape {dims:?} is not square");
    Ok((batch, [rows, columns]))
}

/// Converts a result, which for a real `dtype` is real.
pub(super) fn narrowed<B: Backend>(x: Array<B>, dtype: DType) -> Result<Array<B>> {
    if x.dtype.is_complex() && !dtype.is_complex() { x.unary(UnaryOp::Re)? } else { x }.cast(dtype)
}

/// Runs an op of one operand in `dtype`. A result that is a vector or a number for each matrix has that rank.
pub(super) fn factor<B: Backend>(op: LinalgOp, a: Array<B>, dtype: DType) -> Result<Outputs<B>> {
    let (batch, [rows, columns]) = check_sides(op, a.dims())?;
    let (rank, extents) = (batch.len(), op.results(Sizes { rows, columns, width: 0 }));
    let results =
        B::fused_op(FusedOp::Linalg(op), &[&a.cast(dtype)?])?.into_iter().zip(extents.iter().flatten());
    Ok(results.map(|(y, extent)| y.squeeze((rank..rank + 2 - extent.rank()).collect())).collect())
}

/// Runs an op that solves for `b` in `dtype`. `order` is a vector for each matrix of `a`.
pub(super) fn solve<B: Backend>(
    op: LinalgOp,
    [a, b]: [Array<B>; 2],
    order: Option<Array<B>>,
    dtype: DType,
    [of_a, of_b]: [Pattern; 2],
) -> Result<Array<B>> {
    let (a_batch, [rows, unknowns]) = check_sides(op, a.dims())?;
    let unfit =
        || error!(Shape, "a right-hand side of shape {:?} does not fit shape {:?}", b.dims(), a.dims());
    let columns = if b.rank() == 1 { b.clone().unsqueeze(1) } else { b.clone() };
    let (b_batch, [_, width]) =
        check_matrix(columns.dims()).ok().filter(|(_, [len, _])| *len == rows).ok_or_else(unfit)?;
    let batch = broadcast_dims((a_batch, of_a), (b_batch, of_b)).map_err(|_| unfit())?;
    let with_matrix =
        |batch: &[usize], matrix: [usize; 2]| batch.iter().copied().chain(matrix).collect::<Dims>();
    let mut columns = columns.cast(dtype)?.broadcast(&with_matrix(&batch, [rows, width]))?;

    // A matrix that serves several right-hand sides is factored once, with all of them as its columns.
    let own_len = |axis: usize| (axis + a_batch.len()).checked_sub(batch.len()).map_or(1, |own| a_batch[own]);
    let shared: AxisSet = (0..batch.len()).filter(|&axis| own_len(axis) != batch[axis]).collect();
    let own = (0..batch.len()).filter(|&axis| !shared.contains(axis));
    let axes: Dims = own.chain([batch.len()]).chain(shared.iter()).chain([batch.len() + 1]).collect();
    columns = columns.permute(&axes);
    let (mut apart, merged) = (Dims::from_slice(columns.dims()), shared.len_in(&batch) * width);
    let mut operands: SmallVec<[_; 3]> = SmallVec::new();
    operands.push(a.clone().cast(dtype)?);
    operands.push(columns.reshape(&with_matrix(a_batch, [rows, merged]))?);
    if let Some(order) = order {
        operands.push(order.cast(dtype)?.unsqueeze(a_batch.len()));
    }
    let solved = Array::fused(FusedOp::Linalg(op), &operands.iter().collect::<SmallVec<[_; 3]>>())?;
    apart[batch.len() - shared.iter().count()] = unknowns;
    let solved = solved.reshape(&apart)?.unpermute(&axes).contiguous()?;
    Ok(if b.rank() == 1 { solved.squeeze(AxisSet::one(batch.len() + 1)) } else { solved })
}
