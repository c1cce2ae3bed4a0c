//! `softmax`, `log_softmax` and `layer_norm`, with a team of invocations for each row.

use super::device::Gpu;
use super::shader::Shader;
use super::team::{Teams, declare_fold};
use crate::backend::{Array, UnaryKind};
use crate::dtype::{BinaryOp, DType, Scalar};
use crate::error::Result;
use crate::storage::nest::Nest;

/// The longest row that one team adds accurately.
const LONGEST: usize = 1 << 16;

/// Whether the kernels here suit the lanes of `x` along `axis`.
pub(super) fn takes(x: &Array<Gpu>, axis: usize) -> bool {
    x.dtype == DType::F32 && axis + 1 == x.rank() && x.dims()[axis] <= LONGEST && x.len() != 0
}

/// Runs `statement` on this invocation's share of the row, with each element as `x` and its place as `k`.
fn each(statement: &str) -> String {
    format!(
        "for (var k = member_of(thread); k < len; k += team_size()) {{ let x = element(start, k); {statement} }}"
    )
}

/// `passes` returns the statements before the last pass, and the result for an element.
fn by_rows(
    x: &Array<Gpu>,
    passes: impl FnOnce(&mut Shader<'_>) -> Result<[String; 2]>,
) -> Result<Array<Gpu>> {
    let (gpu, last) = (x.backend(), x.rank() - 1);
    let (len, result) = (x.dims()[last], gpu.blank(x.dtype, x.dims())?);
    let (mut shader, teams, count) = (Shader::new(gpu), Teams::along_rows(len), x.len() / len);
    shader.output(&result);
    teams.declare(&mut shader);
    declare_fold(&mut shader, "sum", BinaryOp::Add, x.dtype);
    let start = shader.positions(&Nest::new(&[&x.layout], 0..last).axes, 1, "row").remove(0);
    shader.function("start_of(row: u32) -> u32", &format!("return {start};"));
    let (read, step) = (shader.input(x)?, shader.stride(x.layout.strides[last]));
    shader.function("element(start: u32, k: u32) -> f32", &format!("return {read}(start + k * {step});"));
    let [prepare, value] = passes(&mut shader)?;
    let (rows, len, finish) =
        (shader.number(count), shader.number(len), each(&format!("write(row * len + k, {value});")));
    let body = format!(
        "let row = team_of(group, thread);
        let len = {len};
        let start = start_of(min(row, {rows} - 1u));
        {prepare}
        if row < {rows} {{ {finish} }}"
    );
    shader.run(teams.groups(count), &body).map(|()| result)
}

/// `softmax`, or its logarithm.
pub(super) fn softmax(x: &Array<Gpu>, log: bool) -> Result<Array<Gpu>> {
    by_rows(x, |shader| {
        declare_fold(shader, "greatest", BinaryOp::Maximum, x.dtype);
        let weight = shader.kernel(UnaryKind::Exp, "keep(x - top)");
        let (summary, value) = if log {
            (shader.kernel(UnaryKind::Ln, "total"), "keep(x - top) - summary".to_owned())
        } else {
            ("1.0 / total".to_owned(), format!("{weight} * summary"))
        };
        let (find_top, add_up) = (each("top = maximum(top, x);"), each(&format!("total += {weight};")));
        let prepare = format!(
            "var top = element(start, 0u); {find_top} top = greatest(top, thread);
            var total = 0.0; {add_up} total = sum(total, thread);
            let summary = {summary};"
        );
        Ok([prepare, value])
    })
}

pub(super) fn layer_norm(
    x: &Array<Gpu>,
    gain: &Array<Gpu>,
    bias: &Array<Gpu>,
    eps: f64,
) -> Result<Array<Gpu>> {
    by_rows(x, |shader| {
        let mut at_k =
            |x: &Array<Gpu>| Ok(format!("{}(k * {})", shader.input(x)?, shader.stride(x.layout.strides[0])));
        let (gain, bias): (Result<String>, Result<String>) = (at_k(gain), at_k(bias));
        let eps = shader.constant(Scalar::Float(eps), x.dtype);
        let (add_up, add_squares) =
            (each("total += x;"), each("let gap = keep(x - mean); squares += gap * gap;"));
        let prepare = format!(
            "var total = 0.0; {add_up} let mean = keep(sum(total, thread) / f32(len));
            var squares = 0.0; {add_squares}
            let scale = 1.0 / square_root(sum(squares, thread) / f32(len) + {eps});"
        );
        Ok([prepare, format!("keep(x - mean) * scale * {} + {}", gain?, bias?)])
    })
}
