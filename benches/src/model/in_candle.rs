//! The same encoder on candle-nn's layers, with its fused softmax and layer norm.

use std::path::Path;

use candle_core::{DType, Device, Module, Result, Tensor};
use candle_nn::{Embedding, LayerNorm, Linear, VarBuilder, embedding, layer_norm, linear, ops};

const WIDTH: usize = 384;
const HEADS: usize = 12;
const EPS: f64 = 1e-12;

pub struct Bert {
    words: Embedding,
    positions: Tensor,
    segment: Tensor,
    norm: LayerNorm,
    layers: Vec<Layer>,
}

impl Bert {
    pub fn load(path: &Path) -> Result<Self> {
        // SAFETY: nothing writes to the weights during a run. This is how candle's own examples load them.
        #[allow(unsafe_code)]
        let root = unsafe { VarBuilder::from_mmaped_safetensors(&[path], DType::F32, &Device::Cpu)? };
        let (tables, layers) = (root.pp("embeddings"), root.pp("encoder.layer"));
        Ok(Self {
            words: embedding(minilm::VOCABULARY, WIDTH, tables.pp("word_embeddings"))?,
            positions: tables.get((512, WIDTH), "position_embeddings.weight")?,
            segment: tables.get((2, WIDTH), "token_type_embeddings.weight")?.get(0)?,
            norm: layer_norm(WIDTH, EPS, tables.pp("LayerNorm"))?,
            layers: (0..6).map(|index| Layer::load(&layers.pp(index))).collect::<Result<_>>()?,
        })
    }

    /// `mask` is `f32`: 1 at a token, 0 at padding.
    pub fn embed(&self, ids: &Tensor, mask: &Tensor) -> Result<Tensor> {
        let (batch, seq) = ids.dims2()?;
        let places = self.positions.narrow(0, 0, seq)?.broadcast_add(&self.segment)?;
        let mut x = self.norm.forward(&self.words.forward(ids)?.broadcast_add(&places)?)?;
        let penalty = ((1.0 - mask)? * f64::from(f32::MIN))?.reshape((batch, 1, 1, seq))?;
        for layer in &self.layers {
            x = layer.forward(&x, &penalty)?;
        }
        let sum = mask.unsqueeze(1)?.matmul(&x)?.squeeze(1)?;
        sum.broadcast_div(&sum.sqr()?.sum_keepdim(1)?.sqrt()?)
    }
}

struct Layer {
    query: Linear,
    key: Linear,
    value: Linear,
    mix: Linear,
    mix_norm: LayerNorm,
    up: Linear,
    down: Linear,
    down_norm: LayerNorm,
}

impl Layer {
    fn load(weights: &VarBuilder<'_>) -> Result<Self> {
        let square = |name| linear(WIDTH, WIDTH, weights.pp("attention").pp(name));
        Ok(Self {
            query: square("self.query")?,
            key: square("self.key")?,
            value: square("self.value")?,
            mix: square("output.dense")?,
            mix_norm: layer_norm(WIDTH, EPS, weights.pp("attention.output.LayerNorm"))?,
            up: linear(WIDTH, 4 * WIDTH, weights.pp("intermediate.dense"))?,
            down: linear(4 * WIDTH, WIDTH, weights.pp("output.dense"))?,
            down_norm: layer_norm(WIDTH, EPS, weights.pp("output.LayerNorm"))?,
        })
    }

    fn forward(&self, x: &Tensor, penalty: &Tensor) -> Result<Tensor> {
        let (batch, seq, _) = x.dims3()?;
        let heads = |linear: &Linear| {
            linear.forward(x)?.reshape((batch, seq, HEADS, WIDTH / HEADS))?.transpose(1, 2)?.contiguous()
        };
        let query = (heads(&self.query)? / ((WIDTH / HEADS) as f64).sqrt())?;
        let scores = query.matmul(&heads(&self.key)?.t()?)?.broadcast_add(penalty)?;
        let mixed = ops::softmax_last_dim(&scores)?.matmul(&heads(&self.value)?)?;
        let mixed = mixed.transpose(1, 2)?.reshape(x.shape())?;
        let x = self.mix_norm.forward(&(self.mix.forward(&mixed)? + x)?)?;
        self.down_norm.forward(&(self.down.forward(&self.up.forward(&x)?.gelu_erf()?)? + x)?)
    }
}
