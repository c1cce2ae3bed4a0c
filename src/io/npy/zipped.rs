//! The `.npz` format: a zip archive of `.npy` files.

use std::collections::BTreeMap;
use std::io::{self, BufReader, Read, Seek, SeekFrom, Write};

use zip::result::ZipError;
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

use super::array::{self, Encoded};
use super::header::Header;
use crate::backend::{Array, Cpu};
use crate::error::{Error, Result, ensure, error};
use crate::io::contents::{Contents, Named, blame};
use crate::io::file::{Input, failed, not_a, read_up_to, remaining};

/// Deflate spends at least two bits on a run of at most 258 bytes.
const MAX_DEFLATE_RATIO: u64 = 1032;

pub(in crate::io) struct Reader<'a> {
    zip: ZipArchive<BufReader<&'a mut dyn Input>>,
    /// The position of each array in the archive.
    members: BTreeMap<String, usize>,
    /// The size of the whole archive.
    len: u64,
}

fn malformed(cause: ZipError) -> Error {
    match cause {
        ZipError::Io(cause) => failed(cause),
        ZipError::InvalidArchive(_) => error!(Format, "truncated or corrupt: {cause}"),
        _ => error!(Format, "{cause}"),
    }
}

impl<'a> Reader<'a> {
    pub fn open(input: &'a mut dyn Input) -> Result<Self> {
        let len = remaining(input)?;
        let magic = read_up_to(input, 2)?;
        if magic != b"PK" {
            return Err(not_a(".npz", &magic, input));
        }
        input.seek(SeekFrom::Current(-2)).map_err(failed)?;
        let mut zip = ZipArchive::new(BufReader::new(input)).map_err(malformed)?;
        // Members that share their bytes would multiply what a small archive can ask for.
        let overlap = zip.has_overlapping_files().map_err(malformed)?;
        ensure!(!overlap, Format, "malformed: members overlap, or run past the end of the archive");
        ensure!(!zip.has_duplicate_names(), Format, "malformed: two members have the same name");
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
        let mut member = self.zip.by_index(self.members[name]).map_err(malformed)?;
        let (size, stored) = (member.size(), member.compressed_size().min(self.len));
        let ratio = if member.compression() == CompressionMethod::Stored { 1 } else { MAX_DEFLATE_RATIO };
        ensure!(
            size <= stored.saturating_mul(ratio),
            Format,
            "truncated: the member declares {size} bytes, more than its {stored} in the archive can hold"
        );
        let mut declared = (&mut member).take(size);
        let header = Header::read(&mut declared, size)?;
        let array = array::read(&mut declared, &header)?;
        io::copy(&mut declared, &mut io::sink()).map_err(failed)?;
        // The checksum is compared when a read finds the end.
        let beyond = read_up_to(&mut member, 1)?;
        ensure!(beyond.is_empty(), Format, "the member inflates past its declared size of {size} bytes");
        Ok(array)
    }
}

pub(in crate::io) fn write(output: impl Write + Seek, tensors: &Named, compressed: bool) -> Result<()> {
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
    let method = if compressed { CompressionMethod::Deflated } else { CompressionMethod::Stored };
    // As in NumPy, every member is zip64.
    let options = SimpleFileOptions::default().compression_method(method).large_file(true);
    let mut zip = ZipWriter::new(output);
    for (name, encoded) in members {
        zip.start_file(name, options).map_err(malformed)?;
        encoded.write(&mut zip)?;
    }
    zip.finish().map(drop).map_err(malformed)
}
