//! Tensors that stay in their file.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Cursor;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;

use super::bytes::{self, ByteOrder};
use super::contents::Contents;
use super::header::FileHeader;
use crate::backend::{Array, Cpu};
use crate::dtype::{DType, Element, with_dtype};
use crate::error::{Result, error};
use crate::storage::{Buffer, Layout};

/// A file in memory, for as long as this or any array from it lives.
/// Lends each tensor from a map of the file.
pub(super) struct Mapped<H> {
    pub header: H,
    map: Arc<Mmap>,
}

impl<H: FileHeader> Mapped<H> {
    /// `loader` is the function to suggest if the file cannot be mapped.
    ///
    /// # Safety
    ///
    /// The file must not change while this or any of its arrays lives.
    pub unsafe fn open(file: &File, loader: &str) -> Result<Self> {
        // SAFETY: the caller promises it.
        let map = unsafe { Mmap::map(file) }.map_err(|cause| {
            error!(Io, "cannot map it: {cause}; `{loader}` reads what cannot be mapped, such as a pipe")
                .caused_by(cause)
        })?;
        Ok(Self { header: H::read(&mut Cursor::new(&map[..]))?, map: Arc::new(map) })
    }
}

impl<H: FileHeader> Contents for Mapped<H> {
    fn names(&self) -> Vec<String> {
        self.header.names()
    }

    fn read(&mut self, name: &str) -> Result<Array<Cpu>> {
        let (dtype, dims, place) = self.header.entry(name)?;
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
        self.header.texts()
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
