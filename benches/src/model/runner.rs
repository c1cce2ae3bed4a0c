//! The model, loaded in one library.

use std::path::Path;

use anyhow::Result;
use candle_core::Device;
use clap::ValueEnum;
use minilm::{MiniLm, Tokens};
use serde_json::json;
use tenshape::TensorFiles;

use super::in_candle::Bert;
use crate::python::Python;
use crate::settings::Settings;
use crate::timing::{Turn, best_of};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Library {
    Tenshape,
    Torch,
    Candle,
    Onnx,
}

impl Library {
    pub fn title(self) -> &'static str {
        ["tenshape", "PyTorch", "candle", "ONNX Runtime"][self as usize]
    }
}

pub enum Runner {
    Tenshape(Box<MiniLm>),
    Candle(Bert),
    Python(Python),
}

impl Runner {
    pub fn load(library: Library, weights: &Path, settings: &Settings) -> Result<Self> {
        Ok(match library {
            Library::Tenshape => Self::Tenshape(Box::new(MiniLm::load_safetensors(weights)?)),
            Library::Candle => Self::Candle(Bert::load(weights)?),
            Library::Torch => Self::Python(Python::start(settings, "model.py", "torch")?),
            Library::Onnx => Self::Python(Python::start(settings, "model.py", "onnxruntime")?),
        })
    }

    /// Returns the embeddings, flat, and a turn that times computing them.
    pub fn prepare<'a>(&'a mut self, tokens: &'a Tokens) -> Result<(Vec<f32>, Turn<'a>)> {
        let (dims, ids, mask) = (tokens.ids.dims(), tokens.ids.to_vec(), &tokens.mask);
        Ok(match self {
            Self::Tenshape(model) => {
                let embed = || model.embed(tokens);
                (embed().into_vec(), Box::new(move |length| Ok(best_of(length, embed))))
            }
            Self::Candle(model) => {
                let ids = candle_core::Tensor::from_vec(ids, dims, &Device::Cpu)?;
                let mask = candle_core::Tensor::from_vec(mask.cast::<f32>().into_vec(), dims, &Device::Cpu)?;
                let embeddings = model.embed(&ids, &mask)?.flatten_all()?.to_vec1()?;
                (embeddings, Box::new(move |length| Ok(best_of(length, || model.embed(&ids, &mask)))))
            }
            Self::Python(python) => {
                let arguments = json!({ "dims": dims, "ids": ids, "mask": mask.to_vec() });
                (python.call("prepare", arguments)?, python.turn("embed"))
            }
        })
    }
}
