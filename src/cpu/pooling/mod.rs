//! Pooling, and its gradients.
//!
//! A maximum or a sum over a box is separable, so `separable` reduces one axis at a time, on blocks that fit the cache. Only the
//! gradient of a maximum looks at whole windows, in `winners`.

mod divisors;
mod fold;
mod pass;
mod planes;
mod separable;
mod slide;
mod winners;

use smallvec::smallvec;

use self::divisors::Divisors;
use self::fold::{Greatest, Total};
use self::planes::Planes;
use self::separable::{Direction, Separable};
use crate::backend::fused::operands;
use crate::backend::pooling::{Counted, PoolOp};
use crate::backend::window::WindowAxes;
use crate::backend::{Array, Cpu, Outputs};
use crate::dtype::DType;
use crate::error::Result;
use crate::math::Lane;
use crate::storage::Output;

/// Rows up to this long fill registers poorly, so their winners are found across the channels, on a transposed copy.
const NARROW: usize = 24;

pub(super) fn run(op: PoolOp, inputs: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    // The order of the last operand's elements in memory becomes the result's.
    let (first, planes) = (inputs[0], Planes::of(inputs[inputs.len() - 1]));
    if let PoolOp::MaxBackward(axes) = op
        && planes.inner == 1
        && let &[batch, channels @ (8..), .., 0..=NARROW] = inputs[1].dims()
    {
        let planes = Planes { count: batch, inner: channels };
        let scatter = |output: &mut Output<'_>| winners::scatter(operands(inputs), planes, &axes, output);
        return Ok(smallvec![
            planes.build(first.dtype, op.result_dims(first.dims()), scatter)?.contiguous()?
        ]);
    }
    let result = planes.build(first.dtype, op.result_dims(first.dims()), |output| match op {
        PoolOp::Max(axes) => max(first, planes, &axes, output),
        PoolOp::Mean(axes, counted) => mean(Direction::Forward, first, planes, (&axes, &counted), output),
        PoolOp::MeanBackward(axes, counted) => {
            mean(Direction::Backward, first, planes, (&axes, &counted), output)
        }
        PoolOp::MaxBackward(axes) => winners::scatter(operands(inputs), planes, &axes, output),
        PoolOp::AtMax(axes) => winners::gather(operands(inputs), planes, &axes, output),
    });
    Ok(smallvec![result?])
}

/// Most integers go by way of a float that holds them exactly, and whose `-inf` converts to the least of them.
fn max(x: &Array<Cpu>, planes: Planes, axes: &WindowAxes, output: &mut Output<'_>) -> Result<()> {
    let plan = Separable::new(Direction::Forward, planes, axes);
    match x.dtype {
        DType::U8 => plan.run::<u8, Greatest, 32>(x, None, output),
        DType::I64 => plan.run::<i64, Greatest, 4>(x, None, output),
        DType::U64 => plan.run::<u64, Greatest, 4>(x, None, output),
        DType::F64 | DType::I32 | DType::U32 => plan.run::<f64, Greatest, 8>(x, None, output),
        _ => plan.run::<f32, Greatest, 16>(x, None, output),
    }
}

fn mean(
    direction: Direction,
    x: &Array<Cpu>,
    planes: Planes,
    (axes, counted): (&WindowAxes, &Counted),
    output: &mut Output<'_>,
) -> Result<()> {
    fn in_dtype<T: Lane, const LANES: usize>(
        plan: &Separable,
        x: &Array<Cpu>,
        divisors: Divisors,
        output: &mut Output<'_>,
    ) -> Result<()>
    where
        Total: fold::Fold<T>,
    {
        plan.run::<T, Total, LANES>(x, Some(&|first, values| divisors.divide(first, values)), output)
    }
    let run = if x.dtype == DType::F64 { in_dtype::<f64, 8> } else { in_dtype::<f32, 16> };
    run(&Separable::new(direction, planes, axes), x, Divisors::new(axes, counted, planes.inner), output)
}
