//! A Llama decoder. Its lengths come from a file, so each axis has a name, and mixing up two does not compile.

use tenshape::prelude::*;
use tenshape::{Mask, Quantized, Rope};

use crate::config::Config;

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
);

type Hidden = Tensor<f32, shape![Seq, Width]>;
type Remembered = Tensor<f32, shape![Group, Past, HeadDim]>;

/// A model of the Llama family. Its weights stay in the format of their file, and its activations are `f32`.
pub struct Llama {
    pub(crate) config: Config,
    pub(crate) rope: Rope,
    pub(crate) embedding: Quantized<shape![Vocab, Width]>,
    pub(crate) layers: Vec<Layer>,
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

/// The keys and the values of the tokens so far, for each layer. A clone can continue the text in another way.
#[derive(Clone)]
pub struct Cache(Vec<[Remembered; 2]>);

impl Cache {
    /// Returns how many tokens the model has read.
    pub fn position(&self) -> usize {
        self.0[0][0].dim(Past).get()
    }
}

impl Llama {
    /// Returns the cache with which a text starts.
    pub fn cache(&self) -> Cache {
        let Config { groups, head_dim, .. } = self.config;
        let empty = || Tensor::zeros(shape![Group = groups, Past = 0, HeadDim = head_dim]);
        Cache(self.layers.iter().map(|_| [empty(), empty()]).collect())
    }

    /// Adds `ids` to the cache, and returns the logits of the token that follows them.
    ///
    /// # Panics
    ///
    /// If there are no ids, or one is outside the vocabulary.
    pub fn logits(&self, ids: &[u32], cache: &mut Cache) -> Tensor<f32, shape![Vocab]> {
        let hidden = ids.chunks(self.config.chunk()).fold(None, |_, ids| Some(self.hidden(ids, cache, 1)));
        hidden.expect("there is at least one id").linear(&self.output).slice(s![0])
    }

    /// As [`Self::logits`], but returns the logits of the token that follows each of `ids`.
    pub fn all_logits(&self, ids: &[u32], cache: &mut Cache) -> Tensor<f32, shape![Seq, Vocab]> {
        let chunks = ids.chunks(self.config.chunk()).map(|ids| self.hidden(ids, cache, ids.len()));
        Tensor::concat_all(Seq, chunks).rename(Axis::<0>, Seq).linear(&self.output)
    }

    /// Returns the final states of the last `wanted` tokens.
    fn hidden(&self, ids: &[u32], cache: &mut Cache, wanted: usize) -> Hidden {
        let Config { heads, groups, head_dim, eps, .. } = self.config;
        let (start, end) = (cache.position(), cache.position() + ids.len());
        let mut x = self.embedding.take(Vocab, &Tensor::from_fn(shape![Seq = ids.len()], |[at]| ids[at]));

        for (depth, (layer, [keys, values])) in (1..).zip(self.layers.iter().zip(&mut cache.0)) {
            let mut normed = x.rms_norm(&layer.attention_norm, eps);
            let [k, v] = [&layer.key, &layer.value].map(|weight| {
                normed
                    .linear(weight)
                    .reshape(to![Seq, Group = groups, HeadDim = head_dim])
                    .swap_axes(Seq, Group)
            });
            keys.append(Past, &k.rope(&self.rope, start));
            values.append(Past, &v);

            if depth == self.layers.len() && wanted < ids.len() {
                // Nothing reads the last layer's result for the other tokens.
                [x, normed] = [x, normed].map(|x| x.slice(s![ids.len() - wanted..]).rename(Axis::<0>, Seq));
            }
            let q = normed.linear(&layer.query).reshape(to![Seq, Head = heads, HeadDim = head_dim]);
            let q = q.swap_axes(Seq, Head).rope(&self.rope, end - x.dim(Seq).get());
            let mixed = q.attention(keys, values, Mask::Causal).swap_axes(Head, Seq);
            x += mixed.reshape(to![Seq, Heads = heads * head_dim]).linear(&layer.merge);

            let normed = x.rms_norm(&layer.feed_forward_norm, eps);
            let gated = (normed.linear(&layer.gate).lazy().silu() * normed.linear(&layer.up)).eval();
            x += gated.linear(&layer.down);
        }
        x.rms_norm(&self.norm, eps)
    }
}
