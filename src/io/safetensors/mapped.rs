//! Tensors that stay in their file.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::io::Cursor;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;

use super::format::Header;
use crate::backend::{Array, Cpu};
use crate::dtype::{DType, Element, with_dtype};
use crate::error::{Error, Result, error};
use crate::io::bytes::{self, ByteOrder};
use crate::io::contents::Contents;
use crate::io::{Archive, file};
use crate::storage::{Buffer, Layout};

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
    /// While any of the tensors lives, no program may write to the file or truncate it. Renaming another file
    /// over it is fine, and that is how tenshape saves to any path but a descriptor's, such as `/dev/fd/3`.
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
        file::load("map_safetensors", path, |file| {
            // SAFETY: the caller promises that the file does not change while the tensors keep the map alive.
            let map = Arc::new(unsafe { Mmap::map(&file.0) }.map_err(cannot_map)?);
            let header = Header::read(&mut Cursor::new(&map[..]))?;
            Self::of(Mapped { map, header }, Some(path))
        })
    }
}

fn cannot_map(cause: std::io::Error) -> Error {
    error!(Io, "cannot map it: {cause}; `load_safetensors` reads what cannot be mapped, such as a pipe")
        .caused_by(cause)
}

struct Mapped {
    map: Arc<Mmap>,
    header: Header,
}

impl Contents for Mapped {
    fn names(&self) -> Vec<String> {
        self.header.names()
    }

    fn read(&mut self, name: &str) -> Result<Array<Cpu>> {
        let (dtype, dims, place) = self.header.entry(name)?;
        // The header has been checked against the map's length, which is a `usize`.
        let part = Part { map: Arc::clone(&self.map), range: place.start as usize..place.end as usize };
        if dtype != DType::Bool
            && ByteOrder::NATIVE == ByteOrder::Little
            && let Some(buffer) = with_dtype!(dtype, T in number => part.share::<T>())
        {
            return Ok(Array { layout: Layout::checked(dims, buffer.len())?, buffer, dtype });
        }
        bytes::read(&mut part.bytes(), dtype, dims, ByteOrder::Little)
    }

    fn metadata(&self) -> BTreeMap<String, String> {
        self.header.metadata()
    }
}

/// The bytes of one tensor.
#[derive(Clone)]
struct Part {
    map: Arc<Mmap>,
    range: Range<usize>,
}

impl Part {
    fn bytes(&self) -> &[u8] {
        &self.map[self.range.clone()]
    }

    /// The elements where they lie, if they are aligned.
    fn share<T: Element + Pod>(&self) -> Option<Buffer> {
        bytemuck::try_cast_slice::<u8, T>(self.bytes()).is_ok().then(|| Buffer::from_owner::<T>(self.clone()))
    }
}

impl<T: Pod> AsRef<[T]> for Part {
    fn as_ref(&self) -> &[T] {
        bytemuck::cast_slice(self.bytes())
    }
}
