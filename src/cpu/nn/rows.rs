//! What the kernels that map each row to a row share. The loops are for use beneath a dispatch.

use crate::backend::{Array, Cpu};
use crate::cpu::machine::threads::Cost;
use crate::cpu::traversal::convert;
use crate::cpu::traversal::reader::{Block, Lanes};
use crate::dtype::DType;
use crate::error::Result;
use crate::math::{Isa, Lane, MAX_LANES, Native, Register, Vector};
use crate::storage::{Output, Slice, Writer, infallible};

/// The registers that [`sums`] adds in one chain.
const CHAIN: usize = 32;

/// Has `kernel` turn rows of `f32` or `f64` into as many. Those of another dtype are converted, a few at a time.
pub(super) fn map_rows(
    x: &Array<Cpu>,
    cost: Cost,
    kernel: &(dyn Fn(Slice<'_>, &mut Output<'_>) + Sync),
) -> Result<Array<Cpu>> {
    let (last, result) = (x.rank() - 1, if x.dtype.is_float() { x.dtype } else { DType::F32 });
    Lanes { operand: result.working(), result, result_len: x.dims()[last], cost }.map(
        x,
        last,
        &|rows, output| {
            if rows.dtype() == result {
                kernel(rows, output);
            } else {
                let unrounded = Block::new(rows.dtype(), rows.len(), &mut |output| {
                    infallible(|output| kernel(rows, output))(output)
                })?;
                convert::append(unrounded.values(), output);
            }
            Ok(())
        },
    )
}

/// `BinaryOp::MulOrZero`, on vectors.
#[inline(always)]
pub(super) fn times<V: Vector>(a: V, b: V) -> V {
    let zero = a.constant(0.0);
    (a * b).only(!a.abs().le(zero) & !b.abs().le(zero))
}

/// One register of each row, from `start`. With a `len` short of a register, the other lanes are zero.
#[inline(always)]
pub(super) fn load<T: Lane, I: Isa, const N: usize>(
    isa: I,
    rows: [&[T]; N],
    start: usize,
    len: usize,
) -> [Native<T, I>; N] {
    let mut registers = [Native::<T, I>::filled(isa, T::default()); N];
    for k in 0..N {
        let lanes = &rows[k][start..start + len];
        registers[k] = if len == Native::<T, I>::LEN {
            Vector::load(isa, lanes)
        } else {
            Register::load_first(isa, lanes)
        };
    }
    registers
}

/// Adds up each of the `terms` of rows of one length. The terms of zeros must be zero, since those pad the tail.
#[inline(always)]
pub(super) fn sums<T: Lane, I: Isa, const N: usize, const M: usize>(
    isa: I,
    rows: [&[T]; N],
    terms: impl Fn([Native<T, I>; N]) -> [Native<T, I>; M],
) -> [T; M] {
    let (lanes, len) = (Native::<T, I>::LEN, rows[0].len());
    let body = len / lanes * lanes;
    let mut chains = [Native::<T, I>::filled(isa, T::default()); M];
    if body < len {
        chains = terms(load(isa, rows, body, len - body));
    }
    let (mut totals, mut start) = ([0.0; M], 0);
    loop {
        let end = body.min(start + CHAIN * lanes);
        while start < end {
            let next = terms(load(isa, rows, start, lanes));
            for k in 0..M {
                chains[k] = chains[k] + next[k];
            }
            start += lanes;
        }
        for k in 0..M {
            totals[k] += chains[k].total().widen();
            chains[k] = chains[k].constant(0.0);
        }
        if start == body {
            return totals.map(T::narrow);
        }
    }
}

/// Appends `formula` of each position of rows of one length.
#[inline(always)]
pub(super) fn append<T: Lane, I: Isa, const N: usize>(
    isa: I,
    rows: [&[T]; N],
    writer: &mut Writer<'_, T>,
    formula: impl Fn([Native<T, I>; N]) -> Native<T, I>,
) {
    let (lanes, len) = (Native::<T, I>::LEN, rows[0].len());
    let (results, mut start) = (&mut [T::default(); MAX_LANES][..lanes], 0);
    while start + lanes <= len {
        formula(load(isa, rows, start, lanes)).store(results);
        writer.extend_from_slice(results);
        start += lanes;
    }
    if start < len {
        let tail = &mut [T::default(); MAX_LANES][..lanes];
        formula(load(isa, rows, start, len - start)).store(tail);
        writer.extend_from_slice(&tail[..len - start]);
    }
}
