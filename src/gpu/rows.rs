//! The shader behind the kernels that map each row to a row, with a team of invocations for each.

use super::device::Gpu;
use super::shader::Shader;
use super::team::{Teams, declare_fold};
use crate::backend::Array;
use crate::dtype::BinaryOp;
use crate::error::Result;
use crate::storage::nest::Nest;

/// The longest row that one team adds accurately.
const LONGEST: usize = 1 << 16;

/// Whether the rows of `x` are short enough for [`by_rows`].
pub(super) fn fit(x: &Array<Gpu>) -> bool {
    x.dims()[x.rank() - 1] <= LONGEST
}

/// Runs `statement` on this invocation's share of the row, with each element as `x` and its place as `k`.
pub(super) fn each(statement: &str) -> String {
    format!(
        "for (var k = member_of(thread); k < len; k += team_size()) {{ let x = element(start, k); {statement} }}"
    )
}

/// Returns an expression for element `k` of the team's row of a further operand, which has the shape of the first or
/// that of one row.
pub(super) fn operand(shader: &mut Shader<'_>, name: &str, x: &Array<Gpu>) -> Result<String> {
    let last = x.rank() - 1;
    let start = shader.positions(&Nest::new(&[&x.layout], 0..last).axes, 1, "row").remove(0);
    let (read, step) = (shader.input(x)?, shader.stride(x.layout.strides[last]));
    shader.function(
        &format!("{name}_at(row: u32, k: u32) -> f32"),
        &format!("return {read}({start} + k * {step});"),
    );
    Ok(format!("{name}_at(source, k)"))
}

/// `passes` returns the statements before the last pass, and the result for an element. They may call
/// `sum(value, thread)` and `greatest(value, thread)` over the team.
pub(super) fn by_rows(
    x: &Array<Gpu>,
    passes: impl FnOnce(&mut Shader<'_>) -> Result<[String; 2]>,
) -> Result<Array<Gpu>> {
    let (gpu, last) = (x.backend(), x.rank() - 1);
    let (len, result) = (x.dims()[last], gpu.blank(x.dtype, x.dims())?);
    let (mut shader, teams, count) = (Shader::new(gpu), Teams::along_rows(len), x.len() / len);
    shader.output(&result);
    teams.declare(&mut shader);
    declare_fold(&mut shader, "sum", BinaryOp::Add, x.dtype);
    declare_fold(&mut shader, "greatest", BinaryOp::Maximum, x.dtype);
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
        let source = min(row, {rows} - 1u);
        let start = start_of(source);
        {prepare}
        if row < {rows} {{ {finish} }}"
    );
    shader.run(teams.groups(count), &body).map(|()| result)
}
