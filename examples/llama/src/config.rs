//! A model's lengths and settings, from `config.json` or from the metadata of a GGUF file.

use std::f64::consts::TAU;
use std::fs;
use std::path::Path;

use serde_json::Value;
use tenshape::Gguf;

use crate::error::{Result, ensure, within};

/// The lengths and settings of a model.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Config {
    /// How many tokens the model knows.
    pub vocabulary: usize,
    /// The most tokens that a text may have. The model itself does not enforce this.
    pub context: usize,
    /// The number of layers.
    pub layers: usize,
    /// The features of a token between layers.
    pub width: usize,
    /// The features of a token inside a feed-forward block.
    pub inner: usize,
    /// The heads of the queries.
    pub heads: usize,
    /// The heads of the keys and values.
    pub groups: usize,
    /// The features of one head.
    pub head_dim: usize,
    pub(crate) eps: f64,
    pub(crate) rope_base: f64,
    pub(crate) rope_scaling: Scaling,
    /// Whether the embedding may stand in for the output's weight.
    pub(crate) tied: bool,
}

/// The kind of file that the weights come from.
#[derive(Clone, Copy)]
pub(crate) enum Format {
    Transformers,
    Gguf,
}

/// How the rotary embedding is stretched over a longer context than that of pretraining.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Scaling {
    Linear { factor: f64 },
    Llama3 { factor: f64, low: f64, high: f64, original_context: f64 },
}

impl Scaling {
    pub fn apply(self, frequency: f64) -> f64 {
        match self {
            Self::Linear { factor } => frequency / factor,
            // A pair that turns over `high` times in the original context stays, and one under `low` is stretched fully.
            Self::Llama3 { factor, low, high, original_context } => {
                let kept = ((original_context * frequency / TAU - low) / (high - low)).clamp(0.0, 1.0);
                frequency * (kept + (1.0 - kept) / factor)
            }
        }
    }
}

impl Config {
    /// Reads the `config.json` of transformers, and fails if it describes a model that [`Llama`](crate::Llama) is not.
    pub fn load(path: &Path) -> Result<Self> {
        within(path.display(), || Self::from_json(&serde_json::from_slice(&fs::read(path)?)?))
    }

    fn from_json(json: &Value) -> Result<Self> {
        let kind = json["model_type"].as_str().ok_or("`model_type` is missing")?;
        ensure!(
            matches!(kind, "llama" | "mistral"),
            "the architecture {kind:?} is not supported, only \"llama\" and \"mistral\""
        );
        let activation = json["hidden_act"].as_str().unwrap_or("silu");
        ensure!(activation == "silu", "the activation {activation:?} is not supported, only \"silu\"");
        for key in ["attention_bias", "mlp_bias", "rope_interleaved", "quantization_config"] {
            ensure!(matches!(json[key], Value::Null | Value::Bool(false)), "`{key}` is not supported");
        }

        // Version 5 of transformers gathers these under `rope_parameters`.
        let rope = &json[if json["rope_scaling"].is_null() { "rope_parameters" } else { "rope_scaling" }];
        let holder = |key| if rope[key].is_null() { json } else { rope };
        let rotated = number(holder("partial_rotary_factor"), "partial_rotary_factor", Some(1.0))?;
        ensure!(rotated == 1.0, "`partial_rotary_factor` is not supported");
        let rope_scaling = match rope["rope_type"].as_str().or(rope["type"].as_str()).unwrap_or("default") {
            "default" => Scaling::Linear { factor: 1.0 },
            "linear" => Scaling::Linear { factor: number(rope, "factor", None)? },
            "llama3" => Scaling::Llama3 {
                factor: number(rope, "factor", None)?,
                low: number(rope, "low_freq_factor", None)?,
                high: number(rope, "high_freq_factor", None)?,
                original_context: number(rope, "original_max_position_embeddings", None)?,
            },
            other => return Err(format!("the rope scaling {other:?} is not supported").into()),
        };

        let (width, heads) = (length(json, "hidden_size", None)?, length(json, "num_attention_heads", None)?);
        // A text that fits a sliding window attends as if there were none.
        let window = length(json, "sliding_window", Some(usize::MAX))?;
        let config = Self {
            vocabulary: length(json, "vocab_size", None)?,
            context: length(json, "max_position_embeddings", Some(2048))?.min(window),
            layers: length(json, "num_hidden_layers", None)?,
            width,
            inner: length(json, "intermediate_size", None)?,
            heads,
            groups: length(json, "num_key_value_heads", Some(heads))?,
            head_dim: length(json, "head_dim", width.checked_div(heads))?,
            eps: number(json, "rms_norm_eps", Some(1e-6))?,
            rope_base: number(holder("rope_theta"), "rope_theta", Some(10_000.0))?,
            rope_scaling,
            tied: json["tie_word_embeddings"] == true,
        };
        config.checked()
    }

