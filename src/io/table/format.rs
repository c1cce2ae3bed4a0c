//! The options of reading and writing a table.

use crate::error::{Result, ensure};
use crate::shape::Position;

/// How a table of text is laid out, for [`loadtxt_with`](crate::Tensor::loadtxt_with) and
/// [`savetxt_with`](crate::Tensor::savetxt_with).
///
/// Saving uses [`separator`](Self::separator), [`named_columns`](Self::named_columns) and
/// [`decimal_comma`](Self::decimal_comma). The other options only choose what is read.
///
/// # Examples
///
/// ```
/// use tenshape::{TextFormat, prelude::*};
///
/// let text = "Rainfall\nmonth;mm;days\nMay;61,5;9\nJune;48,0;7\n";
/// let format = TextFormat::new().skip_rows(1).named_columns(["days", "mm"]).decimal_comma();
/// let rain = Tensor::<f32, shape![Dyn, 2]>::read_txt(text.as_bytes(), &format)?;
/// assert_eq!(rain, tensor![[9.0, 61.5], [7.0, 48.0]]);
/// # Ok::<(), tenshape::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct TextFormat {
    pub(super) separator: Option<char>,
    pub(super) comments: Option<char>,
    pub(super) decimal_comma: bool,
    pub(super) skip_rows: usize,
    pub(super) max_rows: usize,
    pub(super) columns: Columns,
    pub(super) missing: Vec<String>,
}

#[derive(Clone, Debug)]
pub(super) enum Columns {
    All,
    Positions(Vec<i128>),
    Names(Vec<String>),
}

impl Default for TextFormat {
    fn default() -> Self {
        Self::new()
    }
}

impl TextFormat {
    /// Every row and column, with no header, a decimal point, and `#` before a comment.
    #[must_use]
    pub fn new() -> Self {
        Self {
            separator: None,
            comments: Some('#'),
            decimal_comma: false,
            skip_rows: 0,
            max_rows: usize::MAX,
            columns: Columns::All,
            missing: Vec::new(),
        }
    }

    /// Sets what stands between two fields: a tab, a space, or ASCII punctuation. In reading, `' '` is any run of spaces and tabs.
    ///
    /// Without this option, reading takes the first of a tab, `;` and `,` that the first row has, and otherwise `' '`. Saving
    /// writes a space.
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// let format = TextFormat::new().separator('|');
    /// let x = Tensor::<i32, shape![Dyn]>::read_txt("1|2".as_bytes(), &format)?;
    /// assert_eq!(x, tensor![1, 2]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    #[doc(alias("delimiter", "sep"))]
    pub fn separator(self, separator: char) -> Self {
        Self { separator: Some(separator), ..self }
    }

    /// Skips the first `count` lines of the file, whatever they hold. Blank lines and comments count, as in NumPy.
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// let format = TextFormat::new().skip_rows(1);
    /// let x = Tensor::<i32, shape![Dyn]>::read_txt("Counts\n1\n2".as_bytes(), &format)?;
    /// assert_eq!(x, tensor![1, 2]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    #[doc(alias("skiprows", "skip_header"))]
    pub fn skip_rows(self, count: usize) -> Self {
        Self { skip_rows: count, ..self }
    }

    /// Stops after `count` rows of numbers.
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// let format = TextFormat::new().max_rows(2);
    /// let x = Tensor::<i32, shape![Dyn]>::read_txt("1\n2\nTotal: 3".as_bytes(), &format)?;
    /// assert_eq!(x, tensor![1, 2]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    pub fn max_rows(self, count: usize) -> Self {
        Self { max_rows: count, ..self }
    }

    /// Reads only the columns at these positions, in this order. The first is 0, and negative ones count from the end. The other
    /// columns may hold any text. This replaces [`Self::named_columns`].
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// let format = TextFormat::new().columns([-1, 0]);
    /// let x = Tensor::<i32, shape![Dyn]>::read_txt("1,oak,3".as_bytes(), &format)?;
    /// assert_eq!(x, tensor![3, 1]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    #[doc(alias("usecols"))]
    pub fn columns(self, positions: impl IntoIterator<Item: Position>) -> Self {
        Self { columns: Columns::Positions(positions.into_iter().map(Position::widen).collect()), ..self }
    }

    /// Reads only the columns that have these names in the header, in this order. This replaces [`Self::columns`].
    ///
    /// The header is the first row after those that are skipped. It may also be a comment just above that row, as NumPy writes it.
    /// Saving writes the names as a first row.
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// let format = TextFormat::new().named_columns(["y"]);
    /// let x = Tensor::<i32, shape![Dyn]>::read_txt("# x y\n1 2\n3 4".as_bytes(), &format)?;
    /// assert_eq!(x, tensor![2, 4]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    #[doc(alias("header", "names"))]
    pub fn named_columns(self, names: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self { columns: Columns::Names(owned(names)), ..self }
    }

    /// Reads and writes one and a half as `1,5`. A comma is then the separator only if [`Self::separator`] says so.
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// let format = TextFormat::new().decimal_comma();
    /// let x = Tensor::<f32, shape![2]>::read_txt("1,5;2".as_bytes(), &format)?;
    /// assert_eq!(x, tensor![1.5, 2.0]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    pub fn decimal_comma(self) -> Self {
        Self { decimal_comma: true, ..self }
    }

    /// Reads each of these texts as an empty field, which is NaN.
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// let format = TextFormat::new().missing(["NA", "-999"]);
    /// let x = Tensor::<f32, shape![3]>::read_txt("1,NA,-999".as_bytes(), &format)?;
    /// assert_eq!(x.is_nan(), tensor![false, true, true]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    #[doc(alias("na_values", "missing_values"))]
    pub fn missing(self, markers: impl IntoIterator<Item: AsRef<str>>) -> Self {
        Self { missing: owned(markers), ..self }
    }

    /// Sets the ASCII punctuation that starts a comment, in place of `#`. With `None`, nothing is a comment.
    ///
    /// ```
    /// # use tenshape::{TextFormat, prelude::*};
    /// let format = TextFormat::new().comments('%');
    /// let x = Tensor::<i32, shape![Dyn]>::read_txt("% counts\n1 2".as_bytes(), &format)?;
    /// assert_eq!(x, tensor![1, 2]);
    /// # Ok::<(), tenshape::Error>(())
    /// ```
    #[must_use]
    pub fn comments(self, marker: impl Into<Option<char>>) -> Self {
        Self { comments: marker.into(), ..self }
    }

    /// The separator and the comments' marker as bytes, if neither could be part of a number or of the other.
    pub(super) fn marks(&self) -> Result<(Option<u8>, Option<u8>)> {
        let is_free = |mark: char| mark.is_ascii_punctuation() && !"\"+-.()".contains(mark);
        if let Some(separator) = self.separator {
            ensure!(
                is_free(separator) || separator == ' ' || separator == '\t',
                Value,
                "the separator {separator:?} is not a space, a tab, or ASCII punctuation that no number has"
            );
            ensure!(
                self.comments != Some(separator),
                Value,
                "the separator {separator:?} also starts a comment; use `.comments(None)`"
            );
        }
        if let Some(marker) = self.comments {
            ensure!(
                is_free(marker) && marker != ',',
                Value,
                "the marker of comments, {marker:?}, is not ASCII punctuation that no number has"
            );
        }
        Ok((self.separator.map(|mark| mark as u8), self.comments.map(|mark| mark as u8)))
    }
}

fn owned(texts: impl IntoIterator<Item: AsRef<str>>) -> Vec<String> {
    texts.into_iter().map(|text| text.as_ref().to_owned()).collect()
}
