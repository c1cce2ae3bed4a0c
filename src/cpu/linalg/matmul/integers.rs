//! Products of integers and `bool`, in plain loops that the compiler vectorises.

use super::batch::work;
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::Units;
use crate::dtype::{BinaryOp, DType, Element, with_dtype};
use crate::error::Result;
use crate::storage::Output;

/// The rows of the result that share one pass over the right-hand side.
const HEIGHT: usize = 16;

/// Each result is a dot product of a row and a column, both made contiguous. Integer sums wrap, so their order
/// does not matter, nor whether they are signed.
pub(super) fn product(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) -> Result<()> {
    let kernel = match a.values.dtype().carrier() {
        DType::U32 => dots::<true, u32>,
        carrier => with_dtype!(carrier, T in [Bool U8 U16 U64] => dots::<false, T>),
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
fn dots<const WIDE: bool, T: Element + Copy>(a: Matrix<'_>, b: Matrix<'_>, output: &mut Output<'_>) {
    let (left, right, depth) = (a.values.get::<T>(), b.values.get::<T>(), a.columns);
    let mut writer = output.writer::<T>();
    vectorized::<WIDE, _>(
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
