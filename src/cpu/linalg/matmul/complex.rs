//! A batch of complex products.

use super::batch::Batch;
use super::share::grid;
use crate::cpu::linalg::block::Place;
use crate::cpu::linalg::gemm::{AsReal, Gemm, Plan, Workspace};
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Output;

pub(super) fn multiply<T: Lane>(batch: &Batch<'_>, output: &mut Output<'_>) -> Result<()> {
    let operands = |[a, b]: [_; 2]| (AsReal::<1>(a), AsReal::<2>(b));
    let (a, b) = operands([batch.a, batch.b]);
    let plan = Plan::new::<T>(&a, &b);
    let (grid, threads) = grid(batch, plan, [batch.a.rows, 2 * batch.b.columns], usize::MAX);
    grid.fill::<T>(output, threads, &|blocks| {
        Workspace::with(T::DTYPE, |workspace| {
            blocks.try_for_each(&mut |Place { matrix, corner }, c| {
                let (a, b) = operands(batch.pair(matrix));
                Gemm::new(plan, &a, &b).run(corner, c, workspace, None)
            })
        })
    })
}
