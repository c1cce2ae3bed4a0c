//! Attention and its gradients, each as a weighted sum of rows.
//!
//! A team of invocations owns one row of a result, which belongs to a query or to a key. It walks the other side a tile at
//! a time: each member finds one weight and shares it, and then adds the tile's weighted rows to its own columns.

use smallvec::smallvec;

use super::device::Gpu;
use super::limits::ACCESS_WORK;
use super::shader::{GROUP, Shader};
use crate::backend::attention::{Attention, AttentionOp, Operands, Sizes, swap_heads};
use crate::backend::{Array, Outputs, UnaryKind};
use crate::dtype::{DType, Scalar};
use crate::error::Result;
use crate::storage::nest::Nest;

/// The members of a team, and so the length of a tile.
const TEAM: usize = 64;

/// The longest head. A member keeps a sum in a variable for every [`TEAM`] columns.
const MOST_COLUMNS: usize = 1024;

/// The terms in one round of a loop.
const UNROLLED: usize = 8;

/// Some drivers cut an invocation's loops off after 65,535 rounds in all.
const MOST_ROUNDS: usize = 60_000;

/// What a shader adds up.
#[derive(Clone, Copy, PartialEq)]
enum Sum {
    /// The values, by the weights. With totals, those follow in two more columns.
    Result {
        with_totals: bool,
    },
    ByQueries,
    ByKeys,
    ByValues,
}

/// Gives `None` for the gradient by a mask, and for what is beyond the device's limits.
pub(super) fn run(op: AttentionOp, of: Attention, inputs: &[&Array<Gpu>]) -> Option<Result<Outputs<Gpu>>> {
    let is_forward = matches!(op, AttentionOp::Forward | AttentionOp::ForwardWithTotals);
    let (given, rest) = inputs.split_at(if is_forward { 0 } else { 2 });
    let (gpu, operands) = (inputs[0].backend(), Operands::new(rest));
    let sizes @ Sizes { queries, keys, dim, value_dim, .. } = operands.sizes();
    let longest = if is_forward { keys } else { keys.max(queries * sizes.group_len()) };
    let rounds = longest.div_ceil(TEAM).saturating_mul((dim + value_dim + 2 * TEAM) / UNROLLED + 5);
    let fits = dim.max(value_dim) <= MOST_COLUMNS
        && rounds <= MOST_ROUNDS
        && inputs.len() < gpu.0.limits.storage_buffers();
    if !fits || op == AttentionOp::BackwardWithMask || !inputs.iter().all(|x| gpu.has(x.dtype)) {
        return None;
    }
    let add_up = |sum| add_up(sum, of, &operands, given);
    Some((|| match op {
        AttentionOp::Forward => Ok(smallvec![add_up(Sum::Result { with_totals: false })?]),
        AttentionOp::ForwardWithTotals => {
            let both = add_up(Sum::Result { with_totals: true })?;
            let part = |(start, len)| both.clone().narrow(both.rank() - 1, start, len).contiguous();
            [(0, value_dim), (value_dim, 2)].into_iter().map(part).collect()
        }
        _ => [Sum::ByQueries, Sum::ByKeys, Sum::ByValues].into_iter().map(add_up).collect(),
    })())
}

/// Runs `statement` with `k` from 0 to `len`.
fn unrolled(len: usize, statement: &str) -> String {
    let at = |k: String| format!("{{ let k = {k}; {statement} }}");
    let round: String = (0..UNROLLED).map(|k| at(format!("first + {k}u"))).collect();
    let whole = len / UNROLLED * UNROLLED;
    let tail: String = (whole..len).map(|k| at(format!("{k}u"))).collect();
    format!("for (var first = 0u; first < {whole}u; first += {UNROLLED}u) {{ {round} }} {tail}")
}

/// Declares `<name>_row(member, head, row)`, where that row starts, and `<name>_at(start, column)`.
fn declare_operand(shader: &mut Shader<'_>, name: &str, x: &Array<Gpu>) -> Result<()> {
    let (axis, read) = (x.rank() - 3, shader.input(x)?);
    let [head, row, column] = [0, 1, 2].map(|k| shader.stride(x.layout.strides[axis + k]));
    let start = shader.positions(&Nest::new(&[&x.layout], 0..axis).axes, 1, "member").remove(0);
    shader.function(
        &format!("{name}_row(member: u32, head: u32, row: u32) -> u32"),
        &format!("return {start} + head * {head} + row * {row};"),
    );
    let mut element = format!("{read}(start + column * {column})");
    if x.dtype == DType::Bool {
        element = format!("select(hidden(), 0.0, {element})");
    }
    shader.function(&format!("{name}_at(start: u32, column: u32) -> f32"), &format!("return {element};"));
    Ok(())
}

