//! A BERT encoder with 6 layers of 12 heads. A field's path is the name of its tensor in the checkpoint.

use tenshape::prelude::*;

axes!(
    /// The sentences.
    pub Batch,
    /// The tokens of a sentence, padded to the longest.
    pub Seq
);

/// How many tokens the model knows.
pub const VOCABULARY: usize = 30522;

/// A vector of unit length for each sentence.
pub type Embeddings<B = Cpu> = Tensor<f32, shape![Batch, 384], B>;

type Hidden<B, const N: usize = 384> = Tensor<f32, shape![Batch, Seq, { N }], B>;
type Heads<B> = Tensor<f32, shape![Batch, 12, Seq, 32], B>;
/// The tokens that the others attend to, which are all but the padding.
type Visible<B> = Tensor<bool, shape![Batch, 1, 1, Seq], B>;

/// The model's input.
pub struct Tokens {
    /// Positions in the vocabulary.
    pub ids: Tensor<u32, shape![Batch, Seq]>,
    /// False at padding.
    pub mask: Tensor<bool, shape![Batch, Seq]>,
}

impl Tokens {
    /// Pads the token ids of each sentence to the length of the longest.
    pub fn padded(sentences: &[&[u32]]) -> Self {
        let longest = sentences.iter().map(|ids| ids.len()).max().unwrap_or(0);
        let shape = shape![Batch = sentences.len(), Seq = longest];
        Self {
            ids: Tensor::from_fn(shape, |[row, at]| sentences[row].get(at).copied().unwrap_or(0)),
            mask: Tensor::from_fn(shape, |[row, at]| at < sentences[row].len()),
        }
    }
}

/// The model's weights, which `MiniLm::load_safetensors` reads from a checkpoint.
#[derive(Tensors)]
pub struct MiniLm<B: Backend = Cpu> {
    #[tensors(rename = "embeddings.word_embeddings.weight")]
    words: Tensor<f32, shape![{ VOCABULARY }, 384], B>,
    #[tensors(rename = "embeddings.position_embeddings.weight")]
    positions: Tensor<f32, shape![512, 384], B>,
    #[tensors(rename = "embeddings.token_type_embeddings.weight")]
    segments: Tensor<f32, shape![2, 384], B>,
    #[tensors(rename = "embeddings.LayerNorm")]
    norm: Norm<B>,
    #[tensors(rename = "encoder.layer")]
    pub(crate) layers: Vec<Layer<B>>,
}

impl<B: Backend> MiniLm<B> {
    /// Returns the mean of each sentence's last hidden states, scaled to unit length.
    ///
    /// # Panics
    ///
    /// If there are more than 512 tokens to a sentence, or an id is not below [`VOCABULARY`].
    pub fn embed(&self, Tokens { ids, mask }: &Tokens) -> Embeddings<B> {
        let positions = self.positions.slice(s![..ids.dim(Seq).get()]);
        let x = self.words.take(Axis::<0>, ids) + (positions + self.segments.slice(s![0]));
        let mask = mask.to(x.backend());
        let visible = rearrange!("b s -> b 1 1 s", mask);
        let x = self.layers.iter().fold(self.norm.forward(x), |x, layer| layer.forward(x, &visible));
        // At unit length, the sum and the mean are the same.
        let sum = (x * mask.unsqueeze(Axis::<2>)).sum_axis(Seq);
        &sum / sum.square().sum_axis(Keep(Axis::<1>)).sqrt()
    }
}

#[derive(Tensors)]
pub(crate) struct Layer<B: Backend = Cpu> {
    #[tensors(rename = "attention.self")]
    attention: Attention<B>,
    #[tensors(rename = "attention.output")]
    attention_output: Residual<384, B>,
    #[tensors(rename = "intermediate.dense")]
    intermediate: Linear<384, 1536, B>,
    output: Residual<1536, B>,
}

impl<B: Backend> Layer<B> {
    fn forward(&self, x: Hidden<B>, visible: &Visible<B>) -> Hidden<B> {
        let x = self.attention_output.forward(self.attention.forward(&x, visible), x);
        let Linear { weight, bias } = &self.intermediate;
        let wide = (x.linear(weight).lazy() + bias).gelu().eval();
        self.output.forward(wide, x)
    }
}

#[derive(Tensors)]
struct Attention<B: Backend = Cpu> {
    query: Linear<384, 384, B>,
    key: Linear<384, 384, B>,
    value: Linear<384, 384, B>,
}

impl<B: Backend> Attention<B> {
    fn forward(&self, x: &Hidden<B>, visible: &Visible<B>) -> Hidden<B> {
        let heads = |x: Hidden<B>| -> Heads<B> { rearrange!("b s (h d) -> b h s d", x, h = 12) };
        let [q, k, v] = [&self.query, &self.key, &self.value].map(|linear| heads(linear.forward(x)));
        rearrange!("b h s d -> b s (h d)", q.attention(&k, &v, visible))
    }
}

/// Brings a block's result back to 384 features, adds the block's input, and normalises.
#[derive(Tensors)]
struct Residual<const IN: usize, B: Backend = Cpu> {
    dense: Linear<IN, 384, B>,
    #[tensors(rename = "LayerNorm")]
    norm: Norm<B>,
}

impl<const IN: usize, B: Backend> Residual<IN, B> {
    fn forward(&self, result: Hidden<B, IN>, input: Hidden<B>) -> Hidden<B> {
        self.norm.forward(self.dense.forward(&result) + input)
    }
}

#[derive(Tensors)]
struct Linear<const IN: usize, const OUT: usize, B: Backend = Cpu> {
    weight: Tensor<f32, shape![{ OUT }, { IN }], B>,
    bias: Tensor<f32, shape![{ OUT }], B>,
}

impl<const IN: usize, const OUT: usize, B: Backend> Linear<IN, OUT, B> {
    fn forward(&self, x: &Hidden<B, IN>) -> Hidden<B, OUT> {
        x.linear(&self.weight) + &self.bias
    }
}

#[derive(Tensors)]
struct Norm<B: Backend = Cpu> {
    weight: Tensor<f32, shape![384], B>,
    bias: Tensor<f32, shape![384], B>,
}

impl<B: Backend> Norm<B> {
    fn forward(&self, x: Hidden<B>) -> Hidden<B> {
        x.layer_norm(&self.weight, &self.bias, 1e-12)
    }
}
