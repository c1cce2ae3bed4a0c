//! Turning a strip of rows into columns that fill two registers each, and back. All is for use beneath a dispatch.
#![allow(clippy::needless_range_loop, reason = "counted loops unroll, which keeps their arrays in registers")]

use super::registers::{LANES, Source, lanes};
use crate::cpu::machine::prefetch::prefetch_near;
use crate::cpu::traversal::square::transposed;
use crate::math::{Isa, Native, Pair, Register, Vector};

/// The most rows that are resized together.
pub(super) const STRIP: usize = 2 * LANES;

/// The most columns that one transpose takes.
const BLOCK: usize = 4 * LANES;

/// How many bytes ahead each row of a strip is prefetched. The processor does not follow so many rows by itself.
const AHEAD: usize = 192;

/// Transposes as many columns as there are lanes, and writes a register to each row.
#[inline(always)]
pub(super) fn store_rows<V: Register>(
    columns: &[Pair<V>; LANES + 2],
    results: &mut [V::Lane],
    places: &[usize],
) {
    for (half, places) in places.chunks(V::LEN).enumerate() {
        let mut square = [columns[0].0; LANES];
        for k in 0..V::LEN {
            square[k] = if half == 0 { columns[k].0 } else { columns[k].1 };
        }
        let square = transposed(square);
        for row in 0..V::LEN {
            if let Some(&place) = places.get(row) {
                square[row].store(&mut results[place..][..V::LEN]);
            }
        }
    }
}

/// A copy of the start of each row, for the end of the buffer, where a whole register cannot be read; and where those start.
#[cold]
pub(super) fn padded_block<S: Source>(
    values: &[S],
    starts: &[usize; STRIP],
) -> ([[S; BLOCK]; STRIP], [usize; STRIP]) {
    let mut rows = [[S::default(); BLOCK]; STRIP];
    for (row, &start) in rows.iter_mut().zip(starts) {
        let len = BLOCK.min(values.len() - start);
        row[..len].copy_from_slice(&values[start..][..len]);
    }
    (rows, std::array::from_fn(|row| row * BLOCK))
}

/// Reads one register from each row, and writes the columns that it holds. Bytes are transposed four to a lane.
#[inline(always)]
pub(super) fn transpose_block<S: Source, I: Isa>(
    isa: I,
    values: &[S],
    starts: &[usize; STRIP],
    columns: &mut [S::Lane],
) {
    let lanes = lanes::<S::Lane, I>(isa);
    for half in 0..2 {
        let mut square = [Native::<S::Lane, I>::filled(isa, Default::default()); LANES];
        for row in 0..lanes {
            let elements = &values[starts[half * lanes + row]..][..S::PACKED * lanes];
            prefetch_near(elements.as_ptr().wrapping_byte_add(AHEAD));
            square[row] = S::load_packed(isa, elements);
        }
        let square = transposed(square);
        for word in 0..lanes {
            for which in 0..S::PACKED {
                let column = word * S::PACKED + which;
                S::unpack(square[word], which).store(&mut columns[(2 * column + half) * lanes..][..lanes]);
            }
        }
    }
}
