//! A Llama decoder. Its lengths come from a file, so each axis has a name, and mixing up two does not compile.

use tenshape::prelude::*;
use tenshape::{Mask, Quantized, Rope};

use crate::config::{Config, Format};

axes!(
    /// The tokens that the model knows.
    pub Vocab,
    /// The tokens that one step adds.
    pub Seq,
    /// All the tokens so far, including those of this step.
    pub Past,
    /// The features of a token between layers.
    pub Width,
    /// The features of a token inside a feed-forward block.
    pub Inner,
    /// The heads of the queries.
    pub Head,
    /// The heads of the keys and values, each of which serves a group of the queries' heads.
    pub Group,
    /// The features of one head.
    pub HeadDim,
    /// `Head` times `HeadDim`.
    pub Heads,
    /// `Group` times `HeadDim`.
    pub Groups,
    /// The inner axis of an update of low rank.
    pub Rank,
);

type Hidden<B> = Tensor<f32, shape![Seq, Width], B>;
type Remembered<B> = Tensor<f32, shape![Group, Past, HeadDim], B>;

/// A model of the Llama family. Its weights stay in the format of their file, and its activations are `f32`.
pub struct Llama {
    pub(crate) config: Config,
    pub(crate) format: Format,
    pub(crate) rope: Rope,
    pub(crate) embedding: Quantized<shape![Vocab, Width]>,
    pub(crate) layers: Vec<Layer>,
    pub(crate) updates: Vec<LayerUpdates>,
    pub(crate) norm: Tensor<f32, shape![Width]>,
    pub(crate) output: Quantized<shape![Vocab, Width]>,
}

pub(crate) struct Layer {
    pub attention_norm: Tensor<f32, shape![Width]>,
    pub query: Quantized<shape![Heads, Width]>,
    pub key: Quantized<shape![Groups, Width]>,
    pub value: Quantized<shape![Groups, Width]>,
    pub merge: Quantized<shape![Width, Heads]>,
    pub feed_forward_norm: Tensor<f32, shape![Width]>,
    pub gate: Quantized<shape![Inner, Width]>,
    pub up: Quantized<shape![Inner, Width]>,
    pub down: Quantized<shape![Width, Inner]>,
}

/// What an adapter adds to the weights of a [`Layer`], under PEFT's names.
#[derive(Tensors)]
#[tensors(derive(Clone, Debug))]
pub(crate) struct LayerUpdates<B: Backend = Cpu> {
    #[tensors(rename = "self_attn.q_proj")]
    pub query: Option<LowRank<Heads, Width, B>>,
    #[tensors(rename = "self_attn.k_proj")]
    pub key: Option<LowRank<Groups, Width, B>>,
    #[tensors(rename = "self_attn.v_proj")]
    pub value: Option<LowRank<Groups, Width, B>>,
    #[tensors(rename = "self_attn.o_proj")]
    pub merge: Option<LowRank<Width, Heads, B>>,
    #[tensors(rename = "mlp.gate_proj")]
    pub gate: Option<LowRank<Inner, Width, B>>,
    #[tensors(rename = "mlp.up_proj")]
    pub up: Option<LowRank<Inner, Width, B>>,
    #[tensors(rename = "mlp.down_proj")]
    pub down: Option<LowRank<Width, Inner, B>>,
}

impl LayerUpdates {
    pub const NONE: Self =
        Self { query: None, key: None, value: None, merge: None, gate: None, up: None, down: None };
}

impl<B: Backend> LayerUpdates<B> {
    /// The backend of the updates, if there is one.
    pub fn backend(&self) -> Option<&B> {
        fn of<Out: Dim, In: Dim, B: Backend>(update: &Option<LowRank<Out, In, B>>) -> Option<&B> {
            update.as_ref().map(|update| update.a.backend())
        }
        let Self { query, key, value, merge, gate, up, down } = self;
        [of(query), of(key), of(value), of(merge), of(gate), of(up), of(down)].into_iter().flatten().next()
    }
}

/// The matrix `b` times `a`, which is never formed.
#[derive(Tensors)]
#[tensors(derive(Clone, Debug))]
pub(crate) struct LowRank<Out: Dim, In: Dim, B: Backend = Cpu> {
    #[tensors(rename = "lora_A.weight")]
    pub a: Tensor<f32, shape![Rank, In], B>,
    #[tensors(rename = "lora_B.weight")]
    pub b: Tensor<f32, shape![Out, Rank], B>,
}

