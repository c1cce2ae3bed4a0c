//! Cholesky's factorisation, a block of columns at a time.

use super::product::Update;
use super::{Blocked, are_small, rows};
use crate::backend::linalg::Triangular;
use crate::cpu::linalg::factor::entry::Number;
use crate::cpu::linalg::factor::fault::Faults;
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::unblocked::Unblocked;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;

/// The most rows that are factored without a product.
const BLOCK: usize = 64;

/// As [`Unblocked::cholesky_block`]. What lies above the diagonal of `a` affects only elements that are never used.
pub(super) fn factor<T: Number>(
    with: Blocked<T>,
    a: MatRef<'_, T>,
    mut lower: MatMut<'_, T>,
    first_row: usize,
) -> Result<Faults<T::Part>> {
    let n = a.rows;
    if are_small([[n, n]]) {
        return Ok(Unblocked::SINGLE.cholesky_block(a, lower, first_row));
    }
    if n <= BLOCK {
        return factor_block(with, a, lower, first_row);
    }
    let mut room = Vec::new();
    let (panel, transposed) = with.zeros(&mut room, 2 * n * BLOCK)?.split_at_mut(n * BLOCK);
    for start in (0..n).step_by(BLOCK) {
        let (end, height) = (n.min(start + BLOCK), n - start);
        let (width, known) = (end - start, lower.view());
        let mut panel = MatMut::new(panel, height, width);
        with.copy(panel.reborrow(), a.part(start..n, start..end));
        let across = known.part(start..end, 0..start).adjoint();
        with.update(panel.reborrow(), Update::Subtract, known.part(start..n, 0..start), across)?;

        let (panel, diagonal) = (panel.view(), lower.part(start..end, start..end));
        let faults = factor(with, panel.part(0..width, 0..width), diagonal, first_row + start)?;
        if !faults.are_absent() {
            return Ok(faults);
        }
        let mut below = MatMut::new(transposed, width, n - end);
        with.copy(below.reborrow(), panel.part(width..height, 0..width).transposed());
        with.substitute(
            lower.view().part(start..end, start..end).conj(),
            Triangular::Lower,
            below.reborrow(),
        )?;
        with.copy(lower.part(end..n, start..end), below.view().transposed());
    }
    Ok(with.no_faults())
}

/// Works on a transposed copy, in which each column is contiguous. The matrix has over 16 rows.
fn factor_block<T: Number>(
    with: Blocked<T>,
    a: MatRef<'_, T>,
    mut lower: MatMut<'_, T>,
    first_row: usize,
) -> Result<Faults<T::Part>> {
    let (n, mut room, mut multiples) = (a.rows, Vec::new(), [T::default(); BLOCK]);
    let columns = with.zeros(&mut room, n * n)?;
    with.copy(MatMut::new(columns, n, n), a.transposed());
    for j in 0..n {
        let (done, column) = columns[..(j + 1) * n].split_at_mut(j * n);
        for ((slot, multiple), earlier) in
            lower.row(j).iter_mut().zip(&mut multiples).zip(done.chunks_exact(n))
        {
            (*slot, *multiple) = (earlier[j], earlier[j].conj());
        }
        // A few unused elements above the diagonal fill the registers.
        let first = j.min(n - 16);
        rows::subtract(&mut column[first..], &multiples[..j], &done[first..], n, None);
        let (pivot, root) = (MatRef::new(&column[j..], 1, 1), lower.part(j..j + 1, j..j + 1));
        let faults = Unblocked::SINGLE.cholesky_block(pivot, root, first_row + j);
        if !faults.are_absent() {
            return Ok(faults);
        }
        rows::subtract(&mut column[first..], &[], &[], 0, Some(lower.row(j)[j]));
    }
    Ok(with.no_faults())
}
