//! Low-rank adapters (LoRA), in the folder that Hugging Face's PEFT saves.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tenshape::prelude::*;

use crate::config::{Config, Format};
use crate::error::{Result, ensure, within};
use crate::model::{LayerUpdates, Llama, LowRank, Rank, Seq, Vocab, Width};

const SETTINGS: &str = "adapter_config.json";
const WEIGHTS: &str = "adapter_model.safetensors";

/// The settings of PEFT that change what an adapter computes, and that this one lacks.
const UNSUPPORTED: [&str; 5] =
    ["use_dora", "rank_pattern", "alpha_pattern", "layer_replication", "alora_invocation_tokens"];

/// What fine-tuning adds to a model: an update of low rank for the weights of its layers.
#[derive(Tensors)]
#[tensors(derive(Clone, Debug))]
pub struct Adapter<B: Backend = Cpu> {
    #[tensors(rename = "base_model.model.model.layers")]
    layers: Vec<LayerUpdates<B>>,
    #[tensors(skip)]
    rank: usize,
    /// Each update is multiplied by this over the rank.
    #[tensors(skip)]
    alpha: f64,
}

impl Adapter {
    /// Returns an adapter for every weight of the layers. It starts as PEFT's does, and so changes nothing yet.
    pub fn new(config: &Config, rank: usize, alpha: f64, generator: &mut Generator) -> Result<Self> {
        let Config { width, inner, head_dim, .. } = *config;
        ensure!(
            (1..=width).contains(&rank),
            "the rank is {rank}, but must be from 1 to the model's width, {width}"
        );
        let [heads, groups] = [config.heads, config.groups].map(|count| count * head_dim);
        let layer = |_| LayerUpdates {
            query: fresh([heads, width], rank, generator),
            key: fresh([groups, width], rank, generator),
            value: fresh([groups, width], rank, generator),
            merge: fresh([width, heads], rank, generator),
            gate: fresh([inner, width], rank, generator),
            up: fresh([inner, width], rank, generator),
            down: fresh([width, inner], rank, generator),
        };
        Ok(Self { layers: (0..config.layers).map(layer).collect(), rank, alpha })
    }

    /// Reads a folder that PEFT or [`Self::save`] wrote. It may adapt any of the weights of the layers.
    pub fn load(folder: &Path, config: &Config) -> Result<Self> {
        let path = folder.join(SETTINGS);
        let whole =
            within(path.display(), || Self::from_settings(&fs::read_to_string(&path)?.parse()?, config))?;
        let path = folder.join(WEIGHTS);
        let archive = Archive::load_safetensors(&path)?.convert_floats();
        within(path.display(), || whole.with_weights(&archive))
    }

    fn from_settings(settings: &Value, config: &Config) -> Result<Self> {
        ensure!(settings["peft_type"] == "LORA", "the peft_type is {}, not \"LORA\"", settings["peft_type"]);
        for name in UNSUPPORTED {
            ensure!(
                [Value::Null, json!(false), json!({})].contains(&settings[name]),
                "{name} is not supported"
            );
        }
        // PiSSA and its kin start by changing the model's own weights.
        let start = settings["init_lora_weights"]
            .as_str()
            .filter(|start| !["gaussian", "eva", "orthogonal"].contains(start));
        ensure!(start.is_none(), "init_lora_weights of {} is not supported", settings["init_lora_weights"]);
        let rank = settings["r"].as_u64().ok_or("r is not a whole number")? as usize;
        let alpha = settings["lora_alpha"].as_f64().ok_or("lora_alpha is not a number")?;
        let alpha = if settings["use_rslora"] == true { alpha * (rank as f64).sqrt() } else { alpha };
        Self::new(config, rank, alpha, &mut Generator::new(0))
    }

    /// Takes the updates in `archive`, each of which must have a place of its shape in this adapter.
    fn with_weights(self, archive: &Archive) -> Result<Self> {
        ensure!(!archive.tensors.is_empty(), "the adapter has no tensors");
        let places = self.archive()?.tensors;
        for (name, tensor) in &archive.tensors {
            let place =
                places.get(name).ok_or_else(|| format!("the model has no place for the tensor {name:?}"))?;
            let (found, dims) = (tensor.dims(), place.dims());
            ensure!(
                found == dims,
                "the tensor {name:?} has shape {found:?}, but the model and the rank need {dims:?}"
            );
        }
        let layer = |index| archive.extract(&format!("base_model.model.model.layers.{index}"));
        Ok(Self { layers: (0..self.layers.len()).map(layer).collect::<tenshape::Result<_>>()?, ..self })
    }

