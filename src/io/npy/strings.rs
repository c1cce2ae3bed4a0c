//! NumPy's strings, which all have one width and are padded with zeros.

use std::io::{BufReader, BufWriter, Read, Write};

use super::header::{Header, Item};
use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::io::bytes::{ByteOrder, byte_len};
use crate::io::file::{failed, unusable};

pub(super) fn read(input: &mut dyn Read, header: &Header, dims: &[usize]) -> Result<Array<Cpu>> {
    let size = header.item.size();
    let mut input = BufReader::new(input.take(byte_len(dims, size)?));
    Array::build(DType::String, dims, |output| {
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size).map_err(|_| error!(Memory, "not enough memory for {size} bytes"))?;
        bytes.resize(size, 0);
        for position in 0..output.remaining() {
            input.read_exact(&mut bytes).map_err(failed)?;
            let text = decode(&bytes, header);
            output
                .writer()
                .push(text.ok_or_else(|| error!(Format, "string {position} is not valid Unicode"))?);
        }
        Ok(())
    })
}

fn decode(bytes: &[u8], header: &Header) -> Option<String> {
    let used = &bytes[..bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    if let Item::Bytes(_) = header.item {
        return str::from_utf8(used).ok().map(str::to_owned);
    }
    let unit = if header.order == ByteOrder::Big { u32::from_be_bytes } else { u32::from_le_bytes };
    bytes.as_chunks().0[..used.len().div_ceil(4)].iter().map(|&bytes| char::from_u32(unit(bytes))).collect()
}

/// The narrowest item that holds every string.
pub(super) fn item(array: &Array<Cpu>) -> Result<Item> {
    let mut width = 1;
    for (position, text) in array.elements::<String>().enumerate() {
        ensure!(!text.ends_with('\0'), Value, "string {position} ends with a NUL, which NumPy would drop");
        width = text.chars().count().max(width);
    }
    width.checked_mul(4).map(Item::Utf32).ok_or_else(|| error!(Memory, "a string is too long for UTF-32"))
}

pub(super) fn write(output: &mut dyn Write, array: &Array<Cpu>, item: Item) -> Result<()> {
    let mut output = BufWriter::new(output);
    for text in array.elements::<String>() {
        for unit in text.chars().map(u32::from).chain(std::iter::repeat(0)).take(item.size() / 4) {
            output.write_all(&unit.to_le_bytes()).map_err(unusable)?;
        }
    }
    output.into_inner().map(drop).map_err(|failure| unusable(failure.into_error()))
}
