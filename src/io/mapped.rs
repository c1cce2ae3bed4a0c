//! Tensors that stay in their file.
#![allow(unsafe_code)]

use std::fs::File;
use std::ops::Range;
use std::sync::Arc;

use bytemuck::Pod;
use memmap2::Mmap;

use super::bytes::{self, ByteOrder};
use crate::backend::{Array, Cpu};
use crate::dtype::{DType, Element, with_dtype};
use crate::error::{Result, error};
use crate::storage::{Buffer, Layout};

/// A file in memory, for as long as this or any array from it lives.
pub(super) struct Map(Arc<Mmap>);

impl Map {
    /// An error advises the function `loader`.
    ///
    /// # Safety
    ///
    /// The file must not change while it is mapped.
    pub unsafe fn new(file: &File, loader: &str) -> Result<Self> {
        // SAFETY: the caller promises it.
        let map = unsafe { Mmap::map(file) }.map_err(|cause| {
            error!(Io, "cannot map it: {cause}; `{loader}` reads what cannot be mapped, such as a pipe")
                .caused_by(cause)
        });
        Ok(Self(Arc::new(map?)))
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// The little-endian elements at `place`, which the caller has checked against the file's length. They are not read
    /// unless they must be copied.
    pub fn array(&self, dtype: DType, dims: &[usize], place: Range<u64>) -> Result<Array<Cpu>> {
        let part = Part { map: Arc::clone(&self.0), range: place.start as usize..place.end as usize };
        if dtype != DType::Bool
            && ByteOrder::NATIVE == ByteOrder::Little
            && let Some(buffer) = with_dtype!(dtype, T in number => part.share::<T>())
        {
            return Ok(Array { layout: Layout::checked(dims, buffer.len())?, buffer, dtype });
        }
        bytes::read(&mut part.bytes(), dtype, dims, ByteOrder::Little)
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
