//! The layers that the encoder and the decoder share. A field's path is the name of its tensor in the checkpoint.

use tenshape::Mask;
use tenshape::prelude::*;

/// A state for each of `N` positions.
pub(crate) type Hidden<N, B, const WIDTH: usize = 384> = Tensor<f32, shape![N, { WIDTH }], B>;

type Heads<N, B> = Tensor<f32, shape![6, N, 64], B>;

#[derive(Tensors)]
pub(crate) struct Linear<const IN: usize, const OUT: usize, B: Backend> {
    weight: Tensor<f32, shape![{ OUT }, { IN }], B>,
    bias: Tensor<f32, shape![{ OUT }], B>,
}

impl<const IN: usize, const OUT: usize, B: Backend> Linear<IN, OUT, B> {
    pub(crate) fn forward<N: Dim>(&self, x: &Hidden<N, B, IN>) -> Hidden<N, B, OUT> {
        x.linear(&self.weight) + &self.bias
    }
}

#[derive(Tensors)]
pub(crate) struct Norm<B: Backend> {
    weight: Tensor<f32, shape![384], B>,
    bias: Tensor<f32, shape![384], B>,
}

impl<B: Backend> Norm<B> {
    pub(crate) fn forward<N: Dim>(&self, x: &Hidden<N, B>) -> Hidden<N, B> {
        x.layer_norm(&self.weight, &self.bias, 1e-5)
    }
}

/// The keys and values of `N` positions.
pub(crate) struct Memory<N: Dim, B: Backend> {
    pub(crate) keys: Heads<N, B>,
    pub(crate) values: Heads<N, B>,
}

#[derive(Tensors)]
pub(crate) struct Attention<B: Backend> {
    q_proj: Linear<384, 384, B>,
    #[tensors(rename = "k_proj.weight")]
    k_proj: Tensor<f32, shape![384, 384], B>,
    v_proj: Linear<384, 384, B>,
    out_proj: Linear<384, 384, B>,
}

impl<B: Backend> Attention<B> {
    pub(crate) fn remember<N: Dim>(&self, x: &Hidden<N, B>) -> Memory<N, B> {
        Memory { keys: heads(x.linear(&self.k_proj)), values: heads(self.v_proj.forward(x)) }
    }

    pub(crate) fn forward<N: Dim, M: Dim>(&self, x: &Hidden<N, B>, memory: &Memory<M, B>) -> Hidden<N, B> {
        let mixed = heads(self.q_proj.forward(x)).attention(&memory.keys, &memory.values, Mask::None);
        self.out_proj.forward(&rearrange!("h n d -> n (h d)", mixed))
    }
}

fn heads<N: Dim, B: Backend>(x: Hidden<N, B>) -> Heads<N, B> {
    rearrange!("n (h d) -> h n d", x, h = 6)
}
