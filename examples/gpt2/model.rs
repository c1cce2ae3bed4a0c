//! GPT-2 with a key-value cache, on any backend. Field names follow the Hugging Face checkpoint.

use std::path::Path;

use tenshape::Mask;
use tenshape::prelude::*;

const VOCAB: usize = 50257;
const CONTEXT: usize = 1024;
const WIDTH: usize = 768;
const HEADS: usize = 12;
const HEAD_WIDTH: usize = WIDTH / HEADS;

axes!(
    /// The tokens that one step adds.
    Seq,
    /// All the tokens so far, including those of this step.
    Past,
);

type Hidden<B> = Tensor<f32, shape![Seq, { WIDTH }], B>;
type Heads<N, B> = Tensor<f32, shape![{ HEADS }, N, { HEAD_WIDTH }], B>;

/// GPT-2 stores its weights as `[input, output]`, so they need no transpose.
#[derive(Tensors)]
struct Linear<const I: usize, const O: usize, B: Backend> {
    weight: Tensor<f32, shape![{ I }, { O }], B>,
    bias: Tensor<f32, shape![{ O }], B>,
}

impl<const I: usize, const O: usize, B: Backend> Linear<I, O, B> {
    fn forward(&self, x: &Tensor<f32, shape![Seq, { I }], B>) -> Tensor<f32, shape![Seq, { O }], B> {
        x.matmul(&self.weight) + &self.bias
    }
}

#[derive(Tensors)]
struct LayerNorm<B: Backend> {
    weight: Tensor<f32, shape![{ WIDTH }], B>,
    bias: Tensor<f32, shape![{ WIDTH }], B>,
}

impl<B: Backend> LayerNorm<B> {
    fn forward(&self, x: &Hidden<B>) -> Hidden<B> {
        x.layer_norm(&self.weight, &self.bias, 1e-5)
    }
}

/// The keys and values that one block has seen.
struct Cache<B: Backend> {
    keys: Heads<Past, B>,
    values: Heads<Past, B>,
}

impl<B: Backend> Cache<B> {
    fn new(backend: &B) -> Self {
        let empty = Tensor::zeros(shape![{ HEADS }, Past = 0, { HEAD_WIDTH }]).to(backend);
        Self { keys: empty.clone(), values: empty }
    }
}

#[derive(Tensors)]
struct Attention<B: Backend> {
    c_attn: Linear<WIDTH, { 3 * WIDTH }, B>,
    c_proj: Linear<WIDTH, WIDTH, B>,
}

impl<B: Backend> Attention<B> {
    fn forward(&self, x: &Hidden<B>, cache: &mut Cache<B>) -> Hidden<B> {
        let [q, k, v] = self
            .c_attn
            .forward(x)
            .split(Axis::<-1>, [Len::<WIDTH>; 3])
            .map(|part| rearrange!("s (h d) -> h s d", part, h = { HEADS }));
        cache.keys.append(Past, &k);
        cache.values.append(Past, &v);
        let mixed = q.attention(&cache.keys, &cache.values, Mask::Causal);
        self.c_proj.forward(&rearrange!("h s d -> s (h d)", mixed))
    }
}

#[derive(Tensors)]
struct Mlp<B: Backend> {
    c_fc: Linear<WIDTH, { 4 * WIDTH }, B>,
    c_proj: Linear<{ 4 * WIDTH }, WIDTH, B>,
}

#[derive(Tensors)]
struct Block<B: Backend> {
    ln_1: LayerNorm<B>,
    attn: Attention<B>,
    ln_2: LayerNorm<B>,
    mlp: Mlp<B>,
}

impl<B: Backend> Block<B> {
    fn forward(&self, x: Hidden<B>, cache: &mut Cache<B>) -> Hidden<B> {
        let x = self.attn.forward(&self.ln_1.forward(&x), cache) + x;
        let inner = self.mlp.c_fc.forward(&self.ln_2.forward(&x)).gelu_tanh();
        x + self.mlp.c_proj.forward(&inner)
    }
}

/// A GPT-2 of width 768, with as many blocks as its checkpoint holds.
#[derive(Tensors)]
pub struct Gpt2<B: Backend = Cpu> {
    #[tensors(rename = "wte.weight")]
    tokens: Tensor<f32, shape![{ VOCAB }, { WIDTH }], B>,
    #[tensors(rename = "wpe.weight")]
    positions: Tensor<f32, shape![{ CONTEXT }, { WIDTH }], B>,
    #[tensors(rename = "h")]
    blocks: Vec<Block<B>>,
    ln_f: LayerNorm<B>,
}

impl Gpt2 {
    /// Loads distilgpt2's `model.safetensors`.
    pub fn load(path: impl AsRef<Path>) -> tenshape::Result<Self> {
        Archive::load_safetensors(path)?.extract("transformer")
    }
}

impl<B: Backend> Gpt2<B> {
    /// Adds `ids` to the caches, and returns the logits of the token that follows them.
    fn forward(
        &self,
        ids: &Tensor<i64, shape![Seq]>,
        caches: &mut [Cache<B>],
    ) -> Tensor<f32, shape![{ VOCAB }], B> {
        let start = caches[0].keys.dim(Past);
        let mut x = self.tokens.take(Axis::<0>, ids) + self.positions.slice(s![start..start + ids.len()]);
        for (block, cache) in self.blocks.iter().zip(caches) {
            x = block.forward(x, cache);
        }
        self.ln_f.forward(&x).slice(s![-1]).linear(&self.tokens)
    }

    /// Returns the `count` tokens that greedy decoding puts after `prompt`.
    ///
    /// # Panics
    ///
    /// If the prompt is empty, an id is out of range, or the text outgrows the context.
    pub fn generate(&self, prompt: &[i64], count: usize) -> Vec<i64> {
        let mut caches: Vec<_> = self.blocks.iter().map(|_| Cache::new(self.tokens.backend())).collect();
        let mut ids = Tensor::from_slice(shape![Seq = prompt.len()], prompt).expect("the length is its own");
        let mut generated = Vec::with_capacity(count);
        for _ in 0..count {
            let next = self.forward(&ids, &mut caches).argmax().to_cpu().item();
            generated.push(next);
            ids = tensor![next].into_shape();
        }
        generated
    }
}
