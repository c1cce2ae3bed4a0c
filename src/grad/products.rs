//! The derivatives of `prod` and `cumprod`. None divides, so zeros need no care.

use super::graph::Step;
use crate::backend::{Array, Backend, FusedOp, Term};
use crate::dtype::Scalar;
use crate::error::Result;
use crate::storage::{AxisSet, Dims};

pub fn cumprod_backward<B: Backend>(g: Array<B>, x: &Array<B>, axis: usize) -> Result<Array<B>> {
    if x.len() == 0 {
        return Ok(g);
    }
    let last = x.rank() - 1;
    let [g, x] = [g, Term::of(x).conj().0?].map(|x| x.move_axis(axis, last));
    Ok(Array::fused(FusedOp::CumprodBackward, &[&g, &x])?.move_axis(last, axis))
}

/// A product is the last of the running products. `g` has the reduced axes at length 1.
pub fn prod_backward<B: Backend>(g: Array<B>, x: &Array<B>, axes: AxisSet) -> Result<Array<B>> {
    let len = axes.len_in(x.dims());
    if x.len() == 0 || len == 1 {
        return g.broadcast(x.dims());
    }
    let order: Dims = (0..x.rank()).filter(|&axis| !axes.contains(axis)).chain(axes.iter()).collect();
    let (x, count) = (x.clone().permute(&order), g.len());
    let g = B::concat(&[g.zeros(&[count, len - 1])?, g.reshape(&[count, 1])?], 1)?;
    Ok(cumprod_backward(g, &x.clone().reshape(&[count, len])?, 1)?.reshape(x.dims())?.unpermute(&order))
}

/// The elements of each row moved `by` places towards its end, with `fill` in their place.
fn delayed<B: Backend>(x: &Array<B>, by: usize, fill: f64) -> Result<Array<B>> {
    let (mut band, last) = (Dims::from_slice(x.dims()), x.rank() - 1);
    band[last] = by;
    let band = x.scalar(Scalar::Float(fill))?.broadcast(&band)?;
    B::concat(&[band, x.clone().narrow(last, 0, x.dims()[last] - by)], last)
}

/// Solves `s[k] = terms[k] + factors[k] * s[k - 1]` along each row, in log n steps that each double its reach.
fn recurrence<B: Backend>(mut terms: Array<B>, mut factors: Array<B>) -> Result<Array<B>> {
    let (len, mut reach) = (terms.dims()[terms.rank() - 1], 1);
    while reach < len {
        let carried = |of: &Array<B>| Term(delayed(of, reach, 0.0)).times(Term::of(&factors));
        (terms, factors) = ((carried(&terms) + Term::new(terms)).0?, carried(&factors).0?);
        reach *= 2;
    }
    Ok(terms)
}

/// The rule of `CumprodBackward` itself. That op gives `before[k] * sums[k]`, where `before` is the product of the
/// earlier elements, and `sums[k] = g[k] + x[k + 1] * sums[k + 1]`.
pub fn cumprod_second_order<B: Backend>(step: &mut Step<'_, B>, g: &Array<B>, x: &Array<B>) -> Result<()> {
    let (h, last) = (step.gradient(), x.rank() - 1);
    let first = delayed(&x.zeros(x.dims())?, 1, 1.0)?;
    let before = recurrence(first, delayed(x, 1, 0.0)?)?;
    // How the running products change as `x` moves along `h`.
    let change = recurrence(Term::of(&h).times(Term::of(&before)).0?, x.clone())?;
    step.add_with(1, || {
        // These recurrences run from the end of the row, so they are solved on the reversed rows.
        let [g, h, x] = [g, &h, x].map(|x| x.clone().flip(last));
        let next = delayed(&x, 1, 0.0)?;
        let sums = recurrence(g, next.clone())?;
        let later = recurrence(delayed(&Term::new(h).times(Term::of(&sums)).0?, 1, 0.0)?, next)?;
        let through_sums = Term(delayed(&change, 1, 0.0)).times(Term::new(sums.flip(last)));
        (through_sums + Term::new(before).times(Term::new(later.flip(last)))).0
    })?;
    step.add(0, change)
}
