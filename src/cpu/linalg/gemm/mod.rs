//! The one matrix product of floats: `C = alpha * A * B + beta * C`, on one thread.
//!
//! It computes any block of the product into a block of a larger matrix, so threads and batches are the business
//! of its callers. Either operand is a source of [`Panels`], and an epilogue sees each finished part of `C` while
//! that is still in the cache.
#![allow(unsafe_code)]

mod complex;
mod dots;
mod microkernel;
mod panels;
mod plan;
#[cfg(test)]
mod tests;
mod workspace;

use std::ops::Range;

pub(in crate::cpu) use self::complex::AsReal;
use self::microkernel::Operands;
pub(in crate::cpu) use self::panels::Panels;
use self::plan::{BAND, Method};
pub(in crate::cpu) use self::plan::{Plan, part_len};
pub(in crate::cpu) use self::workspace::{Heap, Workspace, carve};
use super::block::BlockMut;
use super::matrix::Matrix;
use crate::cpu::machine::isa::choose;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Scratch;

/// About the size of the first-level cache.
const NEAR_BYTES: usize = 32 << 10;

/// Takes a finished part of `C`, with the position of its first element in `C`. The parts cover `C` once.
pub(in crate::cpu) type Epilogue<'a, T> = dyn FnMut([usize; 2], &mut BlockMut<'_, T>) + 'a;

pub(in crate::cpu) struct Gemm<'a, T> {
    pub(in crate::cpu) plan: Plan,
    pub(in crate::cpu) alpha: T,
    pub(in crate::cpu) lhs: &'a dyn Panels<T>,
    pub(in crate::cpu) rhs: &'a dyn Panels<T>,
    /// If it is zero, `C` is not read, and need not be initialised.
    pub(in crate::cpu) beta: T,
}

impl<'a, T: Lane> Gemm<'a, T> {
    /// `C = A * B`.
    pub(in crate::cpu) fn new(plan: Plan, lhs: &'a dyn Panels<T>, rhs: &'a dyn Panels<T>) -> Self {
        Self { plan, alpha: T::narrow(1.0), lhs, rhs, beta: T::default() }
    }

    /// Updates `c` with the block of the product that starts at `corner` and has the shape of `c`.
    pub(in crate::cpu) fn run(
        &self,
        corner: [usize; 2],
        c: &mut BlockMut<'_, T>,
        workspace: &mut Workspace<'_>,
        mut epilogue: Option<&mut Epilogue<'_, T>>,
    ) -> Result<()> {
        let ([m, k], [depth, n], [rows, columns]) = (self.lhs.dims(), self.rhs.dims(), c.dims());
        assert!(k == depth && k > 0 && rows > 0 && corner[0] + rows <= m && corner[1] + columns <= n);
        if self.beta != T::default() && self.beta != T::narrow(1.0) {
            c.for_each_run(|run| run.iter_mut().for_each(|element| *element *= self.beta));
        }
        if self.plan.method == Method::Dots {
            dots::multiply(self, corner, c, workspace)?;
            epilogue.into_iter().for_each(|epilogue| epilogue([0, 0], c));
            return Ok(());
        }
        let Plan { method, width, panel_width, lanes, .. } = self.plan;
        // The caller may have cut its blocks to this width already, rounded up to whole panels.
        let width = part_len(columns, width.next_multiple_of(panel_width), panel_width);
        let mut first = 0;
        while first < columns {
            let mut end = columns.min(first + width);
            // Only whole registers can be read in place, so the columns after the last are packed on their own.
            if method == Method::Streamed && end - first > lanes {
                end -= (end - first) % lanes;
            }
            self.multiply_columns(corner, first..end, c, workspace, epilogue.as_deref_mut())?;
            first = end;
        }
        // SAFETY: each column has been written.
        unsafe { c.assume_initialised() };
        Ok(())
    }

