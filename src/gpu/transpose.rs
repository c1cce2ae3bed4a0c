//! A transposing copy through shared memory, so that both its reads and its writes are in runs.

use super::device::Gpu;
use super::shader::{GROUP, Shader, working_type};
use crate::backend::Array;
use crate::error::Result;
use crate::storage::nest::Nest;

const SIDE: usize = 32;

/// Copies `value` to `target`, if the two are contiguous along different long axes.
pub(super) fn copy(target: &Array<Gpu>, value: &Array<Gpu>) -> Option<Result<()>> {
    let mut axes = Nest::new(&[&value.layout, &target.layout], 0..value.rank()).axes;
    let columns = axes.pop().filter(|axis| axis.len >= SIDE && axis.strides[0].unsigned_abs() > 1)?;
    let rows = axes.remove(axes.iter().position(|axis| axis.len >= SIDE && axis.strides[0] == 1)?);
    let mut shader = Shader::new(target.backend());
    let read = match shader.input(value) {
        Ok(read) => read,
        Err(error) => return Some(Err(error)),
    };
    shader.output(target);
    shader.repeats(SIDE * SIDE / GROUP);
    let starts = shader.positions(&axes, 2, "plane");
    shader
        .function("starts(plane: u32) -> vec2<u32>", &format!("return vec2({}, {});", starts[0], starts[1]));
    // The extra column spreads a column's elements over the memory banks.
    shader.declare(format_args!(
        "var<workgroup> tile: array<array<{}, {}>, {SIDE}>;",
        working_type(value.dtype),
        SIDE + 1
    ));

    let tiles = [rows, columns].map(|axis| axis.len.div_ceil(SIDE));
    let [height, width, down, across] =
        [rows.len, columns.len, tiles[0], tiles[1]].map(|len| shader.number(len));
    let [from_step, row_step, column_step] =
        [columns.strides[0], rows.strides[1], columns.strides[1]].map(|stride| shader.stride(stride));
    let lines = || (0..SIDE).step_by(GROUP / SIDE).map(|line| format!("(y + {line}u)"));
    let reads: String = lines()
        .map(|y| format!("tile[{y}][x] = {read}(start.x + min(row + x, {height} - 1u) + min(column + {y}, {width} - 1u) * {from_step});\n"))
        .collect();
    let writes: String = lines()
        .map(|y| {
            format!(
                "if row + {y} < {height} && column + x < {width} {{
                    write(start.y + (row + {y}) * {row_step} + (column + x) * {column_step}, tile[x][{y}]);
                }}"
            )
        })
        .collect();
    let body = format!(
        "let start = starts(group / {across} / {down});
        let row = group / {across} % {down} * {SIDE}u;
        let column = group % {across} * {SIDE}u;
        let x = thread % {SIDE}u;
        let y = thread / {SIDE}u;
        {reads} workgroupBarrier(); {writes}"
    );
    Some(shader.run(value.len() / rows.len / columns.len * tiles[0] * tiles[1], &body))
}
