//! A convolutional network for 8x8 images, written once for every backend and for both modes.

use tenshape::nn::{BatchNorm, Conv2d, Linear, Mode};
use tenshape::{prelude::*, window};

pub type Images<N> = Tensor<f32, shape![N, 1, 8, 8]>;

#[derive(Tensors)]
pub struct Network<B: Backend = Cpu> {
    conv1: Conv2d<f32, shape![1, 16, 3, 3], B>,
    norm1: BatchNorm<f32, shape![16], B>,
    conv2: Conv2d<f32, shape![16, 32, 3, 3], B>,
    norm2: BatchNorm<f32, shape![32], B>,
    output: Linear<f32, shape![512, 10], B>,
}

impl Network {
    pub fn new(generator: &mut Generator) -> Self {
        Self {
            conv1: Conv2d::new(shape![1, 16, 3, 3], generator).without_bias(),
            norm1: BatchNorm::new(shape![16]),
            conv2: Conv2d::new(shape![16, 32, 3, 3], generator).without_bias(),
            norm2: BatchNorm::new(shape![32]),
            output: Linear::new(shape![512, 10], generator),
        }
    }
}

impl<B: Backend> Network<B> {
    pub fn logits<N: Dim>(
        &self,
        x: &Images<N>,
        mode: Mode,
        generator: &mut Generator,
    ) -> Tensor<f32, shape![N, 10], B> {
        let x = self.norm1.forward(&self.conv1.forward(x, window![pad = 1]), mode).relu();
        let x = x.max_pool2d(window![size = 2]);
        let x = self.norm2.forward(&self.conv2.forward(&x, window![pad = 1]), mode).relu();
        self.output.forward(&mode.dropout(&x.reshape(to![N, 512]), 0.25, generator))
    }
}
