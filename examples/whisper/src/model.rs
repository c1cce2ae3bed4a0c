//! An encoder and a decoder, each with 4 layers of 6 heads. A field's path is the name of its tensor in the checkpoint.

use tenshape::prelude::*;
use tenshape::{Activation, One, window};

use crate::Features;
use crate::layers::{Attention, Hidden, Linear, Memory, Norm};

/// How many tokens the model knows.
pub const VOCABULARY: usize = 51865;

/// The most tokens that the decoder takes.
pub(crate) const CONTEXT: usize = 448;

/// The encoder's state for every 20 ms.
pub type Encoded<B = Cpu> = Tensor<f32, shape![1500, 384], B>;

/// A score for each token that may come next.
pub type Logits<B = Cpu> = Tensor<f32, shape![{ VOCABULARY }], B>;

/// The model's weights, which `Whisper::load_safetensors` reads from a checkpoint.
#[derive(Tensors)]
pub struct Whisper<B: Backend = Cpu> {
    #[tensors(rename = "model.encoder")]
    encoder: Encoder<B>,
    #[tensors(rename = "model.decoder")]
    decoder: Decoder<B>,
}

impl<B: Backend> Whisper<B> {
    /// Runs the encoder.
    pub fn encode(&self, features: &Features) -> Encoded<B> {
        let Encoder { conv1, conv2, positions, layers, layer_norm } = &self.encoder;
        let x = features.to(positions.backend()).unsqueeze(Axis::<0>);
        let x = x.conv1d_with(&conv1.weight, &conv1.bias, Activation::Gelu, window![pad = 1]);
        let x = x.conv1d_with(&conv2.weight, &conv2.bias, Activation::Gelu, window![stride = 2, pad = 1]);
        let x: Encoded<B> = positions + rearrange!("1 c t -> t c", x);
        layer_norm.forward(&layers.iter().fold(x, |x, layer| layer.forward(x)))
    }

    /// Starts the decoder on what the encoder has heard.
    pub fn decode(&self, audio: &Encoded<B>) -> Decoding<'_, B> {
        let nothing = Tensor::zeros(shape![6, Dyn = 0, 64]).to(audio.backend());
        let cache = |layer: &DecoderLayer<B>| {
            let Memory { keys, values } = layer.encoder_attn.remember(audio);
            Cache {
                audio: Memory { keys: keys.contiguous(), values: values.contiguous() },
                text: Memory { keys: nothing.clone(), values: nothing.clone() },
            }
        };
        Decoding { decoder: &self.decoder, caches: self.decoder.layers.iter().map(cache).collect(), len: 0 }
    }
}

#[derive(Tensors)]
struct Convolution<const IN: usize, B: Backend> {
    weight: Tensor<f32, shape![384, { IN }, 3], B>,
    bias: Tensor<f32, shape![384], B>,
}

#[derive(Tensors)]
struct Encoder<B: Backend> {
    conv1: Convolution<80, B>,
    conv2: Convolution<384, B>,
    #[tensors(rename = "embed_positions.weight")]
    positions: Encoded<B>,
    layers: [EncoderLayer<B>; 4],
    layer_norm: Norm<B>,
}

#[derive(Tensors)]
struct EncoderLayer<B: Backend> {
    self_attn_layer_norm: Norm<B>,
    self_attn: Attention<B>,
    final_layer_norm: Norm<B>,
    fc1: Linear<384, 1536, B>,
    fc2: Linear<1536, 384, B>,
}

impl<B: Backend> EncoderLayer<B> {
    fn forward(&self, x: Encoded<B>) -> Encoded<B> {
        let normed = self.self_attn_layer_norm.forward(&x);
        let x = self.self_attn.forward(&normed, &self.self_attn.remember(&normed)) + x;
        self.fc2.forward(&self.fc1.forward(&self.final_layer_norm.forward(&x)).gelu()) + x
    }
}

#[derive(Tensors)]
struct Decoder<B: Backend> {
    #[tensors(rename = "embed_tokens.weight")]
    tokens: Tensor<f32, shape![{ VOCABULARY }, 384], B>,
    #[tensors(rename = "embed_positions.weight")]
    positions: Tensor<f32, shape![{ CONTEXT }, 384], B>,
    layers: [DecoderLayer<B>; 4],
    layer_norm: Norm<B>,
}

#[derive(Tensors)]
struct DecoderLayer<B: Backend> {
    self_attn_layer_norm: Norm<B>,
    self_attn: Attention<B>,
    encoder_attn_layer_norm: Norm<B>,
    encoder_attn: Attention<B>,
    final_layer_norm: Norm<B>,
    fc1: Linear<384, 1536, B>,
    fc2: Linear<1536, 384, B>,
}

/// The keys and values that one layer of the decoder attends to.
struct Cache<B: Backend> {
    audio: Memory<Len<1500>, B>,
    text: Memory<Dyn, B>,
}

impl<B: Backend> DecoderLayer<B> {
    /// Takes one token, which sees itself and all that came before, so it needs no mask.
    fn forward(&self, x: Hidden<One, B>, Cache { audio, text }: &mut Cache<B>) -> Hidden<One, B> {
        let normed = self.self_attn_layer_norm.forward(&x);
        let own = self.self_attn.remember(&normed);
        text.keys.append(Axis::<1>, &own.keys);
        text.values.append(Axis::<1>, &own.values);
        let x = self.self_attn.forward(&normed, text) + x;
        let x = self.encoder_attn.forward(&self.encoder_attn_layer_norm.forward(&x), audio) + x;
        self.fc2.forward(&self.fc1.forward(&self.final_layer_norm.forward(&x)).gelu()) + x
    }
}

/// The decoder, with what it has seen of one transcript.
pub struct Decoding<'a, B: Backend = Cpu> {
    decoder: &'a Decoder<B>,
    caches: Vec<Cache<B>>,
    len: usize,
}

impl<B: Backend> Decoding<'_, B> {
    /// Adds a token, and returns the scores of the one that follows it.
    ///
    /// # Panics
    ///
    /// If the token is not below [`VOCABULARY`], or the decoder has taken 448 already.
    pub fn step(&mut self, token: u32) -> Logits<B> {
        let Decoder { tokens, positions, layers, layer_norm } = self.decoder;
        let x = (tokens.slice(s![token]) + positions.slice(s![self.len])).unsqueeze(Axis::<0>);
        self.len += 1;
        let x = layers.iter().zip(&mut self.caches).fold(x, |x, (layer, cache)| layer.forward(x, cache));
        layer_norm.forward(&x).squeeze(Axis::<0>).linear(tokens)
    }
}
