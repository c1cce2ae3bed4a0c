//! ResNet-18 for inference: each batch norm is folded into the convolution before it as the weights are read.

use std::path::Path;

use tenshape::Activation::{self, Identity, Relu};
use tenshape::bounds::ConvWindow;
use tenshape::prelude::*;
use tenshape::{Result, window};

axes!(
    /// The images.
    pub Batch
);

/// How many classes ImageNet has.
pub const CLASSES: usize = 1000;

/// The model's input: red, green and blue, scaled by ImageNet's means and deviations.
pub type Images = Maps<3, 224>;

/// A score for each class, whose softmax is its probability.
pub type Logits = Tensor<f32, shape![Batch, { CLASSES }]>;

type MapShape<const C: usize, const SIDE: usize> = shape![Batch, { C }, { SIDE }, { SIDE }];
type Maps<const C: usize, const SIDE: usize> = Tensor<f32, MapShape<C, SIDE>>;
type Kernel<const IN: usize, const OUT: usize, const SIZE: usize> =
    shape![{ OUT }, { IN }, { SIZE }, { SIZE }];
type Vector<const N: usize> = Tensor<f32, shape![{ N }]>;

/// The model's weights.
pub struct ResNet18 {
    stem: Conv<3, 64, 7>,
    layer1: (Block<64>, Block<64>),
    layer2: (Halving<64, 128>, Block<128>),
    layer3: (Halving<128, 256>, Block<256>),
    layer4: (Halving<256, 512>, Block<512>),
    head: Head,
}

impl ResNet18 {
    /// Reads a checkpoint with timm's or torchvision's names, and fails if a tensor is missing or has another shape.
    pub fn load_safetensors(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_archive(&Archive::load_safetensors(path)?)
    }

    /// As [`Self::load_safetensors`], from tensors that have been read.
    pub fn from_archive(file: &Archive) -> Result<Self> {
        Ok(Self {
            stem: Conv::load(file, "conv1", "bn1")?,
            layer1: (Block::load(file, "layer1.0")?, Block::load(file, "layer1.1")?),
            layer2: (Halving::load(file, "layer2.0")?, Block::load(file, "layer2.1")?),
            layer3: (Halving::load(file, "layer3.0")?, Block::load(file, "layer3.1")?),
            layer4: (Halving::load(file, "layer4.0")?, Block::load(file, "layer4.1")?),
            head: file.extract("fc")?,
        })
    }

    /// Returns each image's score for each class.
    pub fn logits(&self, images: &Images) -> Logits {
        let Self { stem, layer1, layer2, layer3, layer4, head } = self;
        let x: Maps<64, 112> = stem.forward(images, Relu, window![stride = 2, pad = 3]);
        let x: Maps<64, 56> = x.max_pool2d(window![size = 3, stride = 2, pad = 1]);
        let x = layer1.1.forward(layer1.0.forward(x));
        let x: Maps<128, 28> = layer2.0.forward(x, window![stride = 2, pad = 1], window![stride = 2]);
        let x = layer2.1.forward(x);
        let x: Maps<256, 14> = layer3.0.forward(x, window![stride = 2, pad = 1], window![stride = 2]);
        let x = layer3.1.forward(x);
        let x: Maps<512, 7> = layer4.0.forward(x, window![stride = 2, pad = 1], window![stride = 2]);
        let features = layer4.1.forward(x).mean_axis((Axis::<2>, Axis::<3>));
        features.matmul(&head.weight.transpose()) + &head.bias
    }
}

/// A residual block that keeps its input's shape.
struct Block<const C: usize> {
    first: Conv<C, C, 3>,
    second: Conv<C, C, 3>,
}

impl<const C: usize> Block<C> {
    fn load(file: &Archive, name: &str) -> Result<Self> {
        Ok(Self { first: Conv::numbered(file, name, 1)?, second: Conv::numbered(file, name, 2)? })
    }

    fn forward<const SIDE: usize>(&self, x: Maps<C, SIDE>) -> Maps<C, SIDE> {
        let y = self.first.forward(&x, Relu, window![pad = same]);
        join(self.second.forward(&y, Identity, window![pad = same]), x)
    }
}

/// A residual block that halves the height and the width, and whose shortcut is a convolution too.
struct Halving<const IN: usize, const OUT: usize> {
    first: Conv<IN, OUT, 3>,
    second: Conv<OUT, OUT, 3>,
    shortcut: Conv<IN, OUT, 1>,
}

impl<const IN: usize, const OUT: usize> Halving<IN, OUT> {
    fn load(file: &Archive, name: &str) -> Result<Self> {
        let shortcut = Conv::load(file, &format!("{name}.downsample.0"), &format!("{name}.downsample.1"))?;
        Ok(Self { first: Conv::numbered(file, name, 1)?, second: Conv::numbered(file, name, 2)?, shortcut })
    }

    /// The caller writes the strided windows, since only it has the numbers from which they compute `HALF`.
    fn forward<const SIDE: usize, const HALF: usize>(
        &self,
        x: Maps<IN, SIDE>,
        first: impl ConvWindow<2, MapShape<IN, SIDE>, Kernel<IN, OUT, 3>, MapShape<OUT, HALF>>,
        shortcut: impl ConvWindow<2, MapShape<IN, SIDE>, Kernel<IN, OUT, 1>, MapShape<OUT, HALF>>,
    ) -> Maps<OUT, HALF> {
        let y = self.first.forward(&x, Relu, first);
        join(
            self.second.forward(&y, Identity, window![pad = same]),
            self.shortcut.forward(&x, Identity, shortcut),
        )
    }
}

/// The end of a block, in one pass.
fn join<S: Shape>(residual: Tensor<f32, S>, shortcut: Tensor<f32, S>) -> Tensor<f32, S> {
    (residual.lazy() + shortcut).relu().eval()
}

/// A convolution with the batch norm that follows it.
struct Conv<const IN: usize, const OUT: usize, const SIZE: usize> {
    weight: Tensor<f32, Kernel<IN, OUT, SIZE>>,
    bias: Vector<OUT>,
}

impl<const IN: usize, const OUT: usize, const SIZE: usize> Conv<IN, OUT, SIZE> {
    fn load(file: &Archive, conv: &str, norm: &str) -> Result<Self> {
        let weight: Tensor<f32, Kernel<IN, OUT, SIZE>> = file.extract(&format!("{conv}.weight"))?;
        let norm: BatchNorm<OUT> = file.extract(norm)?;
        let scale = norm.weight / (norm.running_var + 1e-5).sqrt();
        let bias = norm.bias - norm.running_mean * &scale;
        Ok(Self { weight: weight * rearrange!("o -> o 1 1 1", scale), bias })
    }

    fn numbered(file: &Archive, block: &str, number: usize) -> Result<Self> {
        Self::load(file, &format!("{block}.conv{number}"), &format!("{block}.bn{number}"))
    }

    fn forward<S: Shape, O: Shape>(
        &self,
        x: &Tensor<f32, S>,
        activation: Activation,
        window: impl ConvWindow<2, S, Kernel<IN, OUT, SIZE>, O>,
    ) -> Tensor<f32, O> {
        x.conv2d_with(&self.weight, &self.bias, activation, window)
    }
}

#[derive(Tensors)]
struct BatchNorm<const C: usize> {
    weight: Vector<C>,
    bias: Vector<C>,
    running_mean: Vector<C>,
    running_var: Vector<C>,
}

#[derive(Tensors)]
struct Head {
    weight: Tensor<f32, shape![{ CLASSES }, 512]>,
    bias: Vector<CLASSES>,
}
