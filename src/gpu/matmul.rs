//! Batched matrix products. A workgroup computes a square tile, a few terms at a time from shared memory, and
//! each of its 16 by 16 invocations keeps a block of the sums in registers.

use super::device::Gpu;
use super::limits::ACCESS_WORK;
use super::reduce;
use super::shader::{GROUP, Shader, working_type};
use crate::backend::{Array, ReduceOp};
use crate::dtype::{BinaryOp, DType};
use crate::error::Result;
use crate::storage::nest::Nest;
use crate::storage::{AxisSet, Dims};

/// The most terms that one dispatch adds in a chain. Longer sums are halved, for accuracy and for the drivers
/// that cut long loops off.
const DEPTH: usize = 1 << 14;

/// With at least this many tiles, a product keeps a large device busy.
const MANY_TILES: usize = 128;

/// With fewer tiles, long sums are cut into a batch of parts, each of at least this many terms.
const SHALLOWEST: usize = 512;

/// The product of operands with one working dtype, in that or in their own.
pub(super) fn product(a: &Array<Gpu>, b: &Array<Gpu>, dtype: DType) -> Result<Array<Gpu>> {
    let (last, working) = (a.rank() - 1, a.dtype.working());
    let (m, k, n) = (a.dims()[last - 1], a.dims()[last], b.dims()[last]);
    let mut dims = Dims::from_slice(a.dims());
    dims[last] = n;
    if a.len() == 0 || b.len() == 0 {
        return a.zeros(&[])?.cast(dtype)?.broadcast(&dims)?.contiguous();
    }
    // A tile would be nearly all padding.
    if m.min(n) <= 2 || m * n <= 64 {
        let mut terms = Dims::from_slice(a.dims());
        terms.push(n);
        let (a, b) = (
            a.clone().unsqueeze(last + 1).broadcast(&terms)?,
            b.clone().unsqueeze(last - 1).broadcast(&terms)?,
        );
        let term = |shader: &mut Shader<'_>, values: &[String]| {
            shader.binary(BinaryOp::Mul, &values[0], &values[1], working)
        };
        return reduce::fold(BinaryOp::Add, &[&a, &b], AxisSet::one(last), working, &term)?
            .reshape(&dims)?
            .cast(dtype);
    }
    let batch = Nest::new(&[&a.layout, &b.layout], 0..last - 1);
    let tiles = |side: usize| m.div_ceil(side) * n.div_ceil(side);
    let parts = (MANY_TILES / (batch.len() * tiles(64))).min(k / SHALLOWEST);
    if k > DEPTH && parts <= 1 || parts > 1 && k % parts != 0 {
        let cut = if parts > 1 { k / parts * parts } else { k / 2 };
        let side = |first, len| {
            product(&a.clone().narrow(last, first, len), &b.clone().narrow(last - 1, first, len), working)
        };
        return side(0, cut)?.binary(BinaryOp::Add, side(cut, k - cut)?)?.cast(dtype);
    }
    if parts > 1 {
        let split = |x: &Array<Gpu>, axis: usize| {
            let mut dims = Dims::from_slice(x.dims());
            dims[axis] = k / parts;
            dims.insert(axis, parts);
            x.clone().reshape(&dims).map(|x| x.move_axis(axis, 0))
        };
        let partials = product(&split(a, last)?, &split(b, last - 1)?, working)?;
        return partials.reduce(ReduceOp::Sum, AxisSet::one(0))?.reshape(&dims)?.cast(dtype);
    }
    let result = a.backend().blank(dtype, &dims)?;
    let side =
        if m.min(n) > 64 && batch.len() * tiles(128) >= MANY_TILES && dtype.is_float() { 128 } else { 64 };
    // Each invocation fetches four elements of either side for a step.
    let (depth, blocks, lane) = (4 * GROUP / side, side / 64, working_type(dtype));
    // An extra vector spreads one line's terms over the memory banks, if there is room for it.
    let padded_bytes = 2 * depth * (side + 4) * working.element_size();
    let pitch = side / 4 + usize::from(padded_bytes <= a.backend().0.limits.workgroup_bytes());

    let mut shader = Shader::new(a.backend());
    // Devices compose a 64-bit product of several instructions, and run each at a fraction of the rate of floats.
    let term_work = match working {
        DType::F32 => 1,
        DType::I64 => 16,
        _ => 4,
    };
    shader.add_work((depth * 16 * blocks * blocks) as u64 * term_work + 6 * ACCESS_WORK);
    shader.repeats(k.div_ceil(depth));
    shader.output(&result);
    let starts = shader.positions(&batch.axes, 2, "matrix");
    shader.function("starts(matrix: u32) -> vec2<u32>", &format!("return vec2({});", starts.join(", ")));
    let terms = shader.number(k);
    let left = declare_side(&mut shader, "left", a, [last - 1, last], [side, pitch], &terms)?;
    let right = declare_side(&mut shader, "right", b, [last, last - 1], [side, pitch], &terms)?;

    let [rows, columns, across, per_matrix] =
        [m, n, n.div_ceil(side), tiles(side)].map(|value| shader.number(value));
    // An invocation's rows, and its columns, are `blocks` runs of four, 64 apart.
    let sums = || (0..4 * blocks).flat_map(|row| (0..blocks).map(move |block| (row, block)));
    let declarations: String =
        sums().map(|(row, block)| format!("var sum{row}_{block} = vec4<{lane}>();\n")).collect();
    let step = |term: usize| {
        let at = |block: usize| term * pitch + 16 * block;
        let reads = (0..blocks).map(|block| {
            format!("let a{block} = left[y + {0}u]; let b{block} = right[x + {0}u];\n", at(block))
        });
        let adds =
            sums().map(|(row, block)| format!("sum{row}_{block} += a{}[{}] * b{block};\n", row / 4, row % 4));
        format!("{{ {} }}", reads.chain(adds).collect::<String>())
    };
    let steps: String = (0..depth).map(step).collect();
    let store = |(row, block): (usize, usize)| {
        format!(
            "store(matrix, row + 4u * y + {}u, column + 4u * x + {}u, sum{row}_{block});\n",
            row / 4 * 64 + row % 4,
            64 * block
        )
    };
    let lanes: String = (0..4)
        .map(|k| format!("if column + {k}u < {columns} {{ write(at + {k}u, sums[{k}]); }}\n"))
        .collect();
    shader.function(
        &format!("store(matrix: u32, row: u32, column: u32, sums: vec4<{lane}>)"),
        &format!("let at = (matrix * {rows} + row) * {columns} + column; if row < {rows} {{ {lanes} }}"),
    );
    let stores: String = sums().map(store).collect();
    // The next step's elements are fetched before this step's are multiplied, which hides their latency.
    let body = format!(
        "let matrix = group / {per_matrix};
        let start = starts(matrix);
        let row = group % {per_matrix} / {across} * {side}u;
        let column = group % {per_matrix} % {across} * {side}u;
        let x = thread % 16u;
        let y = thread / 16u;
        let in_left = {left};
        let in_right = {right};
        {declarations}
        var next_left = fetch_left(start.x, row + 4u * in_left.x, in_left.y);
        var next_right = fetch_right(start.y, column + 4u * in_right.x, in_right.y);
        for (var first = {depth}u; first < {terms} + {depth}u; first += {depth}u) {{
            left[in_left.y * {pitch}u + in_left.x] = next_left;
            right[in_right.y * {pitch}u + in_right.x] = next_right;
            workgroupBarrier();
            next_left = fetch_left(start.x, row + 4u * in_left.x, first + in_left.y);
            next_right = fetch_right(start.y, column + 4u * in_right.x, first + in_right.y);
            {steps}
            workgroupBarrier();
        }}
        {stores}"
    );
    shader.run(batch.len() * tiles(side), &body).map(|()| result)
}