/// Returns `x` times the transpose of the weight plus its update.
fn project<Out: Dim, In: Dim, B: Backend>(
    x: &Tensor<f32, shape![Seq, In], B>,
    weight: &Quantized<shape![Out, In]>,
    update: &Option<LowRank<Out, In, B>>,
) -> Tensor<f32, shape![Seq, Out], B> {
    match update {
        Some(LowRank { a, b }) => x.linear(weight) + x.linear(a).linear(b),
        None => x.linear(weight),
    }
}

/// The keys and the values of the tokens so far, for each layer. A clone can continue the text in another way.
#[derive(Clone)]
pub struct Cache<B: Backend = Cpu>(Vec<[Remembered<B>; 2]>);

impl<B: Backend> Cache<B> {
    /// Returns how many tokens the model has read.
    pub fn position(&self) -> usize {
        self.0[0][0].dim(Past).get()
    }
}

impl Llama {
    /// Returns the cache with which a text starts.
    pub fn cache(&self) -> Cache {
        self.cache_on(&Cpu)
    }

    pub(crate) fn cache_on<B: Backend>(&self, backend: &B) -> Cache<B> {
        let Config { groups, head_dim, .. } = self.config;
        let empty =
            || Tensor::<f32, _>::zeros(shape![Group = groups, Past = 0, HeadDim = head_dim]).to(backend);
        Cache(self.layers.iter().map(|_| [empty(), empty()]).collect())
    }

    /// Adds `ids` to the cache, and returns the logits of the token that follows them.
    ///
    /// # Panics
    ///
    /// If there are no ids, or one is outside the vocabulary.
    pub fn logits(&self, ids: &[u32], cache: &mut Cache) -> Tensor<f32, shape![Vocab]> {
        let hidden = ids
            .chunks(self.config.chunk())
            .fold(None, |_, ids| Some(self.hidden(ids, cache, &self.updates, 1)));
        hidden.expect("there is at least one id").linear(&self.output).slice(s![0])
    }

    /// As [`Self::logits`], but returns the logits of the token that follows each of `ids`.
    pub fn all_logits(&self, ids: &[u32], cache: &mut Cache) -> Tensor<f32, shape![Seq, Vocab]> {
        let chunks =
            ids.chunks(self.config.chunk()).map(|ids| self.hidden(ids, cache, &self.updates, ids.len()));
        Tensor::concat_all(Seq, chunks).rename(Axis::<0>, Seq).linear(&self.output)
    }

    /// Returns the final states of the last `wanted` tokens.
    pub(crate) fn hidden<B: Backend>(
        &self,
        ids: &[u32],
        cache: &mut Cache<B>,
        updates: &[LayerUpdates<B>],
        wanted: usize,
    ) -> Hidden<B> {
        let Config { heads, groups, head_dim, eps, .. } = self.config;
        let (start, end) = (cache.position(), cache.position() + ids.len());
        let tokens = Tensor::from_fn(shape![Seq = ids.len()], |[at]| ids[at]);
        let mut x = self.embedding.take(Vocab, &tokens).to(cache.0[0][0].backend());

        for (depth, ((layer, update), [keys, values])) in
            (1..).zip(self.layers.iter().zip(updates).zip(&mut cache.0))
        {
            let mut normed = x.rms_norm(&layer.attention_norm, eps);
            let [k, v] =
                [(&layer.key, &update.key), (&layer.value, &update.value)].map(|(weight, update)| {
                    project(&normed, weight, update)
                        .reshape(to![Seq, Group = groups, HeadDim = head_dim])
                        .swap_axes(Seq, Group)
                });
            keys.append(Past, &k.rope(&self.rope, start));
            values.append(Past, &v);

            if depth == self.layers.len() && wanted < ids.len() {
                // Nothing reads the last layer's result for the other tokens.
                [x, normed] = [x, normed].map(|x| x.slice(s![ids.len() - wanted..]).rename(Axis::<0>, Seq));
            }
            let q = project(&normed, &layer.query, &update.query).reshape(to![
                Seq,
                Head = heads,
                HeadDim = head_dim
            ]);
            let q = q.swap_axes(Seq, Head).rope(&self.rope, end - x.dim(Seq).get());
            let mixed = q.attention(keys, values, Mask::Causal).swap_axes(Head, Seq);
            x += project(&mixed.reshape(to![Seq, Heads = heads * head_dim]), &layer.merge, &update.merge);

            let normed = x.rms_norm(&layer.feed_forward_norm, eps);
            let gate = project(&normed, &layer.gate, &update.gate);
            let gated = (gate.lazy().silu() * project(&normed, &layer.up, &update.up)).eval();
            x += project(&gated, &layer.down, &update.down);
        }
        x.rms_norm(&self.norm, eps)
    }
}
