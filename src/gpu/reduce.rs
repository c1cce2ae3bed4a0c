//! Reductions, as a tree of passes. Each invocation takes a short run, so sums are nearly pairwise, and no
//! loop is long enough for a driver to cut it off.

use super::device::Gpu;
use super::shader::{Shader, working_type};
use super::team::{Teams, declare_fold};
use crate::backend::{Array, ReduceOp};
use crate::dtype::{BinaryOp, Comparison, DType, Scalar};
use crate::error::Result;
use crate::storage::nest::{Axis, Nest};
use crate::storage::{AxisSet, Dims};

/// The most terms that one invocation folds.
const RUN: usize = 32;

/// Adds the statements that make a term of the inputs' values and of `position`, its number within the
/// reduction, and returns it.
type Term<'a> = &'a dyn Fn(&mut Shader<'_>, &[String]) -> String;

pub(super) fn reduce(op: ReduceOp, x: &Array<Gpu>, axes: AxisSet) -> Result<Array<Gpu>> {
    let combine = match op {
        ReduceOp::Sum => BinaryOp::Add,
        ReduceOp::Prod => BinaryOp::Mul,
        ReduceOp::Max | ReduceOp::ArgMax | ReduceOp::Any => BinaryOp::Maximum,
        ReduceOp::Min | ReduceOp::ArgMin | ReduceOp::All => BinaryOp::Minimum,
    };
    let finds = matches!(op, ReduceOp::ArgMax | ReduceOp::ArgMin);
    let dtype = if finds { x.dtype } else { op.output(x.dtype) };
    let folded = fold(combine, &[x], axes, dtype, &|shader, values| shader.cast(&values[0], x.dtype, dtype))?;
    if !finds {
        return Ok(folded);
    }
    // The extreme is NaN if any element is.
    let hit = |shader: &mut Shader<'_>, values: &[String]| {
        let is_extreme = shader.compare(Comparison::Equal, &values[0], &values[1], dtype);
        let is_nan = shader.compare(Comparison::NotEqual, &values[0], &values[0], dtype);
        format!("select(0xffffffffu, position, {is_extreme} | {is_nan})")
    };
    fold(BinaryOp::Minimum, &[x, &folded.broadcast(x.dims())?], axes, DType::U32, &hit)?.cast(DType::I64)
}

/// Folds the terms of inputs of one shape, which is not empty, and leaves `axes` at length 1.
pub(super) fn fold(
    op: BinaryOp,
    inputs: &[&Array<Gpu>],
    axes: AxisSet,
    dtype: DType,
    term: Term<'_>,
) -> Result<Array<Gpu>> {
    let (gpu, dims) = (inputs[0].backend(), inputs[0].dims());
    let layouts: Vec<_> = inputs.iter().map(|x| &x.layout).collect();
    let [kept, reduced] = [false, true]
        .map(|side| Nest::new(&layouts, (0..dims.len()).filter(|&axis| axes.contains(axis) == side)));
    let (count, len) = (kept.len(), reduced.len());
    gpu.check_len(&[count])?;
    gpu.check_len(&[len])?;
    // Neighbouring invocations read along the axis on which an input moves least.
    let gap = |axis: Option<&Axis>| {
        axis.and_then(|axis| axis.strides.iter().map(|stride| stride.unsigned_abs()).max())
    };
    let teams = match (gap(kept.axes.last()), gap(reduced.axes.last())) {
        (Some(across), Some(along)) if across < along => Teams::down_columns(len, count),
        _ => Teams::along_rows(len),
    };
    let parts = len.div_ceil(teams.size * RUN);
    let partials = gpu.blank(dtype, &[parts, count])?;

    let (mut shader, working) = (Shader::new(gpu), working_type(dtype));
    shader.output(&partials);
    teams.declare(&mut shader);
    shader.repeats(len.div_ceil(teams.size).min(RUN));
    declare_fold(&mut shader, "fold", op, dtype);
    let mut starts = shader.positions(&kept.axes, inputs.len(), "result");
    starts.resize(2, "0u".to_owned());
    shader.function("starts(result: u32) -> vec2<u32>", &format!("return vec2({});", starts.join(", ")));
    let mut values = shader.positions(&reduced.axes, inputs.len(), "position");
    for (k, (value, x)) in values.iter_mut().zip(inputs).enumerate() {
        let read = shader.input(x)?;
        *value = shader.value(format_args!("{read}(start[{k}] + {value})"));
    }
    let term = term(&mut shader, &values);
    shader
        .function(&format!("term(start: vec2<u32>, position: u32) -> {working}"), &format!("return {term};"));
    let identity = match op {
        BinaryOp::Add => shader.constant(Scalar::Float(-0.0), dtype),
        BinaryOp::Mul => shader.constant(Scalar::Signed(1), dtype),
        _ => "term(start, first)".to_owned(),
    };
    let [results, terms, units] = [count, len, parts * count].map(|value| shader.number(value));
    let body = format!(
        "let team = team_of(group, thread);
        let unit = min(team, {units} - 1u);
        let start = starts(unit % {results});
        let first = unit / {results} * team_size() * {RUN}u;
        let end = min(first + team_size() * {RUN}u, {terms});
        var total = {identity};
        for (var position = first + member_of(thread); position < end; position += team_size()) {{
            total = fold_pair(total, term(start, position));
        }}
        total = fold(total, thread);
        if team == unit && member_of(thread) == 0u {{ write(unit, total); }}"
    );
    shader.run(teams.groups(parts * count), &body)?;

    let dims: Dims = axes.collapse(dims);
    if parts == 1 {
        return partials.reshape(&dims);
    }
    fold(op, &[&partials], AxisSet::one(0), dtype, &|_, values| values[0].clone())?.reshape(&dims)
}