/// Declares one side's shared memory, `name`, and `fetch_<name>(start, line, term)`, which reads one term of
/// four lines: rows of the left, or columns of the right. Returns which four, and which term, an invocation takes.
fn declare_side(
    shader: &mut Shader<'_>,
    name: &str,
    x: &Array<Gpu>,
    [lines, terms]: [usize; 2],
    [side, pitch]: [usize; 2],
    depth: &str,
) -> Result<String> {
    let (read, lane, fours) = (shader.input(x)?, working_type(x.dtype), side / 4);
    let (last, [line_step, term_step]) = (
        shader.number(x.dims()[lines] - 1),
        [lines, terms].map(|axis| shader.stride(x.layout.strides[axis])),
    );
    let elements: Vec<_> =
        (0..4).map(|k| format!("{read}(at + min(line + {k}u, {last}) * {line_step})")).collect();
    shader.declare(format_args!(
        "var<workgroup> {name}: array<vec4<{lane}>, {}>;
        fn fetch_{name}(start: u32, line: u32, term: u32) -> vec4<{lane}> {{
            if term >= {depth} {{ return vec4<{lane}>(); }}
            let at = start + term * {term_step};
            return vec4({});
        }}",
        GROUP / fours * pitch,
        elements.join(", ")
    ));
    // Neighbouring invocations read along the axis on which the elements lie closer.
    Ok(if x.layout.strides[terms].unsigned_abs() < x.layout.strides[lines].unsigned_abs() {
        format!("vec2(thread / {0}u, thread % {0}u)", GROUP / fours)
    } else {
        format!("vec2(thread % {fours}u, thread / {fours}u)")
    })
}
