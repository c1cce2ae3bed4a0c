//! Archives to and from `.npz` files.

use std::io::{Read, Seek, Write};
use std::path::Path;

use zip::CompressionMethod::{Deflated, Stored};

use super::zipped::{Reader, write};
use crate::error::{Report, Result};
use crate::io::{Archive, file, save};

impl Archive {
    /// Reads all of a `.npz` file, compressed or not, into memory.
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is truncated or corrupt, or a member is not an array that
    /// [`AnyTensor::load_npy`](crate::AnyTensor::load_npy) reads.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("data.npz");
    /// let mut archive = Archive::new();
    /// archive.insert("labels", &tensor!["cat", "dog"])?;
    /// archive.save_npz_compressed(&path)?;
    /// assert_eq!(Archive::load_npz(&path)?.tensors["labels"].dims(), [2]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_npz(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        file::load("load_npz", path, |file| Self::of(Reader::open(file)?, Some(path)))
    }

    /// Saves the tensors as `numpy.savez` does, for [`Self::load_npz`] to read back.
    ///
    /// # Errors
    ///
    /// As [`AnyTensor::save_npy`](crate::AnyTensor::save_npy), or if a name has a NUL or is longer than
    /// 65,000 bytes.
    pub fn save_npz(&self, path: impl AsRef<Path>) -> Result<()> {
        save::to_path("save_npz", path.as_ref(), |file| write(file, &self.tensors, Stored))
    }

    /// As [`Self::save_npz`], but deflates the tensors as `numpy.savez_compressed` does.
    pub fn save_npz_compressed(&self, path: impl AsRef<Path>) -> Result<()> {
        save::to_path("save_npz_compressed", path.as_ref(), |file| write(file, &self.tensors, Deflated))
    }

    /// As [`Self::load_npz`], from the rest of a reader. For bytes, use [`std::io::Cursor`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (mut archive, mut bytes) = (Archive::new(), std::io::Cursor::new(Vec::new()));
    /// archive.insert("w", &tensor![1, 2])?;
    /// archive.write_npz(&mut bytes)?;
    /// bytes.set_position(0);
    /// assert_eq!(Archive::read_npz(bytes)?.tensors, archive.tensors);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn read_npz(mut reader: impl Read + Seek) -> Result<Self> {
        Reader::open(&mut reader).and_then(|contents| Self::of(contents, None)).in_op("read_npz")
    }

    /// As [`Self::save_npz`], to a writer.
    pub fn write_npz(&self, mut writer: impl Write + Seek) -> Result<()> {
        save::to_writer("write_npz", &mut writer, |writer| write(writer, &self.tensors, Stored))
    }

    /// As [`Self::save_npz_compressed`], to a writer.
    pub fn write_npz_compressed(&self, mut writer: impl Write + Seek) -> Result<()> {
        save::to_writer("write_npz_compressed", &mut writer, |writer| write(writer, &self.tensors, Deflated))
    }
}
