//! The rules of the factorisations and the linear systems.

// Each module imports only from those above it.
mod matrices;

#[cfg(feature = "linalg")]
mod eigen;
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
            LinalgOp::Slogdet => {
                // The sign of a real determinant is constant.
                let by_sign = step.gradient_of(0).filter(|_| a.dtype.is_complex());
                match (by_sign, step.gradient_of(1)) {
                    (None, None) => return Ok(()),
                    (by_sign, by_ln) => systems::slogdet([by_sign, by_ln], a, y),
                }
            }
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
            LinalgOp::Eig(_) => eigen::eig(step, [y, &outputs[1]]),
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
