//! A checkpoint in several files, with an index in JSON that names the file of each tensor.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde_json::value::RawValue;

use super::format::MAX_HEADER_LEN;
use crate::backend::{Array, Cpu};
use crate::error::{Error, Result, ensure, error};
use crate::io::contents::{Contents, blame};
use crate::io::file::{self, not_a, read_up_to};
use crate::io::opened::Opened;

pub(super) fn is_index(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().ends_with(b".index.json")
}

/// Only one shard is open at a time, and only if a tensor in it is asked for.
pub(super) struct Shards<'a, Open> {
    folder: &'a Path,
    /// The shard of each tensor.
    places: BTreeMap<String, String>,
    open: Open,
    current: Option<Shard>,
    /// That of all the shards opened so far.
    metadata: BTreeMap<String, String>,
}

struct Shard {
    name: String,
    /// In order.
    tensors: Vec<String>,
    contents: Box<dyn Contents>,
}

fn read_index(index: &mut Opened) -> Result<BTreeMap<String, String>> {
    let text = read_up_to(index, MAX_HEADER_LEN + 1)?;
    if !text.trim_ascii_start().starts_with(b"{") {
        return Err(not_a("safetensors index", &[], &mut &text[..]));
    }
    ensure!(
        text.len() as u64 <= MAX_HEADER_LEN,
        Format,
        "the index is above the limit of {MAX_HEADER_LEN} bytes"
    );
    let fields: BTreeMap<String, &RawValue> =
        serde_json::from_slice(&text).map_err(|cause| error!(Format, "malformed index: {cause}"))?;
    let places =
        fields.get("weight_map").ok_or_else(|| error!(Format, "malformed index: it has no `weight_map`"))?;
    serde_json::from_str(places.get()).map_err(|cause| error!(Format, "malformed `weight_map`: {cause}"))
}

impl<'a, Open: Fn(Opened) -> Result<Box<dyn Contents>>> Shards<'a, Open> {
    pub fn open(index: &mut Opened, path: &'a Path, open: Open) -> Result<Self> {
        let places = read_index(index)?;
        let is_inside = |shard: &str| {
            let mut parts = Path::new(shard).components();
            !shard.is_empty() && parts.all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
        };
        if let Some((name, shard)) = places.iter().find(|(_, shard)| !is_inside(shard)) {
            let shard = shard.escape_debug();
            return Err(blame(name)(error!(
                Format,
                "its shard `{shard}` is not a file in the index's folder"
            )));
        }
        Ok(Self {
            folder: path.parent().unwrap_or(path),
            places,
            open,
            current: None,
            metadata: BTreeMap::new(),
        })
    }
}

impl<Open: Fn(Opened) -> Result<Box<dyn Contents>>> Contents for Shards<'_, Open> {
    fn names(&self) -> Vec<String> {
        let mut entries = Vec::from_iter(&self.places);
        entries.sort_by_key(|&(_, shard)| shard);
        entries.into_iter().map(|(name, _)| name.clone()).collect()
    }

    fn read(&mut self, name: &str) -> Result<Array<Cpu>> {
        let wanted = &self.places[name];
        let in_shard = |error: Error| error.within(format_args!("shard `{}`", wanted.escape_debug()));
        let shard = match self.current.take().filter(|shard| shard.name == *wanted) {
            Some(shard) => shard,
            None => {
                let contents =
                    file::open(&self.folder.join(wanted)).and_then(&self.open).map_err(in_shard)?;
                let mut tensors = contents.names();
                tensors.sort_unstable();
                self.metadata.extend(contents.metadata());
                Shard { name: wanted.clone(), tensors, contents }
            }
        };
        let shard = self.current.insert(shard);
        let is_there = shard.tensors.binary_search_by(|own| own.as_str().cmp(name)).is_ok();
        ensure!(is_there, Format, "the index places it in shard `{}`, which lacks it", wanted.escape_debug());
        shard.contents.read(name).map_err(in_shard)
    }

    fn metadata(&self) -> BTreeMap<String, String> {
        self.metadata.clone()
    }
}
