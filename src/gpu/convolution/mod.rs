//! Convolution and its gradients, as matrix products that read their patches from the operands.
//!
//! As in `matmul`, a workgroup computes a square tile from shared memory. With few rows, as in a depthwise convolution, each
//! invocation computes one result instead. A long sum is cut into parts, whose results are then added.

mod product;

use smallvec::smallvec;

use self::product::Product;
use super::device::Gpu;
use super::limits::ACCESS_WORK;
use super::shader::{GROUP, Shader, working_type};
use super::window::{DEPTH, fits};
use crate::backend::convolution::{Convolution, ConvolutionOp, Finish};
use crate::backend::{Array, Outputs, ReduceOp, UnaryOp};
use crate::dtype::{BinaryOp, DType};
use crate::error::Result;
use crate::storage::AxisSet;

/// The side of a tile, and the terms that it takes in a step.
const SIDE: usize = 64;
const STEP: usize = 16;

/// With fewer rows or columns, a tile would be nearly all padding.
const NARROWEST: usize = 8;

/// This many workgroups keep a large device busy. With fewer, sums are cut into parts of at least `SHALLOWEST` terms.
const MANY_GROUPS: usize = 128;
const SHALLOWEST: usize = 512;

pub(super) fn run(
    op: ConvolutionOp,
    of: &Convolution,
    inputs: &[&Array<Gpu>],
) -> Option<Result<Outputs<Gpu>>> {
    if !fits(inputs, &of.axes) {
        return None;
    }
    let product = Product::new(op, of, [inputs[0], inputs[1]]);
    let results = (product.matrices() * product.rows).saturating_mul(product.columns.len());
    (1..=i32::MAX as usize)
        .contains(&results)
        .then(|| Ok(smallvec![multiply(&product, inputs.get(2).copied())?]))
}

fn multiply(product: &Product<'_>, bias: Option<&Array<Gpu>>) -> Result<Array<Gpu>> {
    let (gpu, dtype, terms) = (product.operands[0].backend(), product.operands[0].dtype, product.terms.len());
    let (matrices, rows, columns) = (product.matrices(), product.rows, product.columns.len());
    let is_tiled = rows.min(columns) >= NARROWEST;
    let groups = if is_tiled {
        matrices * rows.div_ceil(SIDE) * columns.div_ceil(SIDE)
    } else {
        (matrices * rows * columns).div_ceil(GROUP)
    };
    let depth = terms.div_ceil((MANY_GROUPS / groups).max(1)).clamp(SHALLOWEST, DEPTH).next_multiple_of(STEP);
    let parts = terms.div_ceil(depth);
    let is_rectified =
        matches!(product.op, ConvolutionOp::Forward(Finish::Relu) | ConvolutionOp::Transposed(Finish::Relu));
    let working = if dtype.is_float() { DType::F32 } else { dtype };

    let dims = [&[parts][..], &product.dims].concat();
    let (result, mut shader) =
        (gpu.blank(if parts == 1 { dtype } else { working }, &dims)?, Shader::new(gpu));
    shader.output(&result);
    let (lane, mut value) = (working_type(dtype), "sum".to_owned());
    if let Some(bias) = bias.filter(|_| parts == 1) {
        value += &format!(" + {}(channel * {})", shader.input(bias)?, shader.stride(bias.layout.strides[0]));
    }
    if is_rectified && parts == 1 {
        value = shader.value(value);
        value = shader.unary(UnaryOp::Relu, &value, working);
    }
    shader.function(&format!("finish(channel: u32, sum: {lane}) -> {lane}"), &format!("return {value};"));
    product.declare(&mut shader)?;
    let [per_part, deep, all, part_len] =
        [groups, depth, terms, result.len() / parts].map(|value| shader.number(value));
    let kernel = if is_tiled { tiled } else { direct };
    let body = format!(
        "let part = group / {per_part};
        let unit = group % {per_part};
        let start = part * {part_len};
        let begin = part * {deep};
        let end = min(begin + {deep}, {all});
        {}",
        kernel(&mut shader, product, depth.min(terms))
    );
    shader.run(parts * groups, &body)?;
    if parts == 1 {
        return result.reshape(&product.dims);
    }

    let mut total = result.reduce(ReduceOp::Sum, AxisSet::one(0))?.reshape(&product.dims)?.cast(working)?;
    if let Some(bias) = bias {
        total = total.binary(BinaryOp::Add, bias.clone().cast(working)?.reshape(&[bias.len(), 1, 1, 1])?)?;
    }
    if is_rectified { total.unary(UnaryOp::Relu)? } else { total }.cast(dtype)
}