/// Declares the operands, and `score(member, head, query, key)`, which is `hidden()` if the query does not see the key.
fn declare_scores(shader: &mut Shader<'_>, of: Attention, operands: &Operands<'_, Gpu>) -> Result<()> {
    let (sizes, mask) = (operands.sizes(), operands.whole_mask()?);
    shader.function("hidden() -> f32", "return opaque(SIGN | INFINITY);");
    shader.function("is_hidden(x: f32) -> bool", "return bitcast<u32>(x) == (SIGN | INFINITY);");
    let weight = shader.kernel(UnaryKind::Exp, "keep(score - greatest)");
    shader.function(
        "power_of(score: f32, greatest: f32) -> f32",
        &format!("return select({weight}, 0.0, is_hidden(score));"),
    );
    for (name, x) in [("q", operands.q), ("k", operands.k), ("v", operands.v)] {
        declare_operand(shader, name, x)?;
    }
    let numbers = [
        ("HEADS", sizes.heads),
        ("GROUP_LEN", sizes.group_len()),
        ("QUERIES", sizes.queries),
        ("KEYS", sizes.keys),
    ];
    // Without the causal rule, the first query's own key is past the last.
    for (name, value) in numbers.into_iter().chain([("LEAD", if of.causal { 0 } else { sizes.queries })]) {
        let value = shader.number(value);
        shader.function(&format!("{name}() -> u32"), &format!("return {value};"));
    }
    let scale = shader.constant(Scalar::Float(of.scale), DType::F32);
    shader.function("SCALE() -> f32", &format!("return {scale};"));
    shader.function(
        "keys_seen_by(query: u32) -> u32",
        "return min(max(KEYS() + LEAD() + query + 1u, QUERIES()) - QUERIES(), KEYS());",
    );
    let mut bias = "0.0";
    if let Some(mask) = &mask {
        declare_operand(shader, "mask", mask)?;
        bias = "mask_at(mask_row(member, head, query), key)";
    }
    let dot = unrolled(sizes.dim, "total += q_at(q, k) * k_at(other, k);");
    let score = format!(
        "if key >= keys_seen_by(query) {{ return hidden(); }}
        let bias = {bias};
        if is_hidden(bias) {{ return hidden(); }}
        let q = q_row(member, head, query); let other = k_row(member, head / GROUP_LEN(), key);
        var total = 0.0; {dot}
        return keep(total * SCALE()) + bias;"
    );
    shader.function("score(member: u32, head: u32, query: u32, key: u32) -> f32", &score);
    Ok(())
}

/// Declares `weight` and `by_score`, with the arguments of `score`. `given` are the first operands of the backward op.
fn declare_gradients(shader: &mut Shader<'_>, value_dim: usize, given: &[&Array<Gpu>]) -> Result<()> {
    for (name, &x) in ["g", "totals"].into_iter().zip(given) {
        declare_operand(shader, name, &swap_heads(x.clone()))?;
    }
    shader.function(
        "weight(member: u32, head: u32, query: u32, key: u32) -> f32",
        "let totals = totals_row(member, head, query);
        return times(power_of(score(member, head, query, key), totals_at(totals, 0u)), totals_at(totals, 1u));",
    );
    let dot = unrolled(value_dim, "total += times(g_at(g, k), v_at(v, k));");
    let by_score = format!(
        "let own = weight(member, head, query, key);
        if size_bits(own) == 0u {{ return 0.0; }}
        let g = g_row(member, head, query); let v = v_row(member, head / GROUP_LEN(), key);
        var total = 0.0; {dot}
        return times(own, total - totals_at(totals_row(member, head, query), 2u)) * SCALE();"
    );
    shader.function("by_score(member: u32, head: u32, query: u32, key: u32) -> f32", &by_score);
    Ok(())
}

