//! Ops that read or write part of a tensor.

pub(super) mod gather;
pub(super) mod list;
pub(super) mod mask;
pub(super) mod pairs;
pub(super) mod slice;
pub(super) mod split;
pub(super) mod update;
