//! NumPy's files.

mod array;
mod directory;
mod header;
mod literal;
mod npz;
mod sink;
mod strings;
pub(super) mod zipped;

use std::io::{Read, Seek, Write};
use std::path::Path;

use self::array::Encoded;
use self::header::Header;
use super::file::{self, Input};
use super::save;
use crate::backend::{Array, Backend, Cpu};
use crate::data::{AnyTensor, check_dtype};
use crate::dtype::Element;
use crate::error::{Report, Result};
use crate::shape::Shape;
use crate::tensor::Tensor;

/// Reads the elements only if the header passes `check`.
fn read(input: &mut dyn Input, check: fn(&Header) -> Result<()>) -> Result<Array<Cpu>> {
    let header = Header::read(input)?;
    if input.stream_position().is_ok() {
        header.check_follows(file::remaining(input)?)?;
        check(&header)?;
        return array::read(input, &header);
    }
    // A pipe has no length to hold against the header, so its bytes take memory only as they arrive.
    check(&header)?;
    let bytes = file::read_up_to(input, header.data_len)?;
    header.check_follows(bytes.len() as u64)?;
    array::read(&mut &bytes[..], &header)
}

impl AnyTensor {
    /// Reads a `.npy` file of any version, byte order and axis order. The [manual](crate::manual::files)
    /// lists the dtypes.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is truncated or malformed, or has a dtype that tensors lack.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("x.npy");
    /// AnyTensor::from(tensor![u8: [1, 2, 3]]).save_npy(&path)?;
    /// let x = AnyTensor::load_npy(&path)?;
    /// assert_eq!((x.dtype(), x.dims()), (DType::U8, &[1, 3][..]));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_npy(path: impl AsRef<Path>) -> Result<Self> {
        file::load("load_npy", path.as_ref(), |file| read(file, |_| Ok(()))).map(Self)
    }

    /// Saves a `.npy` file at exactly `path`, which [`Self::load_npy`] reads back.
    ///
    /// # Errors
    ///
    /// If the dtype is `bf16`, a string ends with a NUL, or the file cannot be written. An old file is then
    /// left whole.
    pub fn save_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        save::to_path("save_npy", path.as_ref(), |file| Encoded::new(&self.0)?.write(file))
    }

    /// As [`Self::load_npy`], from a reader, which is left just after the array. For bytes, use
    /// [`std::io::Cursor`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let (x, mut bytes) = (AnyTensor::from(tensor!["a", "bc"]), Vec::new());
    /// x.write_npy(&mut bytes)?;
    /// assert_eq!(AnyTensor::read_npy(std::io::Cursor::new(bytes))?, x);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn read_npy(mut reader: impl Read + Seek) -> Result<Self> {
        read(&mut reader, |_| Ok(())).map(Self).in_op("read_npy")
    }

    /// As [`Self::save_npy`], to a writer.
    pub fn write_npy(&self, mut writer: impl Write) -> Result<()> {
        save::to_writer("write_npy", &mut writer, |writer| Encoded::new(&self.0)?.write(writer))
    }
}

impl<T: Element, S: Shape> Tensor<T, S> {
    /// Reads a `.npy` file that has this dtype and shape. To take any dtype and cast it, use
    /// [`AnyTensor::load_npy`].
    ///
    /// # Errors
    ///
    /// If the file cannot be read or is truncated or malformed, or its dtype, its rank or a static length
    /// differs.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("x.npy");
    /// tensor![[1.0, 2.0], [3.0, 4.0]].save_npy(&path)?;
    /// assert_eq!(Tensor::<f32, shape![Dyn, 2]>::load_npy(&path)?[[1, 0]], 3.0);
    ///
    /// let error = Tensor::<f64, DynShape>::load_npy(&path).unwrap_err();
    /// assert!(error.to_string().ends_with("x.npy: expected dtype f64, but found f32"));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn load_npy(path: impl AsRef<Path>) -> Result<Self> {
        file::load("load_npy", path.as_ref(), Self::npy_from)
    }

    /// As [`Self::load_npy`], from a reader, which is left just after the array. For bytes, use
    /// [`std::io::Cursor`].
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// let mut bytes = Vec::new();
    /// tensor![1, 2].write_npy(&mut bytes)?;
    /// assert_eq!(Tensor::<i32, shape![2]>::read_npy(std::io::Cursor::new(bytes))?, tensor![1, 2]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn read_npy(mut reader: impl Read + Seek) -> Result<Self> {
        Self::npy_from(&mut reader).in_op("read_npy")
    }

    fn npy_from(input: &mut impl Input) -> Result<Self> {
        read(input, |header| {
            check_dtype(header.item.dtype(), T::DTYPE).and_then(|()| S::PATTERN.check(&header.dims))
        })
        .map(Self::from_array)
    }
}

impl<T: Element, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Saves a `.npy` file at exactly `path`, which [`Tensor::load_npy`] reads back.
    ///
    /// # Errors
    ///
    /// As [`AnyTensor::save_npy`], or if the tensor's device fails.
    pub fn save_npy(&self, path: impl AsRef<Path>) -> Result<()> {
        AnyTensor(self.array().to_cpu().in_op("save_npy")?).save_npy(path)
    }

    /// As [`Self::save_npy`], to a writer.
    pub fn write_npy(&self, writer: impl Write) -> Result<()> {
        AnyTensor(self.array().to_cpu().in_op("write_npy")?).write_npy(writer)
    }
}
