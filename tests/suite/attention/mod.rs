//! Attention, and the ops around it in a language model: `rms_norm`, `rope` and `append`.

mod caches;
mod edges;
mod ops;
mod recorded;
mod rotations;
mod types;
