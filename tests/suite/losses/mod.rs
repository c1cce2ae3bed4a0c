//! Losses and dropout.

#[cfg(feature = "rand")]
mod dropout;
mod edges;
mod recorded;
mod types;
