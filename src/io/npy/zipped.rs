//! The `.npz` format: a zip archive of `.npy` files.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::array::{self, Encoded};
use super::directory::{self, Places};
use super::header::Header;
use super::sink::{Sink, Watched};
use crate::backend::{Array, Cpu};
use crate::error::{Error, Result, ensure, error};
use crate::io::contents::{Contents, Named, blame};
use crate::io::file::{Input, failed, not_a, read_up_to, remaining, unusable};
use crate::io::spool::seekable;

/// Deflate spends at least two bits on a run of at most 258 bytes.
const MAX_DEFLATE_RATIO: u64 = 1032;

pub(in crate::io) struct Reader<'a> {
    zip: ZipArchive<BufReader<Box<dyn Input + 'a>>>,
    /// The position of each array in the archive.
    members: BTreeMap<String, usize>,
    /// The size of the whole archive.
    len: u64,
}

fn malformed(cause: ZipError) -> Error {
    match cause {
        // A file refuses a seek to a damaged offset in this way.
        ZipError::Io(cause) if cause.kind() == io::ErrorKind::InvalidInput => {
            error!(Format, "corrupt data: {cause}")
        }
        ZipError::Io(cause) => failed(cause),
        ZipError::InvalidArchive(_) => error!(Format, "truncated or corrupt: {cause}"),
        _ => error!(Format, "{cause}"),
    }
}

fn check_structure(input: &mut impl Input) -> Result<()> {
    let mut zip = ZipArchive::new(input).map_err(malformed)?;
    // Members that share their bytes would multiply what a small archive can ask for.
    let overlap = zip.has_overlapping_files().map_err(malformed)?;
    ensure!(!overlap, Format, "malformed: members overlap, or run past the end of the archive");
    ensure!(!zip.has_duplicate_names(), Format, "malformed: two members have the same name");
    let places = |position| {
        let member = zip.by_index_data(position).map_err(malformed)?;
        Ok(Places { entry: member.central_header_start(), header: member.header_start() })
    };
    let members: Vec<_> = (0..zip.len()).map(places).collect::<Result<_>>()?;
    let directory_start = zip.central_directory_start();
    directory::check(zip.into_inner(), &members, directory_start)
}

/// How many times its stored size a member may declare. Other methods are refused even where another crate has
/// turned them on in zip, since their ratios have no useful bound.
fn max_ratio(method: CompressionMethod) -> Result<u64> {
    let name = match method {
        CompressionMethod::STORE => return Ok(1),
        CompressionMethod::DEFLATE => return Ok(MAX_DEFLATE_RATIO),
        CompressionMethod::DEFLATE64 => "Deflate64",
        CompressionMethod::BZIP2 => "bzip2",
        CompressionMethod::LZMA => "LZMA",
        CompressionMethod::XZ => "xz",
        CompressionMethod::ZSTD => "Zstandard",
        _ => "an unknown method",
    };
    Err(error!(
        Format,
        "the member is compressed with {name}; only deflate is read, as `numpy.savez_compressed` writes"
    ))
}

impl<'a> Reader<'a> {
    pub fn open(input: &'a mut dyn Input) -> Result<Self> {
        let mut input = seekable(input);
        let magic = read_up_to(&mut input, 2)?;
        if magic != b"PK" {
            return Err(not_a(".npz", &magic, &mut input));
        }
        input.seek(SeekFrom::Current(-2)).map_err(failed)?;
        let len = remaining(&mut input)?;
        let mut input = BufReader::new(input);
        check_structure(&mut input)?;
        let zip = ZipArchive::new(input).map_err(malformed)?;
        let mut members = BTreeMap::new();
        for (position, name) in zip.file_names().enumerate() {
            let name = name.map_err(malformed)?;
            ensure!(
                !name.ends_with("/data.pkl"),
                Format,
                "not a .npz file: it is a PyTorch checkpoint, and objects are never unpickled; save it as safetensors"
            );
            // Zip tools list folders too.
            if !name.ends_with('/') {
                let name = name.strip_suffix(".npy").unwrap_or(&name);
                let earlier = members.insert(name.to_owned(), position);
                ensure!(earlier.is_none(), Format, "malformed: two members are named {name:?}");
            }
        }
        Ok(Self { zip, members, len })
    }
}

impl Contents for Reader<'_> {
    fn names(&self) -> Vec<String> {
        self.members.keys().cloned().collect()
    }

    fn read(&mut self, name: &str) -> Result<Array<Cpu>> {
        let position = self.members[name];
        let ratio = max_ratio(self.zip.by_index_data(position).map_err(malformed)?.compression())?;
        let mut member = self.zip.by_index(position).map_err(malformed)?;
        let (size, stored) = (member.size(), member.compressed_size().min(self.len));
        ensure!(
            size <= stored.saturating_mul(ratio),
            Format,
            "truncated: the member declares {size} bytes, more than its {stored} in the archive can hold"
        );
        let mut declared = (&mut member).take(size);
        let header = Header::read(&mut declared)?;
        header.check_follows(declared.limit())?;
        let array = array::read(&mut declared, &header)?;
        io::copy(&mut declared, &mut io::sink()).map_err(failed)?;
        // The checksum is compared when a read finds the end.
        let beyond = read_up_to(&mut member, 1)?;
        ensure!(beyond.is_empty(), Format, "the member inflates past its declared size of {size} bytes");
        Ok(array)
    }
}

pub(in crate::io) fn write(
    mut output: impl Write + Seek,
    tensors: &Named,
    method: CompressionMethod,
) -> Result<()> {
    /// A member's name and the rest of its header share a 16-bit length.
    const MAX_NAME_LEN: usize = 65_000;
    let encode = |name: &str, array| {
        ensure!(
            name.len() <= MAX_NAME_LEN,
            Value,
            "a name of {} bytes is above the limit of {MAX_NAME_LEN}",
            name.len()
        );
        ensure!(!name.contains('\0'), Value, "the name {name:?} has a NUL, at which NumPy would cut it");
        Ok((format!("{name}.npy"), Encoded::new(array).map_err(blame(name))?))
    };
    let members: Vec<_> =
        tensors.iter().map(|(name, tensor)| encode(name, &tensor.0)).collect::<Result<_>>()?;
    // As in NumPy, every member is zip64.
    let options = SimpleFileOptions::default().compression_method(method).large_file(true);
    let failure = OnceCell::new();
    // Where it cannot go back to a member's header, the sizes and the checksum follow the data, as in NumPy.
    let written = match output.stream_position() {
        Ok(start) => fill(ZipWriter::new(Sink::new(output, start, &failure)), members, options, &failure),
        Err(_) => fill(ZipWriter::new_stream(Sink::new(output, 0, &failure)), members, options, &failure),
    };
    failure.into_inner().map_or(written, |cause| Err(unusable(cause)))
}

fn fill(
    mut zip: ZipWriter<impl Write + Seek>,
    members: Vec<(String, Encoded<'_>)>,
    options: SimpleFileOptions,
    failure: &OnceCell<io::Error>,
) -> Result<()> {
    for (name, encoded) in members {
        zip.start_file(name, options).map_err(malformed)?;
        encoded.write(&mut Watched(&mut zip, failure))?;
    }
    zip.finish().map(drop).map_err(malformed)
}
