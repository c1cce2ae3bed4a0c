//! Reductions, as a tree of passes. Each invocation takes a short run, so sums are nearly pairwise, and no
//! loop is long enough for a driver to cut it off.

use super::device::Gpu;
use super::elementwise;
use super::shader::{GROUP, Shader, working_type};
use super::team::{Teams, declare_fold};
use crate::backend::{Array, ReduceOp};
use crate::dtype::{BinaryOp, Comparison, DType, Scalar};
use crate::error::Result;
use crate::storage::AxisSet;
use crate::storage::nest::{Axis, Nest};

/// The most terms that one invocation folds.
const RUN: usize = 32;

/// Adds the statements that make a term of the inputs' values and of `position`, its number within the
/// reduction, and returns it.
type Term<'a> = &'a dyn Fn(&mut Shader<'_>, &[String]) -> String;

pub(super) fn reduce(op: ReduceOp, x: &Array<Gpu>, axes: AxisSet) -> Result<Array<Gpu>> {
    let combine = match op {
        ReduceOp::Prod if x.dtype.is_float() => return product(x, axes),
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

/// Multiplies the significands and adds up the exponents, so that only a result can overflow or underflow.
fn product(x: &Array<Gpu>, axes: AxisSet) -> Result<Array<Gpu>> {
    /// A team of two multiplies at most 64 significands, which stays within range.
    const TEAM: usize = 2;
    let significand: Term<'_> = &|_, values| format!("near_one({})", values[0]);
    let exponent: Term<'_> = &|_, values| format!("f32(nearest_exponent({}))", values[0]);
    let (dims, mut factors, mut axes) = (axes.collapse(x.dims()), x.clone(), axes);
    let mut exponents = x.constant(Array::from_element(0f32))?.broadcast(&dims)?;
    loop {
        let more = fold(BinaryOp::Add, &[&factors], axes, DType::F32, exponent)?;
        exponents = exponents.binary(BinaryOp::Add, more.reshape(&dims)?)?;
        factors = pass(BinaryOp::Mul, &[&factors], axes, DType::F32, significand, TEAM)?;
        axes = AxisSet::one(0);
        if factors.dims()[0] == 1 {
            return elementwise::map(&[&factors.reshape(&dims)?, &exponents], DType::F32, &|_, values| {
                format!("scaled({}, {})", values[0], values[1])
            });
        }
    }
}

/// Folds the terms of inputs of one shape, which is not empty, and leaves `axes` at length 1.
pub(super) fn fold(
    op: BinaryOp,
    inputs: &[&Array<Gpu>],
    axes: AxisSet,
    dtype: DType,
    term: Term<'_>,
) -> Result<Array<Gpu>> {
    let mut partials = pass(op, inputs, axes, dtype, term, GROUP)?;
    while partials.dims()[0] > 1 {
        partials = pass(op, &[&partials], AxisSet::one(0), dtype, &|_, values| values[0].clone(), GROUP)?;
    }
    partials.reshape(&axes.collapse(inputs[0].dims()))
}

/// Gives a matrix with a column of partial results for each result. A team has at most `most_members`.
fn pass(
    op: BinaryOp,
    inputs: &[&Array<Gpu>],
    axes: AxisSet,
    dtype: DType,
    term: Term<'_>,
    most_members: usize,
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
    let mut teams = match (gap(kept.axes.last()), gap(reduced.axes.last())) {
        (Some(across), Some(along)) if across < along => Teams::down_columns(len, count),
        _ => Teams::along_rows(len),
    };
    teams.size = teams.size.min(most_members);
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
    shader.run(teams.groups(parts * count), &body).map(|()| partials)
}
