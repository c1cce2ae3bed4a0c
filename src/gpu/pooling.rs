//! Pooling, and its gradients. An invocation computes one result, so a gradient looks for the windows that hold its position.

use smallvec::smallvec;

use super::device::Gpu;
use super::limits::ACCESS_WORK;
use super::shader::{GROUP, Shader, working_type};
use super::window::{DEPTH, declare_axes, declare_operand, declare_split, declare_triple, fits};
use crate::backend::pooling::{Counted, PoolOp};
use crate::backend::window::{WindowAxes, WindowAxis};
use crate::backend::{Array, Outputs};
use crate::dtype::{BinaryOp, Convert, DType, Scalar};
use crate::error::Result;

/// The most taps of a window that fall on the input.
fn taps(axis: &WindowAxis) -> usize {
    axis.size.min(axis.input)
}

/// The most windows that overlap a position.
fn overlaps(axis: &WindowAxis) -> usize {
    axis.output.min((axis.size - 1) * axis.dilation / axis.stride + 1)
}

fn steps(axes: &WindowAxes, along: fn(&WindowAxis) -> usize) -> usize {
    axes.iter().map(along).fold(1, usize::saturating_mul)
}

pub(super) fn run(op: PoolOp, inputs: &[&Array<Gpu>]) -> Option<Result<Outputs<Gpu>>> {
    use PoolOp::{AtMax, Max, MaxBackward, Mean, MeanBackward};

    let (Max(axes) | MaxBackward(axes) | AtMax(axes) | Mean(axes, _) | MeanBackward(axes, _)) = op;
    let dims = op.result_dims(inputs[0].dims());
    let is_short = |along| steps(&axes, along) <= DEPTH;
    let each_is_short = |along: fn(&WindowAxis) -> usize| axes.iter().all(|axis| along(axis) <= DEPTH);
    let counted_fits = |counted: &Counted| counted.iter().all(|&(_, after)| i32::try_from(after).is_ok());
    let y = match op {
        _ if !fits(inputs, &axes) || dims.contains(&0) => return None,
        Mean(_, counted) | MeanBackward(_, counted) if !counted_fits(&counted) => return None,
        Max(_) | Mean(..) if is_short(taps) => separable(op, inputs[0]),
        MeanBackward(..) if is_short(overlaps) => separable(op, inputs[0]),
        Max(_) | Mean(..) if each_is_short(taps) => by_axis(op, &axes, inputs[0]),
        MeanBackward(..) if each_is_short(overlaps) => by_axis(op, &axes, inputs[0]),
        MaxBackward(_) if is_short(taps) && is_short(overlaps) => max_backward(&axes, inputs[0], inputs[1]),
        AtMax(_) if is_short(taps) => at_max(&axes, inputs[0], inputs[1]),
        _ => return None,
    };
    Some(y.map(|y| smallvec![y]))
}

/// Runs a separable op along one axis at a time, which shortens its loops.
fn by_axis(op: PoolOp, axes: &WindowAxes, x: &Array<Gpu>) -> Result<Array<Gpu>> {
    let wide = x.clone().cast(if x.dtype.is_float() { DType::F32 } else { x.dtype })?;
    let along = |x: Array<Gpu>, axis: usize| {
        let whole = |other: usize| WindowAxis {
            input: x.dims()[2 + other],
            output: x.dims()[2 + other],
            ..WindowAxis::UNIT
        };
        let only = std::array::from_fn(|other| if other == axis { axes[axis] } else { whole(other) });
        let part = |counted: Counted| {
            std::array::from_fn(|other| if other == axis { counted[axis] } else { (0, 0) })
        };
        let op = match op {
            PoolOp::Mean(_, counted) => PoolOp::Mean(only, part(counted)),
            PoolOp::MeanBackward(_, counted) => PoolOp::MeanBackward(only, part(counted)),
            _ => PoolOp::Max(only),
        };
        separable(op, &x)
    };
    (0..3).filter(|&axis| axes[axis] != WindowAxis::UNIT).try_fold(wide, along)?.cast(x.dtype)
}

/// Loops over the places from `low` up to `high`, in row-major order, with each as `name`.
fn each(name: &str, statement: &str) -> String {
    format!(
        "var {name} = low;
        while all({name} < high) {{
            {{ {statement} }}
            {name}.z++;
            if {name}.z == high.z {{ {name}.z = low.z; {name}.y++; }}
            if {name}.y == high.y {{ {name}.y = low.y; {name}.x++; }}
        }}"
    )
}

/// Runs `statement` on each tap of the window `place` that falls on the input, with its position as `at`.
fn each_tap(statement: &str) -> String {
    let each = each("tap", &format!("let at = position(place, tap); {statement}"));
    format!("let low = taps_before(place, pads()); let high = taps_before(place, pads() + inputs()); {each}")
}

/// Runs `statement` on each `window` that has a tap at the position `place`.
fn each_window(statement: &str) -> String {
    let each = each(
        "window",
        &format!("if all((padded - window * strides()) % dilations() == vec3(0u)) {{ {statement} }}"),
    );
    format!(
        "let padded = place + pads();
        let low = (padded - min(padded, (sizes() - 1u) * dilations()) + strides() - 1u) / strides();
        let high = min(padded / strides() + 1u, outputs());
        {each}"
    )
}

