//! The kernels of neural networks, each with its gradient, which would take many passes if it were composed.

mod gelu;
pub(super) mod layer_norm;
mod rows;
pub(super) mod softmax;

use crate::backend::{Array, BackwardOp, Cpu};
use crate::cpu::machine::isa::dispatch;
use crate::cpu::machine::threads::{Cost, Units};
use crate::cpu::traversal::driver;
use crate::cpu::traversal::kernel::KernelFn;
use crate::dtype::with_dtype;
use crate::error::Result;

/// Both arrays are `f32` or `f64`, of one shape.
pub(crate) fn backward(op: BackwardOp, gradient: &Array<Cpu>, saved: &Array<Cpu>) -> Result<Array<Cpu>> {
    let dtype = saved.dtype;
    if op == BackwardOp::Gelu {
        let kernel: KernelFn = with_dtype!(dtype, T in [F32 F64] => gelu::backward::<T>);
        return driver::map(&[gradient, saved], dtype, Cost::MEDIUM, &kernel);
    }
    let (gradient, saved) = (gradient.clone().contiguous()?, saved.clone().contiguous()?);
    let len = saved.dims()[saved.rank() - 1];
    Array::build(dtype, saved.dims(), |output| {
        Units { count: saved.len() / len, len, work: Cost(2).of(saved.len()) }.fill(output, &|rows, output| {
            with_dtype!(dtype, T in [F32 F64] => {
                let [gradient, saved] = [&gradient, &saved].map(|x| {
                    &x.as_slice::<T>().expect("it was made contiguous")[rows.start * len..rows.end * len]
                });
                dispatch!(isa => for (gradient, saved) in gradient.chunks_exact(len).zip(saved.chunks_exact(len)) {
                    match op {
                        BackwardOp::LayerNorm { eps } => layer_norm::backward(isa, gradient, saved, eps, output),
                        _ => softmax::backward(isa, gradient, saved, output),
                    }
                });
            });
            Ok(())
        })
    })
}
