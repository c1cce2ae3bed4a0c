//! An optimiser's step as a formula, so that a loop of steps can itself be differentiated.

use crate::backend::descent::{Descent, Direction};
use crate::backend::{Array, Backend, Term, UnaryOp};
use crate::error::Result;

pub fn descend<B: Backend>(
    descent: &Descent,
    weight: &mut Array<B>,
    gradient: &Array<B>,
    state: &mut [Array<B>],
) -> Result<()> {
    let decayed = (Term::of(gradient) + Term::of(weight).times(descent.decay)).0?;
    let g = || Term::of(&decayed);
    let (direction, new_state) = match descent.direction {
        Direction::Gradient => (g(), vec![]),
        Direction::Momentum { factor, nesterov } => {
            let b = (Term::of(&state[0]) * factor + g()).0?;
            (if nesterov { g() + Term::of(&b) * factor } else { Term::of(&b) }, vec![b])
        }
        Direction::Adam { betas: [beta_1, beta_2], correction, eps } => {
            let m = ((g() - Term::of(&state[0])) * (1.0 - beta_1) + Term::of(&state[0])).0?;
            let squares = by_parts([&decayed], |[g]| g.square());
            let v = (Term::of(&state[1]) * beta_2 + squares * (1.0 - beta_2)).0?;
            (by_parts([&m, &v], |[m, v]| m / (v.unary(UnaryOp::Sqrt) * correction + eps)), vec![m, v])
        }
    };
    *weight = (Term::of(weight) * descent.shrink - direction * descent.rate).0?.cast(weight.dtype)?;
    state.clone_from_slice(&new_state);
    Ok(())
}

/// Applies a real formula to the real parts, and to the imaginary parts if there are any.
fn by_parts<B: Backend, const N: usize>(
    arrays: [&Array<B>; N],
    formula: impl Fn([Term<B>; N]) -> Term<B>,
) -> Term<B> {
    if !arrays[0].dtype.is_complex() {
        return formula(arrays.map(Term::of));
    }
    let part = |op| formula(arrays.map(|x| Term::of(x).unary(op)));
    part(UnaryOp::Re).like(arrays[0]) + part(UnaryOp::Im).times_i()
}