/// Computes each element of a result from its `image`, `channel` and `place`. `body` sets `result`, in about `steps` steps.
fn map(
    (gpu, axes): (&Gpu, &WindowAxes),
    (dtype, dims): (DType, [usize; 5]),
    steps: usize,
    body: impl FnOnce(&mut Shader<'_>) -> Result<String>,
) -> Result<Array<Gpu>> {
    let (result, mut shader) = (gpu.blank(dtype, &dims)?, Shader::new(gpu));
    shader.output(&result);
    shader.add_work(2 * ACCESS_WORK);
    shader.repeats(steps);
    declare_axes(&mut shader, axes);
    declare_split(&mut shader, "split", [dims[2], dims[3], dims[4]]);
    declare_triple(&mut shader, "inputs", axes.map(|axis| axis.input));
    declare_triple(&mut shader, "outputs", axes.map(|axis| axis.output));
    declare_triple(&mut shader, "sizes", axes.map(|axis| axis.size));
    // `end` counts from the start of the padding.
    shader.declare(
        "fn taps_before(window: vec3<u32>, end: vec3<u32>) -> vec3<u32> {
            let first = window * strides();
            return min((max(end, first) - first + dilations() - 1u) / dilations(), sizes());
        }
        fn flat(at: vec3<u32>) -> u32 { return (at.x * inputs().y + at.y) * inputs().z + at.z; }",
    );
    let (body, lane) = (body(&mut shader)?, working_type(dtype));
    let [len, channels] = [result.len(), dims[1]].map(|value| shader.number(value));
    shader.function(
        &format!("compute(image: u32, channel: u32, place: vec3<u32>) -> {lane}"),
        &format!("var result = {lane}(); {body} return result;"),
    );
    let body = format!(
        "let index = group * {GROUP}u + thread;
        let whole = split(index);
        if index < {len} {{ write(index, compute(whole.w / {channels}, whole.w % {channels}, whole.xyz)); }}"
    );
    shader.run(result.len().div_ceil(GROUP), &body).map(|()| result)
}

/// Declares `divisor(window)`.
fn declare_divisor(shader: &mut Shader<'_>, counted: &Counted) {
    declare_triple(shader, "counted_before", counted.map(|(before, _)| before));
    declare_triple(shader, "counted_after", counted.map(|(_, after)| after));
    shader.declare(
        "fn divisor(window: vec3<u32>) -> f32 {
            let end = taps_before(window, pads() + inputs() + counted_after());
            let taps = vec3<f32>(end - taps_before(window, pads() - counted_before()));
            return max(taps.x * taps.y * taps.z, 1.0);
        }",
    );
}

/// Runs `Max`, `Mean` or `MeanBackward`.
fn separable(op: PoolOp, x: &Array<Gpu>) -> Result<Array<Gpu>> {
    let (gpu, result) = (x.backend(), (x.dtype, op.result_dims(x.dims())));
    match op {
        PoolOp::Max(axes) => map((gpu, &axes), result, steps(&axes, taps), |shader| {
            declare_operand(shader, "x", x)?;
            let (lane, greater) =
                (working_type(x.dtype), shader.binary(BinaryOp::Maximum, "a", "b", x.dtype));
            shader
                .function(&format!("greater(a: {lane}, b: {lane}) -> {lane}"), &format!("return {greater};"));
            let least = match x.dtype {
                DType::I32 => i32::to_scalar(&i32::MIN),
                DType::I64 => i64::to_scalar(&i64::MIN),
                DType::U32 => Scalar::Unsigned(0),
                _ => Scalar::Float(f64::NEG_INFINITY),
            };
            let each = each_tap("result = greater(result, x(image, channel, at));");
            Ok(format!("result = {}; {each}", shader.constant(least, x.dtype)))
        }),
        PoolOp::Mean(axes, counted) => map((gpu, &axes), result, steps(&axes, taps), |shader| {
            declare_operand(shader, "x", x)?;
            declare_divisor(shader, &counted);
            Ok(each_tap("result += x(image, channel, at);") + "result /= divisor(place);")
        }),
        PoolOp::MeanBackward(axes, counted) => map((gpu, &axes), result, steps(&axes, overlaps), |shader| {
            declare_operand(shader, "g", x)?;
            declare_divisor(shader, &counted);
            Ok(each_window("result += g(image, channel, window) / divisor(window);"))
        }),
        PoolOp::MaxBackward(_) | PoolOp::AtMax(_) => unreachable!("a winner is found in a whole window"),
    }
}

/// Sets `winner` to the position of the winner of the window `place`, or to one outside the input.
fn find_winner() -> String {
    let each = each_tap(
        "let value = x(image, channel, at);
        if winner.x == inputs().x || less(best, value) || is_nan(value) { best = value; winner = at; }",
    );
    format!("var best = 0.0; var winner = inputs(); {each}")
}

fn max_backward(axes: &WindowAxes, g: &Array<Gpu>, x: &Array<Gpu>) -> Result<Array<Gpu>> {
    let on = (x.backend(), axes);
    let winners =
        map(on, (DType::U32, PoolOp::Max(*axes).result_dims(x.dims())), steps(axes, taps), |shader| {
            declare_operand(shader, "x", x)?;
            Ok(find_winner() + "result = flat(winner);")
        })?;
    map(on, (g.dtype, PoolOp::MaxBackward(*axes).result_dims(x.dims())), steps(axes, overlaps), |shader| {
        declare_operand(shader, "g", g)?;
        declare_operand(shader, "winners", &winners)?;
        Ok(each_window(
            "if winners(image, channel, window) == flat(place) { result += g(image, channel, window); }",
        ))
    })
}

fn at_max(axes: &WindowAxes, h: &Array<Gpu>, x: &Array<Gpu>) -> Result<Array<Gpu>> {
    map(
        (x.backend(), axes),
        (h.dtype, PoolOp::AtMax(*axes).result_dims(x.dims())),
        steps(axes, taps),
        |shader| {
            declare_operand(shader, "x", x)?;
            declare_operand(shader, "h", h)?;
            Ok(find_winner() + "result = h(image, channel, winner);")
        },
    )
}
