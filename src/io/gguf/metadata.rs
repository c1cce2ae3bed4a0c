//! Reading the fields of a header with a check on every length, and the keys and values among them.

use std::collections::BTreeMap;
use std::io::{BufRead, ErrorKind};

use super::value::{FromMetadata, Kind, Value};
use crate::error::{Error, Result, ensure, error};
use crate::io::file::failed;

/// A damaged length in a large file then fails before much of the file is read.
const MAX_HEADER_LEN: u64 = 1 << 28;
/// The format's own limit for a key, in bytes. It is ours for a tensor's name too.
const MAX_NAME_LEN: u64 = 65_535;
/// The most arrays within each other, which bounds the recursion.
const MAX_DEPTH: usize = 8;

/// The header of a file of `len` bytes, from `position` on.
pub(super) struct Fields<'a> {
    pub input: &'a mut dyn BufRead,
    pub position: u64,
    pub len: u64,
}

impl Fields<'_> {
    /// Checks that there is room for `count` things of at least `size` bytes each.
    pub fn check_room(&self, count: u64, size: usize, things: &str) -> Result<()> {
        let (wanted, left, at) = (count.saturating_mul(size as u64), self.len - self.position, self.position);
        ensure!(
            wanted <= left,
            Format,
            "truncated or damaged: at byte {at} the header promises {count} {things}, but only {left} bytes follow"
        );
        ensure!(
            wanted <= MAX_HEADER_LEN - at,
            Format,
            "with {count} {things} at byte {at}, the header is above the limit of {MAX_HEADER_LEN} bytes"
        );
        Ok(())
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut bytes = [0; N];
        ensure!(N as u64 <= self.len - self.position, Format, "truncated: the data ends inside the header");
        self.check_room(N as u64, 1, "bytes")?;
        self.input.read_exact(&mut bytes).map_err(failed)?;
        self.position += N as u64;
        Ok(bytes)
    }

    pub fn u32(&mut self) -> Result<u32> {
        self.array().map(u32::from_le_bytes)
    }

    pub fn u64(&mut self) -> Result<u64> {
        self.array().map(u64::from_le_bytes)
    }

    /// Appends the next `len` bytes, which take memory only as they arrive.
    fn copy(&mut self, len: u64, bytes: &mut Vec<u8>) -> Result<()> {
        self.check_room(len, 1, "bytes")?;
        let end = bytes.len() + len as usize;
        while bytes.len() < end {
            let arrived = match self.input.fill_buf() {
                Ok([]) => return Err(failed(ErrorKind::UnexpectedEof.into())),
                Ok(arrived) => &arrived[..arrived.len().min(end - bytes.len())],
                Err(cause) if cause.kind() == ErrorKind::Interrupted => continue,
                Err(cause) => return Err(failed(cause)),
            };
            let count = arrived.len();
            bytes.try_reserve(count).map_err(|cause| failed(cause.into()))?;
            bytes.extend_from_slice(arrived);
            self.input.consume(count);
        }
        self.position += len;
        Ok(())
    }

    /// A key, or the name of a tensor.
    pub fn name(&mut self) -> Result<String> {
        let (at, len, mut bytes) = (self.position, self.u64()?, Vec::new());
        ensure!(
            len <= MAX_NAME_LEN,
            Format,
            "malformed: the name at byte {at} has {len} bytes, above the limit of {MAX_NAME_LEN}"
        );
        self.copy(len, &mut bytes)?;
        String::from_utf8(bytes).map_err(|_| error!(Format, "malformed: the name at byte {at} is not UTF-8"))
    }

    /// Appends a value that is inside `depth` arrays.
    fn value(&mut self, kind: Kind, depth: usize, bytes: &mut Vec<u8>) -> Result<()> {
        let start = bytes.len();
        self.copy(kind.size() as u64, bytes)?;
        let len = |bytes: &[u8]| u64::from_le_bytes(*bytes.last_chunk().expect("the length came last"));
        match kind {
            Kind::Text => self.copy(len(bytes), bytes),
            Kind::Array => {
                ensure!(depth < MAX_DEPTH, Format, "arrays are nested deeper than the limit of {MAX_DEPTH}");
                let code = u32::from_le_bytes(*bytes[start..].first_chunk().expect("the kind came first"));
                let (member, len) = (Kind::of_code(code)?, len(bytes));
                self.check_room(len, member.size(), "members")?;
                match member {
                    Kind::Text | Kind::Array => {
                        (0..len).try_for_each(|_| self.value(member, depth + 1, bytes))
                    }
                    _ => self.copy(len * member.size() as u64, bytes),
                }
            }
            _ => Ok(()),
        }
    }
}

#[derive(Default)]
pub(super) struct Metadata(BTreeMap<String, (Kind, Box<[u8]>)>);

fn blame(key: &str) -> impl Fn(Error) -> Error {
    move |error| error.within(format_args!("key `{}`", key.escape_debug()))
}

impl Metadata {
    pub fn read(fields: &mut Fields<'_>, count: u64) -> Result<Self> {
        fields.check_room(count, 8 + 4 + 1, "keys")?;
        let mut values = BTreeMap::new();
        for _ in 0..count {
            let (key, mut bytes) = (fields.name()?, Vec::new());
            let kind = fields.u32().and_then(Kind::of_code).map_err(blame(&key))?;
            fields.value(kind, 0, &mut bytes).map_err(blame(&key))?;
            ensure!(
                !values.contains_key(&key),
                Format,
                "malformed: the key `{}` comes twice",
                key.escape_debug()
            );
            values.insert(key, (kind, bytes.into()));
        }
        Ok(Self(values))
    }

    pub fn keys(&self) -> impl ExactSizeIterator<Item = &str> {
        self.0.keys().map(String::as_str)
    }

    pub fn get<'a, T: FromMetadata<'a>>(&'a self, key: &str) -> Result<T> {
        match self.0.get(key) {
            Some((kind, bytes)) => T::__read(&mut Value { kind: *kind, bytes }).map_err(blame(key)),
            None => T::__missing()
                .ok_or_else(|| error!(Value, "the metadata has no key `{}`", key.escape_debug())),
        }
    }
}
