//! GGUF tensors that stay in their file.
#![allow(unsafe_code)]

use std::path::Path;

use super::Gguf;
use super::format::Header;
use crate::error::Result;
use crate::io::file;
use crate::io::mapped::Mapped;

impl Gguf {
    /// As [`Self::load`], but reads only the header: the system fetches elements when they are used. The file stays mapped
    /// until the last tensor or weight from it is dropped, and is never written.
    ///
    /// Floats that the file does not align are copied at once, as is everything on a big-endian machine.
    ///
    /// # Safety
    ///
    /// While any of the tensors or weights lives, no program may write to the file or truncate it. Renaming another file over
    /// it is fine.
    ///
    /// # Errors
    ///
    /// As [`Self::load`], or if the system cannot map the file.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{Gguf, Quantized, prelude::*};
    /// // SAFETY: nothing writes to this file.
    /// let file = unsafe { Gguf::map("tests/data/weights/tiny.gguf")? };
    /// let table: Quantized<shape![Dyn, 64]> = file.extract("token_embd.weight")?;
    /// assert_eq!(table.take(0, &tensor![2, 0]).dims(), [2, 64]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[doc(alias = "mmap")]
    pub unsafe fn map(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        file::load("Gguf::map", path, |file| {
            // SAFETY: the caller promises that the file does not change while the tensors keep the map alive.
            let mut mapped = unsafe { Mapped::<Header>::open(&file.0, "Gguf::load") }?;
            Self::of(std::mem::take(&mut mapped.header.metadata), mapped, Some(path))
        })
    }
}
