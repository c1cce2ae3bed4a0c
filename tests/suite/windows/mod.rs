//! Convolution and pooling.

mod convolutions;
mod errors;
mod pools;
mod recorded;
mod settings;
mod types;
