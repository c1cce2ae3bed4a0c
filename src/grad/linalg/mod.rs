//! The rules of the factorisations and the linear systems. Only real values are traced, so an adjoint is a transpose.

// Each module imports only from those above it.
mod matrices;

#[cfg(feature = "linalg")]
mod least_squares;
mod orthogonal;
mod systems;

use smallvec::SmallVec;

use super::graph::{Rule, Step};
use crate::backend::{Array, Backend, LinalgOp};

/// The operands of the node are the op's inputs.
pub fn rule<B: Backend>(op: LinalgOp, inputs: &[&Array<B>], outputs: &[Array<B>]) -> Box<dyn Rule<B>> {
    let inputs: SmallVec<[Array<B>; 3]> = inputs.iter().copied().cloned().collect();
    let outputs: SmallVec<[Array<B>; 3]> = outputs.iter().cloned().collect();
    Box::new(move |step: &mut Step<'_, B>| {
        let (a, y) = (&inputs[0], &outputs[0]);
        if inputs.iter().any(|x| x.len() == 0) {
            return Ok(());
        }
        let by_a = match op {
            LinalgOp::Det => systems::det(step.gradient(), a),
            LinalgOp::Slogdet => match step.gradient_of(1) {
                Some(g) => systems::ln_det(g, a, y),
                None => return Ok(()),
            },
            LinalgOp::Inv => systems::inv(step.gradient(), y),
            LinalgOp::Solve => return systems::solve(step, a, y),
            LinalgOp::Lu => match step.gradient_of(0) {
                Some(g) => systems::lu(g, y, &outputs[1]),
                None => return Ok(()),
            },
            LinalgOp::SolveLu => return systems::solve_lu(step, a, &inputs[2], y),
            LinalgOp::SolveTriangular(part) => return systems::solve_triangular(step, part, a, y),
            LinalgOp::Cholesky => systems::cholesky(step.gradient(), y),
            LinalgOp::SolveCholesky => return systems::solve_cholesky(step, a, y),
            LinalgOp::Power(_) | LinalgOp::Exp => systems::function(op, step.gradient(), a),
            LinalgOp::Qr(_) => orthogonal::qr(step, a, [y, &outputs[1]]),
            #[cfg(feature = "linalg")]
            LinalgOp::Eigh(_) => orthogonal::eigh(step, a, &outputs),
            #[cfg(feature = "linalg")]
            LinalgOp::Eig(_) => unreachable!("its operand is complex, and so is never traced"),
            #[cfg(feature = "linalg")]
            LinalgOp::Svd(_) => orthogonal::svd(step, a, &outputs),
            #[cfg(feature = "linalg")]
            LinalgOp::Pinv(_) => least_squares::pinv(step.gradient(), a.clone(), y.clone()),
            #[cfg(feature = "linalg")]
            LinalgOp::Lstsq(cutoff) => return least_squares::lstsq(step, cutoff, [a, &inputs[1], y]),
        };
        step.add(0, by_a?)
    })
}
