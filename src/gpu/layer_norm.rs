//! `layer_norm` and its gradients.

use smallvec::smallvec;

use super::device::Gpu;
use super::rows::{self, by_rows, each, operand};
use super::shader::Shader;
use crate::backend::composed::{standardized, standardized_backward};
use crate::backend::{Array, Outputs, Term};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::storage::AxisSet;

/// The normalised value of the element `x`, after the statements of [`moments`].
const UNIT: &str = "keep(keep(keep(x * shrink) - guess) - error) * factor";

/// Statements that prepare [`UNIT`], and leave `1 / sqrt(variance + eps)` in `scale`.
///
/// A power of two brings the row near 1, so that its sum and squares are within range. The first guess at the mean is
/// exact for a constant row, and the mean of what is left is that guess's rounding error.
fn moments(shader: &mut Shader<'_>, eps: f64) -> String {
    let mut constant = |value| shader.constant(Scalar::Float(value), DType::F32);
    // A constant row is all zeros once centred, and with any `eps` must stay so.
    let (root_eps, least) = (constant(eps.sqrt()), constant(if eps > 0.0 { 1e-30 } else { 0.0 }));
    let find_size = each("size = maximum(size, abs(x));");
    let add_up = each("total += keep(keep(x * shrink) - first);");
    let add_gaps = each("let gap = keep(keep(x * shrink) - guess); gaps += gap; squares += gap * gap;");
    format!(
        "var size = {root_eps}; {find_size}
        let shrink = opaque((254u - min(exponent(size_bits(greatest(size, thread))), 252u)) << 23u);
        let first = keep(element(start, 0u) * shrink);
        var total = 0.0; {add_up}
        let guess = keep(first + keep(sum(total, thread) / f32(len)));
        var gaps = 0.0; var squares = 0.0; {add_gaps}
        let error = keep(sum(gaps, thread) / f32(len));
        let deviation = square_root(maximum(sum(squares, thread) / f32(len) - error * error, 0.0));
        let factor = divide(1.0, maximum(hypot(deviation, {root_eps} * shrink), {least}));
        let scale = divide(1.0, hypot(divide(deviation, shrink), {root_eps}));"
    )
}

pub(super) fn forward(eps: f64, &[x, gain, bias]: &[&Array<Gpu>; 3]) -> Result<Array<Gpu>> {
    if !rows::fit(x) {
        let [units, _] = standardized(x, eps)?;
        return (Term::new(units) * Term::of(gain) + Term::of(bias)).0;
    }
    by_rows(x, |shader| {
        let (gain, bias) = (operand(shader, "gain", gain)?, operand(shader, "bias", bias)?);
        Ok([moments(shader, eps), format!("keep({UNIT}) * {gain} + {bias}")])
    })
}

pub(super) fn backward(eps: f64, &[g, x, gain]: &[&Array<Gpu>; 3]) -> Result<Outputs<Gpu>> {
    let (by_x, weighted) = if rows::fit(x) {
        let weighted = by_rows(x, |shader| {
            Ok([moments(shader, eps), format!("times({}, {UNIT})", operand(shader, "g", g)?)])
        });
        (backward_rows(eps, [g, x, gain]), Term(weighted))
    } else {
        let parts = standardized(x, eps)?;
        let by_x = standardized_backward(Term::of(g).times(Term::of(gain)), &parts);
        (by_x.0, Term::of(g).times(Term::of(&parts[0])))
    };
    let over_rows = |terms: Term<Gpu>| terms.sum(AxisSet::all(x.rank() - 1)).0?.reshape(gain.dims());
    Ok(smallvec![by_x?, over_rows(weighted)?, over_rows(Term::of(g))?])
}

/// The gradient by `x`.
fn backward_rows(eps: f64, [g, x, gain]: [&Array<Gpu>; 3]) -> Result<Array<Gpu>> {
    by_rows(x, |shader| {
        let scaled = format!("times({}, {})", operand(shader, "g", g)?, operand(shader, "gain", gain)?);
        let add_up =
            each(&format!("let scaled = {scaled}; shift += scaled; along += times(scaled, {UNIT});"));
        let prepare = format!(
            "{} var shift = 0.0; var along = 0.0; {add_up}
            shift = sum(shift, thread) / f32(len); along = sum(along, thread) / f32(len);",
            moments(shader, eps)
        );
        Ok([prepare, format!("times(keep({scaled} - shift) - times({UNIT}, along), scale)")])
    })
}
