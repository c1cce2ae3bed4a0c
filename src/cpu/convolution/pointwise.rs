//! A window of one tap, which is a matrix product of the operands where they lie.

use super::epilogue::Epilogue;
use super::phase::{Filter, work};
use crate::backend::{Array, Cpu};
use crate::cpu::linalg::block::{BlockMut, Grid, Place};
use crate::cpu::linalg::gemm::{Gemm, Plan, Workspace};
use crate::cpu::linalg::matrix::Matrix;
use crate::cpu::machine::threads::threads_for;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Slice;
use crate::storage::nest::Nest;

/// Whether the result keeps its channels innermost, as the input does. That needs them to fill a register.
fn is_channels_last(x: &Array<Cpu>, filter: &Filter) -> bool {
    x.layout.strides[1] == 1 && x.dims()[1] > 1 && filter.outputs >= 16
}

/// The input as matrices with a row for each channel, and the distance between them. If the channels are last, there is one.
fn matrices<'a>(x: &'a Array<Cpu>, filter: &Filter) -> Option<(Matrix<'a>, isize)> {
    let nest = Nest::new(
        &[&x.layout],
        if is_channels_last(x, filter) { &[0, 2, 3, 4][..] } else { &[2, 3, 4] }.iter().copied(),
    );
    let [positions] = nest.axes[..] else { return None };
    let matrix = Matrix {
        values: x.buffer.values(),
        offset: x.layout.offset,
        rows: x.dims()[1],
        columns: positions.len,
        row_stride: x.layout.strides[1],
        column_stride: positions.strides[0],
    };
    Some((matrix, x.layout.strides[0]))
}

pub(super) fn takes(x: &Array<Cpu>, filter: &Filter) -> bool {
    let is_pointwise = filter.only_phase().is_some_and(|phase| {
        phase.axes.iter().all(|axis| axis.size == 1 && axis.stride == 1 && axis.origin == 0)
    });
    // Small images fill the registers only if several are packed together.
    let fills = |(x_matrix, _): (Matrix<'_>, _)| {
        x_matrix.columns >= 128 || x.dims()[0] == 1 || is_channels_last(x, filter)
    };
    is_pointwise
        && filter.groups == 1
        && filter.lens == x.dims()[2..]
        && matrices(x, filter).is_some_and(fills)
}

pub(super) fn run<T: Lane>(x: &Array<Cpu>, filter: &Filter, epilogue: Epilogue<'_, T>) -> Result<Array<Cpu>> {
    let (dims, is_last) = (filter.dims(x.dims()[0]), is_channels_last(x, filter));
    let (first, image_stride) = matrices(x, filter).expect("the input is taken");
    let weights =
        Matrix::row_major(Slice::new(filter.phases[0].weights::<T>()), filter.outputs, filter.inputs);
    let operands = |image: usize| {
        let x = first.at(first.offset.wrapping_add_signed(image as isize * image_stride));
        if is_last { [x.transposed(), weights.transposed()] } else { [weights, x] }
    };
    let ([a, b], count) = (operands(0), if is_last { 1 } else { dims[0] });
    let (plan, threads) = (Plan::new::<T>(&a, &b), threads_for(work::<T>(&dims, filter.inputs)));
    let parts = if threads > 1 { (2 * threads).div_ceil(count) } else { 1 };
    let grid =
        Grid { count, dims: [a.rows, b.columns], block: plan.cut([a.rows, b.columns], parts, usize::MAX) };
    let order = if is_last { [0, 2, 3, 4, 1] } else { [0, 1, 2, 3, 4] };
    let y = Array::build(T::DTYPE, &order.map(|axis| dims[axis]), |output| {
        grid.fill::<T>(output, threads, &|blocks| {
            Workspace::with(T::DTYPE, |workspace| {
                blocks.try_for_each(&mut |Place { matrix, corner }, c| {
                    let [a, b] = operands(matrix);
                    let finish = &mut |at: [usize; 2], sums: &mut BlockMut<'_, T>| {
                        if is_last {
                            epilogue.skip(corner[1] + at[1]).apply_across(sums)
                        } else {
                            epilogue.skip(corner[0] + at[0]).apply(sums)
                        }
                    };
                    Gemm::new(plan, &a, &b).run(
                        corner,
                        c,
                        workspace,
                        if epilogue.is_idle() { None } else { Some(finish) },
                    )
                })
            })
        })
    })?;
    Ok(y.unpermute(&order))
}
