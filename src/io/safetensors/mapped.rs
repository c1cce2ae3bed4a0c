//! Safetensors that stay in their file.
#![allow(unsafe_code)]

use std::path::Path;

use super::format::Header;
use super::shards::{Shards, is_index};
use crate::error::Result;
use crate::io::contents::Contents;
use crate::io::mapped::Mapped;
use crate::io::opened::Opened;
use crate::io::{Archive, file};

impl Archive {
    /// As [`Self::load_safetensors`], but reads only the header: the system fetches elements when they are
    /// used. The file stays mapped until the last tensor from it is dropped, and is never written, since a
    /// write to such a tensor copies it first.
    ///
    /// Three things are copied at once: `bool`s, whose bytes may be other than 0 and 1; elements that the file
    /// does not align; and everything on a big-endian machine.
    ///
    /// # Safety
    ///
    /// While any of the tensors lives, no program may write to the file or to a shard, or truncate it. Renaming
    /// another file over it is fine, and that is how tenshape saves to any path but a descriptor's,
    /// such as `/dev/fd/3`.
    ///
    /// # Errors
    ///
    /// As [`Self::load_safetensors`], or if the system cannot map the file.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("model.safetensors");
    /// [tensor![1.0, 2.0], tensor![3.0, 4.0]].save_safetensors(&path)?;
    ///
    /// // SAFETY: nothing else knows of this file.
    /// let archive = unsafe { Archive::map_safetensors(&path)? };
    /// let layers: Vec<Tensor<f32, shape![Dyn]>> = archive.extract("")?;
    /// assert_eq!(layers[1], tensor![3.0, 4.0]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub unsafe fn map_safetensors(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let open = |file: &Opened| -> Result<Box<dyn Contents>> {
            // SAFETY: the caller promises that no file changes while the tensors keep its map alive.
            Ok(Box::new(unsafe { Mapped::<Header>::open(&file.0, "load_safetensors") }?))
        };
        file::load("map_safetensors", path, |file| {
            if is_index(path) {
                return Self::of(Shards::open(file, path, |shard| open(&shard))?, Some(path));
            }
            Self::of(open(file)?, Some(path))
        })
    }
}
