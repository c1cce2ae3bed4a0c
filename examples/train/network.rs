//! A network with one hidden layer, written once for every backend.

use tenshape::prelude::*;

pub type Images<N> = Tensor<f32, shape![N, 64]>;
pub type Digits<N> = Tensor<i64, shape![N]>;

#[derive(Tensors)]
struct Linear<const IN: usize, const OUT: usize, B: Backend = Cpu> {
    weight: Tensor<f32, shape![{ IN }, { OUT }], B>,
    bias: Tensor<f32, shape![{ OUT }], B>,
}

impl<const IN: usize, const OUT: usize> Linear<IN, OUT> {
    fn new(generator: &mut Generator) -> Self {
        let std = (2.0 / IN as f32).sqrt();
        Self {
            weight: Tensor::normal(shape![{ IN }, { OUT }], 0.0, std, generator),
            bias: Tensor::zeros(shape![{ OUT }]),
        }
    }
}

#[derive(Tensors)]
pub struct Network<B: Backend = Cpu> {
    hidden: Linear<64, 128, B>,
    output: Linear<128, 10, B>,
}

impl Network {
    pub fn new(generator: &mut Generator) -> Self {
        Self { hidden: Linear::new(generator), output: Linear::new(generator) }
    }
}

impl<B: Backend> Network<B> {
    pub fn logits<N: Dim>(&self, x: &Images<N>) -> Tensor<f32, shape![N, 10], B> {
        let hidden = (x.matmul(&self.hidden.weight) + &self.hidden.bias).relu();
        hidden.matmul(&self.output.weight) + &self.output.bias
    }

    /// The mean cross-entropy.
    pub fn loss<N: Dim>(&self, x: &Images<N>, y: &Digits<N>) -> Tensor<f32, (), B> {
        -self.logits(x).log_softmax(Axis::<1>).take_along(Axis::<1>, &y.unsqueeze(Axis::<1>)).mean()
    }

    /// How many digits it gets right.
    pub fn right<N: Dim>(&self, x: &Images<N>, y: &Digits<N>) -> Tensor<i64, (), B> {
        self.logits(x).argmax_axis(Axis::<1>).equal(y).sum()
    }
}
