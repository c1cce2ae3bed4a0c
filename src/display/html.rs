//! A tensor as an HTML table, shaded by value, for notebooks.

use std::fmt::{self, Formatter};

use super::cell::Style;
use super::elision::Elision;
use super::grid::Grid;
use crate::backend::{Array, Cpu};
use crate::dtype::{DType, convert, with_dtype};

/// The colours of positive and negative values. They are translucent, so they suit a light or a dark page.
const WARM: &str = "240,130,30";
const COOL: &str = "50,130,230";
const DEEPEST: f64 = 0.6;

/// A row that is shown: its index along the leading axes, and its place in the buffer. `None` is a gap.
type Row = Option<(Vec<usize>, usize)>;

/// Writes one line, whatever the elements hold.
pub(super) fn table(x: &Array<Cpu>, f: &mut Formatter<'_>) -> fmt::Result {
    let style = if x.dtype == DType::String { Style::Faithful } else { Style::Rounded };
    let grid = Grid::new(x, style, Elision::long_axes(x.dims()).bounded());
    let last = x.rank().checked_sub(1);
    let columns: Vec<_> = last.map_or(vec![Some(0)], |last| grid.shown(last).collect());
    let rows = if x.len() == 0 { Vec::new() } else { shown_rows(x, &grid) };
    let place = |row: usize, column: usize| last.map_or(row, |last| grid.step(row, last, column));
    let places = rows.iter().flatten().flat_map(|(_, row)| columns.iter().flatten().map(|&j| place(*row, j)));
    let scale = Scale::of(places.filter_map(|at| number(x, at)));

    let caption = format!("{} {:?}", x.dtype, x.dims());
    write!(f, r#"<table style="border-collapse:collapse;font-family:monospace;text-align:right">"#)?;
    write!(
        f,
        r#"<caption style="text-align:left;white-space:nowrap">{}</caption>"#,
        html_escape::encode_text(&caption)
    )?;
    let head = |f: &mut Formatter<'_>, text: &str| {
        write!(f, r#"<th style="padding:2px 8px;opacity:0.6">{text}</th>"#)
    };
    if last.is_some() && !rows.is_empty() {
        f.write_str("<tr>")?;
        let labels = columns.iter().map(|column| column.map_or("…".to_owned(), |j| j.to_string()));
        (x.rank() > 1).then(String::new).into_iter().chain(labels).try_for_each(|label| head(f, &label))?;
        f.write_str("</tr>")?;
    }
    for row in &rows {
        f.write_str("<tr>")?;
        match row {
            None => head(f, "⋮")?,
            Some((index, _)) if index.is_empty() => {}
            Some((index, _)) => head(f, format!("{index:?}").trim_matches(['[', ']']))?,
        }
        for column in &columns {
            let Some(at) = row.as_ref().zip(*column).map(|((_, row), j)| place(*row, j)) else {
                write!(f, r#"<td style="padding:2px 8px">{}</td>"#, if row.is_some() { "…" } else { "⋮" })?;
                continue;
            };
            let text = fmt::from_fn(|f| grid.write_cell(at, 0, f)).to_string();
            let shade = number(x, at).map(|value| scale.background(value)).unwrap_or_default();
            write!(
                f,
                r#"<td style="padding:2px 8px;white-space:pre{shade}">{}</td>"#,
                html_escape::encode_safe(&text)
            )?;
        }
        f.write_str("</tr>")?;
    }
    f.write_str("</table>")
}

fn shown_rows(x: &Array<Cpu>, grid: &Grid<'_>) -> Vec<Row> {
    (0..x.rank().saturating_sub(1)).fold(vec![Some((Vec::new(), x.layout.offset))], |blocks, axis| {
        let within = |block: Row| match block {
            None => vec![None],
            Some((index, at)) => grid
                .shown(axis)
                .map(|i| i.map(|i| ([&index[..], &[i]].concat(), grid.step(at, axis, i))))
                .collect(),
        };
        blocks.into_iter().flat_map(within).collect()
    })
}

/// The value that an element is shaded by: of a complex number, its size. Strings and NaN have none.
fn number(x: &Array<Cpu>, at: usize) -> Option<f64> {
    let value = match x.dtype {
        DType::String => return None,
        dtype => {
            with_dtype!(dtype, T in numeric => convert::<T, num_complex::Complex<f64>>(&x.buffer.as_slice()[at]))
        }
    };
    Some(if x.dtype.is_complex() { value.norm() } else { value.re }).filter(|value| !value.is_nan())
}

/// The sizes that get no shade and the deepest.
struct Scale(f64, f64);

impl Scale {
    /// Values of one sign spread over the whole scale. With both, zero is clear.
    fn of(values: impl Iterator<Item = f64>) -> Self {
        let finite = values.filter(|value| value.is_finite());
        let (low, high) =
            finite.fold((f64::MAX, f64::MIN), |(low, high), value| (low.min(value), high.max(value)));
        let least = if low < high { low.max(-high).max(0.0) } else { 0.0 };
        Self(least, low.abs().max(high.abs()))
    }

    fn background(&self, value: f64) -> String {
        let depth = if value == 0.0 { 0.0 } else { ((value.abs() - self.0) / (self.1 - self.0)).min(1.0) };
        format!(";background:rgba({},{:.2})", if value < 0.0 { COOL } else { WARM }, DEEPEST * depth)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::dtype::Element;

    fn html<T: Element>(dims: &[usize], elements: impl IntoIterator<Item = T>) -> String {
        let x = Array::from_iter(dims, elements).unwrap();
        fmt::from_fn(|f| table(&x, f)).to_string()
    }

    fn captures(pattern: &str, html: &str) -> Vec<String> {
        regex::Regex::new(pattern).unwrap().captures_iter(html).map(|found| found[1].to_owned()).collect()
    }

    #[test]
    fn shades_follow_the_values() {
        let shades =
            |values: &[f64]| captures(r"rgba\((\d+,)\d+,\d+,", &html(&[values.len()], values.to_vec()));
        assert_eq!(shades(&[-1.0, f64::NAN, 1.0]), ["50,", "240,"]);
        let depths = |values: &[f64]| captures(r",([\d.]+)\)", &html(&[values.len()], values.to_vec()));
        assert_eq!(depths(&[-4.0, 0.0, 2.0, f64::INFINITY]), ["0.60", "0.00", "0.30", "0.60"]);
        assert_eq!(depths(&[100.0, 101.0, 102.0]), ["0.00", "0.30", "0.60"]);
        assert_eq!(depths(&[-3.0, -1.0]), ["0.60", "0.00"]);
        assert_eq!(depths(&[7.0, 7.0]), ["0.60", "0.60"]);
        assert_eq!(depths(&[0.0, f64::NEG_INFINITY]), ["0.00", "0.60"]);
    }

    #[test]
    fn the_cells_are_those_that_display_shows() {
        for dims in [&[][..], &[20], &[21], &[30, 2], &[22, 2, 25], &[2, 0], &[0]] {
            let x = Array::from_iter(dims, 0..).unwrap();
            let printed = fmt::from_fn(|f| super::super::display(&x, f)).to_string();
            assert_eq!(captures(r">(\d+)</td>", &html(dims, 0..)), captures(r"(\d+)", &printed), "{dims:?}");
        }
    }

    #[test]
    fn a_table_of_many_short_axes_is_bounded() {
        let cells = captures(r">(\d+)</td>", &html(&[8, 9, 10, 11], 0..));
        assert_eq!((cells.len(), &*cells[0], &*cells[383]), (384, "0", "7919"));
    }

    #[test]
    fn strings_stay_text() {
        let page = html(&[2], ["</td><script>&amp;".to_owned(), "\nEVCXR_END_CONTENT\r\u{2028}".to_owned()]);
        assert!(page.contains("&lt;script&gt;&amp;amp;") && page.matches("</td>").count() == 2, "{page}");
        assert!(!page.contains(['\n', '\r', '\u{2028}']), "{page}");
    }
}