    fn archive(&self) -> Result<Archive> {
        let mut archive = Archive::new();
        archive.insert("", self)?;
        Ok(archive)
    }

    /// Writes the settings and the weights into a folder that exists, from which PEFT can load them.
    pub fn save(&self, folder: &Path) -> Result<()> {
        let archive = self.archive()?;
        archive.save_safetensors(folder.join(WEIGHTS))?;
        let modules: Vec<_> = (archive.tensors.keys())
            .filter_map(|name| name.strip_prefix("base_model.model.")?.strip_suffix(".lora_A.weight"))
            .collect();
        let settings = json!({
            "peft_type": "LORA", "task_type": "CAUSAL_LM", "r": self.rank, "lora_alpha": self.alpha, "target_modules": modules,
        });
        let path = folder.join(SETTINGS);
        within(path.display(), || Ok(fs::write(&path, format!("{settings:#}\n"))?))
    }
}

impl Llama {
    /// Makes the model use `adapter`, which was made for it, in place of any other. Its own weights do not change.
    pub fn set_adapter(&mut self, adapter: &Adapter) {
        self.updates = self.updates_of(adapter);
    }

    /// The logits of the token that follows each of `ids`, at the start of a text, with this adapter.
    pub(crate) fn adapted_logits(
        &self,
        ids: &[u32],
        adapter: &Adapter<Grad>,
    ) -> Tensor<f32, shape![Seq, Vocab], Grad> {
        let backend =
            adapter.layers.iter().find_map(LayerUpdates::backend).expect("an adapter has an update");
        let mut cache = self.cache_on(backend);
        self.hidden(ids, &mut cache, &self.updates_of(adapter), ids.len()).linear(&self.output)
    }

    /// The updates as the layers add them: scaled, and with their rows in the order of the model's own weights.
    fn updates_of<B: Backend>(&self, adapter: &Adapter<B>) -> Vec<LayerUpdates<B>> {
        let (scale, half) = ((adapter.alpha / adapter.rank as f64) as f32, self.config.head_dim / 2);
        let for_layer = |layer: &LayerUpdates<B>| {
            let LayerUpdates { query, key, value, merge, gate, up, down } = layer;
            let (query, key) = match self.format {
                Format::Transformers => (query.clone(), key.clone()),
                Format::Gguf => (interleaved(query, half), interleaved(key, half)),
            };
            LayerUpdates {
                query: scaled(&query, scale),
                key: scaled(&key, scale),
                value: scaled(value, scale),
                merge: scaled(merge, scale),
                gate: scaled(gate, scale),
                up: scaled(up, scale),
                down: scaled(down, scale),
            }
        };
        adapter.layers.iter().map(for_layer).collect()
    }
}

type Update<Out, In, B> = Option<LowRank<Out, In, B>>;

fn fresh<Out: Dim, In: Dim>(
    [outputs, inputs]: [usize; 2],
    rank: usize,
    generator: &mut Generator,
) -> Update<Out, In, Cpu> {
    let bound = (inputs as f32).sqrt().recip();
    let a = Tensor::<f32, _>::uniform(shape![Rank = rank, Dyn = inputs], -bound..bound, generator);
    let b = Tensor::<f32, _>::zeros(shape![Dyn = outputs, Rank = rank]);
    Some(LowRank { a: a.into_shape(), b: b.into_shape() })
}

fn scaled<Out: Dim, In: Dim, B: Backend>(update: &Update<Out, In, B>, scale: f32) -> Update<Out, In, B> {
    update.as_ref().map(|LowRank { a, b }| LowRank { a: a.clone(), b: b * scale })
}

/// Interleaves the two halves of each head, as a GGUF file does in the weights of the queries and of the keys.
fn interleaved<Out: Dim, B: Backend>(update: &Update<Out, Width, B>, half: usize) -> Update<Out, Width, B> {
    update.as_ref().map(|LowRank { a, b }| {
        let [rows, rank] = b.dims_array();
        let pairs = b.reshape_dyn([rows / half / 2, 2, half, rank]).swap_axes(1, 2);
        LowRank { a: a.clone(), b: pairs.reshape_dyn([rows, rank]).into_shape() }
    })
}
