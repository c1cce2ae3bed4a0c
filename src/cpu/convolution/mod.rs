//! Convolution and its gradients.

use crate::Complex;
use crate::backend::convolution::{Convolution, ConvolutionOp, Finish};
use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::Result;

pub(super) fn run(op: ConvolutionOp, of: &Convolution, inputs: &[&Array<Cpu>]) -> Result<Array<Cpu>> {
    let flat: Vec<Vec<Complex<f64>>> = inputs
        .iter()
        .map(|x| {
            let x = (*x).clone().cast(DType::C128)?.contiguous()?;
            Ok(x.buffer.as_slice::<Complex<f64>>()[x.layout.offset..][..x.len()].to_vec())
        })
        .collect::<Result<_>>()?;
    let (a, b, g) = (inputs[0].dims(), inputs[1].dims(), of.groups);
    let (n, ci, co) = match op {
        ConvolutionOp::ByWeight => (a[0], a[1] / g, b[1] / g),
        _ => (a[0], b[1], b[0] / g),
    };
    let [d, h, w] = of.axes;
    let (dims, finish) = match op {
        ConvolutionOp::Forward(f) => ([n, g * co, d.output, h.output, w.output], f),
        ConvolutionOp::Transposed(f) => ([n, g * ci, d.input, h.input, w.input], f),
        ConvolutionOp::ByWeight => ([g * co, ci, d.size, h.size, w.size], Finish::Identity),
    };
    let mut r = vec![Complex::new(0.0, 0.0); dims.iter().product()];
    let mut meets = vec![(0, 0, 0)];
    for x in of.axes {
        meets = meets
            .iter()
            .flat_map(|&(i0, k0, o0)| {
                (0..x.output).flat_map(move |o| {
                    (0..x.size).filter_map(move |k| {
                        let i =
                            (o * x.stride + k * x.dilation).checked_sub(x.pad).filter(|&i| i < x.input)?;
                        Some((i0 * x.input + i, k0 * x.size + k, o0 * x.output + o))
                    })
                })
            })
            .collect();
    }
    let (li, lk, lo) =
        (d.input * h.input * w.input, d.size * h.size * w.size, d.output * h.output * w.output);
    for n in 0..n {
        for oc in 0..g * co {
            for ic in 0..ci {
                for &(i, k, o) in &meets {
                    let (i, k, o) = (
                        (n * g * ci + oc / co * ci + ic) * li + i,
                        (oc * ci + ic) * lk + k,
                        (n * g * co + oc) * lo + o,
                    );
                    match op {
                        ConvolutionOp::Forward(_) => r[o] += flat[0][i] * flat[1][k],
                        ConvolutionOp::Transposed(_) => r[i] += flat[0][o] * flat[1][k],
                        ConvolutionOp::ByWeight => r[k] += flat[0][i] * flat[1][o],
                    }
                }
            }
        }
    }
    for (i, v) in r.iter_mut().enumerate() {
        if let Some(bias) = flat.get(2) {
            *v += bias[i / (dims[2] * dims[3] * dims[4]) % dims[1]];
        }
        if finish == Finish::Relu && v.re < 0.0 {
            v.re = 0.0;
        }
    }
    Array::build(DType::C128, &dims, |out| {
        Ok(out.writer::<Complex<f64>>().slots(r.len()).copy_from_slice(&r))
    })?
    .cast(inputs[0].dtype)
}
