//! Weights in block formats.

pub(crate) mod product;
