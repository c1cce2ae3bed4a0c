//! Resizing and sampling, and their gradients.

mod across;
mod nearest;
mod neighbours;
mod planes;
mod registers;
mod sample;
mod separable;
mod strips;

use smallvec::smallvec;

use self::planes::Planes;
use crate::backend::fused::operands;
use crate::backend::resample::{Direction, Filter, ResampleOp, Resizing};
use crate::backend::{Array, Cpu, Outputs};
use crate::error::Result;

pub(super) fn run(op: ResampleOp, inputs: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    let only = match op {
        ResampleOp::Resize(of) => resize(&of, Direction::Forward, inputs[0]),
        ResampleOp::ResizeBackward(of) => resize(&of, Direction::Backward, inputs[0]),
        ResampleOp::Sample(of) => sample::forward(of, operands(inputs)),
        ResampleOp::SampleBackward(of, lengths) => sample::backward(of, lengths, operands(inputs)),
    };
    Ok(smallvec![only?])
}

fn resize(of: &Resizing, direction: Direction, x: &Array<Cpu>) -> Result<Array<Cpu>> {
    let (before, after) = ([x.dims()[of.axis], x.dims()[of.axis + 1]], of.result(direction));
    if direction == Direction::Forward && matches!(of.method.filter, Filter::Nearest | Filter::LegacyNearest)
    {
        let planes = Planes::new(x, of.axis, x.dtype)?;
        return planes.build(x.dtype, after, |output| nearest::append(&planes, of, output));
    }
    // Rows are resized first. Where that would make far more elements than either end has, columns are instead.
    let area = |rows: usize, columns: usize| rows as f64 * columns as f64;
    if area(before[0], after[1]) > 4.0 * (area(before[0], before[1]) + area(after[0], after[1])) {
        let [columns, rows] = [(0, before[1]), (1, after[0])].map(|(changed, other)| {
            let mut part = *of;
            (part.from[1 - changed], part.to[1 - changed]) = (other, other);
            part
        });
        return resize(&rows, direction, &resize(&columns, direction, x)?);
    }
    let planes = Planes::new(x, of.axis, separable::source_dtype(x.dtype))?;
    planes.build(x.dtype, after, |output| separable::append(&planes, of, direction, output))
}
