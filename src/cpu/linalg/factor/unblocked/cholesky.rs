//! Cholesky's factorisation, a column at a time.

use super::Unblocked;
use crate::cpu::linalg::factor::entry::Entry;
use crate::cpu::linalg::factor::fault::{Fault, Faults};
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::math::{Mask, Vector};

impl<X: Entry> Unblocked<X> {
    /// Reads and writes only lower triangles. A fault counts the rows from `first_row`.
    #[cfg_attr(not(unoptimised), inline(always))]
    pub(in crate::cpu::linalg::factor) fn cholesky_block(
        self,
        a: MatRef<'_, X>,
        mut lower: MatMut<'_, X>,
        first_row: usize,
    ) -> Faults<X::Part> {
        let mut faults = self.no_faults();
        for j in 0..a.rows {
            let known = &lower.row(j)[..j];
            let pivot = a.at(j, j).re() - self.dot(known, known).re();
            let is_fine = pivot.above(0.0) & pivot.below(f64::INFINITY);
            if !is_fine.all() {
                faults = faults.unless(is_fine, Fault::Indefinite(first_row + j));
                if X::LANES == 1 {
                    break;
                }
            }
            let root = pivot.sqrt();
            lower.row(j)[j] = X::real(root);
            for i in j + 1..a.rows {
                let (row, pivot_row) = lower.row_and(i, j);
                row[j] = (a.at(i, j) - self.dot(&pivot_row[..j], &row[..j])).over_real(root);
            }
        }
        faults
    }
}
