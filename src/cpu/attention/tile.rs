//! A tile of scores, which both passes compute in the same way.

use std::ops::Range;

use super::group::{Group, Problem};
use super::mask;
use super::softmax::scale_columns;
use crate::cpu::linalg::block::BlockMut;
use crate::cpu::linalg::gemm::{Gemm, Plan, Workspace, carve, pieces};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::isa::dispatch;
use crate::cpu::traversal::strided;
use crate::error::Result;
use crate::math::{Isa, Lane, Native, Register, Vector};
use crate::storage::Slice;
use crate::storage::nest::Axis;

/// The most rows in a tile: the widest panel of the product.
pub(super) const ROWS: usize = 64;

/// The most keys in a tile. The product reads a panel of this depth in place.
pub(super) const KEYS: usize = 128;

/// The length of the lines of a tile with this many rows: whole registers of any width.
pub(super) fn width_for(rows: usize) -> usize {
    rows.next_multiple_of(16)
}

/// Elements as a row-major matrix.
pub(super) fn lines<T: Lane>(elements: &[T], columns: usize) -> Matrix<'_> {
    Matrix::row_major(Slice::new(elements), elements.len() / columns, columns)
}

/// Writes a matrix of `T` to `slots`, with its rows `stride` apart.
pub(super) fn copy<T: Lane>(x: Matrix<'_>, slots: &mut [T], stride: usize) {
    let rows = Axis { len: x.rows, strides: [x.row_stride, stride as isize, 0] };
    let columns = Axis { len: x.columns, strides: [x.column_stride, 1, 0] };
    strided::copy(x.values, slots, &[rows, columns], [x.offset, 0, 0]);
}

/// Writes the transpose of a matrix of `T`, padded with zeros to whole lines.
pub(super) fn transpose<T: Lane>(x: Matrix<'_>, slots: &mut [T]) {
    if x.rows * x.columns < slots.len() {
        slots.fill(T::default());
    }
    copy(x.transposed(), slots, slots.len() / x.columns);
}

/// What a product does with the values that its results have.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Old {
    Replaced,
    AddedTo,
}

/// The product of two matrices, into row-major results.
pub(super) fn multiply<T: Lane>(
    [lhs, rhs]: [Matrix<'_>; 2],
    results: &mut [T],
    old: Old,
    workspace: &mut Workspace<'_>,
) -> Result<()> {
    let beta = T::narrow(if old == Old::AddedTo { 1.0 } else { 0.0 });
    let results = &mut BlockMut::new(results, [lhs.rows, rhs.columns], rhs.columns);
    Gemm { beta, ..Gemm::new(Plan::packed::<T>(lhs.columns), &lhs, &rhs) }.run(
        [0, 0],
        results,
        workspace,
        None,
    )
}

/// Finds the scores of up to [`ROWS`] rows of a group, up to [`KEYS`] keys at a time.
pub(super) struct Scorer<'a, T> {
    problem: &'a Problem<'a>,
    group: &'a Group<'a>,
    rows: Range<usize>,
    /// The scaled queries, transposed.
    queries: &'a [T],
    /// Room for the mask's part of a tile, and for its transpose.
    biases: &'a mut [T],
}

/// What the mask does to a tile.
enum Masking {
    Nothing,
    /// The biases in this range go to the lines.
    ByKey(Range<usize>),
    /// There is a bias for each row and key.
    ByScore,
}

impl<'a, T: Lane> Scorer<'a, T> {
    /// The scratch memory that a scorer needs.
    pub(super) fn scratch_len(problem: &Problem<'_>) -> usize {
        let width = width_for(problem.rows().min(ROWS));
        let biases = if problem.operands.mask.is_some() { 2 * problem.sizes.keys.min(KEYS) } else { 0 };
        width * (problem.sizes.dim + biases)
    }

    /// `queries` are those of `rows`, in `T`.
    pub(super) fn new(
        problem: &'a Problem<'a>,
        group: &'a Group<'a>,
        rows: Range<usize>,
        queries: Matrix<'_>,
        scratch: &'a mut [T],
    ) -> Self {
        let (width, dim) = (width_for(rows.len()), problem.sizes.dim);
        let (transposed, biases) = scratch.split_at_mut(width * dim);
        transpose(queries, transposed);
        scale_columns(transposed, &[T::narrow(problem.of.scale); ROWS][..width]);
        Self { problem, group, rows, queries: transposed, biases }
    }