/// The statements with which each invocation adds the terms from `begin` to `end` of one result.
fn direct(shader: &mut Shader<'_>, product: &Product<'_>, depth: usize) -> String {
    shader.add_work(2 * ACCESS_WORK);
    shader.repeats(depth);
    let [matrices, rows, columns] =
        [product.matrices(), product.rows, product.columns.len()].map(|value| shader.number(value));
    let lane = working_type(product.operands[0].dtype);
    format!(
        "let index = unit * {GROUP}u + thread;
        let line = index / {columns};
        if line >= {matrices} * {rows} {{ return; }}
        let matrix = matrix_at(line / {rows});
        let row = line % {rows};
        let column = column_at(index % {columns});
        var term = term_at(begin);
        var sum = {lane}();
        for (var k = begin; k < end; k++) {{
            sum += left(matrix, row, term) * right(matrix, column, term);
            term.z++;
            if term.z == term_lengths().z {{ term.z = 0u; term.y++; }}
            if term.y == term_lengths().y {{ term.y = 0u; term.x++; }}
            if term.x == term_lengths().x {{ term.x = 0u; term.w++; }}
        }}
        store(start, matrix, row, column, sum);"
    )
}

/// As [`direct`], for a tile. Each of the 16 by 16 invocations keeps 4 by 4 sums, and fetches 4 elements of either side for a step.
fn tiled(shader: &mut Shader<'_>, product: &Product<'_>, depth: usize) -> String {
    let (dtype, columns) = (product.operands[0].dtype, product.columns.len());
    // Devices run integer products at a fraction of the rate of floats.
    let term_work = if dtype.is_float() { 1 } else { dtype.element_size().pow(2) / 4 };
    shader.add_work((STEP * 16 * term_work) as u64 + 16 * ACCESS_WORK);
    shader.repeats(depth.div_ceil(STEP));
    // An extra vector spreads one line's terms over the memory banks, if there is room for it.
    let padded_bytes = 2 * STEP * (SIDE + 4) * dtype.element_size().max(4);
    let (pitch, lane) =
        (SIDE / 4 + usize::from(padded_bytes <= shader.gpu.0.limits.workgroup_bytes()), working_type(dtype));
    let (across, down) = (columns.div_ceil(SIDE), product.rows.div_ceil(SIDE));
    let [across, per_matrix, last_row, last_column] =
        [across, across * down, product.rows - 1, columns - 1].map(|value| shader.number(value));
    shader.declare(format_args!(
        "var<workgroup> lefts: array<vec4<{lane}>, {0}>;
        var<workgroup> rights: array<vec4<{lane}>, {0}>;",
        STEP * pitch
    ));
    let four = |text: &dyn Fn(usize) -> String| (0..4).map(text).collect::<String>();
    // Neighbouring invocations read along the spatial axes of the images.
    let in_right = if product.op == ConvolutionOp::ByWeight { "vec2(y, x)" } else { "vec2(x, y)" };
    let declarations = four(&|k| {
        format!(
            "let row{k} = min(row + 4u * y + {k}u, {last_row});
            let column{k} = column_at(min(column + 4u * in_right.x + {k}u, {last_column}));
            var sum{k} = vec4<{lane}>();\n"
        )
    });
    let (lefts, rights) = (
        four(&|k| format!("left(matrix, row{k}, term),")),
        four(&|k| format!("right(matrix, column{k}, term),")),
    );
    let adds = four(&|k| format!("sum{k} += a[{k}] * b;"));
    let steps: String = (0..STEP)
        .map(|term| {
            format!("{{ let a = lefts[y + {0}u]; let b = rights[x + {0}u]; {adds} }}\n", term * pitch)
        })
        .collect();
    let stores = four(&|k| format!("store(start, matrix, row + 4u * y + {k}u, stored, sum{k}[k]);\n"));
    format!(
        "let matrix = matrix_at(unit / {per_matrix});
        let row = unit % {per_matrix} / {across} * {SIDE}u;
        let column = unit % {per_matrix} % {across} * {SIDE}u;
        let x = thread % 16u;
        let y = thread / 16u;
        let in_right = {in_right};
        {declarations}
        for (var first = begin; first < end; first += {STEP}u) {{
            var next_left = vec4<{lane}>();
            var next_right = vec4<{lane}>();
            if first + x < end {{ let term = term_at(first + x); next_left = vec4({lefts}); }}
            if first + in_right.y < end {{ let term = term_at(first + in_right.y); next_right = vec4({rights}); }}
            workgroupBarrier();
            lefts[x * {pitch}u + y] = next_left;
            rights[in_right.y * {pitch}u + in_right.x] = next_right;
            workgroupBarrier();
            {steps}
        }}
        for (var k = 0u; k < 4u; k++) {{
            let stored = column_at(column + 4u * x + k);
            {stores}
        }}"
    )
}
