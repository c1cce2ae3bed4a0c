//! Resizing and its gradient, as one pass for each axis over the same tables of weights that the CPU uses.

use smallvec::smallvec;

use super::device::Gpu;
use super::limits::ACCESS_WORK;
use super::shader::{GROUP, Shader};
use crate::backend::resample::taps::Taps;
use crate::backend::resample::{Direction, ResampleOp, Resizing};
use crate::backend::{Array, Outputs};
use crate::dtype::DType;
use crate::error::Result;
use crate::storage::Layout;
use crate::storage::nest::Nest;

/// The most that an axis may shrink or grow by. A run has up to four times as many taps, and some drivers cut longer loops off.
const MOST_RATIO: usize = 1 << 12;

/// The longest axis whose weights can be counted in 32 bits.
const LONGEST: usize = 1 << 28;

pub(super) fn run(op: ResampleOp, inputs: &[&Array<Gpu>]) -> Option<Result<Outputs<Gpu>>> {
    let (of, direction) = match op {
        ResampleOp::Resize(of) => (of, Direction::Forward),
        ResampleOp::ResizeBackward(of) => (of, Direction::Backward),
        ResampleOp::Sample(_) | ResampleOp::SampleBackward(..) => return None,
    };
    let (x, lengths) = (inputs[0], of.from.into_iter().zip(of.to));
    let fits =
        |(from, to): (usize, usize)| from.max(to) <= LONGEST.min(from.min(to).saturating_mul(MOST_RATIO));
    let has_shader =
        matches!(x.dtype, DType::F16 | DType::F32) && x.backend().has(x.dtype) && { lengths }.all(fits);
    has_shader.then(|| Ok(smallvec![resize(&of, direction, x)?]))
}

fn resize(of: &Resizing, direction: Direction, x: &Array<Gpu>) -> Result<Array<Gpu>> {
    let (after, mut result) = (of.result(direction), x.clone());
    // An axis that shrinks goes first.
    for which in if after[0] < x.dims()[of.axis] { [0, 1] } else { [1, 0] } {
        if of.from[which] != of.to[which] {
            let mut dims = result.layout.dims.clone();
            dims[of.axis + which] = after[which];
            let next = x.backend().blank(DType::F32, &dims)?;
            along(&result, of.axis + which, &of.taps(which, direction)?, &next)?;
            result = next;
        }
    }
    result.cast(x.dtype)
}

/// Each invocation finds one element of `result`.
fn along(x: &Array<Gpu>, axis: usize, taps: &Taps, result: &Array<Gpu>) -> Result<()> {
    let runs =
        taps.runs.iter().flat_map(|run| [run.start, run.len, run.first_weight].map(|number| number as u32));
    let runs = x.constant(Array::from_iter(&[3 * taps.runs.len()], runs)?)?;
    let weights = x.constant(Array::from_iter(
        &[taps.weights.len()],
        taps.weights.iter().map(|&weight| weight as f32),
    )?)?;

    // For each result: where its lane of `x` starts, and where its run is described.
    let mut lane = Layout::new(result.dims(), &x.layout.strides, x.layout.offset);
    let mut run = Layout::row_major(result.dims(), 0);
    run.strides.fill(0);
    (lane.strides[axis], run.strides[axis]) = (0, 3);

    let mut shader = Shader::new(x.backend());
    shader.output(result);
    let (read, read_run, read_weight) = (shader.input(x)?, shader.input(&runs)?, shader.input(&weights)?);
    let at = shader.positions(&Nest::new(&[&lane, &run], 0..x.rank()).axes, 2, "index");
    let (step, count) = (shader.stride(x.layout.strides[axis]), shader.number(result.len()));
    shader.add_work(2 * ACCESS_WORK * taps.reach() as u64);
    let sum = format!(
        "let run = {};
        let start = {} + {read_run}(run) * {step};
        let len = {read_run}(run + 1u);
        let first_weight = {read_run}(run + 2u);
        var sum = 0.0;
        for (var k = 0u; k < len; k++) {{ sum += {read_weight}(first_weight + k) * {read}(start + k * {step}); }}
        write(index, sum);",
        at[1], at[0]
    );
    shader.function("resample(index: u32)", &sum);
    let body = format!("let index = group * {GROUP}u + thread; if index < {count} {{ resample(index); }}");
    shader.run(result.len().div_ceil(GROUP), &body)
}
