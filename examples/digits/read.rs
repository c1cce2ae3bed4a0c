//! Reads the images from a CSV file.

use std::error::Error;
use std::path::Path;

use csv::{ByteRecord, ReaderBuilder, StringRecord, Trim};
use tenshape::prelude::*;

type Images = (Tensor<f64, shape![Dyn, 64]>, Tensor<i64, shape![Dyn]>);

const FORMAT: &str = "each row is 64 pixels and a digit, separated by commas, and there is no header row";

/// Returns the pixels and the digits of at least two images.
pub fn images(path: &Path) -> Result<Images, Box<dyn Error>> {
    let name = path.display();
    let bytes = std::fs::read(path).map_err(|error| format!("{name}: {error}"))?;
    let reader = ReaderBuilder::new().has_headers(false).flexible(true).trim(Trim::All).from_reader(&*bytes);
    let mut values = Vec::new();
    for record in reader.into_byte_records() {
        let record = record?;
        if !record.as_slice().is_empty() {
            let start = record.position().map_or(0, |position| position.byte() as usize);
            values.extend(row(record).map_err(|why| format!("{name}: line {}: {why}", line(&bytes, start)))?);
        }
    }
    let rows = values.len() / 65;
    if rows < 2 {
        return Err(format!("{name}: training and testing need at least 2 rows, but it has {rows}").into());
    }
    let table = Tensor::from_vec(shape![rows, 65], values)?;
    Ok((table.slice(s![.., ..64]), table.slice(s![.., 64]).cast()))
}

fn row(record: ByteRecord) -> Result<Vec<f64>, String> {
    let record = StringRecord::from_byte_record(record).map_err(|_| "the text is not UTF-8")?;
    if record.len() != 65 {
        return Err(format!("expected 65 values, but found {} ({FORMAT})", record.len()));
    }
    let number = |(field, column): (&str, usize)| match field.parse::<f64>() {
        Ok(value) if column == 65 && !(0..10).any(|digit| value == f64::from(digit)) => {
            Err(format!("column 65 is {field:?}, not a digit from 0 to 9"))
        }
        Ok(value) if value.is_finite() => Ok(value),
        _ => Err(format!("column {column} is {field:?}, not a finite number ({FORMAT})")),
    };
    record.iter().zip(1..).map(number).collect()
}

/// The line of the record at `start`. csv's own count stops short of the line ends that precede a record.
fn line(bytes: &[u8], start: usize) -> usize {
    let skipped = bytes[start..].iter().take_while(|byte| b"\r\n".contains(byte));
    1 + bytes[..start].iter().chain(skipped).filter(|&&byte| byte == b'\n').count()
}
