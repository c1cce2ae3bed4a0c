//! `rms_norm` and its gradients.

use smallvec::smallvec;

use super::device::Gpu;
use super::rows::{self, by_rows, each, operand};
use super::shader::Shader;
use crate::backend::composed::{rms_backward, rms_scaled};
use crate::backend::{Array, Outputs, Term};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::storage::AxisSet;

/// The normalised value of the element `x`, after the statements of [`measure`].
const UNIT: &str = "keep(keep(x * shrink) * factor)";

/// Statements that prepare [`UNIT`]. A power of two brings the row near 1, so that its squares are within range.
fn measure(shader: &mut Shader<'_>, eps: f64) -> String {
    let root_eps = shader.constant(Scalar::Float(eps.sqrt()), DType::F32);
    let find_size = each("size = maximum(size, abs(x));");
    let add_up = each("let near = keep(x * shrink); squares += near * near;");
    format!(
        "var size = {root_eps}; {find_size}
        let shrink = opaque((254u - min(exponent(size_bits(greatest(size, thread))), 252u)) << 23u);
        var squares = 0.0; {add_up}
        let factor = divide(1.0, hypot(square_root(sum(squares, thread) / f32(len)), {root_eps} * shrink));"
    )
}

pub(super) fn forward(eps: f64, &[x, gain]: &[&Array<Gpu>; 2]) -> Result<Array<Gpu>> {
    if !rows::fit(x) {
        let [units, _] = rms_scaled(x, eps)?;
        return (Term::new(units) * Term::of(gain)).0;
    }
    by_rows(x, |shader| Ok([measure(shader, eps), format!("{UNIT} * {}", operand(shader, "gain", gain)?)]))
}

pub(super) fn backward(eps: f64, &[g, x, gain]: &[&Array<Gpu>; 3]) -> Result<Outputs<Gpu>> {
    if !rows::fit(x) {
        return rms_backward(eps, [g, x, gain]);
    }
    let by_x = by_rows(x, |shader| {
        let scaled = format!("times({}, {})", operand(shader, "g", g)?, operand(shader, "gain", gain)?);
        let add_up = each(&format!("along += times({scaled}, {UNIT});"));
        let prepare = format!(
            "{} var along = 0.0; {add_up} along = sum(along, thread) / f32(len);",
            measure(shader, eps)
        );
        Ok([prepare, format!("times({scaled} - times({UNIT}, along), factor) * shrink")])
    })?;
    let weighted = by_rows(x, |shader| {
        Ok([measure(shader, eps), format!("times({}, {UNIT})", operand(shader, "g", g)?)])
    });
    Ok(smallvec![by_x, Term(weighted).sum(AxisSet::all(x.rank() - 1)).0?.reshape(gain.dims())?])
}
