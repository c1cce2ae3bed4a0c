//! Markdown tables that also line up in a terminal, and the figures and verdicts in them.

use std::fmt;

/// The first column is aligned left, and the others right.
pub struct Table(Vec<Vec<String>>);

impl Table {
    pub fn new(heads: impl IntoIterator<Item = impl ToString>) -> Self {
        let mut table = Self(Vec::new());
        table.row(heads);
        table
    }

    pub fn row(&mut self, cells: impl IntoIterator<Item = impl ToString>) {
        self.0.push(cells.into_iter().map(|cell| cell.to_string()).collect());
    }
}

impl fmt::Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).fold(3, usize::max);
        let widths: Vec<usize> = (0..self.0[0].len()).map(width).collect();
        let dashes =
            |(column, width): (usize, &usize)| "-".repeat(width - 1) + if column == 0 { "-" } else { ":" };
        let rule: Vec<String> = widths.iter().enumerate().map(dashes).collect();
        for row in [&self.0[0], &rule].into_iter().chain(&self.0[1..]) {
            write!(f, "| {:<1$} |", row[0], widths[0])?;
            row.iter().zip(&widths).skip(1).try_for_each(|(cell, &width)| write!(f, " {cell:>width$} |"))?;
            writeln!(f)?;
        }
        Ok(())
    }
}

/// A table of targets, which prints nothing while it is empty.
pub struct Targets(Table);

impl Targets {
    pub fn new() -> Self {
        Self(Table::new(["target", "measured", "verdict"]))
    }

    pub fn check(&mut self, target: &str, measured: impl ToString, met: bool) {
        self.0.row([target, &measured.to_string(), if met { "met" } else { "MISSED" }]);
    }

    /// Checks a ratio, if this run has measured it.
    pub fn at_least(&mut self, target: &str, least: f64, ratio: Option<f64>) {
        if let Some(ratio) = ratio {
            self.check(&format!("{target}: at least {least}"), format!("{ratio:.3}"), ratio >= least);
        }
    }

    /// Checks a ratio, if this run has measured it.
    pub fn at_most(&mut self, target: &str, most: f64, ratio: Option<f64>) {
        if let Some(ratio) = ratio {
            self.check(&format!("{target}: at most {most}"), format!("{ratio:.3}"), ratio <= most);
        }
    }

    pub fn print(&self) {
        if self.0.0.len() > 1 {
            println!("{}", self.0);
        }
    }
}

/// At least three significant digits, or a dash.
pub fn figure(value: impl Into<Option<f64>>) -> String {
    match value.into() {
        None => "-".to_owned(),
        Some(0.0) => "0".to_owned(),
        Some(value) => format!("{value:.*}", (2.0 - value.abs().log10().floor()) as usize),
    }
}
