//! The rules of convolution. Each of its three ops is bilinear, and its gradients are the other two.

use super::complex::conjugate;
use super::graph::{Rule, Step};
use crate::backend::convolution::{Convolution, ConvolutionOp, Finish};
use crate::backend::{Activation, Array, Backend, FusedOp, Term};
use crate::storage::AxisSet;

pub fn rule<B: Backend>(
    op: ConvolutionOp,
    of: Convolution,
    inputs: &[&Array<B>],
    result: &Array<B>,
) -> Box<dyn Rule<B>> {
    use ConvolutionOp::{ByWeight, Forward, Transposed};

    let (first, second, has_bias) = (inputs[0].clone(), inputs[1].clone(), inputs.len() > 2);
    let rectified = matches!(op, Forward(Finish::Relu) | Transposed(Finish::Relu)).then(|| result.clone());
    Box::new(move |step: &mut Step<'_, B>| {
        let mut g = step.gradient();
        if let Some(y) = &rectified {
            let (wide, y) = (Term::of(&g).0?, Term::of(y).0?);
            g = Array::fused(FusedOp::ActivationBackward(Activation::Relu), &[&wide, &y])?;
        }
        if has_bias {
            let others = AxisSet::from_iter([0, 2, 3, 4]);
            step.add_with(2, || Term::of(&g).sum(others).0?.reshape(&[g.dims()[1]]))?;
        }
        let g = g.cast(first.dtype)?;
        let run = |op, operands: [&Array<B>; 2]| Array::fused(FusedOp::Convolution(op, of), &operands);
        let (forward, transposed) = (Forward(Finish::Identity), Transposed(Finish::Identity));
        step.add_with(0, || match op {
            Forward(_) => run(transposed, [&g, &conjugate(second.clone())?]),
            Transposed(_) => run(forward, [&g, &conjugate(second.clone())?]),
            ByWeight => run(transposed, [&conjugate(second.clone())?, &g]),
        })?;
        step.add_with(1, || match op {
            Forward(_) => run(ByWeight, [&conjugate(first.clone())?, &g]),
            Transposed(_) => run(ByWeight, [&g, &conjugate(first.clone())?]),
            ByWeight => run(forward, [&conjugate(first.clone())?, &g]),
        })
    })
}
