//! The workloads in candle, with its default features and candle-nn's fused ops.

use candle_core::{DType, Device, Result, Tensor, WithDType};
use candle_nn::ops;

use super::case::{Case, Readable, case};
use super::workloads::{Op, Values};

impl Readable for Result<Tensor> {
    fn read(&self) -> Values<f64> {
        let tensor = self.as_ref().expect("candle has the op");
        let elements = tensor.flatten_all().and_then(|flat| flat.to_dtype(DType::F64)?.to_vec1::<f64>());
        Values::widened(tensor.dims(), elements.expect("every dtype converts"))
    }
}

pub fn prepare<T: WithDType>(op: Op, inputs: &[Values<T>]) -> Box<dyn Case> {
    let tensor = |input: &Values<T>| {
        Tensor::from_slice(&input.elements, &input.dims[..], &Device::Cpu).expect("the lengths agree")
    };
    let call: fn(&[Tensor]) -> Result<Tensor> = match op {
        Op::Exp => |x| x[0].exp(),
        Op::Tanh => |x| x[0].tanh(),
        Op::Sigmoid => |x| ops::sigmoid(&x[0]),
        Op::Ln => |x| x[0].log(),
        Op::Sin => |x| x[0].sin(),
        Op::Gelu => |x| x[0].gelu_erf(),
        Op::Add | Op::Add3 => |x| &x[0] + &x[1],
        Op::Bias => |x| x[0].broadcast_add(&x[1]),
        Op::AddTransposed => |x| &x[0] + x[1].t()?,
        Op::Transpose => |x| x[0].t()?.contiguous(),
        Op::Chain => |x| ((&x[0] * &x[1])? + &x[2])?.tanh()? * 0.5,
        Op::Sum => |x| x[0].sum_all(),
        Op::SumAxis0 => |x| x[0].sum(0),
        Op::SumAxis1 => |x| x[0].sum(1),
        Op::Argmax => |x| x[0].argmax(0),
        Op::Softmax => |x| ops::softmax_last_dim(&x[0]),
        // The fused kernel does not take `f64`.
        Op::LayerNorm if T::DTYPE == DType::F64 => |x| ops::layer_norm_slow(&x[0], &x[1], &x[2], 1e-5),
        Op::LayerNorm => |x| ops::layer_norm(&x[0], &x[1], &x[2], 1e-5),
        Op::Matmul | Op::BatchMatmul | Op::Matmul4x4 => |x| x[0].matmul(&x[1]),
    };
    case(inputs.iter().map(tensor).collect::<Vec<_>>(), move |inputs| call(inputs))
}
