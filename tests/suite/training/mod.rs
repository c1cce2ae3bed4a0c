//! Optimisers, checkpoints, and control over gradients.

mod buffers;
#[cfg(all(feature = "rand", feature = "safetensors", not(target_family = "wasm")))]
mod checkpoints;
mod custom;
mod recorded;
mod steps;
