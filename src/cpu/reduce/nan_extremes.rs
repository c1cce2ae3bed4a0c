//! The greatest or the least float along some axes, apart from NaN.

use num_traits::Float;

use crate::backend::{Array, Cpu};
use crate::cpu::machine::isa::vectorized;
use crate::cpu::machine::threads::{Cost, Units};
use crate::dtype::{Element, with_dtype};
use crate::error::Result;
use crate::storage::{AxisSet, Dims, Output, Slabs};

/// So many running extremes fill enough registers to hide the latency of each step.
const CHAINS: usize = 64;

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
fn of_row<const MAX: bool, T: Float>(row: &[T], worst: T) -> T {
    let Some(&(mut chains)) = row.last_chunk::<CHAINS>() else {
        return row.iter().fold(worst, |best, &x| better::<MAX, T>(best, x));
    };
    chains.iter_mut().for_each(|x| *x = better::<MAX, T>(worst, *x));
    for block in row.as_chunks::<CHAINS>().0 {
        improve::<MAX, T>(&mut chains, block);
    }
    for half in [32, 16, 8, 4, 2, 1] {
        let (low, high) = chains.split_at_mut(half);
        improve::<MAX, T>(low, high);
    }
    chains[0]
}

fn of_slabs<const MAX: bool, T: Element + Float>(
    x: &[T],
    Slabs { len, inner, .. }: Slabs,
    output: &mut Output<'_>,
) {
    let worst = if MAX { T::neg_infinity() } else { T::infinity() };
    vectorized::<512, _>(
        #[inline(always)]
        || {
            let mut writer = output.writer();
            for slab in x.chunks_exact(len * inner) {
                let best = writer.slots(inner);
                if inner == 1 {
                    best[0] = of_row::<MAX, T>(slab, worst);
                } else {
                    best.fill(worst);
                    for row in slab.chunks_exact(inner) {
                        improve::<MAX, T>(best, row);
                    }
                }
                for (column, best) in best.iter_mut().enumerate() {
                    if *best == worst && slab[column..].iter().step_by(inner).all(|x| x.is_nan()) {
                        *best = T::nan();
                    }
                }
            }
        },
    );
}
