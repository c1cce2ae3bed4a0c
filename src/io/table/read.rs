//! Reading a table: finding its columns, and converting its rows.

use std::io::Read;

use super::advice::Context;
use super::format::{Columns, TextFormat};
use super::number::{self, Fault};
use super::rows::{Row, Rows};
use crate::dtype::{DType, Scalar};
use crate::error::Result;

/// The columns of a table, as its header or its first row sets them.
struct Selection {
    /// The fields of every row.
    width: usize,
    /// The line that has set the width.
    line: usize,
    had_comment: bool,
    columns: Vec<usize>,
}

/// Passes each row's chosen numbers to `push`. Returns the count of rows, and of chosen columns if that is known.
pub fn table(
    input: &mut dyn Read,
    format: &TextFormat,
    dtype: DType,
    push: &mut dyn FnMut(&[Scalar]) -> Result<()>,
) -> Result<(usize, Option<usize>)> {
    let (mut rows, mut row) = (Rows::new(input, format)?, Row::default());
    let mut context = Context { format, dtype, separator: rows.separator, rows_read: 0 };
    let first = rows.next(&mut row)?.then_some(&row);
    let (selection, mut is_pending) = match (&format.columns, first) {
        (Columns::Names(names), _) => by_name(names, first, rows.leading_comment.take(), &context)?,
        (Columns::Positions(positions), Some(row)) => (by_position(positions, row, &context)?, true),
        (Columns::All, Some(row)) => (Selection::new(row, (0..row.len()).collect()), true),
        (Columns::Positions(positions), None) => return Ok((0, Some(positions.len()))),
        (Columns::All, None) => return Ok((0, None)),
    };
    let (mut numbers, mut scratch) = (Vec::new(), String::new());
    while context.rows_read < format.max_rows && (std::mem::take(&mut is_pending) || rows.next(&mut row)?) {
        if row.len() != selection.width {
            return Err(context.ragged(&row, selection.width, selection.line, selection.had_comment));
        }
        numbers.clear();
        for &column in &selection.columns {
            let number = convert(row.field(column), format, dtype, &mut scratch);
            numbers.push(number.map_err(|fault| context.bad_field(&row, column, fault))?);
        }
        push(&numbers)?;
        context.rows_read += 1;
    }
    Ok((context.rows_read, Some(selection.columns.len())))
}

#[inline]
fn convert(field: &[u8], format: &TextFormat, dtype: DType, scratch: &mut String) -> Result<Scalar, Fault> {
    let mut text = str::from_utf8(field).map_err(|_| Fault::NotANumber)?;
    if format.missing.iter().any(|marker| marker == text) {
        text = "";
    } else if format.decimal_comma {
        // A point may separate thousands. As a comma it is refused, and never misread.
        scratch.clear();
        scratch.extend(text.chars().map(|c| match c {
            ',' => '.',
            '.' => ',',
            other => other,
        }));
        text = scratch;
    }
    number::parse(text, dtype)
}

impl Selection {
    fn new(row: &Row, columns: Vec<usize>) -> Self {
        Self { width: row.len(), line: row.line, had_comment: row.had_comment, columns }
    }
}

fn by_position(positions: &[i128], row: &Row, context: &Context<'_>) -> Result<Selection> {
    let column = |&position: &i128| {
        let column = usize::try_from(if position < 0 { position + row.len() as i128 } else { position });
        column.ok().filter(|&column| column < row.len()).ok_or_else(|| context.no_position(row, position))
    };
    Ok(Selection::new(row, positions.iter().map(column).collect::<Result<_>>()?))
}

/// Finds the names in the first row, or else in the comment above it. Also returns whether the first row is left to be read.
fn by_name(
    names: &[String],
    first: Option<&Row>,
    comment: Option<(usize, Vec<u8>)>,
    context: &Context<'_>,
) -> Result<(Selection, bool)> {
    let comment = comment.map(|(line, text)| Row::from_comment(line, text, context.format)).transpose()?;
    let found = |row: &Row| names.iter().filter(|name| places_of(name, row).next().is_some()).count();
    let is_number = |field: &[u8]| str::from_utf8(field).is_ok_and(number::is_number);
    // If the names are in neither, the error is about the likelier header.
    let is_better = |comment: &Row, row: &Row| {
        found(comment) > found(row) || found(row) == 0 && row.fields().any(is_number)
    };
    let (header, is_pending) = match (first, &comment) {
        (Some(row), Some(comment)) if is_better(comment, row) => (comment, true),
        (Some(row), _) | (None, Some(row)) => (row, false),
        (None, None) => return Err(context.no_header()),
    };
    let column = |name: &String| {
        let mut places = places_of(name, header);
        match (places.next(), places.next()) {
            (Some(column), None) => Ok(column),
            (Some(first), Some(second)) => Err(context.repeated_name(header, name, [first, second])),
            (None, _) => Err(context.no_name(header, name)),
        }
    };
    Ok((Selection::new(header, names.iter().map(column).collect::<Result<_>>()?), is_pending))
}

fn places_of(name: &str, header: &Row) -> impl Iterator<Item = usize> {
    (0..header.len()).filter(move |&column| header.field(column) == name.as_bytes().trim_ascii())
}
