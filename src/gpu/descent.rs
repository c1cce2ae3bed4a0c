//! An optimiser's step, as one shader that updates the weight and the state in place.

use super::device::Gpu;
use super::elementwise::copy;
use super::shader::{GROUP, Shader};
use crate::backend::Array;
use crate::backend::descent::{Descent, Direction};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::storage::nest::Nest;

/// The device has the weight's dtype.
pub(super) fn descend(
    descent: &Descent,
    weight: &mut Array<Gpu>,
    gradient: &Array<Gpu>,
    state: &mut [Array<Gpu>],
) -> Result<()> {
    for x in state.iter_mut().chain([&mut *weight]) {
        gradient.backend().check_same(x.backend())?;
        if !x.is_writable() {
            *x = copy(x)?;
        }
    }
    let mut shader = Shader::new(weight.backend());
    shader.output(weight);
    state.iter().zip(["_first", "_second"]).for_each(|(x, suffix)| shader.named_output(x, suffix));
    let read = shader.input(gradient)?;
    let place =
        shader.positions(&Nest::new(&[&gradient.layout], 0..gradient.rank()).axes, 1, "index").remove(0);
    let mut number = |value: f64| shader.constant(Scalar::Float(value), DType::F32);
    let [rate, decay, shrink] = [descent.rate, descent.decay, descent.shrink].map(&mut number);
    let direction = match descent.direction {
        Direction::Gradient => "let direction = g;".to_owned(),
        Direction::Momentum { factor, nesterov } => {
            let factor = number(factor);
            let direction = if nesterov { format!("g + {factor} * b") } else { "b".to_owned() };
            format!(
                "let b = {factor} * written_first(index) + g; write_first(index, b); let direction = {direction};"
            )
        }
        Direction::Adam { betas: [beta_1, beta_2], correction, eps } => {
            let [new_1, kept_2, new_2, correction, eps] =
                [1.0 - beta_1, beta_2, 1.0 - beta_2, correction, eps].map(number);
            format!(
                "let old = written_first(index);
                let m = old + {new_1} * (g - old);
                let v = {kept_2} * written_second(index) + {new_2} * g * g;
                write_first(index, m); write_second(index, v);
                let direction = m / (sqrt(v) * {correction} + {eps});"
            )
        }
    };
    let step = format!(
        "let w = written(index);
        let g = {read}({place}) + select({decay} * w, 0.0, {decay} == 0.0);
        {direction}
        write(index, {shrink} * w - {rate} * direction);"
    );
    shader.function("descend(index: u32)", &step);
    let count = shader.number(weight.len());
    let body = format!("let index = group * {GROUP}u + thread; if index < {count} {{ descend(index); }}");
    shader.run(weight.len().div_ceil(GROUP), &body)
}
