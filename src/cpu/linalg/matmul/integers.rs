//! Products of integers and `bool`, in plain loops that the compiler vectorises.

use super::batch::work;
use crate::backend::{Array, Cpu, ReduceOp};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Units;
use crate::dtype::{BinaryOp, DType, Element, with_dtype};
use crate::error::Result;
use crate::storage::{AxisSet, Output};

/// The rows of the result that share one pass over the right-hand side.
const HEIGHT: usize = 16;

/// Whether the product of floats of the same width, which is several times as fast, is sure to be exact.
pub(super) fn fits_floats(a: &Array<Cpu>, b: &Array<Cpu>) -> Result<bool> {
    let (last, digits) =
        (a.rank() - 1, if a.dtype.element_size() == 4 { f32::MANTISSA_DIGITS } else { f64::MANTISSA_DIGITS });
    let [rows, depth, columns] = [a.dims()[last - 1], a.dims()[last], b.dims()[last]];
    // Otherwise looking at the elements costs more than it saves.
    if a.dtype.element_size() < 4 || rows.min(columns) < 16 || rows * columns < 1024 {
        return Ok(false);
    }
    Ok(sum_bound([a, b], depth)? < (1u64 << digits) as f64)
}

/// The greatest size of a sum of `terms` products of an element of each operand.
pub(in crate::cpu) fn sum_bound(operands: [&Array<Cpu>; 2], terms: usize) -> Result<f64> {
    let mut bound = terms as f64;
    for x in operands {
        let [least, greatest] =
            [ReduceOp::Min, ReduceOp::Max].map(|op| x.reduce(op, AxisSet::all(x.rank()))?.cast(DType::F64));
        bound *= least?.elements().chain(greatest?.elements()).fold(0.0, |size, x: &f64| x.abs().max(size));
    }
    Ok(bound)
}

/// Each result is a dot product of a row and a column, both made contiguous. Integer sums wrap, so their order
/// does not matter, nor whether they are signed.
pub(super) fn product(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    let kernel = match a.values.dtype().carrier() {
        DType::U32 => dots::<512, u32>,
        carrier => with_dtype!(carrier, T in [Bool U8 U16 U64] => dots::<128, T>),
    };
    let units = Units { count: a.rows, len: b.columns, work: work(a, b).saturating_mul(4) };
    a.with_dense_rows(|a| {
        b.transposed().with_dense_rows(|b| {
            units.fill(output, &|rows, output| {
                kernel(a.with_rows(rows), b, output);
                Ok(())
            })
        })
    })
}

/// Appends the dot product of each row of `a` with each row of `b`.
fn dots<const BITS: usize, T: Element + Copy>(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) {
    let (left, right, depth) = (a.values.get::<T>(), b.values.get::<T>(), a.columns);
    let mut writer = output.writer::<T>();
    vectorized::<BITS, _>(
        #[inline(always)]
        || {
            for first in (0..a.rows).step_by(HEIGHT) {
                let height = HEIGHT.min(a.rows - first);
                let results = writer.slots(height * b.rows);
                for column in 0..b.rows {
                    let right = &right[b.position(column, 0)..][..depth];
                    for row in 0..height {
                        let mut total = T::default();
                        for (x, y) in left[a.position(first + row, 0)..].iter().zip(right) {
                            total = T::binary(BinaryOp::Add, &total, &T::binary(BinaryOp::Mul, x, y));
                        }
                        results[row * b.rows + column] = total;
                    }
                }
            }
        },
    );
}
