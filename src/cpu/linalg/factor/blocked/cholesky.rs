//! Cholesky's factorisation, a block of columns at a time.

use super::product::Update;
use super::{Blocked, are_small};
use crate::backend::linalg::Triangular;
use crate::cpu::linalg::factor::entry::Number;
use crate::cpu::linalg::factor::fault::Faults;
use crate::cpu::linalg::factor::routines::Routines;
use crate::cpu::linalg::factor::unblocked::Unblocked;
use crate::cpu::linalg::factor::view::{MatMut, MatRef};
use crate::error::Result;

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
    let (step, mut room) = (if n > 128 { 64 } else { 16 }, Vec::new());
    let (panel, transposed) = with.zeros(&mut room, 2 * n * step)?.split_at_mut(n * step);
    for start in (0..n).step_by(step) {
        let (end, height) = (n.min(start + step), n - start);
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
