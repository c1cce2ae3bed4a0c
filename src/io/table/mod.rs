//! Tables of text: CSV, and what NumPy's `savetxt` writes.

mod advice;
mod comments;
mod format;
mod lines;
mod number;
mod read;
mod rows;
mod write;

use std::io::{Read, Write};
use std::path::Path;

pub use self::format::TextFormat;
use super::{file, save};
use crate::backend::{Array, Backend};
use crate::dtype::NumberOrBool;
use crate::error::{Report, Result, ensure, error};
use crate::shape::{Dim, DynShape, Pattern, Shape};
use crate::storage::Dims;
use crate::tensor::Tensor;

/// The shape of a table of text: a matrix, a vector, or [`DynShape`]. The trait is sealed.
#[diagnostic::on_unimplemented(
    message = "a table of text holds a vector or a matrix, but the shape is `{Self}`",
    label = "expected rank 1 or 2",
    note = "`reshape` it, or use a `.npy` file, which holds any rank"
)]
pub trait TableShape: Shape {}

#[diagnostic::do_not_recommend]
impl<N: Dim> TableShape for (N,) {}
#[diagnostic::do_not_recommend]
impl<Rows: Dim, Columns: Dim> TableShape for (Rows, Columns) {}
#[diagnostic::do_not_recommend]
impl TableShape for DynShape {}

/// The lengths that a table has as a tensor of this shape type. With no rows, its width may be unknown.
fn dims_of(rows: usize, columns: Option<usize>, pattern: Pattern) -> Result<Dims> {
    const CURE: &str = "`TextFormat::columns` picks some of the columns";
    let (rank, wanted) =
        pattern.0.map_or((2, None), |axes| (axes.len(), axes.get(1).and_then(|axis| axis.len())));
    let columns = columns.or(wanted).unwrap_or(0);
    if rank == 1 {
        ensure!(
            rows <= 1 || columns <= 1,
            Shape,
            "a vector needs one column or one row, but the table has {rows} rows and {columns} columns; {CURE}"
        );
    } else if wanted.is_some_and(|wanted| wanted < columns) {
        return Err(error!(Shape, "expected shape {pattern}, but found [{rows}, {columns}]; {CURE}"));
    }
    let dims =
        if rank == 1 { Dims::from_slice(&[rows * columns]) } else { Dims::from_slice(&[rows, columns]) };
    pattern.check(&dims).map(|()| dims)
}

impl<T: NumberOrBool, S: Shape> Tensor<T, S> {
    /// Reads a table of numbers from a text file, such as a CSV file or one from NumPy's `savetxt`. The
    /// [manual](crate::manual::files#tables-of-text) has the rules.
    ///
    /// A matrix, or `DynShape`, gets the table's rows and columns. A vector takes a table of one column or one row.
    /// An empty field is NaN. For a file with a header, use [`Self::loadtxt_with`].
    ///
    /// # Errors
    ///
    /// If the file cannot be read, a field is not a value of the dtype, the rows differ in length, or the table does not
    /// have this shape. The error gives the line, the column, the text, and the option that would cure it.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("points.csv");
    /// std::fs::write(&path, "# x, y\n1, 2.5\n3, 4e2\n")?;
    /// let points = Tensor::<f64, shape![Dyn, 2]>::loadtxt(&path)?;
    /// assert_eq!(points, tensor![f64: [1, 2.5], [3, 400]]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("genfromtxt", "read_csv", "load_csv"))]
    pub fn loadtxt(path: impl AsRef<Path>) -> Result<Self>
    where
        S: TableShape,
    {
        Self::loadtxt_with(path, &TextFormat::new())
    }

    /// As [`Self::loadtxt`], with the separator, the rows and the columns that `format` gives.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("towns.csv");
    /// std::fs::write(&path, "town,people\nAlba,310\nBree,1200\n")?;
    /// let format = TextFormat::new().named_columns(["people"]);
    /// assert_eq!(Tensor::<i32, shape![Dyn]>::loadtxt_with(&path, &format)?, tensor![310, 1200]);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn loadtxt_with(path: impl AsRef<Path>, format: &TextFormat) -> Result<Self>
    where
        S: TableShape,
    {
        file::load("loadtxt", path.as_ref(), |file| Self::table_from(file, format))
    }

    /// As [`Self::loadtxt_with`], from a reader, such as bytes or the standard input.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// let x = Tensor::<u8, shape![2, 2]>::read_txt("1 2\n3 4".as_bytes(), &TextFormat::new())?;
    /// assert_eq!(x, tensor![u8: [1, 2], [3, 4]]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn read_txt(mut reader: impl Read, format: &TextFormat) -> Result<Self>
    where
        S: TableShape,
    {
        Self::table_from(&mut reader, format).in_op("read_txt")
    }

    fn table_from(input: &mut dyn Read, format: &TextFormat) -> Result<Self> {
        let mut elements = Vec::new();
        let (rows, columns) = read::table(input, format, T::DTYPE, &mut |row| {
            ensure!(elements.try_reserve(row.len()).is_ok(), Memory, "not enough memory to hold the table");
            elements.extend(row.iter().map(|&number| T::from_scalar(number)));
            Ok(())
        })?;
        elements.shrink_to_fit();
        Array::from_vec(&dims_of(rows, columns, S::PATTERN)?, elements).map(Self::from_array)
    }
}

impl<T: NumberOrBool, S: Shape, B: Backend> Tensor<T, S, B> {
    /// Saves a matrix as text with a line for each row, or a vector with a line for each element. As in NumPy, a space separates
    /// the columns; for a CSV file, use [`Self::savetxt_with`]. Each float gets the fewest digits that read back as the same value.
    ///
    /// # Errors
    ///
    /// If the file cannot be written, the tensor's device fails, the rank of a `DynShape` is not 1 or 2, or the rows have no
    /// columns. An old file is then left whole.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::prelude::*;
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("x.txt");
    /// tensor![[0.1, 2.0], [1e-9, f64::NAN]].savetxt(&path)?;
    /// assert_eq!(std::fs::read_to_string(&path)?, "0.1 2.0\n1e-9 NaN\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    #[doc(alias("to_csv", "save_csv"))]
    pub fn savetxt(&self, path: impl AsRef<Path>) -> Result<()>
    where
        S: TableShape,
    {
        self.savetxt_with(path, &TextFormat::new())
    }

    /// As [`Self::savetxt`], with the separator, the decimal mark and the header that `format` gives.
    ///
    /// # Errors
    ///
    /// As [`Self::savetxt`], or if there is not one name for each column.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("x.csv");
    /// tensor![[1, 2], [3, 4]].savetxt_with(&path, &TextFormat::new().separator(',').named_columns(["x", "y"]))?;
    /// assert_eq!(std::fs::read_to_string(&path)?, "x,y\n1,2\n3,4\n");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn savetxt_with(&self, path: impl AsRef<Path>, format: &TextFormat) -> Result<()>
    where
        S: TableShape,
    {
        save::to_path("savetxt", path.as_ref(), |file| write::table(&self.array().to_cpu()?, format, file))
    }

    /// As [`Self::savetxt_with`], to a writer.
    ///
    /// # Examples
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// let mut bytes = Vec::new();
    /// tensor![1.5, 2.0].write_txt(&mut bytes, &TextFormat::new())?;
    /// assert_eq!(bytes, b"1.5\n2.0\n");
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    pub fn write_txt(&self, mut writer: impl Write, format: &TextFormat) -> Result<()>
    where
        S: TableShape,
    {
        save::to_writer("write_txt", &mut writer, |writer| {
            write::table(&self.array().to_cpu()?, format, writer)
        })
    }
}
