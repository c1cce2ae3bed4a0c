//! Writing a table.

use std::io::Write;

use csv::{QuoteStyle, WriterBuilder};

use super::format::{Columns, TextFormat};
use super::number;
use super::rows::cause_of;
use crate::backend::{Array, Cpu};
use crate::dtype::{Convert, Scalar, with_dtype};
use crate::error::{Result, ensure, error};
use crate::io::file::unusable;

pub fn table(x: &Array<Cpu>, format: &TextFormat, output: &mut dyn Write) -> Result<()> {
    let (separator, dims) = (format.marks()?.0.unwrap_or(b' '), x.dims());
    let width = match *dims {
        [_] => 1,
        [rows, 0] if rows > 0 => {
            return Err(error!(Shape, "shape {dims:?} has no columns, so its rows would be blank lines"));
        }
        [_, columns] => columns,
        _ => {
            return Err(error!(
                Shape,
                "a table of text holds a vector or a matrix, but the shape is {dims:?}"
            ));
        }
    };
    if let Columns::Names(names) = &format.columns {
        let count = names.len();
        ensure!(
            count == width,
            Shape,
            "shape {dims:?} needs a name for each column, but `named_columns` has {count}"
        );
        write_header(names, separator, output).map_err(|error| unusable(cause_of(error)))?;
    }
    write_rows(x, width, separator, format, output).map_err(|error| unusable(cause_of(error)))
}

fn write_header(names: &[String], separator: u8, output: &mut dyn Write) -> csv::Result<()> {
    // A reader could take other characters for a separator, or for the start of a comment.
    let is_word = |name: &String| !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    let quotes = if names.iter().all(is_word) { QuoteStyle::Necessary } else { QuoteStyle::Always };
    let mut writer = WriterBuilder::new().delimiter(separator).quote_style(quotes).from_writer(output);
    writer.write_record(names)?;
    Ok(writer.flush()?)
}

fn write_rows(
    x: &Array<Cpu>,
    width: usize,
    separator: u8,
    format: &TextFormat,
    output: &mut dyn Write,
) -> csv::Result<()> {
    let (mut writer, mut text) =
        (WriterBuilder::new().delimiter(separator).from_writer(output), String::new());
    let element: fn(&Array<Cpu>, usize) -> Scalar =
        with_dtype!(x.dtype, T in numeric => |x, offset| T::to_scalar(&x.buffer.as_slice::<T>()[offset]));
    for (position, offset) in x.layout.offsets().enumerate() {
        text.clear();
        number::print(element(x, offset), x.dtype, &mut text)
            .expect("writing a number to memory cannot fail");
        if format.decimal_comma {
            text = text.replace('.', ",");
        }
        writer.write_field(&text)?;
        if (position + 1) % width == 0 {
            writer.write_record(None::<&[u8]>)?;
        }
    }
    Ok(writer.flush()?)
}
