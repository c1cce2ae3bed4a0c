//! Finds the shape of a literal and lists its elements. The first row at each depth sets that axis.

use proc_macro2::Span;
use syn::{Error, Result};

use super::constant::Value;
use super::parse::{Element, Item, Row};

const MAX_RANK: usize = 6;

#[derive(Clone, Copy)]
pub enum Length<'a> {
    Known(usize),
    /// A constant expression, whose value only the compiler can find.
    Opaque(&'a Element),
}

/// A row whose length the compiler must compare with its axis's.
pub struct Comparison<'a> {
    pub span: Span,
    pub expected: Length<'a>,
    pub found: Length<'a>,
}

#[derive(Default)]
pub struct Flat<'a> {
    pub dims: Vec<Length<'a>>,
    /// In the order written; the item of a repeat is here once.
    pub elements: Vec<&'a Element>,
    /// For each repeat, inner ones first: how many elements are written up to its end, and its axis.
    pub repeats: Vec<(usize, usize)>,
    pub comparisons: Vec<Comparison<'a>>,
}

pub fn flatten(root: &Row) -> Result<Flat<'_>> {
    let first_rows: Vec<&Row> = std::iter::successors(Some(root), |row| match row.items.first() {
        Some(Item::Row(inner)) => Some(inner),
        _ => None,
    })
    .collect();
    if let Some(row) = first_rows.get(MAX_RANK) {
        let message = format!(
            "this literal has rank {}, but the limit is {MAX_RANK}; write it flat, then `reshape_dyn` it",
            first_rows.len()
        );
        return Err(Error::new(row.span, message));
    }
    let dims = first_rows.into_iter().map(length).collect::<Result<_>>()?;
    let mut flat = Flat { dims, ..Flat::default() };
    flat.add_row(root, &mut Vec::new())?;
    Ok(flat)
}

fn length(row: &Row) -> Result<Length<'_>> {
    let Some(count) = &row.count else { return Ok(Length::Known(row.items.len())) };
    match count.constant.as_ref().map(|constant| &constant.value) {
        None => return Ok(Length::Opaque(count)),
        Some(&Value::Integer(count)) => usize::try_from(count).ok().map(Length::Known),
        Some(_) => None,
    }
    .ok_or_else(|| count.error(format!("a repeat count is a `usize`, but this is `{}`", count.text())))
}

impl<'a> Flat<'a> {
    fn add_row(&mut self, row: &'a Row, path: &mut Vec<usize>) -> Result<()> {
        let axis = path.len();
        self.check_length(row, path)?;
        for (position, item) in row.items.iter().enumerate() {
            match (item, self.dims.get(axis + 1)) {
                (Item::Element(element), None) => self.elements.push(element),
                (Item::Element(element), Some(wanted)) => {
                    path.push(position);
                    let (name, wanted) = (name(path), wanted.elements());
                    return Err(element.error(format!("{name} should be a row of {wanted}, but is a scalar")));
                }
                (Item::Row(inner), _) => {
                    path.push(position);
                    self.add_row(inner, path)?;
                    path.pop();
                }
            }
        }
        if row.count.is_some() {
            self.repeats.push((self.elements.len(), axis));
        }
        Ok(())
    }

    fn check_length(&mut self, row: &'a Row, path: &[usize]) -> Result<()> {
        let found = length(row)?;
        let refuse = |fault: String| Err(Error::new(row.span, format!("{} {fault}", name(path))));
        let Some(&expected) = self.dims.get(path.len()) else {
            return refuse(format!("should be a scalar, but is a row of {}", found.elements()));
        };
        match (expected, found) {
            (Length::Known(a), Length::Known(b)) if a == b => {}
            (Length::Known(_), Length::Known(b)) => {
                return refuse(format!("should have {}, but has {b}", expected.elements()));
            }
            _ => {
                let texts = (expected.text(), found.text());
                let is_new = |old: &Comparison<'_>| (old.expected.text(), old.found.text()) != texts;
                if texts.0 != texts.1 && self.comparisons.iter().all(is_new) {
                    self.comparisons.push(Comparison { span: row.span, expected, found });
                }
                // Later rows can then be checked here, where the error can give their path.
                if let Length::Known(_) = found {
                    self.dims[path.len()] = found;
                }
            }
        }
        Ok(())
    }
}

fn name(path: &[usize]) -> String {
    path.iter().fold("element ".to_owned(), |name, position| format!("{name}[{position}]"))
}

impl Length<'_> {
    fn text(self) -> String {
        match self {
            Self::Known(length) => length.to_string(),
            Self::Opaque(count) => format!("`{}`", count.text()),
        }
    }

    fn elements(self) -> String {
        if let Self::Known(1) = self { "1 element".to_owned() } else { format!("{} elements", self.text()) }
    }
}
