//! From the tensors of a file to the model, with each shape checked against the configuration.

use std::collections::BTreeSet;

use tenshape::prelude::*;
use tenshape::{Gguf, Quantized, Rope};

use crate::config::{Config, Format};
use crate::error::{Result, ensure};
use crate::model::{Layer, LayerUpdates, Llama, Width};

/// What a tensor is called in each [`Format`], without `.weight`.
type Names<'a> = [&'a str; 2];

impl Llama {
    /// Takes the weights of a checkpoint of transformers, and shares their memory.
    pub fn from_archive(config: Config, archive: &Archive) -> Result<Self> {
        let mut reader = Reader::new(archive, Format::Transformers);
        // Older checkpoints hold the frequencies, which follow from the configuration.
        reader.unread.retain(|name| !name.ends_with(".rotary_emb.inv_freq"));
        reader.model(config)
    }

    /// Takes the configuration and the weights of a GGUF file, and shares their memory.
    pub fn from_gguf(file: &Gguf) -> Result<Self> {
        Reader::new(file.archive(), Format::Gguf).model(Config::from_gguf(file)?)
    }

    /// Returns the model's lengths.
    pub fn config(&self) -> &Config {
        &self.config
    }
}

struct Reader<'a> {
    archive: &'a Archive,
    format: Format,
    unread: BTreeSet<&'a str>,
}

impl<'a> Reader<'a> {
    fn new(archive: &'a Archive, format: Format) -> Self {
        // The name of a quantised weight goes on with its format.
        let stem = |name: &'a String| name.split_inclusive(".weight").next().unwrap_or(name);
        Self { archive, format, unread: archive.tensors.keys().map(stem).collect() }
    }

    fn model(mut self, config: Config) -> Result<Llama> {
        let table = [config.vocabulary, config.width];
        let embedding = self.weight(["model.embed_tokens", "token_embd"], &table)?;
        let output = ["lm_head", "output"];
        let is_tied = config.tied && !self.unread.contains(&*self.name(output));
        let model = Llama {
            output: if is_tied { embedding.clone() } else { self.weight(output, &table)? },
            embedding,
            layers: (0..config.layers).map(|index| self.layer(&config, index)).collect::<Result<_>>()?,
            norm: self.weight(["model.norm", "output_norm"], &[config.width])?.dequantize(),
            // After the weights, which have shown that a head is as wide as the configuration claims.
            rope: self.rope(&config)?,
            updates: vec![LayerUpdates::NONE; config.layers],
            format: self.format,
            config,
        };
        // To ignore a bias or a further norm would give wrong text and no error.
        match self.unread.first() {
            Some(name) => {
                Err(format!("the tensor {name:?} is not supported: Llama has no place for it").into())
            }
            None => Ok(model),
        }
    }

    fn layer(&mut self, config: &Config, index: usize) -> Result<Layer> {
        let Config { width, inner, head_dim, .. } = *config;
        let [heads, groups] = [config.heads, config.groups].map(|count| count.saturating_mul(head_dim));
        let mut read = |transformers: &str, gguf: &str, dims: &[usize]| {
            let names = [format!("model.layers.{index}.{transformers}"), format!("blk.{index}.{gguf}")];
            self.weight::<DynShape>([&names[0], &names[1]], dims)
        };
        let gain = |weight: Quantized<DynShape>| weight.into_shape::<shape![Width]>().dequantize();
        Ok(Layer {
            attention_norm: gain(read("input_layernorm", "attn_norm", &[width])?),
            query: read("self_attn.q_proj", "attn_q", &[heads, width])?.into_shape(),
            key: read("self_attn.k_proj", "attn_k", &[groups, width])?.into_shape(),
            value: read("self_attn.v_proj", "attn_v", &[groups, width])?.into_shape(),
            merge: read("self_attn.o_proj", "attn_output", &[width, heads])?.into_shape(),
            feed_forward_norm: gain(read("post_attention_layernorm", "ffn_norm", &[width])?),
            gate: read("mlp.gate_proj", "ffn_gate", &[inner, width])?.into_shape(),
            up: read("mlp.up_proj", "ffn_up", &[inner, width])?.into_shape(),
            down: read("mlp.down_proj", "ffn_down", &[width, inner])?.into_shape(),
        })
    }

    fn rope(&mut self, config: &Config) -> Result<Rope> {
        let plain = Rope::try_new(config.head_dim, config.rope_base)?.frequencies();
        let mut frequencies =
            Tensor::from_fn([plain.len()], |[pair]| config.rope_scaling.apply(plain[[pair]]));
        // GGUF keeps Llama 3's scaling as a divisor for each pair.
        if self.unread.contains("rope_freqs.weight") {
            frequencies /=
                self.weight::<shape![Dyn]>(["rope_freqs"; 2], plain.dims())?.dequantize().cast::<f64>();
        }
        ensure!(
            frequencies.iter().all(|frequency| frequency.is_finite()),
            "the rope scaling gives frequencies that are not finite"
        );
        let rope = Rope::from_frequencies(&frequencies);
        Ok(match self.format {
            Format::Transformers => rope,
            // The converter reorders the rows of the queries' and the keys' weights to suit this pairing.
            Format::Gguf => rope.interleaved(),
        })
    }

    fn name(&self, names: Names) -> String {
        format!("{}.weight", names[self.format as usize])
    }

    fn weight<S: Shape>(&mut self, names: Names, dims: &[usize]) -> Result<Quantized<S>> {
        let name = self.name(names);
        ensure!(self.unread.remove(&*name), "the tensor {name:?} is missing");
        let weight: Quantized<S> = self.archive.extract(&name)?;
        let found = weight.dims();
        ensure!(
            found == dims,
            "the tensor {name:?} has shape {found:?}, but the configuration says {dims:?}"
        );
        Ok(weight)
    }
}
