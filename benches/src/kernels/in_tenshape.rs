//! The workloads in tenshape. Only the tiny ones have static lengths.

use tenshape::prelude::*;

use super::case::{Case, Readable, case};
use super::workloads::{Op, Values};

impl<T: Real, S: Shape> Readable for Tensor<T, S> {
    fn read(&self) -> Values<f64> {
        Values::widened(self.dims(), self.iter().copied())
    }
}

fn tensor<T: Float, S: Shape>(input: &Values<T>) -> Tensor<T, S> {
    Tensor::from_slice(&input.dims[..], &input.elements).expect("the lengths agree").into_shape()
}

pub fn prepare<T: Float>(op: Op, inputs: &[Values<T>]) -> Box<dyn Case> {
    let vector = |index: usize| tensor::<T, shape![Dyn]>(&inputs[index]);
    let matrix = |index: usize| tensor::<T, shape![Dyn, Dyn]>(&inputs[index]);
    let batch = |index: usize| tensor::<T, shape![Dyn, Dyn, Dyn]>(&inputs[index]);
    match op {
        Op::Exp => case(vector(0), |x| x.exp()),
        Op::Tanh => case(vector(0), |x| x.tanh()),
        Op::Sigmoid => case(vector(0), |x| x.sigmoid()),
        Op::Ln => case(vector(0), |x| x.ln()),
        Op::Sin => case(vector(0), |x| x.sin()),
        Op::Gelu => case(vector(0), |x| x.gelu()),
        Op::Add => case([0, 1].map(vector), |[a, b]| a + b),
        Op::Bias => case((matrix(0), vector(1)), |(a, row)| a + row),
        Op::AddTransposed => case([0, 1].map(matrix), |[a, b]| a + b.transpose()),
        Op::Transpose => case(matrix(0), |a| a.transpose().contiguous()),
        Op::Chain => case([0, 1, 2].map(vector), |[a, b, c]| ((a.lazy() * b + c).tanh() * 0.5).eval()),
        Op::Sum => case(vector(0), |x| x.sum()),
        Op::SumAxis0 => case(matrix(0), |a| a.sum_axis(Axis::<0>)),
        Op::SumAxis1 => case(matrix(0), |a| a.sum_axis(Axis::<1>)),
        Op::Argmax => case(vector(0), |x| x.argmax()),
        Op::Softmax => case(matrix(0), |a| a.softmax(Axis::<1>)),
        Op::LayerNorm => {
            case((matrix(0), vector(1), vector(2)), |(a, gain, bias)| a.layer_norm(gain, bias, 1e-5))
        }
        Op::Matmul => case([0, 1].map(matrix), |[a, b]| a.matmul(b)),
        Op::BatchMatmul => case([0, 1].map(batch), |[a, b]| a.matmul(b)),
        Op::Matmul4x4 => case([0, 1].map(|i| tensor::<T, shape![4, 4]>(&inputs[i])), |[a, b]| a.matmul(b)),
        Op::Add3 => case([0, 1].map(|i| tensor::<T, shape![3]>(&inputs[i])), |[a, b]| a + b),
    }
}
