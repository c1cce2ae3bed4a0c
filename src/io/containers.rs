//! Loading and saving a container in one call.

use std::path::Path;

use super::contents::Contents;
use super::file;
use super::{archive::by_path, save};
use crate::data::{FromTensors, Source, Tensors};
use crate::error::Result;

/// Loads and saves anything that implements [`Tensors`], naming each tensor by its path.
///
/// Loading reads only the tensors that the container has a place for, and converts no dtype. It fails if the
/// file cannot be read or is malformed, or with a list of all the tensors that are missing or have another
/// dtype or shape. Saving fails, and leaves an old file whole, if the format lacks a dtype or the file cannot
/// be written. For metadata, prefixes, converted floats and memory maps, see [`Archive`](crate::Archive).
pub trait TensorFiles: Tensors {
    /// Makes the container from a safetensors file, or from the shards that a file named `*.index.json` lists.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::prelude::*;
    ///
    /// #[derive(Debug, PartialEq, Tensors)]
    /// struct Linear {
    ///     weight: Tensor<f32, shape![2, 2]>,
    ///     bias: Option<Tensor<f32, shape![2]>>,
    /// }
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("linear.safetensors");
    /// let layer = Linear { weight: tensor![[1.0, 2.0], [3.0, 4.0]], bias: None };
    /// layer.save_safetensors(&path)?;
    /// assert_eq!(Linear::load_safetensors(&path)?, layer);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "safetensors")]
    fn load_safetensors(path: impl AsRef<Path>) -> Result<Self>
    where
        Self: FromTensors,
    {
        let path = path.as_ref();
        file::load("load_safetensors", path, |file| build(super::safetensors::open(file, path)?))
    }

    /// Saves the container as a safetensors file, which [`Self::load_safetensors`] reads back.
    #[cfg(feature = "safetensors")]
    fn save_safetensors(&self, path: impl AsRef<Path>) -> Result<()> {
        save::to_path("save_safetensors", path.as_ref(), |file| {
            super::safetensors::write(file, &by_path("", self)?, &Default::default())
        })
    }

    /// Makes the container from a `.npz` file, compressed or not.
    ///
    /// # Examples
    ///
    /// ```
    /// use tenshape::prelude::*;
    ///
    /// #[derive(Debug, PartialEq, Tensors)]
    /// struct Examples {
    ///     x: Tensor<f64, shape![Dyn]>,
    ///     labels: Tensor<String, shape![Dyn]>,
    /// }
    ///
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("examples.npz");
    /// let examples = Examples { x: tensor![f64: 0.5].into_shape(), labels: tensor!["cat"].into_shape() };
    /// examples.save_npz(&path)?;
    /// assert_eq!(Examples::load_npz(&path)?, examples);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[cfg(feature = "npy")]
    fn load_npz(path: impl AsRef<Path>) -> Result<Self>
    where
        Self: FromTensors,
    {
        file::load("load_npz", path.as_ref(), |file| build(super::npy::zipped::Reader::open(file)?))
    }

    /// Saves the container as an uncompressed `.npz` file, which [`Self::load_npz`] reads back.
    #[cfg(feature = "npy")]
    fn save_npz(&self, path: impl AsRef<Path>) -> Result<()> {
        save::to_path("save_npz", path.as_ref(), |file| {
            super::npy::zipped::write(file, &by_path("", self)?, zip::CompressionMethod::Stored)
        })
    }
}

#[diagnostic::do_not_recommend]
impl<P: Tensors + ?Sized> TensorFiles for P {}

fn build<P: FromTensors>(mut contents: impl Contents) -> Result<P> {
    let names = contents.names();
    Source::new(contents.read_where(Source::wants::<P>)?, false).among(names).build()
}
