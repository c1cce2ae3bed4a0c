//! Ops that read or write part of a tensor.

pub(super) mod gather;
pub(super) mod mask;
pub(super) mod pairs;
pub(super) mod slice;
