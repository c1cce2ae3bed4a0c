//! The greatest or the least float along some axes, apart from NaN.

use num_traits::Float;

use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::{Cost, Units};
use crate::dtype::with_dtype;
use crate::error::Result;
use crate::math::{Isa, Lane, MAX_LANES, Native, Register, Vector};
use crate::storage::{AxisSet, Dims, Output, Slabs};

/// So many registers of running extremes hide the latency of each step.
const CHAINS: usize = 4;

/// Short rows are taken together as one of up to so many elements.
const WIDE: usize = 192;

/// Leaves the axes at length 1, in the working dtype. A lane of NaNs gives NaN. `x` is not empty.
pub(crate) fn extreme<const MAX: bool>(x: &Array<Cpu>, axes: AxisSet) -> Result<Array<Cpu>> {
    let x =
        x.clone().first_along(x.layout.repeated_axes().iter().filter(|&axis| axes.contains(axis)).collect());
    let among =
        |order: &Dims| (0..x.rank()).filter(|&place| axes.contains(order[place])).collect::<AxisSet>();
    let mut order = x.layout.memory_order();
    if !among(&order).is_adjacent() {
        order.sort_by_key(|&axis| axes.contains(axis));
    }
    let (axes, working) = (among(&order), x.dtype.working());
    let x = x.permute(&order).cast(working)?.contiguous()?;
    let slabs @ Slabs { outer, len, inner } = Slabs::new(x.dims(), axes);
    let results = Array::build(working, &axes.collapse(x.dims()), |output| {
        Units { count: outer, len: inner, work: Cost::LIGHT.of_bytes(x.len(), working) }.fill(
            output,
            &|range, output| {
                let part = x
                    .buffer
                    .values()
                    .part(x.layout.offset + range.start * len * inner, range.len() * len * inner);
                with_dtype!(working, T in [F32 F64] => of_slabs::<MAX, T>(part.get(), slabs, output));
                Ok(())
            },
        )
    });
    results?.unpermute(&order).contiguous()
}

/// A comparison with NaN fails, so NaN never replaces the best so far.
#[inline(always)]
fn better<const MAX: bool, T: Float>(best: T, x: T) -> T {
    if if MAX { x > best } else { x < best } { x } else { best }
}

#[inline(always)]
fn improve<const MAX: bool, T: Float>(best: &mut [T], row: &[T]) {
    best.iter_mut().zip(row).for_each(|(best, &x)| *best = better::<MAX, T>(*best, x));
}

#[inline(always)]
fn of_few<const MAX: bool, T: Float, const N: usize>(row: &[T; N]) -> T {
    row.iter().fold(T::nan(), |best, &x| if best.is_nan() { x } else { better::<MAX, T>(best, x) })
}

#[inline(always)]
fn of_row<const MAX: bool, T: Lane + Float, I: Isa>(isa: I, row: &[T], worst: T) -> T {
    let lanes = Native::<T, I>::LEN;
    let (body, tail) = row.split_at(row.len() - row.len() % (CHAINS * lanes));
    let mut best = tail.iter().fold(worst, |best, &x| better::<MAX, T>(best, x));
    if !body.is_empty() {
        let mut chains = [Native::<T, I>::filled(isa, worst); CHAINS];
        for block in body.chunks_exact(CHAINS * lanes) {
            for (best, part) in chains.iter_mut().zip(block.chunks_exact(lanes)) {
                let x = Native::<T, I>::load(isa, part);
                *best = x.when(if MAX { best.lt(x) } else { x.lt(*best) }, *best);
            }
        }
        let (found, next) = (&mut [worst; MAX_LANES][..lanes], &mut [worst; MAX_LANES][..lanes]);
        for chain in chains {
            chain.store(next);
            improve::<MAX, T>(found, next);
        }
        best = found.iter().fold(best, |best, &x| better::<MAX, T>(best, x));
    }
    best
}

fn of_slabs<const MAX: bool, T: Lane + Float>(x: &[T], slabs: Slabs, output: &mut Output<'_>) {
    dispatch!(isa => of_slabs_on::<MAX, T, _>(isa, x, slabs, output));
}

#[inline(always)]
fn of_slabs_on<const MAX: bool, T: Lane + Float, I: Isa>(
    isa: I,
    x: &[T],
    Slabs { len, inner, .. }: Slabs,
    output: &mut Output<'_>,
) {
    let worst = if MAX { T::neg_infinity() } else { T::infinity() };
    let mut writer = output.writer();
    match (len, inner) {
        (2, 1) => return writer.map(x.as_chunks().0, of_few::<MAX, T, 2>),
        (3, 1) => return writer.map(x.as_chunks().0, of_few::<MAX, T, 3>),
        (4, 1) => return writer.map(x.as_chunks().0, of_few::<MAX, T, 4>),
        _ => {}
    }
    for slab in x.chunks_exact(len * inner) {
        let best = writer.slots(inner);
        if inner == 1 {
            best[0] = of_row::<MAX, T, I>(isa, slab, worst);
        } else {
            best.fill(worst);
            let mut rest = slab;
            let mut wide;
            if inner * 4 <= WIDE && slab.len() >= 8 * WIDE {
                wide = [worst; WIDE];
                let wide = &mut wide[..WIDE / inner * inner];
                slab.chunks(wide.len()).for_each(|rows| improve::<MAX, T>(wide, rows));
                rest = wide;
            }
            for row in rest.chunks_exact(inner) {
                improve::<MAX, T>(best, row);
            }
        }
        for (column, best) in best.iter_mut().enumerate() {
            if *best == worst && slab[column..].iter().step_by(inner).all(|&x| Float::is_nan(x)) {
                *best = T::nan();
            }
        }
    }
}
