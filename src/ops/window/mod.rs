//! Convolution and pooling.

mod activation;
mod convolution;
mod frame;

pub use activation::Activation;
