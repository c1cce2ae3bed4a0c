//! GGUF files, in which llama.cpp keeps a model.

// Each module imports only from those above it.
mod value;

mod metadata;

mod format;

mod mapped;

use std::fmt;
use std::io::{Read, Seek};
use std::path::Path;
use std::sync::Arc;

use self::format::Reader;
use self::metadata::Metadata;
pub use self::value::FromMetadata;
use super::contents::Contents;
use super::file::Input;
use super::{Archive, file};
use crate::data::FromTensors;
use crate::error::{Report, Result};

/// The metadata and the tensors of a GGUF file, of version 2 or 3. Clones share both.
///
/// Shapes are in tenshape's order, which is the reverse of the file's, so a weight is `[Out, In]`. A
/// [`Quantized`](crate::Quantized) takes a tensor in any [`BlockFormat`](crate::BlockFormat), and a `Tensor` takes plain floats.
/// The [manual](crate::manual::files) states the limits.
///
/// # Examples
///
/// ```
/// use tenshape::{Gguf, Quantized, prelude::*};
///
/// #[derive(Tensors)]
/// struct Block {
///     #[tensors(rename = "ffn_norm.weight")]
///     gain: Tensor<f32, shape![64]>,
///     #[tensors(rename = "ffn_up.weight")]
///     up: Quantized<shape![4, 64]>,
/// }
///
/// let file = Gguf::load("tests/data/weights/tiny.gguf")?;
/// let blocks: Vec<Block> = file.extract("blk")?;
/// assert_eq!(blocks.len(), file.get::<usize>("llama.block_count")?);
/// # Ok::<(), tenshape::Error>(())
/// ```
#[derive(Clone)]
pub struct Gguf {
    metadata: Arc<Metadata>,
    archive: Archive,
}

impl Gguf {
    fn of(metadata: Metadata, contents: impl Contents, origin: Option<&Path>) -> Result<Self> {
        Ok(Self { metadata: Arc::new(metadata), archive: Archive::of(contents, origin)? })
    }

    fn read_from(input: &mut dyn Input, origin: Option<&Path>) -> Result<Self> {
        let mut reader = Reader::open(input)?;
        Self::of(std::mem::take(&mut reader.header.metadata), reader, origin)
    }

    /// Reads all of a GGUF file into memory.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is truncated or malformed, is big-endian or part of a split model, or holds a tensor in a
    /// format that [`BlockFormat`](crate::BlockFormat) lacks.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        file::load("Gguf::load", path, |file| Self::read_from(file, Some(path)))
    }

    /// As [`Self::load`], from the rest of a reader. For bytes, use [`std::io::Cursor`].
    ///
    /// # Examples
    ///
    /// ```
    /// let error = tenshape::Gguf::read(std::io::Cursor::new(b"GGUF\x03\0\0\0")).unwrap_err();
    /// assert_eq!(error.to_string(), "Gguf::read: truncated: the data ends inside the header");
    /// ```
    pub fn read(mut reader: impl Read + Seek) -> Result<Self> {
        Self::read_from(&mut reader, None).in_op("Gguf::read")
    }

    /// Returns the value of a key of the metadata.
    ///
    /// | `T` | takes |
    /// |---|---|
    /// | An integer type | Any integer that fits it |
    /// | `f32`, `f64` | Either float |
    /// | `bool` | A bool |
    /// | `&str`, `String` | A string in UTF-8 |
    /// | `&[u8]` | Any string |
    /// | `Vec<T>` | An array |
    /// | `Option<T>` | What `T` takes, or a missing key |
    ///
    /// # Errors
    ///
    /// If the key is missing, or `T` does not take its value.
    ///
    /// # Examples
    ///
    /// ```
    /// let file = tenshape::Gguf::load("tests/data/weights/tiny.gguf")?;
    /// assert_eq!(file.get::<&str>("general.architecture")?, "llama");
    /// assert_eq!(file.get::<Vec<&str>>("tokenizer.ggml.tokens")?, ["<s>", "a", "é"]);
    /// assert_eq!(file.get::<Option<f32>>("llama.rope.freq_base")?, None);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[doc(alias = "metadata")]
    pub fn get<'a, T: FromMetadata<'a>>(&'a self, key: &str) -> Result<T> {
        self.archive.located(self.metadata.get(key)).in_op("get")
    }

    /// Returns the keys of the metadata, in alphabetical order.
    ///
    /// # Examples
    ///
    /// ```
    /// let file = tenshape::Gguf::load("tests/data/weights/tiny.gguf")?;
    /// assert_eq!(file.keys().next(), Some("general.architecture"));
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> {
        self.metadata.keys()
    }

    /// Makes a tensor, a weight or a container of them from what lies under `name`, as [`Archive::extract`] does.
    ///
    /// # Errors
    ///
    /// If tensors are missing, or have another dtype or shape. The error lists them all.
    pub fn extract<P: FromTensors>(&self, name: &str) -> Result<P> {
        self.archive.extract(name)
    }

    /// Lets [`Self::extract`] fill a tensor of floats from any format, by casting or dequantising. A `Quantized` still takes
    /// the format that the file has.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{Gguf, prelude::*};
    /// let file = Gguf::load("tests/data/weights/tiny.gguf")?;
    /// assert!(file.extract::<Tensor<f32, shape![3, 64]>>("token_embd.weight").is_err());
    /// assert!(file.convert_floats().extract::<Tensor<f32, shape![3, 64]>>("token_embd.weight").is_ok());
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    pub fn convert_floats(self) -> Self {
        Self { archive: self.archive.convert_floats(), ..self }
    }

    /// Returns the tensors by name, to list them, rename them or save them in another format. Quantised ones are there as their
    /// bytes, with the format at the end of the name.
    ///
    /// # Examples
    ///
    /// ```
    /// let file = tenshape::Gguf::load("tests/data/weights/tiny.gguf")?;
    /// assert_eq!(file.archive().tensors["token_embd.weight.Q8_0"].dims(), [3, 68]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    pub fn archive(&self) -> &Archive {
        &self.archive
    }
}

/// Shows the keys and the names of the tensors, and reads no elements.
impl fmt::Debug for Gguf {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Gguf")
            .field("keys", &Vec::from_iter(self.keys()))
            .field("tensors", &self.archive.tensors.keys())
            .finish()
    }
}
