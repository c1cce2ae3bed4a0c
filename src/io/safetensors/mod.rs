//! Safetensors files.

mod format;
mod mapped;
mod shards;

use std::io::{Read, Seek, Write};
use std::path::Path;

use self::format::Reader;
pub(super) use self::format::write;
use self::shards::{Shards, is_index};
use super::contents::Contents;
use super::opened::Opened;
use super::{Archive, file, save};
use crate::error::{Report, Result};

/// Opens the safetensors file at `path`, or the index of a sharded one.
pub(super) fn open<'a>(file: &'a mut Opened, path: &'a Path) -> Result<Box<dyn Contents + 'a>> {
    if is_index(path) {
        return Ok(Box::new(Shards::open(file, path, |shard| Ok(Box::new(Reader::open(shard)?)))?));
    }
    Ok(Box::new(Reader::open(file)?))
}

impl Archive {
    /// Reads all of a safetensors file into memory. A file named `*.index.json` is the index of a sharded checkpoint,
    /// whose shards are read from the same folder.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is truncated or malformed, or holds floats of fewer than 16 bits.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("model.safetensors");
    /// let mut archive = Archive::new();
    /// archive.insert("w", &tensor![bf16: 1, 2])?;
    /// archive.metadata.insert("epoch".into(), "3".into());
    /// archive.save_safetensors(&path)?;
    ///
    /// let loaded = Archive::load_safetensors(&path)?;
    /// assert_eq!(loaded.tensors["w"].dtype(), DType::BF16);
    /// assert_eq!(loaded.metadata["epoch"], "3");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_safetensors(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        file::load("load_safetensors", path, |file| Self::of(open(file, path)?, Some(path)))
    }

    /// Saves a safetensors file, which [`Self::load_safetensors`] reads back.
    ///
    /// # Errors
    ///
    /// If a tensor holds `String` or `Complex<f64>` or is named `__metadata__`, or the file cannot be
    /// written. An old file is then left whole.
    pub fn save_safetensors(&self, path: impl AsRef<Path>) -> Result<()> {
        save::to_path("save_safetensors", path.as_ref(), |file| write(file, &self.tensors, &self.metadata))
    }

    /// As [`Self::load_safetensors`], from the rest of a reader. For bytes, use [`std::io::Cursor`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (mut archive, mut bytes) = (Archive::new(), Vec::new());
    /// archive.insert("w", &tensor![1, 2])?;
    /// archive.write_safetensors(&mut bytes)?;
    /// assert_eq!(Archive::read_safetensors(std::io::Cursor::new(bytes))?.tensors, archive.tensors);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn read_safetensors(mut reader: impl Read + Seek) -> Result<Self> {
        Reader::open(&mut reader).and_then(|contents| Self::of(contents, None)).in_op("read_safetensors")
    }

    /// As [`Self::save_safetensors`], to a writer.
    pub fn write_safetensors(&self, mut writer: impl Write) -> Result<()> {
        save::to_writer("write_safetensors", &mut writer, |writer| {
            write(writer, &self.tensors, &self.metadata)
        })
    }
}
