//! Convolution and pooling.

mod activation;
mod convolution;
mod frame;
mod pooling;

pub use activation::Activation;
