//! The rules of resizing and sampling. Each op is linear in its first operand, and its transpose is an op too.

use super::graph::{Rule, Step};
use super::rules::single;
use crate::backend::resample::{ResampleOp, Sampling};
use crate::backend::{Array, Backend, FusedOp, Term};
use crate::error::Result;
use crate::storage::AxisSet;

fn run<B: Backend>(op: ResampleOp, inputs: &[&Array<B>]) -> Result<Array<B>> {
    Array::fused(FusedOp::Resample(op), inputs)
}

pub fn rule<B: Backend>(op: ResampleOp, inputs: &[&Array<B>], _: &[Array<B>]) -> Box<dyn Rule<B>> {
    match op {
        ResampleOp::Resize(of) => single(move |g| run(ResampleOp::ResizeBackward(of), &[&g])),
        ResampleOp::ResizeBackward(of) => single(move |h| run(ResampleOp::Resize(of), &[&h])),
        ResampleOp::Sample(of) => {
            let (x, grid, mut lengths) = (inputs[0].clone(), inputs[1].clone(), [1; 3]);
            lengths[..x.rank() - 2].copy_from_slice(&x.dims()[2..]);
            Box::new(move |step: &mut Step<'_, B>| {
                let g = step.gradient();
                step.add_with(0, || run(ResampleOp::SampleBackward(of, lengths), &[&g, &grid]))?;
                step.add_with(1, || by_grid(of, [&x, &grid, &g]))
            })
        }
        ResampleOp::SampleBackward(of, _) => {
            let (y, grid) = (inputs[0].clone(), inputs[1].clone());
            Box::new(move |step: &mut Step<'_, B>| {
                let h = step.gradient();
                step.add_with(0, || run(ResampleOp::Sample(of), &[&h, &grid]))?;
                step.add_with(1, || by_grid(of, [&h, &grid, &y]))
            })
        }
    }
}

/// The gradient by the grid of the sum of `y` times the samples of `x`.
fn by_grid<B: Backend>(of: Sampling, [x, grid, y]: [&Array<B>; 3]) -> Result<Array<B>> {
    let last = grid.rank() - 1;
    let by_coordinate = |which: usize| {
        let mut slopes = of;
        slopes.derivatives[which] = of.derivatives[which].saturating_add(1);
        let products = Term(run(ResampleOp::Sample(slopes), &[x, grid])).times(Term::of(y));
        Ok(products.sum(AxisSet::one(1)).0?.move_axis(1, last))
    };
    B::concat(&(0..grid.dims()[last]).map(by_coordinate).collect::<Result<Vec<_>>>()?, last)
}
