//! One array in the `.npy` format.

use std::io::{Read, Write};

use super::header::{self, Header, Item};
use super::strings;
use crate::backend::{Array, Cpu};
use crate::dtype::DType;
use crate::error::Result;
use crate::io::bytes;
use crate::io::file::unusable;
use crate::storage::Dims;

/// Reads the elements that follow `header`, and no byte more.
pub(super) fn read(input: &mut dyn Read, header: &Header) -> Result<Array<Cpu>> {
    // Fortran order is the row-major order of the reversed axes, so a view puts it right.
    let mut axes: Dims = (0..header.dims.len()).collect();
    if header.fortran_order {
        axes.reverse();
    }
    let dims: Dims = axes.iter().map(|&axis| header.dims[axis]).collect();
    let stored = match header.item {
        Item::Plain(dtype) => bytes::read(input, dtype, &dims, header.order)?,
        Item::Utf32(_) | Item::Bytes(_) => strings::read(input, header, &dims)?,
    };
    Ok(stored.permute(&axes))
}

/// An array that is known to suit the format.
pub(super) struct Encoded<'a> {
    array: &'a Array<Cpu>,
    item: Item,
    header: Vec<u8>,
}

impl<'a> Encoded<'a> {
    pub fn new(array: &'a Array<Cpu>) -> Result<Self> {
        let item =
            if array.dtype == DType::String { strings::item(array)? } else { Item::Plain(array.dtype) };
        Ok(Self { array, item, header: header::encode(item, array.dims())? })
    }

    pub fn write(&self, output: &mut dyn Write) -> Result<()> {
        output.write_all(&self.header).map_err(unusable)?;
        match self.item {
            Item::Plain(_) => bytes::write(output, self.array),
            text => strings::write(output, self.array, text),
        }
    }
}