    pub(crate) fn from_gguf(file: &Gguf) -> Result<Self> {
        let kind: &str = file.get("general.architecture")?;
        ensure!(kind == "llama", "the architecture {kind:?} is not supported, only \"llama\"");
        let length = |key: &str| file.get::<Option<usize>>(key);
        let number = |key: &str| file.get::<Option<f64>>(key);
        ensure!(length("llama.expert_count")?.unwrap_or(0) == 0, "a mixture of experts is not supported");
        let factor = match file.get::<Option<&str>>("llama.rope.scaling.type")?.unwrap_or("linear") {
            "none" => None,
            "linear" => number("llama.rope.scaling.factor")?.or(number("llama.rope.scale_linear")?),
            other => return Err(format!("the rope scaling {other:?} is not supported").into()),
        };

        let width: usize = file.get("llama.embedding_length")?;
        let heads = file.get("llama.attention.head_count")?;
        let head_dim = length("llama.attention.key_length")?.or(width.checked_div(heads)).unwrap_or(0);
        let rotated = length("llama.rope.dimension_count")?.unwrap_or(head_dim);
        ensure!(rotated == head_dim, "rotating {rotated} of a head's {head_dim} features is not supported");
        let config = Self {
            vocabulary: file.get::<Vec<&[u8]>>("tokenizer.ggml.tokens")?.len(),
            context: file.get("llama.context_length")?,
            layers: file.get("llama.block_count")?,
            width,
            inner: file.get("llama.feed_forward_length")?,
            heads,
            groups: length("llama.attention.head_count_kv")?.unwrap_or(heads),
            head_dim,
            eps: file.get("llama.attention.layer_norm_rms_epsilon")?,
            rope_base: number("llama.rope.freq_base")?.unwrap_or(10_000.0),
            // To llama.cpp, a factor of 0 means none.
            rope_scaling: Scaling::Linear { factor: factor.filter(|&factor| factor != 0.0).unwrap_or(1.0) },
            tied: true,
        };
        config.checked()
    }

    fn checked(self) -> Result<Self> {
        let Self { vocabulary, context, layers, width, inner, heads, groups, head_dim, eps, .. } = self;
        for (name, length) in [
            ("vocabulary", vocabulary),
            ("context", context),
            ("number of layers", layers),
            ("width", width),
            ("feed-forward width", inner),
            ("number of heads", heads),
            ("width of a head", head_dim),
        ] {
            ensure!(length > 0 && u32::try_from(length).is_ok(), "the {name} cannot be {length}");
        }
        ensure!(heads.is_multiple_of(groups), "{heads} heads cannot share {groups} heads of keys and values");
        ensure!(eps >= 0.0, "the epsilon of the norms cannot be {eps}");
        Ok(self)
    }

    /// How many tokens go through the layers at once, so that the widest activation takes about 8 MB at most.
    pub(crate) fn chunk(&self) -> usize {
        ((2 << 20) / self.inner).next_multiple_of(64).clamp(64, 1024)
    }
}

fn length(json: &Value, key: &str, default: Option<usize>) -> Result<usize> {
    field(json, key, default, "a whole number", |value| value.as_u64()?.try_into().ok())
}

fn number(json: &Value, key: &str, default: Option<f64>) -> Result<f64> {
    field(json, key, default, "a number", Value::as_f64)
}

fn field<T>(
    json: &Value,
    key: &str,
    default: Option<T>,
    kind: &str,
    read: fn(&Value) -> Option<T>,
) -> Result<T> {
    match &json[key] {
        Value::Null => default.ok_or_else(|| format!("`{key}` is missing").into()),
        value => read(value).ok_or_else(|| format!("`{key}` is {value}, not {kind}").into()),
    }
}
