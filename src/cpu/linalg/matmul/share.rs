//! Dividing a batch of products between threads.

use super::batch::Batch;
use crate::cpu::linalg::block::Grid;
use crate::cpu::linalg::gemm::Plan;
use crate::cpu::machine::threads::threads_for;

/// Blocks of about `most` elements or fewer for products of the shape `dims`, and the threads that they repay.
pub(super) fn grid(batch: &Batch<'_>, plan: Plan, dims: [usize; 2], most: usize) -> (Grid, usize) {
    let (count, threads) = (batch.len(), threads_for(batch.work()));
    let parts = if threads > 1 { (2 * threads).div_ceil(count) } else { 1 };
    (Grid { count, dims, block: plan.cut(dims, parts, most) }, threads)
}