    /// The keys of each tile that the causal rule does not hide wholly.
    pub(super) fn tiles(&self) -> impl Iterator<Item = Range<usize>> + use<T> {
        pieces(0..self.problem.keys_seen_by(self.rows.end - 1), KEYS)
    }

    /// Writes a line of masked scores for each of `keys`, less any at the ends that no row sees. Returns the keys that are
    /// left, if any.
    pub(super) fn score(
        &mut self,
        keys: Range<usize>,
        scores: &mut [T],
        workspace: &mut Workspace<'_>,
    ) -> Result<Option<Range<usize>>> {
        let Some((keys, masking)) = self.read_mask(keys) else { return Ok(None) };
        let width = width_for(self.rows.len());
        let scores = &mut scores[..keys.len() * width];
        let operands = [self.group.keys.with_rows(keys.clone()), lines(self.queries, width)];
        multiply(operands, scores, Old::Replaced, workspace)?;
        match masking {
            Masking::Nothing => {}
            Masking::ByKey(part) => dispatch!(isa => add_to_lines(isa, scores, &self.biases[part])),
            Masking::ByScore => {
                let [by_row, by_key] = carve(self.biases, [self.rows.len() * keys.len(), scores.len()]);
                transpose(lines(by_row, keys.len()), by_key);
                dispatch!(isa => add_to_each(isa, scores, by_key));
            }
        }
        let first_hidden = self.problem.keys_seen_by(self.rows.start).max(keys.start);
        for key in first_hidden..keys.end {
            let blind = self.problem.first_row_seeing(key) - self.rows.start;
            scores[(key - keys.start) * width..][..blind].fill(T::narrow(f64::NEG_INFINITY));
        }
        Ok(Some(keys))
    }

    fn read_mask(&mut self, keys: Range<usize>) -> Option<(Range<usize>, Masking)> {
        let Some(mask) = &self.group.mask else { return Some((keys, Masking::Nothing)) };
        if mask.are_alike() {
            let biases = &mut self.biases[..keys.len()];
            mask::read(mask, 0, keys.clone(), biases);
            let part = mask::seen_part(biases)?;
            let (keys, is_clear) =
                (keys.start + part.start..keys.start + part.end, mask::are_all(&biases[part.clone()], 0.0));
            return Some((keys, if is_clear { Masking::Nothing } else { Masking::ByKey(part) }));
        }
        if let Some(is_seen) = mask::common_flag(mask, self.rows.clone(), keys.clone()) {
            return is_seen.then_some((keys, Masking::Nothing));
        }
        let biases = &mut self.biases[..self.rows.len() * keys.len()];
        for (row, biases) in self.rows.clone().zip(biases.chunks_exact_mut(keys.len())) {
            mask::read(mask, row, keys.clone(), biases);
        }
        let masking = if mask::are_all(biases, 0.0) { Masking::Nothing } else { Masking::ByScore };
        (!mask::are_all(biases, f64::NEG_INFINITY)).then_some((keys, masking))
    }
}

#[inline(always)]
fn add_to_lines<T: Lane, I: Isa>(isa: I, scores: &mut [T], biases: &[T]) {
    for (line, &bias) in scores.chunks_exact_mut(scores.len() / biases.len()).zip(biases) {
        for slots in line.chunks_exact_mut(Native::<T, I>::LEN) {
            mask::biased(Native::<T, I>::load(isa, slots), Native::<T, I>::filled(isa, bias)).store(slots);
        }
    }
}

#[inline(always)]
fn add_to_each<T: Lane, I: Isa>(isa: I, scores: &mut [T], biases: &[T]) {
    let lanes = Native::<T, I>::LEN;
    for (slots, biases) in scores.chunks_exact_mut(lanes).zip(biases.chunks_exact(lanes)) {
        mask::biased(Native::<T, I>::load(isa, slots), Native::<T, I>::load(isa, biases)).store(slots);
    }
}
