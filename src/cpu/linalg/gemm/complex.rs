//! A complex product, as one real product of twice the depth and twice the width.
//!
//! Each element of the left-hand side is the row `[re, im]`, and each of the right the matrix
//! `[[re, im], [-im, re]]`. Their product is then `[re, im]` of the complex one, as the result lies in memory.

use std::ops::Range;

use super::panels::Panels;
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::isa::vectorized;
use crate::math::Lane;

/// A complex matrix with each element as the first `ROWS` rows of `[[re, im], [-im, re]]`.
pub(in crate::cpu) struct AsReal<'a, const ROWS: usize>(pub(in crate::cpu::linalg) Matrix<'a>);

impl<T: Lane, const ROWS: usize> Panels<T> for AsReal<'_, ROWS> {
    fn dims(&self) -> [usize; 2] {
        [ROWS * self.0.rows, 2 * self.0.columns]
    }

    fn has_contiguous_rows(&self) -> bool {
        self.0.column_stride == 1
    }

    fn in_place(&self) -> Option<Matrix<'_>> {
        let x = self.0;
        (ROWS == 1 && x.column_stride == 1).then(|| Matrix {
            values: x.values.parts(),
            offset: 2 * x.offset,
            columns: 2 * x.columns,
            row_stride: 2 * x.row_stride,
            ..x
        })
    }

    fn pack(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [T]) {
        let (x, values) = (self.0, self.0.values.parts().get::<T>().as_chunks::<2>().0);
        vectorized::<256, _>(
            #[inline(always)]
            || {
                for (first, panel) in
                    columns.clone().step_by(width).zip(panels.chunks_mut(rows.len() * width))
                {
                    let len = width.min(columns.end - first);
                    for (row, slots) in rows.clone().zip(panel.chunks_mut(width)) {
                        let parts = |&[re, im]: &[T; 2]| if row % ROWS == 0 { [re, im] } else { [-im, re] };
                        let at = |column: usize| x.position(row / ROWS, column / 2);
                        match slots[..len].as_chunks_mut() {
                            (pairs, []) if first.is_multiple_of(2) && x.column_stride == 1 => {
                                pairs
                                    .iter_mut()
                                    .zip(&values[at(first)..])
                                    .for_each(|(pair, z)| *pair = parts(z));
                            }
                            _ => (first..).zip(&mut slots[..len]).for_each(|(column, slot)| {
                                *slot = parts(&values[at(column)])[column % 2];
                            }),
                        }
                    }
                }
            },
        );
    }
}
