//! The GGUF format: a version, keys and values, a description of each tensor, and then their bytes, each aligned.

use std::collections::{BTreeMap, BTreeSet};
use std::io::BufReader;
use std::ops::Range;

use super::metadata::{Fields, Metadata};
use crate::backend::BlockFormat;
use crate::dtype::DType;
use crate::error::{Error, ErrorKind, Result, ensure, error};
use crate::io::bytes::byte_len;
use crate::io::contents::blame;
use crate::io::file::{Input, failed, not_a, read_up_to, remaining};
use crate::io::header::{self, FileHeader};
use crate::storage::{Dims, count};

/// The format's own limit.
const MAX_RANK: u32 = 4;
const DEFAULT_ALIGNMENT: u32 = 32;

/// The names of ggml's types, by their numbers.
const TYPES: &str = "F32 F16 Q4_0 Q4_1 Q4_2 Q4_3 Q5_0 Q5_1 Q8_0 Q8_1 Q2_K Q3_K Q4_K Q5_K Q6_K Q8_K IQ2_XXS IQ2_XS IQ3_XXS IQ1_S \
    IQ4_NL IQ3_S IQ2_S IQ4_XS I8 I16 I32 I64 F64 IQ1_M BF16 Q4_0_4_4 Q4_0_4_8 Q4_0_8_8 TQ1_0 TQ2_0 IQ4_NL_4_4 IQ4_NL_4_8 \
    IQ4_NL_8_8 MXFP4 NVFP4 Q1_0";

fn format_of(code: u32) -> Option<BlockFormat> {
    use BlockFormat::*;
    Some(match code {
        0 => F32,
        1 => F16,
        2 => Q4_0,
        3 => Q4_1,
        6 => Q5_0,
        7 => Q5_1,
        8 => Q8_0,
        12 => Q4_K,
        13 => Q5_K,
        14 => Q6_K,
        30 => BF16,
        _ => return None,
    })
}

fn unsupported(code: u32) -> Error {
    let name = TYPES.split(' ').nth(code as usize).map_or_else(|| format!("number {code}"), str::to_owned);
    let supported = BlockFormat::QUANTIZED.map(|format| format.to_string()).join(", ");
    error!(DType, "unsupported format {name}; the supported ones are F32, F16, BF16, {supported}")
}

fn malformed(cause: Error) -> Error {
    error!(Format, "malformed: {cause}")
}

/// Where a tensor lies. Blocks count as their bytes.
struct Entry {
    /// The number of its format if that is not supported, and its size is then unknown.
    dtype: Result<DType, u32>,
    dims: Dims,
    place: Range<u64>,
}

impl Entry {
    /// Reads the description after the name, and adds the name of a quantised format to the name, as containers do.
    fn read(fields: &mut Fields<'_>, name: &str) -> Result<(String, Self)> {
        let rank = fields.u32()?;
        ensure!(rank <= MAX_RANK, Format, "malformed: it has {rank} axes, above the limit of {MAX_RANK}");
        let mut dims = Dims::new();
        for _ in 0..rank {
            // The file has the innermost axis first.
            dims.insert(0, usize::try_from(fields.u64()?).unwrap_or(usize::MAX));
        }
        let (code, start) = (fields.u32()?, fields.u64()?);
        let Some(format) = format_of(code) else {
            return Ok((name.to_owned(), Self { dtype: Err(code), dims, place: start..start }));
        };
        let dims = count(&dims).and_then(|_| format.stored_dims(&dims)).map_err(malformed)?;
        let len = byte_len(&dims, format.dtype().element_size()).map_err(malformed)?;
        let name = if format.is_plain() { name.to_owned() } else { format!("{name}.{format}") };
        Ok((name, Self { dtype: Ok(format.dtype()), dims, place: start..start.saturating_add(len) }))
    }
}

/// A header whose tensors lie within the input, and apart, so that together they are no larger than it is.
pub(super) struct Header {
    pub metadata: Metadata,
    entries: BTreeMap<String, Entry>,
    /// The input's position at which the entries' places start.
    data_start: u64,
}

