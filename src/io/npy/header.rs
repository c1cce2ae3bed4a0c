//! What comes before the elements of a `.npy` file. `numpy.lib.format` describes it.

use std::io::Read;

use super::literal::{self, quote};
use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::io::bytes::{ByteOrder, byte_len};
use crate::io::file::{not_a, read_up_to};
use crate::storage::Dims;

const MAGIC: &[u8] = b"\x93NUMPY";

/// Only structured dtypes need a header that is longer than a kilobyte.
const MAX_TEXT_LEN: u64 = 1 << 20;

/// NumPy's letter for each dtype that it has, `String` aside. The size in bytes follows it.
const LETTERS: [(u8, &[DType]); 5] = [
    (b'b', &[DType::Bool]),
    (b'i', &[DType::I8, DType::I16, DType::I32, DType::I64]),
    (b'u', &[DType::U8, DType::U16, DType::U32, DType::U64]),
    (b'f', &[DType::F16, DType::F32, DType::F64]),
    (b'c', &[DType::C64, DType::C128]),
];

/// How each element is stored.
#[derive(Clone, Copy)]
pub(super) enum Item {
    Plain(DType),
    /// This many bytes of UTF-32, padded with zeros.
    Utf32(usize),
    /// This many bytes, padded with zeros.
    Bytes(usize),
}

impl Item {
    pub fn dtype(self) -> DType {
        if let Self::Plain(dtype) = self { dtype } else { DType::String }
    }

    pub fn size(self) -> usize {
        match self {
            Self::Plain(dtype) => dtype.element_size(),
            Self::Utf32(size) | Self::Bytes(size) => size,
        }
    }

    /// Reads a descriptor such as `<f4`.
    fn parse(descr: &[u8]) -> Result<(ByteOrder, Self)> {
        let (order, code) = match descr {
            [b'<', code @ ..] => (ByteOrder::Little, code),
            [b'>', code @ ..] => (ByteOrder::Big, code),
            [b'=' | b'|', code @ ..] | code => (ByteOrder::NATIVE, code),
        };
        let known = code.split_first().and_then(|(&letter, size)| {
            // Strings of no size would let a header ask for any number of them at no cost.
            let size: usize = str::from_utf8(size).ok()?.parse().ok().filter(|&size| size > 0)?;
            match letter {
                b'U' => size.checked_mul(4).map(Self::Utf32),
                b'S' => Some(Self::Bytes(size)),
                _ => {
                    let (_, dtypes) = LETTERS.iter().find(|(known, _)| *known == letter)?;
                    dtypes.iter().find(|dtype| dtype.element_size() == size).map(|&dtype| Self::Plain(dtype))
                }
            }
        });
        let what = match code {
            [b'O', ..] => "Python objects, which are never unpickled",
            [b'M', ..] => "dates (datetime64)",
            [b'm', ..] => "durations (timedelta64)",
            b"V2" => "raw bytes, as NumPy saves bfloat16; use safetensors for that",
            [b'V', ..] => "raw bytes",
            b"f12" | b"f16" | b"c24" | b"c32" => "extended precision (longdouble)",
            b"U0" | b"S0" => "strings with no room for a character",
            _ => "no type that a tensor can hold",
        };
        Ok((order, known.ok_or_else(|| error!(DType, "unsupported dtype {}: {what}", quote(descr)))?))
    }
}

pub(super) struct Header {
    pub item: Item,
    pub order: ByteOrder,
    pub fortran_order: bool,
    pub dims: Dims,
    /// The bytes that the elements take.
    pub data_len: u64,
}

impl Header {
    /// Reads a header. Its promise must pass [`Self::check_follows`] before any room is made for the elements.
    pub fn read(input: &mut dyn Read) -> Result<Self> {
        let magic = read_up_to(input, MAGIC.len() as u64)?;
        if magic.is_empty() || !MAGIC.starts_with(&magic) {
            return Err(not_a(".npy", &magic, input));
        }
        let mut next = |len: u64| {
            ensure!(
                len <= MAX_TEXT_LEN,
                Format,
                "a header of {len} bytes is above the limit of {MAX_TEXT_LEN}"
            );
            let bytes = read_up_to(input, len)?;
            ensure!(bytes.len() as u64 == len, Format, "truncated: the data ends inside the header");
            Ok(bytes)
        };
        let version = next(2)?;
        let width = match [version[0], version[1]] {
            [1, 0] => 2,
            [2 | 3, 0] => 4,
            [major, minor] => {
                return Err(error!(Format, "unknown version {major}.{minor} of the .npy format"));
            }
        };
        let text_len = next(width)?.iter().rfold(0, |len, &byte| len << 8 | u64::from(byte));
        let text = next(text_len)?;
        let literal::Fields { descr, fortran_order, shape: dims } = literal::parse(&text)?;
        let (order, item) = Item::parse(descr)?;
        Ok(Self { item, order, fortran_order, data_len: byte_len(&dims, item.size())?, dims })
    }

    /// Checks that the `left` bytes after the header hold its elements.
    pub fn check_follows(&self, left: u64) -> Result<()> {
        let Self { data_len, dims, item, .. } = self;
        ensure!(
            *data_len <= left,
            Format,
            "truncated: the header promises {data_len} bytes, for shape {dims:?} of {}, but only {left} follow",
            item.dtype()
        );
        Ok(())
    }
}

/// The header that NumPy writes for little-endian, row-major elements: version 1.0, padded to 64 bytes.
pub(super) fn encode(item: Item, dims: &[usize]) -> Result<Vec<u8>> {
    let descr = match item {
        Item::Utf32(size) => format!("<U{}", size / 4),
        Item::Bytes(size) => format!("|S{size}"),
        Item::Plain(dtype) => {
            let Some(&(letter, _)) = LETTERS.iter().find(|(_, dtypes)| dtypes.contains(&dtype)) else {
                return Err(error!(DType, "NumPy has no {dtype}: cast to f32, or use safetensors"));
            };
            format!("{}{}{}", if item.size() == 1 { '|' } else { '<' }, char::from(letter), item.size())
        }
    };
    let shape = dims.iter().map(usize::to_string).collect::<Vec<_>>().join(", ");
    let comma = if dims.len() == 1 { "," } else { "" };
    let text = format!("{{'descr': '{descr}', 'fortran_order': False, 'shape': ({shape}{comma}), }}");
    let before = MAGIC.len() + 4;
    let width = (before + text.len() + 1).next_multiple_of(64) - before - 1;
    let text = format!("{text:width$}\n");
    let text_len = u16::try_from(text.len()).expect("the highest rank takes less than a kilobyte");
    Ok([MAGIC, &[1, 0], &text_len.to_le_bytes(), text.as_bytes()].concat())
}
