//! The patches of a band as an operand of the matrix product: a row for each term, and a column for each result.

use std::ops::Range;

use smallvec::SmallVec;

use super::band::Band;
use crate::cpu::linalg::gemm::{Panels, pieces};
use crate::cpu::machine::isa::dispatch;
use crate::math::{Isa, Lane, Native, Register, Vector};

impl<T: Lane> Panels<T> for Band<'_, T> {
    fn dims(&self) -> [usize; 2] {
        [self.offsets.len(), self.layout.results()]
    }

    fn has_contiguous_rows(&self) -> bool {
        true
    }

    fn pack(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [T]) {
        let offsets = &self.offsets[rows];
        for (index, columns) in pieces(columns, width).enumerate() {
            let panel = &mut panels[index * offsets.len() * width..];
            dispatch!(isa => self.pack_panel(isa, offsets, columns, width, panel));
        }
    }
}

impl<T: Lane> Band<'_, T> {
    /// Moves whole registers. What one carries past the end of its run is overwritten by the next.
    #[inline(always)]
    fn pack_panel<I: Isa>(
        &self,
        isa: I,
        offsets: &[usize],
        columns: Range<usize>,
        width: usize,
        panel: &mut [T],
    ) {
        let lanes = Native::<T, I>::LEN;
        let moves = self.moves(columns, lanes);
        for (row, &offset) in offsets.iter().enumerate() {
            let (source, target) = (&self.values[offset..], &mut panel[row * width..]);
            for &[from, to] in moves.as_slice() {
                let register = Native::<T, I>::load(isa, &source[from..from + lanes]);
                match target.get_mut(to..to + lanes) {
                    Some(slots) => register.store(slots),
                    None => register.overwrite_first(&mut target[to..]),
                }
            }
        }
    }

    /// For each register of `lanes` that covers some of `columns`, its position and its place among them.
    fn moves(&self, columns: Range<usize>, lanes: usize) -> SmallVec<[[usize; 2]; 32]> {
        let (lens, pitches) = (self.layout.lens, self.layout.pitches);
        // The axes from this one on have no positions between their results.
        let dense = (1..4).rev().find(|&axis| pitches[axis - 1] != lens[axis] * pitches[axis]).unwrap_or(0);
        let run: usize = lens[dense..].iter().product();
        let (mut moves, mut column) = (SmallVec::new(), columns.start);
        while column < columns.end {
            let (mut rest, mut position) = (column / run, column % run);
            let end = columns.end.min(column - position + run);
            for axis in (0..dense).rev() {
                position += rest % lens[axis] * pitches[axis];
                rest /= lens[axis];
            }
            moves
                .extend((0..end - column).step_by(lanes).map(|k| [position + k, column - columns.start + k]));
            column = end;
        }
        moves
    }
}
