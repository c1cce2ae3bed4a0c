//! Sorting and selecting.

pub(super) mod argsort;
pub(crate) mod bins;
pub(crate) mod fixed;
pub(crate) mod interpolate;
mod keys;
pub(crate) mod membership;
mod network;
pub(crate) mod quantile;
mod quicksort;
pub(crate) mod runs;
pub(crate) mod search;
mod short;
pub(super) mod sort;

use crate::error::{Result, error};

/// An empty list with room for `len` keys.
fn scratch<K>(len: usize) -> Result<Vec<K>> {
    let mut keys = Vec::new();
    keys.try_reserve_exact(len).map_err(|_| error!(Memory, "not enough memory to sort {len} elements"))?;
    Ok(keys)
}
