//! Fourier transforms.
//!
//! A batch of transforms whose length is short and has only small factors runs in registers, with one transform in
//! each lane. Any other goes to rustfft or realfft, one at a time. The choice depends only on the shape, so the strides
//! and the number of threads change no result.

// Each module imports only from those above it.
mod cache;

mod butterflies;
mod single;

mod batch;

mod layouts;

use num_complex::Complex;
use smallvec::smallvec;

use crate::backend::fourier::FourierOp;
use crate::backend::{Array, Cpu, Outputs};
use crate::cpu::machine::isa::choose;
use crate::cpu::machine::threads::Cost;
use crate::dtype::{DType, Element};
use crate::error::Result;
use crate::math::Lane;

/// The time of a transform, for each element of the signal.
const COST: Cost = Cost(6);

/// Fewer transforms than this would leave too many lanes idle.
const LEAST_BATCH: usize = 8;

pub(super) fn run(op: FourierOp, inputs: &[&Array<Cpu>]) -> Result<Outputs<Cpu>> {
    let run = if matches!(inputs[0].dtype, DType::F64 | DType::C128) { run_as::<f64> } else { run_as::<f32> };
    Ok(smallvec![run(op, inputs[0])?])
}

fn run_as<T: Lane + rustfft::FftNum>(op: FourierOp, x: &Array<Cpu>) -> Result<Array<Cpu>>
where
    Complex<T>: Element,
{
    let (last, mut dims) = (x.rank() - 1, x.layout.dims.clone());
    dims[op.axis] = op.transform.lengths(op.len)[1];
    let (count, inner) = (x.len() / x.dims()[op.axis], dims[op.axis + 1..].iter().product::<usize>());
    let is_batch = count >= LEAST_BATCH && batch::takes(op);
    let is_columns = is_batch && inner >= LEAST_BATCH;
    if inner > 1 && !is_columns && x.len() != 0 {
        let rows = run_as::<T>(FourierOp { axis: last, ..op }, &x.clone().move_axis(op.axis, last))?;
        return rows.move_axis(last, op.axis).contiguous();
    }
    Array::build(op.transform.dtypes(x.dtype)[1], &dims, |output| match (is_batch, is_columns) {
        (_, true) => choose!(isa => layouts::columns::<T, _>(isa, op, x, output)),
        (true, _) => choose!(isa => layouts::rows::<T, _>(isa, op, x, output)),
        _ => single::rows::<T>(op, x, output),
    })
}