fn check_version(version: u32) -> Result<()> {
    let fault = match (version, version.swap_bytes()) {
        (2 | 3, _) => return Ok(()),
        (_, 1..=3) => {
            "it is big-endian, which is not supported; llama.cpp's `gguf_convert_endian.py` converts it"
                .to_owned()
        }
        _ => format!("it has GGUF version {version}, but only versions 2 and 3 are supported"),
    };
    Err(Error::new(ErrorKind::Format, fault))
}

impl Header {
    fn in_order(&self) -> Vec<(&String, &Entry)> {
        let mut entries = Vec::from_iter(&self.entries);
        entries.sort_by_key(|(_, entry)| (entry.place.start, entry.place.end));
        entries
    }

    fn check_places(&self, data_len: u64) -> Result<()> {
        let mut before = ("", 0);
        for (name, Entry { place: Range { start, end }, .. }) in self.in_order() {
            let (shown, other) = (name.escape_debug(), before.0.escape_debug());
            ensure!(
                *end <= data_len,
                Format,
                "truncated: tensor `{shown}` ends {end} bytes after the header, but only {data_len} follow it"
            );
            ensure!(before.1 <= *start, Format, "malformed: tensors `{other}` and `{shown}` overlap");
            before = (name, *end);
        }
        Ok(())
    }
}

impl FileHeader for Header {
    fn read(input: &mut dyn Input) -> Result<Self> {
        let (origin, magic) = (input.stream_position().map_err(failed)?, read_up_to(input, 4)?);
        // The magic numbers of the formats before GGUF, backwards: `ggml`, `ggmf` and `ggjt`.
        let is_older = matches!(&magic[..], b"lmgg" | b"fmgg" | b"tjgg");
        ensure!(!is_older, Format, "not a GGUF file: it is in the older GGML format");
        if magic != b"GGUF" {
            return Err(not_a("GGUF", &magic, input));
        }
        let len = 4 + remaining(input)?;
        let fields = &mut Fields { input: &mut BufReader::new(input), position: 4, len };
        check_version(fields.u32()?)?;
        let (tensors, keys) = (fields.u64()?, fields.u64()?);
        let metadata = Metadata::read(fields, keys)?;
        let parts = metadata.get::<Option<u32>>("split.count").map_err(malformed)?.unwrap_or(1);
        ensure!(
            parts <= 1,
            Format,
            "it is one of the {parts} files of a split model; join them with llama.cpp's `llama-gguf-split --merge`"
        );
        let alignment =
            metadata.get::<Option<_>>("general.alignment").map_err(malformed)?.unwrap_or(DEFAULT_ALIGNMENT);
        ensure!(alignment != 0, Format, "malformed: `general.alignment` is 0");

        fields.check_room(tensors, 8 + 4 + 4 + 8, "tensors")?;
        let (mut entries, mut names) = (BTreeMap::new(), BTreeSet::new());
        for _ in 0..tensors {
            let name = fields.name()?;
            let (listed, entry) = Entry::read(fields, &name).map_err(blame(&name))?;
            let (start, shown) = (entry.place.start, name.escape_debug());
            ensure!(
                start.is_multiple_of(alignment.into()),
                Format,
                "malformed: tensor `{shown}` starts at {start}, which is not a multiple of the alignment, {alignment}"
            );
            let is_new = names.insert(name.clone()) && entries.insert(listed, entry).is_none();
            ensure!(is_new, Format, "malformed: two tensors have the name `{shown}`");
        }
        let data_start = fields.position.next_multiple_of(alignment.into()).min(len);
        let header = Self { metadata, entries, data_start: origin + data_start };
        header.check_places(len - data_start).map(|()| header)
    }

    /// Those in unsupported formats come first, so that reading fails before gigabytes of others are read.
    fn names(&self) -> Vec<String> {
        let mut entries = self.in_order();
        entries.sort_by_key(|(_, entry)| entry.dtype.is_ok());
        entries.into_iter().map(|(name, _)| name.clone()).collect()
    }

    fn entry(&self, name: &str) -> Result<(DType, &[usize], Range<u64>)> {
        let Entry { dtype, dims, place } = &self.entries[name];
        Ok((dtype.map_err(unsupported)?, dims, self.data_start + place.start..self.data_start + place.end))
    }
}

pub(super) type Reader<'a> = header::Reader<'a, Header>;
