//! The formats whose header says where the little-endian bytes of each tensor lie: safetensors and GGUF.

use std::collections::BTreeMap;
use std::io::SeekFrom;
use std::ops::Range;

use super::bytes::{self, ByteOrder};
use super::contents::Contents;
use super::file::{Input, failed};
use super::spool::seekable;
use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::Result;

pub(super) trait FileHeader: Sized {
    /// Reads it, and checks that every tensor lies within the input.
    fn read(input: &mut dyn Input) -> Result<Self>;

    fn names(&self) -> Vec<String>;

    /// The dtype, the shape and the place in the input of one of [`Self::names`].
    fn entry(&self, name: &str) -> Result<(DType, &[usize], Range<u64>)>;

    /// What an `Archive` keeps as its metadata.
    fn texts(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }
}

/// Copies each tensor from the input when it is asked for.
pub(super) struct Reader<'a, H> {
    pub header: H,
    input: Box<dyn Input + 'a>,
}

impl<'a, H: FileHeader> Reader<'a, H> {
    pub fn open(input: impl Input + 'a) -> Result<Self> {
        let mut input = seekable(input);
        Ok(Self { header: H::read(&mut input)?, input })
    }
}

impl<H: FileHeader> Contents for Reader<'_, H> {
    fn names(&self) -> Vec<String> {
        self.header.names()
    }

    fn read(&mut self, name: &str) -> Result<Array<Cpu>> {
        let (dtype, dims, place) = self.header.entry(name)?;
        self.input.seek(SeekFrom::Start(place.start)).map_err(failed)?;
        bytes::read(&mut self.input, dtype, dims, ByteOrder::Little)
    }

    fn metadata(&self) -> BTreeMap<String, String> {
        self.header.texts()
    }
}
