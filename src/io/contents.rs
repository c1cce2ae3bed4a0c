//! What the formats that hold many tensors have in common.

use std::collections::BTreeMap;

use crate::backend::{Array, Cpu};
use crate::data::AnyTensor;
use crate::error::{Error, Result};

pub(super) type Named = BTreeMap<String, AnyTensor>;

/// An open file of named tensors, none of which is read until it is asked for.
pub(super) trait Contents {
    /// In the order that is quickest to read.
    fn names(&self) -> Vec<String>;

    /// Reads one of [`Self::names`].
    fn read(&mut self, name: &str) -> Result<Array<Cpu>>;

    fn metadata(&self) -> BTreeMap<String, String> {
        BTreeMap::new()
    }

    fn read_where(&mut self, wanted: fn(&str) -> bool) -> Result<Named> {
        let names = self.names().into_iter().filter(|name| wanted(name));
        names
            .map(|name| self.read(&name).map_err(blame(&name)).map(|array| (name, AnyTensor(array))))
            .collect()
    }
}

impl Contents for Box<dyn Contents + '_> {
    fn names(&self) -> Vec<String> {
        (**self).names()
    }

    fn read(&mut self, name: &str) -> Result<Array<Cpu>> {
        (**self).read(name)
    }

    fn metadata(&self) -> BTreeMap<String, String> {
        (**self).metadata()
    }
}

/// Names the tensor at fault in an error.
pub(super) fn blame(name: &str) -> impl Fn(Error) -> Error {
    move |error| error.within(format_args!("tensor `{}`", name.escape_debug()))
}
