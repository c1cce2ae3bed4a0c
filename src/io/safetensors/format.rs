//! The safetensors format: the length of a JSON header, the header, and the tensors' bytes side by side.
//!
//! The `safetensors` crate parses and checks the header. Its readers and writers want whole files and whole
//! tensors in memory, so the bytes are moved here.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::io::Write;
use std::ops::Range;

use safetensors::tensor::{Dtype, Metadata};
use serde_json::json;

use crate::dtype::DType;
use crate::error::{Result, ensure, error};
use crate::io::bytes::{self, byte_len};
use crate::io::contents::{Named, blame};
use crate::io::file::{Input, failed, not_a, read_up_to, remaining, unusable};
use crate::io::header::{self, FileHeader};

/// The format's own limit.
pub(super) const MAX_HEADER_LEN: u64 = 100_000_000;
const METADATA_KEY: &str = "__metadata__";

const DTYPES: [(Dtype, DType); 14] = [
    (Dtype::BOOL, DType::Bool),
    (Dtype::I8, DType::I8),
    (Dtype::I16, DType::I16),
    (Dtype::I32, DType::I32),
    (Dtype::I64, DType::I64),
    (Dtype::U8, DType::U8),
    (Dtype::U16, DType::U16),
    (Dtype::U32, DType::U32),
    (Dtype::U64, DType::U64),
    (Dtype::F16, DType::F16),
    (Dtype::BF16, DType::BF16),
    (Dtype::F32, DType::F32),
    (Dtype::F64, DType::F64),
    (Dtype::C64, DType::C64),
];

/// A header whose tensors exactly fill the rest of the input.
pub(super) struct Header {
    contents: Metadata,
    /// The input's position after the header.
    data_start: u64,
}

impl FileHeader for Header {
    fn read(input: &mut dyn Input) -> Result<Self> {
        let start = read_up_to(input, 9)?;
        // No text, and no other format that we know, has these zeros before a brace or white space.
        let [a, b, c, d, 0, 0, 0, 0, first @ (b'{' | b' ' | b'\t' | b'\n' | b'\r')] = start[..] else {
            ensure!(
                !(start.len() < 9 && start.ends_with(&[0])),
                Format,
                "truncated: the data ends inside the header"
            );
            if let [a, b, c, d, e, f, g, h, b'{'] = start[..]
                && !start.iter().all(u8::is_ascii_graphic)
            {
                check_header_len(u64::from_le_bytes([a, b, c, d, e, f, g, h]))?;
            }
            return Err(not_a("safetensors", &start, input));
        };
        let header_len = u32::from_le_bytes([a, b, c, d]).into();
        check_header_len(header_len)?;
        // The header's first byte has been read.
        let left = remaining(input)? + 1;
        let Some(data_len) = left.checked_sub(header_len) else {
            return Err(error!(
                Format,
                "truncated: the header takes {header_len} bytes, but only {left} follow"
            ));
        };
        let mut text = read_up_to(input, header_len.saturating_sub(1))?;
        text.insert(0, first);
        let contents: Metadata =
            serde_json::from_slice(&text).map_err(|cause| error!(Format, "malformed header: {cause}"))?;
        let wanted = contents.data_len() as u64;
        ensure!(
            wanted <= data_len,
            Format,
            "truncated: the header promises {wanted} bytes, but only {data_len} follow"
        );
        ensure!(wanted == data_len, Format, "malformed: {} bytes follow the last tensor", data_len - wanted);
        Ok(Self { contents, data_start: input.stream_position().map_err(failed)? })
    }

    fn names(&self) -> Vec<String> {
        self.contents.offset_keys()
    }

    fn texts(&self) -> BTreeMap<String, String> {
        self.contents.metadata().clone().into_iter().flatten().collect()
    }

    fn entry(&self, name: &str) -> Result<(DType, &[usize], Range<u64>)> {
        let info = self.contents.info(name).expect("the name is the header's own");
        let Some(&(_, dtype)) = DTYPES.iter().find(|(stored, _)| *stored == info.dtype) else {
            return Err(error!(
                DType,
                "unsupported dtype `{}`: tensors hold no floats of fewer than 16 bits", info.dtype
            ));
        };
        let start = self.data_start + info.data_offsets.0 as u64;
        Ok((dtype, &info.shape, start..start + byte_len(&info.shape, dtype.element_size())?))
    }
}

fn check_header_len(len: u64) -> Result<()> {
    ensure!(len <= MAX_HEADER_LEN, Format, "a header of {len} bytes is above the limit of {MAX_HEADER_LEN}");
    Ok(())
}

pub(super) type Reader<'a> = header::Reader<'a, Header>;

pub(in crate::io) fn write(
    output: &mut dyn Write,
    tensors: &Named,
    metadata: &BTreeMap<String, String>,
) -> Result<()> {
    ensure!(!tensors.contains_key(METADATA_KEY), Value, "the format reserves the name `{METADATA_KEY}`");
    // With the widest elements first, every tensor is aligned, and so can be mapped.
    let mut arrays = Vec::from_iter(tensors.iter().map(|(name, tensor)| (name, &tensor.0)));
    arrays.sort_by_key(|(_, array)| Reverse(array.dtype.element_size()));

    // All keys are in order, so that the bytes are the same with serde_json's `preserve_order` and without.
    let mut header = BTreeMap::new();
    if !metadata.is_empty() {
        header.insert(METADATA_KEY, json!(metadata));
    }
    let mut end = 0u64;
    for &(name, array) in &arrays {
        let Some((dtype, _)) = DTYPES.iter().find(|(_, dtype)| *dtype == array.dtype) else {
            return Err(blame(name)(error!(DType, "safetensors has no {}: use .npz", array.dtype)));
        };
        let (start, len) = (end, byte_len(array.dims(), array.dtype.element_size()).map_err(blame(name))?);
        end = start.checked_add(len).ok_or_else(|| error!(Memory, "the size of the file overflows"))?;
        header.insert(
            name.as_str(),
            json!({ "data_offsets": [start, end], "dtype": dtype, "shape": array.dims() }),
        );
    }
    let mut text = json!(header).to_string().into_bytes();
    text.resize(text.len().next_multiple_of(8), b' ');
    check_header_len(text.len() as u64)?;

    output.write_all(&(text.len() as u64).to_le_bytes()).map_err(unusable)?;
    output.write_all(&text).map_err(unusable)?;
    arrays.iter().try_for_each(|(_, array)| bytes::write(output, array))
}