fn add_up(
    sum: Sum,
    of: Attention,
    operands: &Operands<'_, Gpu>,
    given: &[&Array<Gpu>],
) -> Result<Array<Gpu>> {
    let (sizes, gpu) = (operands.sizes(), operands.q.backend());
    let Sizes { heads, groups, queries, keys, dim, value_dim, .. } = sizes;
    // The result's last axes, the operand whose rows are added, and the function that weighs them.
    let (last, source, weigh) = match sum {
        Sum::Result { with_totals } => {
            ([queries, heads, value_dim + 2 * usize::from(with_totals)], "v", "score")
        }
        Sum::ByQueries => ([heads, queries, dim], "k", "by_score"),
        Sum::ByKeys => ([groups, keys, dim], "q", "by_score"),
        Sum::ByValues => ([groups, keys, value_dim], "g", "weight"),
    };
    let result = gpu.blank(DType::F32, &operands.dims_with(&last))?;
    let (is_forward, owns_keys) =
        (matches!(sum, Sum::Result { .. }), matches!(sum, Sum::ByKeys | Sum::ByValues));
    let (columns, rows, teams) =
        (if is_forward { value_dim } else { last[2] }, result.len() / last[2], GROUP / TEAM);

    let mut shader = Shader::new(gpu);
    shader.output(&result);
    declare_scores(&mut shader, of, operands)?;
    if !is_forward {
        declare_gradients(&mut shader, value_dim, given)?;
    }
    shader.declare(format_args!(
        "var<workgroup> scores: array<f32, {GROUP}>; var<workgroup> weights: array<f32, {GROUP}>;
        var<workgroup> starts: array<u32, {GROUP}>;"
    ));
    let others = if owns_keys { queries * sizes.group_len() } else { keys };
    shader.repeats(others.div_ceil(TEAM));
    shader.add_work(2 * ACCESS_WORK * (dim + value_dim) as u64);
    let [count, outer, inner, others] = [rows, last[0], last[1], others].map(|value| shader.number(value));

    // A team's row is `[member, major, minor]` of the result, and `other` counts along the other side.
    let pair = match sum {
        Sum::Result { .. } => "let head = minor; let query = major; let key = other;",
        Sum::ByQueries => "let head = major; let query = minor; let key = other;",
        _ => {
            "let head = major * GROUP_LEN() + other % GROUP_LEN(); let query = other / GROUP_LEN(); let key = minor;"
        }
    };
    let source_row = if owns_keys { "member, head, query" } else { "member, head / GROUP_LEN(), key" };
    // The tiles that the causal rule hides from every team of the workgroup are left out.
    let (lowest, highest) =
        (format!("(group * {teams}u)"), format!("min(group * {teams}u + {}u, {count} - 1u)", teams - 1));
    let place = |row: &str| if is_forward { format!("({row} / {inner})") } else { row.to_owned() };
    let (lowest, highest, len) = (place(&lowest), place(&highest), if is_forward { &outer } else { &inner });
    let wraps = format!("{lowest} / {len} != {highest} / {len}");
    let (start, end) = if owns_keys {
        let first_query = format!("max({lowest} % {len} + QUERIES(), KEYS() + LEAD()) - KEYS() - LEAD()");
        (format!("select(({first_query}) * GROUP_LEN(), 0u, {wraps})"), others.clone())
    } else {
        ("0u".to_owned(), format!("select(keys_seen_by({highest} % {len}), KEYS(), {wraps})"))
    };

    let each_sum = |statement: &str| -> String {
        let at = |k| {
            statement.replace("SUM", &format!("sum{k}")).replace("COLUMN", &format!("(lane + {}u)", k * TEAM))
        };
        (0..columns.div_ceil(TEAM)).map(at).collect()
    };
    let online_softmax = format!(
        "scores[thread] = own;
        workgroupBarrier();
        let before = greatest; {}
        let decay = power_of(before, greatest);
        total *= decay; {} own = power_of(own, greatest);",
        unrolled(TEAM, "greatest = maximum(greatest, scores[team + k]);"),
        each_sum("SUM *= decay;")
    );
    let add_row = each_sum(&format!(
        "SUM += times(factor, {source}_at(starts[team + k], min(COLUMN, {}u)));",
        columns - 1
    ));
    let add_tile = unrolled(TEAM, &format!("let factor = weights[team + k]; total += factor; {add_row}"));
    let mut finish =
        each_sum(&format!("if COLUMN < {columns}u {{ write(row * {}u + COLUMN, SUM * factor); }}", last[2]));
    if columns < last[2] {
        finish += &format!(
            "if lane < 2u {{ write(row * {}u + {columns}u + lane, select(factor, greatest, lane == 0u)); }}",
            last[2]
        );
    }
    let body = format!(
        "let lane = thread % {TEAM}u; let team = thread - lane; let row = group * {teams}u + thread / {TEAM}u;
        let at = min(row, {count} - 1u);
        let minor = at % {inner}; let major = at / {inner} % {outer}; let member = at / {inner} / {outer};
        var greatest = opaque(0xff7fffffu); var total = 0.0; {declare_sums}
        let end = {end};
        for (var tile = {start}; tile < end; tile += {TEAM}u) {{
            let other = min(tile + lane, {others} - 1u); {pair}
            var own = {nothing};
            if tile + lane < {others} {{ own = {weigh}(member, head, query, key); }}
            {rescale}
            weights[thread] = own; starts[thread] = {source}_row({source_row});
            workgroupBarrier();
            {add_tile}
            workgroupBarrier();
        }}
        let factor = {factor};
        if row < {count} {{ {finish} }}",
        declare_sums = each_sum("var SUM = 0.0;"),
        nothing = if is_forward { "hidden()" } else { "0.0" },
        rescale = if is_forward { &online_softmax } else { "" },
        factor = if is_forward { "select(divide(1.0, total), 0.0, size_bits(total) == 0u)" } else { "1.0" },
    );
    shader.run(rows.div_ceil(teams), &body).map(|()| result)
}