    /// Writes all the rows of some `columns` of `c`.
    fn multiply_columns(
        &self,
        corner: [usize; 2],
        columns: Range<usize>,
        c: &mut BlockMut<'_, T>,
        workspace: &mut Workspace<'_>,
        mut epilogue: Option<&mut Epilogue<'_, T>>,
    ) -> Result<()> {
        let Plan { method, panel_width, lanes, .. } = self.plan;
        let ([m, _], [k, _], n) = (c.dims(), self.rhs.dims(), columns.len());
        let (depth, of_rhs) = (self.plan.depth.min(k), corner[1] + columns.start..corner[1] + columns.end);
        let rhs_in_place = self.rhs.in_place().filter(|rhs| {
            // Panels of narrow registers are read so often that they must leave room for the left-hand side.
            let room = if lanes * size_of::<T>() == 64 { NEAR_BYTES } else { NEAR_BYTES / 2 };
            let near = depth.saturating_mul(rhs.row_stride.unsigned_abs()) <= room / size_of::<T>();
            let readable = rhs.column_stride == 1 && n.is_multiple_of(lanes) && self.alpha == T::narrow(1.0);
            readable && (near || method == Method::Streamed)
        });
        // Rows that lie across the cache lines are packed a band at a time, unless each is read just once.
        let lhs_in_place = self
            .lhs
            .in_place()
            .filter(|lhs| lhs.column_stride.unsigned_abs() <= 4 * BAND || n <= panel_width);
        // Streamed rows are packed whole: each is read too few times to repay cutting it up.
        let width =
            n.next_multiple_of(lanes).min(if method == Method::Streamed { usize::MAX } else { panel_width });
        let height = match (lhs_in_place, &epilogue) {
            (Some(_), None) => m,
            (Some(_), Some(_)) => bands_in_cache::<T>(n),
            // What is read just once should not leave the first-level cache before that.
            (None, _) if n <= panel_width && depth * BAND * size_of::<T>() > NEAR_BYTES => BAND / 2,
            (None, _) => bands_in_cache::<T>(n.max(depth)),
        };
        let rhs_len = if rhs_in_place.is_some() { 0 } else { depth * n.next_multiple_of(width) };
        let lhs_len = if lhs_in_place.is_some() { 0 } else { depth * height.min(m) };
        let (packed_rhs, packed_lhs) = workspace.slots::<T>(rhs_len + lhs_len)?.split_at_mut(rhs_len);
        for terms in pieces(0..k, depth) {
            let (rhs, rhs_strides) = if let Some(rhs) = rhs_in_place {
                let rhs = rhs.with_rows(terms.clone()).with_columns(of_rhs.clone());
                (first_element(rhs), [panel_width as isize, rhs.row_stride])
            } else {
                self.pack_rhs(terms.clone(), of_rhs.clone(), width, packed_rhs);
                let next_panel = if width > panel_width { panel_width } else { terms.len() * width };
                (packed_rhs.as_ptr(), [next_panel as isize, width as isize])
            };
            for rows in pieces(0..m, height) {
                let of_lhs = corner[0] + rows.start..corner[0] + rows.end;
                let (lhs, lhs_strides) = if let Some(lhs) = lhs_in_place {
                    let lhs = lhs.with_rows(of_lhs).with_columns(terms.clone());
                    (first_element(lhs), [lhs.row_stride, lhs.column_stride])
                } else {
                    self.lhs.pack(of_lhs, terms.clone(), terms.len(), packed_lhs);
                    (packed_lhs.as_ptr(), [terms.len() as isize, 1])
                };
                let mut part = c.part(rows.clone(), columns.clone());
                let accumulate = terms.start > 0 || self.beta != T::default();
                assert!(terms.start > 0 || !accumulate || part.is_initialised(), "`C` holds no values yet");
                let operands = Operands {
                    rows: rows.len(),
                    depth: terms.len(),
                    columns: n,
                    lhs,
                    lhs_strides,
                    rhs,
                    rhs_strides,
                    results: part.pointer(0, 0),
                    results_stride: part.row_stride(),
                    accumulate,
                };
                choose!(isa => {
                    assert!(microkernel::registers::<T, _>(isa) == (lanes, panel_width), "the plan is another's");
                    // SAFETY: `first_element` has checked what is read in place, and then the columns fill whole
                    // registers; packed panels are padded to them. The results are those of `part`, and the first
                    // terms have initialised them for the others.
                    unsafe { microkernel::multiply(isa, &operands) }
                });
                if let Some(epilogue) = epilogue.as_mut().filter(|_| terms.end == k) {
                    // SAFETY: the microkernel has written all of its results.
                    unsafe { part.assume_initialised() };
                    epilogue([rows.start, columns.start], &mut part);
                }
            }
        }
        Ok(())
    }

    /// Packs a block of `alpha * B`.
    fn pack_rhs(&self, rows: Range<usize>, columns: Range<usize>, width: usize, panels: &mut [T]) {
        let panels = &mut panels[..rows.len() * columns.len().next_multiple_of(width)];
        self.rhs.pack(rows, columns, width, panels);
        if self.alpha != T::narrow(1.0) {
            panels.iter_mut().for_each(|element| *element *= self.alpha);
        }
    }
}

/// As many rows of `len` elements as fit the first-level cache, in whole bands.
fn bands_in_cache<T>(len: usize) -> usize {
    (Scratch::BYTES / size_of::<T>() / len / BAND).max(1) * BAND
}

/// `range`, in pieces of `step`.
#[inline]
pub(in crate::cpu) fn pieces(
    Range { start, end }: Range<usize>,
    step: usize,
) -> impl Iterator<Item = Range<usize>> + Clone {
    let piece = move |start: usize| (start < end).then(|| start..end.min(start + step));
    std::iter::successors(piece(start), move |last| piece(last.end))
}

/// A pointer to element `[0, 0]` that may reach all the others. Panics if any lies outside the buffer.
fn first_element<T: Lane>(x: Matrix<'_>) -> *const T {
    let values = x.values.get::<T>();
    let [down, across] = [(x.rows, x.row_stride), (x.columns, x.column_stride)]
        .map(|(len, stride)| (len as i128 - 1) * stride as i128);
    let (low, high) = (down.min(0) + across.min(0), down.max(0) + across.max(0));
    assert!(x.offset as i128 + low >= 0 && x.offset as i128 + high < values.len() as i128);
    values.as_ptr().wrapping_add(x.offset)
}
